//! SIMD dispatch for the rows of a picture that is copied.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::pad::plan::{CHUNK, Piece, RowCopy};
use crate::pad::simd::dispatch;

/// A row of the source, and the canvas row that shows it.
pub type RowPair<'a> = (&'a [u8], &'a mut [u8]);

/// Draws `rows` by `copy`, whose window has these `chunks`.
/// `streamed` stores pass the caches by, which saves reading each line before it is overwritten.
pub fn copy_rows<'a>(copy: &RowCopy, chunks: Range<usize>, rows: impl Iterator<Item = RowPair<'a>>, streamed: bool) {
    dispatch!(copy_rows(copy, chunks, rows, streamed))
}

#[inline(always)]
fn straight<'a>(copy: &RowCopy, from: &'a [u8], row: &'a mut [u8]) -> RowPair<'a> {
    let to = &mut row[copy.straight.start * CHUNK..copy.straight.end * CHUNK];
    (&from[copy.straight_start..][..to.len()], to)
}

#[inline(always)]
fn each_piece(
    copy: &RowCopy,
    chunks: Range<usize>,
    from: &[u8],
    row: &mut [u8],
    draw: impl Fn(&[u8], &Piece, &mut [u8; CHUNK]),
) {
    let row = row.as_chunks_mut::<CHUNK>().0;
    for side in [chunks.start..copy.straight.start.min(chunks.end), copy.straight.end..chunks.end] {
        for chunk in side {
            for piece in copy.pieces_of(chunk - chunks.start) {
                draw(&from[piece.start as usize..][..CHUNK], piece, &mut row[chunk]);
            }
        }
    }
}

mod plain {
    use super::*;

    pub fn copy_rows<'a>(
        copy: &RowCopy,
        chunks: Range<usize>,
        rows: impl Iterator<Item = RowPair<'a>>,
        _streamed: bool,
    ) {
        for (from, row) in rows {
            let (run, to) = straight(copy, from, row);
            to.copy_from_slice(run);
            each_piece(copy, chunks.clone(), from, row, |bytes, piece, chunk| {
                let picked = chunk.iter_mut().zip(piece.picks).filter(|(_, pick)| *pick != Piece::SKIP);
                picked.for_each(|(byte, pick)| *byte = bytes[usize::from(pick)]);
            });
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, pod_read_unaligned as load};

    use super::*;

    #[target_feature(enable = "avx2")]
    pub fn copy_rows<'a>(
        copy: &RowCopy,
        chunks: Range<usize>,
        rows: impl Iterator<Item = RowPair<'a>>,
        streamed: bool,
    ) {
        for (from, row) in rows {
            let (run, to) = straight(copy, from, row);
            if streamed {
                stream(run, to)
            } else {
                to.copy_from_slice(run)
            }
            each_piece(copy, chunks.clone(), from, row, |bytes, piece, chunk| {
                let picks = cast(piece.picks);
                *chunk = cast(_mm_blendv_epi8(_mm_shuffle_epi8(load(bytes), picks), cast(*chunk), picks));
            });
        }
        _mm_sfence();
    }

    /// Copies a straight run. A fence must follow before anything else touches `to`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn stream(from: &[u8], to: &mut [u8]) {
        let (head, body) = to.split_at_mut(to.as_ptr().align_offset(64).min(to.len()));
        let (lines, tail) = body.as_chunks_mut::<64>();
        head.copy_from_slice(&from[..head.len()]);
        for (line, from) in lines.iter_mut().zip(from[head.len()..].as_chunks::<64>().0) {
            // SAFETY: the line is aligned. No piece lies in the straight run, so it is left alone until the fence.
            unsafe {
                _mm256_stream_si256(line.as_mut_ptr().cast(), load(&from[..32]));
                _mm256_stream_si256(line.as_mut_ptr().add(32).cast(), load(&from[32..]));
            }
        }
        tail.copy_from_slice(&from[from.len() - tail.len()..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_forms_match_the_plain_ones() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let data: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(200).collect();
            let picks = std::array::from_fn(|_| if rng.bool() { rng.u8(..16) } else { Piece::SKIP });
            let pieces = vec![Piece { start: rng.u32(..100), picks }];
            let straight = 2..rng.usize(2..12);
            let copy = RowCopy { rows: Vec::new(), straight, straight_start: 5, bounds: vec![0, 1], pieces };
            let (mut fast, mut slow) = ([7; 208], [7; 208]);
            copy_rows(&copy, 1..2, [(&data[..], &mut fast[..])].into_iter(), rng.bool());
            plain::copy_rows(&copy, 1..2, [(&data[..], &mut slow[..])].into_iter(), false);
            assert_eq!(fast, slow);
        }
    }
}
