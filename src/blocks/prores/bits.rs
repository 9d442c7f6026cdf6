//! Bits, the most significant first.

/// The most bits that can be looked at, or put, at once.
pub const REACH: u32 = 56;

/// Reads zeros past the end, which `overran` tells of.
pub struct Reader<'a> {
    bytes: &'a [u8],
    next: usize,
    window: u64,
    held: u32,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { bytes, next: 0, window: 0, held: 0 }
    }

    /// The next `REACH` bits, at the top of the word.
    #[inline(always)]
    pub fn peek(&mut self) -> u64 {
        let word = match self.bytes.get(self.next..self.next + 8).and_then(|bytes| bytes.try_into().ok()) {
            Some(word) => u64::from_be_bytes(word),
            None => last_word(self.bytes, self.next),
        };
        self.window |= word >> self.held;
        self.next += (63 - self.held as usize) / 8;
        self.held |= REACH;
        self.window
    }

    /// Passes bits of the last `peek`.
    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.window <<= count;
        self.held -= count;
    }

    #[inline(always)]
    pub fn take(&mut self, count: u32) -> u32 {
        let bits = self.peek() >> (64 - count);
        self.skip(count);
        bits as u32
    }

    #[inline(always)]
    pub fn overran(&self) -> bool {
        self.next * 8 - self.held as usize > self.bytes.len() * 8
    }

    #[inline(always)]
    pub fn has_only_zeros(&self) -> bool {
        self.window == 0 && self.bytes.iter().skip(self.next).all(|byte| *byte == 0)
    }
}

#[inline(always)]
fn last_word(bytes: &[u8], from: usize) -> u64 {
    let rest = bytes.get(from..).unwrap_or_default();
    match bytes.last_chunk() {
        Some(word) => u64::from_be_bytes(*word).unbounded_shl(64 - 8 * rest.len() as u32),
        None => rest.iter().rev().fold(0, |word, byte| word >> 8 | u64::from(*byte) << 56),
    }
}

/// Writes whole words, so its room must be 8 bytes more than it is to hold.
pub struct Writer<'a> {
    room: &'a mut [u8],
    next: usize,
    pending: u64,
    held: u32,
}

impl<'a> Writer<'a> {
    pub fn new(room: &'a mut [u8]) -> Self {
        Writer { room, next: 0, pending: 0, held: 0 }
    }

    /// `count` is from 1 to `REACH`.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, count: u32) {
        self.pending = self.pending << count | bits;
        self.held += count;
        self.room[self.next..self.next + 8].copy_from_slice(&(self.pending << (64 - self.held)).to_be_bytes());
        self.next += self.held as usize / 8;
        self.held %= 8;
    }

    /// The bytes written, of which the last is filled with zeros.
    #[inline(always)]
    pub fn finish(self) -> usize {
        self.next + usize::from(self.held > 0)
    }
}
