//! The alpha of a slice: its values line by line, as runs and the differences between them, without loss.

use super::bits::{Reader, Writer};
use super::{Refusal, damaged};

/// The bits of a small difference, with its sign.
fn short_bits(depth: u32) -> u32 {
    if depth == 16 { 7 } else { 4 }
}

/// Fills `values`. Lines below the picture may follow in `bytes`, or not: encoders differ.
pub fn read(bytes: &[u8], depth: u32, mut values: &mut [u16]) -> Result<(), Refusal> {
    let mut reader = Reader::new(bytes);
    let mask = (1 << depth) - 1;
    let mut value: u32 = mask;
    while !values.is_empty() {
        let difference = if reader.take(1) == 1 {
            reader.take(depth)
        } else {
            let code = reader.take(short_bits(depth));
            if code % 2 == 1 { (code / 2 + 1).wrapping_neg() } else { code / 2 + 1 }
        };
        value = value.wrapping_add(difference) & mask;
        // Some encoders leave out a last run of one.
        let repeats = if values.len() == 1 || reader.take(1) == 1 {
            0
        } else {
            match reader.take(4) {
                0 => reader.take(11),
                repeats => repeats,
            }
        };
        let (run, rest) = values.split_at_mut(values.len().min(repeats as usize + 1));
        run.fill(value as u16);
        values = rest;
    }
    if reader.overran() { Err(damaged("the alpha of a ProRes slice is cut short")) } else { Ok(()) }
}

/// Returns the bytes written. A slice has at most 2048 values, which is the longest run.
pub fn write(mut values: &[u16], depth: u32, room: &mut [u8]) -> usize {
    let mut writer = Writer::new(room);
    let (mask, short) = ((1 << depth) - 1, short_bits(depth));
    let mut before: i32 = mask;
    while let Some(&value) = values.first() {
        let difference = i32::from(value) - before;
        if (1..=1 << (short - 1)).contains(&difference.abs()) {
            writer.put(((difference.abs() - 1) << 1 | i32::from(difference < 0)) as u64, short + 1);
        } else {
            writer.put((1 << depth | difference & mask) as u64, depth + 1);
        }
        let run = run_of(value, values);
        match run as u64 - 1 {
            0 => writer.put(1, 1),
            repeats @ 1..16 => writer.put(repeats, 5),
            repeats => writer.put(repeats, 16),
        }
        (before, values) = (value.into(), &values[run..]);
    }
    writer.finish()
}

fn run_of(value: u16, values: &[u16]) -> usize {
    let whole = 8 * values.as_chunks::<8>().0.iter().take_while(|chunk| **chunk == [value; 8]).count();
    whole + values[whole..].iter().take_while(|other| **other == value).count()
}
