//! The size of a scaled picture.

use super::{Subject, canvas};
use crate::diagnostics::Warnings;
use crate::pad::request::Request;
use crate::pad::units::Size;

/// The canvas for `--fit`, and the size of the picture on it.
pub fn canvas(asked: Size, request: &Request, subject: &Subject, warnings: &mut Warnings) -> (Size, Size) {
    let fit = |room| largest(subject.size, subject.sar.value(), room, !request.no_upscale, subject.offset_grid);
    if fit(asked) == subject.size || request.multiple.is_some() {
        return (asked, fit(asked));
    }
    let canvas = canvas::snap(asked, Size::ONE, request, subject, warnings);
    (canvas, fit(canvas))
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
