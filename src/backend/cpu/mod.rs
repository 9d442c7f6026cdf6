//! The CPU back end: row copies and vector filters, in bands on all cores.

mod copy;
mod filter;
mod sums;

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::Stage;
use crate::pad::frame::{Canvas, Frame, Plane, PlaneMut, Pool};
use crate::pad::plan::{Backdrop, CHUNK, Plan, PlanePlan, RowCopy, Sampling};
use filter::{FilterRows, Nodes};

/// The rows in one task.
const BAND: usize = 32;
/// A plain copy of fewer bytes than this is over before other threads would pay off.
const PARALLEL_COPY: usize = 8 << 20;
/// A canvas of this many bytes leaves the nearer caches before anything reads it.
const STREAMED: usize = 2 << 20;

pub struct CpuSession {
    plan: Arc<Plan>,
    background: Option<Frame>,
    pool: Pool,
}

impl CpuSession {
    pub fn new(plan: Arc<Plan>, background: Option<Frame>) -> CpuSession {
        CpuSession { pool: Pool::new(&plan.canvases(), plan.slices.len()), plan, background }
    }

    /// Lets the canvases so far go once their frames are dropped.
    pub fn release_memory(&mut self) {
        self.pool = Pool::new(&self.plan.canvases(), self.plan.slices.len());
    }

    fn draw(&self, frame: &Frame, canvas: &mut Canvas, parallel: bool) {
        let painted = canvas.mark_painted(self.plan.slices.len());
        let streamed = self.plan.canvas_bytes() >= STREAMED;
        for (index, plan) in self.plan.planes.iter().enumerate() {
            let PlaneMut { data, pitch, extent } = canvas.plane_mut(index);
            for (data, slice) in data.chunks_exact_mut(pitch * extent.rows).zip(&self.plan.slices) {
                let source = slice.map(|z| frame.plane(index).slice(z));
                let backdrop = match (&plan.backdrop, source, &self.background) {
                    (Backdrop::Blur(blur), Some(source), _) => Paint::Blur(Nodes::new(blur, source)),
                    (Backdrop::Color(row), ..) if !painted => Paint::Row(row),
                    (Backdrop::Image, _, Some(image)) if !painted => Paint::Image(image.plane(index)),
                    _ => Paint::Nothing,
                };
                let painter = Painter { plan, source, backdrop, pitch, streamed };
                if parallel {
                    let bands = data.par_chunks_mut(pitch * BAND).enumerate();
                    bands.for_each_init(FilterRows::default, |scratch, (band, rows)| {
                        painter.band(rows, band * BAND, scratch)
                    });
                } else {
                    painter.band(data, 0, &mut FilterRows::default());
                }
            }
        }
    }
}

impl Stage for CpuSession {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        let mut canvas = self.pool.take()?;
        let filters = |plan: &PlanePlan| !plan.has_fixed_backdrop() || matches!(plan.picture, Sampling::Scaled(_));
        if self.plan.canvas_bytes() >= PARALLEL_COPY || self.plan.planes.iter().any(filters) {
            // Inside the pool for the whole frame, so that its threads are woken once, not for each plane.
            rayon::scope(|_| self.draw(&frame, &mut canvas, true));
        } else {
            self.draw(&frame, &mut canvas, false);
        }
        done.push(Frame::new(canvas));
        Ok(())
    }
}

/// The backdrop of one slice.
enum Paint<'a> {
    /// The canvas has it from an earlier frame.
    Nothing,
    Row(&'a [u8]),
    Image(Plane<'a>),
    Blur(Nodes<'a>),
}

struct Painter<'a> {
    plan: &'a PlanePlan,
    source: Option<Plane<'a>>,
    backdrop: Paint<'a>,
    pitch: usize,
    streamed: bool,
}

impl Painter<'_> {
    fn band(&self, rows: &mut [u8], first: usize, scratch: &mut FilterRows) {
        let (window, chunks) = (&self.plan.window, self.plan.row_chunks());
        for (y, row) in (first..).zip(rows.chunks_exact_mut(self.pitch)) {
            let hidden = if self.source.is_some() && window.rows.contains(&y) { window.solid.clone() } else { 0..0 };
            for bytes in [0..hidden.start * CHUNK, hidden.end * CHUNK..chunks * CHUNK] {
                match &self.backdrop {
                    Paint::Nothing => {}
                    Paint::Row(fill) => row[bytes.clone()].copy_from_slice(&fill[bytes]),
                    Paint::Image(image) => row[bytes.clone()].copy_from_slice(&image.data[y * image.pitch..][bytes]),
                    Paint::Blur(nodes) => nodes.draw(y, bytes.start, &mut row[bytes], scratch),
                }
            }
        }
        let Some(source) = self.source else { return };
        let rows = (first..).zip(rows.chunks_exact_mut(self.pitch)).filter(|(y, _)| window.rows.contains(y));
        let rows = rows.map(|(y, row)| (y - window.rows.start, row));
        match &self.plan.picture {
            Sampling::Scaled(scale) => rows.for_each(|(y, row)| filter::scale_row(scale, source, y, row, scratch)),
            Sampling::Copied(copy) => {
                let rows = rows.filter(|(y, _)| copy.rows[*y] != RowCopy::GAP);
                let rows = rows.map(|(y, row)| (&source.data[copy.rows[y] as usize * source.pitch..], row));
                copy::copy_rows(copy, window.chunks.clone(), rows, self.streamed);
            }
        }
    }
}
