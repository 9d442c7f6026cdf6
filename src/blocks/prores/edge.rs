//! Codes a block again in which the picture ends.

use std::array::from_fn;

use super::super::dct;
use super::border::{SAMPLE_RANGE, level};
use super::frame::Header;
use crate::pad::units::Size;

/// The place in a block of each level, in the order in which they are stored.
const PROGRESSIVE_SCAN: [u8; 64] = [
    0, 1, 8, 9, 2, 3, 10, 11, 16, 17, 24, 25, 18, 19, 26, 27, 4, 5, 12, 20, 13, 6, 7, 14, 21, 28, 29, 22, 15, 23, 30,
    31, 32, 33, 40, 48, 41, 34, 35, 42, 49, 56, 57, 50, 43, 36, 37, 44, 51, 58, 59, 52, 45, 38, 39, 46, 53, 60, 61, 54,
    47, 55, 62, 63,
];
const INTERLACED_SCAN: [u8; 64] = [
    0, 8, 1, 9, 16, 24, 17, 25, 2, 10, 3, 11, 18, 26, 19, 27, 32, 40, 33, 34, 41, 48, 56, 49, 42, 35, 43, 50, 57, 58,
    51, 59, 4, 12, 5, 6, 13, 20, 28, 21, 14, 7, 15, 22, 29, 36, 44, 37, 30, 23, 31, 38, 45, 52, 60, 53, 46, 39, 47, 54,
    61, 62, 55, 63,
];

/// Makes all of a block `border` but what is `shown` at its top left. The levels are at a scale of 1.
pub fn repaint(levels: &[i16; 64], shown: Size, border: f32, header: &Header, component: usize) -> [i16; 64] {
    let scan = if header.is_interlaced() { &INTERLACED_SCAN } else { &PROGRESSIVE_SCAN }.map(usize::from);
    let weights = header.matrices[component].map(f32::from);
    let mut coefficients = [0.0; 64];
    for (at, level) in scan.into_iter().zip(levels) {
        coefficients[at] = f32::from(*level) * weights[at];
    }
    let samples = dct::inverse(&coefficients);
    let coefficients = dct::forward(&from_fn(|at| {
        let is_shown = at % 8 < shown.width && at / 8 < shown.height;
        if is_shown { samples[at].clamp(-SAMPLE_RANGE, SAMPLE_RANGE) } else { border }
    }));
    scan.map(|at| level(coefficients[at] / weights[at]))
}
