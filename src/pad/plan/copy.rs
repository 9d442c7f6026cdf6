//! Tables that copy a plane to the bit, in whole chunks whatever its texel size, offset and address mode.

use std::ops::Range;

use super::{CHUNK, Scene, Window, span};

/// Some bytes of a chunk, picked from 16 neighbouring bytes of the source row.
#[derive(Debug, Clone, Copy)]
pub struct Piece {
    /// The first of those source bytes.
    pub start: u32,
    /// For each byte of the chunk, which of them it takes, or [`Piece::SKIP`].
    pub picks: [u8; CHUNK],
}

impl Piece {
    /// Leaves the byte as it is. The top bit is what vector selects test.
    pub const SKIP: u8 = 0x80;
}

/// An unscaled picture: one straight run in each row, and pieces for the ragged edges and the repeats.
#[derive(Debug)]
pub struct RowCopy {
    /// The source row for each row of the window, or [`RowCopy::GAP`].
    pub rows: Vec<u32>,
    /// The chunks of the straight run.
    pub straight: Range<usize>,
    /// The source byte at which that run starts.
    pub straight_start: usize,
    /// Chunk `i` of the window is made of `pieces[bounds[i]..bounds[i + 1]]`; a straight chunk has none.
    pub bounds: Vec<u32>,
    pub pieces: Vec<Piece>,
}

impl RowCopy {
    /// A row between two rows of cells, which has only the backdrop.
    pub const GAP: u32 = u32::MAX;

    pub(super) fn new(scene: &Scene, plane: usize) -> (Window, RowCopy) {
        let texel = scene.layout.planes[plane];
        let mut bytes = byte_map(scene, plane);
        let used = span(&bytes);
        let rows = scene.down(texel.block.height).map();
        let has_gaps = rows[span(&rows)].contains(&None);
        let hole = (used.start..used.end).find(|&byte| has_gaps || bytes[byte].is_none()).unwrap_or(used.end);
        let window = Window::new(span(&rows), used.start..hole, used.end);
        bytes.resize(bytes.len().next_multiple_of(CHUNK), None);

        let origin = scene.geometry.picture.x / texel.block.width * texel.bytes;
        let length = (origin..bytes.len()).take_while(|&byte| bytes[byte] == Some(byte - origin)).count();
        let first = origin.div_ceil(CHUNK);
        let straight = first..first.max((origin + length) / CHUNK);

        let (mut bounds, mut pieces) = (vec![0], Vec::new());
        for chunk in window.chunks.clone() {
            if !straight.contains(&chunk) {
                split(&mut bytes[chunk * CHUNK..][..CHUNK], &mut pieces);
            }
            bounds.push(pieces.len() as u32);
        }
        let rows = rows[span(&rows)].iter().map(|row| row.map_or(RowCopy::GAP, |row| row as u32)).collect();
        let straight_start = if straight.is_empty() { 0 } else { first * CHUNK - origin };
        (window, RowCopy { rows, straight, straight_start, bounds, pieces })
    }

    /// The pieces of chunk `index` of the window.
    #[inline]
    pub fn pieces_of(&self, index: usize) -> &[Piece] {
        &self.pieces[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

/// For each byte of a canvas row, the byte of the source row that it shows.
fn byte_map(scene: &Scene, plane: usize) -> Vec<Option<usize>> {
    let texel = scene.layout.planes[plane];
    let spread = |source: Option<usize>| (0..texel.bytes).map(move |byte| Some(source? * texel.bytes + byte));
    let mut bytes: Vec<_> = scene.across(texel.block.width).map().into_iter().flat_map(spread).collect();
    // Luma that is packed two to a texel, as in YUYV, follows pixels instead.
    for c in scene.layout.components.iter().filter(|c| c.plane == plane && c.step < texel.bytes) {
        for (sample, source) in scene.across(c.block.width).map().into_iter().enumerate() {
            for byte in c.offset..c.offset + c.bytes {
                bytes[sample * c.step + byte] = source.map(|source| source * c.step + byte);
            }
        }
    }
    bytes
}

/// Covers the bytes of one chunk with as few pieces as will do.
fn split(chunk: &mut [Option<usize>], pieces: &mut Vec<Piece>) {
    while let Some(start) = chunk.iter().flatten().min().copied() {
        let pick = |byte: usize| {
            chunk[byte].take_if(|source| *source < start + CHUNK).map_or(Piece::SKIP, |source| (source - start) as u8)
        };
        pieces.push(Piece { start: start as u32, picks: std::array::from_fn(pick) });
    }
}
