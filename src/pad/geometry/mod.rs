//! A request and the shape of a picture, to the size of the canvas and the picture's place on it.

mod canvas;
mod fit;
mod place;
#[cfg(test)]
mod tests;

use anyhow::Result;

use crate::diagnostics::{Warnings, coded, usage};
use crate::pad::expr::{Expr, Variables};
use crate::pad::limits;
use crate::pad::request::Request;
use crate::pad::units::{Ratio, Rect, Size};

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
}

impl Geometry {
    /// A flat canvas that the picture covers.
    pub fn whole(size: Size) -> Geometry {
        Geometry { canvas: size, picture: Rect::whole(size), sar: Ratio::ONE, depth: 1, z: 0 }
    }

    pub fn resolve(request: &Request, subject: &Subject, warnings: &mut Warnings) -> Result<Geometry> {
        let mut variables = variables(subject);
        let (depth, z) = place::along_depth(request, subject, &mut variables, warnings)?;
        let (asked, size, sar) = match request.fit {
            Some(fit) => {
                let (asked, size) = fit::canvas(fit.0, request, subject, warnings);
                (variables.iw, variables.ih, variables.sar) = (size.width as f64, size.height as f64, 1.0);
                (variables.ow, variables.oh) = (asked.width as f64, asked.height as f64);
                (asked, size, Ratio::ONE)
            }
            None => (canvas::asked(request, subject, &mut variables)?, subject.size, subject.sar),
        };
        let asked = canvas::round_up(asked, request.multiple, subject.size_grid, &mut variables);
        let canvas = canvas::snap(asked, size, request, subject, warnings);
        if let Some(excess) = limits::excess(canvas) {
            return Err(coded!(CanvasTooLarge, "a canvas of {excess}; ask for a smaller one"));
        }
        let picture = place::picture(request, subject, size, asked.max(canvas), canvas, &mut variables, warnings)?;
        Ok(Geometry { canvas, picture, sar, depth, z })
    }

    /// The same canvas, for a stream whose frames have become `subject`. Nothing is stretched or cut.
    pub fn place_again(&self, request: &Request, subject: &Subject) -> Result<Geometry> {
        let room = request.fit.map_or(self.canvas, |fit| {
            Size::new(fit.0.width.min(self.canvas.width), fit.0.height.min(self.canvas.height))
        });
        let shape = subject.sar.value() / self.sar.value();
        let size =
            fit::largest(subject.size, shape, room, request.fit.is_some() && !request.no_upscale, subject.offset_grid);
        let mut variables = variables(&Subject { size, sar: self.sar, ..*subject });
        (variables.ow, variables.oh) = (self.canvas.width as f64, self.canvas.height as f64);
        // The caller reports the change of size as a whole.
        let unheard = &mut Warnings::default();
        let picture = place::picture(request, subject, size, self.canvas, self.canvas, &mut variables, unheard)?;
        Ok(Geometry { picture, ..*self })
    }

    /// Whether the canvas is the subject, untouched.
    pub fn changes_nothing(&self, subject: &Subject) -> bool {
        self.canvas == subject.size
            && self.picture.size == subject.size
            && self.sar == subject.sar
            && self.depth == subject.depth
    }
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
