//! Makes an overview or a mask follow what has become of its page.

use anyhow::{Context, Result};

use super::encode::Raster;
use super::geo::Placement;
use super::structure::{Image, Part};
use crate::decide::PixelPlan;
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::pad::frame::Frame;
use crate::pad::layout::{Layout, Model};
use crate::pad::request::Fill;
use crate::pad::units::{Rect, Size};
use crate::pixels::Converter;

/// A page that has been padded.
pub struct Page<'a> {
    pub image: &'a Image,
    pub plan: &'a PixelPlan,
    pub raster: &'a Raster,
}

impl Page<'_> {
    /// How the canvases of `image`, which `plan` has made, are stored.
    pub fn companion(
        &self,
        mut pictures: Vec<Picture>,
        image: &Image,
        plan: &PixelPlan,
        warnings: &mut Warnings,
    ) -> Result<Raster> {
        let (request, inside) = (&self.plan.request, plan.geometry.picture);
        let (canvas, shown) = (&self.raster.pictures[0], image.form.shown);
        if plan.geometry.cells.is_some() {
            return Raster::new(pictures, Some(image), false, warnings);
        }
        match image.part {
            // A border that was asked for is to be seen.
            Part::Mask(_)
                if shown.bits == 8 && (request.background.is_some() || self.is_flat() && request.color.is_some()) =>
            {
                pictures[0] = paint(&pictures[0], inside, &[vec![0xff]])?;
            }
            Part::Overview(_) if image.table.is_some() => return self.indexed_overview(pictures, image, inside),
            Part::Overview(_) if shown == self.image.form.shown && shown.model != Model::Yuv => {
                if self.raster.table.is_some() {
                    return self.thinned(pictures[0].size);
                }
                pictures[0] = Converter::new(canvas.format, canvas.tags, false).run(pictures[0].clone())?;
                if let Some(texels) = self.border() {
                    pictures[0] = paint(&pictures[0], inside, &texels)?;
                }
            }
            _ => {}
        }
        Raster::new(pictures, Some(image), false, warnings)
    }

    /// Its indices were padded as grey. They stay if they still have their colours, and none had to be computed.
    fn indexed_overview(&self, mut pictures: Vec<Picture>, image: &Image, inside: Rect) -> Result<Raster> {
        let (request, used) = (&self.plan.request, image.used.get().context("an overview has not been decoded")?);
        let is_copied = !request.uses_color() && request.background.is_none() && request.fill() != Fill::Blur;
        let has_colors = image.table.as_ref().zip(self.raster.table.as_ref()).is_some_and(|(old, new)| {
            (0..used.len()).all(|index| !used[index] || old.color(index, 16) == new.color(index, 16))
        });
        let is_alike = self.raster.has_same_values && self.raster.form.count == image.form.count;
        if !(has_colors && is_alike && (self.is_flat() || is_copied)) || Placement::of(self.plan).is_scaled {
            return self.thinned(pictures[0].size);
        }
        if let Some(texels) = self.border() {
            pictures[0] = paint(&pictures[0], inside, &texels)?;
        }
        Ok(Raster { pictures, ..self.raster.clone() })
    }

    /// A new overview, of the page's nearest pixels.
    fn thinned(&self, size: Size) -> Result<Raster> {
        let thin = |canvas: &Picture| {
            let layout = Layout::of(canvas.format).context("a page has no layout")?;
            let extents = layout.extents(size);
            let frame = Frame::build(&extents, 1, |index, y, row| {
                let (plane, bytes) = (canvas.frame.plane(index), layout.planes[index].bytes);
                let from = plane.row((2 * y + 1) * plane.extent.rows / (2 * extents[index].rows));
                let (had, has) = (from.len() / bytes, row.len() / bytes);
                for (x, texel) in row.chunks_exact_mut(bytes).enumerate() {
                    texel.copy_from_slice(&from[(2 * x + 1) * had / (2 * has) * bytes..][..bytes]);
                }
            })?;
            Ok(Picture { frame, size, ..canvas.clone() })
        };
        Ok(Raster { pictures: self.raster.pictures.iter().map(thin).collect::<Result<_>>()?, ..self.raster.clone() })
    }

    fn is_flat(&self) -> bool {
        self.plan.request.fill() == Fill::COLOR && self.plan.request.background.is_none()
    }

    /// The texel of each plane in the page's border, if that is of one colour.
    fn border(&self) -> Option<Vec<Vec<u8>>> {
        let (canvas, picture) = (&self.raster.pictures[0], self.plan.geometry.picture);
        let layout = Layout::of(canvas.format).filter(|layout| layout.grid() == Size::ONE)?;
        let is_first = (picture.x, picture.y) != (0, 0);
        let (x, y) = if is_first { (0, 0) } else { (canvas.size.width - 1, canvas.size.height - 1) };
        let planes = layout.planes.iter().zip(canvas.frame.planes());
        let texels = planes.map(|(texel, plane)| plane.row(y)[x * texel.bytes..][..texel.bytes].to_vec());
        (self.is_flat() && picture.size != canvas.size).then(|| texels.collect())
    }
}

/// `canvas` with these texels all around `picture`.
fn paint(canvas: &Picture, picture: Rect, texels: &[Vec<u8>]) -> Result<Picture> {
    let frame = Frame::build(&Picture::extents(canvas.format, canvas.size), 1, |plane, y, row| {
        let bytes = texels[plane].len();
        row.chunks_exact_mut(bytes).for_each(|texel| texel.copy_from_slice(&texels[plane]));
        if (picture.y..picture.y + picture.size.height).contains(&y) {
            let inside = picture.x * bytes..(picture.x + picture.size.width) * bytes;
            row[inside.clone()].copy_from_slice(&canvas.frame.plane(plane).row(y)[inside]);
        }
    })?;
    Ok(Picture { frame, ..canvas.clone() })
}
