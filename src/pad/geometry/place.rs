//! The picture's place on the canvas.

use anyhow::Result;

use super::{Subject, settled, tentative};
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::pad::expr::Variables;
use crate::pad::limits;
use crate::pad::request::{Anchor, Request};
use crate::pad::units::{Rect, Size};

/// Places a picture of `size` within its `margins`. Offsets are judged against the `asked` canvas, as FFmpeg does before
/// it rounds.
pub fn picture(
    request: &Request,
    subject: &Subject,
    (size, margins): (Size, [usize; 4]),
    (asked, canvas): (Size, Size),
    variables: &mut Variables,
    warnings: &mut Warnings,
) -> Result<Rect> {
    let [top, right, bottom, left] = margins;
    let across = Room { pixels: asked.width - size.width, margins: (left, right) };
    let down = Room { pixels: asked.height - size.height, margins: (top, bottom) };
    let has_spare_room = request.fit.is_some() || request.aspect.is_some();
    let (x, y) = if let Some(Anchor(x, y)) = request.anchor {
        (across.anchored(x), down.anchored(y))
    } else if request.margin.is_some() && !has_spare_room {
        (offset("x", left as f64, across, warnings), offset("y", top as f64, down, warnings))
    } else {
        let default = if request.fit.is_some() || request.margin.is_some() { -1.0 } else { 0.0 };
        variables.x = tentative(request.x.as_ref(), default, variables)?;
        variables.y = settled("-y", request.y.as_ref(), default, variables)?;
        variables.x = settled("-x", request.x.as_ref(), default, variables)?;
        (offset("x", variables.x, across, warnings), offset("y", variables.y, down, warnings))
    };
    let mut snap = |name: &str, offset: Offset, room: usize, grid: usize| {
        let (Offset::Given(wanted) | Offset::Ours(wanted)) = offset;
        let snapped = wanted.min(room) / grid * grid;
        if snapped != wanted && matches!(offset, Offset::Given(_)) {
            let reason = if snapped + grid > wanted { subject.grid_reason } else { "to stay on the canvas" };
            warnings.add(WarningCode::OffsetRounded, format!("{name} {wanted} became {snapped}, {reason}"));
        }
        snapped
    };
    Ok(Rect {
        x: snap("x", x, canvas.width - size.width, subject.offset_grid.width),
        y: snap("y", y, canvas.height - size.height, subject.offset_grid.height),
        size,
    })
}

/// The slices of the canvas, and the place of the picture's first. Sets `od`.
pub fn along_depth(
    request: &Request,
    subject: &Subject,
    variables: &mut Variables,
    warnings: &mut Warnings,
) -> Result<(usize, usize)> {
    let depth = match settled("--depth", request.depth.as_ref(), variables.id, variables)?.trunc() {
        0.0 => variables.id,
        depth => depth,
    };
    if depth < variables.id || depth > limits::DEPTH as f64 {
        return Err(usage!(
            "--depth is {depth}; it must be from the volume's own {} to {}",
            subject.depth,
            limits::DEPTH
        ));
    }
    variables.od = depth;
    let z = settled("-z", request.z.as_ref(), 0.0, variables)?;
    let room = Room { pixels: depth as usize - subject.depth, margins: (0, 0) };
    let (Offset::Given(z) | Offset::Ours(z)) = offset("z", z, room, warnings);
    Ok((depth as usize, z))
}

#[derive(Clone, Copy)]
enum Offset {
    /// The user's own number: a change to it earns a warning.
    Given(usize),
    Ours(usize),
}

/// What the picture leaves of one side of the canvas, and how much of that the margins before and after it take.
#[derive(Clone, Copy)]
struct Room {
    pixels: usize,
    margins: (usize, usize),
}

impl Room {
    /// The offset that has so many `halves` of what the margins leave before it.
    fn anchored(self, halves: usize) -> Offset {
        let (before, after) = self.margins;
        match self.pixels.checked_sub(before + after) {
            Some(0) if before > 0 => Offset::Given(before),
            Some(spare) => Offset::Ours(before + spare * halves / 2),
            None => Offset::Ours(self.pixels * halves / 2),
        }
    }
}

fn offset(name: &str, value: f64, room: Room, warnings: &mut Warnings) -> Offset {
    let value = value.trunc();
    if (0.0..=room.pixels as f64).contains(&value) {
        return Offset::Given(value as usize);
    }
    let centered @ (Offset::Given(center) | Offset::Ours(center)) = room.anchored(1);
    if value > 0.0 {
        warnings.add(
            WarningCode::OffsetCentered,
            format!("{name} {value} would push the picture off the canvas, so it is centred, near {center}"),
        );
    }
    centered
}
