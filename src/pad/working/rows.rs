//! One component of a row, to floats and back. The common kinds of sample have loops that the compiler vectorizes.

use crate::pad::layout::{Component, Layout};
use crate::pad::simd::vectorized;

/// Calls `$plain::<STEP, BYTES>` if `$c` is an unsigned integer in such a word, and otherwise evaluates `$other`.
macro_rules! by_word {
    ($layout:expr, $c:expr, $plain:ident $arguments:tt, $other:expr) => {
        match ($c.step, $c.bytes) {
            _ if $layout.float || $layout.signed => $other,
            (1, 1) => $plain::<1, 1> $arguments,
            (2, 1) => $plain::<2, 1> $arguments,
            (4, 1) => $plain::<4, 1> $arguments,
            (3, 1) => $plain::<3, 1> $arguments,
            (2, 2) => $plain::<2, 2> $arguments,
            (4, 2) => $plain::<4, 2> $arguments,
            (6, 2) => $plain::<6, 2> $arguments,
            (8, 2) => $plain::<8, 2> $arguments,
            _ => $other,
        }
    };
}

/// Fills `values` with the signals of `c`, whose code values are `signal * scale + offset`.
pub fn read(layout: &Layout, c: &Component, row: &[u8], (scale, offset): (f64, f64), values: &mut [f32]) {
    let (scale, offset) = ((1.0 / scale) as f32, offset as f32);
    let signal = move |code: f32| (code - offset) * scale;
    by_word!(
        layout,
        c,
        read_words(*c, layout.big_endian, row, signal, values),
        values.iter_mut().enumerate().for_each(|(x, value)| *value = signal(layout.read(c, row, x)))
    );
}

/// Undoes [`read`]. Other components of the row stay.
pub fn write(layout: &Layout, c: &Component, row: &mut [u8], (scale, offset): (f64, f64), values: &[f32]) {
    let code = move |signal: f32| f64::from(signal) * scale + offset;
    by_word!(
        layout,
        c,
        write_words(*c, layout.big_endian, row, code, values),
        values.iter().enumerate().for_each(|(x, &value)| layout.write(c, row, x, code(value)))
    );
}

/// One term of a filter down the columns.
pub fn add_row(sums: &mut [f32], values: &[f32], weight: f32) {
    vectorized(
        #[inline(always)]
        move || sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * weight),
    );
}

/// The word at the start of `bytes`.
#[inline(always)]
fn word<const BYTES: usize>(bytes: &[u8], big_endian: bool) -> u32 {
    match BYTES {
        1 => bytes[0].into(),
        _ if big_endian => u16::from_be_bytes([bytes[0], bytes[1]]).into(),
        _ => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
    }
}

fn read_words<const STEP: usize, const BYTES: usize>(
    c: Component,
    big_endian: bool,
    row: &[u8],
    signal: impl Fn(f32) -> f32,
    values: &mut [f32],
) {
    vectorized(
        #[inline(always)]
        move || {
            let peak = c.peak() as u32;
            let value = |bytes: &[u8]| signal(((word::<BYTES>(bytes, big_endian) >> c.shift) & peak) as i32 as f32);
            // The row may end before the last sample's step does.
            let Some((last, values)) = values.split_last_mut() else { return };
            let (steps, rest) = row[c.offset..].split_at(values.len() * STEP);
            values.iter_mut().zip(steps.as_chunks::<STEP>().0).for_each(|(to, step)| *to = value(step));
            *last = value(rest);
        },
    );
}

fn write_words<const STEP: usize, const BYTES: usize>(
    c: Component,
    big_endian: bool,
    row: &mut [u8],
    code: impl Fn(f32) -> f64,
    values: &[f32],
) {
    /// Adding this leaves a small whole number in the low bits of a float, where a cast would not vectorize.
    const TO_LOW_BITS: f64 = (1_u64 << 52) as f64;
    vectorized(
        #[inline(always)]
        move || {
            let peak = c.peak() as u32;
            let store = |bytes: &mut [u8], value: f32| {
                let code = ((code(value) + 0.5).floor().max(0.0).min(peak.into()) + TO_LOW_BITS).to_bits() as u32;
                let word = ((word::<BYTES>(bytes, big_endian) & !(peak << c.shift)) | (code << c.shift)) as u16;
                let word = if BYTES == 2 && big_endian { word.swap_bytes() } else { word };
                bytes[..BYTES].copy_from_slice(&word.to_le_bytes()[..BYTES]);
            };
            let Some((last, values)) = values.split_last() else { return };
            let (steps, rest) = row[c.offset..].split_at_mut(values.len() * STEP);
            steps.as_chunks_mut::<STEP>().0.iter_mut().zip(values).for_each(|(step, value)| store(step, *value));
            store(rest, *last);
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pad::avutil::PixFmt;
    use crate::pad::units::Size;

    #[test]
    fn rows_match_single_samples_in_every_format() {
        let mut rng = fastrand::Rng::with_seed(2);
        for layout in PixFmt::all().filter_map(Layout::of).filter(|layout| !layout.float) {
            for c in &layout.components {
                let width = rng.usize(1..70);
                let mut row = vec![0; layout.extents(Size::new(width, 1))[c.plane].row_bytes];
                rng.fill(&mut row);
                let mut values = vec![0.0; width.div_ceil(c.block.width)];
                read(&layout, c, &row, (1.0, 0.0), &mut values);
                assert!(values.iter().enumerate().all(|(x, value)| *value == layout.read(c, &row, x)), "{c:?}");

                values.fill_with(|| (rng.f32() * 1.2 - 0.1) * c.peak() as f32);
                values[0] = rng.choice([f32::NAN, f32::INFINITY, -1e30, 0.5, 2.5]).unwrap();
                let mut expected = row.clone();
                values.iter().enumerate().for_each(|(x, &value)| layout.write(c, &mut expected, x, value.into()));
                write(&layout, c, &mut row, (1.0, 0.0), &values);
                assert_eq!(row, expected, "{c:?}");
            }
        }
    }
}
