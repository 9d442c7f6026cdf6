//! Rows of the border's colour, and the row that the picture shares with it.

use std::array::from_fn;

use super::frame::{Components, Format};
use super::macroblock::{Block, Macroblock, RowReader, RowWriter, flat};
use super::tables::{Weights, ZIGZAG};
use super::{Refusal, unfit};
use crate::blocks::dct;

/// The limits on the shared row's quantiser scale, in the order to try them. The last keeps the source's.
const SCALES: [u32; 6] = [1, 2, 4, 8, 16, u32::MAX];

pub struct Border {
    format: Format,
    /// Of each component.
    dc: [i32; 3],
}

impl Border {
    pub fn new(format: Format, [first, second, third, _]: [f64; 4]) -> Border {
        let color = if format.components == Components::Gbr { [second, third, first] } else { [first, second, third] };
        let half = 1 << (format.depth - 1);
        let dc_per_code = if format.depth == 12 { 2 } else { 8 };
        Border { format, dc: color.map(|code| ((code.round() as i32).clamp(0, 2 * half - 1) - half) * dc_per_code) }
    }

    pub fn row(&self) -> Result<Vec<u8>, Refusal> {
        let Format { profile, components, .. } = self.format;
        let blocks = from_fn(|at| flat(profile.components().get(at).map_or(0, |&component| self.dc[component])));
        let macroblock = Macroblock { scale: 1, transformed: components == Components::Adaptive, blocks };
        let mut writer = RowWriter::new(profile);
        (0..self.format.macroblocks().width).try_for_each(|_| writer.write(&macroblock))?;
        Ok(writer.finish())
    }

    /// The picture's lines in its last row, if it does not fill that.
    fn lines(&self) -> usize {
        self.format.size.height % 16
    }

    /// The weights for [`Border::shared_row`], which needs none where the picture ends between two blocks.
    pub fn weights(&self) -> Result<Option<&'static Weights>, Refusal> {
        match self.format.profile.weights() {
            _ if self.lines().is_multiple_of(8) => Ok(None),
            None => Err(unfit("DNxHR HQX takes a bar below only at a height that is a multiple of 8")),
            weights => Ok(weights),
        }
    }

    /// The picture's last row with its hidden lines as border, as finely as `room` bytes allow, or else at its own scale.
    pub fn shared_row(&self, row: &[u8], room: usize) -> Result<Vec<u8>, Refusal> {
        let weights = self.weights()?;
        let mut coded = Vec::new();
        for &limit in if weights.is_some() { &SCALES[..] } else { &[u32::MAX] } {
            let mut reader = RowReader::new(self.format.profile, row);
            let mut writer = RowWriter::new(self.format.profile);
            for _ in 0..self.format.macroblocks().width {
                let mut macroblock = reader.read()?;
                self.cover(&mut macroblock, weights, limit)?;
                writer.write(&macroblock)?;
            }
            coded = writer.finish();
            if coded.len() <= room {
                break;
            }
        }
        Ok(coded)
    }

    fn cover(&self, macroblock: &mut Macroblock, weights: Option<&Weights>, limit: u32) -> Result<(), Refusal> {
        if macroblock.transformed != (self.format.components == Components::Adaptive) {
            return Err(unfit("the picture's last macroblocks are not in the border's colour space"));
        }
        let components = self.format.profile.components();
        let (old, new) = (macroblock.scale, macroblock.scale.clamp(1, limit));
        macroblock.scale = new;
        for (at, (block, &component)) in macroblock.blocks.iter_mut().zip(components).enumerate() {
            let lines = self.lines().saturating_sub(at / (components.len() / 2) * 8).min(8);
            if lines == 0 {
                *block = flat(self.dc[component]);
            } else if let Some(weights) = weights.filter(|_| lines < 8 || new != old) {
                let weights = &weights[component.min(1)];
                let mut coefficients = dequantize(block, weights, old);
                if lines < 8 {
                    coefficients = self.cover_lines(&coefficients, lines, component);
                }
                *block = quantize(&coefficients, weights, new, self.format.profile.codes().largest_level());
            }
        }
        Ok(())
    }

    fn cover_lines(&self, coefficients: &[f32; 64], lines: usize, component: usize) -> [f32; 64] {
        // The coefficients of 12 bits have the range of those of 10.
        let half = f32::from(1_u16 << (self.format.depth.min(10) - 1));
        let mut samples = dct::inverse(coefficients).map(|sample| sample.clamp(-half, half - 0.25));
        samples[lines * 8..].fill(self.dc[component] as f32 / 8.0);
        dct::forward(&samples)
    }
}

/// What FFmpeg's decoder makes of a level that is not negative.
fn magnitude(level: i32, weight: u8, scale: u32) -> f32 {
    let step = i64::from(weight) * i64::from(scale);
    let rounding = if weight == 32 { 0 } else { 32 };
    if level == 0 { 0.0 } else { (((2 * i64::from(level) + 1) * step + step / 2 + rounding) / 64) as f32 }
}

fn dequantize(block: &Block, weights: &[u8; 64], scale: u32) -> [f32; 64] {
    let mut coefficients = [block[0] as f32; 64];
    for at in 1..64 {
        coefficients[ZIGZAG[at]] = magnitude(block[at].abs(), weights[at], scale).copysign(block[at] as f32);
    }
    coefficients
}

fn quantize(coefficients: &[f32; 64], weights: &[u8; 64], scale: u32, largest: i32) -> Block {
    let mut block = flat(coefficients[0].round() as i32);
    for at in 1..64 {
        let coefficient = coefficients[ZIGZAG[at]];
        let steps = coefficient.abs() * 32.0 / (f32::from(weights[at]) * scale as f32);
        let below = ((steps - 0.5) as i32).min(largest - 1);
        let error = |level| (magnitude(level, weights[at], scale) - coefficient.abs()).abs();
        let level = below + i32::from(error(below + 1) < error(below));
        block[at] = if coefficient < 0.0 { -level } else { level };
    }
    block
}
