//! Where bytes come from or go to, and whether two names mean one file.

use std::fmt::{self, Write};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::os::{self, Identity};

/// An input or an output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    Stdin,
    Stdout,
    Path(PathBuf),
}

impl Place {
    pub fn input(name: &Path) -> Place {
        if name.as_os_str() == "-" { Place::Stdin } else { Place::Path(name.to_owned()) }
    }

    pub fn output(name: &Path) -> Place {
        if name.as_os_str() == "-" || name == os::STDOUT_PATH { Place::Stdout } else { Place::Path(name.to_owned()) }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Place::Path(path) => Some(path),
            _ => None,
        }
    }

    /// The extension in lower case; it may be empty.
    pub fn extension(&self) -> String {
        self.path().map(extension).unwrap_or_default()
    }

    /// Whether the name is that of a single picture. Only scheduling rests on this, never a result.
    pub fn looks_like_still(&self) -> bool {
        crate::decide::is_still_extension(&self.extension())
    }

    /// The regular file that is here now, if there is one.
    pub fn file(&self) -> Option<Identity> {
        let metadata = match self {
            Place::Stdin => os::stdin().and_then(|file| file.metadata()),
            Place::Stdout => os::stdout().and_then(|file| file.metadata()),
            Place::Path(path) => fs::metadata(path),
        };
        metadata.ok().filter(Metadata::is_file).map(|metadata| Identity::from(&metadata))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Stdin => f.write_str("standard input"),
            Place::Stdout => f.write_str("standard output"),
            Place::Path(path) => f.write_str(&shown(path)),
        }
    }
}

/// A path for a message, on one line, with `\xff` for each byte that is not UTF-8.
pub fn shown(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        let _ = write!(text, "{}{}", chunk.valid().replace('\n', r"\n"), chunk.invalid().escape_ascii());
    }
    text
}

/// The extension in lower case; it may be empty.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The absolute path that writing to `path` would reach, whether or not it exists yet.
///
/// A link in `/proc` is left as it is, since it stands for an open descriptor and not for a name.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = resolve_folder(path.parent().unwrap_or(&path));
        let direct = folder.join(path.file_name().ok_or(io::ErrorKind::IsADirectory)?);
        match fs::read_link(&direct) {
            Ok(target) if !folder.starts_with("/proc") => path = folder.join(target),
            _ => return Ok(direct),
        }
    }
    Err(os::too_many_links())
}

fn resolve_folder(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| {
        let mut found = folder.parent().map(resolve_folder).unwrap_or_default();
        match folder.components().next_back() {
            Some(Component::ParentDir) => drop(found.pop()),
            last => found.extend(last),
        }
        found.canonicalize().unwrap_or(found)
    })
}
