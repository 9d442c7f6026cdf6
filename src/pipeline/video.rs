//! Tasks that FFmpeg reads and writes: video, stills and animations.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::flow::{self, Lanes, Ready};
use super::lane::Lane;
use super::track::{self, Track};
use super::{Event, Outcome, Task};
use crate::error::Warnings;
use crate::media::{Container, Destination, Input, Origin, Output, Resized};
use crate::pad::layout::Layout;
use crate::scratch::Scratch;

/// A dry run pads this many frames: enough to tell a still from a video.
const REHEARSED_FRAMES: u64 = 2;

pub fn run(task: &Task<'_>, warnings: &mut Warnings) -> Result<Outcome> {
    if task.dry_run {
        // Only writing a file tells what the encoder and the muxer refuse or leave out.
        let scratch = Scratch::new()?;
        let output = Destination { path: Some(scratch.path()), ..task.output };
        return attempt(&Task { output, ..*task }, true, warnings).map(|outcome| Outcome { frames: 0, ..outcome });
    }
    let mut heard = warnings.clone();
    match attempt(task, true, &mut heard) {
        Err(cause) if cause.is::<Resized>() && task.output.is_file && task.input.is_some_and(|path| path.is_file()) => {
            attempt(task, false, warnings)
        }
        outcome => {
            *warnings = heard;
            outcome
        }
    }
}

fn attempt(task: &Task<'_>, may_copy: bool, warnings: &mut Warnings) -> Result<Outcome> {
    let (input, mut reader) = Input::open(task.input, task.codec_threads().0, warnings)?;
    let container = Container::choose(task.options, task.output, &input)?;
    let mut tracks = BTreeMap::new();
    for video in input.videos.iter().take(if container.holds_one_video() { 1 } else { usize::MAX }) {
        let index = video.stream.index;
        let name_stream = |cause: anyhow::Error| {
            if input.videos.len() > 1 { cause.context(format!("video stream {index}")) } else { cause }
        };
        if track::can_copy(task, &input, video, &container).map_err(name_stream)? && may_copy {
            reader.copy(index);
        } else {
            let origin = Origin::of_video(video, &input, &reader)?;
            tracks.insert(index, Track::new(task, origin, video, &container, warnings).map_err(name_stream)?);
        }
    }
    let specs: BTreeMap<_, _> =
        tracks.iter().map(|(&index, track)| (index, track.spec(task, &input, &container))).collect();
    let first = &input.videos[0];
    let shown = first.stream.index;
    let mut outcome =
        tracks.get(&shown).map_or_else(|| track::copied(first), |track| track.outcome(specs[&shown].encoder_name()));

    let open = |warnings: &mut Warnings| Output::open(&input, &specs, &container, task.options, task.output, warnings);
    let (lanes, mut output) = open_together(task, &input, &container, &tracks, open, warnings)?;
    if let Some(lane) = lanes.get(&shown) {
        let (kind, device) = lane.backend();
        (outcome.backend, outcome.device) = (kind.name(), device);
    }
    let Outcome { source, canvas, backend, codec, .. } = &outcome;
    let plan = format!(
        "{} {} to {} {} on {backend}, as {codec} in {}",
        source.size, source.format, canvas.size, canvas.format, container.name
    );
    (task.listener)(Event::Detail(plan));

    let limit = if task.dry_run {
        Some(task.options.frames.unwrap_or(u64::MAX).min(REHEARSED_FRAMES))
    } else {
        task.options.frames
    };
    limit.into_iter().for_each(|frames| reader.limit(frames));
    let expected = input.seconds.map(|seconds| seconds * first.rate.value());
    let expected = expected.into_iter().chain(limit.map(|frames| frames as f64)).reduce(f64::min);
    let (mut frames, mut written) = (0, Warnings::default());
    let write = |ready: Ready| {
        let index = match ready {
            Ready::Frame(index, frame) => output.write_frame(index, frame, &mut written).map(|()| index),
            Ready::Packet(packet) => {
                let index = packet.stream();
                output.write_packet(packet, &mut written).map(|()| index)
            }
        };
        if index? == shown {
            frames += 1;
            (task.listener)(Event::Progress {
                frames,
                share: expected.map(|expected| (frames as f64 / expected).min(1.0)),
            });
        }
        Ok(())
    };
    let reader = if input.is_still || lanes.is_empty() || task.threads == 1 {
        flow::in_turn(reader, lanes, write, warnings)?
    } else {
        let bytes = |track: &Track<'_>| {
            Some(Layout::of(track.target.work)?.bytes(track.geometry.canvas.max(track.subject.size)))
        };
        flow::overlapped(reader, lanes, tracks.values().filter_map(bytes).max().unwrap_or(0), write, warnings)?
    };
    let damaged = reader.finish(warnings);
    warnings.merge(written);
    output.finish(warnings)?;
    Ok(Outcome { frames, damaged, ..outcome })
}

/// Starts the back end and builds its kernels while the encoders open.
fn open_together<'a>(
    task: &Task<'a>,
    input: &Input,
    container: &Container,
    tracks: &'a BTreeMap<usize, Track<'a>>,
    open: impl FnOnce(&mut Warnings) -> Result<Output>,
    warnings: &mut Warnings,
) -> Result<(Lanes<'a>, Output)> {
    let start = || {
        let (mut lanes, mut heard) = (Lanes::new(), Warnings::default());
        for (&index, track) in tracks {
            let (backend, reason) = task.engine.backend(track.workload(task, input, container))?;
            reason.into_iter().for_each(|reason| (task.listener)(Event::Detail(reason)));
            lanes.insert(index, Lane::new(task, track, backend, &mut heard)?);
        }
        anyhow::Ok((lanes, heard))
    };
    // A pipe gets no header from a job that cannot start, and a still has nothing to wait for.
    let ((lanes, heard), output) = if task.output.is_file && !input.is_still {
        std::thread::scope(|scope| {
            let starting = std::thread::Builder::new().spawn_scoped(scope, start).context("cannot start a thread")?;
            let output = open(warnings);
            anyhow::Ok((flow::rejoin(starting.join())?, output?))
        })?
    } else {
        (start()?, open(warnings)?)
    };
    warnings.merge(heard);
    Ok((lanes, output))
}
