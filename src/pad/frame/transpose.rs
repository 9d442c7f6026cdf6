//! SIMD dispatch for quarter turns: rows of a source become columns of a target.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::pad::simd::dispatch;

/// Writes the `N`-byte texels of `columns[x]` down column `x` of `rows`.
/// Each column has [`super::SLACK`] bytes past those that are used.
pub fn transpose<const N: usize>(columns: &[&[u8]], rows: &mut [&mut [u8]]) {
    dispatch!(transpose::<N>(columns, rows))
}

/// Moves the texels for columns `xs` of rows `ys`, one at a time.
fn singly<const N: usize>(columns: &[&[u8]], rows: &mut [&mut [u8]], xs: Range<usize>, ys: Range<usize>) {
    // Strips keep the source rows that are in use within the cache.
    for left in xs.clone().step_by(32) {
        let strip = left..xs.end.min(left + 32);
        for y in ys.clone() {
            let texels = rows[y].as_chunks_mut::<N>().0[strip.clone()].iter_mut();
            texels.zip(&columns[strip.clone()]).for_each(|(texel, column)| *texel = column.as_chunks::<N>().0[y]);
        }
    }
}

mod plain {
    pub fn transpose<const N: usize>(columns: &[&[u8]], rows: &mut [&mut [u8]]) {
        super::singly::<N>(columns, rows, 0..columns.len(), 0..rows.len());
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::{bytes_of, pod_read_unaligned as load};

    use super::{plain, singly};

    #[target_feature(enable = "avx2")]
    pub fn transpose<const N: usize>(columns: &[&[u8]], rows: &mut [&mut [u8]]) {
        match N {
            1 => in_tiles::<N, 16>(columns, rows),
            2 => in_tiles::<N, 8>(columns, rows),
            3 | 4 => in_tiles::<N, 4>(columns, rows),
            8 => in_tiles::<N, 2>(columns, rows),
            _ => plain::transpose::<N>(columns, rows),
        }
    }

    /// Each half of a vector holds a row of one square tile, `SIDE` texels wide.
    #[target_feature(enable = "avx2")]
    fn in_tiles<const N: usize, const SIDE: usize>(columns: &[&[u8]], rows: &mut [&mut [u8]]) {
        let (width, height) = (columns.len() / (2 * SIDE) * (2 * SIDE), rows.len() / SIDE * SIDE);
        for left in (0..width).step_by(2 * SIDE) {
            let strip = &columns[left..][..2 * SIDE];
            // The processor foresees neither the jump to the next source rows nor so many rows of the target.
            for column in columns[left + 2 * SIDE..].iter().take(2 * SIDE) {
                column[..height * N].chunks(64).for_each(|line| _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast()));
            }
            for (tile, rows) in rows.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
                let mut vectors = [_mm256_setzero_si256(); SIDE];
                for (x, vector) in vectors.iter_mut().enumerate() {
                    let read = |x: usize| load(&strip[x][tile * SIDE * N..][..16]);
                    *vector = widen::<N>(_mm256_set_m128i(read(x + SIDE), read(x)));
                }
                for _ in 0..SIDE.ilog2() {
                    vectors = interleave(vectors);
                }
                for (row, vector) in rows.iter_mut().zip(vectors) {
                    let target = &mut row[left * N..][..2 * SIDE * N];
                    _mm_prefetch::<_MM_HINT_T0>(target.as_ptr().wrapping_add(128).cast());
                    target.copy_from_slice(&bytes_of(&narrow::<N>(vector))[..2 * SIDE * N]);
                }
            }
        }
        singly::<N>(columns, rows, width..columns.len(), 0..height);
        singly::<N>(columns, rows, 0..columns.len(), height..rows.len());
    }

    /// A perfect shuffle. Doing it log2(`SIDE`) times transposes the tile.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn interleave<const SIDE: usize>(rows: [__m256i; SIDE]) -> [__m256i; SIDE] {
        let mut mixed = rows;
        for index in 0..SIDE / 2 {
            let (a, b) = (rows[index], rows[index + SIDE / 2]);
            (mixed[2 * index], mixed[2 * index + 1]) = match SIDE {
                16 => (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)),
                8 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
                4 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
                _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
            };
        }
        mixed
    }

    /// Gives texels of three bytes a fourth.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn widen<const N: usize>(vector: __m256i) -> __m256i {
        let picks = _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
        if N == 3 { _mm256_shuffle_epi8(vector, _mm256_set_m128i(picks, picks)) } else { vector }
    }

    /// Undoes [`widen`], and closes the gap between the halves.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn narrow<const N: usize>(vector: __m256i) -> __m256i {
        if N != 3 {
            return vector;
        }
        let picks = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
        let halves = _mm256_shuffle_epi8(vector, _mm256_set_m128i(picks, picks));
        _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7))
    }
}
