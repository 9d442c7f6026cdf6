//! Files, pipes and the standard streams, as a texture task reads and writes them.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::error::PipeClosed;
use crate::scratch::{self, Scratch};
use crate::texture::{MAGIC, MOST_BYTES};

/// Whether the input is a DDS file. A look at a pipe would take its bytes away, so a pipe goes by its name.
pub fn is_texture(path: Option<&Path>) -> bool {
    match path {
        Some(path) if !path.is_file() => path.extension().is_some_and(|name| name.eq_ignore_ascii_case(super::DDS)),
        _ => open(path).is_ok_and(|file| has_magic(&file)),
    }
}

fn has_magic(file: &File) -> bool {
    let mut magic = [0; 4];
    file.read_exact_at(&mut magic, 0).is_ok() && magic == MAGIC
}

fn open(path: Option<&Path>) -> io::Result<File> {
    path.map_or_else(|| io::stdin().as_fd().try_clone_to_owned().map(File::from), File::open)
}

/// The input as a regular file, whose length a header can be checked against.
pub struct Input {
    pub file: File,
    pub length: u64,
    pub is_texture: bool,
    /// A name under which it can be opened again.
    pub path: PathBuf,
}

impl Input {
    /// What comes through a pipe is kept in a temporary file that has no name, and so outlives nothing.
    pub fn open(path: Option<&Path>) -> Result<Input> {
        let mut file = open(path).context("cannot open the input")?;
        let regular = file.metadata().context("cannot open the input")?.is_file();
        if !regular {
            let mut kept = Scratch::new()?.file;
            let length = io::copy(&mut file.take(MOST_BYTES + 1), &mut kept).context(scratch::ADVICE)?;
            ensure!(length <= MOST_BYTES, "the input is over the limit of {} GiB for a texture", MOST_BYTES >> 30);
            file = kept;
        }
        let length = file.rewind().and_then(|()| file.metadata()).context("cannot read the input")?.len();
        ensure!(length > 0, "the input is empty");
        let path = path.filter(|_| regular).map_or_else(|| scratch::path_of(&file), Path::to_owned);
        Ok(Input { length, is_texture: has_magic(&file), path, file })
    }
}

/// Opens the output, with `None` for standard output, and has `write` fill it.
pub fn write(path: Option<&Path>, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    // `Stdout` would search the texels for line ends.
    let file = path.map_or_else(|| io::stdout().as_fd().try_clone_to_owned().map(File::from), File::create);
    match write(&mut file.context("cannot open the output")?) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Err(PipeClosed.into()),
        other => other.context("cannot write the output"),
    }
}
