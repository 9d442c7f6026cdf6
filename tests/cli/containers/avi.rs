//! AVI.

use super::{PAD, SIZE};
use crate::support::{Dir, find, mutation};

#[test]
fn a_chunk_that_ffmpeg_does_not_write_is_named() {
    let dir = Dir::new();
    dir.clip("in.avi", SIZE, 3, "-metadata title=Harbour");
    dir.gpupad(&format!("-i in.avi {PAD} -o out.avi")).clean();
    let mut file = dir.read("in.avi");
    let filler = find(&file, b"JUNK").unwrap();
    file[filler..filler + 4].copy_from_slice(b"ncdt");
    file.extend(b"_PMX\x04\0\0\0<x/>");
    let length = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&length.to_le_bytes());
    dir.write("in.avi", file);
    dir.gpupad(&format!("-i in.avi {PAD} -o out.avi")).warns(&["'ncdt'", "XMP"]);
    assert_eq!(dir.tags("out.avi")["RIFF:Title"], "Harbour");
    mutation::assert_survives(&dir, "in.avi", 3, 24);
}
