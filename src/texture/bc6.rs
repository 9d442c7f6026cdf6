//! A BC6H encoder, signed and unsigned, which the `dds` crate lacks. It uses the four modes that have one region.
//!
//! BC6H interpolates the bit patterns of half floats, stretched to 16 bits. All the arithmetic here is on that scale.

use std::array::from_fn;

use half::f16;

use super::Pixel;

/// The share of the second endpoint at each index, in 64ths.
const WEIGHTS: [f32; 16] = [0., 4., 9., 13., 17., 21., 26., 30., 34., 38., 43., 47., 51., 55., 60., 64.];
/// The bits of the first endpoint in each mode. The second has what is left of 20, and above 10 is a difference.
const PRECISIONS: [u32; 4] = [10, 11, 12, 16];

type Color = [f32; 3];

struct Candidate {
    mode: usize,
    ends: [[i32; 3]; 2],
    indices: [usize; 16],
    error: f32,
}

/// The block for 16 pixels. A block of one colour is exact.
pub fn encode(pixels: &[Pixel], signed: bool) -> [u8; 16] {
    let colors: [Color; 16] = from_fn(|index| from_fn(|c| stretch(pixels[index][c], signed)));
    let farthest = |from: Color| {
        colors
            .into_iter()
            .fold(from, |best, color| if distance(color, from) > distance(best, from) { color } else { best })
    };
    let first = farthest(colors[0]);
    let mut ends = [first, farthest(first)];
    let mut best = fit(&colors, ends, 0, signed);
    for _ in 0..2 {
        for mode in 0..PRECISIONS.len() {
            let candidate = fit(&colors, ends, mode, signed);
            if candidate.error < best.error {
                best = candidate;
            }
        }
        let Some(refined) = least_squares(&colors, &best.indices) else { break };
        ends = refined;
    }
    pack(best)
}

/// The 16-bit value nearest zero that decodes to `value`.
fn stretch(value: f32, signed: bool) -> f32 {
    let largest = f16::MAX.to_f32();
    let value = if value.is_nan() { 0.0 } else { value.clamp(if signed { -largest } else { 0.0 }, largest) };
    let (bits, scale) = (u32::from(f16::from_f32(value.abs()).to_bits()), if signed { 32 } else { 64 });
    ((bits * scale).div_ceil(31) as f32).copysign(value)
}

fn distance(a: Color, b: Color) -> f32 {
    (0..3).map(|c| (a[c] - b[c]).powi(2)).sum()
}

fn quantize(value: f32, precision: u32, signed: bool) -> i32 {
    let peak = (1 << (precision - u32::from(signed))) - 1;
    (value as i32 / (1 << (16 - precision))).clamp(if signed { -peak } else { 0 }, peak)
}

fn unquantize(code: i32, precision: u32, signed: bool) -> f32 {
    let magnitude = match code.abs() {
        magnitude if precision == 16 || magnitude == 0 => magnitude,
        magnitude if magnitude == (1 << (precision - u32::from(signed))) - 1 => 0xffff >> u32::from(signed),
        magnitude => (2 * magnitude + 1) << (15 - precision),
    };
    (magnitude * code.signum()) as f32
}

/// The best indices for endpoints as near `ends` as `mode` can store.
fn fit(colors: &[Color; 16], ends: [Color; 2], mode: usize, signed: bool) -> Candidate {
    let precision = PRECISIONS[mode];
    let [first, mut second] = ends.map(|end| end.map(|value| quantize(value, precision, signed)));
    if mode > 0 {
        let reach = (1 << (19 - precision)) - 1;
        second = from_fn(|c| second[c].clamp(first[c] - reach, first[c] + reach));
    }
    let [from, to] = [first, second].map(|end| end.map(|code| unquantize(code, precision, signed)));
    let palette: [Color; 16] = WEIGHTS.map(|weight| from_fn(|c| from[c] + (to[c] - from[c]) * weight / 64.0));
    let mut error = 0.0;
    let indices = colors.map(|color| {
        let errors = palette.iter().map(|&entry| distance(entry, color)).enumerate();
        let (index, least) = errors.fold((0, f32::MAX), |best, next| if next.1 < best.1 { next } else { best });
        error += least;
        index
    });
    Candidate { mode, ends: [first, second], indices, error }
}

/// The endpoints that suit `indices` best, unless all of those are the same.
fn least_squares(colors: &[Color; 16], indices: &[usize; 16]) -> Option<[Color; 2]> {
    let shares = indices.map(|index| WEIGHTS[index] / 64.0);
    let mean_share = shares.iter().sum::<f32>() / 16.0;
    let spread: f32 = shares.iter().map(|share| (share - mean_share).powi(2)).sum();
    let mean: Color = from_fn(|c| colors.iter().map(|color| color[c]).sum::<f32>() / 16.0);
    let slope: Color = from_fn(|c| {
        shares.iter().zip(colors).map(|(share, color)| (share - mean_share) * (color[c] - mean[c])).sum::<f32>()
    });
    (spread > 0.0).then(|| [0.0, 1.0].map(|at: f32| from_fn(|c| mean[c] + slope[c] / spread * (at - mean_share))))
}

fn pack(Candidate { mode, mut ends, mut indices, .. }: Candidate) -> [u8; 16] {
    // The first pixel's index has no top bit.
    if indices[0] >= 8 {
        ends.reverse();
        indices = indices.map(|index| 15 - index);
    }
    let (mut word, mut used) = (0u128, 0);
    let mut put = |value: i32, bits: u32| {
        word |= u128::from(value as u32 & ((1 << bits) - 1)) << used;
        used += bits;
    };
    let (precision, [first, second]) = (PRECISIONS[mode], ends);
    put((mode as i32) << 2 | 3, 5);
    first.iter().for_each(|&code| put(code, 10));
    for (first, second) in first.into_iter().zip(second) {
        put(if mode == 0 { second } else { second - first }, 20 - precision);
        (10..precision).rev().for_each(|bit| put(first >> bit, 1));
    }
    for (pixel, index) in indices.into_iter().enumerate() {
        put(index as i32, if pixel == 0 { 3 } else { 4 });
    }
    word.to_le_bytes()
}
