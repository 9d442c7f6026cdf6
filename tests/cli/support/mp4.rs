//! Edits to an MP4 or MOV file that not every `ffmpeg` can make. The file has one track, and its index last.

use std::ops::Range;

/// The bytes of the track's display matrix.
pub fn matrix(file: &[u8]) -> Range<usize> {
    let start = last_box(file, b"tkhd") + 48;
    start..start + 36
}

/// A display matrix that shows the stored pixel `x`, `y` at `a x + c y`, `b x + d y`.
pub fn matrix_bytes([a, b, c, d]: [i32; 4]) -> Vec<u8> {
    [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30].into_iter().flat_map(i32::to_be_bytes).collect()
}

pub fn boxed(kind: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 8).to_be_bytes(), kind, body].concat()
}

/// Adds a box to the description of the video, after the codec's `configuration` box.
pub fn describe(mut file: Vec<u8>, configuration: &[u8; 4], kind: &[u8; 4], payload: &[u8]) -> Vec<u8> {
    let length = |file: &[u8], at: usize| u32::from_be_bytes(file[at..at + 4].try_into().unwrap());
    let added = payload.len() as u32 + 8;
    let entry = last_box(&file, b"stsd") + 16;
    let parents = [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"].map(|kind| last_box(&file, kind));
    for parent in parents.into_iter().chain([entry]) {
        let grown = length(&file, parent) + added;
        file[parent..parent + 4].copy_from_slice(&grown.to_be_bytes());
    }
    let before = last_box(&file, configuration);
    let at = before + length(&file, before) as usize;
    file.splice(at..at, boxed(kind, payload));
    file
}

fn last_box(file: &[u8], kind: &[u8; 4]) -> usize {
    file.windows(4).rposition(|window| window == kind).unwrap() - 4
}
