//! One colour as the code values of a pixel format.

use anyhow::{Context, Result};

use super::adapter::flat_frame;
use super::grade::Grade;
use super::{Adapter, ColorMap, FrameFormat, Icc, Traits, stored_tags};
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Rgba};
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;

/// Large enough for any chroma grid, and for swscale's filters.
const SIZE: Size = Size::new(16, 16);

#[derive(Debug, Clone, PartialEq)]
pub struct Swatch {
    /// It has a layout.
    pub format: PixFmt,
    pub tags: ColorTags,
    pub codes: Vec<f64>,
}

fn layout(format: PixFmt) -> Result<Layout> {
    Layout::of(format).with_context(|| format!("{format} has no samples that can be read"))
}

impl Swatch {
    fn picture(&self) -> Result<Picture> {
        let layout = layout(self.format)?;
        let frame = flat_frame(&layout.extents(SIZE), &layout.texels(&self.codes))?;
        Ok(Picture { frame, format: self.format, size: SIZE, tags: self.tags, palette: None })
    }

    fn of_flat(Picture { frame, format, tags, .. }: &Picture) -> Result<Swatch> {
        let layout = layout(*format)?;
        let codes = layout.components.iter().map(|c| layout.read(c, frame.plane(c.plane).row(1), 1).into());
        Ok(Swatch { format: *format, tags: *tags, codes: codes.collect() })
    }

    /// What a pixel of this colour becomes in another format, by the way that the picture's own take.
    pub fn converted(&self, format: PixFmt, tags: ColorTags, matte: Rgba, profile: Option<Icc>) -> Result<Swatch> {
        let mut adapter = Adapter::new(&FrameFormat::new(self.format, SIZE, self.tags), format, tags, matte, profile)?;
        Swatch::of_flat(&adapter.run(self.picture()?, &mut Warnings::default())?)
    }

    /// What it becomes once it is graded.
    pub fn graded(&self, grade: &Grade) -> Result<Swatch> {
        Swatch::of_flat(&grade.apply(self.picture()?)?)
    }

    /// Its red, green, blue and alpha in the picture's own terms. Inks and linear light become sRGB.
    pub fn color(&self, profile: Option<Icc>) -> Result<Rgba> {
        // Between depths, swscale is a little off even for a flat colour.
        let is_deep = Traits::of(self.format).depths.1 > 8;
        let (format, peak) =
            if is_deep { (PixFmt::known("rgba64le"), 65535.0) } else { (PixFmt::known("rgba"), 255.0) };
        let tags = ColorTags { premultiplied: false, ..stored_tags(self.tags, self.format, format, SIZE) };
        let codes = self.converted(format, tags, Rgba::BLACK, profile)?.codes;
        Ok(Rgba(std::array::from_fn(|index| codes[index] / peak)))
    }

    /// The sRGB colour that it shows as.
    pub fn shown(&self, profile: Option<Icc>) -> Result<Rgba> {
        let (traits, space) = (Traits::of(self.format), self.tags.resolve(&layout(self.format)?, SIZE));
        let color @ Rgba([red, green, blue, alpha]) = self.color(profile.clone())?;
        if space.transfer.is_hdr() && !traits.float {
            let [red, green, blue] = space.shown([red, green, blue]);
            return Ok(Rgba([red, green, blue, alpha]));
        }
        let model = if traits.model == Model::Grey { Model::Grey } else { Model::Rgb };
        Ok(ColorMap::to_srgb(model, profile.as_deref().filter(|_| !traits.is_print() && !traits.float)).color(color))
    }
}
