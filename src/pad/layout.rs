//! A pixel format as planes of texels, derived from FFmpeg's descriptor.
//!
//! A texel is 1 to 16 bytes that stand for a fixed block of pixels: one sample of Y, a UV pair of NV12,
//! two pixels of YUYV, a 4x4 block of BC7.

use crate::pad::avutil::{ComponentDescriptor, Descriptor, PixFmt};
use crate::pad::samples::Number;
use crate::pad::units::Size;

/// What the components of a format mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Model {
    Rgb,
    Yuv,
    Grey,
    Xyz,
    /// Amounts of ink: 0 is none.
    Cmyk,
    /// CIELAB under D50. The peak code is an L of 100, and a and b are 0 at half the range, which spans 256 units.
    Lab,
    /// One index into a table of colours.
    Palette,
    /// Texels that can be moved but not read.
    Opaque,
}

impl Model {
    /// Whether its colours are inks or Lab values, which only colour management turns into light.
    pub fn is_print(self) -> bool {
        matches!(self, Model::Cmyk | Model::Lab)
    }
}

/// Where the samples of one channel lie.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Component {
    pub plane: usize,
    /// Bytes from one sample to the next.
    pub step: usize,
    /// Bytes from the start of a row to the word that holds its first sample.
    pub offset: usize,
    /// The size of that word: 1, 2, 4 or 8.
    pub bytes: usize,
    pub shift: u32,
    pub depth: u32,
    /// The pixels that share one sample.
    pub block: Size,
}

impl Component {
    /// The largest unsigned code value.
    pub fn peak(&self) -> u64 {
        u64::MAX >> (64 - self.depth)
    }
}

/// The texel of one plane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Texel {
    pub bytes: usize,
    /// The pixels that it stands for.
    pub block: Size,
}

/// The used bytes of one plane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    pub row_bytes: usize,
    pub rows: usize,
}

/// A format that can be padded as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    pub model: Model,
    pub float: bool,
    pub signed: bool,
    pub big_endian: bool,
    /// Whether the last component is alpha.
    pub alpha: bool,
    pub components: Vec<Component>,
    pub planes: Vec<Texel>,
}

impl Layout {
    /// `None` for a format that is not made of whole texels: 1-bit, 4-bit, Bayer, hardware surfaces.
    pub fn of(format: PixFmt) -> Option<Layout> {
        let descriptor = format.descriptor();
        if descriptor.hardware || descriptor.bayer || descriptor.components.is_empty() {
            return None;
        }
        let model = match descriptor.components.len() {
            _ if let Some(samples) = format.samples() => samples.model,
            _ if descriptor.palette => Model::Palette,
            _ if descriptor.rgb => Model::Rgb,
            _ if descriptor.name.starts_with("xyz") => Model::Xyz,
            1 | 2 => Model::Grey,
            _ => Model::Yuv,
        };
        let chroma = Size::new(1 << descriptor.log2_chroma.0, 1 << descriptor.log2_chroma.1);
        let block = |index| if model == Model::Yuv && matches!(index, 1 | 2) { chroma } else { Size::ONE };
        let components = descriptor.components.iter().enumerate();
        let components: Vec<Component> =
            components.map(|(index, raw)| component(&descriptor, raw, block(index))).collect::<Option<_>>()?;
        let planes = (0..=components.iter().map(|c| c.plane).max()?).map(|plane| texel(&components, plane));
        Some(Layout {
            model,
            float: descriptor.float,
            signed: format.samples().is_some_and(|samples| samples.number == Number::Signed),
            big_endian: descriptor.big_endian,
            alpha: descriptor.alpha && !descriptor.palette,
            planes: planes.collect::<Option<_>>()?,
            components,
        })
    }

    /// One plane of 32-bit floats for each of `blocks`.
    pub fn planar_float(model: Model, alpha: bool, blocks: &[Size]) -> Layout {
        let component = |(plane, &block)| Component { plane, step: 4, offset: 0, bytes: 4, shift: 0, depth: 32, block };
        Layout {
            model,
            float: true,
            signed: false,
            big_endian: cfg!(target_endian = "big"),
            alpha,
            components: blocks.iter().enumerate().map(component).collect(),
            planes: blocks.iter().map(|&block| Texel { bytes: 4, block }).collect(),
        }
    }

    /// The grid on which every plane starts a new texel.
    pub fn grid(&self) -> Size {
        self.planes.iter().fold(Size::ONE, |grid, texel| grid.max(texel.block))
    }

    /// How many components are not alpha.
    pub fn colors(&self) -> usize {
        self.components.len() - usize::from(self.alpha)
    }

    /// The bits of the deepest component.
    pub fn depth(&self) -> u32 {
        self.components.iter().map(|c| c.depth).max().unwrap_or(8)
    }

    /// The planes of a picture of `size`.
    pub fn extents(&self, size: Size) -> Vec<Extent> {
        let extent = |texel: &Texel| {
            let texels = size.in_blocks(texel.block);
            Extent { row_bytes: texels.width * texel.bytes, rows: texels.height }
        };
        self.planes.iter().map(extent).collect()
    }

    /// The bytes in a picture of `size`.
    pub fn bytes(&self, size: Size) -> usize {
        self.extents(size).iter().map(|extent| extent.row_bytes * extent.rows).sum()
    }

    /// Whether each texel holds one sample of each of its components, so that moving texels moves pixels.
    pub fn has_simple_texels(&self) -> bool {
        self.components.iter().all(|c| c.step == self.planes[c.plane].bytes)
    }

    /// The code value of white, or of full alpha.
    pub fn white(&self, c: &Component) -> f64 {
        if self.float { 1.0 } else { (c.peak() >> u32::from(self.signed)) as f64 }
    }

    /// Sample `x` of a row: its code value, or for a float format its number.
    #[inline]
    pub fn read(&self, c: &Component, row: &[u8], x: usize) -> f32 {
        let bits = (self.word(c, row, x) >> c.shift) & c.peak();
        match (self.float, c.bytes) {
            (false, _) if self.signed => ((bits << (64 - c.depth)) as i64 >> (64 - c.depth)) as f32,
            (false, _) => bits as f32,
            (true, 2) => half::f16::from_bits(bits as u16).to_f32(),
            (true, 4) => f32::from_bits(bits as u32),
            (true, _) => f64::from_bits(bits) as f32,
        }
    }

    /// Stores sample `x` of a row, rounded to a code value unless the format is float. Other bits stay.
    #[inline]
    pub fn write(&self, c: &Component, row: &mut [u8], x: usize, value: f64) {
        let bits = match (self.float, c.bytes) {
            (false, _) if self.signed => {
                let most = (c.peak() >> 1) as i64;
                (value.round() as i64).clamp(-most - 1, most) as u64 & c.peak()
            }
            (false, _) => ((value + 0.5) as u64).min(c.peak()),
            (true, 2) => half::f16::from_f64(value).to_bits().into(),
            (true, 4) => (value as f32).to_bits().into(),
            (true, _) => value.to_bits(),
        };
        let word = (self.word(c, row, x) & !(c.peak() << c.shift)) | (bits << c.shift);
        let at = x * c.step + c.offset;
        match (c.bytes, self.big_endian) {
            (1, _) => row[at] = word as u8,
            (2, false) => row[at..at + 2].copy_from_slice(&(word as u16).to_le_bytes()),
            (2, true) => row[at..at + 2].copy_from_slice(&(word as u16).to_be_bytes()),
            (4, false) => row[at..at + 4].copy_from_slice(&(word as u32).to_le_bytes()),
            (4, true) => row[at..at + 4].copy_from_slice(&(word as u32).to_be_bytes()),
            _ => row[at..at + 8].copy_from_slice(&word.to_le_bytes()),
        }
    }

    #[inline]
    fn word(&self, c: &Component, row: &[u8], x: usize) -> u64 {
        let at = x * c.step + c.offset;
        match (c.bytes, self.big_endian) {
            (1, _) => row[at].into(),
            (2, false) => u16::from_le_bytes([row[at], row[at + 1]]).into(),
            (2, true) => u16::from_be_bytes([row[at], row[at + 1]]).into(),
            (4, false) => u32::from_le_bytes([row[at], row[at + 1], row[at + 2], row[at + 3]]).into(),
            (4, true) => u32::from_be_bytes([row[at], row[at + 1], row[at + 2], row[at + 3]]).into(),
            _ => u64::from_le_bytes(std::array::from_fn(|byte| row[at + byte])),
        }
    }

    /// One texel for each plane, in which component `i` has the code value `codes[i]`.
    pub fn texels(&self, codes: &[f64]) -> Vec<Vec<u8>> {
        let mut texels: Vec<Vec<u8>> = self.planes.iter().map(|texel| vec![0; texel.bytes]).collect();
        for (c, &code) in self.components.iter().zip(codes) {
            for x in 0..self.planes[c.plane].bytes / c.step {
                self.write(c, &mut texels[c.plane], x, code);
            }
        }
        texels
    }
}

fn component(descriptor: &Descriptor, raw: &ComponentDescriptor, block: Size) -> Option<Component> {
    let &ComponentDescriptor { plane, step, offset, shift, depth } = raw;
    if descriptor.bitstream {
        // Steps and offsets count bits here. Only formats with one pixel to a 32-bit word have whole texels.
        return (step == 32).then_some(Component {
            plane,
            step: 4,
            offset: 0,
            bytes: 4,
            shift: offset as u32,
            depth,
            block,
        });
    }
    let bytes = ((shift + depth).div_ceil(8) as usize).next_power_of_two();
    // FFmpeg addresses a small field of a big-endian format by the 16-bit word whose low byte holds it.
    let offset = usize::try_from(offset + isize::from(bytes == 1 && descriptor.big_endian)).ok()?;
    Some(Component { plane, step, offset, bytes, shift, depth, block })
}

/// The texel of `plane`, if its components repeat evenly within one.
fn texel(components: &[Component], plane: usize) -> Option<Texel> {
    let members = || components.iter().filter(move |c| c.plane == plane);
    let widest = members().max_by_key(|c| c.block.width)?;
    let even = |c: &Component| {
        c.step * (widest.block.width / c.block.width) == widest.step
            && c.block.height == widest.block.height
            && c.offset + c.bytes <= c.step
    };
    members().all(even).then_some(Texel { bytes: widest.step, block: widest.block })
}
