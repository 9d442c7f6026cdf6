//! An output file that takes its name only once it is whole.
//!
//! Where the file system allows, a draft has no name at all, so that not even SIGKILL leaves one behind. Elsewhere it
//! is a hidden file beside the output.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::{AtFlags, CWD};
use tempfile::{Builder, TempPath};

/// What a new file may allow, before the umask.
const USUAL_MODE: u32 = 0o666;

/// The drafts that have names. Whoever makes or moves such a name holds this lock meanwhile.
static NAMED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn named() -> MutexGuard<'static, Vec<PathBuf>> {
    NAMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every draft and ends the process at once.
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
    path: PathBuf,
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

    #[cfg(target_os = "linux")]
    fn nameless(folder: &Path, target: &Path) -> io::Result<AtomicFile> {
        use rustix::fs::{Mode, OFlags};
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(USUAL_MODE))?);
        let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        // Writers open the draft by this path, which a sandbox may forbid.
        File::options().read(true).write(true).open(&path)?;
        Ok(AtomicFile { file, path, name: None, target: target.to_owned() })
    }

    #[cfg(not(target_os = "linux"))]
    fn nameless(_: &Path, _: &Path) -> io::Result<AtomicFile> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn hidden(folder: &Path, target: &Path) -> io::Result<AtomicFile> {
        let mut names = named();
        let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let (file, name) = hidden_name().make_in(folder, create)?.into_parts();
        names.push(name.to_path_buf());
        Ok(AtomicFile { file, path: name.to_path_buf(), name: Some(name), target: target.to_owned() })
    }

    /// The path to write to.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Syncs the file and gives it its name. Unless told to `replace`, fails with `AlreadyExists` if the name is taken.
    pub fn publish(mut self, replace: bool) -> io::Result<()> {
        let folder = self.target.parent().unwrap_or(&self.target);
        if let (true, Ok(old)) = (replace, fs::metadata(&self.target)) {
            // A private file stays private. Only root can give a file away, and not every file system has modes.
            let _ = fchown(&self.file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&self.file, None, Some(old.gid())));
            let _ = self.file.set_permissions(Permissions::from_mode(old.mode() & 0o777));
        }
        self.file.sync_all()?;
        // Any other error would pass for a taken name.
        fs::create_dir_all(folder).map_err(|cause| io::Error::other(format!("cannot make its folder: {cause}")))?;
        let link = |to: &Path| Ok(rustix::fs::linkat(CWD, &self.path, CWD, to, AtFlags::SYMLINK_FOLLOW)?);
        let _no_exit_meanwhile = named();
        let name = match self.name.take() {
            Some(name) => name,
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
        self.name = None;
        names.retain(|name| *name != self.path);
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
    use super::*;

    fn each_kind(test: impl Fn(AtomicFile, &Path, &dyn Fn() -> usize)) {
        for make in [|_: &Path, target: &Path| AtomicFile::new(target), AtomicFile::hidden] {
            let folder = tempfile::tempdir().unwrap();
            let target = folder.path().join("x".repeat(255));
            let draft = make(folder.path(), &target).unwrap();
            fs::write(draft.path(), "new").unwrap();
            test(draft, &target, &|| fs::read_dir(&folder).unwrap().count());
        }
    }

    #[test]
    fn a_dropped_draft_leaves_nothing() {
        each_kind(|draft, _, files| {
            assert_eq!(named().contains(&draft.path), draft.name.is_some());
            drop(draft);
            assert_eq!(files(), 0);
        });
    }

    #[test]
    fn a_published_draft_has_the_usual_permissions() {
        each_kind(|draft, target, files| {
            draft.publish(false).unwrap();
            assert_eq!((fs::read(target).unwrap(), files()), (b"new".to_vec(), 1));
            let usual = File::create(target.with_file_name("usual")).unwrap();
            assert_eq!(target.metadata().unwrap().mode(), usual.metadata().unwrap().mode());
        });
    }

    #[test]
    fn a_file_that_appeared_meanwhile_is_kept() {
        each_kind(|draft, target, files| {
            fs::write(target, "old").unwrap();
            assert_eq!(draft.publish(false).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
            assert_eq!((fs::read(target).unwrap(), files()), (b"old".to_vec(), 1));
        });
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions() {
        each_kind(|draft, target, files| {
            fs::write(target, "old").unwrap();
            fs::set_permissions(target, Permissions::from_mode(0o640)).unwrap();
            draft.publish(true).unwrap();
            assert_eq!((fs::read(target).unwrap(), files()), (b"new".to_vec(), 1));
            assert_eq!(target.metadata().unwrap().mode() & 0o777, 0o640);
        });
    }
}
