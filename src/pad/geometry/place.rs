//! The picture's place on the canvas.

use anyhow::Result;

use super::{Subject, canvas, settled, tentative};
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::pad::expr::Variables;
use crate::pad::limits;
use crate::pad::request::{Anchor, Request};
use crate::pad::units::{Rect, Size};

/// Places a picture of `size`. Offsets are judged against the `asked` canvas, as FFmpeg does before it rounds.
pub fn picture(
    request: &Request,
    subject: &Subject,
    size: Size,
    asked: Size,
    canvas: Size,
    variables: &mut Variables,
    warnings: &mut Warnings,
) -> Result<Rect> {
    let (room_x, room_y) = (asked.width - size.width, asked.height - size.height);
    let (x, y) = if let Some(Anchor(across, down)) = request.anchor {
        (Offset::Ours(room_x * across / 2), Offset::Ours(room_y * down / 2))
    } else if let Some(margin) = &request.margin {
        let [top, _, _, left] = canvas::margins(margin, variables)?;
        (offset("x", left as f64, room_x, warnings), offset("y", top as f64, room_y, warnings))
    } else {
        let default = if request.fit.is_some() { -1.0 } else { 0.0 };
        variables.x = tentative(request.x.as_ref(), default, variables)?;
        variables.y = settled("-y", request.y.as_ref(), default, variables)?;
        variables.x = settled("-x", request.x.as_ref(), default, variables)?;
        (offset("x", variables.x, room_x, warnings), offset("y", variables.y, room_y, warnings))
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
    let (Offset::Given(z) | Offset::Ours(z)) = offset("z", z, depth as usize - subject.depth, warnings);
    Ok((depth as usize, z))
}

#[derive(Clone, Copy)]
enum Offset {
    /// The user's own number: a change to it earns a warning.
    Given(usize),
    Ours(usize),
}

fn offset(name: &str, value: f64, room: usize, warnings: &mut Warnings) -> Offset {
    let value = value.trunc();
    if (0.0..=room as f64).contains(&value) {
        return Offset::Given(value as usize);
    }
    if value > 0.0 {
        warnings.add(
            WarningCode::OffsetCentered,
            format!("{name} {value} would push the picture off the canvas, so it is centred, near {}", room / 2),
        );
    }
    Offset::Ours(room / 2)
}
