//! Decodes a still into its own planes, and an animation into whole canvases.

use std::ffi::c_int;
use std::ptr::{NonNull, null_mut};

use anyhow::{Context, Result, anyhow, ensure};

use super::ffi;
use crate::ffmpeg::out_of_memory;
use crate::pad::frame::Canvas;
use crate::pad::units::Size;

const DECODER_ABI: c_int = ffi::WEBP_DECODER_ABI_VERSION as c_int;
const DEMUX_ABI: c_int = ffi::WEBP_DEMUX_ABI_VERSION as c_int;

/// What a file's first bytes say.
#[derive(Clone, Copy)]
pub struct Features {
    pub size: Size,
    pub has_alpha: bool,
    pub is_animated: bool,
    /// Known only of a still.
    pub is_lossless: bool,
}

impl Features {
    pub fn of(file: &[u8]) -> Result<Features> {
        let mut found = ffi::WebPBitstreamFeatures::default();
        // SAFETY: the pointer and the length are those of one slice.
        check(unsafe { ffi::WebPGetFeaturesInternal(file.as_ptr(), file.len(), &mut found, DECODER_ABI) })?;
        Ok(Features {
            size: Size::new(found.width as usize, found.height as usize),
            has_alpha: found.has_alpha != 0,
            is_animated: found.has_animation != 0,
            is_lossless: found.format == 2,
        })
    }
}

/// How much of a still was decoded.
#[derive(PartialEq)]
pub enum Outcome {
    Whole,
    FirstRows,
}

/// Decodes a still into `canvas`: one plane of ARGB if it is lossless, and otherwise Y, U, V and any alpha.
pub fn decode(file: &[u8], features: Features, canvas: &mut Canvas) -> Result<Outcome> {
    let mut plane = |index| {
        let plane = canvas.plane_mut(index);
        (plane.data.as_mut_ptr(), plane.pitch as c_int, plane.data.len())
    };
    let mut config = ffi::WebPDecoderConfig::default();
    config.output.is_external_memory = 1;
    if features.is_lossless {
        let (rgba, stride, size) = plane(0);
        config.output.colorspace = ffi::MODE_ARGB;
        config.output.u.RGBA = ffi::WebPRGBABuffer { rgba, stride, size };
    } else {
        let [(y, y_stride, y_size), (u, u_stride, u_size), (v, v_stride, v_size)] = [0, 1, 2].map(&mut plane);
        let (a, a_stride, a_size) = if features.has_alpha { plane(3) } else { (null_mut(), 0, 0) };
        config.output.colorspace = if features.has_alpha { ffi::MODE_YUVA } else { ffi::MODE_YUV };
        config.output.u.YUVA =
            ffi::WebPYUVABuffer { y, u, v, a, y_stride, u_stride, v_stride, a_stride, y_size, u_size, v_size, a_size };
    }
    // SAFETY: libwebp checks the planes' lengths against the picture. They, `config` and `file` outlive its decoders.
    unsafe {
        let Err(cause) = check(ffi::WebPDecode(file.as_ptr(), file.len(), &mut config)) else {
            return Ok(Outcome::Whole);
        };
        // Only the incremental decoder tells how far it came.
        let decoder = NonNull::new(ffi::WebPINewDecoder(&mut config.output)).ok_or_else(out_of_memory)?.as_ptr();
        let (status, mut rows) = (ffi::WebPIUpdate(decoder, file.as_ptr(), file.len()), 0);
        ffi::WebPIDecodedArea(decoder, null_mut(), null_mut(), null_mut(), &mut rows);
        ffi::WebPIDelete(decoder);
        match status {
            ffi::VP8_STATUS_OK => Ok(Outcome::Whole),
            _ if rows > 0 => Ok(Outcome::FirstRows),
            _ => Err(cause),
        }
    }
}

fn check(status: ffi::VP8StatusCode) -> Result<()> {
    match status {
        ffi::VP8_STATUS_OK => Ok(()),
        ffi::VP8_STATUS_OUT_OF_MEMORY => Err(out_of_memory()),
        ffi::VP8_STATUS_NOT_ENOUGH_DATA | ffi::VP8_STATUS_SUSPENDED => Err(anyhow!("the WebP data ends too soon")),
        _ => Err(anyhow!("the WebP data is malformed")),
    }
}

/// Draws an animation's frames, each over those before.
pub struct Animation {
    decoder: NonNull<ffi::WebPAnimDecoder>,
    size: Size,
    _file: Vec<u8>,
}

// SAFETY: the decoder belongs to no thread, and is used only through `&mut self`.
unsafe impl Send for Animation {}

impl Animation {
    /// This takes the memory of two canvases, so their size is to be checked first.
    pub fn open(file: Vec<u8>) -> Result<Animation> {
        let data = ffi::WebPData { bytes: file.as_ptr(), size: file.len() };
        let options = ffi::WebPAnimDecoderOptions { color_mode: ffi::MODE_BGRA, ..Default::default() };
        // SAFETY: the bytes stay where they are for as long as the decoder lives.
        let decoder = NonNull::new(unsafe { ffi::WebPAnimDecoderNewInternal(&data, &options, DEMUX_ABI) });
        let decoder = decoder.context("the WebP animation is malformed, or has no whole frame")?;
        let mut info = ffi::WebPAnimInfo::default();
        // SAFETY: a live decoder. The call fails only on null.
        unsafe { ffi::WebPAnimDecoderGetInfo(decoder.as_ptr(), &mut info) };
        Ok(Animation { decoder, size: Size::new(info.canvas_width as usize, info.canvas_height as usize), _file: file })
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// Each frame's delay, in milliseconds.
    pub fn delays(&mut self) -> Vec<u32> {
        let (mut frame, mut delays) = (ffi::WebPIterator::default(), Vec::new());
        // SAFETY: the demuxer lives as long as the decoder, and the iterator is released.
        unsafe {
            let demuxer = ffi::WebPAnimDecoderGetDemuxer(self.decoder.as_ptr());
            let mut is_found = ffi::WebPDemuxGetFrame(demuxer, 1, &mut frame);
            while is_found != 0 {
                delays.push(frame.duration as u32);
                is_found = ffi::WebPDemuxNextFrame(&mut frame);
            }
            ffi::WebPDemuxReleaseIterator(&mut frame);
        }
        delays
    }

    /// The canvas after the next frame, as BGRA with no gap between its rows.
    pub fn next_canvas(&mut self) -> Result<&[u8]> {
        let (mut canvas, mut time) = (null_mut(), 0);
        // SAFETY: a live decoder, whose canvas has this size and is not changed while `self` is borrowed.
        unsafe {
            let is_drawn = ffi::WebPAnimDecoderGetNext(self.decoder.as_ptr(), &mut canvas, &mut time) != 0;
            ensure!(is_drawn, "the WebP data is malformed");
            Ok(std::slice::from_raw_parts(canvas, self.size.width * self.size.height * 4))
        }
    }
}

impl Drop for Animation {
    fn drop(&mut self) {
        // SAFETY: ours, and deleted once, before the bytes that it reads.
        unsafe { ffi::WebPAnimDecoderDelete(self.decoder.as_ptr()) };
    }
}
