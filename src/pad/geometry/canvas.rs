//! The size of the canvas.

use anyhow::Result;

use super::{HUGE, Subject, settled, tentative};
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::pad::expr::Variables;
use crate::pad::request::{Multiple, Request};
use crate::pad::units::{Size, gcd};

/// The size that the flags ask for, before any grid. Sets `ow` and `oh`, which keep their fractions as in FFmpeg.
pub fn asked(request: &Request, subject: &Subject, margins: [usize; 4], variables: &mut Variables) -> Result<Size> {
    let [top, right, bottom, left] = margins;
    let input = Size::new(subject.size.width + left + right, subject.size.height + top + bottom);
    let (across, down) = (input.width as f64, input.height as f64);
    let or_input = |value: f64, input: f64| if value.trunc() == 0.0 { input } else { value.min(HUGE.max(input)) };
    variables.ow = tentative(request.width.as_ref(), across, variables)?;
    variables.oh = or_input(settled("--height", request.height.as_ref(), down, variables)?, down);
    variables.ow = or_input(settled("--width", request.width.as_ref(), across, variables)?, across);
    let mut size = Size::new(variables.ow as usize, variables.oh as usize);
    if let (Some(aspect), true) = (request.aspect, variables.ow > 0.0 && variables.oh > 0.0) {
        let across = u128::from(aspect.0.num) * u128::from(subject.sar.den);
        let down = u128::from(aspect.0.den) * u128::from(subject.sar.num);
        let rescale =
            |side: usize, by: u128, over: u128| ((side as u128 * by + over / 2) / over).min(4 * HUGE as u128) as usize;
        if size.height < rescale(size.width, down, across) {
            size.height = rescale(size.width, down, across);
            variables.oh = size.height as f64;
        } else {
            // Rounding twice can land a pixel short of the picture, and the aspect only ever grows a side.
            size.width = rescale(size.height, across, down).max(size.width.min(input.width));
            variables.ow = size.width as f64;
        }
    }
    if !input.fits_in(size) {
        let (width, height) = (variables.ow.trunc(), variables.oh.trunc());
        let example = if width > 0.0 && height > 0.0 { format!("{width}x{height}") } else { "WxH".to_owned() };
        return Err(coded!(
            CanvasTooSmall,
            "the canvas, {width}x{height}, is smaller than the picture, {input}; ask for a larger canvas, \
             or scale the picture into it with --fit {example}"
        ));
    }
    Ok(size)
}

/// Applies `--multiple`, going on to a multiple that is also on the codec's grid.
pub fn round_up(size: Size, multiple: Option<Multiple>, grid: Size) -> Size {
    let Some(multiple) = multiple else { return size };
    let side = |side: usize, grid: usize| match multiple {
        Multiple::PowerOfTwo => side.max(grid).next_power_of_two(),
        Multiple::Of(step) => side.next_multiple_of(step * grid / gcd(step as u64, grid as u64) as usize),
    };
    Size::new(side(size.width, grid.width), side(size.height, grid.height))
}

/// Moves each side to the codec's grid: down, or up where `picture` would no longer fit.
pub fn snap(asked: Size, picture: Size, request: &Request, subject: &Subject, warnings: &mut Warnings) -> Size {
    let mut side = |name: &str, asked: usize, needed: usize, grid: usize, given: bool| {
        let side = (asked - asked % grid).max(needed.next_multiple_of(grid));
        // A side that --aspect worked out is nobody's exact wish.
        if side != asked && (given || request.aspect.is_none() || asked == needed) {
            let way_out = if subject.offset_grid == Size::ONE { "" } else { "; --exact changes the format instead" };
            let cause = format!("the output codec stores only multiples of {grid} in this format{way_out}");
            warnings.add(WarningCode::SizeRounded, format!("{name} {asked} became {side}: {cause}"));
        }
        side
    };
    Size::new(
        side("width", asked.width, picture.width, subject.size_grid.width, request.width.is_some()),
        side("height", asked.height, picture.height, subject.size_grid.height, request.height.is_some()),
    )
}
