//! What becomes of a container's own items, and of what its video says beside the pictures.

use std::collections::BTreeMap;

pub use super::containers::is_grafted;
use super::{Action, Container, Decision};
use crate::diagnostics::{WarningCode, Warnings, first_few};
use crate::ffmpeg::{Disposition, Stream, StreamKind};
use crate::inventory::{Fate, Inventory, Padding, Track};
use crate::pad::units::Orientation;
use crate::pixels::Traits;
use crate::source::Source;

/// A warning names this many items, and counts the rest.
const MOST_NAMED: usize = 8;
/// Why an item is lost even within its own family of containers.
pub const NOT_CARRIED: &str = "gpupad cannot carry that over";

/// The action for a stream that the graft takes care of.
pub fn action(source: &Source, stream: &Stream, container: &Container, decision: &Decision) -> Option<Action> {
    let is_carried = match (&source.inventory, stream.kind) {
        _ if !is_grafted(source, container) => false,
        // A preview's chapters and timecode are written afresh, so that they end with it.
        _ if source.is_rebuilt(stream) && decision.frame_limit.is_some() => false,
        (Inventory::Mp4(movie), StreamKind::Data) => {
            let is_portable = source.track(stream).is_some_and(|track| movie.has_portable_data(track));
            return (is_portable && container.holds_data()).then_some(Action::Copy);
        }
        (Inventory::Mp4(movie), StreamKind::Cover) => movie.has_cover() && source.track(stream).is_none(),
        (Inventory::Matroska(segment), StreamKind::Cover | StreamKind::Attachment) => segment.has_attachments(),
        _ => false,
    };
    is_carried.then_some(Action::Rebuild)
}

/// Which of QuickTime's own tracks are copied, and not written afresh from the chapters or the tags.
#[derive(Clone, Copy)]
pub struct CopiedTracks {
    pub chapters: bool,
    pub timecode: bool,
}

pub fn copied_tracks(source: &Source, decision: &Decision) -> CopiedTracks {
    let kept = || source.streams.iter().filter(|stream| decision.action(stream.index).is_kept());
    CopiedTracks { chapters: kept().any(|it| source.holds_chapters(it)), timecode: kept().any(Source::holds_timecode) }
}

/// The output's tracks, by the index of their stream in the source.
pub fn tracks(source: &Source, container: &Container, decision: &Decision) -> BTreeMap<usize, Track> {
    let is_grafted = is_grafted(source, container);
    let streams = || source.streams.iter().filter(|it| it.is_track() && decision.action(it.index).is_kept());
    let keeps_ids = is_grafted && container.is_quicktime() && streams().all(|it| source.track(it).is_some());
    let mut pids = Vec::new();
    let mut track = |stream: &Stream| Track {
        id: match container.is_transport() {
            true => new_pid(source, stream, container, &mut pids),
            false if keeps_ids => stream.id as u32,
            false => stream.index as u32 + 1,
        },
        source: source.track(stream),
        fate: match decision.action(stream.index) {
            Action::PadPixels(plan) => {
                let (old, new) = (plan.input.tags, plan.encoding.written_tags);
                let model = |format| Traits::of(format).model;
                Fate::Padded(Padding {
                    canvas: plan.geometry.canvas,
                    is_moved: plan.moves_picture(),
                    is_turned: plan.input.orientation != Orientation::UPRIGHT,
                    is_graded: plan.grade.is_some(),
                    keeps_codec: plan.encoding.name == stream.codec,
                    keeps_format: plan.input.pix_fmt == plan.encoding.stored,
                    keeps_colors: model(plan.input.pix_fmt) == model(plan.encoding.stored)
                        && (old.primaries, old.transfer) == (new.primaries, new.transfer)
                        && (old.full_range == Some(true)) == (new.full_range == Some(true))
                        && if plan.input.guessed_matrix { !new.matrix.is_known() } else { old.matrix == new.matrix },
                })
            }
            Action::Copy if stream.kind == StreamKind::Data && is_grafted && container.is_quicktime() => {
                Fate::Disguised
            }
            Action::Copy => Fate::Copied,
            _ => Fate::Converted,
        },
        is_off: stream.kind == StreamKind::Subtitle
            && !stream.disposition.intersects(Disposition::DEFAULT | Disposition::FORCED),
    };
    streams().map(|stream| (stream.index, track(stream))).collect()
}

/// A PID for `stream` that is not `taken`, and its own if it can have that.
fn new_pid(source: &Source, stream: &Stream, container: &Container, taken: &mut Vec<u32>) -> u32 {
    let is_blu_ray = container.rules.is_blu_ray;
    let usual = match stream.kind {
        _ if !is_blu_ray => 0x100,
        StreamKind::Video if !taken.contains(&0x1011) => 0x1011,
        StreamKind::Video => 0x1b00,
        StreamKind::Audio => 0x1100,
        StreamKind::Subtitle => 0x1200,
        _ => 0x1400,
    };
    // Blu-ray has its map on 0x100, and its streams from 0x1011 on.
    let allowed = if is_blu_ray { 0x1011..0x1fff } else { 0x20..0x1fff };
    let own = |stream: &Stream| Some(stream.id as u32).filter(|pid| container.like_input && allowed.contains(pid));
    let is_others = |pid: &u32| source.streams.iter().any(|other| own(other) == Some(*pid));
    let mut choices = own(stream).into_iter().chain((usual..allowed.end).filter(|pid| !is_others(pid)));
    let pid = choices.find(|pid| !taken.contains(pid)).unwrap_or(usual);
    taken.push(pid);
    pid
}

/// Names the `lost` items, if there are any.
pub fn warn_of(lost: Vec<String>, reason: &str, warnings: &mut Warnings) {
    if !lost.is_empty() {
        let names = first_few(&lost, MOST_NAMED);
        warnings.add(WarningCode::ItemsLost, format!("the container loses {names}: {reason}"));
    }
}

/// Names what the output is going to lack.
pub fn warn(source: &Source, container: &Container, decision: &mut Decision) {
    let (is_grafted, name) = (is_grafted(source, container), &container.name);
    let tracks: Vec<_> = tracks(source, container, decision).into_values().collect();
    let mut lost = source.inventory.losses(&tracks, is_grafted);
    if source.programs.len() > 1 && !container.holds_programs() {
        lost.push(format!("the grouping into {} programmes", source.programs.len()));
    }
    // FFmpeg calls a service that it is given no name for Service01.
    let names = source.programs.iter().filter_map(|program| program.tags.get("service_name"));
    let names = names.filter(|name| !container.is_transport() && !name.is_empty() && !name.starts_with("Service0"));
    lost.extend(names.map(|name| format!("the service's name '{}'", name.escape_debug())));
    let reason = if is_grafted { NOT_CARRIED.to_owned() } else { format!("gpupad cannot write that to {name}") };
    warn_of(lost, &reason, &mut decision.warnings);
    for video in &source.videos {
        let Some(plan) = decision.pixel_plan(video.stream.index) else { continue };
        let has_tag = container.rules.has_one_reel
            || [&video.stream.tags, &source.tags].iter().any(|tags| tags.get("timecode").is_some());
        let timecode = video.gop_timecode.as_ref().filter(|code| {
            code.contains(|digit| matches!(digit, '1'..='9')) && !has_tag && !plan.encoding.has_gop_timecode()
        });
        if let Some(timecode) = timecode {
            let text = format!("the GOP timecode {timecode} is lost: only MPEG-1 and MPEG-2 video hold one");
            decision.warnings.add(WarningCode::TagsLost, text);
        }
    }
}

/// Warns of the layers that a decoder passes over.
pub fn warn_of_layers(source: &Source, decision: &mut Decision) {
    for video in source.videos.iter().filter(|video| video.has_further_layer) {
        if decision.pixel_plan(video.stream.index).is_some() {
            let text = format!(
                "{} has a second view or another layer (MV-HEVC, MVC or alpha), which is lost: only the base layer \
                 can be padded",
                video.stream.label()
            );
            decision.warnings.add(WarningCode::PicturesDropped, text);
        }
    }
}
