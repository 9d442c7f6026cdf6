// Writes the canvas: the picture inside its window, and the backdrop around it.
//
// SCALED  the picture is rows from filter_down, filtered along their length here; otherwise it is copied
// BLUR    the backdrop is drawn through rows of blurred nodes; otherwise it is read from a buffer
//
// Rectangles are (first chunk, end chunk, first row, end row). `src/pad/plan` describes the tables.

#ifdef SCALED
// `span` is (first sample of the window, its samples, taps for each, unused).
#define PICTURE_PARAMETERS \
    global const Mid *mid, int2 mid_shape, global const uint *first, global const Mid *weights, int4 span
#else
// `straight` is (first chunk, end chunk, source byte of the first, unused).
#define PICTURE_PARAMETERS                                                                                  \
    Source source, int4 source_shape, global const uint *rows, int4 straight, global const uint *bounds,    \
    global const uint *starts, global const uint4 *picks
#endif

#ifdef BLUR
#define BACKDROP_PARAMETERS \
    global const Mid *nodes, int2 node_shape, global const uint *node_first, global const Mid *node_weights, int node_count
#else
// A colour is a single row, with a pitch of 0.
#define BACKDROP_PARAMETERS global const uint4 *backdrop, int backdrop_pitch
#endif

// The bits of `b` where `mask` is set, and else those of `a`.
INLINE uint4 blend(uint4 a, uint4 b, uint4 mask) {
    return (a & ~mask) | (b & mask);
}

#ifdef SCALED
// Four outputs from `start` on, of which there are `outputs`. Those outside have no meaning.
INLINE Sum4 scale_four(global const Mid *row, global const uint *first, global const Mid *weights, int start,
                       int outputs, int count) {
    int4 at = CLAMP(int4, start + (int4)(0, 1, 2, 3), 0, outputs - 1);
#define OUTPUT(index) sums_along(row, first[index], weights + (size_t)(index) * count, count)
    return totals(OUTPUT(at.x), OUTPUT(at.y), OUTPUT(at.z), OUTPUT(at.w));
}

INLINE Sums scale_chunk(global const Mid *row, global const uint *first, global const Mid *weights, int start,
                        int outputs, int count) {
#define FOUR(lane) scale_four(row, first, weights, start + lane, outputs, count)
#if LANES == 16
    return (Sums)(FOUR(0), FOUR(4), FOUR(8), FOUR(12));
#elif LANES == 8
    return (Sums)(FOUR(0), FOUR(4));
#else
    return FOUR(0);
#endif
}

// All ones in the first `count` bytes of a chunk.
INLINE uint4 first_bytes(int count) {
    uint4 half_bits = as_uint4(CLAMP(int4, count - (int4)(0, 4, 8, 12), 0, 4) * 4);
    return ~(((uint4)UINT_MAX << half_bits) << half_bits);
}
#else
// The bytes of `chunk` that the low four bits of each byte of `picks` name.
INLINE uint4 pick_bytes(uint4 chunk, uint4 picks) {
#if defined(ROW_PER_ITEM) && defined(__clang__)
    // Clang turns this form into one instruction, where a CPU runtime's shuffle() is a loop.
    uchar16 b = as_uchar16(chunk), p = as_uchar16(picks & 0x0f0f0f0fu);
    return as_uint4((uchar16)(b[p.s0], b[p.s1], b[p.s2], b[p.s3], b[p.s4], b[p.s5], b[p.s6], b[p.s7],
                              b[p.s8], b[p.s9], b[p.sa], b[p.sb], b[p.sc], b[p.sd], b[p.se], b[p.sf]));
#else
    // On a GPU, shuffle() goes through the stack, and this loop doubles the registers if it is unrolled.
    uint4 picked = 0;
#pragma unroll 1
    for (uint place = 0; place < 32; place += 8, picks >>= 8) {
        int4 is_odd = (picks & 4u) != 0u;
        uint4 words = (picks & 8u) != 0u ? (is_odd ? chunk.wwww : chunk.zzzz) : (is_odd ? chunk.yyyy : chunk.xxxx);
        picked |= ((words >> (picks & 3u) * 8u) & 255u) << place;
    }
    return picked;
#endif
}

// Copies this work item's chunks of the straight run, from chunk `x` on, and gives the chunk after them.
INLINE int copy_straight(Source source, int4 source_shape, int row, int slice, int4 straight,
                         Canvas canvas, int4 shape, int x, int y, int z) {
    int shift = straight.z - straight.x * 16;
#if defined(ROW_PER_ITEM) && !defined(ANY_ALIGNMENT)
    // Carrying each texel over to the next chunk halves the image reads.
    if (shift & 15) {
        uint4 last = load_chunk(source, source_shape, x + (shift >> 4), row, slice);
        for (; x < straight.y; x++) {
            uint4 next = load_chunk(source, source_shape, x + (shift >> 4) + 1, row, slice);
            store_chunk(canvas, shape, x, y, z, straddle(last, next, shift & 15));
            last = next;
        }
    }
#endif
    for (; x < straight.y; x = NEXT_CHUNK(x))
        store_chunk(canvas, shape, x, y, z, load_bytes(source, source_shape, x * 16 + shift, row, slice));
    return x;
}
#endif

// `area` is what to write: less than the canvas when that has its backdrop from an earlier frame.
// `slices` has the source slice for each slice of the canvas, or -1.
kernel void pad(Canvas canvas, int4 shape, int4 area, int4 window, int2 solid, int2 format, global const int *slices,
                PICTURE_PARAMETERS, BACKDROP_PARAMETERS) {
    int y = area.z + get_global_id(1), z = get_global_id(2);
    if (y >= area.w)
        return;
    int slice = slices[z];
    bool in_window = slice >= 0 && y >= window.z && y < window.w;
#ifndef SCALED
    // A row between two rows of cells shows none of the source.
    in_window = in_window && rows[y - window.z] != UINT_MAX;
#endif

    int x = area.x + FIRST_CHUNK;
    while (x < area.y) {
#ifndef SCALED
        if (in_window && x >= straight.x && x < straight.y) {
            x = copy_straight(source, source_shape, rows[y - window.z], slice, straight, canvas, shape, x, y, z);
            continue;
        }
#endif
        uint4 chunk = 0;
        if (!in_window || x < solid.x || x >= solid.y) {
#ifdef BLUR
            size_t top = (size_t)max(slice, 0) * node_shape.y + node_first[y];
            Sums sums = 0;
            for (int tap = 0; tap < node_count; tap++)
                sums += to_sums(((global const Mids *)(nodes + (top + tap) * node_shape.x))[x]) *
                        (Sum)node_weights[y * node_count + tap];
            chunk = to_chunk(sums, format);
#else
            chunk = backdrop[(size_t)y * backdrop_pitch + x];
#endif
        }
        if (in_window && x >= window.x && x < window.y) {
#ifdef SCALED
            global const Mid *row = mid + ((size_t)slice * mid_shape.y + y - window.z) * mid_shape.x;
            int start = x * LANES - span.x;
            Sums sums = scale_chunk(row, first, weights, start, span.y, span.z);
            uint4 inside = first_bytes((span.y - start) * SAMPLE_BYTES) & ~first_bytes(-start * SAMPLE_BYTES);
            chunk = blend(chunk, to_chunk(sums, format), inside);
#else
            for (uint piece = bounds[x - window.x]; piece < bounds[x - window.x + 1]; piece++) {
                uint4 bytes = load_bytes(source, source_shape, starts[piece], rows[y - window.z], slice);
                uint4 own = picks[piece], skipped = ((own >> 7) & 0x01010101u) * 255u;
                chunk = blend(pick_bytes(bytes, own), chunk, skipped);
            }
#endif
        }
        store_chunk(canvas, shape, x, y, z, chunk);
        x = NEXT_CHUNK(x);
    }
}
