//! The working form of a frame: planes of floats, with alpha premultiplied and perhaps in linear light.
//!
//! Back ends filter only a few kinds of sample. Every other format passes through this form, on the host,
//! so a new format needs no new kernel.

mod band;
mod banded;
mod channels;
mod rows;
mod sweep;

use anyhow::Result;
pub use band::{Band, corner, crop};
pub use banded::Banded;
pub use channels::{Channel, Signals};
use rayon::prelude::*;
pub use sweep::Runner;

use crate::pad::color::Curve;
use crate::pad::frame::{Canvas, Frame, PlaneMut, Pool};
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;

/// Filters must not meet an infinity or a NaN, which would spread even through a zero weight.
const LARGEST: f32 = 1e30;
/// Below this alpha, dividing by it would only enlarge rounding errors.
const INVISIBLE: f32 = 1e-6;

/// Converts frames of one format to and from the working form.
pub struct Working {
    signals: Signals,
    curve: Option<Curve>,
    layout: Layout,
}

impl Working {
    pub fn new(signals: Signals, linear_light: bool) -> Working {
        let native = &signals.layout;
        let mut blocks: Vec<Size> =
            native.components.iter().map(|c| if linear_light { Size::ONE } else { c.block }).collect();
        if native.alpha && blocks.contains(&native.grid()) && native.grid() != Size::ONE {
            // Subsampled chroma is divided by an alpha that went through the very same filter.
            blocks.push(native.grid());
        }
        let curve = linear_light.then(|| Curve::new(signals.space.transfer));
        Working { layout: Layout::planar_float(Model::Opaque, false, &blocks), signals, curve }
    }

    /// The layout of working frames.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The working channels of `frame`.
    pub fn unpack(&self, frame: &Frame, size: Size) -> Vec<Channel> {
        let mut channels = self.signals.read(frame, size);
        if self.signals.layout.float {
            channels.iter_mut().for_each(|channel| make_finite(&mut channel.values));
        }
        if let Some(curve) = &self.curve {
            self.signals.expand_to_rgb(&mut channels);
            self.each_color(&mut channels, |value| curve.decode(value));
        }
        if channels.len() < self.layout.planes.len() {
            channels.push(self.signals.subsample(&channels[channels.len() - 1], self.layout.grid()));
        }
        self.with_alpha(&mut channels, |value, alpha| value * alpha);
        channels
    }

    /// `frame` in the working form, in a canvas from `pool`.
    pub fn unpack_to_frame(&self, frame: &Frame, size: Size, pool: &Pool) -> Result<Frame> {
        let native = &self.signals.layout;
        if self.curve.is_some() {
            return Working::to_frame(&self.unpack(frame, size), pool);
        }
        // No row of colour needs another, so each goes straight to its place.
        let coarse_alpha = (native.components.len() < self.layout.planes.len())
            .then(|| self.signals.subsample(&self.signals.channel(frame, size, self.colors()), self.layout.grid()));
        let read = |index: usize, y: usize, values: &mut [f32]| match &coarse_alpha {
            Some(alpha) if index > self.colors() => {
                values.copy_from_slice(&alpha.values[y * values.len()..][..values.len()])
            }
            _ => {
                self.signals.reader(frame, index)((y, values));
                if native.float {
                    make_finite(values);
                }
            }
        };
        let mut canvas = pool.take()?;
        for (index, texel) in self.layout.planes.iter().enumerate() {
            let alpha = (native.alpha && !self.signals.space.premultiplied && index < self.colors())
                .then(|| self.colors() + usize::from(texel.block != Size::ONE));
            let PlaneMut { data, pitch, extent } = canvas.plane_mut(index);
            let scratch = || vec![0.0; extent.row_bytes / 4];
            data.par_chunks_mut(pitch).enumerate().for_each_init(scratch, |alphas, (y, row)| {
                let values = bytemuck::cast_slice_mut(&mut row[..extent.row_bytes]);
                read(index, y, values);
                if let Some(alpha) = alpha {
                    read(alpha, y, alphas);
                    values.iter_mut().zip(alphas).for_each(|(value, alpha)| *value *= *alpha);
                }
            });
        }
        Ok(Frame::new(canvas))
    }

    /// Working channels back in the frame's own format.
    pub fn pack(&self, mut channels: Vec<Channel>, pool: &Pool) -> Result<Canvas> {
        self.with_alpha(&mut channels, |value, alpha| if alpha > INVISIBLE { value / alpha } else { 0.0 });
        if self.signals.layout.alpha {
            channels[self.colors()].values.iter_mut().for_each(|alpha| *alpha = alpha.clamp(0.0, 1.0));
        }
        if let Some(curve) = &self.curve {
            self.each_color(&mut channels, |value| curve.encode(value));
            self.signals.reduce_from_rgb(&mut channels);
        }
        self.signals.write(&channels, pool)
    }

    /// Lets `under` show through the alpha of `channels`.
    pub fn lay_over(&self, channels: &mut [Channel], under: &[Channel]) {
        let alphas = channels[self.colors()..].to_vec();
        for (channel, under) in channels.iter_mut().zip(under) {
            if let Some(alpha) = alphas.iter().find(|alpha| alpha.size == channel.size) {
                (&mut channel.values, &under.values, &alpha.values)
                    .into_par_iter()
                    .for_each(|(value, under, alpha)| *value += under * (1.0 - alpha.clamp(0.0, 1.0)));
            }
        }
    }

    /// Channels as a frame that a back end can filter.
    fn to_frame(channels: &[Channel], pool: &Pool) -> Result<Frame> {
        let mut canvas = pool.take()?;
        for (index, channel) in channels.iter().enumerate() {
            let rows = canvas.plane_mut(index).rows().zip(channel.values.chunks(channel.size.width));
            rows.for_each(|(row, values)| row.copy_from_slice(bytemuck::cast_slice(values)));
        }
        Ok(Frame::new(canvas))
    }

    /// The channels of a frame in the working form.
    pub fn from_frame(frame: &Frame) -> Vec<Channel> {
        let channel = |plane: crate::pad::frame::Plane<'_>| Channel {
            size: Size::new(plane.extent.row_bytes / 4, plane.extent.rows),
            values: plane.rows().map(bytemuck::cast_slice::<u8, f32>).collect::<Vec<_>>().concat(),
        };
        frame.planes().map(channel).collect()
    }

    fn colors(&self) -> usize {
        self.signals.layout.colors()
    }

    fn each_color(&self, channels: &mut [Channel], change: impl Fn(f32) -> f32 + Sync) {
        for channel in &mut channels[..self.colors()] {
            let rows = channel.values.par_chunks_mut(channel.size.width);
            rows.for_each(|row| row.iter_mut().for_each(|value| *value = change(*value)));
        }
    }

    fn with_alpha(&self, channels: &mut [Channel], change: impl Fn(f32, f32) -> f32 + Sync) {
        if self.signals.space.premultiplied {
            return;
        }
        let (colors, alphas) = channels.split_at_mut(self.colors());
        for color in colors {
            if let Some(alpha) = alphas.iter().find(|alpha| alpha.size == color.size) {
                let rows = color.values.par_chunks_mut(color.size.width).zip(alpha.values.par_chunks(color.size.width));
                rows.for_each(|(values, alphas)| {
                    values.iter_mut().zip(alphas).for_each(|(value, alpha)| *value = change(*value, *alpha));
                });
            }
        }
    }
}

fn make_finite(values: &mut [f32]) {
    values.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { value.clamp(-LARGEST, LARGEST) });
}
