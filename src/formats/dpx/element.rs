//! An image element: which components its samples are, and how they are packed.

use anyhow::Result;
use rayon::prelude::*;

use crate::diagnostics::coded;
use crate::metadata::dpx::{self, Header};
use crate::pad::units::Size;

pub const RED: u8 = 1;
pub const GREEN: u8 = 2;
pub const BLUE: u8 = 3;
pub const ALPHA: u8 = 4;
pub const LUMA: u8 = 6;
pub const DEPTH: u8 = 8;
pub const RGB: u8 = 50;
pub const RGBA: u8 = 51;
pub const ABGR: u8 = 52;
pub const YUV422: u8 = 100;
pub const YUVA422: u8 = 101;
pub const YUV444: u8 = 102;
pub const YUVA444: u8 = 103;

/// How samples of 10 or 12 bits lie in words: with no gaps, or with the spare bits low, or with them high.
const PACKED: usize = 0;
pub const FILLED: usize = 1;
const FILLED_HIGH: usize = 2;

#[derive(Clone, Copy)]
pub struct Element {
    pub descriptor: u8,
    pub bits: usize,
    pub packing: usize,
    pub is_big_endian: bool,
    /// Whether each row follows the last with no gap. The standard starts each on a new 32-bit word.
    pub is_tight: bool,
}

/// An element in a file.
#[derive(Clone, Copy)]
pub struct Placed {
    pub element: Element,
    pub offset: usize,
    /// The bytes from one row to the next, unless it is tight.
    pitch: usize,
}

impl Element {
    /// For each component, its first sample in a row and the step to its next.
    pub fn components(self) -> &'static [(usize, usize)] {
        match self.descriptor {
            RGB => &[(0, 3), (1, 3), (2, 3)],
            RGBA => &[(0, 4), (1, 4), (2, 4), (3, 4)],
            ABGR => &[(3, 4), (2, 4), (1, 4), (0, 4)],
            YUV422 => &[(1, 2), (0, 4), (2, 4)],
            YUVA422 => &[(1, 3), (0, 6), (3, 6), (2, 3)],
            YUV444 => &[(1, 3), (0, 3), (2, 3)],
            YUVA444 => &[(1, 4), (0, 4), (2, 4), (3, 4)],
            _ => &[(0, 1)],
        }
    }

    pub fn row_samples(self, width: usize) -> usize {
        width * self.components()[0].1
    }

    /// The bytes of `count` samples.
    fn bytes(self, count: usize) -> usize {
        match (self.bits, self.packing) {
            (10 | 12, PACKED) => (count * self.bits).div_ceil(32) * 4,
            (10, _) => count.div_ceil(3) * 4,
            (bits, _) => count * bits.div_ceil(8),
        }
    }

    /// The bytes of a word, which of them has sample `index`, and its lowest bit there. It may run on into the next.
    #[inline]
    fn place(self, index: usize) -> (usize, usize, usize) {
        let spare = usize::from(self.packing == FILLED);
        match (self.bits, self.packing) {
            (10 | 12, PACKED) => (4, index * self.bits / 32, index * self.bits % 32),
            // Colours start at the top of the word, and a lone component at its bottom.
            (10, _) if self.descriptor >= RGB => (4, index / 3, 20 - index % 3 * 10 + 2 * spare),
            (10, _) => (4, index / 3, index % 3 * 10 + 2 * spare),
            (12, _) => (2, index, 4 * spare),
            (bits, _) => (bits / 8, index, 0),
        }
    }

    /// Sample `index` of `run`, or 0 beyond its end.
    #[inline]
    fn get(self, run: &[u8], index: usize) -> u32 {
        let (length, at, shift) = self.place(index);
        let word = |at: usize| match (run.get(at * length..(at + 1) * length), self.is_big_endian) {
            (Some(&[a, b, c, d]), true) | (Some(&[d, c, b, a]), false) => u32::from_be_bytes([a, b, c, d]),
            (Some(&[a, b]), true) | (Some(&[b, a]), false) => u16::from_be_bytes([a, b]).into(),
            (Some(&[a]), _) => a.into(),
            _ => 0,
        };
        let rest = if shift + self.bits > 32 { word(at + 1) << (32 - shift) } else { 0 };
        (word(at) >> shift | rest) & u32::MAX >> (32 - self.bits)
    }

    /// Writes `samples` into `run`, which is all zeros.
    fn put(self, samples: &[u32], run: &mut [u8]) {
        for (index, &sample) in samples.iter().enumerate() {
            let (length, at, shift) = self.place(index);
            let bytes = (u64::from(sample) << shift).to_le_bytes();
            run[at * length..].iter_mut().zip(bytes).for_each(|(byte, bits)| *byte |= bits);
        }
        if self.is_big_endian {
            run.chunks_exact_mut(self.place(0).0).for_each(<[u8]>::reverse);
        }
    }

    /// The bytes of a picture of `size`. `fill(y, samples)` gives each row's.
    pub fn pack(self, size: Size, fill: impl Fn(usize, &mut [u32]) + Sync) -> Vec<u8> {
        /// However long a row is, this many end with a whole word.
        const ROWS_TO_A_WORD: usize = 48;
        let (count, rows) = (self.row_samples(size.width), if self.is_tight { ROWS_TO_A_WORD } else { 1 });
        let pitch = self.bytes(count * rows).next_multiple_of(4);
        let length = if self.is_tight { self.bytes(count * size.height) } else { pitch * size.height };
        let mut bytes = vec![0; length];
        bytes.par_chunks_mut(pitch).enumerate().for_each(|(index, run)| {
            let mut samples = vec![0; count * rows.min(size.height - index * rows)];
            samples.chunks_mut(count).enumerate().for_each(|(y, row)| fill(index * rows + y, row));
            self.put(&samples, run);
        });
        bytes
    }
}

impl Placed {
    /// Element `index` of a file of `length` bytes, whose picture has this `size`.
    pub fn new(header: &Header, index: usize, size: Size, length: usize) -> Result<Placed> {
        let field = |at, length| header.number(dpx::element(index) + at, length);
        let (descriptor, bits, packing) =
            (field(dpx::DESCRIPTOR, 1) as u8, field(dpx::BITS, 1), field(dpx::PACKING, 2));
        let refusal = match (descriptor, bits) {
            _ if !matches!(field(dpx::ENCODING, 2), 0 | 0xffff) => "run-length encoding".to_owned(),
            (10..RGB | 53..YUV422 | 104.., _) => format!("the components of descriptor {descriptor}"),
            (YUV422.., 32) => "YCbCr in floats".to_owned(),
            (_, 10 | 12) if packing > FILLED_HIGH => format!("packing method {packing}"),
            (_, 8 | 10 | 12 | 16 | 32) => String::new(),
            _ => format!("{bits}-bit samples"),
        };
        if !refusal.is_empty() {
            return Err(coded!(Unsupported, "it is a DPX with {refusal}, which gpupad cannot read; save it as RGB"));
        }
        let mut element = Element { descriptor, bits, packing, is_big_endian: header.is_big_endian(), is_tight: false };
        let start = |index| match index {
            0 => header.bytes().len(),
            _ => header.number(dpx::element(index) + dpx::OFFSET, 4),
        };
        let (offset, count) = (start(index), element.row_samples(size.width));
        // A file that is cut short is judged by the length that it should have.
        let whole = length.max(header.defined(dpx::FILE_SIZE).unwrap_or(0));
        let end = (0..header.elements()).map(start).filter(|&other| other > offset).fold(whole, usize::min);
        let fits = |bytes: usize| offset + bytes <= end;
        let padding = header.defined(dpx::element(index) + dpx::LINE_PADDING).unwrap_or(0);
        let [padded, plain] = [padding, 0].map(|padding| (element.bytes(count) + padding).next_multiple_of(4));
        let pitch = if fits(padded * size.height) { padded } else { plain };
        // These scanners' files are known by their names, and so must stay as they are at any width.
        let names = |at: usize, name: &str| header.bytes()[at..].starts_with(name.as_bytes());
        let is_scanned =
            bits == 10 && (names(dpx::INPUT_DEVICE, "Scanity") || names(dpx::CREATOR, "Lasergraphics Inc."));
        let tight = element.bytes(count * size.height);
        let ends_file = |bytes: usize| offset + bytes == length;
        let is_likely = is_scanned
            || (fits(tight) && !fits(plain * size.height))
            || (ends_file(tight) && tight < plain * size.height);
        element.is_tight = is_likely && (tight == plain * size.height || !ends_file(plain * size.height));
        Ok(Placed { element, offset, pitch })
    }

    /// Where the first `rows` of a picture end.
    pub fn end(self, width: usize, rows: usize) -> usize {
        let count = self.element.row_samples(width);
        match self.element.is_tight {
            true => self.offset + self.element.bytes(count * rows),
            false => self.offset + self.pitch * (rows - 1) + self.element.bytes(count),
        }
    }

    /// Reads the samples of row `y` of `file`, each by its place in the row.
    pub fn row(self, file: &[u8], width: usize, y: usize) -> impl Fn(usize) -> u32 {
        let (skipped, first) =
            if self.element.is_tight { (0, y * self.element.row_samples(width)) } else { (y * self.pitch, 0) };
        let run = file.get(self.offset + skipped..).unwrap_or_default();
        move |index| self.element.get(run, first + index)
    }
}
