//! Any layout as one array of floats for each component, and back.

use anyhow::Result;
use rayon::prelude::*;

use super::rows;
use crate::pad::color::{ColorSpace, Siting};
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::{Layout, Model};
use crate::pad::plan::Kernel;
use crate::pad::simd::vectorized;
use crate::pad::units::Size;

/// The signals of one component: 0 to 1, or around 0 for a colour difference.
#[derive(Clone)]
pub struct Channel {
    pub size: Size,
    pub values: Vec<f32>,
}

/// How to read and write the signals of frames.
#[derive(Clone)]
pub struct Signals {
    pub layout: Layout,
    pub space: ColorSpace,
    pub interlaced: bool,
}

impl Signals {
    pub fn read(&self, frame: &Frame, size: Size) -> Vec<Channel> {
        (0..self.layout.components.len()).map(|index| self.channel(frame, size, index)).collect()
    }

    pub(super) fn channel(&self, frame: &Frame, size: Size, index: usize) -> Channel {
        let size = size.in_blocks(self.layout.components[index].block);
        let mut values = vec![0.0; size.width * size.height];
        values.par_chunks_mut(size.width).enumerate().for_each(self.reader(frame, index));
        Channel { size, values }
    }

    /// Reads rows of component `index`, each given by its number and a place for its signals.
    pub(super) fn reader<'a>(&'a self, frame: &'a Frame, index: usize) -> impl Fn((usize, &mut [f32])) + Sync + 'a {
        let c = &self.layout.components[index];
        let (plane, quantizer) = (frame.plane(c.plane), self.space.quantizer(&self.layout, index));
        move |(y, values)| rows::read(&self.layout, c, plane.row(y), quantizer, values)
    }

    /// Rounds `channels` into a canvas from `pool`.
    pub fn write(&self, channels: &[Channel], pool: &Pool) -> Result<crate::pad::frame::Canvas> {
        let mut canvas = pool.take()?;
        for (index, (c, channel)) in self.layout.components.iter().zip(channels).enumerate() {
            let (plane, quantizer) = (canvas.plane_mut(c.plane), self.space.quantizer(&self.layout, index));
            let pairs = plane.data.par_chunks_mut(plane.pitch).zip(channel.values.par_chunks(channel.size.width));
            pairs.for_each(|(row, values)| rows::write(&self.layout, c, row, quantizer, values));
        }
        Ok(canvas)
    }

    /// Brings every channel to the full size, and YUV to R'G'B'.
    pub fn expand_to_rgb(&self, channels: &mut [Channel]) {
        if self.layout.model == Model::Yuv {
            let size = channels[0].size;
            channels[1..3]
                .iter_mut()
                .for_each(|chroma| *chroma = self.resample(chroma, size, Size::ONE, self.layout.grid()));
            mix(channels, self.space.yuv_matrices().1);
        }
    }

    /// Undoes [`Signals::expand_to_rgb`].
    pub fn reduce_from_rgb(&self, channels: &mut [Channel]) {
        if self.layout.model == Model::Yuv {
            mix(channels, self.space.yuv_matrices().0);
            self.subsample_chroma(channels);
        }
    }

    /// Brings full-size channels to the size that their components have.
    pub fn subsample_chroma(&self, channels: &mut [Channel]) {
        for (channel, c) in channels.iter_mut().zip(&self.layout.components).filter(|(_, c)| c.block != Size::ONE) {
            *channel = self.subsample(channel, c.block);
        }
    }

    pub fn subsample(&self, channel: &Channel, block: Size) -> Channel {
        self.resample(channel, channel.size.in_blocks(block), block, Size::ONE)
    }

    /// Moves `channel` from samples that stand for `from` pixels to `size` samples that stand for `to`.
    fn resample(&self, channel: &Channel, size: Size, to: Size, from: Size) -> Channel {
        let Siting(across, down) = self.space.siting;
        let weights = |index: usize, to: usize, from: usize, siting: f64, length: usize, fields: bool| {
            let place = (index * to) as f64 + (to - 1) as f64 * siting - (from - 1) as f64 * siting;
            let width = (to as f64 / from as f64).max(1.0);
            Kernel::Tent.field_weights(place / from as f64, width, length, (fields && length > 1).then_some(index % 2))
        };
        let column = |x: usize| -> Vec<(usize, f32)> {
            let exact = weights(x, to.width, from.width, across, channel.size.width, false);
            exact.iter().map(|&(x, weight)| (x, weight as f32)).collect()
        };
        let columns: Vec<_> = (0..size.width).into_par_iter().map(column).collect();
        let mut values = vec![0.0; size.width * size.height];
        values.par_chunks_mut(size.width).enumerate().for_each(|(y, values)| {
            let mut sums = vec![0.0; channel.size.width];
            for (row, share) in weights(y, to.height, from.height, down, channel.size.height, self.interlaced) {
                let row = &channel.values[row * channel.size.width..];
                rows::add_row(&mut sums, row, share as f32);
            }
            for (value, column) in values.iter_mut().zip(&columns) {
                *value = column.iter().map(|&(x, weight)| sums[x] * weight).sum();
            }
        });
        Channel { size, values }
    }
}

/// Applies a matrix to the first three channels.
fn mix(channels: &mut [Channel], rows: [[f64; 3]; 3]) {
    let rows = rows.map(|row| row.map(|value| value as f32));
    if let [a, b, c, ..] = channels {
        let width = a.size.width;
        let lines = (a.values.par_chunks_mut(width), b.values.par_chunks_mut(width), c.values.par_chunks_mut(width));
        lines.into_par_iter().for_each(|(a, b, c)| {
            vectorized(
                #[inline(always)]
                move || {
                    for ((a, b), c) in a.iter_mut().zip(b).zip(c) {
                        let mixed = |row: [f32; 3]| row[0] * *a + row[1] * *b + row[2] * *c;
                        [*a, *b, *c] = [mixed(rows[0]), mixed(rows[1]), mixed(rows[2])];
                    }
                },
            );
        });
    }
}
