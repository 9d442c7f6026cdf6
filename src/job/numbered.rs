//! The files of an output with `{frame}` in its name.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result};
use memchr::memmem;

use super::atomic_file::AtomicFile;
use super::place;
use super::settings::Existing;
use crate::diagnostics::{ErrorCode, OrCode, coded, usage};
use crate::io::{Destination, Series};
use crate::os::os_str;

pub const MARK: &str = "{frame}";

/// A folder, and what comes before and after the number in each name.
pub struct Pattern {
    folder: PathBuf,
    around: [Vec<u8>; 2],
}

pub fn is_pattern(path: &Path) -> bool {
    memmem::find(path.as_os_str().as_encoded_bytes(), MARK.as_bytes()).is_some()
}

impl Pattern {
    pub fn new(path: &Path) -> Result<Pattern> {
        let (folder, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default().as_encoded_bytes());
        match memmem::find_iter(name, MARK).collect::<Vec<_>>()[..] {
            [at] if !is_pattern(folder) => {
                let around = [name[..at].to_vec(), name[at + MARK.len()..].to_vec()];
                Ok(Pattern { folder: Path::new(".").join(folder), around })
            }
            _ => Err(usage!("-o {} must have {MARK} once, in the file's own name", place::shown(path))),
        }
    }

    fn path(&self, number: u64) -> PathBuf {
        let path =
            self.folder.join(os_str(&[&self.around[0], format!("{number:06}").as_bytes(), &self.around[1]].concat()));
        path.strip_prefix(".").map_or(path.clone(), Path::to_owned)
    }

    /// The files that are there now, among the `first` so many.
    pub fn existing(&self, first: Option<u64>) -> Vec<PathBuf> {
        let own = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let digits =
                name.as_encoded_bytes().strip_prefix(&self.around[0][..])?.strip_suffix(&self.around[1][..])?;
            let number =
                str::from_utf8(digits).ok()?.parse().ok().filter(|it| (1..=first.unwrap_or(u64::MAX)).contains(it))?;
            Some(self.path(number)).filter(|path| path.file_name() == Some(&name))
        };
        // A folder that cannot be read fails the first frame.
        let mut found: Vec<_> = fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(own).collect();
        found.sort();
        found
    }
}

/// Gives each file its name as soon as it is whole.
pub struct NumberedFiles {
    pub pattern: Pattern,
    pub existing: Existing,
    pub modified: Option<SystemTime>,
    pub has_written: AtomicBool,
}

impl Series for NumberedFiles {
    fn write(&self, number: u64, fill: &mut dyn FnMut(Destination<'_>) -> Result<()>) -> Result<()> {
        let name = self.pattern.path(number);
        if self.existing == Existing::Skip && name.exists() {
            return Ok(());
        }
        let failure = || format!("cannot write {}", place::shown(&name));
        let file = place::resolve(&name).and_then(|path| AtomicFile::new(&path));
        let file = file.or_code(ErrorCode::WriteFailed).with_context(failure)?;
        fill(Destination::File(file.file()))?;
        let dated = self.modified.map_or(Ok(()), |time| file.file().set_modified(time));
        match dated.and_then(|()| file.publish(self.existing == Existing::Replace)) {
            Err(cause) if cause.kind() != std::io::ErrorKind::AlreadyExists => {
                Err(cause).or_code(ErrorCode::WriteFailed).with_context(failure)
            }
            Err(_) if self.existing == Existing::Skip => Ok(()),
            Err(_) => Err(coded!(OutputExists, "{} appeared during the job and was kept", place::shown(&name))),
            Ok(()) => {
                self.has_written.store(true, Ordering::Relaxed);
                Ok(())
            }
        }
    }
}
