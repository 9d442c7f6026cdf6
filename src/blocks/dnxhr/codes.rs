//! The prefix codes of a profile, built from their lengths.

use std::iter::repeat;

use super::bits::Code;
use super::tables::Lengths;

// An AC symbol is its amplitude less 1, with these flags.
pub const HAS_INDEX: usize = 64;
pub const HAS_RUN: usize = 128;
pub const END_OF_BLOCK: usize = 256;

pub struct Codes {
    pub dc: Code,
    pub largest_dc_size: u32,
    pub ac: Code,
    pub run: Code,
    /// An index counts the 64s of a level.
    pub index_bits: u32,
}

impl Codes {
    pub fn new(lengths: &Lengths, index_bits: u32) -> Codes {
        let digits = |text: &'static str| text.chars().filter_map(|digit| Some(digit.to_digit(17)? as u8));
        let [alone, indexed, with_run] = lengths.amplitudes;
        let ac = [alone, indexed, with_run, ""].into_iter().flat_map(|text| digits(text).chain(repeat(16)).take(64));
        Codes {
            dc: Code::canonical(digits(lengths.dc)),
            largest_dc_size: lengths.dc.len() as u32 - 1,
            ac: Code::canonical(ac.chain([lengths.end_of_block])),
            run: Code::canonical(digits(lengths.runs)),
            index_bits,
        }
    }

    pub fn largest_level(&self) -> i32 {
        64 << self.index_bits
    }
}
