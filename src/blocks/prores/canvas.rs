//! Puts one picture of the canvas together, from slices that are kept, new, or all border.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use super::frame::MACROBLOCK;
use super::layout::{Layout, Origin};
use super::picture::Picture;
use super::regroup::{Regrouper, Row};
use super::{Refusal, slice};

pub struct Canvas<'a> {
    pub slice_width: usize,
    source: &'a Picture<'a>,
    spans: Vec<Range<usize>>,
    height: usize,
    top: usize,
    rows: Vec<Row>,
    /// Slices of border 1, 2, 4 and 8 macroblocks wide. Those of the last row have alpha only for the lines in the frame.
    bars: [Vec<u8>; 4],
    last_bars: [Vec<u8>; 4],
}

impl<'a> Canvas<'a> {
    pub fn new(layout: &Layout<'a>) -> Result<Self, Refusal> {
        let (source, height, slice_width) = (layout.source, layout.canvas.height, layout.slice_width());
        let spans: Vec<_> = slice::spans(layout.canvas.width, slice_width).collect();
        // Rows that only keep their slices are not worth waking a thread for.
        let regroups = spans.iter().any(|span| matches!(layout.origin(0, span), Origin::New(_)));
        let rows = (0..source.rows()).into_par_iter().with_min_len(if regroups { 2 } else { source.rows() });
        let rows = rows.map_init(Regrouper::default, |regrouper, row| regrouper.row(layout, &spans, row));
        // The first refusal in the picture's order, whichever thread met one first.
        let rows = rows.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
        let bars = |lines| from_fn(|log| layout.border.slice(layout.header, 1 << log, lines));
        let (bars, last_bars) = (bars(MACROBLOCK), bars(layout.canvas_lines(height - 1)));
        Ok(Canvas { slice_width, source, spans, height, top: layout.top, rows, bars, last_bars })
    }

    pub fn slices(&self) -> Vec<&[u8]> {
        let mut slices = Vec::with_capacity(self.spans.len() * self.height);
        for canvas_row in 0..self.height {
            let bars = if canvas_row + 1 == self.height { &self.last_bars } else { &self.bars };
            let bar = |span: &Range<usize>| &bars[span.len().ilog2() as usize][..];
            let Some(index) = canvas_row.checked_sub(self.top).filter(|index| *index < self.rows.len()) else {
                slices.extend(self.spans.iter().map(bar));
                continue;
            };
            let row = &self.rows[index];
            let (mut bytes, mut sizes) = (&row.bytes[..], row.sizes.iter());
            slices.extend(self.spans.iter().zip(&row.origins).filter_map(|(span, origin)| match origin {
                Origin::Border => Some(bar(span)),
                Origin::Kept(slice) => Some(self.source.row(index)[*slice].bytes),
                Origin::New(_) => bytes.split_off(..*sizes.next()?),
            }));
        }
        slices
    }
}
