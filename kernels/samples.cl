// The arithmetic of filters. The CPU back end does the same sums in the same order, so both give the same bytes.
//
// SAMPLE_BYTES  1 or 2 for unsigned integers, 4 for floats
//
// A Mid is a half-filtered sample or a weight: a float, or a short in which 1 << 14 is one.
// A format is (depth, shift) of an integer sample within its word.

#ifdef SAMPLE_BYTES
#pragma OPENCL FP_CONTRACT OFF

#if SAMPLE_BYTES == 1
#define LANES 16
#elif SAMPLE_BYTES == 2
#define LANES 8
#else
#define LANES 4
#endif

#if SAMPLE_BYTES == 4
#define Mid float
#define MID_LANES 4
#define Sum float
#else
#define Mid short
#define MID_LANES 8
#define Sum int
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
// One for each sample of a chunk.
#define Mids JOIN(Mid, LANES)
#define Sums JOIN(Sum, LANES)
#define to_sums JOIN(convert_, Sums)
#define Sum4 JOIN(Sum, 4)

// Oclgrind 21.10 reads past the scalar bounds of clamp(vector, scalar, scalar), so the bounds are widened first.
#define CLAMP(type, value, low, high) min(max((value), (type)(low)), (type)(high))

INLINE Sums from_chunk(uint4 chunk, int2 format) {
#if SAMPLE_BYTES == 1
    return to_sums(as_uchar16(chunk));
#elif SAMPLE_BYTES == 2
    return (to_sums(as_ushort8(chunk)) >> format.y) & ((1 << format.x) - 1);
#else
    return as_float4(chunk);
#endif
}

// Sums of weighted Mids, rounded to samples.
INLINE uint4 to_chunk(Sums sums, int2 format) {
#if SAMPLE_BYTES == 4
    return as_uint4(sums);
#else
    int bits = 28 - format.x;
    Sums codes = CLAMP(Sums, (sums + (1 << (bits - 1))) >> bits, 0, (1 << format.x) - 1);
#if SAMPLE_BYTES == 1
    return as_uint4(convert_uchar16(codes));
#else
    return as_uint4(convert_ushort8(codes << format.y));
#endif
#endif
}

// Sums with `bits` too many, rounded to Mids. `lanes` is empty for a single one.
#if SAMPLE_BYTES == 4
#define TO_MID(lanes, sums, bits) (sums)
#else
#define TO_MID(lanes, sums, bits) \
    JOIN(convert_short, lanes)(CLAMP(JOIN(int, lanes), ((sums) + (1 << ((bits) - 1))) >> (bits), -32768, 32767))
#endif

// The chunk that starts at Mid `index` of a row.
INLINE uint4 load_mids(global const Mid *row, uint index) {
#ifdef ROW_PER_ITEM
    return as_uint4(JOIN(vload, MID_LANES)(0, row + index));
#else
    // A GPU makes a load for each lane of a vector that may be out of alignment.
    global const uint4 *chunks = (global const uint4 *)row;
    return straddle(chunks[index / MID_LANES], chunks[(index + MID_LANES - 1) / MID_LANES], index % MID_LANES * sizeof(Mid));
#endif
}

// One output of a filter along a row, as four sums that are still to be added. `count` is a multiple of 8.
INLINE Sum4 sums_along(global const Mid *row, uint first, global const Mid *weights, int count) {
#if SAMPLE_BYTES == 4
    float8 sums = 0;
    for (int tap = 0; tap < count; tap += 8)
        sums += (float8)(as_float4(load_mids(row, first + tap)), as_float4(load_mids(row, first + tap + 4))) *
                *(global const float8 *)(weights + tap);
    return (sums.lo + sums.hi).xzyw;
#else
    int4 sums = 0;
    for (int tap = 0; tap < count; tap += 8) {
        // A CPU multiplies shorts and adds neighbours in one instruction.
        int8 products = convert_int8(as_short8(load_mids(row, first + tap))) *
                        convert_int8(as_short8(*(global const uint4 *)(weights + tap)));
        sums += products.even + products.odd;
    }
    return sums;
#endif
}

// Finishes four outputs at once.
INLINE Sum4 totals(Sum4 a, Sum4 b, Sum4 c, Sum4 d) {
    Sum4 ab = (Sum4)(a.even, b.even) + (Sum4)(a.odd, b.odd), cd = (Sum4)(c.even, d.even) + (Sum4)(c.odd, d.odd);
    return (Sum4)(ab.even, cd.even) + (Sum4)(ab.odd, cd.odd);
}

#endif
