//! The four sides of `--margin` and `--crop`, in pixels.

use anyhow::Result;

use super::{HUGE, settled};
use crate::diagnostics::usage;
use crate::pad::expr::Variables;
use crate::pad::request::{Length, Sides};
use crate::pad::units::Size;

/// The top, right, bottom and left. A percentage is of the shorter side of `whole`.
///
/// That is nobody's exact wish, so it goes to the nearest step of `grid`, and a frame stays even all round.
pub fn pixels(flag: &str, sides: Option<&Sides>, whole: Size, grid: Size, variables: &Variables) -> Result<[usize; 4]> {
    let variables = Variables { ow: f64::NAN, oh: f64::NAN, x: f64::NAN, y: f64::NAN, ..*variables };
    let (shorter, step) = (whole.width.min(whole.height) as f64, grid.width.max(grid.height) as f64);
    let mut pixels = [0; 4];
    for (side, length) in pixels.iter_mut().zip(sides.iter().flat_map(|sides| sides.0.iter())) {
        let value = match length {
            Length::Percent(percent) => (shorter * percent / 100.0 / step).round() * step,
            Length::Pixels(expr) => match settled(flag, Some(expr), 0.0, &variables)?.trunc() {
                value if value < 0.0 => {
                    return Err(usage!(
                        "{flag} '{expr}' is {value}, and a side is 0 or more; --margin adds pixels, and --crop takes \
                         them off"
                    ));
                }
                value => value,
            },
        };
        *side = value.min(HUGE) as usize;
    }
    Ok(pixels)
}
