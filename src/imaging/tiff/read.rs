//! Decodes the chunks of one directory.

use anyhow::{Result, ensure};

use super::compression::{DEFLATE, FAX_3, FAX_4, FAX_RLE, JPEG, LZMA, LZW, OLD_DEFLATE, OLD_JPEG, ZSTD};
use super::handle::Handle;
use super::photometric::{MIN_IS_BLACK, MIN_IS_WHITE, RGB, YCBCR};
use super::{Chunk, Coding, ffi, has_codec};
use crate::pad::units::Size;

/// Why a chunk has not been decoded in full.
pub enum Fault {
    /// The file stores nothing for it, as GDAL does where there is no data.
    Absent,
    /// Some of it may be there. This is what libtiff says.
    Damaged(String),
}

pub struct Decoder<'a> {
    handle: Handle<'a>,
    file_length: u64,
    /// As libtiff has mended it: it makes up for the tags that old programs get wrong, and splits one long strip.
    pub coding: Coding,
}

impl<'a> Decoder<'a> {
    /// Opens the directory at `at`.
    pub fn open(file: &'a [u8], at: usize) -> Result<Decoder<'a>> {
        let handle = Handle::open(file, c"rh")?;
        // SAFETY: a live TIFF, which checks the offset.
        if unsafe { ffi::TIFFSetSubDirectory(handle.raw, at as u64) } != 1 {
            return Err(handle.error());
        }
        let coding = coding(&handle);
        ensure!(coding.chunk.width > 0 && coding.chunk.height > 0, "its strips or tiles have no size");
        if coding.hides_ycbcr() && has_codec(JPEG) {
            handle.set(ffi::TIFFTAG_JPEGCOLORMODE, ffi::JPEGCOLORMODE_RGB)?;
        }
        // Tags that libtiff has refused do not bear on the pixels.
        handle.take_complaint();
        Ok(Decoder { handle, file_length: file.len() as u64, coding })
    }

    /// Fills `to` with the chunk's rows. Samples of 2, 3, 4 or 8 bytes are in the machine's order.
    pub fn decode(&mut self, chunk: &Chunk, to: &mut [u8]) -> Result<(), Fault> {
        let (raw, index, room) = (self.handle.raw, chunk.index as u32, to.len() as ffi::tmsize_t);
        let (at, length) = self.handle.place(index);
        let is_old_jpeg = self.coding.compression == OLD_JPEG;
        if (at, length) == (0, 0) && !is_old_jpeg {
            return Err(Fault::Absent);
        }
        let to = to.as_mut_ptr().cast();
        // SAFETY: a live TIFF, which checks the index and writes at most `room` bytes.
        let is_done = unsafe {
            if at < self.file_length && length > self.file_length - at && !is_old_jpeg {
                // libtiff would not even start on a chunk that goes past the end.
                let mut rest = self.handle.bytes(at, length);
                ffi::TIFFReadFromUserBuffer(raw, index, rest.as_mut_ptr().cast(), rest.len() as _, to, room) == 1
            } else if self.coding.is_tiled {
                ffi::TIFFReadEncodedTile(raw, index, to, room) == room
            } else {
                ffi::TIFFReadEncodedStrip(raw, index, to, room) == room
            }
        };
        match self.handle.take_complaint() {
            None if is_done => Ok(()),
            complaint => Err(Fault::Damaged(complaint.unwrap_or_else(|| "some pixels are missing".to_owned()))),
        }
    }
}

fn coding(handle: &Handle<'_>) -> Coding {
    let short = |tag: u32| {
        let mut value = 0u16;
        // SAFETY: a live TIFF, and this is used for tags of one short.
        (unsafe { ffi::TIFFGetField(handle.raw, tag, &raw mut value) } == 1).then_some(value)
    };
    let long = |tag: u32| {
        let mut value = 0u32;
        // SAFETY: a live TIFF, and this is used for tags of one long.
        (unsafe { ffi::TIFFGetField(handle.raw, tag, &raw mut value) } == 1).then_some(value as usize)
    };
    let size = |width, height| Size::new(long(width).unwrap_or(0), long(height).unwrap_or(0));
    let whole = size(ffi::TIFFTAG_IMAGEWIDTH, ffi::TIFFTAG_IMAGELENGTH);
    // SAFETY: a live TIFF.
    let is_tiled = unsafe { ffi::TIFFIsTiled(handle.raw) } != 0;
    let compression = short(ffi::TIFFTAG_COMPRESSION).unwrap_or(1);
    let samples = short(ffi::TIFFTAG_SAMPLESPERPIXEL).unwrap_or(1).max(1).into();
    let photometric = match short(ffi::TIFFTAG_PHOTOMETRIC) {
        Some(YCBCR) if samples < 3 => MIN_IS_BLACK,
        Some(code) => code,
        None if matches!(compression, FAX_RLE | FAX_3 | FAX_4) => MIN_IS_WHITE,
        None if samples >= 3 => RGB,
        None => MIN_IS_BLACK,
    };
    let (mut across, mut down) = (1u16, 1u16);
    if photometric == YCBCR {
        // SAFETY: a live TIFF, and the tag is two shorts.
        unsafe {
            ffi::TIFFGetFieldDefaulted(handle.raw, ffi::TIFFTAG_YCBCRSUBSAMPLING, &raw mut across, &raw mut down)
        };
    }
    // Without its codec, each of these is a tag of any length.
    let is_in = |codecs: &[u16]| codecs.contains(&compression) && has_codec(compression);
    let predictor = is_in(&[LZW, DEFLATE, OLD_DEFLATE, LZMA, ZSTD]).then(|| short(ffi::TIFFTAG_PREDICTOR));
    let fax_options = is_in(&[FAX_3]).then(|| long(ffi::TIFFTAG_GROUP3OPTIONS));
    Coding {
        size: whole,
        chunk: match is_tiled {
            true => size(ffi::TIFFTAG_TILEWIDTH, ffi::TIFFTAG_TILELENGTH),
            false => Size::new(whole.width, long(ffi::TIFFTAG_ROWSPERSTRIP).unwrap_or(usize::MAX).min(whole.height)),
        },
        is_tiled,
        is_planar: short(ffi::TIFFTAG_PLANARCONFIG) == Some(2) && samples > 1,
        samples,
        bits: short(ffi::TIFFTAG_BITSPERSAMPLE).unwrap_or(1).into(),
        sample_format: short(ffi::TIFFTAG_SAMPLEFORMAT).unwrap_or(1),
        photometric,
        subsampling: Size::new(across.into(), down.into()),
        compression,
        predictor: predictor.flatten().unwrap_or(1),
        fill_order: short(ffi::TIFFTAG_FILLORDER).filter(|_| compression != JPEG).unwrap_or(1),
        fax_options: fax_options.flatten().unwrap_or(0) as u32,
    }
}
