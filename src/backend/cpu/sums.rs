//! SIMD dispatch for the weighted sums of integer filters. Each sum is rounded, less its low `bits`, to a short.
#![allow(unsafe_code)]

use crate::pad::plan::Sample;
use crate::pad::simd::dispatch;

/// [`of_rows`] makes its outputs in blocks of this many.
pub const BLOCK: usize = 32;

/// Rows of integer samples.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub data: &'a [u8],
    pub pitch: usize,
    pub sample: Sample,
}

/// `out[x]` becomes the weighted sum of sample `x` of the first rows, for `samples` of them.
/// It reads less than 32 bytes past those samples, and `out` has room for whole blocks.
pub fn of_rows(rows: Rows<'_>, weights: &[i16], bits: u32, samples: usize, out: &mut [i16]) {
    dispatch!(of_rows(rows, weights, bits, samples, out))
}

/// `out[i]` becomes the sum of the values from `first[i]` on, by its own share of `weights`, a multiple of 8.
pub fn along(values: &[i16], first: &[u32], weights: &[i16], bits: u32, out: &mut [i16]) {
    dispatch!(along(values, first, weights, bits, out))
}

mod plain {
    use super::*;

    fn round(sum: i32, bits: u32) -> i16 {
        ((sum + (1 << (bits - 1))) >> bits).clamp(i16::MIN.into(), i16::MAX.into()) as i16
    }

    pub fn of_rows(rows: Rows<'_>, weights: &[i16], bits: u32, samples: usize, out: &mut [i16]) {
        let Sample { bytes, depth, shift } = rows.sample;
        let mut sums = vec![0; samples];
        for (y, &weight) in weights.iter().enumerate() {
            let (row, weight) = (&rows.data[y * rows.pitch..], i32::from(weight));
            if bytes == 1 {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += i32::from(value) * weight);
            } else {
                let value = |word: &[u8; 2]| ((u16::from_ne_bytes(*word) >> shift) & (u16::MAX >> (16 - depth))) as i16;
                sums.iter_mut().zip(row.as_chunks().0).for_each(|(sum, word)| *sum += i32::from(value(word)) * weight);
            }
        }
        out.iter_mut().zip(sums).for_each(|(out, sum)| *out = round(sum, bits));
    }

    pub fn along(values: &[i16], first: &[u32], weights: &[i16], bits: u32, out: &mut [i16]) {
        let count = weights.len() / first.len().max(1);
        for (index, (out, &first)) in out.iter_mut().zip(first).enumerate() {
            let pairs = values[first as usize..][..count].iter().zip(&weights[index * count..]);
            *out = round(pairs.map(|(&value, &weight)| i32::from(value) * i32::from(weight)).sum(), bits);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::*;

    /// For a number of taps that is not known until run time. The usual numbers have loops of their own, unrolled.
    const ANY: usize = 0;

    #[inline]
    #[target_feature(enable = "avx2")]
    fn round(sums: __m256i, bits: u32) -> __m256i {
        _mm256_srav_epi32(_mm256_add_epi32(sums, _mm256_set1_epi32(1 << (bits - 1))), _mm256_set1_epi32(bits as i32))
    }

    #[target_feature(enable = "avx2")]
    pub fn of_rows(rows: Rows<'_>, weights: &[i16], bits: u32, samples: usize, out: &mut [i16]) {
        match (rows.sample.bytes, weights.len()) {
            (1, 4) => of_some_rows::<1, 4>(rows, weights, bits, samples, out),
            (1, 8) => of_some_rows::<1, 8>(rows, weights, bits, samples, out),
            (1, _) => of_some_rows::<1, ANY>(rows, weights, bits, samples, out),
            (_, 4) => of_some_rows::<2, 4>(rows, weights, bits, samples, out),
            (_, 8) => of_some_rows::<2, 8>(rows, weights, bits, samples, out),
            _ => of_some_rows::<2, ANY>(rows, weights, bits, samples, out),
        }
    }

    /// Takes 32 bytes of each row at a time. Rows go in pairs, as one instruction multiplies and adds two.
    #[target_feature(enable = "avx2")]
    fn of_some_rows<const BYTES: usize, const TAPS: usize>(
        rows: Rows<'_>,
        weights: &[i16],
        bits: u32,
        samples: usize,
        out: &mut [i16],
    ) {
        let weights = if TAPS == ANY { weights } else { &weights[..TAPS] };
        let (Sample { depth, shift, .. }, zero) = (rows.sample, _mm256_setzero_si256());
        let (shift, mask) = (_mm_cvtsi32_si128(shift as i32), _mm256_set1_epi16((u16::MAX >> (16 - depth)) as i16));
        let out = &mut out[..samples.next_multiple_of(BLOCK / BYTES)];
        assert!((weights.len() - 1) * rows.pitch + out.len() * BYTES <= rows.data.len());
        let (pairs, odd) = weights.as_chunks::<2>();
        for (block, out) in out.chunks_exact_mut(BLOCK / BYTES).enumerate() {
            let at = |y: usize| rows.data.as_ptr().wrapping_add(y * rows.pitch + block * 32);
            // SAFETY: `y` is below `weights.len()` and the block is one of `out`'s, which the assertion covers.
            let read = |y: usize| unsafe { _mm256_loadu_si256(at(y).cast()) };
            // The next output needs these rows.
            _mm_prefetch::<_MM_HINT_T0>(at(weights.len()).cast());
            _mm_prefetch::<_MM_HINT_T0>(at(weights.len() + 1).cast());
            let mut sums = [zero; 4];
            let mut add = |a, b, pair: [i16; 2]| {
                let mixed = if BYTES == 1 {
                    let (low, high) = (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b));
                    let (first, last) = (|v| _mm256_unpacklo_epi8(v, zero), |v| _mm256_unpackhi_epi8(v, zero));
                    [first(low), last(low), first(high), last(high)]
                } else {
                    let code = |words| _mm256_and_si256(_mm256_srl_epi16(words, shift), mask);
                    [_mm256_unpacklo_epi16(code(a), code(b)), _mm256_unpackhi_epi16(code(a), code(b)), zero, zero]
                };
                for (sum, mixed) in sums[..4 / BYTES].iter_mut().zip(mixed) {
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(mixed, _mm256_set1_epi32(cast(pair))));
                }
            };
            for (index, pair) in pairs.iter().enumerate() {
                add(read(2 * index), read(2 * index + 1), *pair);
            }
            if let [last] = odd {
                add(read(weights.len() - 1), zero, [*last, 0]);
            }
            let low = _mm256_packs_epi32(round(sums[0], bits), round(sums[1], bits));
            if BYTES == 1 {
                let high = _mm256_packs_epi32(round(sums[2], bits), round(sums[3], bits));
                let ordered = [_mm256_permute2x128_si256(low, high, 0x20), _mm256_permute2x128_si256(low, high, 0x31)];
                out.copy_from_slice(&cast::<_, [i16; 32]>(ordered));
            } else {
                out.copy_from_slice(&cast::<_, [i16; 16]>(low));
            }
        }
    }

    #[target_feature(enable = "avx2")]
    pub fn along(values: &[i16], first: &[u32], weights: &[i16], bits: u32, out: &mut [i16]) {
        match weights.len() / first.len().max(1) {
            8 => along_by::<8>(values, first, weights, bits, out),
            16 => along_by::<16>(values, first, weights, bits, out),
            _ => along_by::<ANY>(values, first, weights, bits, out),
        }
    }

    #[target_feature(enable = "avx2")]
    fn along_by<const TAPS: usize>(values: &[i16], first: &[u32], weights: &[i16], bits: u32, out: &mut [i16]) {
        let count = if TAPS == ANY { weights.len() / first.len().max(1) } else { TAPS };
        assert!(count.is_multiple_of(8) && first.iter().fold(0, |a, &b| a.max(b)) as usize + count <= values.len());
        let (groups, rest) = first.as_chunks::<8>();
        for ((first, weights), out) in
            groups.iter().zip(weights.chunks_exact(8 * count)).zip(out.as_chunks_mut::<8>().0)
        {
            // Vector `i` holds output `2 * i` in its low half and the next in its high half.
            let mut parts = [_mm256_setzero_si256(); 4];
            for tap in 0..count / 8 {
                for (i, part) in parts.iter_mut().enumerate() {
                    // SAFETY: these eight values lie within `count`, and the assertion covers every start.
                    let (values, weights) = unsafe {
                        let value = |output: usize| values.as_ptr().add(first[output] as usize + tap * 8).cast();
                        let weight = |output: usize| weights.as_ptr().add(output * count + tap * 8).cast::<__m128i>();
                        let weights = match TAPS {
                            8 => _mm256_loadu_si256(weight(2 * i).cast()),
                            _ => _mm256_loadu2_m128i(weight(2 * i + 1), weight(2 * i)),
                        };
                        (_mm256_loadu2_m128i(value(2 * i + 1), value(2 * i)), weights)
                    };
                    *part = _mm256_add_epi32(*part, _mm256_madd_epi16(values, weights));
                }
            }
            let fold = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            let (a, b) = (fold(parts[0], parts[1]), fold(parts[2], parts[3]));
            let sums = round(_mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)), bits);
            let (even, odd) = (_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
            *out = cast(_mm_packs_epi32(_mm_unpacklo_epi32(even, odd), _mm_unpackhi_epi32(even, odd)));
        }
        let done = groups.len() * 8;
        plain::along(values, rest, &weights[done * count..], bits, &mut out[done..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_forms_match_the_plain_ones() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let (outputs, count, bits) = (rng.usize(1..=64), rng.usize(1..12), rng.u32(8..=20));
            let data: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(200 * count).collect();
            let weights: Vec<i16> = std::iter::repeat_with(|| rng.i16(-500..500)).take(8 * count * outputs).collect();
            let (bytes, depth, shift) = rng.choice([(1, 8, 0), (2, 10, 0), (2, 10, 6), (2, 16, 0)]).unwrap();
            let rows = Rows { data: &data, pitch: rng.usize(128..200), sample: Sample { bytes, depth, shift } };
            let (mut fast, mut slow) = ([7; 64], [7; 64]);
            of_rows(rows, &weights[..count], bits, outputs, &mut fast);
            plain::of_rows(rows, &weights[..count], bits, outputs, &mut slow);
            assert_eq!(fast[..outputs], slow[..outputs]);

            let values: Vec<i16> = std::iter::repeat_with(|| rng.i16(..)).take(200).collect();
            let first: Vec<u32> = (0..outputs).map(|_| rng.u32(..100)).collect();
            let (mut fast, mut slow) = ([7; 65], [7; 65]);
            along(&values, &first, &weights, bits, &mut fast[..outputs]);
            plain::along(&values, &first, &weights, bits, &mut slow[..outputs]);
            assert_eq!(fast, slow);
        }
    }
}
