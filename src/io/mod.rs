//! Bytes in and out: files, pipes and the standard streams, behind one type each way.

mod input;
mod output;

use std::fs::File;
use std::time::Duration;
use std::{io, thread};

use anyhow::{Context, Result};
pub use input::Input;
pub use output::{Destination, Output, Series};

use crate::diagnostics::{ErrorCode, OrCode};

/// What to say when a temporary file cannot be made or written.
pub const NO_SCRATCH: &str = "cannot write to the temporary folder; set TMPDIR to one with room";

/// A temporary file that has no name, so that no way of ending the process leaves it behind.
pub fn scratch() -> Result<File> {
    tempfile::tempfile().context(NO_SCRATCH).or_code(ErrorCode::WriteFailed)
}

/// Names the side on which an operation of the system failed.
pub trait Side<T> {
    fn reading(self) -> Result<T>;
    fn writing(self) -> Result<T>;
}

impl<T, E: Into<anyhow::Error>> Side<T> for Result<T, E> {
    fn reading(self) -> Result<T> {
        self.or_code(ErrorCode::InputUnreadable).context("cannot read the input")
    }

    fn writing(self) -> Result<T> {
        self.or_code(ErrorCode::WriteFailed).context("cannot write the output")
    }
}

/// Tries again after a signal, and waits for a pipe that does not block, as some parents hand their children.
fn patiently(mut transfer: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match transfer() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => thread::sleep(Duration::from_millis(1)),
            outcome => return outcome,
        }
    }
}
