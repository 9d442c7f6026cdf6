//! How a BMP stores its pixels.

use anyhow::{Context, Result, bail};

use crate::diagnostics::coded;
use crate::formats::packed::Fields;
use crate::formats::still::{self, BROKEN_HEADER, NO_PIXELS};
use crate::metadata::bmp::BIT_FIELDS;
use crate::metadata::bytes::le;
use crate::pad::units::Size;
use crate::pixels::palette::{ENTRIES, OPAQUE};

/// Where the header starts, after the file's own.
const START: usize = 14;
const CORE_BYTES: usize = 12;
const BASIC_BYTES: usize = 40;
/// Windows CE's compression, which is [`BIT_FIELDS`] with a fourth mask.
const ALPHA_BIT_FIELDS: usize = 6;

#[derive(Clone, Copy)]
pub enum Pixels {
    Indices,
    Words(Fields),
}

impl Pixels {
    pub fn fields(self) -> Option<Fields> {
        match self {
            Pixels::Indices => None,
            Pixels::Words(fields) => Some(fields),
        }
    }
}

pub struct Header {
    pub size: Size,
    pub is_top_down: bool,
    /// Of a pixel.
    pub bits: usize,
    pub pixels: Pixels,
    pub has_runs: bool,
    /// The masks as they are stated, and whether they are said to count.
    pub masks: [u32; 4],
    pub has_masks: bool,
    /// As 0xAARRGGBB.
    pub palette: Vec<u32>,
    /// Where the pixels start.
    pub offset: usize,
}

impl Header {
    pub fn read(file: &[u8]) -> Result<Header> {
        let length = le(file, START, 4).context(BROKEN_HEADER)?;
        let header = file.get(START..START + length).context(BROKEN_HEADER)?;
        // OS/2 lets a header end anywhere.
        let field = |at, bytes| le(header, at, bytes).unwrap_or(0);
        let (width, height, bits) = match length {
            CORE_BYTES => (field(4, 2), field(6, 2) as i32, field(10, 2)),
            _ => (field(4, 4), field(8, 4) as u32 as i32, field(14, 2)),
        };
        let size = still::checked_size(Size::new(width, height.unsigned_abs() as usize))?;
        let compression = field(16, 4);
        let refuse = |kind| Err(coded!(Unsupported, "it is a BMP {kind}, which gpupad cannot read; save it as a PNG"));
        let (has_runs, has_masks) = match (compression, bits) {
            (0, 1 | 2 | 4 | 8 | 16 | 24 | 32) | (BIT_FIELDS, 8 | 24) => (false, false),
            (1, 8) | (2, 4) | (4, 24) => (true, false),
            (BIT_FIELDS | ALPHA_BIT_FIELDS, 16 | 32) => (false, true),
            (0, 64) => return refuse("of 64 bits a pixel"),
            (BIT_FIELDS, 1) => return refuse("with fax compression"),
            (4, _) => return refuse("that wraps a JPEG"),
            (5, _) => return refuse("that wraps a PNG"),
            (11..=13, _) => return refuse("in CMYK"),
            _ => bail!(BROKEN_HEADER),
        };
        // Masks follow the basic header, and are a part of Windows's longer ones.
        let mask_count = match length {
            52 => 3,
            56 | 108 | 124 => 4,
            _ if !has_masks => 0,
            _ => 3 + usize::from(compression == ALPHA_BIT_FIELDS),
        };
        let mask = |index| le(file, START + BASIC_BYTES + 4 * index, 4).filter(|_| index < mask_count && bits > 8);
        let masks = std::array::from_fn(|index| mask(index).unwrap_or(0) as u32);
        let pixels = match bits {
            ..=8 => Pixels::Indices,
            _ if has_masks && masks[..3] != [0; 3] => {
                Pixels::Words(Fields { bytes: bits / 8, masks: masks.map(|mask| mask & u32::MAX >> (32 - bits)) })
            }
            16 => Pixels::Words(Fields::ARGB1555.opaque()),
            24 => Pixels::Words(Fields::BGR24),
            _ => Pixels::Words(Fields::BGRA),
        };

        let table = START + if mask_count > 0 { length.max(BASIC_BYTES + 4 * mask_count) } else { length };
        let entry_bytes = if length == CORE_BYTES { 3 } else { 4 };
        let most = if bits <= 8 { 1 << bits } else { ENTRIES };
        let entries = match field(32, 4) {
            0 if bits <= 8 => most,
            stated => stated.min(most),
        };
        let mut offset = le(file, 10, 4).context(BROKEN_HEADER)?.max(table);
        let whole = table + entries * entry_bytes + (width * bits).div_ceil(32) * 4 * size.height;
        if offset == table && file.len() >= whole {
            // Some programs leave the palette out of the sum.
            offset += entries * entry_bytes;
        }
        let stored = file.get(table..offset).context(NO_PIXELS)?;
        let entry = |bytes: &[u8]| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0xff]);
        let mut palette: Vec<u32> = stored.chunks_exact(entry_bytes).take(entries).map(entry).collect();
        if palette.is_empty() && bits <= 8 {
            palette = (0..most).map(|level| OPAQUE | ((level * 255 / (most - 1)) as u32 * 0x01_0101)).collect();
        }
        Ok(Header { size, is_top_down: height < 0, bits, pixels, has_runs, masks, has_masks, palette, offset })
    }
}
