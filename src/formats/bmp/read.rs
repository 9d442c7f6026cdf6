//! A BMP's rows, plain or in runs.

use anyhow::{Result, ensure};

use super::header::{Header, Pixels};
use crate::formats::packed::{self, Decoded, Fields};
use crate::formats::still::NO_PIXELS;
use crate::pad::avutil::PixFmt;

const CUT: &str = "the picture ends before its last row";

/// The picture, and where its bytes end in `file`. What is learnt from the pixels goes into `header`.
pub fn decode(header: &mut Header, file: &[u8]) -> Result<(Decoded, usize)> {
    let (size, stored) = (header.size, &file[header.offset..]);
    ensure!(!stored.is_empty(), NO_PIXELS);
    let bits = if header.has_runs { header.bits.max(8) } else { header.bits };
    let (row_bytes, pitch) = ((size.width * bits).div_ceil(8), (size.width * bits).div_ceil(32) * 4);
    let mut expanded = Vec::new();
    let (rows, length, fault) = if header.has_runs {
        expanded.resize(pitch * size.height, 0);
        let (length, fault) = expand(stored, header.bits, &mut expanded, pitch);
        (&expanded[..], length, fault)
    } else {
        let length = stored.len().min(pitch * size.height);
        (&stored[..length], length, (length < pitch * (size.height - 1) + row_bytes).then_some(CUT))
    };
    // Many programs leave the fourth byte at zero, and mean no alpha by it.
    if header.pixels.fields() == Some(Fields::BGRA) && !Fields::BGRA.has_alpha_in(rows) {
        header.pixels = Pixels::Words(Fields::BGRA.opaque());
    }
    let fields = header.pixels.fields();
    let picture = packed::picture(fields.map_or(PixFmt::known("pal8"), Fields::format), size, |y, row| {
        let line = if header.is_top_down { y } else { size.height - 1 - y };
        let from = rows.get(line * pitch..).unwrap_or_default();
        match fields {
            Some(fields) => fields.read(from, row),
            None => packed::unpack(from, bits, row),
        }
    })?;
    let decoded = Decoded::new(picture, fault.map(String::from));
    let decoded = if fields.is_some() { decoded } else { decoded.indexed(&mut header.palette, None) };
    Ok((decoded, header.offset + length))
}

/// Expands runs of pixels of so many `bits` into `rows`, at a byte or three each. Pixels that are skipped stay zero.
///
/// Gives the length of the runs, and what is wrong with them.
fn expand(runs: &[u8], bits: usize, rows: &mut [u8], pitch: usize) -> (usize, Option<&'static str>) {
    let bytes = bits.div_ceil(8);
    let (mut at, mut x, mut y, mut fault) = (0, 0, 0, None);
    let height = rows.len() / pitch;
    loop {
        let (count, data, is_repeated, length) = match runs[at.min(runs.len())..] {
            [0, 1, ..] => return (at + 2, fault),
            [0, 0, ..] => {
                (at, x, y) = (at + 2, 0, y + 1);
                continue;
            }
            [0, 2, right, up, ..] => {
                (at, x, y) = (at + 4, x + usize::from(right), y + usize::from(up));
                continue;
            }
            _ if y >= height => return (at.min(runs.len()), fault),
            [0, count @ 3..=255, ref data @ ..] if data.len() * 8 >= usize::from(count) * bits => {
                (count, data, false, 2 + (usize::from(count) * bits).div_ceil(16) * 2)
            }
            [count @ 1..=255, ref data @ ..] if data.len() >= bytes => (count, data, true, 1 + bytes),
            // The mark for the end may be left out.
            [] if y + 1 == height && x * bytes + 4 > pitch => return (runs.len(), fault),
            _ => return (runs.len(), fault.or(Some(CUT))),
        };
        let count = usize::from(count);
        // A run may go on into a row's padding, which is 7 pixels at most.
        if (x + count) * bytes > pitch + 7 {
            fault = Some("a run is longer than its row");
        }
        let row = rows[y * pitch..][..pitch].get_mut(x * bytes..).unwrap_or_default();
        for (index, value) in row.iter_mut().take(count * bytes).enumerate() {
            *value = match (bits, is_repeated) {
                (4, true) => packed::sample(data, index % 2, 4),
                (4, false) => packed::sample(data, index, 4),
                (_, true) => data[index % bytes],
                (_, false) => data[index],
            };
        }
        (at, x) = (at + length, x + count);
    }
}
