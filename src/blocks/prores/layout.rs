//! Where one picture's slices fall on the canvas, and what each slice of the canvas is made of.

use std::ops::Range;

use super::Placement;
use super::border::Border;
use super::frame::{Field, Header, MACROBLOCK};
use super::picture::Picture;
use super::slice;
use crate::pad::units::{Size, gcd};

/// About what one more slice costs, in bytes: its size, its header, and a fresh start for each component.
const SLICE_COST: f32 = 12.0;
/// About how much a slice grows each time that its levels are doubled.
const DOUBLING_COST: f32 = 0.27;
/// What a narrower slice must shrink a picture to, as the source's width is the one that decoders are used to.
const WORTHWHILE: f32 = 0.97;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Border,
    /// This slice of the source's row, untouched.
    Kept(usize),
    /// Levels from the source, regrouped at this scale.
    New(u32),
}

/// Columns are the canvas's macroblocks, and rows are the source's.
pub struct Layout<'a> {
    pub header: &'a Header<'a>,
    pub border: &'a Border,
    pub source: &'a Picture<'a>,
    /// The canvas, in macroblocks.
    pub canvas: Size,
    /// The columns that the source covers.
    pub columns: Range<usize>,
    /// The canvas's rows above the source.
    pub top: usize,
    /// The source's samples that stay: those in its frame, and those that the canvas's own edge hides.
    pub kept: Size,
    source_lines: usize,
    canvas_lines: usize,
    /// For each of the source's macroblocks in a row, its slice.
    owners: Vec<usize>,
}

impl<'a> Layout<'a> {
    pub fn new(
        header: &'a Header<'a>,
        border: &'a Border,
        source: &'a Picture<'a>,
        field: Field,
        placement: &Placement,
    ) -> Self {
        let Placement { canvas, picture, .. } = *placement;
        let (left, top) = (picture.x / MACROBLOCK, picture.y / header.grid().height);
        let (source_lines, canvas_lines) = (field.share(picture.size.height), field.share(canvas.height));
        let kept = |before: usize, side: usize, whole: usize| {
            if before * MACROBLOCK + side == whole { side.next_multiple_of(MACROBLOCK) } else { side }
        };
        let owners: Vec<_> =
            source.spans.iter().enumerate().flat_map(|(index, span)| span.clone().map(move |_| index)).collect();
        Layout {
            header,
            border,
            source,
            canvas: canvas.in_blocks(header.grid()),
            columns: left..left + owners.len(),
            top,
            kept: Size::new(kept(left, picture.size.width, canvas.width), kept(top, source_lines, canvas_lines)),
            source_lines,
            canvas_lines,
            owners,
        }
    }

    /// The lines of one of the source's rows that are in its frame.
    pub fn source_lines(&self, row: usize) -> usize {
        (self.source_lines - row * MACROBLOCK).min(MACROBLOCK)
    }

    /// The same for a row of the canvas.
    pub fn canvas_lines(&self, canvas_row: usize) -> usize {
        (self.canvas_lines - canvas_row * MACROBLOCK).min(MACROBLOCK)
    }

    /// The columns of a slice of the source.
    pub fn span(&self, index: usize) -> Range<usize> {
        let span = &self.source.spans[index];
        self.columns.start + span.start..self.columns.start + span.end
    }

    /// The part of `span` that the source covers, in its own macroblocks.
    fn covered(&self, span: &Range<usize>) -> Range<usize> {
        let own = |column: usize| column.clamp(self.columns.start, self.columns.end) - self.columns.start;
        own(span.start)..own(span.end)
    }

    /// Whether a slice has anything but samples that stay.
    pub fn has_border(&self, row: usize, span: &Range<usize>) -> bool {
        let covered = self.covered(span);
        covered.len() < span.len() || !Size::new(covered.end * MACROBLOCK, (row + 1) * MACROBLOCK).fits_in(self.kept)
    }

    pub fn origin(&self, row: usize, span: &Range<usize>) -> Origin {
        let covered = self.covered(span);
        if covered.is_empty() {
            return Origin::Border;
        }
        let (first, last) = (self.owners[covered.start], self.owners[covered.end - 1]);
        let has_border = self.has_border(row, span);
        if !has_border && self.span(first) == *span {
            return Origin::Kept(first);
        }
        // A block of 4:2:2 chroma is as wide as its macroblock.
        let block_width = if self.header.full_chroma { 8 } else { MACROBLOCK };
        let cuts_a_block = covered.end * MACROBLOCK > self.kept.width && !self.kept.width.is_multiple_of(block_width)
            || (row + 1) * MACROBLOCK > self.kept.height && !self.kept.height.is_multiple_of(8);
        if cuts_a_block {
            return Origin::New(1);
        }
        // Decoders use only the product of level and scale, so a divisor of the scales changes no sample.
        let slices = &self.source.row(row)[first..=last];
        let common = slices.iter().fold(0, |common, slice| gcd(slice.scale.into(), common)) as u32;
        let suits = |scale: &u32| {
            common.is_multiple_of(*scale) && slice::is_scale(*scale) && (!has_border || self.border.suits(*scale))
        };
        Origin::New((1..=common).rev().find(suits).unwrap_or(1))
    }

    /// The source's, unless its slices are split anyway, and narrower ones make a smaller picture by keeping their scales.
    pub fn slice_width(&self) -> usize {
        let own = self.source.slice_width;
        if self.columns.start.is_multiple_of(own) {
            return own;
        }
        let countable = |width: &usize| slice::spans(self.canvas.width, *width).count() * self.canvas.height < 1 << 16;
        let narrower = (0..own.ilog2()).map(|log| 1 << log).filter(countable).map(|width| (width, self.cost(width)));
        let choices = narrower.chain([(own, self.cost(own) * WORTHWHILE)]);
        choices.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(own, |(width, _)| width)
    }

    /// An estimate of the picture's bytes, from some of its rows.
    fn cost(&self, width: usize) -> f32 {
        let rows = (0..self.source.rows()).step_by(self.source.rows().div_ceil(12));
        let sampled = rows.len();
        let mut bytes = 0.0;
        for row in rows {
            for span in slice::spans(self.canvas.width, width) {
                let origin = self.origin(row, &span);
                for owner in &self.owners[self.covered(&span)] {
                    let slice = &self.source.row(row)[*owner];
                    let doublings = match origin {
                        Origin::New(scale) if scale != slice.scale => (slice.scale as f32 / scale as f32).log2(),
                        _ => 0.0,
                    };
                    let levels = slice.bytes.len() - slice.components[3].len();
                    let grown = slice.bytes.len() as f32 + levels as f32 * DOUBLING_COST * doublings;
                    bytes += grown / self.source.spans[*owner].len() as f32;
                }
            }
        }
        let slices = slice::spans(self.canvas.width, width).count() * self.canvas.height;
        bytes * self.source.rows() as f32 / sampled as f32 + slices as f32 * SLICE_COST
    }
}
