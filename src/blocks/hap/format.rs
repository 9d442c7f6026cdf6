//! The formats of Hap's textures, and their blocks as pixels.

use anyhow::Result;

use crate::pad::color::Transfer;
use crate::pad::units::Size;
use crate::texture::{Blocks, Pixel};

pub const BLOCK: Size = Size::new(4, 4);

/// What stands for no chroma in a YCoCg block.
const NEUTRAL: f32 = 128.0 / 255.0;

/// Each has the value of the lower half of an image's type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Alpha = 0x1,
    UnsignedFloat = 0x2,
    SignedFloat = 0x3,
    Rgb = 0xb,
    Bc7 = 0xc,
    Rgba = 0xe,
    /// BC3 with Co in red, Cg in green, their scale in blue and Y in alpha.
    YCoCg = 0xf,
}

impl Format {
    pub fn of(code: u8) -> Option<Format> {
        use Format::*;
        [Alpha, UnsignedFloat, SignedFloat, Rgb, Bc7, Rgba, YCoCg].into_iter().find(|format| *format as u8 == code)
    }

    fn blocks(self) -> Blocks {
        let format = match self {
            Format::Alpha => dds::Format::BC4_UNORM,
            Format::UnsignedFloat => dds::Format::BC6H_UF16,
            Format::SignedFloat => dds::Format::BC6H_SF16,
            Format::Rgb => dds::Format::BC1_UNORM,
            Format::Bc7 => dds::Format::BC7_UNORM,
            Format::Rgba | Format::YCoCg => dds::Format::BC3_UNORM,
        };
        Blocks::of(format).expect("every BC format has blocks")
    }

    pub fn block_bytes(self) -> usize {
        self.blocks().texel.bytes
    }

    /// The pixel that stands for a colour.
    pub fn stored(self, color: Pixel) -> Pixel {
        match self {
            Format::Alpha => [color[0], color[0], color[0], 1.0],
            Format::UnsignedFloat | Format::SignedFloat => {
                color.map(|value| Transfer::Srgb.decode(value.into()) as f32)
            }
            _ => color,
        }
    }

    pub fn decode(self, block: &[u8]) -> Result<[Pixel; 16]> {
        let mut pixels = [[0.0; 4]; 16];
        self.blocks().decode(block, &mut pixels)?;
        Ok(if self == Format::YCoCg { pixels.map(from_ycocg) } else { pixels })
    }

    pub fn encode(self, pixels: [Pixel; 16], block: &mut [u8]) -> Result<()> {
        match self {
            // What BC1 would leave clear is black in Hap.
            Format::Rgb => self.blocks().encode(&pixels.map(|[r, g, b, _]| [r, g, b, 1.0]), block),
            Format::YCoCg => encode_ycocg(self.blocks(), pixels, block),
            _ => self.blocks().encode(&pixels, block),
        }
    }
}

fn from_ycocg([co, cg, scale, y]: Pixel) -> Pixel {
    let scale = ((scale * 255.0).round() / 8.0).floor() + 1.0;
    let [co, cg] = [co, cg].map(|chroma| (chroma - NEUTRAL) / scale);
    [y + co - cg, y + cg, y - co - cg, 1.0].map(|value| value.clamp(0.0, 1.0))
}

fn encode_ycocg(blocks: Blocks, pixels: [Pixel; 16], block: &mut [u8]) -> Result<()> {
    let pixels = pixels.map(|[r, g, b, _]| [(r - b) / 2.0, (2.0 * g - r - b) / 4.0, (r + 2.0 * g + b) / 4.0]);
    let reach = pixels.iter().fold(0.0, |reach, [co, cg, _]| co.abs().max(cg.abs()).max(reach));
    let scale = [4u8, 2].into_iter().find(|&scale| reach * f32::from(scale) <= 1.0 - NEUTRAL).unwrap_or(1);
    let stored = |chroma: f32| (chroma * f32::from(scale) + NEUTRAL).min(1.0);
    blocks.encode(&pixels.map(|[co, cg, y]| [stored(co), stored(cg), 0.0, y]), block)?;
    // The scale must be exact, so it is put into the endpoints' five bits of blue afterwards.
    for endpoint in [8, 10] {
        block[endpoint] = block[endpoint] & !0x1f | (scale - 1);
    }
    // Some decoders take equal endpoints for BC1's mode of three colours.
    if block[8..10] == block[10..12] {
        block[12..].fill(0);
    }
    Ok(())
}
