//! The Golomb-Rice and exponential-Golomb combination codes, and which of them follows which symbol.

use std::array::from_fn;
use std::hint::{cold_path, select_unpredictable};
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub struct Codebook {
    /// The most leading zeros of a Rice codeword.
    last_rice: u32,
    rice_order: u32,
    /// The length of an exponential codeword, less twice its leading zeros.
    extra_length: i32,
    /// The symbol of an exponential codeword, less its bits.
    offset: i32,
}

const fn book(last_rice: u32, rice_order: u32, exp_order: u32) -> Codebook {
    let offset = ((last_rice as i32 + 1) << rice_order) - (1 << exp_order);
    Codebook { last_rice, rice_order, extra_length: exp_order as i32 - last_rice as i32, offset }
}

const fn exp_golomb(order: u32) -> Codebook {
    book(0, order, order + 1)
}

const EXP_0: Codebook = exp_golomb(0);
const EXP_1: Codebook = exp_golomb(1);
const EXP_2: Codebook = exp_golomb(2);

pub const FIRST_DC: Codebook = exp_golomb(5);

/// By the symbol before. The last of each serves all larger ones.
const DC: [Codebook; 6] = [EXP_0, EXP_1, EXP_1, book(1, 2, 3), book(1, 2, 3), exp_golomb(3)];
const RUN: [Codebook; 16] = {
    let (a, b, c) = (book(2, 0, 1), book(1, 0, 1), book(1, 1, 2));
    [a, a, b, b, EXP_0, c, c, c, c, EXP_1, EXP_1, EXP_1, EXP_1, EXP_1, EXP_1, EXP_2]
};
const LEVEL: [Codebook; 9] = [book(2, 0, 2), book(1, 0, 1), book(2, 0, 1), EXP_0, EXP_1, EXP_1, EXP_1, EXP_1, EXP_2];

pub static RUNS: LazyLock<Adaptive<16>> = LazyLock::new(|| Adaptive::new(RUN));
pub static LEVELS: LazyLock<Adaptive<9>> = LazyLock::new(|| Adaptive::new(LEVEL));

/// What stands for the symbol before, at the start of a component.
pub const START_DC: u32 = 5;
pub const START_RUN: u32 = 4;
pub const START_LEVEL: u32 = 1;

impl Codebook {
    #[inline(always)]
    pub fn after_dc(symbol: u32) -> Codebook {
        DC[symbol.min(5) as usize]
    }

    /// The symbol at the top of `window`, and its length. Too many zeros give a symbol above 2^18.
    #[inline(always)]
    pub fn read(self, window: u64) -> (u32, u32) {
        let window = window.max(1 << 40);
        let zeros = window.leading_zeros();
        let is_rice = zeros <= self.last_rice;
        let exp_length = (2 * zeros).wrapping_add_signed(self.extra_length);
        let length = select_unpredictable(is_rice, zeros + 1 + self.rice_order, exp_length);
        let offset = select_unpredictable(is_rice, (zeros as i32 - 1) << self.rice_order, self.offset);
        (((window >> (64 - length)) as u32).wrapping_add_signed(offset), length)
    }

    /// The bits of a symbol's codeword, and its length.
    #[inline(always)]
    pub fn codeword(self, symbol: u32) -> (u64, u32) {
        let (quotient, stop) = (symbol >> self.rice_order, 1 << self.rice_order);
        let is_rice = quotient <= self.last_rice;
        let exp_bits = symbol.wrapping_sub(self.offset as u32);
        let exp_length = (2 * (exp_bits | 1).ilog2() + 2).wrapping_sub(self.extra_length as u32);
        let bits = select_unpredictable(is_rice, stop | symbol & (stop - 1), exp_bits);
        (bits.into(), select_unpredictable(is_rice, quotient + 1 + self.rice_order, exp_length))
    }
}

/// The longest codeword that is read from a table, and the symbols that are written from one.
const SHORT_BITS: u32 = 9;
const SMALL_SYMBOLS: usize = 128;

/// Codebooks by the symbol before, with their commonest codewords in tables.
pub struct Adaptive<const N: usize> {
    books: [Codebook; N],
    /// Symbol and length, by the next bits. A length of 0 means that those are too few.
    symbols: [[(u8, u8); 1 << SHORT_BITS]; N],
    /// Bits and length, by symbol.
    codewords: [[(u8, u8); SMALL_SYMBOLS]; N],
}

impl<const N: usize> Adaptive<N> {
    fn new(books: [Codebook; N]) -> Self {
        let symbol = |book: Codebook, bits: usize| match book.read((bits as u64) << (64 - SHORT_BITS)) {
            (symbol, length @ ..=SHORT_BITS) => (symbol as u8, length as u8),
            _ => (0, 0),
        };
        let codeword = |book: Codebook, symbol: usize| {
            let (bits, length) = book.codeword(symbol as u32);
            (bits as u8, length as u8)
        };
        let symbols = books.map(|book| from_fn(|bits| symbol(book, bits)));
        Adaptive { books, symbols, codewords: books.map(|book| from_fn(|symbol| codeword(book, symbol))) }
    }

    #[inline(always)]
    pub fn read(&self, before: u32, window: u64) -> (u32, u32) {
        let book = (before as usize).min(N - 1);
        match self.symbols[book][(window >> (64 - SHORT_BITS)) as usize] {
            (_, 0) => {
                cold_path();
                self.books[book].read(window)
            }
            (symbol, length) => (symbol.into(), length.into()),
        }
    }

    #[inline(always)]
    pub fn codeword(&self, before: u32, symbol: u32) -> (u64, u32) {
        let book = (before as usize).min(N - 1);
        match self.codewords[book].get(symbol as usize) {
            Some(&(bits, length)) => (bits.into(), length.into()),
            None => {
                cold_path();
                self.books[book].codeword(symbol)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_symbol_is_read_as_it_was_written() {
        for book in DC.iter().chain(&RUN).chain(&LEVEL).chain([&FIRST_DC]) {
            for symbol in 0..1 << 16 {
                let (bits, length) = book.codeword(symbol);
                assert_eq!(book.read(bits << (64 - length) | u64::MAX >> length), (symbol, length));
            }
        }
    }

    #[test]
    fn the_tables_agree_with_their_codebooks() {
        fn check<const N: usize>(adaptive: &Adaptive<N>) {
            for (before, book) in (0..).zip(adaptive.books) {
                for symbol in 0..2048 {
                    let (bits, length) = book.codeword(symbol);
                    assert_eq!(adaptive.codeword(before, symbol), (bits, length));
                    assert_eq!(adaptive.read(before, bits << (64 - length)), (symbol, length));
                }
            }
        }
        check(&RUNS);
        check(&LEVELS);
    }
}
