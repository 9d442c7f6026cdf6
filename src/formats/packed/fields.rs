//! Pixels made of bit fields.

use super::unpack;
use crate::ffmpeg::Picture;
use crate::metadata::bytes::le;
use crate::pad::avutil::PixFmt;
use crate::pixels::palette::OPAQUE;

/// A pixel as a little-endian word.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fields {
    pub bytes: usize,
    /// The bits of red, green, blue and alpha.
    pub masks: [u32; 4],
}

/// The words that are a pixel format as they are.
const WORDS: [(&str, Fields); 12] = [
    ("bgr24", Fields::BGR24),
    ("bgra", Fields::BGRA),
    ("bgr0", Fields::BGRA.opaque()),
    ("rgb555le", Fields::ARGB1555.opaque()),
    ("rgb565le", Fields { bytes: 2, masks: [0xf800, 0x07e0, 0x001f, 0] }),
    ("rgb444le", Fields { bytes: 2, masks: [0x0f00, 0x00f0, 0x000f, 0] }),
    ("rgba", Fields { bytes: 4, masks: [0xff, 0xff00, 0xff_0000, 0xff00_0000] }),
    ("rgb0", Fields { bytes: 4, masks: [0xff, 0xff00, 0xff_0000, 0] }),
    ("abgr", Fields { bytes: 4, masks: [0xff00_0000, 0xff_0000, 0xff00, 0xff] }),
    ("0bgr", Fields { bytes: 4, masks: [0xff00_0000, 0xff_0000, 0xff00, 0] }),
    ("argb", Fields { bytes: 4, masks: [0xff00, 0xff_0000, 0xff00_0000, 0xff] }),
    ("0rgb", Fields { bytes: 4, masks: [0xff00, 0xff_0000, 0xff00_0000, 0] }),
];

/// `value` out of `from`, as the nearest out of `to`.
fn rescale(value: u32, from: u32, to: u32) -> u32 {
    (u64::from(value) * u64::from(to) + u64::from(from / 2)).checked_div(from.into()).unwrap_or(0) as u32
}

/// Where a field starts, and its largest value.
fn place(mask: u32) -> (u32, u32) {
    let shift = mask.trailing_zeros() % 32;
    (shift, mask >> shift)
}

impl Fields {
    pub const BGR24: Fields = Fields { bytes: 3, ..Fields::BGRA.opaque() };
    pub const BGRA: Fields = Fields { bytes: 4, masks: [0xff_0000, 0xff00, 0xff, 0xff00_0000] };
    pub const ARGB1555: Fields = Fields { bytes: 2, masks: [0x7c00, 0x03e0, 0x001f, 0x8000] };

    pub fn of(format: PixFmt) -> Option<Fields> {
        WORDS.into_iter().find(|(name, _)| *name == format.name()).map(|(_, fields)| fields)
    }

    /// The same word, with the bits of alpha unused.
    pub const fn opaque(self) -> Fields {
        Fields { masks: [self.masks[0], self.masks[1], self.masks[2], 0], ..self }
    }

    /// The bits of the widest field.
    pub fn depth(self) -> u32 {
        self.masks.into_iter().map(|mask| 32 - place(mask).1.leading_zeros()).max().unwrap_or(0)
    }

    fn own_name(self) -> Option<&'static str> {
        WORDS.into_iter().find(|(_, fields)| *fields == self).map(|(name, _)| name)
    }

    /// The format that other words are widened to, the bytes of a sample there, and the fields in its order.
    fn widened(self) -> (&'static str, usize, &'static [usize]) {
        match (self.depth() > 8, self.masks[3] != 0) {
            (false, false) => ("bgr24", 1, &[2, 1, 0]),
            (false, true) => ("bgra", 1, &[2, 1, 0, 3]),
            (true, false) => ("rgb48le", 2, &[0, 1, 2]),
            (true, true) => ("rgba64le", 2, &[0, 1, 2, 3]),
        }
    }

    /// The format of the rows that these words are read to and written from.
    pub fn format(self) -> PixFmt {
        PixFmt::known(self.own_name().unwrap_or(self.widened().0))
    }

    /// `word` as 0xAARRGGBB.
    pub fn color(self, word: u32) -> u32 {
        let [red, green, blue, alpha] =
            self.masks.map(|mask| rescale((word & mask) >> place(mask).0, place(mask).1, 255));
        (if self.masks[3] == 0 { OPAQUE } else { alpha << 24 }) | red << 16 | green << 8 | blue
    }

    /// The word that is nearest to 0xAARRGGBB.
    pub fn word(self, color: u32) -> u32 {
        let field = |(mask, shift): (u32, u32)| rescale(color >> shift & 0xff, 255, place(mask).1) << place(mask).0;
        self.masks.into_iter().zip([16, 8, 0, 24]).map(field).fold(0, |word, field| word | field)
    }

    /// Whether any of `words` has a bit of alpha set.
    pub fn has_alpha_in(self, words: &[u8]) -> bool {
        let mask = self.masks[3].to_le_bytes();
        words.chunks_exact(self.bytes).any(|word| word.iter().zip(mask).any(|(byte, mask)| byte & mask != 0))
    }

    /// Reads `words` into `row`, as far as both go.
    pub fn read(self, words: &[u8], row: &mut [u8]) {
        if self.own_name().is_some() {
            return unpack(words, 8, row);
        }
        let (_, bytes, order) = self.widened();
        for (word, pixel) in words.chunks_exact(self.bytes).zip(row.chunks_exact_mut(bytes * order.len())) {
            let word = le(word, 0, self.bytes).unwrap_or(0) as u32;
            for (&field, sample) in order.iter().zip(pixel.chunks_exact_mut(bytes)) {
                let (shift, largest) = place(self.masks[field]);
                let value = rescale(word >> shift & largest, largest, (1 << (8 * bytes)) - 1);
                sample.copy_from_slice(&value.to_le_bytes()[..bytes]);
            }
        }
    }

    /// Appends `row` to `words`.
    pub fn write(self, row: &[u8], words: &mut Vec<u8>) {
        if self.own_name().is_some() {
            return words.extend_from_slice(row);
        }
        let (_, bytes, order) = self.widened();
        for pixel in row.chunks_exact(bytes * order.len()) {
            let field = |(&field, sample): (&usize, &[u8])| {
                let (shift, largest) = place(self.masks[field]);
                rescale(le(sample, 0, bytes).unwrap_or(0) as u32, (1 << (8 * bytes)) - 1, largest) << shift
            };
            let word = order.iter().zip(pixel.chunks_exact(bytes)).map(field).fold(0, |word, field| word | field);
            words.extend_from_slice(&word.to_le_bytes()[..self.bytes]);
        }
    }

    /// Whether these words hold every alpha of `picture`, which has their format.
    pub fn holds_alpha_of(self, picture: &Picture) -> bool {
        let (_, bytes, _) = self.widened();
        let (full, largest) = ((1 << (8 * bytes)) - 1, place(self.masks[3]).1);
        let is_held = |pixel: &[u8]| {
            let alpha = le(pixel, 3 * bytes, bytes).unwrap_or(0) as u32;
            rescale(rescale(alpha, full, largest), largest, full) == alpha
        };
        let mut rows = picture.frame.plane(0).rows();
        largest == 0 || self.own_name().is_some() || rows.all(|row| row.chunks_exact(4 * bytes).all(is_held))
    }
}
