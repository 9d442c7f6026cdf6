//! SIMD dispatch for the inner loops of copies and filters.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::plan::{CHUNK, Copy, Piece, Sample};
use crate::simd::dispatch;

/// Rows of integer samples.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub data: &'a [u8],
    pub pitch: usize,
    pub sample: Sample,
}

/// A row of the source, and the canvas row that shows it.
pub type RowPair<'a> = (&'a [u8], &'a mut [u8]);

/// Draws `rows` by `copy`, whose window has these `chunks`.
/// `streamed` stores pass the caches by, which saves reading each line before it is overwritten.
pub fn copy_rows<'a>(copy: &Copy, chunks: Range<usize>, rows: impl Iterator<Item = RowPair<'a>>, streamed: bool) {
    dispatch!(copy_rows(copy, chunks, rows, streamed))
}

/// `sums[x]` becomes the weighted sum of sample `x` of the first rows. `sums` is a multiple of 16 long.
pub fn sum_rows(rows: Rows<'_>, weights: &[i16], sums: &mut [i32]) {
    dispatch!(sum_rows(rows, weights, sums))
}

/// `sums[i]` becomes the sum of the values from `first[i]` on, by its own share of `weights`, a multiple of 8.
pub fn sum_along(values: &[i16], first: &[u32], weights: &[i16], sums: &mut [i32]) {
    dispatch!(sum_along(values, first, weights, sums))
}

#[inline(always)]
fn straight<'a>(copy: &Copy, from: &'a [u8], row: &'a mut [u8]) -> RowPair<'a> {
    let to = &mut row[copy.straight.start * CHUNK..copy.straight.end * CHUNK];
    (&from[copy.straight_start..][..to.len()], to)
}

#[inline(always)]
fn each_piece(
    copy: &Copy,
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

    pub fn copy_rows<'a>(copy: &Copy, chunks: Range<usize>, rows: impl Iterator<Item = RowPair<'a>>, _streamed: bool) {
        for (from, row) in rows {
            let (run, to) = straight(copy, from, row);
            to.copy_from_slice(run);
            each_piece(copy, chunks.clone(), from, row, |bytes, piece, chunk| {
                let picked = chunk.iter_mut().zip(piece.picks).filter(|(_, pick)| *pick != Piece::SKIP);
                picked.for_each(|(byte, pick)| *byte = bytes[usize::from(pick)]);
            });
        }
    }

    pub fn sum_rows(rows: Rows<'_>, weights: &[i16], sums: &mut [i32]) {
        let Sample { bytes, depth, shift } = rows.sample;
        sums.fill(0);
        for (y, &weight) in weights.iter().enumerate() {
            let (row, weight) = (&rows.data[y * rows.pitch..], i32::from(weight));
            if bytes == 1 {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += i32::from(value) * weight);
            } else {
                let value = |word: &[u8; 2]| ((u16::from_ne_bytes(*word) >> shift) & (u16::MAX >> (16 - depth))) as i16;
                sums.iter_mut().zip(row.as_chunks().0).for_each(|(sum, word)| *sum += i32::from(value(word)) * weight);
            }
        }
    }

    pub fn sum_along(values: &[i16], first: &[u32], weights: &[i16], sums: &mut [i32]) {
        let count = weights.len() / first.len().max(1);
        for (index, (sum, &first)) in sums.iter_mut().zip(first).enumerate() {
            let pairs = values[first as usize..][..count].iter().zip(&weights[index * count..]);
            *sum = pairs.map(|(&value, &weight)| i32::from(value) * i32::from(weight)).sum();
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, cast_slice, pod_read_unaligned as load};

    use super::*;

    #[target_feature(enable = "avx2")]
    pub fn copy_rows<'a>(copy: &Copy, chunks: Range<usize>, rows: impl Iterator<Item = RowPair<'a>>, streamed: bool) {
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

    #[target_feature(enable = "avx2")]
    pub fn sum_rows(rows: Rows<'_>, weights: &[i16], sums: &mut [i32]) {
        let Sample { bytes, depth, shift } = rows.sample;
        let (shift, mask) = (_mm_cvtsi32_si128(shift as i32), _mm256_set1_epi16((u16::MAX >> (16 - depth)) as i16));
        match bytes {
            1 => sum_rows_of::<16>(rows, weights, sums, |bytes| _mm256_cvtepu8_epi16(cast(bytes))),
            _ => sum_rows_of::<32>(rows, weights, sums, |bytes| {
                _mm256_and_si256(_mm256_srl_epi16(cast(bytes), shift), mask)
            }),
        }
    }

    /// `widen` makes 16 samples of `N` bytes. Rows go in pairs, as one instruction multiplies and adds two.
    #[target_feature(enable = "avx2")]
    fn sum_rows_of<const N: usize>(
        rows: Rows<'_>,
        weights: &[i16],
        sums: &mut [i32],
        widen: impl Fn([u8; N]) -> __m256i,
    ) {
        let sums = sums.as_chunks_mut::<16>().0;
        assert!((weights.len() - 1) * rows.pitch + sums.len() * N <= rows.data.len());
        let (pairs, odd) = weights.as_chunks::<2>();
        for (block, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `y` is below `weights.len()` and `block` below `sums.len()`, which the assertion covers.
            let read =
                |y: usize| widen(unsafe { *rows.data.as_ptr().add(y * rows.pitch + block * N).cast::<[u8; N]>() });
            let (mut low, mut high) = (_mm256_setzero_si256(), _mm256_setzero_si256());
            let mut add = |a, b, pair: [i16; 2]| {
                let pair = _mm256_set1_epi32(cast(pair));
                low = _mm256_add_epi32(low, _mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), pair));
                high = _mm256_add_epi32(high, _mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), pair));
            };
            for (index, pair) in pairs.iter().enumerate() {
                add(read(2 * index), read(2 * index + 1), *pair);
            }
            if let [last] = odd {
                add(read(weights.len() - 1), _mm256_setzero_si256(), [*last, 0]);
            }
            *sums = cast([_mm256_permute2x128_si256(low, high, 0x20), _mm256_permute2x128_si256(low, high, 0x31)]);
        }
    }

    #[target_feature(enable = "avx2")]
    pub fn sum_along(values: &[i16], first: &[u32], weights: &[i16], sums: &mut [i32]) {
        let count = weights.len() / first.len().max(1);
        assert!(count.is_multiple_of(8) && first.iter().fold(0, |a, &b| a.max(b)) as usize + count <= values.len());
        let (groups, rest) = first.as_chunks::<8>();
        for ((first, weights), sums) in
            groups.iter().zip(weights.chunks_exact(8 * count)).zip(sums.as_chunks_mut::<8>().0)
        {
            // Vector `i` holds output `i` in its low half and output `i + 4` in its high half.
            let mut parts = [_mm256_setzero_si256(); 4];
            for tap in (0..count).step_by(8) {
                for (i, part) in parts.iter_mut().enumerate() {
                    // SAFETY: eight values from `tap` on lie within `count`, and the assertion covers every start.
                    let (values, weights) = unsafe {
                        let value = |output: usize| values.as_ptr().add(first[output] as usize + tap).cast();
                        let weight = |output: usize| weights.as_ptr().add(output * count + tap).cast();
                        (_mm256_loadu2_m128i(value(i + 4), value(i)), _mm256_loadu2_m128i(weight(i + 4), weight(i)))
                    };
                    *part = _mm256_add_epi32(*part, _mm256_madd_epi16(values, weights));
                }
            }
            *sums =
                cast(_mm256_hadd_epi32(_mm256_hadd_epi32(parts[0], parts[1]), _mm256_hadd_epi32(parts[2], parts[3])));
        }
        let done = groups.len() * 8;
        plain::sum_along(values, rest, cast_slice(&weights[done * count..]), &mut sums[done..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_forms_match_the_plain_ones() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let (outputs, count) = (16 * rng.usize(1..5), rng.usize(1..12));
            let data: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(200 * count).collect();
            let weights: Vec<i16> = std::iter::repeat_with(|| rng.i16(-500..500)).take(8 * count * outputs).collect();
            let (bytes, depth, shift) = rng.choice([(1, 8, 0), (2, 10, 0), (2, 10, 6), (2, 16, 0)]).unwrap();
            let rows = Rows { data: &data, pitch: rng.usize(128..200), sample: Sample { bytes, depth, shift } };
            let (mut fast, mut slow) = (vec![7; outputs + 1], vec![7; outputs + 1]);
            sum_rows(rows, &weights[..count], &mut fast[..outputs]);
            plain::sum_rows(rows, &weights[..count], &mut slow[..outputs]);
            assert_eq!(fast, slow);

            let values: Vec<i16> = std::iter::repeat_with(|| rng.i16(..)).take(200).collect();
            let first: Vec<u32> = (0..rng.usize(1..outputs)).map(|_| rng.u32(..100)).collect();
            sum_along(&values, &first, &weights[..8 * count * first.len()], &mut fast[..first.len()]);
            plain::sum_along(&values, &first, &weights[..8 * count * first.len()], &mut slow[..first.len()]);
            assert_eq!(fast, slow);

            let picks = std::array::from_fn(|_| if rng.bool() { rng.u8(..16) } else { Piece::SKIP });
            let pieces = vec![Piece { start: rng.u32(..100), picks }];
            let straight = 2..rng.usize(2..12);
            let copy = Copy { rows: Vec::new(), straight, straight_start: 5, bounds: vec![0, 1], pieces };
            let (mut fast, mut slow) = ([7; 208], [7; 208]);
            copy_rows(&copy, 1..2, [(&data[..], &mut fast[..])].into_iter(), rng.bool());
            plain::copy_rows(&copy, 1..2, [(&data[..], &mut slow[..])].into_iter(), false);
            assert_eq!(fast, slow);
        }
    }
}
