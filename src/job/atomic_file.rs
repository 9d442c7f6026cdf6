//! An output file that takes its name only once it is whole.
//!
//! Where the file system allows, it has no name at all until then, so that not even SIGKILL leaves one behind. Elsewhere
//! it is a hidden file beside the output.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{Builder, TempPath};

use crate::os;

/// The unfinished files that have names. Whoever makes or moves such a name holds this lock meanwhile.
static NAMED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn named() -> MutexGuard<'static, Vec<PathBuf>> {
    NAMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished file and ends the process at once.
pub fn abandon_all_and_exit(code: i32) -> ! {
    let names = named();
    for name in names.iter() {
        // Nothing more can be done about one that will not go.
        let _ = fs::remove_file(name);
    }
    signal_hook::low_level::exit(code)
}

/// A file on its way to `target`. Dropping it leaves no trace.
pub struct AtomicFile {
    file: File,
    /// The hidden name, where there has to be one.
    name: Option<TempPath>,
    target: PathBuf,
}

impl AtomicFile {
    /// `target` is absolute and no link. Folders that it lacks are made when it is published.
    pub fn new(target: &Path) -> io::Result<AtomicFile> {
        let folder = target.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(target);
        AtomicFile::nameless(folder, target).or_else(|_| AtomicFile::hidden(folder, target))
    }

    fn nameless(folder: &Path, target: &Path) -> io::Result<AtomicFile> {
        Ok(AtomicFile { file: os::create_nameless(folder)?, name: None, target: target.to_owned() })
    }

    fn hidden(folder: &Path, target: &Path) -> io::Result<AtomicFile> {
        let mut names = named();
        let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let (file, name) = hidden_name().make_in(folder, create)?.into_parts();
        names.push(name.to_path_buf());
        Ok(AtomicFile { file, name: Some(name), target: target.to_owned() })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Syncs the file and gives it its name. Unless told to `replace`, fails with `AlreadyExists` if the name is taken.
    pub fn publish(mut self, replace: bool) -> io::Result<()> {
        os::crash::commit();
        let folder = self.target.parent().unwrap_or(&self.target);
        if let (true, Ok(old)) = (replace, fs::metadata(&self.target)) {
            // A private file stays private.
            os::copy_access(&self.file, &old);
        }
        self.file.sync_all()?;
        // Any other error would pass for a taken name.
        fs::create_dir_all(folder).map_err(|cause| io::Error::other(format!("cannot make its folder: {cause}")))?;
        let link = |to: &Path| os::link(&self.file, to);
        let mut names = named();
        let name = match self.name.take() {
            Some(name) => {
                names.retain(|known| *known != *name);
                name
            }
            None => match link(&self.target) {
                // A link cannot replace a file, but a rename can.
                Err(_) if replace => hidden_name().make_in(folder, link)?.into_temp_path(),
                outcome => return outcome,
            },
        };
        if replace { name.persist(&self.target) } else { name.persist_noclobber(&self.target) }.map_err(io::Error::from)
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        let mut names = named();
        if let Some(name) = self.name.take() {
            names.retain(|known| *known != *name);
        }
    }
}

/// The output's own name is left out, as it may be as long as a name can be.
fn hidden_name() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".gpupad-").suffix(".part");
    builder
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::io::Write;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use super::*;

    fn each_kind(test: impl Fn(AtomicFile, &Path, &dyn Fn() -> usize)) {
        for make in [|_: &Path, target: &Path| AtomicFile::new(target), AtomicFile::hidden] {
            let folder = tempfile::tempdir().unwrap();
            let target = folder.path().join("x".repeat(255));
            let file = make(folder.path(), &target).unwrap();
            file.file().write_all(b"new").unwrap();
            test(file, &target, &|| fs::read_dir(&folder).unwrap().count());
        }
    }

    #[test]
    fn a_dropped_file_leaves_nothing() {
        each_kind(|file, _, files| {
            assert!(file.name.as_ref().is_none_or(|name| named().contains(&name.to_path_buf())));
            drop(file);
            assert_eq!(files(), 0);
        });
    }

    #[test]
    fn a_published_file_has_the_usual_permissions() {
        each_kind(|file, target, files| {
            file.publish(false).unwrap();
            assert_eq!((fs::read(target).unwrap(), files()), (b"new".to_vec(), 1));
            let usual = File::create(target.with_file_name("usual")).unwrap();
            assert_eq!(target.metadata().unwrap().mode(), usual.metadata().unwrap().mode());
        });
    }

    #[test]
    fn a_file_that_appeared_meanwhile_is_kept() {
        each_kind(|file, target, files| {
            fs::write(target, "old").unwrap();
            assert_eq!(file.publish(false).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
            assert_eq!((fs::read(target).unwrap(), files()), (b"old".to_vec(), 1));
        });
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions() {
        each_kind(|file, target, files| {
            fs::write(target, "old").unwrap();
            fs::set_permissions(target, Permissions::from_mode(0o640)).unwrap();
            file.publish(true).unwrap();
            assert_eq!((fs::read(target).unwrap(), files()), (b"new".to_vec(), 1));
            assert_eq!(target.metadata().unwrap().mode() & 0o777, 0o640);
        });
    }
}
