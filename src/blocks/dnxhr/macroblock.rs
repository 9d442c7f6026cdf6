//! The entropy coding of a row of macroblocks. Each row predicts its DCs afresh.

use super::bits::{Reader, Writer};
use super::codes::{END_OF_BLOCK, HAS_INDEX, HAS_RUN};
use super::profile::Profile;
use super::{Refusal, damaged, unfit};

/// Quantised coefficients in zigzag order. The DC is 0 for the middle of the range.
pub type Block = [i32; 64];

pub fn flat(dc: i32) -> Block {
    let mut block = [0; 64];
    block[0] = dc;
    block
}

#[derive(Debug, Clone, PartialEq)]
pub struct Macroblock {
    pub scale: u32,
    /// The adaptive colour flag: it holds Y, Cb and Cr in a frame of RGB.
    pub transformed: bool,
    /// 4:2:2 uses the first 8.
    pub blocks: [Block; 12],
}

pub struct RowReader<'a> {
    profile: Profile,
    row: &'a [u8],
    bits: Reader<'a>,
    predictors: [i32; 3],
}

impl<'a> RowReader<'a> {
    pub fn new(profile: Profile, row: &'a [u8]) -> Self {
        RowReader { profile, row, bits: Reader::new(row), predictors: [0; 3] }
    }

    pub fn read(&mut self) -> Result<Macroblock, Refusal> {
        let (scale, transformed) = (self.bits.take(11), self.bits.take(1) == 1);
        let mut macroblock = Macroblock { scale, transformed, blocks: [[0; 64]; 12] };
        for (block, &component) in macroblock.blocks.iter_mut().zip(self.profile.components()) {
            self.read_block(block, component)?;
        }
        if self.bits.bytes_read() > self.row.len() {
            return Err(damaged("a row of macroblocks is cut short"));
        }
        Ok(macroblock)
    }

    fn read_block(&mut self, block: &mut Block, component: usize) -> Result<(), Refusal> {
        let (codes, bits) = (self.profile.codes(), &mut self.bits);
        let size = bits.symbol(&codes.dc) as u32;
        let value = bits.take(size) as i32;
        self.predictors[component] += if value < 1 << size >> 1 { value + 1 - (1 << size) } else { value };
        block[0] = self.predictors[component];
        let mut at = 0;
        loop {
            let symbol = bits.symbol(&codes.ac);
            if symbol == END_OF_BLOCK {
                return Ok(());
            }
            let sign = 1 - 2 * bits.take(1) as i32;
            let index = if symbol & HAS_INDEX == 0 { 0 } else { bits.take(codes.index_bits) };
            at += if symbol & HAS_RUN == 0 { 1 } else { bits.symbol(&codes.run) + 2 };
            let level = block.get_mut(at).ok_or_else(|| damaged("a block has more than 64 coefficients"))?;
            *level = sign * (index as i32 * 64 + symbol as i32 % 64 + 1);
        }
    }

    /// The bytes of the macroblocks so far.
    pub fn consumed(&self) -> &'a [u8] {
        &self.row[..self.bits.bytes_read().min(self.row.len())]
    }
}

pub struct RowWriter {
    profile: Profile,
    bits: Writer,
    predictors: [i32; 3],
}

impl RowWriter {
    pub fn new(profile: Profile) -> Self {
        RowWriter { profile, bits: Writer::default(), predictors: [0; 3] }
    }

    pub fn write(&mut self, macroblock: &Macroblock) -> Result<(), Refusal> {
        self.bits.put(macroblock.scale << 1 | u32::from(macroblock.transformed), 12);
        let mut blocks = macroblock.blocks.iter().zip(self.profile.components());
        blocks.try_for_each(|(block, &component)| self.write_block(block, component))
    }

    fn write_block(&mut self, block: &Block, component: usize) -> Result<(), Refusal> {
        let (codes, bits) = (self.profile.codes(), &mut self.bits);
        let difference = block[0] - std::mem::replace(&mut self.predictors[component], block[0]);
        let size = 32 - difference.unsigned_abs().leading_zeros();
        if size > codes.largest_dc_size {
            return Err(unfit("a block's mean is outside the range of samples"));
        }
        bits.symbol(&codes.dc, size as usize);
        bits.put(if difference < 0 { difference + (1 << size) - 1 } else { difference } as u32, size);
        let mut last = 0;
        for (at, &level) in block.iter().enumerate().skip(1).filter(|(_, level)| **level != 0) {
            let (magnitude, run) = (level.unsigned_abs() - 1, at - last - 1);
            let index = magnitude / 64;
            let flags = usize::from(index > 0) * HAS_INDEX + usize::from(run > 0) * HAS_RUN;
            bits.symbol(&codes.ac, magnitude as usize % 64 + flags);
            bits.put((level < 0).into(), 1);
            if index > 0 {
                bits.put(index, codes.index_bits);
            }
            if run > 0 {
                bits.symbol(&codes.run, run - 1);
            }
            last = at;
        }
        bits.symbol(&codes.ac, END_OF_BLOCK);
        Ok(())
    }

    pub fn finish(self) -> Vec<u8> {
        self.bits.finish()
    }
}
