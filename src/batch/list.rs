//! The paths in an `--input-list`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8};

use crate::diagnostics::usage;
use crate::job::Place;
use crate::os::{crash, os_str};

/// The longest list: some millions of paths.
const MOST_BYTES: u64 = 256 << 20;

pub fn read(list: &Place) -> Result<Vec<PathBuf>> {
    let read = || {
        if !list.path().is_some_and(Path::is_file) {
            crash::commit();
        }
        let source: Box<dyn Read> = match list.path() {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(io::stdin()),
        };
        let mut bytes = Vec::new();
        if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
            return Err(usage!("it is over the limit of {} MiB; split it", MOST_BYTES >> 20));
        }
        parse(&bytes, |path| path.symlink_metadata().is_ok())
    };
    read().with_context(|| format!("cannot read the list {list}"))
}

/// One path from each line that is not blank. A line is taken as it stands if such a file `exists`.
pub fn parse(bytes: &[u8], exists: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    // Names are bytes, so only UTF-16 is decoded.
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => Cow::Borrowed(&bytes[mark..]),
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
        None => Cow::Borrowed(bytes),
    };
    if text.contains(&0) {
        return Err(usage!("it holds NUL bytes; give one path a line, in UTF-8 or in UTF-16 with a byte order mark"));
    }
    let path = |bytes: &[u8]| PathBuf::from(os_str(bytes));
    let entry = |line: &[u8]| {
        let bare = match line.trim_ascii() {
            [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
            trimmed => trimmed,
        };
        let with_slashes: Vec<u8> = bare.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
        let found = [line, bare, &with_slashes].into_iter().map(path).find(|path| exists(path));
        found.or_else(|| (!bare.is_empty()).then(|| path(bare)))
    };
    Ok(text.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty()).filter_map(entry).collect())
}
