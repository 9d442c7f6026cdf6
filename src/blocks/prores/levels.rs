//! The quantised coefficients of one component in a row of slices, and their entropy coding.

use std::array::from_fn;

use super::bits::{Reader, Writer};
use super::codebook::{Codebook, FIRST_DC, LEVELS, RUNS, START_DC, START_LEVEL, START_RUN};
use super::{Refusal, damaged, unfit};

/// No legal sample needs more. It keeps every codeword within the 31 bits that FFmpeg reads.
pub const MAX_LEVEL: i32 = 16383;

/// The most blocks of one component in a slice.
pub const MAX_BLOCKS: usize = 32;

/// Where a block's levels are. A slice holds the first of each of its blocks, then the second of each, and so on.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub dc: u32,
    /// The blocks of its slice.
    pub stride: u32,
    /// What a level is multiplied by on its way in.
    pub gain: u32,
}

impl Slot {
    #[inline(always)]
    fn place(self, frequency: u32) -> usize {
        (self.dc + frequency * self.stride) as usize
    }
}

/// Levels in the order in which they will be written.
#[derive(Default)]
pub struct Levels {
    values: Vec<i16>,
    /// A bit for each AC level that is not zero. The values of the others are stale.
    coded: Vec<u64>,
}

impl Levels {
    /// Makes room for `blocks` that have no AC levels.
    pub fn reset(&mut self, blocks: usize) {
        self.values.resize(blocks * 64, 0);
        self.coded.clear();
        self.coded.resize(blocks, 0);
    }

    /// In scan order.
    pub fn block(&self, slot: Slot) -> [i16; 64] {
        from_fn(|frequency| {
            let at = slot.place(frequency as u32);
            if frequency == 0 || self.coded[at / 64] >> (at % 64) & 1 == 1 { self.values[at] } else { 0 }
        })
    }

    pub fn set_dc(&mut self, slot: Slot, level: i16) {
        self.values[slot.place(0)] = level;
    }

    pub fn set_block(&mut self, slot: Slot, levels: &[i16; 64]) {
        self.set_dc(slot, levels[0]);
        for (frequency, level) in (0..).zip(levels).skip(1) {
            let at = slot.place(frequency);
            self.values[at] = *level;
            self.coded[at / 64] = self.coded[at / 64] & !(1 << (at % 64)) | u64::from(*level != 0) << (at % 64);
        }
    }

    /// Reads one component of a slice, with a slot for each of its blocks.
    pub fn read(&mut self, bytes: &[u8], slots: &[Slot]) -> Result<(), Refusal> {
        let (values, coded) = (&mut self.values[..], &mut self.coded[..]);
        let mut reader = Reader::new(bytes);
        let (mut dc, mut before, mut negative) = (0, START_DC, false);
        for (index, slot) in slots.iter().enumerate() {
            let book = if index == 0 { FIRST_DC } else { Codebook::after_dc(before) };
            let (symbol, length) = book.read(reader.peek());
            if symbol > 1 << 17 {
                return Err(bad_codeword());
            }
            reader.skip(length);
            let flipped = negative != (symbol % 2 == 1);
            let size = symbol.div_ceil(2) as i32;
            dc += if flipped { -size } else { size };
            if index > 0 {
                (before, negative) = (symbol, flipped && symbol != 0);
            }
            if dc.abs() * slot.gain as i32 > MAX_LEVEL {
                return Err(too_large());
            }
            values[slot.place(0)] = (dc * slot.gain as i32) as i16;
        }

        let (runs, levels) = (&*RUNS, &*LEVELS);
        let (last_block, shift) = (slots.len() as u32 - 1, slots.len().ilog2());
        let (mut position, mut run, mut level) = (last_block, START_RUN, START_LEVEL);
        loop {
            let window = reader.peek();
            let (run_length, level_length);
            (run, run_length) = runs.read(run, window);
            position += run + 1;
            let frequency = position >> shift;
            if frequency >= 64 {
                // The zeros at the end read as a run that is too long.
                return if reader.has_only_zeros() && !reader.overran() { Ok(()) } else { Err(bad_codeword()) };
            }
            let window = window << run_length;
            (level, level_length) = levels.read(level, window);
            let slot = slots[(position & last_block) as usize];
            let size = u64::from(level + 1) * u64::from(slot.gain);
            if size > MAX_LEVEL as u64 {
                return Err(if level >= 1 << 15 { bad_codeword() } else { too_large() });
            }
            let sign = ((window << level_length) as i64 >> 63) as i16;
            reader.skip(run_length + level_length + 1);
            let at = slot.place(frequency);
            values[at] = (size as i16 ^ sign) - sign;
            coded[at / 64] |= 1 << (at % 64);
        }
    }

    /// Writes the slice that has `blocks` from the row's block `first` on. Returns its bytes.
    pub fn write(&self, first: usize, blocks: usize, room: &mut [u8]) -> usize {
        let values = &self.values[first * 64..][..blocks * 64];
        let mut writer = Writer::new(room);
        let signed = |value: i32| (value << 1 ^ value >> 31) as u32;
        let (bits, length) = FIRST_DC.codeword(signed(values[0].into()));
        writer.put(bits, length);
        let (mut before, mut negative) = (START_DC, false);
        for pair in values[..blocks].windows(2) {
            let difference = i32::from(pair[1]) - i32::from(pair[0]);
            let symbol = signed(if negative { -difference } else { difference });
            let (bits, length) = Codebook::after_dc(before).codeword(symbol);
            writer.put(bits, length);
            (before, negative) = (symbol, difference < 0);
        }

        let (runs, levels) = (&*RUNS, &*LEVELS);
        let (mut next, mut run, mut level) = (blocks, START_RUN, START_LEVEL);
        for (index, (word, values)) in self.coded[first..].iter().zip(values.as_chunks::<64>().0).enumerate() {
            let mut left = *word;
            while left != 0 {
                let bit = left.trailing_zeros() as usize;
                left &= left - 1;
                let (position, value) = (index * 64 + bit, values[bit]);
                let (run_before, level_before) = (run, level);
                (run, level) = ((position - next) as u32, u32::from(value.unsigned_abs()) - 1);
                next = position + 1;
                let (run_bits, run_length) = runs.codeword(run_before, run);
                let (bits, length) = levels.codeword(level_before, level);
                writer.put((run_bits << length | bits) << 1 | u64::from(value < 0), run_length + length + 1);
            }
        }
        writer.finish()
    }
}

#[cold]
fn bad_codeword() -> Refusal {
    damaged("a ProRes slice has a bad codeword")
}

#[cold]
fn too_large() -> Refusal {
    unfit("a ProRes coefficient is too large for a new slice")
}
