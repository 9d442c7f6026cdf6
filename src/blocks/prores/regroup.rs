//! Makes the new slices of a row from the levels of the source's.

use std::ops::Range;

use super::frame::MACROBLOCK;
use super::layout::{Layout, Origin};
use super::levels::{Levels, MAX_BLOCKS, Slot};
use super::{Refusal, alpha, edge, slice, unfit};
use crate::pad::units::Size;

/// One row of the canvas, where the source is.
pub struct Row {
    pub origins: Vec<Origin>,
    /// The new slices, and the size of each.
    pub bytes: Vec<u8>,
    pub sizes: Vec<usize>,
}

/// Memory that serves row after row.
#[derive(Default)]
pub struct Regrouper {
    levels: [Levels; 3],
    /// For each column, the columns and the scale of its new slice.
    homes: Vec<Option<(Range<usize>, u32)>>,
    /// The lines of the whole row, and of one slice.
    row_alpha: Vec<u16>,
    slice_alpha: Vec<u16>,
    room: Vec<u8>,
}

impl Regrouper {
    pub fn row(&mut self, layout: &Layout, spans: &[Range<usize>], row: usize) -> Result<Row, Refusal> {
        let origins: Vec<_> = spans.iter().map(|span| layout.origin(row, span)).collect();
        let (mut bytes, mut sizes) = (Vec::new(), Vec::new());
        let new = spans.iter().zip(&origins).filter_map(|(span, origin)| match origin {
            Origin::New(scale) => Some((span, *scale)),
            _ => None,
        });
        if new.clone().next().is_some() {
            self.reset(layout);
            for (span, scale) in new.clone() {
                self.homes[span.clone()].fill(Some((span.clone(), scale)));
            }
            bytes.reserve(2 * self.read(layout, row)?);
            for (span, scale) in new {
                if layout.has_border(row, span) {
                    (0..3).for_each(|component| self.paint(layout, row, span, scale, component));
                }
                let slice = self.write(layout, row, span, scale);
                sizes.push(slice.len());
                bytes.extend_from_slice(slice);
            }
        }
        Ok(Row { origins, bytes, sizes })
    }

    fn reset(&mut self, layout: &Layout) {
        let columns = layout.canvas.width;
        for (component, levels) in self.levels.iter_mut().enumerate() {
            levels.reset(columns * layout.header.blocks(component));
        }
        self.homes.clear();
        self.homes.resize(columns, None);
        if layout.header.alpha_depth.is_some() {
            self.row_alpha.clear();
            self.row_alpha.resize(columns * MACROBLOCK * MACROBLOCK, layout.border.alpha);
        }
        self.room.resize(slice::ROOM, 0);
    }

    /// Reads the source's slices that are not kept. Returns their bytes.
    fn read(&mut self, layout: &Layout, row: usize) -> Result<usize, Refusal> {
        let mut total = 0;
        for (index, slice) in layout.source.row(row).iter().enumerate() {
            let span = layout.span(index);
            if self.homes[span.start].is_none() {
                continue;
            }
            let count = layout.header.components();
            if slice.components[1..count].iter().any(|bytes| bytes.is_empty()) {
                return Err(unfit("a ProRes slice leaves out a component"));
            }
            let mut slots = [Slot::default(); MAX_BLOCKS];
            for (component, levels) in self.levels.iter_mut().enumerate() {
                let blocks = layout.header.blocks(component);
                let homes = span.clone().zip(self.homes[span.clone()].iter().flatten());
                for (slots, (column, (home, scale))) in slots.chunks_exact_mut(blocks).zip(homes) {
                    let gain = slice.scale / scale;
                    for (block, slot) in slots.iter_mut().enumerate() {
                        *slot = Slot { gain, ..slot_of(home, column, blocks, block) };
                    }
                }
                levels.read(slice.components[component], &slots[..span.len() * blocks])?;
            }
            if let Some(depth) = layout.header.alpha_depth {
                let (left, width) = (span.start * MACROBLOCK, span.len() * MACROBLOCK);
                self.slice_alpha.resize(width * layout.source_lines(row), 0);
                alpha::read(slice.components[3], depth, &mut self.slice_alpha)?;
                let kept = width.min(layout.columns.start * MACROBLOCK + layout.kept.width - left);
                let lines = self.row_alpha.chunks_exact_mut(layout.canvas.width * MACROBLOCK);
                for (to, from) in lines.zip(self.slice_alpha.chunks_exact(width)) {
                    to[left..][..kept].copy_from_slice(&from[..kept]);
                }
            }
            total += slice.bytes.len();
        }
        Ok(total)
    }

    /// Puts the border into the blocks of a new slice that the picture does not fill.
    fn paint(&mut self, layout: &Layout, row: usize, span: &Range<usize>, scale: u32, component: usize) {
        let (levels, blocks) = (&mut self.levels[component], layout.header.blocks(component));
        let mut flat = [0; 64];
        flat[0] = layout.border.dc(component, scale);
        let across = blocks / 2;
        let kept_width = layout.kept.width.div_ceil(2 / across);
        for (column, block) in span.clone().flat_map(|column| (0..blocks).map(move |block| (column, block))) {
            let slot = slot_of(span, column, blocks, block);
            if !layout.columns.contains(&column) {
                levels.set_dc(slot, flat[0]);
                continue;
            }
            // Luma goes across a macroblock first, and chroma down.
            let (x, y) = if component == 0 { (block % 2, block / 2) } else { (block / 2, block % 2) };
            let (x, y) = (8 * ((column - layout.columns.start) * across + x), 8 * (2 * row + y));
            let shown = Size::new(kept_width.saturating_sub(x), layout.kept.height.saturating_sub(y));
            if shown.width == 0 || shown.height == 0 {
                levels.set_block(slot, &flat);
            } else if shown.width < 8 || shown.height < 8 {
                let border = layout.border.samples[component];
                levels.set_block(slot, &edge::repaint(&levels.block(slot), shown, border, layout.header, component));
            }
        }
    }

    fn write(&mut self, layout: &Layout, row: usize, span: &Range<usize>, scale: u32) -> &[u8] {
        let header = layout.header;
        let count = header.components();
        let size = slice::write(scale, count, &mut self.room, |component, room| match header.alpha_depth {
            Some(depth) if component == 3 => {
                self.slice_alpha.clear();
                let lines = self.row_alpha.chunks_exact(layout.canvas.width * MACROBLOCK);
                for line in lines.take(layout.canvas_lines(layout.top + row)) {
                    self.slice_alpha.extend_from_slice(&line[span.start * MACROBLOCK..span.end * MACROBLOCK]);
                }
                alpha::write(&self.slice_alpha, depth, room)
            }
            _ => {
                let blocks = header.blocks(component);
                self.levels[component].write(span.start * blocks, span.len() * blocks, room)
            }
        });
        &self.room[..size]
    }
}

/// The slot of one of the `blocks` in a macroblock of the new slice at `home`.
fn slot_of(home: &Range<usize>, column: usize, blocks: usize, block: usize) -> Slot {
    let dc = (home.start * 64 + column - home.start) * blocks + block;
    Slot { dc: dc as u32, stride: (home.len() * blocks) as u32, gain: 1 }
}
