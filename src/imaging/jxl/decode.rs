//! Decodes frames, with their layers merged.

use std::ptr::NonNull;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::{Color, ColorEncoding, Header, Pixels, Raster, Word, ffi, mute, runner};
use crate::ffmpeg::out_of_memory;
use crate::pad::color::{ColorTags, Transfer};

/// One pass over a file.
pub(super) struct Decoder {
    raw: NonNull<ffi::JxlDecoder>,
    file: Arc<[u8]>,
}

// SAFETY: the decoder belongs to no thread, and is not shared.
unsafe impl Send for Decoder {}

impl Decoder {
    /// It stops at each of `events`, and leaves the picture as it is stored.
    pub fn new(file: &Arc<[u8]>, events: ffi::JxlDecoderStatus) -> Result<Decoder> {
        mute();
        // SAFETY: the decoder is checked, and keeps the bytes alive.
        unsafe {
            let raw = NonNull::new(ffi::JxlDecoderCreate(std::ptr::null())).ok_or_else(out_of_memory)?;
            let decoder = Decoder { raw, file: file.clone() };
            check(ffi::JxlDecoderSubscribeEvents(decoder.raw(), events as _))?;
            check(ffi::JxlDecoderSetKeepOrientation(decoder.raw(), 1))?;
            check(ffi::JxlDecoderSetInput(decoder.raw(), file.as_ptr(), file.len()))?;
            Ok(decoder)
        }
    }

    pub fn raw(&self) -> *mut ffi::JxlDecoder {
        self.raw.as_ptr()
    }

    /// Runs to the next event.
    ///
    /// # Safety
    /// Each buffer that the decoder has been given, and is not done with, is still there.
    pub unsafe fn advance(&mut self) -> ffi::JxlDecoderStatus {
        // SAFETY: a live decoder, and the caller's promise.
        unsafe { ffi::JxlDecoderProcessInput(self.raw()) }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: ours, and destroyed once.
        unsafe { ffi::JxlDecoderDestroy(self.raw()) };
    }
}

pub(super) fn check(status: ffi::JxlDecoderStatus) -> Result<()> {
    match status {
        ffi::JXL_DEC_SUCCESS => Ok(()),
        ffi::JXL_DEC_NEED_MORE_INPUT => bail!("the JPEG XL data ends too soon"),
        _ => bail!("the JPEG XL data is malformed"),
    }
}

/// Gives a file's frames in order.
pub struct Frames {
    /// `None` once it has finished, or stopped within a frame, whose buffers it still points at.
    decoder: Option<Decoder>,
    header: Header,
}

impl Frames {
    /// Spot colours are left out of the picture unless it `draws_spots`. With 0 `threads`, it takes all there are.
    pub fn open(file: &Arc<[u8]>, header: &Header, draws_spots: bool, threads: usize) -> Result<Frames> {
        let decoder = Decoder::new(file, ffi::JXL_DEC_COLOR_ENCODING | ffi::JXL_DEC_FULL_IMAGE)?;
        // SAFETY: a live decoder that has not started.
        unsafe {
            check(ffi::JxlDecoderSetRenderSpotcolors(decoder.raw(), draws_spots.into()))?;
            if let Some((runner, argument)) = runner::for_threads(threads) {
                check(ffi::JxlDecoderSetParallelRunner(decoder.raw(), runner, argument))?;
            }
        }
        Ok(Frames { decoder: Some(decoder), header: header.clone() })
    }

    /// The profile that the colours are meant for, if they come as linear sRGB: libjxl 0.7 has no way from XYB to it.
    pub fn pending_profile(&self) -> Option<&[u8]> {
        match &self.header.color {
            Color::Profile(profile) if self.header.is_xyb => Some(profile),
            _ => None,
        }
    }

    /// Ends the pass after the last frame, and says whether anything but zeros follows that.
    pub fn finish(&mut self) -> bool {
        let Some(mut decoder) = self.decoder.take() else { return false };
        // SAFETY: a live decoder, which is done with the buffers of its last frame.
        let left = unsafe {
            if decoder.advance() == ffi::JXL_DEC_SUCCESS { ffi::JxlDecoderReleaseInput(decoder.raw()) } else { 0 }
        };
        decoder.file.iter().rev().take(left).any(|&byte| byte != 0)
    }

    /// The next frame, and whether it is whole. `extras` has a word for each of the first extra channels that is wanted.
    pub fn next_frame(&mut self, color: Word, extras: &[Option<Word>]) -> Result<(Pixels, bool)> {
        let Some(mut decoder) = self.decoder.take() else { bail!("the JPEG XL data ends too soon") };
        let Header { size, is_grey, .. } = self.header;
        let count = size.width * size.height;
        let extra = |word: &Option<Word>| word.map_or(Raster::new(Word::U8, 1, 0), |word| Raster::new(word, 1, count));
        let color = Raster::new(color, if is_grey { 1 } else { 3 }, count);
        let mut pixels = Pixels { color, extras: extras.iter().map(extra).collect() };
        let (raw, mut has_buffers) = (decoder.raw(), false);
        loop {
            // SAFETY: libjxl checks each buffer's length. It is done with them at the frame's end, and on any other way
            // out the decoder is dropped.
            unsafe {
                match decoder.advance() {
                    ffi::JXL_DEC_COLOR_ENCODING if self.pending_profile().is_some() => {
                        let linear = ColorEncoding::new(ColorTags::NONE, Transfer::Linear).for_grey(is_grey);
                        check(ffi::JxlDecoderSetPreferredColorProfile(raw, &linear))?;
                    }
                    ffi::JXL_DEC_COLOR_ENCODING => {}
                    ffi::JXL_DEC_NEED_IMAGE_OUT_BUFFER => {
                        ensure!(!has_buffers, "libjxl refuses the frame's buffer");
                        has_buffers = true;
                        let (format, bytes) = (pixels.color.format(), &mut pixels.color.bytes);
                        check(ffi::JxlDecoderSetImageOutBuffer(raw, &format, bytes.as_mut_ptr().cast(), bytes.len()))?;
                        for (index, extra) in (0..).zip(&mut pixels.extras).filter(|(_, it)| !it.bytes.is_empty()) {
                            let (format, start) = (extra.format(), extra.bytes.as_mut_ptr().cast());
                            check(ffi::JxlDecoderSetExtraChannelBuffer(raw, &format, start, extra.bytes.len(), index))?;
                        }
                    }
                    ffi::JXL_DEC_FULL_IMAGE => {
                        self.decoder = Some(decoder);
                        return Ok((pixels, true));
                    }
                    ffi::JXL_DEC_NEED_MORE_INPUT if has_buffers && check(ffi::JxlDecoderFlushImage(raw)).is_ok() => {
                        return Ok((pixels, false));
                    }
                    status => {
                        check(status)?;
                        bail!("the JPEG XL data has no further frame");
                    }
                }
            }
        }
    }
}
