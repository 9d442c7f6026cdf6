//! Makes a few rows of a filtered picture, with only one band of the source in floats at a time.
//!
//! One row may be a sum of thousands, so the host adds each band to the sums as it converts it. It adds in the order
//! that back ends do, and so gets the same bits. A back end then filters along the rows.

use std::ops::Range;

use anyhow::Result;
use bytemuck::cast_slice_mut;
use rayon::prelude::*;

use super::Working;
use super::band::{Band, crop, in_blocks};
use super::rows::add_row;
use crate::pad::frame::{Frame, PlaneMut, Pool};
use crate::pad::layout::Extent;
use crate::pad::plan::{Filters, Plan, Taps};
use crate::pad::units::{Rect, Size};

/// Runs one plan on a frame, and waits for the result.
pub type Runner = Box<dyn FnMut(Frame) -> Result<Frame> + Send>;

/// A range of rows for each plane.
pub type PlaneRows = Vec<Range<usize>>;

/// A frame in its own format, and the way to read it.
pub struct SweepInput<'a> {
    pub working: &'a Working,
    pub frame: &'a Frame,
    pub size: Size,
    /// About how many rows are converted at once.
    pub band_rows: usize,
}

/// Runs one set of [`Filters`].
pub struct Sweep {
    down: Vec<Taps>,
    /// The samples of each source row that are read. A blur often leaves most out.
    columns: Vec<Range<usize>>,
    sums: Pool,
    across: Vec<Runner>,
}

impl Sweep {
    /// Makes room for the largest of `batches`, which are all that [`Sweep::run`] will be asked for.
    pub fn new(
        filters: Filters,
        batches: &[PlaneRows],
        start: &mut dyn FnMut(Plan) -> Result<Runner>,
    ) -> Result<Sweep> {
        let extent = |(plane, width): (usize, &usize)| Extent {
            row_bytes: width * size_of::<f32>(),
            rows: batches.iter().map(|batch| batch[plane].len()).fold(1, usize::max),
        };
        let mut extents: Vec<Extent> = filters.widths.iter().enumerate().map(extent).collect();
        let sums = Pool::new(&extents, 1);
        let columns = match filters.across.first() {
            Some(filter) => filter.iter().map(|taps| taps.inputs(0..taps.outputs())).collect(),
            None => filters.widths.iter().map(|&width| 0..width).collect(),
        };
        let mut across = Vec::new();
        for taps in filters.across {
            let plan = Plan::across(&extents, taps);
            extents = plan.canvases();
            across.push(start(plan)?);
        }
        Ok(Sweep { down: filters.down, columns, sums, across })
    }

    /// A frame whose planes start with these `rows` of the result.
    pub fn run(&mut self, source: &SweepInput<'_>, rows: &PlaneRows) -> Result<Frame> {
        let native = &source.working.signals.layout;
        let mut sums = self.sums.take()?;
        for plane in 0..rows.len() {
            sums.plane_mut(plane).data.fill(0);
        }
        let columns = self.source_columns(source);
        for band in Band::cover(self.source_rows(source, rows), source.band_rows, source.size.height, native.grid()) {
            let rect = Rect { x: columns.start, ..band.rect(columns.len()) };
            let channels = source.working.unpack(&crop(source.frame, native, rect), rect.size);
            for (plane, channel) in channels.iter().enumerate() {
                let block = source.working.layout.planes[plane].block;
                let own = in_blocks(&band.own, block);
                let left = rect.x / block.width;
                let top = rect.y / block.height;
                let width = channel.size.width;
                let PlaneMut { data, pitch, .. } = sums.plane_mut(plane);
                data.par_chunks_mut(pitch).zip(rows[plane].clone()).for_each(|(row, output)| {
                    for (y, weight) in self.down[plane].terms(output).filter(|(y, _)| own.contains(y)) {
                        let values = &channel.values[(y - top) * width..][..width];
                        add_row(&mut cast_slice_mut(row)[left..], values, weight);
                    }
                });
            }
        }
        self.across.iter_mut().try_fold(Frame::new(sums), |frame, filter| filter(frame))
    }

    /// The source's columns of pixels that are read, and those beside them that resampling their chroma reads.
    fn source_columns(&self, source: &SweepInput<'_>) -> Range<usize> {
        let mut start = usize::MAX;
        let mut end = 0;
        for (columns, texel) in self.columns.iter().zip(&source.working.layout.planes) {
            start = start.min(columns.start * texel.block.width);
            end = end.max(columns.end * texel.block.width);
        }
        let step = source.working.signals.layout.grid().width;
        (start / step).saturating_sub(1) * step..(end.next_multiple_of(step) + step).min(source.size.width)
    }

    /// The source's rows of pixels that `rows` are made from.
    fn source_rows(&self, source: &SweepInput<'_>, rows: &PlaneRows) -> Range<usize> {
        let mut start = usize::MAX;
        let mut end = 0;
        for ((taps, rows), texel) in self.down.iter().zip(rows).zip(&source.working.layout.planes) {
            if !rows.is_empty() {
                let inputs = taps.inputs(rows.clone());
                start = start.min(inputs.start * texel.block.height);
                end = end.max(inputs.end * texel.block.height);
            }
        }
        start.min(end)..end
    }
}
