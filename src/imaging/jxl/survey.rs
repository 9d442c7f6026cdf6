//! Passes over a file that decode no pixels: its header, its frames' headers, and what its boxes pack.

use std::ffi::c_char;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::decode::{Decoder, check};
use super::{Animation, Color, ColorEncoding, Depth, ExtraChannel, FrameHeader, Header, Tone, ffi};
use crate::pad::units::Size;

/// A compressed box is not unpacked beyond this.
const LARGEST_BOX: usize = 256 << 20;

/// Calls one of the decoder's functions for colour, which before libjxl 0.9 took a pixel format that it did not use.
macro_rules! color_call {
    ($function:ident($decoder:expr, $($rest:expr),*)) => {{
        #[cfg(jxl_0_9)]
        let status = ffi::$function($decoder, $($rest),*);
        #[cfg(not(jxl_0_9))]
        let status = ffi::$function($decoder, std::ptr::null(), $($rest),*);
        status
    }};
}

pub fn header(file: &Arc<[u8]>) -> Result<Header> {
    let mut decoder = Decoder::new(file, ffi::JXL_DEC_COLOR_ENCODING)?;
    let (raw, mut info) = (decoder.raw(), ffi::JxlBasicInfo::default());
    // SAFETY: a live decoder with no buffers.
    unsafe {
        let status = decoder.advance();
        if status != ffi::JXL_DEC_COLOR_ENCODING {
            check(status)?;
            bail!("the JPEG XL data has no header");
        }
        check(ffi::JxlDecoderGetBasicInfo(raw, &mut info))?;
    }
    let extra = |index: usize| {
        let mut extra = ffi::JxlExtraChannelInfo::default();
        // SAFETY: a live decoder.
        check(unsafe { ffi::JxlDecoderGetExtraChannelInfo(raw, index, &mut extra) })?;
        // SAFETY: `name` gives a buffer of that size.
        let get = |buffer, size| unsafe { ffi::JxlDecoderGetExtraChannelName(raw, index, buffer, size) };
        Ok(ExtraChannel::from_raw(&extra, name(extra.name_length, get)?))
    };
    let size = Size::new(info.xsize as usize, info.ysize as usize);
    let intrinsic_size = Size::new(info.intrinsic_xsize as usize, info.intrinsic_ysize as usize);
    let ffi::JxlAnimationHeader { tps_numerator, tps_denominator, num_loops, have_timecodes } = info.animation;
    Ok(Header {
        size,
        intrinsic_size: Some(intrinsic_size).filter(|other| other.width > 0 && *other != size),
        orientation: info.orientation,
        is_grey: info.num_color_channels == 1,
        depth: Depth { bits: info.bits_per_sample, exponent: info.exponent_bits_per_sample },
        is_xyb: info.uses_original_profile == 0,
        color: color(&decoder)?,
        tone: Tone {
            intensity_target: info.intensity_target,
            min_nits: info.min_nits,
            relative_to_max_display: info.relative_to_max_display != 0,
            linear_below: info.linear_below,
        },
        extras: (0..info.num_extra_channels as usize).map(extra).collect::<Result<_>>()?,
        has_preview: info.have_preview != 0,
        animation: (info.have_animation != 0).then_some(Animation {
            ticks: (tps_numerator, tps_denominator),
            plays: num_loops,
            has_timecodes: have_timecodes != 0,
        }),
    })
}

fn color(decoder: &Decoder) -> Result<Color> {
    let (raw, mut encoding, mut length) = (decoder.raw(), ffi::JxlColorEncoding::default(), 0);
    let (original, data) = (ffi::JXL_COLOR_PROFILE_TARGET_ORIGINAL, ffi::JXL_COLOR_PROFILE_TARGET_DATA);
    // SAFETY: a live decoder that has read the colour encoding, and a buffer of the stated length.
    unsafe {
        // For XYB, libjxl gives another space than the stated one if it cannot convert to that.
        let is_encoded = [original, data].into_iter().all(|target| {
            color_call!(JxlDecoderGetColorAsEncodedProfile(raw, target, &mut encoding)) == ffi::JXL_DEC_SUCCESS
        });
        let target = if is_encoded { data } else { original };
        let has_profile = color_call!(JxlDecoderGetICCProfileSize(raw, target, &mut length)) == ffi::JXL_DEC_SUCCESS;
        let mut profile = vec![0; length];
        if has_profile || !is_encoded {
            check(color_call!(JxlDecoderGetColorAsICCProfile(raw, target, profile.as_mut_ptr(), length)))?;
        }
        Ok(if is_encoded { Color::Encoded(ColorEncoding(encoding), profile) } else { Color::Profile(profile) })
    }
}

/// A name of `length` bytes, which `get` writes with a NUL after it.
fn name(length: u32, get: impl FnOnce(*mut c_char, usize) -> ffi::JxlDecoderStatus) -> Result<Vec<u8>> {
    let mut name = vec![0u8; length as usize + 1];
    check(get(name.as_mut_ptr().cast(), name.len()))?;
    name.pop();
    Ok(name)
}

/// Each layer of each frame with its own size, as far as the file can be read.
pub fn frame_headers(file: &Arc<[u8]>) -> Result<Vec<(FrameHeader, Size)>> {
    let mut decoder = Decoder::new(file, ffi::JXL_DEC_FRAME)?;
    let (raw, mut found, mut layers) = (decoder.raw(), ffi::JxlFrameHeader::default(), Vec::new());
    // SAFETY: a live decoder with no buffers, but for the one that `name` gives with its size.
    unsafe {
        check(ffi::JxlDecoderSetCoalescing(raw, 0))?;
        while decoder.advance() == ffi::JXL_DEC_FRAME {
            check(ffi::JxlDecoderGetFrameHeader(raw, &mut found))?;
            let name = name(found.name_length, |buffer, size| ffi::JxlDecoderGetFrameName(raw, buffer, size))?;
            let ffi::JxlFrameHeader { duration, timecode, is_last, layer_info, .. } = found;
            let size = Size::new(layer_info.xsize as usize, layer_info.ysize as usize);
            layers.push((FrameHeader { duration, timecode, name, is_last: is_last != 0 }, size));
        }
    }
    Ok(layers)
}

/// What a `brob` box with these contents holds. `None` if that is malformed or too large.
pub fn unpack(packed: &[u8]) -> Result<Option<Vec<u8>>> {
    const START: &[u8] = b"\0\0\0\x0cJXL \r\n\x87\n\0\0\0\x14ftypjxl \0\0\0\0jxl ";
    // libjxl unpacks only within a file, and the box that follows shows that it has come to the end.
    let file = [START, &(packed.len() as u32 + 8).to_be_bytes(), b"brob", packed, b"\0\0\0\x10free", &[0; 8]].concat();
    let mut decoder = Decoder::new(&file.into(), ffi::JXL_DEC_BOX)?;
    let (raw, mut contents) = (decoder.raw(), vec![0u8; 1 << 16]);
    // SAFETY: the buffer is released before it grows, and before it is given back.
    unsafe {
        check(ffi::JxlDecoderSetDecompressBoxes(raw, 1))?;
        if !(0..3).all(|_| decoder.advance() == ffi::JXL_DEC_BOX) {
            return Ok(None);
        }
        let mut used = 0;
        loop {
            check(ffi::JxlDecoderSetBoxBuffer(raw, contents[used..].as_mut_ptr(), contents.len() - used))?;
            let status = decoder.advance();
            used = contents.len() - ffi::JxlDecoderReleaseBoxBuffer(raw);
            match status {
                ffi::JXL_DEC_BOX_NEED_MORE_OUTPUT if contents.len() < LARGEST_BOX => {
                    contents.resize(contents.len() * 2, 0);
                }
                ffi::JXL_DEC_BOX => return Ok(Some(contents[..used].to_vec())),
                _ => return Ok(None),
            }
        }
    }
}

/// The JPEG that the file was made from, if that can be rebuilt.
pub fn original_jpeg(file: &Arc<[u8]>) -> Option<Vec<u8>> {
    let mut decoder = Decoder::new(file, ffi::JXL_DEC_JPEG_RECONSTRUCTION | ffi::JXL_DEC_FULL_IMAGE).ok()?;
    let (raw, mut jpeg, mut used) = (decoder.raw(), vec![0u8; file.len() * 2], 0);
    // SAFETY: the buffer is released before it grows, and before it is given back.
    unsafe {
        let mut status = decoder.advance();
        while matches!(status, ffi::JXL_DEC_JPEG_RECONSTRUCTION | ffi::JXL_DEC_JPEG_NEED_MORE_OUTPUT) {
            jpeg.resize(jpeg.len() * if status == ffi::JXL_DEC_JPEG_RECONSTRUCTION { 1 } else { 2 }, 0);
            check(ffi::JxlDecoderSetJPEGBuffer(raw, jpeg[used..].as_mut_ptr(), jpeg.len() - used)).ok()?;
            status = decoder.advance();
            used = jpeg.len() - ffi::JxlDecoderReleaseJPEGBuffer(raw);
        }
        jpeg.truncate(used);
        (status == ffi::JXL_DEC_FULL_IMAGE).then_some(jpeg)
    }
}
