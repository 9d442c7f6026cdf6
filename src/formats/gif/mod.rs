//! GIF is written by the `gif` crate, and read by FFmpeg.

pub mod frames;

use anyhow::Result;
use frames::Gif;

use super::encode::Lookahead;
use super::image::{Commission, ImageEncoder, ticks_of};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{Rational, Rescale};
use crate::metadata::{Metadata, Recipient};
use crate::source::VideoFrame;

const MILLISECONDS: Rational = Rational(1, 1000);
const CENTISECONDS: Rational = Rational(1, 100);

struct GifEncoder {
    gif: Gif,
    lookahead: Lookahead,
    time_base: Rational,
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let (source, encoding) = (commission.source, &commission.plan.encoding);
    let plays = source.metadata.plays().or((!source.is_still()).then_some(0));
    let mut gif = Gif::new(encoding.size, plays)?;
    gif.clear = source.metadata.gif_clear.unwrap_or_default();
    Ok(Box::new(GifEncoder { gif, lookahead: Lookahead::default(), time_base: encoding.time_base }))
}

impl GifEncoder {
    /// Takes a frame, or with `None` the end of them, and writes the one before.
    fn advance(&mut self, next: Option<VideoFrame>, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let Some(VideoFrame { picture, properties }) = self.lookahead.swap(next) else { return Ok(Vec::new()) };
        let delay = ticks_of(&properties, self.time_base, CENTISECONDS).clamp(1, 0xffff);
        if (properties.duration().rescale(self.time_base, MILLISECONDS) - delay * 10).abs() > 1 {
            let text = "frame times are rounded: GIF counts in hundredths of a second";
            warnings.add(WarningCode::FrameTimesChanged, text);
        }
        self.gif.push(&picture, delay as u16, warnings)
    }
}

impl ImageEncoder for GifEncoder {
    fn push(&mut self, _: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>> {
        self.advance(Some(frame), warnings)
    }

    fn finish(mut self: Box<Self>, _: &Recipient<'_>, _: &mut Metadata, warnings: &mut Warnings) -> Result<Vec<u8>> {
        Ok([self.advance(None, warnings)?, self.gif.finish()?].concat())
    }

    fn streams(&self) -> bool {
        true
    }
}
