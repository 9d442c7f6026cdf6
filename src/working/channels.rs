//! Any layout as one array of floats for each component, and back.

use anyhow::Result;
use rayon::prelude::*;

use crate::color::{ColorSpace, Siting};
use crate::frame::{Frame, Pool};
use crate::layout::{Layout, Model};
use crate::plan::Kernel;
use crate::units::Size;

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
        let channel = |(index, c): (usize, &crate::layout::Component)| {
            let (scale, offset) = self.space.quantizer(&self.layout, index);
            let (scale, offset) = ((1.0 / scale) as f32, offset as f32);
            let (plane, size) = (frame.plane(c.plane), size.in_blocks(c.block));
            let mut values = vec![0.0; size.width * size.height];
            values.par_chunks_mut(size.width).enumerate().for_each(|(y, values)| {
                let row = plane.row(y);
                values
                    .iter_mut()
                    .enumerate()
                    .for_each(|(x, value)| *value = (self.layout.read(c, row, x) - offset) * scale);
            });
            Channel { size, values }
        };
        self.layout.components.iter().enumerate().map(channel).collect()
    }

    /// Rounds `channels` into a canvas from `pool`.
    pub fn write(&self, channels: &[Channel], pool: &Pool) -> Result<crate::frame::Canvas> {
        let mut canvas = pool.take()?;
        for (index, (c, channel)) in self.layout.components.iter().zip(channels).enumerate() {
            let (scale, offset) = self.space.quantizer(&self.layout, index);
            let plane = canvas.plane_mut(c.plane);
            plane.data.par_chunks_mut(plane.pitch).zip(channel.values.par_chunks(channel.size.width)).for_each(
                |(row, values)| {
                    values
                        .iter()
                        .enumerate()
                        .for_each(|(x, &value)| self.layout.write(c, row, x, f64::from(value) * scale + offset));
                },
            );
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
        let columns: Vec<_> =
            (0..size.width).map(|x| weights(x, to.width, from.width, across, channel.size.width, false)).collect();
        let mut values = vec![0.0; size.width * size.height];
        values.par_chunks_mut(size.width).enumerate().for_each(|(y, values)| {
            for (row, share) in weights(y, to.height, from.height, down, channel.size.height, self.interlaced) {
                let row = &channel.values[row * channel.size.width..];
                for (value, column) in values.iter_mut().zip(&columns) {
                    *value += share as f32 * column.iter().map(|&(x, weight)| row[x] * weight as f32).sum::<f32>();
                }
            }
        });
        Channel { size, values }
    }
}

/// Applies a matrix to the first three channels.
fn mix(channels: &mut [Channel], rows: [[f64; 3]; 3]) {
    let rows = rows.map(|row| row.map(|value| value as f32));
    if let [a, b, c, ..] = channels {
        (&mut a.values, &mut b.values, &mut c.values).into_par_iter().for_each(|(a, b, c)| {
            [*a, *b, *c] = rows.map(|row| row[0] * *a + row[1] * *b + row[2] * *c);
        });
    }
}
