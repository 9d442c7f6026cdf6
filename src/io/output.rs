//! An output's bytes.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::Result;

use super::{Input, Side, patiently, scratch};
use crate::os;

/// Where an output goes. It is opened only once there is something to write, as opening a FIFO waits for its reader.
#[derive(Debug, Clone, Copy)]
pub enum Destination<'a> {
    /// A regular file, open for reading too.
    File(&'a File),
    /// A FIFO or a device.
    Device(&'a Path),
    Stdout,
    /// A temporary file that behaves as a regular file does, or as a pipe.
    Scratch {
        is_file: bool,
    },
}

impl Destination<'_> {
    /// Whether it can be gone back over and read again.
    pub fn is_file(self) -> bool {
        matches!(self, Destination::File(_) | Destination::Scratch { is_file: true })
    }

    pub fn open(self) -> Result<Output> {
        let file = match self {
            Destination::File(file) => file.try_clone().writing()?,
            Destination::Device(path) => File::create(path).writing()?,
            Destination::Stdout => os::stdout().writing()?,
            Destination::Scratch { .. } => scratch()?,
        };
        let mut output = Output { file, is_file: self.is_file() };
        if output.is_file {
            output.clear().writing()?;
        }
        Ok(output)
    }
}

/// An open output, with no buffer.
pub struct Output {
    file: File,
    is_file: bool,
}

impl Output {
    pub fn is_file(&self) -> bool {
        self.is_file
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// A second handle, at the same position as this one from now on.
    pub fn try_clone(&self) -> io::Result<Output> {
        Ok(Output { file: self.file.try_clone()?, is_file: self.is_file })
    }

    /// What has been written so far to a file or to a [`Destination::Scratch`].
    pub fn read_back(&self) -> io::Result<Input> {
        Input::of_file(self.file.try_clone()?)
    }

    /// Makes a file empty again.
    pub fn clear(&mut self) -> io::Result<()> {
        if self.length()? > 0 {
            self.file.set_len(0)?;
        }
        self.file.rewind()
    }

    pub fn length(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        patiently(|| self.file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Output {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        if self.is_file { self.file.seek(to) } else { Err(io::ErrorKind::NotSeekable.into()) }
    }
}
