//! Encodes one chunk at a time, each as a TIFF of one strip, so that any number can be done at once.

use anyhow::Result;

use super::compression::{FAX_3, JPEG};
use super::handle::Handle;
use super::photometric::{MIN_IS_BLACK, YCBCR};
use super::{Chunk, Coding, ffi};

/// The bytes of a chunk in a file of this byte order. `rows` are as a decoder gives them, and are overwritten.
///
/// `quality` is JPEG's, from 1 to 100.
pub fn encode(coding: &Coding, chunk: &Chunk, rows: &mut [u8], big_endian: bool, quality: u8) -> Result<Vec<u8>> {
    // The predictor for floats gives the same bytes in both orders, but libtiff 4.5 swaps them first.
    let handle = Handle::open(&[], if big_endian && coding.predictor != 3 { c"w8b" } else { c"w8l" })?;
    let fields = [
        (ffi::TIFFTAG_IMAGEWIDTH, coding.chunk.width as u32),
        (ffi::TIFFTAG_IMAGELENGTH, chunk.rows as u32),
        (ffi::TIFFTAG_ROWSPERSTRIP, chunk.rows as u32),
        (ffi::TIFFTAG_BITSPERSAMPLE, coding.bits),
        (ffi::TIFFTAG_SAMPLESPERPIXEL, coding.chunk_samples() as u32),
        (ffi::TIFFTAG_SAMPLEFORMAT, coding.sample_format.into()),
        (ffi::TIFFTAG_PLANARCONFIG, ffi::PLANARCONFIG_CONTIG),
        (ffi::TIFFTAG_FILLORDER, coding.fill_order.into()),
        (ffi::TIFFTAG_PHOTOMETRIC, if coding.is_planar { MIN_IS_BLACK } else { coding.photometric }.into()),
        (ffi::TIFFTAG_COMPRESSION, coding.compression.into()),
    ];
    let of_codec = [
        (coding.predictor != 1, ffi::TIFFTAG_PREDICTOR, coding.predictor.into()),
        (coding.compression == FAX_3, ffi::TIFFTAG_GROUP3OPTIONS, coding.fax_options),
        (coding.compression == JPEG, ffi::TIFFTAG_JPEGQUALITY, quality.into()),
        (coding.compression == JPEG, ffi::TIFFTAG_JPEGTABLESMODE, 0),
        (coding.hides_ycbcr(), ffi::TIFFTAG_JPEGCOLORMODE, ffi::JPEGCOLORMODE_RGB),
    ];
    fields.into_iter().try_for_each(|(tag, value)| handle.set(tag, value))?;
    if coding.photometric == YCBCR {
        let (across, down) = (coding.subsampling.width as u32, coding.subsampling.height as u32);
        // SAFETY: a live TIFF, and the tag is two shorts, which are passed as ints.
        unsafe { ffi::TIFFSetField(handle.raw, ffi::TIFFTAG_YCBCRSUBSAMPLING, across, down) };
    }
    of_codec.into_iter().filter(|(applies, ..)| *applies).try_for_each(|(_, tag, value)| handle.set(tag, value))?;
    // SAFETY: a live TIFF, and the length is the buffer's.
    if unsafe { ffi::TIFFWriteEncodedStrip(handle.raw, 0, rows.as_mut_ptr().cast(), rows.len() as _) } < 0 {
        return Err(handle.error());
    }
    let (at, length) = handle.place(0);
    Ok(handle.bytes(at, length))
}
