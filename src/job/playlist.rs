//! The files that a playlist draws on, which are inputs as much as the playlist is.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::os::os_str;

const MARKS: [&[u8]; 2] = [b"#EXTM3U", b"ffconcat"];
const MOST_BYTES: u64 = 64 << 20;

/// Whatever the lines of `path` may name, if it is an HLS or ffconcat playlist. One that cannot be read fails its job.
pub fn members(path: &Path) -> Vec<PathBuf> {
    let (mut text, folder) = (Vec::new(), path.parent().unwrap_or(Path::new("")));
    let mut read = || {
        let mut file = File::open(path.is_file().then_some(path)?).ok()?;
        file.by_ref().take(8).read_to_end(&mut text).ok()?;
        MARKS.iter().find(|mark| text.starts_with(mark))?;
        file.take(MOST_BYTES).read_to_end(&mut text).ok()
    };
    if read().is_none() {
        return Vec::new();
    }
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let names = lines.flat_map(|line| line.strip_prefix(b"file ").unwrap_or(line).split(|byte| b"'\"".contains(byte)));
    names.filter(|name| !name.is_empty()).map(|name| folder.join(os_str(name))).collect()
}
