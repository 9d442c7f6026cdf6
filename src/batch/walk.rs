//! The media files in a folder.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::decide;
use crate::job::place::{self, is_hidden};
use crate::os::Identity;

/// An input.
#[derive(Debug)]
pub struct Found {
    pub path: PathBuf,
    /// The folder that was walked to find it, unless it was named itself.
    root: Option<PathBuf>,
    /// Why it could not be read.
    pub fault: Option<String>,
}

impl Found {
    /// Where the input lies within the folder that was walked.
    pub fn subfolder(&self) -> Option<&Path> {
        self.path.parent()?.strip_prefix(self.root.as_ref()?).ok()
    }
}

/// How many files in the folders were not taken for media, by extension.
#[derive(Debug, Default)]
pub struct PassedOver(BTreeMap<String, usize>);

impl PassedOver {
    /// The counts in words, the largest first, if there are any.
    pub fn words(&self) -> Option<String> {
        let mut counts: Vec<_> = self.0.iter().collect();
        counts.sort_by_key(|&(extension, count)| (extension.is_empty(), Reverse(count)));
        let words = |(extension, count): (&String, _)| match extension.is_empty() {
            true => format!("{count} with no extension"),
            false => format!("{count} .{extension}"),
        };
        let counts: Vec<_> = counts.into_iter().map(words).collect();
        let all: usize = self.0.values().sum();
        (all > 0).then(|| format!("passed over {all} file{}: {}", if all == 1 { "" } else { "s" }, counts.join(", ")))
    }
}

/// `path` itself or, if it is a folder, the media files below it in order of name, but for those in `outputs`.
pub fn expand(path: &Path, outputs: Option<&Path>, passed_over: &mut PassedOver) -> Vec<Found> {
    if !path.is_dir() {
        return vec![Found { path: path.to_owned(), root: None, fault: None }];
    }
    let identity = |path: &Path| fs::metadata(path).ok().map(|metadata| Identity::from(&metadata));
    // A link to a folder above this one is a loop too, though the walk would notice it only the second time round.
    let real = path.canonicalize().unwrap_or_default();
    let barred: Vec<Identity> = real.ancestors().chain(outputs).filter_map(identity).collect();
    let is_barred = |entry: &DirEntry| identity(entry.path()).is_some_and(|folder| barred.contains(&folder));
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !(is_hidden(entry.path()) || entry.file_type().is_dir() && is_barred(entry))
    };
    let found = |file: &Path, fault| Found { path: file.to_owned(), root: Some(path.to_owned()), fault };
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    let inputs = entries.filter_map(|entry| match entry {
        Ok(entry) if !entry.file_type().is_file() => None,
        Ok(entry) if is_media(entry.path()) => Some(found(entry.path(), None)),
        Ok(entry) => {
            *passed_over.0.entry(place::extension(entry.path())).or_default() += 1;
            None
        }
        Err(error) => {
            // A loop has no I/O error.
            let (at, cause) = (error.path().unwrap_or(path), error.io_error()?);
            let matters = at == path || !is_hidden(at) && (is_media(at) || at.is_dir() || !at.is_symlink());
            matters.then(|| found(at, Some(format!("cannot read {}: {cause}", place::shown(at)))))
        }
    });
    inputs.collect()
}

fn is_media(path: &Path) -> bool {
    decide::is_media_extension(&place::extension(path))
}
