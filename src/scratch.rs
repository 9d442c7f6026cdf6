//! Temporary files that have no name, so that no way of ending the process leaves one behind.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// What to say when a scratch file cannot be made or written.
pub const ADVICE: &str = "cannot write to the temporary folder; set TMPDIR to one with room";

/// An open temporary file, and a path by which FFmpeg can open it too.
pub struct Scratch {
    pub file: File,
    path: PathBuf,
}

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let file = tempfile::tempfile().context(ADVICE)?;
        Ok(Scratch { path: path_of(&file), file })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// A path that leads to `file` for as long as it is open.
pub fn path_of(file: &File) -> PathBuf {
    format!("/dev/fd/{}", file.as_raw_fd()).into()
}
