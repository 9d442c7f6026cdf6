//! A picture to compressed rows.

use std::io::Write;
use std::ops::Range;

use anyhow::{Context, Result};
use miniz_oxide::deflate::compress_to_vec_zlib;
use png::{BitDepth, ColorType, Filter};

use super::header::{Header, grey_entry, pixel_bytes};
use crate::ffmpeg::Picture;
use crate::formats::packed;
use crate::metadata::png::{chunks, push_chunk};

pub const CHUNK_BYTES: usize = 1 << 20;
/// Whether indices compress better when filtered is tried on this many rows.
const TRIAL_ROWS: usize = 48;
/// The first column and row of each pass of an interlaced picture, and the steps between them.
const ADAM7: [[usize; 4]; 7] =
    [[0, 0, 8, 8], [4, 0, 8, 8], [0, 4, 4, 8], [2, 0, 4, 4], [0, 2, 2, 4], [1, 0, 2, 2], [0, 1, 1, 2]];

/// Ends `file` with `picture`.
pub fn finish(file: &mut Vec<u8>, header: &Header, picture: &Picture) -> Result<()> {
    compress(header, picture)?.chunks(CHUNK_BYTES).for_each(|part| push_chunk(file, b"IDAT", part));
    push_chunk(file, b"IEND", &[]);
    Ok(())
}

/// The zlib stream of `picture`, which may be a part of the canvas that `header` was made for.
pub fn compress(header: &Header, picture: &Picture) -> Result<Vec<u8>> {
    let rows = Rows { header, picture, key: header.key_pixel(), bytes: pixel_bytes(picture) };
    let (height, is_smooth) = (picture.size.height, header.color != ColorType::Indexed && header.bits >= 8);
    if header.interlaced {
        return Ok(compress_to_vec_zlib(&rows.interlaced(is_smooth), 6));
    }
    if is_smooth {
        return rows.compress(0..height, Filter::Adaptive);
    }
    let start = height.saturating_sub(TRIAL_ROWS) / 2;
    let trial = |filter| rows.compress(start..height.min(start + TRIAL_ROWS), filter).map(|data| data.len());
    let filter = if trial(Filter::Adaptive)? < trial(Filter::NoFilter)? { Filter::Adaptive } else { Filter::NoFilter };
    rows.compress(0..height, filter)
}

/// A picture's rows as a header stores them.
struct Rows<'a> {
    header: &'a Header,
    picture: &'a Picture,
    key: Vec<u8>,
    /// Of one of the picture's pixels.
    bytes: usize,
}

impl Rows<'_> {
    /// Every `step`th pixel of row `y`, from `first` on.
    fn row(&self, y: usize, first: usize, step: usize) -> Vec<u8> {
        let Rows { header, picture, key, bytes } = self;
        let (row, columns) = (picture.frame.plane(0).row(y), (first..picture.size.width).step_by(step));
        let pixels = columns.clone().map(|x| &row[x * bytes..][..*bytes]);
        let mut samples: Vec<u8> = match bytes {
            0 if step == 1 => return row.to_vec(),
            0 => columns.map(|x| packed::sample(row, x, 1) * 255).collect(),
            2 if header.color == ColorType::Indexed => {
                let index = |entry| header.palette.iter().position(|known| *known == entry).unwrap_or(0) as u8;
                pixels.map(|pixel| index(grey_entry([pixel[0], pixel[1]]))).collect()
            }
            _ if !key.is_empty() => {
                let colors = pixels.map(|pixel| if pixel[key.len()] == 0 { &key[..] } else { &pixel[..key.len()] });
                colors.flatten().copied().collect()
            }
            _ if step == 1 => row.to_vec(),
            _ => pixels.flatten().copied().collect(),
        };
        if header.bits >= 8 {
            return samples;
        }
        if header.color == ColorType::Grayscale {
            samples.iter_mut().for_each(|grey| *grey >>= 8 - header.bits);
        }
        let mut stored = Vec::new();
        packed::pack(&samples, header.bits, &mut stored);
        stored
    }

    fn compress(&self, rows: Range<usize>, filter: Filter) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.picture.size.width as u32, rows.len() as u32);
        // Indices are stored as greys are, and those need no palette.
        let Header { color, bits, .. } = *self.header;
        encoder.set_color(if color == ColorType::Indexed { ColorType::Grayscale } else { color });
        encoder.set_depth(BitDepth::from_u8(bits as u8).context("PNG has no such depth")?);
        encoder.set_filter(filter);
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer_with_size(CHUNK_BYTES.min(self.picture.size.width * 64))?;
        rows.into_iter().try_for_each(|y| stream.write_all(&self.row(y, 0, 1)))?;
        stream.finish()?;
        writer.finish()?;
        Ok(chunks(&file).filter(|chunk| chunk.kind == b"IDAT").map(|chunk| chunk.data).collect::<Vec<_>>().concat())
    }

    /// The lines of all passes, which the crate cannot write. Smooth ones get Paeth's filter.
    fn interlaced(&self, is_smooth: bool) -> Vec<u8> {
        let (size, mut lines) = (self.picture.size, Vec::new());
        let back = self.header.color.samples() * self.header.bits / 8;
        for [x, y, across, down] in ADAM7.into_iter().filter(|pass| pass[0] < size.width) {
            let mut above = Vec::new();
            for row in (y..size.height).step_by(down).map(|y| self.row(y, x, across)) {
                above.resize(row.len(), 0);
                let left = |row: &[u8], at: usize| at.checked_sub(back).map_or(0, |at| row[at]);
                let guess = |at| if is_smooth { paeth(left(&row, at), above[at], left(&above, at)) } else { 0 };
                lines.push(if is_smooth { 4 } else { 0 });
                lines.extend((0..row.len()).map(|at| row[at].wrapping_sub(guess(at))));
                above = row;
            }
        }
        lines
    }
}

fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let guess = i16::from(left) + i16::from(up) - i16::from(corner);
    let [a, b, c] = [left, up, corner].map(|near| guess.abs_diff(near.into()));
    match () {
        () if a <= b && a <= c => left,
        () if b <= c => up,
        () => corner,
    }
}
