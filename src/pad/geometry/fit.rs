//! The size of a scaled picture.

use anyhow::Result;

use super::{Subject, canvas};
use crate::diagnostics::{Warnings, coded};
use crate::pad::request::Request;
use crate::pad::units::{Ratio, Rect, Size};

/// The canvas for `--fit`, whose pixels have the shape `sar`, and the size of the picture on it.
pub fn canvas(
    (asked, sar): (Size, Ratio),
    margins: [usize; 4],
    request: &Request,
    subject: &Subject,
    warnings: &mut Warnings,
) -> Result<(Size, Size)> {
    let (shape, grid) = (subject.sar.value() / sar.value(), subject.offset_grid);
    let fit =
        |canvas| anyhow::Ok(largest(subject.size, shape, room(canvas, margins, grid)?, !request.no_upscale, grid));
    if fit(asked)? == subject.size || request.multiple.is_some() {
        return Ok((asked, fit(asked)?));
    }
    let canvas = canvas::snap(asked, Size::ONE, request, subject, warnings);
    Ok((canvas, fit(canvas)?))
}

/// What the `margins` leave of `canvas`. A side that has a margin after it ends on `grid`.
pub fn room(canvas: Size, [top, right, bottom, left]: [usize; 4], grid: Size) -> Result<Size> {
    let Some(Rect { size, .. }) = Rect::cropped(canvas, [left, top, right, bottom]) else {
        return Err(coded!(
            CanvasTooSmall,
            "--margin {top},{right},{bottom},{left} leaves no room in {canvas}; give a smaller margin, or a larger --fit"
        ));
    };
    let side =
        |side: usize, after: usize, grid: usize| if after > 0 && side > grid { side - side % grid } else { side };
    Ok(Size::new(side(size.width, right, grid.width), side(size.height, bottom, grid.height)))
}

/// The largest size within `room` that shows `size` undistorted, when its pixels are `shape` times as wide as the room's.
///
/// A scaled side that stops short of the room ends on `grid`, so that no chroma sample is shared with the border.
pub fn largest(size: Size, shape: f64, room: Size, upscale: bool, grid: Size) -> Size {
    let (width, height) = (size.width as f64 * shape, size.height as f64);
    let scale = (room.width as f64 / width).min(room.height as f64 / height);
    let scale = if upscale { scale } else { scale.min(1.0) };
    let (width, height) = (width * scale, height * scale);
    if Size::new(width.round() as usize, height.round() as usize) == size {
        return size;
    }
    let side = |exact: f64, room: usize, grid: usize| match exact.round() as usize {
        rounded if rounded >= room => room,
        _ => {
            let steps = exact / grid as f64;
            // Halfway between two sizes, the one that leaves equal bars wins.
            let down = steps.fract() == 0.5 && (room - steps as usize * grid).is_multiple_of(2 * grid);
            (if down { steps.floor() } else { steps.round() }.max(1.0) as usize * grid).min(room)
        }
    };
    Size::new(side(width, room.width, grid.width), side(height, room.height, grid.height))
}
