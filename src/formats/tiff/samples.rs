//! Moves one sample of each pixel between a chunk's packed row and a picture's.

use crate::pad::layout::Component;

/// From the value that a file stores to the one that a picture has, and back.
#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    /// These bits are inverted: all for min-is-white, and the sign of Lab's a and b.
    Flip(u64),
    /// After `flip`, values up to `peak` are spread over a byte.
    Stretch { peak: u32, flip: u64 },
    /// Photoshop's floats of 24 bits, as floats of 32.
    Float24,
    /// A float of 32 bits, divided by this as a double, from which it comes back exactly.
    Divide(f64),
}

/// A float of 24 bits has an exponent bias of 63, and so lies in one of 32 at this fraction of its value.
const FLOAT24_SCALE: f32 = (1u128 << 64) as f32;
const FLOAT24_INFINITY: u64 = 0x7f_0000;

impl Mapping {
    pub const SAME: Mapping = Mapping::Flip(0);

    #[inline]
    pub fn shown(self, stored: u64) -> u64 {
        match self {
            Mapping::Flip(flip) => stored ^ flip,
            Mapping::Stretch { peak: 1, flip } => (stored ^ flip) * 255,
            Mapping::Stretch { peak, flip } => (((stored ^ flip) as u32 * 255 + peak / 2) / peak).into(),
            Mapping::Float24 => {
                let (sign, size) = (stored >> 23 << 31, (stored & 0x7f_ffff) << 7);
                let finite = || (f32::from_bits(size as u32) * FLOAT24_SCALE).to_bits().into();
                sign | if size >> 7 >= FLOAT24_INFINITY { size | 1 << 30 } else { finite() }
            }
            Mapping::Divide(divisor) => (f64::from(f32::from_bits(stored as u32)) / divisor).to_bits(),
        }
    }

    /// The nearest that the file can store.
    #[inline]
    pub fn stored(self, shown: u64) -> u64 {
        match self {
            Mapping::Flip(flip) => shown ^ flip,
            Mapping::Stretch { peak, flip } => u64::from((shown as u32 * peak + 127) / 255) ^ flip,
            Mapping::Float24 => {
                let (sign, size) = (shown >> 31 << 23, f32::from_bits(shown as u32).abs());
                let rounded = (u64::from((size / FLOAT24_SCALE).to_bits()) + 64) >> 7;
                sign | if size.is_nan() { FLOAT24_INFINITY | 0x8000 } else { rounded.min(FLOAT24_INFINITY) }
            }
            Mapping::Divide(divisor) => ((f64::from_bits(shown) * divisor) as f32).to_bits().into(),
        }
    }
}

/// Some of the samples of a packed row: `count` of them, `step` apart from the `first`.
#[derive(Clone, Copy)]
pub struct Run {
    pub bits: usize,
    pub first: usize,
    pub step: usize,
    pub count: usize,
}

impl Run {
    /// Whether libtiff puts such samples in the machine's order. Others are a stream of bits, the highest first.
    fn has_words(self) -> bool {
        matches!(self.bits, 8 | 16 | 24 | 32 | 64)
    }

    #[inline]
    fn get(self, row: &[u8], x: usize) -> u64 {
        let start = (self.first + x * self.step) * self.bits;
        let end = start + self.bits;
        let bytes = row[start / 8..end.div_ceil(8)].iter();
        if self.has_words() {
            return bytes.rfold(0, |word, &byte| word << 8 | u64::from(byte));
        }
        let window = bytes.fold(0, |window, &byte| window << 8 | u128::from(byte));
        (window >> (end.wrapping_neg() % 8)) as u64 & u64::MAX >> (64 - self.bits)
    }

    /// The sample's bits are zero so far.
    #[inline]
    fn put(self, row: &mut [u8], x: usize, value: u64) {
        let start = (self.first + x * self.step) * self.bits;
        let (end, value) = (start + self.bits, value & u64::MAX >> (64 - self.bits));
        let bytes = row[start / 8..end.div_ceil(8)].iter_mut();
        if self.has_words() {
            return bytes.zip(value.to_le_bytes()).for_each(|(to, byte)| *to = byte);
        }
        let window = u128::from(value) << (end.wrapping_neg() % 8);
        bytes.rev().zip(window.to_le_bytes()).for_each(|(to, byte)| *to |= byte);
    }
}

/// Where one of a pixel's samples lies outside the file.
#[derive(Clone, Copy)]
pub struct Slot {
    /// 0 for the colours and alpha, and then one for each band.
    pub picture: usize,
    pub component: Component,
    pub big_endian: bool,
    pub mapping: Mapping,
}

impl Slot {
    /// Whether the sample has the same bytes in a chunk of this depth.
    pub fn is_verbatim(&self, bits: usize) -> bool {
        self.mapping == Mapping::SAME && self.component.bytes * 8 == bits && !self.big_endian
    }

    /// The value in a picture's row.
    #[inline]
    pub fn get(&self, row: &[u8], x: usize) -> u64 {
        let Component { step, offset, bytes, .. } = self.component;
        let (word, add) = (row[x * step + offset..][..bytes].iter(), |word, &byte| word << 8 | u64::from(byte));
        if self.big_endian { word.fold(0, add) } else { word.rfold(0, add) }
    }

    #[inline]
    pub fn put(&self, row: &mut [u8], x: usize, value: u64) {
        let Component { step, offset, bytes, .. } = self.component;
        let value = if self.big_endian { value.swap_bytes() >> (64 - 8 * bytes) } else { value };
        row[x * step + offset..][..bytes].iter_mut().zip(value.to_le_bytes()).for_each(|(to, byte)| *to = byte);
    }

    /// Copies `run` of a packed row to the start of a picture's.
    pub fn unpack(&self, packed: &[u8], run: Run, row: &mut [u8]) {
        let Component { step, offset, bytes, .. } = self.component;
        if self.is_verbatim(run.bits) {
            return copy(
                bytes,
                run.count,
                (&packed[run.first * bytes..], run.step * bytes),
                (&mut row[offset..], step),
            );
        }
        (0..run.count).for_each(|x| self.put(row, x, self.mapping.shown(run.get(packed, x))));
    }

    /// The other way, into a row of zeros.
    pub fn pack(&self, row: &[u8], run: Run, packed: &mut [u8]) {
        let Component { step, offset, bytes, .. } = self.component;
        if self.is_verbatim(run.bits) {
            return copy(
                bytes,
                run.count,
                (&row[offset..], step),
                (&mut packed[run.first * bytes..], run.step * bytes),
            );
        }
        (0..run.count).for_each(|x| run.put(packed, x, self.mapping.stored(self.get(row, x))));
    }
}

/// Copies `count` words of `bytes`. Each side has its own step from one to the next.
fn copy(bytes: usize, count: usize, from: (&[u8], usize), to: (&mut [u8], usize)) {
    fn words<const N: usize>(count: usize, from: (&[u8], usize), to: (&mut [u8], usize)) {
        let pairs = to.0.chunks_mut(to.1).zip(from.0.chunks(from.1)).take(count);
        pairs.for_each(|(to, from)| to[..N].copy_from_slice(&from[..N]));
    }
    match bytes {
        _ if from.1 == bytes && to.1 == bytes => to.0[..count * bytes].copy_from_slice(&from.0[..count * bytes]),
        1 => words::<1>(count, from, to),
        2 => words::<2>(count, from, to),
        4 => words::<4>(count, from, to),
        _ => words::<8>(count, from, to),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stored_value_comes_back() {
        for peak in (1..8).map(|bits| (1 << bits) - 1) {
            let mapping = Mapping::Stretch { peak, flip: peak.into() };
            assert_eq!([mapping.shown(0), mapping.shown(peak.into())], [255, 0]);
            assert!((0..=peak.into()).all(|value| mapping.stored(mapping.shown(value)) == value), "{peak}");
        }
        assert_eq!(Mapping::Float24.shown(0xbf_8000), u64::from((-1.5f32).to_bits()));
        for value in [0, 1, 0xffff, 0x1_0000, 0x3f_0001, 0x7e_ffff, 0x7f_0000, 0x7f_8000, 0x80_0000, 0xff_0000] {
            assert_eq!(Mapping::Float24.stored(Mapping::Float24.shown(value)), value, "{value:x}");
        }
    }
}
