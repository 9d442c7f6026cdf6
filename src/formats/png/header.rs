//! How a PNG stores its pixels, and the least of those ways that holds a canvas.

use anyhow::{Context, Result};
use png::ColorType;

use crate::ffmpeg::Picture;
use crate::formats::packed;
use crate::metadata::png::{SIGNATURE, push_chunk};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::units::Size;
use crate::pixels::palette::ENTRIES;

/// Each pixel format whose rows are PNG's own, with its bits a sample.
const FORMATS: [(&str, ColorType, usize); 10] = [
    ("monob", ColorType::Grayscale, 1),
    ("gray", ColorType::Grayscale, 8),
    ("gray16be", ColorType::Grayscale, 16),
    ("ya8", ColorType::GrayscaleAlpha, 8),
    ("ya16be", ColorType::GrayscaleAlpha, 16),
    ("rgb24", ColorType::Rgb, 8),
    ("rgb48be", ColorType::Rgb, 16),
    ("rgba", ColorType::Rgba, 8),
    ("rgba64be", ColorType::Rgba, 16),
    ("pal8", ColorType::Indexed, 8),
];

pub fn format_of(color: ColorType, bits: usize) -> Result<PixFmt> {
    let found = FORMATS.into_iter().find(|row| (row.1, row.2) == (color, bits));
    found.map(|row| PixFmt::known(row.0)).context("its header has a depth that its kind of colour cannot have")
}

/// The bytes of a pixel of `picture`, unless it is of one bit.
pub fn pixel_bytes(picture: &Picture) -> usize {
    FORMATS.into_iter().find(|row| row.0 == picture.format.name()).map_or(0, |row| row.1.samples() * row.2 / 8)
}

/// The IHDR, PLTE and tRNS chunks.
#[derive(Clone)]
pub struct Header {
    pub size: Size,
    pub color: ColorType,
    /// Of a sample.
    pub bits: usize,
    pub interlaced: bool,
    /// As 0xAARRGGBB. Only an indexed picture has any.
    pub palette: Vec<u32>,
    /// The samples of the colour that is clear, or none.
    pub key: Vec<u16>,
    pub tags: ColorTags,
}

impl Header {
    /// Stores the rows of `picture` as they are.
    pub fn plain(picture: &Picture) -> Result<Header> {
        let name = picture.format.name();
        let found = FORMATS.into_iter().find(|row| row.0 == name);
        let (_, color, bits) = found.with_context(|| format!("PNG cannot store {name}; choose another --pix-fmt"))?;
        let palette = picture.palette.as_ref().map_or(Vec::new(), |palette| palette.to_vec());
        Ok(Header { size: picture.size, color, bits, interlaced: false, palette, key: Vec::new(), tags: picture.tags })
    }

    /// Makes the plain header of `canvas` as like the `original` as can be with no pixel changed.
    pub fn narrow(&mut self, canvas: &Picture, original: Option<&Header>, has_profile: bool) {
        if self.color == ColorType::Indexed {
            let original = original.filter(|original| original.color == ColorType::Indexed);
            let before_filler = self.palette.iter().rposition(|color| Some(color) != self.palette.last());
            let had = original.map_or(before_filler.map_or(0, |last| last + 1), |original| original.palette.len());
            self.palette.truncate(had.max(packed::entries_used(canvas)));
            self.bits = index_bits(self.palette.len()).max(original.map_or(1, |original| original.bits));
            return;
        }
        let Some(original) = original.filter(|original| original.bits.max(8) == self.bits) else { return };
        let has_key = match (original.color, self.color) {
            (ColorType::Grayscale, ColorType::Grayscale) => false,
            (ColorType::Grayscale, ColorType::GrayscaleAlpha) | (ColorType::Rgb, ColorType::Rgba) => true,
            _ => return,
        };
        if has_key && original.key.is_empty() {
            return;
        }
        if has_key && !is_keyed(canvas, &original.key_pixel()) {
            // A grey profile does not go with a palette.
            if original.bits < 8 && !has_profile {
                self.index_greys(canvas, original);
            }
            return;
        }
        self.color = original.color;
        if original.bits < 8 {
            let mut seen = [false; 256];
            for pixel in canvas.frame.plane(0).rows().flat_map(|row| row.chunks_exact(1 + usize::from(has_key))) {
                seen[usize::from(pixel[0])] |= pixel.get(1) != Some(&0);
            }
            let holds = |bits| (0..=255).zip(seen).all(|(grey, seen)| !seen || grey % grey_step(bits) == 0);
            self.bits = [1, 2, 4].into_iter().find(|&bits| bits >= original.bits && holds(bits)).unwrap_or(8);
        }
        let factor = u16::from(grey_step(original.bits) / grey_step(self.bits));
        self.key = original.key.iter().filter(|_| has_key).map(|sample| sample * factor).collect();
    }

    /// Takes a palette of the `original`'s greys and of what else `canvas` has, if that is not too much.
    fn index_greys(&mut self, canvas: &Picture, original: &Header) {
        let alpha = |level: u8| if original.key == [u16::from(level)] { 0 } else { 255 };
        let levels = (0..1 << original.bits).map(|level| grey_entry([level * grey_step(original.bits), alpha(level)]));
        let mut palette: Vec<u32> = levels.collect();
        for &pixel in canvas.frame.plane(0).rows().flat_map(|row| row.as_chunks().0) {
            match palette.contains(&grey_entry(pixel)) {
                true => {}
                false if palette.len() == ENTRIES => return,
                false => palette.push(grey_entry(pixel)),
            }
        }
        (self.color, self.bits, self.palette) = (ColorType::Indexed, index_bits(palette.len()), palette);
    }

    /// The key, as the bytes that a picture has for that colour.
    pub fn key_pixel(&self) -> Vec<u8> {
        match self.bits {
            16 => self.key.iter().flat_map(|sample| sample.to_be_bytes()).collect(),
            bits => self.key.iter().map(|&sample| sample as u8 * grey_step(bits)).collect(),
        }
    }

    /// The start of a file, with the `early` chunks before its palette.
    pub fn start(&self, early: &[u8]) -> Vec<u8> {
        let [width, height] = [self.size.width, self.size.height].map(|side| (side as u32).to_be_bytes());
        let mut file = SIGNATURE.to_vec();
        let samples = [self.bits as u8, self.color as u8, 0, 0, self.interlaced.into()];
        push_chunk(&mut file, b"IHDR", &[&width[..], &height, &samples].concat());
        file.extend_from_slice(early);
        let entries = || self.palette.iter().map(|color| color.to_be_bytes());
        if !self.palette.is_empty() {
            push_chunk(&mut file, b"PLTE", &entries().flat_map(|[_, rgb @ ..]| rgb).collect::<Vec<_>>());
        }
        let translucent = entries().rposition(|[alpha, ..]| alpha != 0xff).map_or(0, |last| last + 1);
        let alphas = entries().take(translucent).map(|[alpha, ..]| alpha);
        let clear: Vec<u8> = alphas.chain(self.key.iter().flat_map(|sample| sample.to_be_bytes())).collect();
        if !clear.is_empty() {
            push_chunk(&mut file, b"tRNS", &clear);
        }
        file
    }
}

/// The palette's entry for a pixel of grey and alpha.
pub fn grey_entry([grey, alpha]: [u8; 2]) -> u32 {
    u32::from_be_bytes([alpha, grey, grey, grey])
}

/// How far apart, out of 255, the greys of so many bits lie.
fn grey_step(bits: usize) -> u8 {
    (255 / ((1 << bits.min(8)) - 1)) as u8
}

fn index_bits(entries: usize) -> usize {
    [1, 2, 4].into_iter().find(|bits| entries <= 1 << bits).unwrap_or(8)
}

/// Whether each pixel of `canvas`, which has alpha, is either clear, or opaque and not of the colour `key`.
fn is_keyed(canvas: &Picture, key: &[u8]) -> bool {
    let bytes = pixel_bytes(canvas);
    canvas.frame.plane(0).rows().flat_map(|row| row.chunks_exact(bytes)).all(|pixel| match pixel.split_at(key.len()) {
        (_, [0] | [0, 0]) => true,
        (color, [255] | [255, 255]) => color != key,
        _ => false,
    })
}
