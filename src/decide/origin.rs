//! The facts about a picture that decide how it is stored.

use super::codecs::Codec;
use crate::ffmpeg::side_data;
use crate::pad::avutil::PixFmt;
use crate::pixels::{FrameFormat, upright_format};
use crate::source::{Source, Video};

/// Where a picture comes from.
pub struct Origin<'a> {
    pub source: &'a Source,
    pub video: &'a Video,
    pub codec: String,
    /// Its format once it is upright and readable, and before.
    pub format: PixFmt,
    pub decoded: PixFmt,
    pub is_hdr: bool,
}

impl<'a> Origin<'a> {
    /// `input` is what the reader will give.
    pub fn new(source: &'a Source, video: &'a Video, input: &FrameFormat) -> Origin<'a> {
        Origin {
            source,
            video,
            codec: Codec::proper_name(&video.stream.codec),
            format: upright_format(input),
            decoded: input.pix_fmt,
            is_hdr: input.tags.is_hdr(),
        }
    }

    pub fn has_hdr10_plus(&self) -> bool {
        self.video.side_data(side_data::HDR10_PLUS).is_some()
    }
}
