//! What a decoder knows of how a frame was coded, and what an encoder can be told of it.

use std::ffi::c_int;

use ffmpeg_next::{Packet, ffi};

use super::side_data::{CODING, REGIONS};
use super::{AvFrame, int};

/// What a frame is predicted from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameType {
    /// Decoding can start here.
    Key,
    I,
    P,
    /// It is shown before a frame that is decoded before it.
    B,
}

/// How the input coded a frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Coded {
    /// `None` for a frame that is broken, or of an exotic type.
    pub kind: Option<FrameType>,
    pub bytes: usize,
    /// The mean over its blocks, on the scale of the codec's standard. Few decoders tell it.
    pub quantizer: Option<f64>,
}

impl FrameType {
    /// As FFmpeg's `AVPictureType`, in which 0 leaves the choice to the encoder.
    pub(super) fn code(kind: Option<FrameType>) -> c_int {
        match kind {
            None => 0,
            Some(FrameType::Key | FrameType::I) => 1,
            Some(FrameType::P) => 2,
            Some(FrameType::B) => 3,
        }
    }
}

/// Gives `packet` a number, which the frame that it becomes will have.
///
/// # Safety
/// `decoder` is live.
pub(super) unsafe fn number(_decoder: *mut ffi::AVCodecContext, _packet: &mut Packet, number: usize) {
    // SAFETY: the caller's promise, and a live packet.
    unsafe {
        #[cfg(ffmpeg_6_0)]
        {
            use ffmpeg_next::packet::Mut;
            (*_packet.as_mut_ptr()).opaque = std::ptr::without_provenance_mut(number);
        }
        #[cfg(not(ffmpeg_6_0))]
        {
            (*_decoder).reordered_opaque = number as i64;
        }
    }
}

impl AvFrame {
    /// The number of the packet that a decoder made it from.
    pub fn packet_number(&self) -> usize {
        // SAFETY: a live frame.
        unsafe {
            #[cfg(ffmpeg_6_0)]
            return (*self.0.as_ptr()).opaque.addr();
            #[cfg(not(ffmpeg_6_0))]
            return (*self.0.as_ptr()).reordered_opaque as usize;
        }
    }

    /// The type of its first slice, which is never [`FrameType::Key`], and whether the decoder calls it a key frame.
    pub fn slice_type(&self) -> (Option<FrameType>, bool) {
        // SAFETY: a live frame.
        let kind = match unsafe { int(&raw const (*self.0.as_ptr()).pict_type) } {
            1 => Some(FrameType::I),
            // MPEG-4's S-frames are P-frames with global motion.
            2 | 4 => Some(FrameType::P),
            3 => Some(FrameType::B),
            _ => None,
        };
        (kind, self.0.is_key())
    }

    /// Takes the quantizers of its blocks off it, and gives their mean.
    pub fn take_quantizer(&mut self) -> Option<f64> {
        // `AVVideoEncParams` is a count of blocks, their offset and size, a type and a quantizer. Each block has its
        // place, its size, and what it adds to that quantizer.
        const WORD: usize = size_of::<usize>();
        let mean = |bytes: &[u8]| {
            let int = |bytes: &[u8], at: usize| Some(i32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?));
            let size = |at: usize| Some(usize::from_ne_bytes(*bytes.get(at..)?.first_chunk()?));
            let (count, base) = (int(bytes, 0)?, int(bytes, 3 * WORD + 4)?);
            let blocks = bytes.get(size(WORD)?..)?.chunks_exact(size(2 * WORD)?.max(1));
            let sum: i64 = blocks.filter_map(|block| int(block, 16)).map(i64::from).sum();
            Some(f64::from(base) + sum as f64 / f64::from(count.max(1)))
        };
        let mean = self.side_data(CODING).and_then(mean);
        self.remove_side_data(CODING);
        mean
    }

    /// Asks an encoder to move the quantizer of the whole picture by a `share` of its range.
    pub fn offset_quantizer(&mut self, share: f64) -> anyhow::Result<()> {
        const UNITS: i32 = 10_000;
        // `AVRegionOfInterest` is its own size, its top, bottom, left and right, and a ratio.
        let size = self.size();
        let region = [28, 0, size.height as i32, 0, size.width as i32, (share * f64::from(UNITS)) as i32, UNITS];
        self.set_side_data(REGIONS, region.map(i32::to_ne_bytes).as_flattened())
    }
}
