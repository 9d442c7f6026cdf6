//! A plan for floats, taken apart into its filters down the columns and its filters along the rows.
//!
//! A filter along the rows treats every row alike, so one small plan serves each band of a large picture.

use std::ops::Range;

use super::{Backdrop, CHUNK, Plan, PlanePlan, Sample, Sampling, Scale, Taps, Weights, Window};
use crate::pad::layout::Extent;

const FLOAT: Sample = Sample { bytes: 4, depth: 32, shift: 0 };

/// One filter down the columns and then any number along the rows. Each filter has taps for every plane.
#[derive(Default)]
pub struct Filters {
    /// The samples in a source row of each plane.
    pub widths: Vec<usize>,
    pub down: Vec<Taps>,
    pub across: Vec<Vec<Taps>>,
}

/// The filters of a plan.
#[derive(Default)]
pub struct Split {
    /// From the source to the picture.
    pub picture: Filters,
    /// From the source to the blur's rows of nodes. It has no planes if there is no blur.
    pub nodes: Filters,
    /// From those rows to the canvas.
    pub grow_down: Vec<Taps>,
}

impl Plan {
    /// Takes apart a plan for floats in which the picture is not repeated.
    pub fn split(self) -> Split {
        let mut split = Split::default();
        for plane in self.planes {
            let width = plane.source.row_bytes / FLOAT.bytes;
            match plane.picture {
                Sampling::Scaled(scale) => split.picture.add_plane(width, scale.down, vec![scale.across]),
                Sampling::Copied(_) => split.picture.add_plane(width, unchanged(plane.source.rows), Vec::new()),
            }
            if let Backdrop::Blur(blur) = plane.backdrop {
                split.nodes.add_plane(width, blur.shrink_down, vec![blur.shrink_across, blur.grow_across]);
                split.grow_down.push(blur.grow_down);
            }
        }
        split
    }

    /// A plan that only filters planes of floats along their rows.
    pub fn across(sources: &[Extent], taps: Vec<Taps>) -> Plan {
        let plane = |(&source, across): (&Extent, Taps)| {
            let canvas = Extent { row_bytes: across.outputs() * FLOAT.bytes, rows: source.rows };
            PlanePlan {
                source,
                canvas,
                window: Window::new(0..canvas.rows, 0..canvas.row_bytes, canvas.row_bytes),
                picture: Sampling::Scaled(Scale { sample: FLOAT, down: unchanged(source.rows), across, start: 0 }),
                backdrop: Backdrop::Color(vec![0; canvas.row_bytes.next_multiple_of(CHUNK)]),
            }
        };
        Plan { planes: sources.iter().zip(taps).map(plane).collect(), slices: vec![Some(0)], source_slices: 1 }
    }
}

impl Filters {
    fn add_plane(&mut self, width: usize, down: Taps, across: Vec<Taps>) {
        self.widths.push(width);
        self.down.push(down);
        self.across.resize_with(across.len(), Vec::new);
        for (filter, taps) in self.across.iter_mut().zip(across) {
            filter.push(taps);
        }
    }
}

impl Taps {
    /// From the first input that any of `outputs` reads to the last.
    pub fn inputs(&self, outputs: Range<usize>) -> Range<usize> {
        let firsts = &self.first[outputs];
        match (firsts.iter().min(), firsts.iter().max()) {
            (Some(&low), Some(&high)) => low as usize..high as usize + self.count,
            _ => 0..0,
        }
    }

    /// Each input of `output` with its weight, for a filter of floats.
    pub fn terms(&self, output: usize) -> impl Iterator<Item = (usize, f32)> {
        let weights: &[f32] = bytemuck::cast_slice(self.weight_bytes());
        (self.first[output] as usize..).zip(weights[output * self.count..][..self.count].iter().copied())
    }
}

/// A filter that passes `rows` rows of floats on as they are.
fn unchanged(rows: usize) -> Taps {
    Taps { count: 1, first: (0..rows as u32).collect(), weights: Weights::Float(vec![1.0; rows]) }
}
