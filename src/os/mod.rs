//! The calls that only Unix has, and the settings of the whole process. A port starts here.
#![allow(unsafe_code)]

pub mod child;
pub mod crash;
mod process;

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

pub use process::{mute_c_stderr, on_stop_signal, suggest_env, tune_allocator};
use rustix::fs::{AtFlags, CWD};

/// The names of standard output, and of the file that keeps nothing.
pub const STDOUT_PATH: &str = "/dev/stdout";
pub const NULL_PATH: &str = "/dev/null";

/// The file of one major version of a shared library.
pub fn library_file(name: &str, major: u32) -> String {
    format!("lib{name}.so.{major}")
}

/// Whether a GPU's driver has left a node in `/dev`. Only Linux is known to tell.
pub fn may_have_gpu() -> bool {
    const NODES: [&str; 8] = ["dri", "nvidiactl", "kfd", "dxg", "mali0", "kgsl-3d0", "galcore", "accel"];
    !cfg!(target_os = "linux") || NODES.iter().any(|node| Path::new("/dev").join(node).exists())
}

/// Only a hint, which saves page faults. Without it the memory works the same.
pub fn prefer_huge_pages(_memory: &memmap2::MmapMut) {
    #[cfg(target_os = "linux")]
    _memory.advise(memmap2::Advice::HugePage).ok();
}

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
