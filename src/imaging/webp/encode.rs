//! Encodes one picture.

use std::ffi::c_int;

use anyhow::{Result, bail, ensure};

use super::ffi;
use crate::ffmpeg::out_of_memory;
use crate::pad::frame::Frame;
use crate::pad::units::{Rect, Size};

/// How a picture is compressed.
#[derive(Clone, Copy)]
pub struct Settings {
    pub lossless: bool,
    /// From 0 to 100. When lossless, it is the effort.
    pub quality: f32,
    /// From 0 (fast) to 6 (small).
    pub method: u8,
    /// libwebp's `WebPPreset`.
    pub preset: u8,
}

pub enum Pixels<'a> {
    /// 0xAARRGGBB, with no gap between the rows.
    Argb(Vec<u32>, Size),
    /// A part of the planes of 4:2:0, with or without alpha, that starts on the chroma grid.
    Yuv(&'a Frame, Rect),
}

/// A whole WebP file. The colours of pixels that have no alpha are kept.
pub fn encode(mut pixels: Pixels<'_>, settings: Settings) -> Result<Vec<u8>> {
    let mut config = ffi::WebPConfig::default();
    let abi = ffi::WEBP_ENCODER_ABI_VERSION as c_int;
    // SAFETY: it only fills the struct in.
    let is_valid = unsafe { ffi::WebPConfigInitInternal(&mut config, settings.preset.into(), settings.quality, abi) };
    ensure!(is_valid != 0, "libwebp refuses its settings");
    (config.lossless, config.method, config.exact) = (settings.lossless.into(), settings.method.into(), 1);

    let mut written = ffi::WebPMemoryWriter::default();
    let mut picture = ffi::WebPPicture {
        writer: Some(ffi::WebPMemoryWrite),
        custom_ptr: (&raw mut written).cast(),
        ..Default::default()
    };
    let size = match &mut pixels {
        Pixels::Argb(words, size) => {
            ensure!(words.len() == size.width * size.height, "the picture has the wrong length");
            (picture.use_argb, picture.argb, picture.argb_stride) = (1, words.as_mut_ptr(), size.width as c_int);
            *size
        }
        Pixels::Yuv(frame, rect) => {
            let corner = |index: usize, step: usize| {
                let (plane, size) = (frame.plane(index), rect.size.in_blocks(Size::new(step, step)));
                let length = plane.pitch * (size.height - 1) + size.width;
                let part = &plane.data[rect.y / step * plane.pitch + rect.x / step..][..length];
                (part.as_ptr().cast_mut(), plane.pitch as c_int)
            };
            ensure!(frame.plane(1).pitch == frame.plane(2).pitch, "the chroma planes have different pitches");
            (picture.y, picture.y_stride) = corner(0, 1);
            ((picture.u, picture.uv_stride), (picture.v, _)) = (corner(1, 2), corner(2, 2));
            if frame.planes().count() == 4 {
                ((picture.a, picture.a_stride), picture.colorspace) = (corner(3, 1), ffi::WEBP_YUV420A);
            }
            rect.size
        }
    };
    (picture.width, picture.height) = (size.width as c_int, size.height as c_int);
    // SAFETY: the planes have the stated size, and with `exact` they are only read. What libwebp allocates is freed once.
    let file = unsafe {
        let is_written = ffi::WebPEncode(&config, &mut picture) != 0;
        let file = is_written.then(|| std::slice::from_raw_parts(written.mem, written.size).to_vec());
        ffi::WebPMemoryWriterClear(&raw mut written);
        ffi::WebPPictureFree(&mut picture);
        file
    };
    match (file, picture.error_code) {
        (Some(file), _) => Ok(file),
        (_, ffi::VP8_ENC_ERROR_OUT_OF_MEMORY | ffi::VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY) => Err(out_of_memory()),
        (_, ffi::VP8_ENC_ERROR_PARTITION0_OVERFLOW | ffi::VP8_ENC_ERROR_PARTITION_OVERFLOW) => {
            bail!("{size} has more detail than a lossy WebP holds; give a lower --quality, or --lossless")
        }
        (_, code) => bail!("libwebp fails on {size} with error {code}; try another size or format"),
    }
}
