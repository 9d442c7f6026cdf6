//! What PNG, BMP and TGA share: samples of less than a byte, short palettes, and pixels made of bit fields.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::Probed;
use super::still::{self, PictureDecoder, Structure};
use crate::diagnostics::Warnings;
use crate::ffmpeg::{Picture, side_data};
use crate::io::Input;
use crate::metadata::bytes::le;
use crate::metadata::{ImageKind, Metadata};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::Frame;
use crate::pad::units::Size;
use crate::pixels::palette::{ENTRIES, OPAQUE};
use crate::source::{Shrink, Source, Video};

pub const FULL_RANGE: ColorTags = ColorTags { full_range: Some(true), ..ColorTags::NONE };

/// A picture of one plane, whose rows `fill(y, row)` writes. They start as zeros.
pub fn picture(format: PixFmt, size: Size, mut fill: impl FnMut(usize, &mut [u8])) -> Result<Picture> {
    let frame = Frame::build(&Picture::extents(format, size), 1, |_, y, row| fill(y, row))?;
    Ok(Picture { frame, format, size, tags: FULL_RANGE, palette: None })
}

/// Sample `x` of a row of samples of up to 8 `bits`, the first in the highest bits.
pub fn sample(row: &[u8], x: usize, bits: usize) -> u8 {
    row[x * bits / 8] << (x * bits % 8) >> (8 - bits)
}

/// Gives each sample of `from` a byte of `to`, as far as both go.
pub fn unpack(from: &[u8], bits: usize, to: &mut [u8]) {
    let count = to.len().min(from.len() * 8 / bits);
    match bits {
        8 => to[..count].copy_from_slice(&from[..count]),
        _ => to[..count].iter_mut().enumerate().for_each(|(x, value)| *value = sample(from, x, bits)),
    }
}

/// Appends `samples` at so many `bits` each, filled up to a whole byte.
pub fn pack(samples: &[u8], bits: usize, to: &mut Vec<u8>) {
    let byte = |group: &[u8]| (1..).zip(group).fold(0, |byte, (place, value)| byte | value << (8 - place * bits));
    match bits {
        8 => to.extend_from_slice(samples),
        _ => to.extend(samples.chunks(8 / bits).map(byte)),
    }
}

/// How many pixels have each value, in a picture of a byte a pixel.
pub fn census(picture: &Picture) -> [usize; ENTRIES] {
    let mut counts = [0; ENTRIES];
    picture.frame.plane(0).rows().flatten().for_each(|&value| counts[usize::from(value)] += 1);
    counts
}

/// The entries that a palette needs to have, for the indices of `picture`.
pub fn entries_used(picture: &Picture) -> usize {
    census(picture).iter().rposition(|&count| count > 0).map_or(1, |last| last + 1)
}

/// `indices` with these colours. The rest repeat the first, so that a border's colour is never found among them.
pub fn with_palette(indices: Picture, colors: &[u32]) -> Picture {
    let filler = colors.first().copied().unwrap_or(OPAQUE);
    let palette = std::array::from_fn(|index| colors.get(index).copied().unwrap_or(filler));
    Picture { palette: Some(Arc::new(palette)), ..indices }
}

/// The one picture of a file, which its probe has decoded.
pub struct Decoded {
    pub picture: Picture,
    /// Why a part of it is missing.
    pub fault: Option<String>,
    /// How many entries its palette has, and the last that nothing needs.
    pub entries: (usize, Option<usize>),
}

impl PictureDecoder for Option<Decoded> {
    fn decode(&mut self, _: usize, _: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        let Decoded { picture, fault, .. } = self.take().context("it has been read already")?;
        fault.iter().for_each(|cause| warnings.note_damage(cause));
        Ok(picture)
    }
}

impl Decoded {
    pub fn new(picture: Picture, fault: Option<String>) -> Decoded {
        Decoded { picture, fault, entries: (0, None) }
    }

    /// Gives indices their `colors`, to which black is added for those that have none. `reserved` is spoken for.
    pub fn indexed(self, colors: &mut Vec<u32>, reserved: Option<usize>) -> Decoded {
        let counts = census(&self.picture);
        let needed = counts.iter().rposition(|&count| count > 0).map_or(1, |last| last + 1);
        colors.resize(colors.len().clamp(needed, ENTRIES), OPAQUE);
        let unused = (0..colors.len()).rfind(|&index| counts[index] == 0 && Some(index) != reserved);
        Decoded { picture: with_palette(self.picture, colors), entries: (colors.len(), unused), ..self }
    }

    /// The result of a probe that has found this in `file`, whose demuxer and codec have these `names`.
    pub fn probed(self, names: [&str; 2], metadata: Metadata, file: Input, structure: Structure) -> Result<Probed> {
        let (video, (length, unused)) = (describe(0, names[1], &self.picture, &metadata)?, self.entries);
        let source = Source::of_still(names[0], vec![video], metadata);
        let mut probed = still::probed(source, Some(self), file, Some(structure))?;
        if let Some(palette) = &mut probed.source.videos[0].palette {
            (palette.added, palette.unused) = (if length < ENTRIES { Some(length) } else { palette.added }, unused);
        }
        Ok(probed)
    }
}

/// Describes a stream of pictures like `picture`, in a lossless `codec`.
pub fn describe(index: usize, codec: &str, picture: &Picture, metadata: &Metadata) -> Result<Video> {
    let orientation = metadata.orientation().unwrap_or_default();
    let mut video = still::describe(index, codec, picture.format, picture.size, picture.tags, orientation)?;
    video.lossless = true;
    // BMP's densities are too often wrong to stretch a picture by.
    video.format.sar = metadata.sar().filter(|_| metadata.format == Some(ImageKind::Png));
    video.frame_side_data.extend(metadata.icc().map(|profile| (side_data::ICC, profile.to_vec())));
    Ok(video)
}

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
