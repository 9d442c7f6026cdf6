//! The size of the canvas.

use anyhow::Result;

use super::{Subject, settled, tentative};
use crate::diagnostics::{WarningCode, Warnings, coded, usage};
use crate::pad::expr::Variables;
use crate::pad::request::{Margin, Multiple, Request};
use crate::pad::units::{Size, gcd};

/// Far over every limit, and small enough that sums and products of it cannot overflow.
const HUGE: f64 = 2e9;

/// The size that the flags ask for, before any grid. Sets `ow` and `oh`, which keep their fractions as in FFmpeg.
pub fn asked(request: &Request, subject: &Subject, variables: &mut Variables) -> Result<Size> {
    let input = subject.size;
    if let Some(margin) = &request.margin {
        let [top, right, bottom, left] = margins(margin, variables)?;
        let size = Size::new(input.width + left + right, input.height + top + bottom);
        (variables.ow, variables.oh) = (size.width as f64, size.height as f64);
        return Ok(size);
    }
    let or_input = |value: f64, input: f64| if value.trunc() == 0.0 { input } else { value.min(HUGE) };
    variables.ow = tentative(request.width.as_ref(), variables.iw, variables)?;
    variables.oh = or_input(settled("--height", request.height.as_ref(), variables.ih, variables)?, variables.ih);
    variables.ow = or_input(settled("--width", request.width.as_ref(), variables.iw, variables)?, variables.iw);
    let mut size = Size::new(variables.ow as usize, variables.oh as usize);
    if let (Some(aspect), true) = (request.aspect, variables.ow > 0.0 && variables.oh > 0.0) {
        let across = u128::from(aspect.0.num) * u128::from(subject.sar.den);
        let down = u128::from(aspect.0.den) * u128::from(subject.sar.num);
        let rescale =
            |side: usize, by: u128, over: u128| ((side as u128 * by + over / 2) / over).min(HUGE as u128) as usize;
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

/// The top, right, bottom and left margins in pixels.
pub fn margins(margin: &Margin, variables: &Variables) -> Result<[usize; 4]> {
    let variables = Variables { ow: f64::NAN, oh: f64::NAN, x: f64::NAN, y: f64::NAN, ..*variables };
    let mut sides = [0; 4];
    for (side, expr) in sides.iter_mut().zip(margin.0.iter()) {
        match settled("--margin", Some(expr), 0.0, &variables)?.trunc() {
            value if value < 0.0 => {
                return Err(usage!("--margin '{expr}' is {value}; a margin is 0 or more, as nothing is cropped"));
            }
            value => *side = value.min(HUGE) as usize,
        }
    }
    Ok(sides)
}

/// Applies `--multiple`, going on to a multiple that is also on the codec's grid.
pub fn round_up(size: Size, multiple: Option<Multiple>, grid: Size, variables: &mut Variables) -> Size {
    let Some(multiple) = multiple else { return size };
    let side = |side: usize, grid: usize| match multiple {
        Multiple::PowerOfTwo => side.max(grid).next_power_of_two(),
        Multiple::Of(step) => side.next_multiple_of(step * grid / gcd(step as u64, grid as u64) as usize),
    };
    let size = Size::new(side(size.width, grid.width), side(size.height, grid.height));
    (variables.ow, variables.oh) = (size.width as f64, size.height as f64);
    size
}

/// Moves each side to the codec's grid: down, or up where `picture` would no longer fit.
pub fn snap(asked: Size, picture: Size, request: &Request, subject: &Subject, warnings: &mut Warnings) -> Size {
    let mut side = |name: &str, asked: usize, needed: usize, grid: usize, given: bool| {
        let side = (asked - asked % grid).max(needed.next_multiple_of(grid));
        // A side that --aspect worked out is nobody's exact wish.
        if side != asked && (given || request.aspect.is_none() || asked == needed) {
            warnings.add(
                WarningCode::SizeRounded,
                format!(
                    "{name} {asked} became {side}: the output codec stores only multiples of {grid} in this format"
                ),
            );
        }
        side
    };
    Size::new(
        side("width", asked.width, picture.width, subject.size_grid.width, request.width.is_some()),
        side("height", asked.height, picture.height, subject.size_grid.height, request.height.is_some()),
    )
}
