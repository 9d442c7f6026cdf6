//! Bits, the highest first, and canonical prefix codes.

/// Gives zeros past the end, which [`Reader::bytes_read`] then shows.
pub struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { bytes, at: 0 }
    }

    fn peek(&self, count: u32) -> u32 {
        let rest = self.bytes.get(self.at / 8..).unwrap_or_default();
        let word = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
        (u64::from(u32::from_be_bytes(word) << (self.at % 8)) >> (32 - count)) as u32
    }

    /// At most 25 bits.
    pub fn take(&mut self, count: u32) -> u32 {
        let value = self.peek(count);
        self.at += count as usize;
        value
    }

    pub fn symbol(&mut self, code: &Code) -> usize {
        let (symbol, length) = code.symbols[self.peek(code.longest) as usize];
        self.at += usize::from(length);
        symbol.into()
    }

    pub fn bytes_read(&self) -> usize {
        self.at.div_ceil(8)
    }
}

#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    pending: u64,
    count: u32,
}

impl Writer {
    pub fn put(&mut self, value: u32, count: u32) {
        self.pending = self.pending << count | u64::from(value);
        self.count += count;
        if self.count >= 32 {
            self.count -= 32;
            self.bytes.extend(((self.pending >> self.count) as u32).to_be_bytes());
        }
    }

    pub fn symbol(&mut self, code: &Code, symbol: usize) {
        let (word, length) = code.words[symbol];
        self.put(word, length.into());
    }

    /// Fills the last 32 bits with zeros.
    pub fn finish(mut self) -> Vec<u8> {
        self.put(0, 31);
        self.bytes
    }
}

/// A complete code, so that any bits start with one of its words.
pub struct Code {
    /// With their lengths, by symbol.
    words: Vec<(u32, u8)>,
    /// With their lengths, by the next `longest` bits.
    symbols: Vec<(u16, u8)>,
    longest: u32,
}

impl Code {
    /// Shorter words come first, and those of one length are in the order of their symbols.
    pub fn canonical(lengths: impl Iterator<Item = u8>) -> Code {
        let mut words: Vec<_> = lengths.map(|length| (0, length)).collect();
        let longest = words.iter().map(|word| word.1).max().unwrap_or(0);
        let mut symbols = Vec::with_capacity(1 << longest);
        for length in 1..=longest {
            for (symbol, word) in words.iter_mut().enumerate().filter(|(_, word)| word.1 == length) {
                word.0 = symbols.len() as u32 >> (longest - length);
                symbols.extend(std::iter::repeat_n((symbol as u16, length), 1 << (longest - length)));
            }
        }
        debug_assert_eq!(symbols.len(), 1 << longest);
        Code { words, symbols, longest: longest.into() }
    }
}
