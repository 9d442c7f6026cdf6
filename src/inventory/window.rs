//! Reads parts of an input, and leaves it as it was.

use anyhow::Result;

use super::MOST_BYTES;
use crate::io::{Input, Side};

pub struct Window<'a>(pub &'a mut Input);

impl Window<'_> {
    /// A pipe shows only its start, so its media must not be stepped over.
    pub fn is_pipe(&self) -> bool {
        self.0.length().is_none()
    }

    /// Where the input ends, as far as is known.
    pub fn end(&self) -> u64 {
        self.0.length().unwrap_or(u64::MAX)
    }

    /// Up to `count` bytes from `at`. None of an item that is too large to hold.
    pub fn read(&mut self, at: u64, count: u64) -> Result<Vec<u8>> {
        let count = count.min(self.end().saturating_sub(at));
        if count == 0 || count > MOST_BYTES || (self.is_pipe() && at + count > MOST_BYTES) {
            return Ok(Vec::new());
        }
        if !self.is_pipe() {
            return self.0.read_at(at, count as usize).reading();
        }
        self.0.peek_at(at as usize, count as usize)
    }

    /// Whether the bytes from `at` on start with only zeros, as the room that a recorder has set aside does.
    pub fn is_blank(&mut self, at: u64) -> Result<bool> {
        Ok(self.read(at, 1 << 16)?.iter().all(|&byte| byte == 0))
    }
}
