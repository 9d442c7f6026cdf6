//! An input's bytes.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{NO_SCRATCH, Output, Side, patiently, scratch};
use crate::diagnostics::{ErrorCode, OrCode, coded};
use crate::os;

/// A file, in which each `Input` has a position of its own, or a pipe.
pub struct Input {
    file: Arc<File>,
    /// The name that it was opened by, from which a playlist's parts are found.
    path: Option<PathBuf>,
    /// A file's length when it was opened.
    length: Option<u64>,
    position: u64,
    /// What [`Input::peek`] took from a pipe, and nobody has read yet.
    peeked: VecDeque<u8>,
    tap: Option<Box<Tap>>,
    /// Bytes that are read in the place of the input's own.
    overlay: BTreeMap<u64, u8>,
}

type Tap = dyn FnMut(&[u8]) + Send + Sync;

impl Input {
    /// `None` is standard input, which is read as a pipe whatever it is, from wherever it stands.
    pub fn open(path: Option<&Path>) -> Result<Input> {
        let open = || {
            let file = path.map_or_else(os::stdin, File::open)?;
            let is_seekable = path.is_some() && os::is_seekable(&file.metadata()?);
            if !is_seekable {
                os::crash::commit();
            }
            let input = if is_seekable { Input::of_file(file)? } else { Input::new(file, None) };
            io::Result::Ok(Input { path: path.map(Path::to_owned), ..input })
        };
        open().map_err(|cause| coded!(InputUnreadable, "cannot open the input: {cause}; check its path"))
    }

    pub(super) fn of_file(file: File) -> io::Result<Input> {
        let length =
            if file.metadata()?.is_file() { file.metadata()?.len() } else { (&file).seek(SeekFrom::End(0))? };
        Ok(Input::new(file, Some(length)))
    }

    fn new(file: File, length: Option<u64>) -> Input {
        Input {
            file: Arc::new(file),
            path: None,
            length,
            position: 0,
            peeked: VecDeque::new(),
            tap: None,
            overlay: BTreeMap::new(),
        }
    }

    /// All of `bytes`, kept in a temporary file.
    pub fn spool(mut bytes: impl Read) -> Result<Input> {
        let mut file = scratch()?;
        io::copy(&mut bytes, &mut file).context(NO_SCRATCH).or_code(ErrorCode::WriteFailed)?;
        Input::of_file(file).reading()
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The extension in lower case; it may be empty.
    pub fn extension(&self) -> String {
        self.path().and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// A file's length when it was opened. A pipe has none.
    pub fn length(&self) -> Option<u64> {
        self.length
    }

    /// The same file from its start. A pipe cannot be read again.
    pub fn reopen(&self) -> Option<Input> {
        let length = Some(self.length?);
        let (file, path) = (self.file.clone(), self.path.clone());
        Some(Input { file, path, length, position: 0, peeked: VecDeque::new(), tap: None, overlay: BTreeMap::new() })
    }

    /// Makes this handle read `bytes` at `offset`, whatever is there.
    pub fn overlay(&mut self, offset: u64, bytes: [u8; 4]) {
        self.overlay.extend((offset..).zip(bytes));
    }

    /// Shows `tap` all that is read from now on. There is to be no more peeking.
    pub fn tap(&mut self, tap: impl FnMut(&[u8]) + Send + Sync + 'static) {
        self.tap = Some(Box::new(tap));
    }

    /// The first `count` bytes, or all if there are fewer. They are still there to be read.
    pub fn peek(&mut self, count: usize) -> Result<Vec<u8>> {
        if self.length.is_some() {
            return self.read_at(0, count).reading();
        }
        self.peek_at(0, count)
    }

    /// Up to `count` bytes of a pipe, from `offset` bytes ahead. They are still there to be read.
    pub fn peek_at(&mut self, offset: usize, count: usize) -> Result<Vec<u8>> {
        let mut peeked = std::mem::take(&mut self.peeked);
        let missing = (offset + count).saturating_sub(peeked.len());
        let read = io::copy(&mut self.take(missing as u64), &mut peeked).reading()?;
        (self.position, self.peeked) = (self.position - read, peeked);
        Ok(self.peeked.iter().skip(offset).take(count).copied().collect())
    }

    /// Up to `count` bytes of a file, from `offset` on.
    pub fn read_at(&self, offset: u64, count: usize) -> io::Result<Vec<u8>> {
        let file = Input { position: offset, ..self.reopen().ok_or(io::ErrorKind::NotSeekable)? };
        let mut bytes = Vec::with_capacity(count.min(file.length.unwrap_or(0).saturating_sub(offset) as usize));
        file.take(count as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// All the bytes of a file.
    pub fn read_whole(&self) -> Result<Vec<u8>> {
        self.read_at(0, usize::MAX).reading()
    }

    /// Copies a file as it was when it was opened, within the kernel where that can be done.
    pub fn copy_to(&self, output: &mut Output) -> Result<()> {
        let (mut file, length) = (&*self.file, self.length.unwrap_or(0));
        file.rewind().reading()?;
        let mut bytes = file.take(length);
        let copied =
            if output.is_file() { io::copy(&mut bytes, &mut output.file()) } else { io::copy(&mut bytes, output) };
        let copied = copied.writing()?;
        if copied < length {
            return Err(coded!(
                InputUnreadable,
                "the input shrank from {length} to {copied} bytes while it was copied; run again once it is whole"
            ));
        }
        Ok(())
    }
}

impl Read for Input {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = if self.length.is_some() {
            patiently(|| os::read_at(&self.file, bytes, self.position))?
        } else if self.peeked.is_empty() {
            patiently(|| (&*self.file).read(bytes))?
        } else {
            self.peeked.read(bytes)?
        };
        for (offset, &byte) in self.overlay.range(self.position..self.position + count as u64) {
            bytes[(offset - self.position) as usize] = byte;
        }
        self.position += count as u64;
        self.tap.iter_mut().for_each(|tap| tap(&bytes[..count]));
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let length = self.length.ok_or(io::ErrorKind::NotSeekable)?;
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => length.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
