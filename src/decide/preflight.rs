//! The losses that reading a movie back would not show, since every stream and tag is still there.

use super::{Container, Decision, Timing};
use crate::diagnostics::WarningCode;
use crate::ffmpeg::{Stream, StreamKind, side_data};
use crate::source::Source;

/// Sound and picture that are this many seconds apart are seen to be.
const NOTICEABLE: f64 = 0.05;

pub fn warn(source: &Source, container: &Container, decision: &mut Decision) {
    let is_moved = decision.moves_pictures();
    let name = &container.name;
    let start = |stream: &Stream| stream.start.map(|start| start as f64 * f64::from(stream.time_base));
    let starts_together = container.rules.timing == Timing::FixedRate && !container.like_input;
    for stream in &source.streams {
        if !decision.action(stream.index).is_kept() {
            continue;
        }
        let label = stream.label();
        if is_moved && stream.kind == StreamKind::Subtitle && !stream.is_text() {
            decision.warnings.add(
                WarningCode::SubtitlesMisplaced,
                format!("{label} is made of bitmaps placed for the old frame, so players will move or stretch them"),
            );
        }
        let gap = match (start(stream), start(&source.main_video().stream)) {
            (Some(sound), Some(picture)) => (sound - picture).abs(),
            _ => 0.0,
        };
        if starts_together && stream.kind == StreamKind::Audio && gap > NOTICEABLE {
            decision.warnings.add(
                WarningCode::AudioOutOfSync,
                format!(
                    "{label} starts {gap:.2} s from the picture, and may go out of sync: {name} has no start times; \
                     MKV and MP4 have"
                ),
            );
        }
    }
    for video in source.videos.iter().filter(|_| is_moved) {
        let kinds = [
            (side_data::STEREO, video.side_data(side_data::STEREO).is_some_and(side_data::packs_two_views)),
            (side_data::SPHERICAL, video.side_data(side_data::SPHERICAL).is_some()),
        ];
        for (kind, _) in kinds.into_iter().filter(|(_, is_there)| *is_there) {
            let text = format!("{} is kept, but players will take the border for a part of it", kind.name);
            decision.warnings.add(WarningCode::ProjectionPadded, text);
        }
    }
    // A profile goes with the frames, and the audit looks for it.
    let lost = source.metadata.without_icc().names().join(", ");
    if !lost.is_empty() {
        let text = format!("the image's metadata is lost ({lost}): {name} has no place for it");
        decision.warnings.add(WarningCode::MetadataLost, text);
    }
}
