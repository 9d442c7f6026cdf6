//! Scaling and blurring on the host. `kernels/samples.cl` does the same arithmetic in the same order.

use std::ops::AddAssign;

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::sums::{self, BLOCK, Rows};
use crate::pad::frame::Plane;
use crate::pad::plan::{Blur, Sample, Scale, Taps, Weights};
use crate::pad::simd::vectorized;

/// Rows of work that one thread reuses. Words keep them aligned for any kind of sample.
#[derive(Default)]
pub struct FilterRows {
    codes: Vec<u32>,
    mid: Vec<u32>,
    nodes: Vec<u32>,
}

/// Room for `samples` half-filtered samples and the vector that may run past them.
fn room(words: &mut Vec<u32>, samples: usize, sample: Sample) -> &mut [u8] {
    words.resize((samples.next_multiple_of(BLOCK) + 16) * sample.mid_bytes() / 4, 0);
    cast_slice_mut(words)
}

/// How half-filtered integers are read as rows: signed, and whole.
const MID: Sample = Sample { bytes: 2, depth: 16, shift: 0 };

/// Draws row `index` of the window into the canvas's `row`.
pub fn scale_row(scale: &Scale, source: Plane<'_>, index: usize, row: &mut [u8], scratch: &mut FilterRows) {
    let (FilterRows { codes, mid, .. }, sample, outputs) = (scratch, scale.sample, scale.across.outputs());
    let mid = source_to_mid(&scale.down, index, source, sample, mid);
    let out = &mut row[scale.start * sample.bytes..][..outputs * sample.bytes];
    finish(sample, out, codes, |bits, out| across(&scale.across, mid, bits, out));
}

/// A blurred plane, at full width but with only one row for each row of nodes.
pub struct Nodes<'a> {
    blur: &'a Blur,
    words: Vec<u32>,
    pitch: usize,
}

impl<'a> Nodes<'a> {
    pub fn new(blur: &'a Blur, source: Plane<'_>) -> Nodes<'a> {
        let sample = blur.sample;
        let (narrow, wide) = (blur.shrink_across.outputs(), blur.grow_across.outputs());
        let pitch = (wide + 16).next_multiple_of(16) * sample.mid_bytes();
        let mut words = vec![0; pitch / 4 * blur.shrink_down.outputs()];
        let rows = cast_slice_mut::<u32, u8>(&mut words).par_chunks_mut(pitch).enumerate();
        rows.for_each_init(FilterRows::default, |FilterRows { mid, nodes, .. }, (index, row)| {
            let mid = source_to_mid(&blur.shrink_down, index, source, sample, mid);
            let nodes = room(nodes, narrow, sample);
            across(&blur.shrink_across, mid, Taps::BITS, nodes);
            across(&blur.grow_across, nodes, Taps::BITS, row);
            match &blur.lift {
                Some(Weights::Fixed(lift)) => add(cast_slice_mut(row), lift),
                Some(Weights::Float(lift)) => add(cast_slice_mut(row), lift),
                None => {}
            }
        });
        Nodes { blur, words, pitch }
    }

    /// Draws the part of canvas row `y` that starts at byte `start`.
    pub fn draw(&self, y: usize, start: usize, out: &mut [u8], scratch: &mut FilterRows) {
        let sample = self.blur.sample;
        let data = &cast_slice::<u32, u8>(&self.words)[start / sample.bytes * sample.mid_bytes()..];
        let rows = Rows { data, pitch: self.pitch, sample: MID };
        let samples = out.len() / sample.bytes;
        finish(sample, out, &mut scratch.codes, |bits, out| down(&self.blur.grow_down, y, rows, samples, bits, out));
    }
}

fn add<T: AddAssign + Copy>(row: &mut [T], lift: &[T]) {
    row.iter_mut().zip(lift).for_each(|(value, lift)| *value += *lift);
}

/// Sums source rows into one half-filtered row.
fn source_to_mid<'a>(taps: &Taps, index: usize, source: Plane<'_>, sample: Sample, mid: &'a mut Vec<u32>) -> &'a [u8] {
    let samples = source.extent.row_bytes / sample.bytes;
    let mid = room(mid, samples, sample);
    down(taps, index, Rows { data: source.data, pitch: source.pitch, sample }, samples, sample.depth, mid);
    mid
}

/// Output row `index` of `taps`: floats, or shorts from which the low `bits` are rounded off.
fn down(taps: &Taps, index: usize, rows: Rows<'_>, samples: usize, bits: u32, out: &mut [u8]) {
    let rows = Rows { data: &rows.data[taps.first[index] as usize * rows.pitch..], ..rows };
    let own = index * taps.count..(index + 1) * taps.count;
    match &taps.weights {
        Weights::Fixed(weights) => sums::of_rows(rows, &weights[own], bits, samples, cast_slice_mut(out)),
        Weights::Float(weights) => vectorized(
            #[inline(always)]
            || {
                let out: &mut [f32] = cast_slice_mut(&mut out[..samples * 4]);
                out.fill(0.0);
                for (row, weight) in rows.data.chunks(rows.pitch).zip(&weights[own]) {
                    out.iter_mut()
                        .zip(cast_slice::<u8, f32>(&row[..samples * 4]))
                        .for_each(|(sum, value)| *sum += value * weight);
                }
            },
        ),
    }
}

/// Filters a half-filtered row along its length.
fn across(taps: &Taps, mid: &[u8], bits: u32, out: &mut [u8]) {
    match &taps.weights {
        Weights::Fixed(weights) => sums::along(cast_slice(mid), &taps.first, weights, bits, cast_slice_mut(out)),
        Weights::Float(weights) => vectorized(
            #[inline(always)]
            || {
                let mid: &[f32] = cast_slice(mid);
                for ((out, &first), weights) in
                    cast_slice_mut::<u8, f32>(out).iter_mut().zip(&taps.first).zip(weights.chunks_exact(taps.count))
                {
                    let mut s = [0.0; Taps::LANES];
                    let values = mid[first as usize..][..taps.count].as_chunks::<{ Taps::LANES }>().0;
                    for (values, weights) in values.iter().zip(weights.as_chunks::<{ Taps::LANES }>().0) {
                        (0..Taps::LANES).for_each(|lane| s[lane] += values[lane] * weights[lane]);
                    }
                    *out = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
                }
            },
        ),
    }
}

/// Fills `out` with samples from the last `filter`, which is told the bits to round off and where to write.
fn finish(sample: Sample, out: &mut [u8], codes: &mut Vec<u32>, filter: impl FnOnce(u32, &mut [u8])) {
    if sample.is_float() {
        return filter(0, out);
    }
    let codes = room(codes, out.len() / sample.bytes, sample);
    filter(2 * Taps::BITS - sample.depth, codes);
    vectorized(
        #[inline(always)]
        move || {
            let (codes, peak) = (cast_slice::<u8, i16>(codes), (1 << sample.depth) - 1);
            if sample.bytes == 1 {
                out.iter_mut().zip(codes).for_each(|(out, &code)| *out = code.clamp(0, 255) as u8);
            } else {
                let words = cast_slice_mut::<u8, u16>(out).iter_mut();
                words.zip(codes).for_each(|(out, &code)| *out = (code.max(0).min(peak) as u16) << sample.shift);
            }
        },
    );
}
