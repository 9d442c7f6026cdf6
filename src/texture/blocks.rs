//! Texels that the `dds` crate codes: the BC formats and the packed floats.

use anyhow::{Context, Result};
use dds::{ColorFormat, Format, ImageView, ImageViewMut};

use super::fields::Number;
use super::{Pixel, bc6};
use crate::pad::layout::Texel;
use crate::pad::units::Size;

/// What one channel is scaled by, to turn a line of colours out of the encoder's blind spot.
const TILTS: [f32; 2] = [0.995, 0.95];

/// One such format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Blocks {
    format: Format,
    pub texel: Texel,
    pub number: Number,
    pub colors: usize,
    pub alpha_bits: u32,
    /// The first bit and the width of each table of 16 indices, where a pixel has no other state.
    indices: &'static [(u32, u32)],
}

impl Blocks {
    pub fn of(format: Format) -> Option<Blocks> {
        use Number::{Float, Snorm, Unorm};
        // Samples are moved and filtered as they are stored, so the crate must not divide them by alpha.
        let format = match format {
            Format::BC2_UNORM_PREMULTIPLIED_ALPHA => Format::BC2_UNORM,
            Format::BC3_UNORM_PREMULTIPLIED_ALPHA => Format::BC3_UNORM,
            other => other,
        };
        let (bytes, side, number, colors, alpha_bits, indices): (_, _, _, _, _, &[_]) = match format {
            Format::BC1_UNORM => (8, 4, Unorm, 3, 1, &[(32, 2)]),
            Format::BC2_UNORM => (16, 4, Unorm, 3, 4, &[(0, 4), (96, 2)]),
            Format::BC3_UNORM => (16, 4, Unorm, 3, 8, &[(16, 3), (96, 2)]),
            Format::BC3_UNORM_RXGB => (16, 4, Unorm, 3, 0, &[(16, 3), (96, 2)]),
            Format::BC4_UNORM => (8, 4, Unorm, 1, 0, &[(16, 3)]),
            Format::BC4_SNORM => (8, 4, Snorm, 1, 0, &[(16, 3)]),
            Format::BC5_UNORM => (16, 4, Unorm, 2, 0, &[(16, 3), (80, 3)]),
            Format::BC5_SNORM => (16, 4, Snorm, 2, 0, &[(16, 3), (80, 3)]),
            Format::BC6H_UF16 | Format::BC6H_SF16 => (16, 4, Float, 3, 0, &[]),
            Format::BC7_UNORM => (16, 4, Unorm, 3, 8, &[]),
            Format::R11G11B10_FLOAT | Format::R9G9B9E5_SHAREDEXP => (4, 1, Float, 3, 0, &[]),
            _ => return None,
        };
        let texel = Texel { bytes, block: Size::new(side, side) };
        Some(Blocks { format, texel, number, colors, alpha_bits, indices })
    }

    pub fn name(&self) -> String {
        format!("{:?}", self.format).to_lowercase()
    }

    /// A column of texels, whose pixels therefore come one texel after another.
    fn column(&self, pixels: usize) -> dds::Size {
        dds::Size::new(self.texel.block.width as u32, (pixels / self.texel.block.width) as u32)
    }

    pub fn decode(&self, texels: &[u8], pixels: &mut [Pixel]) -> Result<()> {
        let ordered = matches!(self.format, Format::BC3_UNORM | Format::BC3_UNORM_RXGB).then(|| order_bc3(texels));
        let mut texels = ordered.as_deref().unwrap_or(texels);
        let size = self.column(pixels.len());
        let image = ImageViewMut::new(bytemuck::cast_slice_mut(pixels), size, ColorFormat::RGBA_F32);
        let image = image.context("the pixels do not make whole blocks")?;
        dds::decode(&mut texels, image, self.format, &dds::DecodeOptions::default()).context("cannot decode a block")
    }

    pub fn encode(&self, pixels: &[Pixel], texel: &mut [u8]) -> Result<()> {
        if matches!(self.format, Format::BC6H_UF16 | Format::BC6H_SF16) {
            texel.copy_from_slice(&bc6::encode(pixels, self.format == Format::BC6H_SF16));
            return Ok(());
        }
        self.encode_once(pixels, texel)?;
        let Some(channel) = self.blind_spot(pixels) else { return Ok(()) };
        for tilt in TILTS {
            let (mut tilted, mut other) = (pixels.to_vec(), texel.to_vec());
            tilted.iter_mut().for_each(|pixel| pixel[channel] *= tilt);
            self.encode_once(&tilted, &mut other)?;
            if self.error(pixels, &other)? < self.error(pixels, texel)? {
                texel.copy_from_slice(&other);
            }
        }
        Ok(())
    }

    /// The crate seeks a block's line of colours from the grey axis, and so misses one at right angles to that: red
    /// beside green comes out as one brown. For such a block this gives the channel that varies most.
    fn blind_spot(&self, pixels: &[Pixel]) -> Option<usize> {
        if self.colors < 3 || self.number == Number::Float {
            return None;
        }
        let seen = || pixels.iter().filter(|pixel| self.alpha_bits != 1 || pixel[3] >= 0.5);
        let farthest = |from: &Pixel| seen().max_by(|a, b| distance(&a[..3], from).total_cmp(&distance(&b[..3], from)));
        let first = farthest(seen().next()?)?;
        let second = farthest(first)?;
        let line = [0, 1, 2].map(|c| second[c] - first[c]);
        let (grey, length) = (line.iter().sum::<f32>().abs(), distance(&first[..3], second).sqrt());
        (0..3).max_by(|&a, &b| line[a].abs().total_cmp(&line[b].abs())).filter(|_| grey < 0.1 * length)
    }

    fn error(&self, pixels: &[Pixel], texel: &[u8]) -> Result<f32> {
        let mut decoded = [[0.0; 4]; 16];
        self.decode(texel, &mut decoded)?;
        Ok(distance(decoded.as_flattened(), pixels.as_flattened()))
    }

    fn encode_once(&self, pixels: &[Pixel], mut texel: &mut [u8]) -> Result<()> {
        let image = ImageView::new(bytemuck::cast_slice(pixels), self.column(pixels.len()), ColorFormat::RGBA_F32);
        let image = image.context("the pixels do not make a whole block")?;
        dds::encode(&mut texel, image, self.format, None, &dds::EncodeOptions::default())
            .context("cannot encode a block")
    }

    pub fn can_rearrange(&self) -> bool {
        !self.indices.is_empty()
    }

    pub fn rearrange(&self, from: &[u8], picks: [usize; 16], to: &mut [u8]) {
        let old = from.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte));
        let mut new = old;
        for &(start, width) in self.indices {
            let (mask, place) = ((1 << width) - 1, |pixel: usize| start + pixel as u32 * width);
            for (pixel, &pick) in picks.iter().enumerate() {
                new = new & !(mask << place(pixel)) | (old >> place(pick) & mask) << place(pixel);
            }
        }
        to.copy_from_slice(&new.to_le_bytes()[..to.len()]);
    }
}

/// The same pixels, with each block's larger endpoint first. The crate takes the other order for BC1's mode of three
/// colours, which BC3 does not have.
fn order_bc3(texels: &[u8]) -> Vec<u8> {
    let mut texels = texels.to_vec();
    for block in texels.chunks_exact_mut(16) {
        let [first, second] = [8, 10].map(|at| u16::from_le_bytes([block[at], block[at + 1]]));
        if first == second {
            block[12..].fill(0);
        } else if first < second {
            block[8..12].rotate_left(2);
            block[12..].iter_mut().for_each(|indices| *indices ^= 0x55);
        }
    }
    texels
}

/// The sum of squared differences, over the length of the shorter.
fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}
