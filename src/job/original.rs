//! What an output takes from its input's file: its date, and with `--in-place` its place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::os;

/// A file as it was before the job read it.
pub struct Original {
    path: PathBuf,
    length: u64,
    pub modified: SystemTime,
}

impl Original {
    /// `None` unless it is a regular file.
    pub fn of(path: &Path) -> Option<Original> {
        let found = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Original { path: path.to_owned(), length: found.len(), modified: found.modified().ok()? })
    }

    /// Gives the file that is to replace it its extended attributes, unless another program has changed it since.
    pub fn hand_over(&self, new: &File) -> io::Result<()> {
        match Original::of(&self.path) {
            Some(now) if (now.length, now.modified) == (self.length, self.modified) => {
                os::copy_attributes(&self.path, new)
            }
            _ => Err(io::Error::other("it has changed during the job, and is kept as it is now; run again")),
        }
    }
}
