//! What is kept of a picture and where that goes, together with the format whose grids allow it.

use anyhow::Result;

use super::origin::Origin;
use super::storage::{Border, Storage};
use super::{Container, Options};
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::pad::avutil::PixFmt;
use crate::pad::geometry::{Geometry, Subject, crop};
use crate::pad::layout::Layout;
use crate::pad::request::Request;
use crate::pad::units::{Ratio, Rect, Size};
use crate::pixels::{FrameFormat, Traits, without_subsampling};

pub struct Framing {
    pub storage: Storage,
    /// The format of the canvas as it is padded.
    pub work: PixFmt,
    pub crop: Rect,
    /// The picture once it is cropped.
    pub subject: Subject,
    pub geometry: Geometry,
}

/// The geometry's view of frames of this format, on these grids.
pub fn subject(format: &FrameFormat, offset_grid: Size, size_grid: Size) -> Subject {
    Subject {
        size: format.size,
        depth: 1,
        sar: format.sar.unwrap_or(Ratio::ONE),
        subsampling: format.orientation.apply(Traits::of(format.pix_fmt).chroma),
        offset_grid,
        size_grid,
        grid_reason: match format.top_field_first {
            Some(_) => "to keep the fields in order and their chroma on its grid",
            None => "to lie on the chroma grid; --exact or --pix-fmt yuv444p frees it",
        },
    }
}

/// The grid of a format's chroma, in each field.
fn grid(format: PixFmt, input: &FrameFormat) -> Size {
    let grid = Layout::of(format).map_or(Size::ONE, |layout| layout.grid());
    Size::new(grid.width, grid.height * if input.top_field_first.is_some() { 2 } else { 1 })
}

impl Framing {
    /// `request` stands in for the one in `options`.
    pub fn choose(
        (origin, input): (&Origin<'_>, &FrameFormat),
        (request, border): (&Request, Border),
        container: &Container,
        options: &Options,
        warnings: &mut Warnings,
    ) -> Result<Framing> {
        let interlaced = input.top_field_first.is_some();
        let mut heard = Warnings::default();
        let mut storage = Storage::choose(origin, border, container, &options.output, &mut heard)?;
        let mut work = storage.work;
        let mut offset_grid = storage.offset_grid(interlaced);
        if origin.source.texture().is_some() && offset_grid != Size::ONE {
            // A texture's picture goes exactly where it is asked to, so its chroma is subsampled only once it is padded.
            work = PixFmt::known(if Traits::of(work).alpha { "rgba64le" } else { "rgb48le" });
            offset_grid = Size::ONE;
        }
        // A picture is cropped before it is converted or after, whichever has the finer grid.
        let own = grid(origin.format, input);
        let crop_grid = if own.fits_in(offset_grid) { own } else { offset_grid };
        let gridded = subject(input, offset_grid, storage.size_grid(interlaced));
        let bars = origin.video.bars.as_ref().filter(|_| request.trims());
        let frame = |whole: Subject, crop_grid, warnings: &mut Warnings| {
            let crop = crop::resolve(request, &Subject { offset_grid: crop_grid, ..whole }, bars, warnings)?;
            anyhow::Ok((crop, Geometry::resolve(request, &Subject { size: crop.size, ..whole }, warnings)?))
        };
        if !request.is_exact() {
            warnings.merge(heard);
            let (crop, geometry) = frame(gridded, crop_grid, warnings)?;
            return Ok(Framing { storage, work, crop, subject: Subject { size: crop.size, ..gridded }, geometry });
        }

        let fields = Size::new(1, if interlaced { 2 } else { 1 });
        let (crop, geometry) = frame(subject(input, fields, Size::ONE), fields, warnings)?;
        if !crop.starts_on(crop_grid) || !geometry.is_on_grids(&Subject { size: crop.size, ..gridded }) {
            heard = Warnings::default();
            storage = Storage::choose(
                origin,
                Border { full_chroma: true, ..border },
                container,
                &options.output,
                &mut heard,
            )?;
            work = without_subsampling(storage.work);
            check_exact(origin, &storage, geometry.canvas, interlaced, &mut heard)?;
        }
        warnings.merge(heard);
        let subject = Subject { size: crop.size, ..subject(input, grid(work, input), storage.size_grid(interlaced)) };
        Ok(Framing { storage, work, crop, subject, geometry })
    }
}

/// Says what `--exact` costs where the output has no format with full chroma, or why it cannot be had.
fn check_exact(
    origin: &Origin<'_>,
    storage: &Storage,
    canvas: Size,
    interlaced: bool,
    warnings: &mut Warnings,
) -> Result<()> {
    let (name, stored, grid) = (&storage.candidate.name, storage.stored, storage.size_grid(interlaced));
    if !canvas.is_multiple_of(grid) {
        return Err(usage!(
            "the canvas cannot be exactly {canvas}: {name} in {stored} stores only multiples of {grid}; ask for such a \
             size, or for another --codec or --pix-fmt"
        ));
    }
    if [stored, origin.format].into_iter().all(|format| Traits::of(format).chroma != Size::ONE) {
        let text = format!("the chroma is sampled again: the picture is off its grid, and {name} stays in {stored}");
        warnings.add(WarningCode::ChromaResampled, text);
    }
    Ok(())
}
