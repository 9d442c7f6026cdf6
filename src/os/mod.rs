//! The calls that only Unix has, and the settings of the whole process. A port starts here.
#![allow(unsafe_code)]

pub mod child;
pub mod crash;

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD};

/// A name from its bytes, which need not be UTF-8.
pub fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// Standard input, with no buffer of Rust's in between.
pub fn stdin() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// Standard output, which Rust's own handle would search for line ends.
pub fn stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(bytes, offset)
}

/// Whether any byte can be read at any time, as in a regular file or on a disk.
pub fn is_seekable(metadata: &Metadata) -> bool {
    metadata.is_file() || metadata.file_type().is_block_device()
}

/// What all the names and links of one file or folder have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity(u64, u64);

impl From<&Metadata> for Identity {
    fn from(metadata: &Metadata) -> Identity {
        Identity(metadata.dev(), metadata.ino())
    }
}

pub fn too_many_links() -> io::Error {
    rustix::io::Errno::LOOP.into()
}

/// Gives `file` the owner and the permissions of `old`, as far as that is allowed.
pub fn copy_access(file: &File, old: &Metadata) {
    // Only root can give a file away, and not every file system has modes.
    let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    let _ = file.set_permissions(Permissions::from_mode(old.mode() & 0o777));
}

/// Gives `file` the extended attributes of the file at `old`, such as a desktop's tags and an access list.
pub fn copy_attributes(old: &Path, file: &File) -> io::Result<()> {
    const MOST_BYTES: usize = 64 << 10;
    let (mut names, mut value) = (vec![0; MOST_BYTES], vec![0; MOST_BYTES]);
    // A file system that cannot list any has none.
    let length = rustix::fs::listxattr(old, &mut names[..]).unwrap_or(0);
    // The system labels a new file itself.
    for name in
        names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty() && !name.starts_with(b"security."))
    {
        let length = rustix::fs::getxattr(old, name, &mut value[..])?;
        rustix::fs::fsetxattr(file, name, &value[..length], rustix::fs::XattrFlags::empty())?;
    }
    Ok(())
}

/// A new file in `folder` that has no name until [`link`] gives it one.
#[cfg(target_os = "linux")]
pub fn create_nameless(folder: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?);
    // Without /proc, it could never be linked.
    fs::metadata(descriptor_path(&file))?;
    Ok(file)
}

#[cfg(not(target_os = "linux"))]
pub fn create_nameless(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A new file that is in no folder.
#[cfg(target_os = "linux")]
fn create_in_memory() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("gpupad", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn create_in_memory() -> io::Result<File> {
    tempfile::tempfile()
}

/// Gives a file from [`create_nameless`] a name that is not taken.
pub fn link(file: &File, name: &Path) -> io::Result<()> {
    Ok(rustix::fs::linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// `linkat` takes the descriptor itself only from a privileged process.
fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Whether the process was started with this signal ignored, as `nohup` does.
pub fn ignores_signal(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

fn is_only_thread() -> bool {
    num_threads::is_single_threaded() == Some(true)
}

/// Sets an environment variable that is not set. With a second thread that would be a data race, so it does nothing.
pub fn suggest_env(name: &str, value: &str) {
    if std::env::var_os(name).is_none() && is_only_thread() {
        // SAFETY: no other thread exists to read the environment, and only this one could start one.
        unsafe { std::env::set_var(name, value) };
    }
}

/// Tunes glibc's allocator for large frames. With a second thread that would be a data race, so it does nothing.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if is_only_thread() {
        const ROOM: usize = 448 << 20;
        // SAFETY: no other thread exists to allocate, and the block is checked, never touched, and freed once.
        unsafe {
            // Demuxers allocate each raw frame anew. Left alone, glibc would map it, fault it in and unmap it every time.
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_MMAP_MAX, 0);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 20);
            // Those frames now come from the heap. Marking the room that it will grow into saves most of their page faults.
            let room = libc::memalign(2 << 20, ROOM);
            if !room.is_null() {
                libc::madvise(room, ROOM, libc::MADV_HUGEPAGE);
                libc::free(room);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn the_environment_is_left_alone_beside_another_thread() {
        let (done, wait) = mpsc::channel::<()>();
        let other = std::thread::spawn(move || wait.recv());
        suggest_env("GPUPAD_TEST_SUGGESTION", "1");
        assert_eq!(std::env::var_os("GPUPAD_TEST_SUGGESTION"), None);
        drop(done);
        other.join().unwrap().unwrap_err();
    }
}
