//! What the readers of animations share: frames whose delays are known beforehand, decoded one after another.

use anyhow::Result;

use super::still::{Structure, undecodable};
use super::{Probed, Reader};
use crate::decide::Decision;
use crate::diagnostics::{ErrorCode, Warnings};
use crate::ffmpeg::{AvFrame, Picture, Rational, Rescale, side_data};
use crate::io::Input;
use crate::metadata::Metadata;
use crate::pad::avutil::nearest_ratio;
use crate::pixels::FrameFormat;
use crate::source::{Item, MediaKind, Payload, Source, Video, VideoFrame};

/// How long browsers show a frame that has no delay.
const NO_DELAY: Rational = Rational(1, 10);

/// Decodes the frames of one file.
pub trait FrameDecoder: Send {
    /// The whole canvas after the next frame, not turned.
    fn next_frame(&mut self, warnings: &mut Warnings) -> Result<Picture>;
}

/// An animation whose headers have been read.
pub struct Animation {
    /// The name of its format.
    pub format: &'static str,
    pub video: Video,
    pub metadata: Metadata,
    /// One for each frame, in the time base.
    pub delays: Vec<u32>,
    pub time_base: Rational,
}

impl Animation {
    /// The result of the probe of `file`. The first frame is decoded here.
    pub fn probed(self, mut decoder: impl FrameDecoder + 'static, file: Input, structure: Structure) -> Result<Probed> {
        let Animation { format, mut video, metadata, delays, time_base } = self;
        let duration = |delay| if delay > 0 { i64::from(delay) } else { 1.rescale(NO_DELAY, time_base).max(1) };
        let durations: Vec<i64> = delays.into_iter().map(duration).collect();
        let seconds = |ticks: i64| ticks as f64 * f64::from(time_base);
        let mut sorted = durations.clone();
        sorted.sort_unstable();
        let median = sorted.get(sorted.len().saturating_sub(1) / 2);
        video.rate = median.and_then(|&ticks| nearest_ratio(1.0 / seconds(ticks), 0xffff)).unwrap_or(video.rate);
        (video.stream.time_base, video.stream.rate, video.stream.start) = (time_base, Some(video.rate), Some(0));
        let icc = metadata.icc.clone();
        video.frame_side_data.extend(icc.clone().map(|icc| (side_data::ICC, icc)));

        let mut warnings = Warnings::default();
        let first = Picture { tags: video.format.tags, ..decoder.next_frame(&mut warnings).map_err(undecodable)? };
        video.inspect(&first, false)?;
        let seconds = Some(seconds(durations.iter().sum()));
        let reader = AnimationReader {
            decoder: Box::new(decoder),
            format: video.format,
            icc,
            first: Some(first),
            durations: durations.into_iter(),
            time: 0,
            damage: metadata.damage(),
            warnings,
        };
        let source = Source { metadata, seconds, ..Source::of_picture(MediaKind::Animation, format, video) };
        Ok(Probed { source, reader: Box::new(reader), file: Some(file), structure: Some(structure) })
    }
}

struct AnimationReader {
    decoder: Box<dyn FrameDecoder>,
    format: FrameFormat,
    icc: Option<Vec<u8>>,
    first: Option<Picture>,
    /// Those of the frames that are still to be given, and when the next one starts.
    durations: std::vec::IntoIter<i64>,
    time: i64,
    /// What the file's structure shows to be wrong with its end.
    damage: Option<&'static str>,
    warnings: Warnings,
}

impl Reader for AnimationReader {
    fn start(&mut self, decision: &Decision) -> Result<()> {
        // The first frames are whole, whatever follows them.
        if decision.frame_limit.is_some_and(|limit| limit <= self.durations.len() as u64) {
            self.damage = None;
        }
        let count = decision.frames_to_read().map_or(usize::MAX, |count| count as usize);
        self.durations = self.durations.by_ref().take(count).collect::<Vec<_>>().into_iter();
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        let Some(duration) = self.durations.next() else { return Ok(None) };
        let picture = match self.first.take().map_or_else(|| self.decoder.next_frame(&mut self.warnings), Ok) {
            Ok(picture) => Picture { tags: self.format.tags, ..picture },
            Err(cause) if ErrorCode::find(&cause).is_some() => return Err(cause),
            Err(cause) => {
                self.warnings.note_damage(&format!("{cause:#}"));
                self.durations = Default::default();
                return Ok(None);
            }
        };
        let mut properties = AvFrame::new()?;
        properties.set_pts_and_duration(self.time, duration);
        self.time += duration;
        if let Some(icc) = &self.icc {
            properties.set_side_data(side_data::ICC, icc)?;
        }
        Ok(Some(Item { stream: 0, payload: Payload::Decoded(self.format, VideoFrame { picture, properties }) }))
    }

    fn finish(mut self: Box<Self>) -> Warnings {
        if let Some(cause) = self.damage {
            self.warnings.note_damage(cause);
        }
        self.warnings
    }
}
