//! An output's bytes.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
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
        let mut output = Output { file, is_file: self.is_file(), filter: None };
        if output.is_file {
            output.clear().writing()?;
        }
        Ok(output)
    }
}

/// Numbered files.
pub trait Series: Sync {
    /// Lets `fill` write the file with this `number`, unless that is to be passed over.
    fn write(&self, number: u64, fill: &mut dyn FnMut(Destination<'_>) -> Result<()>) -> Result<()>;
}

/// An open output, with no buffer.
pub struct Output {
    file: File,
    is_file: bool,
    filter: Option<Box<Filter>>,
}

/// Gives what is written in the place of each piece, or `None` once it has no more to change.
type Filter = dyn FnMut(&[u8]) -> Option<Vec<u8>> + Send;

impl Output {
    /// The same output, which writes what `filter` makes of each piece.
    pub fn filtering(self, mut filter: impl FnMut(&[u8]) -> Vec<u8> + Send + 'static) -> Output {
        Output { filter: Some(Box::new(move |bytes| Some(filter(bytes)))), ..self }
    }

    /// The same output, which holds its first bytes back until `mender` gives what takes their place.
    pub fn mending_start(self, mender: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + 'static) -> Output {
        let mut start = Some(Vec::new());
        let filter = move |bytes: &[u8]| {
            start.as_mut()?.extend_from_slice(bytes);
            Some(mender(start.as_ref()?).inspect(|_| start = None).unwrap_or_default())
        };
        Output { filter: Some(Box::new(filter)), ..self }
    }

    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.write_all(bytes)
    }

    /// Moves a part of a file `distance` bytes towards its end.
    pub fn move_on(&mut self, part: Range<u64>, distance: u64) -> io::Result<()> {
        const PIECE: u64 = 1 << 20;
        let written = self.read_back()?;
        (0..(part.end - part.start).div_ceil(PIECE)).rev().try_for_each(|number| {
            let at = part.start + number * PIECE;
            self.write_at(at + distance, &written.read_at(at, PIECE.min(part.end - at) as usize)?)
        })
    }

    pub fn cut_at(&mut self, length: u64) -> io::Result<()> {
        self.file.set_len(length)
    }

    pub fn is_file(&self) -> bool {
        self.is_file
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// A second handle, at the same position as this one from now on.
    pub fn try_clone(&self) -> io::Result<Output> {
        Ok(Output { file: self.file.try_clone()?, is_file: self.is_file, filter: None })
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
        let filtered = self.filter.as_mut().and_then(|filter| filter(bytes));
        let Some(filtered) = filtered else { return patiently(|| self.file.write(bytes)) };
        let filter = self.filter.take();
        self.write_all(&filtered)?;
        self.filter = filter;
        Ok(bytes.len())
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
