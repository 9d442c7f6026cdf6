//! What becomes of a container's own items, and of what its video says beside the pictures.

use super::{Action, Container, Decision};
use crate::diagnostics::WarningCode;
use crate::ffmpeg::{Disposition, Stream, StreamKind};
use crate::inventory::{Fate, Inventory, Padding, Track};
use crate::pad::units::Orientation;
use crate::pixels::Traits;
use crate::source::Source;

/// A warning names this many items, and counts the rest.
const MOST_NAMED: usize = 8;

/// Whether the source's items go into the output as they are.
pub fn is_grafted(source: &Source, container: &Container) -> bool {
    match &source.inventory {
        Inventory::Mp4(_) => container.is_quicktime(),
        // Browsers refuse a WebM with elements that only Matroska has.
        Inventory::Matroska(segment) => container.is_matroska() && (segment.is_webm || container.name != "webm"),
        _ => false,
    }
}

/// The action for a stream that the graft takes care of.
pub fn action(source: &Source, stream: &Stream, container: &Container) -> Option<Action> {
    let is_carried = match (&source.inventory, stream.kind) {
        _ if !is_grafted(source, container) => false,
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

/// The output's tracks, each with the index of its stream in the source.
pub fn tracks(source: &Source, container: &Container, decision: &Decision) -> Vec<(usize, Track)> {
    let is_grafted = is_grafted(source, container);
    let streams = || source.streams.iter().filter(|it| it.is_track() && decision.action(it.index).is_kept());
    let keeps_ids = is_grafted && container.is_quicktime() && streams().all(|it| source.track(it).is_some());
    let track = |stream: &Stream| Track {
        id: if keeps_ids { stream.id as u32 } else { stream.index as u32 + 1 },
        source: source.track(stream),
        fate: match decision.action(stream.index) {
            Action::PadPixels(plan) => {
                let (old, new) = (plan.input.tags, plan.encoding.written_tags);
                let model = |format| Traits::of(format).model;
                Fate::Padded(Padding {
                    canvas: plan.geometry.canvas,
                    is_moved: plan.moves_picture(),
                    is_turned: plan.input.orientation != Orientation::UPRIGHT,
                    keeps_codec: plan.encoding.name == stream.codec,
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

/// Names what the output is going to lack.
pub fn warn(source: &Source, container: &Container, decision: &mut Decision) {
    let (is_grafted, name) = (is_grafted(source, container), &container.name);
    let tracks: Vec<_> = tracks(source, container, decision).into_iter().map(|(_, track)| track).collect();
    let mut lost = source.inventory.losses(&tracks, is_grafted);
    if source.programs.len() > 1 && !container.holds_programs() {
        lost.push(format!("the grouping into {} programmes", source.programs.len()));
    }
    if !lost.is_empty() {
        let rest = lost.split_off(lost.len().min(MOST_NAMED)).len();
        let more = if rest > 0 { format!(" and {rest} more") } else { String::new() };
        let reason = match is_grafted {
            true => "that cannot be made true of the new file".to_owned(),
            false => format!("gpupad cannot write that to {name}"),
        };
        let text = format!("the container loses {}{more}: {reason}", lost.join(", "));
        decision.warnings.add(WarningCode::ItemsLost, text);
    }
    for video in &source.videos {
        let Some(plan) = decision.pixel_plan(video.stream.index) else { continue };
        let has_tag = [&video.stream.tags, &source.tags].iter().any(|tags| tags.get("timecode").is_some());
        let timecode =
            video.gop_timecode.filter(|code| !code.is_zero() && !has_tag && !plan.encoding.has_gop_timecode());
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
