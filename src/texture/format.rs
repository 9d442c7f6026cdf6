//! What the texels of a texture hold, and how a colour becomes one.

use anyhow::{Result, anyhow};
use dds::header::{AlphaMode, Dx9PixelFormat, DxgiFormat, Header};

use super::blocks::Blocks;
use super::fields::{Fields, Number};
use crate::pad::color::{Rgba, Transfer};
use crate::pad::layout::{Layout, Model, Texel};
use crate::pad::units::Size;

/// Red, green, blue and alpha as the texture stores them, with 0 for black and 1 for white.
pub type Pixel = [f32; 4];

/// What the fourth channel means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alpha {
    /// There is none, or the header says to ignore it.
    Opaque,
    Straight,
    Premultiplied,
    /// Numbers that have no bearing on the other channels.
    Data,
}

/// The uncompressed formats that pictures are written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Plain {
    Grey8,
    Rgb8,
    Rgba8,
    Grey16,
    Rgba16,
    GreyFloat,
    RgbaFloat,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Coding {
    Fields(Fields),
    Blocks(Blocks),
}

/// A texture format.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TexelFormat {
    /// DXGI's name, in lower case.
    pub name: String,
    pub texel: Texel,
    pub alpha: Alpha,
    /// Whether a sampler decodes the colours from sRGB.
    pub srgb: bool,
    number: Number,
    coding: Coding,
}

impl TexelFormat {
    pub(super) fn of(header: &Header) -> Result<TexelFormat> {
        let blocks = dds::Format::from_header(header).ok().and_then(Blocks::of);
        let dxgi = header.to_dx10().map(|header| dxgi_name(header.dxgi_format));
        let (name, coding) = match (header.dx9().map(|header| &header.pixel_format), blocks, dxgi) {
            (Some(Dx9PixelFormat::Mask(masks)), ..) => match Fields::from_masks(masks) {
                Some(fields) => (fields.name(), Some(Coding::Fields(fields))),
                None => ("with a palette, YUV or irregular masks".to_owned(), None),
            },
            (_, Some(blocks), name) => (name.unwrap_or_else(|| blocks.name()), Some(Coding::Blocks(blocks))),
            (_, None, Some(name)) => (name.clone(), Fields::from_name(&name).map(Coding::Fields)),
            (Some(Dx9PixelFormat::FourCC(code)), ..) => (format!("'{}'", code.0.to_le_bytes().escape_ascii()), None),
            (None, ..) => ("of this file".to_owned(), None),
        };
        let coding = coding.ok_or_else(|| {
            anyhow!("the texture format {name} is not supported; convert it to BC1 to BC7, or to uncompressed RGBA")
        })?;
        let (texel, number) = match &coding {
            Coding::Fields(fields) => (Texel { bytes: fields.bits() as usize / 8, block: Size::ONE }, fields.number),
            Coding::Blocks(blocks) => (blocks.texel, blocks.number),
        };
        let format = TexelFormat { name, texel, alpha: Alpha::Straight, srgb: header.is_srgb(), number, coding };
        let alpha = match header.alpha_mode() {
            _ if format.alpha_bits() == 0 => Alpha::Opaque,
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Premultiplied => Alpha::Premultiplied,
            AlphaMode::Unknown | AlphaMode::Straight if matches!(number, Number::Unorm | Number::Float) => {
                Alpha::Straight
            }
            _ => Alpha::Data,
        };
        Ok(TexelFormat { alpha, ..format })
    }

    /// One plane of texels that back ends move and do not read.
    pub fn layout(&self) -> Layout {
        let planes = vec![self.texel];
        Layout {
            model: Model::Opaque,
            float: false,
            signed: false,
            big_endian: false,
            alpha: false,
            components: Vec::new(),
            planes,
        }
    }

    pub fn is_compressed(&self) -> bool {
        self.texel.block != Size::ONE
    }

    /// Whether the values are linear light, and may pass 1.
    pub fn is_float(&self) -> bool {
        self.number == Number::Float
    }

    /// Whether the values are whole numbers, which a sampler never blends.
    pub fn is_integer(&self) -> bool {
        matches!(self.number, Number::Uint | Number::Sint)
    }

    /// Whether one channel stands for all three colours.
    pub fn is_grey(&self) -> bool {
        match &self.coding {
            Coding::Fields(fields) => fields.is_grey(),
            Coding::Blocks(blocks) => blocks.colors == 1,
        }
    }

    /// Whether 8 bits to a channel are too few to show it.
    pub fn is_deep(&self) -> bool {
        self.is_float()
            || matches!(&self.coding, Coding::Fields(fields) if "rgbal".chars().any(|c| fields.width(c) > 8))
    }

    pub fn alpha_bits(&self) -> u32 {
        match &self.coding {
            Coding::Fields(fields) => fields.width('a'),
            Coding::Blocks(blocks) => blocks.alpha_bits,
        }
    }

    /// The values that stand for `color`.
    pub fn stored(&self, Rgba([r, g, b, alpha]): Rgba) -> [f64; 4] {
        let alpha = match self.alpha {
            Alpha::Opaque => 1.0,
            _ if self.alpha_bits() == 1 => alpha.round(),
            _ => alpha,
        };
        let cover = if self.alpha == Alpha::Premultiplied { alpha } else { 1.0 };
        let [r, g, b] = [r, g, b].map(|value| match (self.is_float(), self.srgb && cover < 1.0) {
            (true, _) => Transfer::Srgb.decode(value) * cover,
            (_, true) => Transfer::Srgb.encode(Transfer::Srgb.decode(value) * cover),
            _ => value * cover,
        });
        [r, g, b, alpha]
    }

    /// `pixel` with straight alpha.
    pub fn straight(&self, [r, g, b, alpha]: Pixel) -> Pixel {
        let [r, g, b] = [r, g, b].map(|value| match self.alpha {
            Alpha::Premultiplied if alpha > 0.0 && self.srgb => {
                Transfer::Srgb.encode(Transfer::Srgb.decode(value.into()) / f64::from(alpha)) as f32
            }
            Alpha::Premultiplied if alpha > 0.0 => value / alpha,
            _ => value,
        });
        [r, g, b, if self.alpha == Alpha::Opaque { 1.0 } else { alpha }]
    }

    /// A texel that is all `color`.
    pub fn solid(&self, color: Rgba) -> Result<Vec<u8>> {
        let (values, mut texel) = (self.stored(color), vec![0; self.texel.bytes]);
        match &self.coding {
            Coding::Fields(fields) => fields.encode(values, &mut texel),
            Coding::Blocks(blocks) => {
                blocks.encode(&vec![values.map(|value| value as f32); self.area()], &mut texel)?
            }
        }
        Ok(texel)
    }

    /// The pixels in a texel.
    pub fn area(&self) -> usize {
        self.texel.block.width * self.texel.block.height
    }

    /// The pixels of a run of texels, one texel after another.
    pub fn decode(&self, texels: &[u8]) -> Result<Vec<Pixel>> {
        let mut pixels = vec![[0.0; 4]; texels.len() / self.texel.bytes * self.area()];
        match &self.coding {
            Coding::Fields(fields) => fields.decode(texels, &mut pixels),
            Coding::Blocks(blocks) => blocks.decode(texels, &mut pixels)?,
        }
        Ok(pixels)
    }

    /// Makes one texel of its pixels.
    pub fn encode(&self, pixels: &[Pixel], texel: &mut [u8]) -> Result<()> {
        match &self.coding {
            Coding::Fields(fields) => fields.encode(pixels[0].map(f64::from), texel),
            Coding::Blocks(blocks) => blocks.encode(pixels, texel)?,
        }
        Ok(())
    }

    /// Whether [`TexelFormat::rearrange`] works: it does for BC1 to BC5.
    pub fn can_rearrange(&self) -> bool {
        matches!(&self.coding, Coding::Blocks(blocks) if blocks.can_rearrange())
    }

    /// Makes a block whose pixel `i` is exactly pixel `picks[i]` of `from`.
    pub fn rearrange(&self, from: &[u8], picks: [usize; 16], to: &mut [u8]) {
        if let Coding::Blocks(blocks) = &self.coding {
            blocks.rearrange(from, picks, to);
        }
    }
}

/// The crate gives a format's name only through `Debug`, followed by its number.
fn dxgi_name(format: DxgiFormat) -> String {
    format!("{format:?}").split(' ').next().unwrap_or_default().to_lowercase()
}
