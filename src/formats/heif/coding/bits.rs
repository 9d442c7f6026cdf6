//! Reads the fields of a header. Each read gives `None` past the end.

pub struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Bits<'a> {
        Bits { bytes, at: 0 }
    }

    pub fn flag(&mut self) -> Option<bool> {
        let bit = self.bytes.get(self.at / 8)? >> (7 - self.at % 8) & 1;
        self.at += 1;
        Some(bit == 1)
    }

    /// A number of up to 32 bits.
    pub fn number(&mut self, count: u32) -> Option<u32> {
        (0..count).try_fold(0, |number, _| Some(number << 1 | u32::from(self.flag()?)))
    }

    pub fn skip(&mut self, count: u32) {
        self.at += count as usize;
    }

    /// A flag, and `count` more bits if it is set.
    pub fn skip_optional(&mut self, count: u32) -> Option<()> {
        self.flag().map(|is_there| self.skip(if is_there { count } else { 0 }))
    }

    /// Skips `count` Exp-Golomb codes.
    pub fn skip_codes(&mut self, count: usize) -> Option<()> {
        for _ in 0..count {
            let mut zeros = 0;
            while !self.flag()? {
                zeros += 1;
            }
            self.skip(zeros);
        }
        Some(())
    }
}
