//! A request and the shape of a picture, to the size of the canvas and the picture's place on it.

mod canvas;
mod cells;
pub mod crop;
mod fit;
mod place;
mod sides;
#[cfg(test)]
mod tests;

use anyhow::Result;
pub use cells::Cells;

use crate::diagnostics::{Warnings, usage};
use crate::pad::expr::{Expr, Variables};
use crate::pad::limits;
use crate::pad::request::Request;
use crate::pad::units::{Ratio, Rect, Size};

/// Far over every limit, and small enough that sums and products of it cannot overflow.
const HUGE: f64 = 2e9;

/// The upright picture, and the grids that its format and codec impose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Subject {
    pub size: Size,
    /// The slices of a volume; 1 for anything flat.
    pub depth: usize,
    pub sar: Ratio,
    /// The input's chroma subsampling: `hsub` and `vsub`.
    pub subsampling: Size,
    /// What offsets must be multiples of.
    pub offset_grid: Size,
    /// What the canvas's sides must be multiples of.
    pub size_grid: Size,
    /// What the offset grid is called in warnings, with the way to be free of it.
    pub grid_reason: &'static str,
}

/// Where everything goes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Geometry {
    pub canvas: Size,
    /// A size other than the subject's means that the picture is scaled.
    pub picture: Rect,
    /// The shape of the canvas's pixels.
    pub sar: Ratio,
    /// The canvas's slices, and the one that takes the picture's first.
    pub depth: usize,
    pub z: usize,
    /// With these, `picture` has the size of the whole sheet, and the place of its first cell.
    pub cells: Option<Cells>,
}

impl Geometry {
    /// A flat canvas that the picture covers.
    pub fn whole(size: Size) -> Geometry {
        Geometry { canvas: size, picture: Rect::whole(size), sar: Ratio::ONE, depth: 1, z: 0, cells: None }
    }

    /// `subject` is the picture once it is [cropped](crop::resolve).
    pub fn resolve(request: &Request, subject: &Subject, warnings: &mut Warnings) -> Result<Geometry> {
        if let Some(cell) = request.cells {
            return cells::resolve(request, subject, cell.0, warnings);
        }
        if request.square_pixels && request.fit.is_none() && subject.sar != Ratio::ONE {
            let (steps, grid) = (subject.size.width as f64 * subject.sar.value(), subject.offset_grid.width);
            let width = (steps / grid as f64).round().clamp(1.0, HUGE) as usize * grid;
            let square = Subject { size: Size { width, ..subject.size }, sar: Ratio::ONE, ..*subject };
            return Geometry::resolve(request, &square, warnings);
        }
        let mut variables = variables(subject);
        let (depth, z) = place::along_depth(request, subject, &mut variables, warnings)?;
        let margins = margins(request, subject, &variables)?;
        let (mut asked, size, sar) = match request.fit {
            Some(fit) => {
                let sar = request.sar.map_or(Ratio::ONE, |sar| sar.0);
                let (asked, size) = fit::canvas((fit.0, sar), margins, request, subject, warnings)?;
                (variables.iw, variables.ih, variables.sar) = (size.width as f64, size.height as f64, sar.value());
                (asked, size, sar)
            }
            None => (canvas::asked(request, subject, margins, &mut variables)?, subject.size, subject.sar),
        };
        if request.multiple.is_some() || request.fit.is_some() {
            asked = canvas::round_up(asked, request.multiple, subject.size_grid);
            (variables.ow, variables.oh) = (asked.width as f64, asked.height as f64);
        }
        let canvas = check_limits(canvas::snap(asked, size, request, subject, warnings))?;
        let canvases = (asked.max(canvas), canvas);
        let picture = place::picture(request, subject, (size, margins), canvases, &mut variables, warnings)?;
        Ok(Geometry { canvas, picture, sar, depth, z, cells: None })
    }

    /// The same canvas, for a stream whose frames have become `subject`. Nothing is stretched or cut.
    pub fn place_again(&self, request: &Request, subject: &Subject) -> Result<Geometry> {
        if self.cells.is_some() {
            return Err(usage!("the sheet changes size midway, so --cells cannot follow it; pad each part alone"));
        }
        let mut room = self.canvas;
        let mut fit_margins = None;
        if let Some(fit) = request.fit {
            let margins = *fit_margins.insert(margins(request, subject, &variables(subject))?);
            let asked = Size::new(fit.0.width.min(room.width), fit.0.height.min(room.height));
            room = fit::room(asked, margins, subject.offset_grid)?;
        }
        let shape = subject.sar.value() / self.sar.value();
        let size =
            fit::largest(subject.size, shape, room, request.fit.is_some() && !request.no_upscale, subject.offset_grid);
        let placed = Subject { size, sar: self.sar, ..*subject };
        let mut variables = variables(&placed);
        let margins = fit_margins.map_or_else(|| margins(request, &placed, &variables), Ok)?;
        (variables.ow, variables.oh) = (self.canvas.width as f64, self.canvas.height as f64);
        // The caller reports the change of size as a whole.
        let unheard = &mut Warnings::default();
        let canvases = (self.canvas, self.canvas);
        let picture = place::picture(request, subject, (size, margins), canvases, &mut variables, unheard)?;
        Ok(Geometry { picture, ..*self })
    }

    /// Where the picture lies, or the first of its cells.
    pub fn first_cell(&self) -> Rect {
        Rect { size: self.cells.map_or(self.picture.size, |cells| cells.size), ..self.picture }
    }

    /// Whether it would be the same on the grids of `subject`, with no chroma shared between a scaled picture and its
    /// border.
    pub fn is_on_grids(&self, subject: &Subject) -> bool {
        let (Geometry { canvas, picture, .. }, grid) = (*self, subject.offset_grid);
        let [_, right, bottom, _] = picture.sides(canvas);
        let ends_well = (right == 0 || picture.size.width.is_multiple_of(grid.width))
            && (bottom == 0 || picture.size.height.is_multiple_of(grid.height));
        canvas.is_multiple_of(subject.size_grid)
            && picture.starts_on(grid)
            && (ends_well || picture.size == subject.size)
            && self.cells.is_none_or(|cells| cells.size.is_multiple_of(grid) && cells.pitch.is_multiple_of(grid))
    }

    /// Whether the canvas is the subject, untouched.
    pub fn changes_nothing(&self, subject: &Subject) -> bool {
        self.canvas == subject.size
            && self.picture.size == subject.size
            && self.sar == subject.sar
            && self.depth == subject.depth
    }
}

fn check_limits(canvas: Size) -> Result<Size> {
    match limits::excess(canvas) {
        Some(excess) => Err(limits::canvas_too_large(&excess)),
        None => Ok(canvas),
    }
}

/// The top, right, bottom and left margins.
fn margins(request: &Request, subject: &Subject, variables: &Variables) -> Result<[usize; 4]> {
    let whole = request.fit.map_or(subject.size, |fit| fit.0);
    sides::pixels("--margin", request.margin.as_ref(), whole, subject.offset_grid, variables)
}

fn variables(subject: &Subject) -> Variables {
    Variables {
        iw: subject.size.width as f64,
        ih: subject.size.height as f64,
        id: subject.depth as f64,
        sar: subject.sar.value(),
        hsub: subject.subsampling.width as f64,
        vsub: subject.subsampling.height as f64,
        ..Variables::UNKNOWN
    }
}

/// The value of an expression on a pass whose result may be NaN, since it is evaluated again.
fn tentative(expr: Option<&Expr>, default: f64, variables: &Variables) -> Result<f64> {
    expr.map_or(Ok(default), |expr| expr.eval(variables))
}

/// The value of an expression on its last pass.
fn settled(flag: &str, expr: Option<&Expr>, default: f64, variables: &Variables) -> Result<f64> {
    match (tentative(expr, default, variables)?, expr) {
        (value, Some(expr)) if value.is_nan() => {
            Err(usage!("{flag} '{expr}' has no value; it may rest on itself, on a later value, or on 0/0"))
        }
        (value, Some(expr)) if value.is_infinite() => {
            Err(usage!("{flag} '{expr}' is infinite; look for a division by 0"))
        }
        (value, _) => Ok(value),
    }
}
