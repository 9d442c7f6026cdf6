//! The losses that reading a file back would not show, since every stream and tag is still there.

use std::collections::BTreeMap;

use super::Spec;
use super::routes::{is_text, label};
use crate::error::Warnings;
use crate::ffmpeg::{Stream, StreamKind, side_data};
use crate::media::containers::{Container, Timing};
use crate::media::input::{Input, Video};
use crate::pad::units::Orientation;

/// Sound and picture that are this many seconds apart are seen to be.
const NOTICEABLE: f64 = 0.05;

/// Whether any picture has a new frame around it, or is turned.
pub fn is_moved(input: &Input, specs: &BTreeMap<usize, Spec<'_>>) -> bool {
    let moved =
        |video: &Video, spec: &Spec<'_>| spec.size != video.look.size || video.look.orientation != Orientation::UPRIGHT;
    input.videos.iter().any(|video| specs.get(&video.stream.index).is_some_and(|spec| moved(video, spec)))
}

/// `kept` is the streams that reach the output.
pub fn warn<'a>(
    input: &Input,
    kept: impl Iterator<Item = &'a Stream>,
    container: &Container,
    moved: bool,
    warnings: &mut Warnings,
) {
    let start = |stream: &Stream| stream.start.map(|start| start as f64 * f64::from(stream.time_base));
    let starts_together = container.entry.timing == Timing::FixedRate && !container.like_input;
    for stream in kept {
        if moved && stream.kind == StreamKind::Subtitle && !is_text(stream) {
            warnings.add(format!(
                "{} is made of bitmaps placed for the old frame, so players will move or stretch them",
                label(stream)
            ));
        }
        let gap =
            start(stream).zip(start(&input.videos[0].stream)).map_or(0.0, |(sound, picture)| (sound - picture).abs());
        if starts_together && stream.kind == StreamKind::Audio && gap > NOTICEABLE {
            warnings.add(format!(
                "{} starts {gap:.2} s from the picture, and may go out of sync: {} has no start times; MKV and MP4 have",
                label(stream),
                container.name
            ));
        }
    }
    for video in input.videos.iter().filter(|_| moved) {
        let stereo =
            video.side_data(side_data::STEREO).is_some_and(side_data::packs_two_views).then_some(side_data::STEREO);
        for kind in stereo.into_iter().chain(video.side_data(side_data::SPHERICAL).map(|_| side_data::SPHERICAL)) {
            warnings.add(format!("{} is kept, but players will take the border for a part of it", kind.name));
        }
    }
    // A profile goes with the frames, and the audit looks for it.
    let lost: Vec<_> =
        input.image.iter().flat_map(|image| image.names()).filter(|name| !name.contains("ICC")).collect();
    if !lost.is_empty() {
        warnings.add(format!(
            "the image's metadata is lost ({}): {} has no place for it",
            lost.join(", "),
            container.name
        ));
    }
}
