//! What `--crop` and `--trim` leave of the picture.

use std::ops::Range;

use anyhow::Result;

use super::{Subject, sides, variables};
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::pad::request::Request;
use crate::pad::units::{Rect, Size};

/// How a bar meets the picture.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Rim {
    /// Along a line.
    #[default]
    Sharp,
    /// In a blend, so that nobody can say which line is the first.
    Soft,
    /// It flows around shapes, so some of it stays in any case.
    Ragged,
}

/// The bars that `--trim` has found. Sides are the top, right, bottom and left.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bars {
    /// Where they were looked for, and what lies between them.
    pub window: Rect,
    pub picture: Rect,
    pub rims: [Rim; 4],
    /// The outer lines of each that nothing of the picture has reached, not even its noise.
    pub plain: [usize; 4],
}

impl Bars {
    /// The bars that two pictures of one size both have.
    pub fn shared_with(&self, other: &Bars) -> Bars {
        let (a, b) = (self.picture, other.picture);
        let columns = a.x.min(b.x)..a.columns().end.max(b.columns().end);
        let picture = Rect::of_spans(columns, a.y.min(b.y)..a.rows().end.max(b.rows().end));
        Bars { picture, plain: std::array::from_fn(|side| self.plain[side].min(other.plain[side])), ..*self }
    }
}

/// What `--crop` alone leaves, with percentages on `grid`.
pub fn window(request: &Request, subject: &Subject, grid: Size) -> Result<Rect> {
    let size = subject.size;
    let [top, right, bottom, left] = sides::pixels("--crop", request.crop.as_ref(), size, grid, &variables(subject))?;
    Rect::cropped(size, [left, top, right, bottom])
        .ok_or_else(|| usage!("--crop {top},{right},{bottom},{left} leaves nothing of {size}; take less off"))
}

/// The part of `subject` that is padded. It starts on the offset grid.
///
/// To get there, `--crop` takes less off, so that it loses nothing, and `--trim` takes more, so that a straight bar leaves
/// no line.
pub fn resolve(request: &Request, subject: &Subject, bars: Option<&Bars>, warnings: &mut Warnings) -> Result<Rect> {
    let asked = window(request, subject, subject.offset_grid)?;
    let (found, rims) = bars.map_or((asked, [Rim::Sharp; 4]), |bars| (bars.picture, bars.rims));
    let window = bars.map_or(asked, |bars| bars.window);
    // With no border to take up the odd line, the codec's grid would put one there.
    let size_grid = if request.sets_canvas() { Size::ONE } else { subject.size_grid };
    let across = Axis {
        asked: asked.columns(),
        window: window.columns(),
        found: found.columns(),
        rims: (rims[3], rims[1]),
        length: subject.size.width,
        grids: (subject.offset_grid.width, size_grid.width),
    };
    let down = Axis {
        asked: asked.rows(),
        window: window.rows(),
        found: found.rows(),
        rims: (rims[0], rims[2]),
        length: subject.size.height,
        grids: (subject.offset_grid.height, size_grid.height),
    };
    let crop = Rect::of_spans(across.on_grid(), down.on_grid());
    let wanted = Rect::of_spans(across.wanted(), down.wanted());
    let (old, new) = (wanted.sides(subject.size), crop.sides(subject.size));
    for (index, name) in ["top", "right", "bottom", "left"].into_iter().enumerate() {
        if old[index] != new[index] && rims[index] == Rim::Sharp {
            let text = format!("the {name} crop of {} became {}, {}", old[index], new[index], subject.grid_reason);
            warnings.add(WarningCode::CropRounded, text);
        }
    }
    Ok(crop)
}

struct Axis {
    asked: Range<usize>,
    window: Range<usize>,
    found: Range<usize>,
    rims: (Rim, Rim),
    length: usize,
    /// For the start, and for the length.
    grids: (usize, usize),
}

impl Axis {
    fn has_bars(&self) -> (bool, bool) {
        (self.found.start > self.window.start, self.found.end < self.window.end)
    }

    fn wanted(&self) -> Range<usize> {
        let (before, after) = self.has_bars();
        let start = if before { self.found.start } else { self.asked.start };
        let end = if after { self.found.end } else { self.asked.end };
        if start < end { start..end } else { self.asked.clone() }
    }

    fn on_grid(&self) -> Range<usize> {
        let (Range { start, end }, (before, after)) = (self.wanted(), self.has_bars());
        if (start, end) == (0, self.length) {
            return start..end;
        }
        let (before, after) = (before && self.rims.0 != Rim::Ragged, after && self.rims.1 != Rim::Ragged);
        let (earlier, later) = (start - start % self.grids.0, start.next_multiple_of(self.grids.0));
        let start = if before && later < end { later } else { earlier };
        let (shorter, longer) =
            (end - (end - start) % self.grids.1, start + (end - start).next_multiple_of(self.grids.1));
        match after {
            true if shorter > start => start..shorter,
            _ if longer <= self.length => start..longer,
            _ => start..end,
        }
    }
}
