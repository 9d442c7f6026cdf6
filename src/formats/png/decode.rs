//! Compressed rows to a picture.

use std::io::Cursor;

use anyhow::{Result, bail};
use png::{ColorType, InterlaceInfo, Transformations};

use super::header::{Header, format_of};
use crate::ffmpeg::Picture;
use crate::formats::packed;
use crate::metadata::png::push_chunk;
use crate::pad::avutil::PixFmt;
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::Extent;

/// The picture as far as `data` goes, and why it goes no further. An indexed one does not have its palette yet.
///
/// A key becomes alpha. Grey of 2 and 4 bits gets 8, as does that of 1 with `whole_bytes`.
pub fn decode(header: &Header, data: Vec<u8>, is_cut: bool, whole_bytes: bool) -> Result<(Picture, Option<String>)> {
    let mut file = header.start(&[]);
    data.chunks(1 << 30).for_each(|part| push_chunk(&mut file, b"IDAT", part));
    drop(data);
    // The crate gives the last rows of a stream that breaks off only where the file does too.
    if !is_cut {
        push_chunk(&mut file, b"IEND", &[]);
    }
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), png::Limits { bytes: usize::MAX });
    let is_indexed = header.color == ColorType::Indexed;
    let is_packed = is_indexed || (header.bits == 1 && header.key.is_empty() && !whole_bytes);
    decoder.set_transformations(if is_packed { Transformations::IDENTITY } else { Transformations::EXPAND });
    let mut reader = decoder.read_info().or_else(|cause| undecodable(&cause.to_string()))?;
    let (color, depth) = reader.output_color_type();
    let (size, bits) = (header.size, color.samples() * depth as usize);

    let extent = Extent { row_bytes: (size.width * bits).div_ceil(8), rows: size.height };
    let mut canvas = Pool::new(&[extent], 1).take()?;
    let plane = canvas.plane_mut(0);
    let mut lines = 0;
    let fault = loop {
        match reader.next_interlaced_row() {
            Ok(None) => break None,
            Ok(Some(row)) => match row.interlace() {
                InterlaceInfo::Adam7(pass) => {
                    png::expand_interlaced_row(plane.data, plane.pitch, row.data(), pass, bits as u8);
                }
                InterlaceInfo::Null(_) => {
                    plane.data[lines * plane.pitch..][..row.data().len()].copy_from_slice(row.data());
                }
            },
            Err(cause) if lines == 0 => return undecodable(&cause.to_string()),
            Err(cause) => break Some(cause.to_string().trim_end_matches('.').to_owned()),
        }
        lines += 1;
    };
    let frame = Frame::new(canvas);
    let picture = if is_indexed && bits < 8 {
        packed::picture(PixFmt::known("pal8"), size, |y, row| packed::unpack(frame.plane(0).row(y), bits, row))?
    } else {
        Picture { frame, format: format_of(color, depth as usize)?, size, tags: header.tags, palette: None }
    };
    Ok((Picture { tags: header.tags, ..picture }, fault))
}

fn undecodable<T>(cause: &str) -> Result<T> {
    bail!("its picture cannot be decoded: {}; check that the file is whole", cause.trim_end_matches('.'))
}
