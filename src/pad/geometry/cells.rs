//! A sheet of cells, each with a margin of its own.

use anyhow::Result;

use super::{Geometry, Subject, canvas, check_limits};
use crate::diagnostics::{Warnings, usage};
use crate::pad::request::Request;
use crate::pad::units::{Rect, Size};

/// How a sheet is taken apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cells {
    pub size: Size,
    /// A cell with its margins.
    pub pitch: Size,
}

pub fn resolve(request: &Request, subject: &Subject, cell: Size, warnings: &mut Warnings) -> Result<Geometry> {
    let (sheet, grid) = (subject.size, subject.offset_grid);
    if !sheet.is_multiple_of(cell) {
        return Err(usage!(
            "the sheet, {sheet}, does not divide into cells of {cell}; give --cells a size that divides it, or take the \
             rest off with --crop"
        ));
    }
    if !cell.is_multiple_of(grid) {
        return Err(usage!("cells of {cell} must be multiples of {grid}, {}", subject.grid_reason));
    }
    let alone = Subject { size: cell, size_grid: subject.size_grid.max(grid), ..*subject };
    let one = Geometry::resolve(&Request { cells: None, multiple: None, ..request.clone() }, &alone, warnings)?;
    let (count, pitch) = (sheet.in_blocks(cell), one.canvas);
    let all = Size::new(count.width * pitch.width, count.height * pitch.height);
    let canvas = check_limits(canvas::round_up(all, request.multiple, subject.size_grid))?;
    Ok(Geometry {
        canvas,
        picture: Rect { size: sheet, ..one.picture },
        cells: Some(Cells { size: cell, pitch }),
        ..one
    })
}
