//! A frame: one image, or a section of multiple images.

use std::borrow::Cow;

use super::format::Format;
use super::packing::Packed;
use super::{Refusal, damaged, section, unfit};

const MULTIPLE_IMAGES: u8 = 0x0d;

pub struct Image<'a> {
    pub format: Format,
    pub packed: Packed<'a>,
}

impl<'a> Image<'a> {
    /// `None` for a section of another type.
    fn read((kind, data): (u8, &'a [u8])) -> Result<Option<Image<'a>>, Refusal> {
        let Some(format) = Format::of(kind & 0xf).filter(|_| Packed::is_known(kind >> 4)) else { return Ok(None) };
        Ok(Some(Image { format, packed: Packed::read(kind >> 4, data)? }))
    }

    /// The blocks, row by row. A frame does not state its size, so their `length` is all there is to check.
    pub fn texture(&self, length: usize) -> Result<Cow<'a, [u8]>, Refusal> {
        let found = self.packed.length();
        if found == length {
            return self.packed.unpack();
        }
        let cause = format!("a texture has {found} bytes, where the picture's size takes {length}");
        let is_whole = found > 0 && found.is_multiple_of(self.format.block_bytes());
        let is_sound = is_whole && self.packed.is_bounded() && self.packed.unpack().is_ok();
        Err(if is_sound { unfit(cause) } else { damaged(cause) })
    }
}

pub struct Frame<'a> {
    pub images: Vec<Image<'a>>,
    multiple: bool,
}

impl<'a> Frame<'a> {
    pub fn read(mut packet: &'a [u8]) -> Result<Frame<'a>, Refusal> {
        let (kind, mut data) = section::take(&mut packet)?;
        if kind != MULTIPLE_IMAGES {
            let image = Image::read((kind, data))?.ok_or_else(|| damaged("the frame is of no type that Hap has"))?;
            return Ok(Frame { images: vec![image], multiple: false });
        }
        let mut images = Vec::new();
        while !data.is_empty() && images.len() <= 2 {
            images.extend(Image::read(section::take(&mut data)?)?);
        }
        match images.iter().map(|image| image.format).collect::<Vec<_>>()[..] {
            [_] | [Format::YCoCg, Format::Alpha] | [Format::Alpha, Format::YCoCg] => {
                Ok(Frame { images, multiple: true })
            }
            _ => Err(damaged("the frame's images do not go together")),
        }
    }

    /// A packet that is laid out and compressed as this one, with another texture for each image.
    pub fn with_textures(&self, textures: &[Vec<u8>]) -> Result<Vec<u8>, Refusal> {
        let mut pieces = Vec::new();
        for (Image { format, packed }, texture) in self.images.iter().zip(textures) {
            let (compressor, data) = packed.packing.pack(texture, format.block_bytes())?;
            pieces.extend(section::wrap(compressor << 4 | *format as u8, data)?);
        }
        Ok(if self.multiple { section::wrap(MULTIPLE_IMAGES, pieces)? } else { pieces }.concat())
    }
}
