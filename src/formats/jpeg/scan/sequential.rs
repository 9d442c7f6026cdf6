//! Steps over the blocks of a sequential scan quickly, several codes at a time.

use std::collections::BTreeMap;

use super::Bits;

/// The bits that are looked up at once.
const WINDOW: usize = 12;
/// What an end of block moves the index by.
const END: u8 = 128;

/// What some codes take up with their values, and how far they move the index in the block. No bits is no entry.
#[derive(Clone, Copy, Default)]
struct Step {
    bits: u8,
    moves: u8,
}

/// A Huffman table, by the bits that come next.
struct Lookup<'a> {
    table: &'a [u8],
    first: Box<[Step; 1 << WINDOW]>,
    /// All the AC codes that start in the window, up to an end of block.
    all: Box<[Step; 1 << WINDOW]>,
}

/// Whether every code of so many `units` makes sense. Each block of a unit has two `tables`, and each of the `intervals`
/// has the bytes of `interval` units.
pub fn makes_sense(
    tables: &[[&[u8]; 2]],
    units: usize,
    interval: usize,
    mut intervals: impl Iterator<Item = Vec<u8>>,
) -> bool {
    let mut known = BTreeMap::new();
    for &table in tables.as_flattened() {
        known.entry(table).or_insert_with(|| Lookup::new(table));
    }
    let lookups: Vec<_> = tables.iter().map(|pair| pair.map(|table| &known[table])).collect();
    for start in (0..units).step_by(interval.max(1)) {
        let mut bits = Bits { bytes: intervals.next().unwrap_or_default(), at: 0, empty_blocks: 0 };
        for &lookups in std::iter::repeat_n(&lookups, interval.min(units - start)).flatten() {
            let is_senseless = bits.sequential_block(lookups).is_none();
            // The decoder tells of data that runs out.
            if bits.at / 8 >= bits.bytes.len() {
                break;
            } else if is_senseless {
                return false;
            }
        }
    }
    true
}

/// The step of an AC `symbol`, or with that same count of bits of a DC one, whose code has `length` bits.
fn step(symbol: usize, length: usize) -> Step {
    let (zeros, size) = (symbol as u8 >> 4, symbol & 15);
    Step { bits: (length + size) as u8, moves: if size == 0 && zeros < 15 { END } else { zeros + 1 } }
}

impl<'a> Lookup<'a> {
    fn new(table: &'a [u8]) -> Lookup<'a> {
        let (counts, symbols) = table.split_at(table.len().min(16));
        let lengths = (1..=WINDOW).zip(counts).flat_map(|(length, &count)| std::iter::repeat_n(length, count.into()));
        let entries = lengths.zip(symbols).flat_map(|(length, &symbol)| {
            std::iter::repeat_n((step(symbol.into(), length), length), 1 << (WINDOW - length))
        });
        let mut first = [(Step::default(), WINDOW + 1); 1 << WINDOW];
        first.iter_mut().zip(entries).for_each(|(place, entry)| *place = entry);
        let all = |window: usize| {
            let mut sum = Step::default();
            while usize::from(sum.bits) < WINDOW && sum.moves < 64 {
                let (next, length) = first[(window << sum.bits) % (1 << WINDOW)];
                if usize::from(sum.bits) + length > WINDOW {
                    break;
                }
                sum = Step { bits: sum.bits + next.bits, moves: sum.moves + next.moves };
            }
            // A long code is stepped over alone, as one that would pass the block's end is.
            if sum.bits == 0 { Step { bits: 0, moves: 64 } } else { sum }
        };
        Lookup { table, all: Box::new(std::array::from_fn(all)), first: Box::new(first.map(|(step, _)| step)) }
    }
}

impl Bits {
    /// At least the next 57 bits, from the top down.
    #[inline]
    fn word(&self) -> u64 {
        let rest = self.bytes.get(self.at / 8..).unwrap_or_default();
        let padded = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded)) << (self.at % 8)
    }

    /// Steps over one code and its value.
    #[inline]
    fn step(&mut self, lookup: &Lookup<'_>) -> Option<Step> {
        let found = match lookup.first[(self.word() >> (64 - WINDOW)) as usize] {
            Step { bits: 0, .. } => step(self.symbol(lookup.table)?, 0),
            found => found,
        };
        self.at += usize::from(found.bits);
        Some(found)
    }

    /// `None` for a code that is in no table, or a coefficient beyond the block's 64.
    #[inline]
    fn sequential_block(&mut self, [dc, ac]: [&Lookup<'_>; 2]) -> Option<()> {
        let mut word = self.word();
        let mut used = usize::from(dc.first[(word >> (64 - WINDOW)) as usize].bits);
        if used == 0 {
            self.step(dc)?;
            word = self.word();
        }
        word <<= used;
        let mut index = 1;
        loop {
            while used <= 57 - WINDOW {
                let Step { bits, moves } = ac.all[(word >> (64 - WINDOW)) as usize];
                if index + moves % END >= 64 {
                    break;
                }
                (word, used, index) = (word << bits, used + usize::from(bits), index + moves);
                if moves >= END {
                    self.at += used;
                    return Some(());
                }
            }
            self.at += used;
            if used > 57 - WINDOW {
                (word, used) = (self.word(), 0);
                continue;
            }
            let (start, Step { moves, .. }) = (self.at, self.step(ac)?);
            index += moves;
            if index >= 64 {
                // Decoders allow a run of zeros, which has no value, to reach beyond the block.
                let mut is_run = || {
                    self.at = start;
                    self.symbol(ac.table) == Some(0xf0)
                };
                return (index == 64 || moves == END || is_run()).then_some(());
            }
            (word, used) = (self.word(), 0);
        }
    }
}
