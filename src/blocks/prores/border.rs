//! The border's colour in the terms of one frame's header.

use std::array::from_fn;

use super::frame::{Header, MACROBLOCK};
use super::levels::{Levels, MAX_LEVEL, Slot};
use super::{Placement, alpha, slice};

/// Samples run from minus this to this, on the scale where the DCT of a block is level times weight times scale.
pub const SAMPLE_RANGE: f32 = 2048.0;

/// How far from the colour a flat block may be, in code values, and still round to it in any decoder.
const LEEWAY: f32 = 0.3;

pub struct Border {
    /// Y, Cb and Cr.
    pub samples: [f32; 3],
    pub alpha: u16,
    dc_weights: [f32; 3],
    code_value: f32,
}

impl Border {
    pub fn new(header: &Header, placement: &Placement) -> Border {
        let codes = f64::from(placement.depth).exp2();
        let color = placement.color.map(|value| value.round().min(codes - 1.0).max(0.0));
        let code_value = 2.0 * SAMPLE_RANGE / codes as f32;
        let opaque = f64::from(header.alpha_depth.unwrap_or(0)).exp2() - 1.0;
        Border {
            samples: from_fn(|component| color[component] as f32 * code_value - SAMPLE_RANGE),
            alpha: (color[3] * opaque / (codes - 1.0)).round() as u16,
            dc_weights: header.matrices.map(|matrix| matrix[0].into()),
            code_value,
        }
    }

    /// The only level of a block of border.
    pub fn dc(&self, component: usize, scale: u32) -> i16 {
        level(self.samples[component] / self.step(component, scale))
    }

    /// Whether the colour is as right at this scale as at the finest.
    pub fn suits(&self, scale: u32) -> bool {
        (0..3).all(|component| {
            let sample = |scale| f32::from(self.dc(component, scale)) * self.step(component, scale);
            let error = (sample(scale) - self.samples[component]).abs();
            error <= LEEWAY * self.code_value || sample(scale) == sample(1)
        })
    }

    /// What one more in a DC level adds to each sample.
    fn step(&self, component: usize, scale: u32) -> f32 {
        self.dc_weights[component] * scale as f32 / 8.0
    }

    /// A slice of nothing else, `width` macroblocks wide, of which `lines` are in the frame.
    pub fn slice(&self, header: &Header, width: usize, lines: usize) -> Vec<u8> {
        let mut levels = Levels::default();
        // Each DC after the first few takes one bit, and all the alpha is one run.
        let mut room = vec![0; 128];
        let count = header.components();
        let size = slice::write(1, count, &mut room, |component, room| match header.alpha_depth {
            Some(depth) if component == 3 => alpha::write(&vec![self.alpha; width * MACROBLOCK * lines], depth, room),
            _ => {
                let blocks = width * header.blocks(component);
                levels.reset(blocks);
                (0..blocks as u32).for_each(|dc| levels.set_dc(Slot { dc, ..Slot::default() }, self.dc(component, 1)));
                levels.write(0, blocks, room)
            }
        });
        room.truncate(size);
        room
    }
}

/// The nearest level that can be written.
pub fn level(exact: f32) -> i16 {
    ((exact + 0.5_f32.copysign(exact)) as i32).clamp(-MAX_LEVEL, MAX_LEVEL) as i16
}
