// Writes the canvas: the picture inside its window, and the backdrop around it.
//
// SCALED  the picture is rows from filter_down, filtered along their length here; otherwise it is copied
// BLUR    the backdrop is drawn through rows of blurred nodes; otherwise it is read from a buffer
//
// Rectangles are (first chunk, end chunk, first row, end row). `src/plan` describes the tables.

#ifdef SCALED
// `span` is (first sample of the window, its samples, taps for each, unused).
#define PICTURE_PARAMETERS \
    global const Mid *mid, int2 mid_shape, global const uint *first, global const Mid *weights, int4 span
#else
// `straight` is (first chunk, end chunk, source byte of the first, unused).
#define PICTURE_PARAMETERS                                                                                  \
    Source source, int4 source_shape, global const uint *rows, int4 straight, global const uint *bounds,    \
    global const uint *starts, global const uchar16 *picks
#endif

#ifdef BLUR
#define BACKDROP_PARAMETERS \
    global const Mid *nodes, int2 node_shape, global const uint *node_first, global const Mid *node_weights, int node_count
#else
// A colour is a single row, with a pitch of 0.
#define BACKDROP_PARAMETERS global const uint4 *backdrop, int backdrop_pitch
#endif

#ifdef SCALED
// Four outputs from `start` on, of which there are `outputs`. Those outside have no meaning.
INLINE Sum4 scale_four(global const Mid *row, global const uint *first, global const Mid *weights, int start,
                       int outputs, int count) {
    int4 at = CLAMP(int4, start + (int4)(0, 1, 2, 3), 0, outputs - 1);
#define OUTPUT(index) sums_along(row + first[index], weights + (size_t)(index) * count, count)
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
#else
INLINE uchar16 pick_bytes(uchar16 b, uchar16 p) {
#if defined(ROW_PER_ITEM) && defined(__clang__)
    // Clang turns this form into one instruction, where a CPU runtime's shuffle() is a loop.
    return (uchar16)(b[p.s0], b[p.s1], b[p.s2], b[p.s3], b[p.s4], b[p.s5], b[p.s6], b[p.s7],
                     b[p.s8], b[p.s9], b[p.sa], b[p.sb], b[p.sc], b[p.sd], b[p.se], b[p.sf]);
#else
    return shuffle(b, p);
#endif
}

// Copies this work item's chunks of the straight run, from chunk `x` on, and gives the chunk after them.
INLINE int copy_straight(Source source, int4 source_shape, int row, int slice, int4 straight,
                         Canvas canvas, int4 shape, int x, int y, int z) {
    int shift = straight.z - straight.x * 16;
#if defined(ROW_PER_ITEM) && !defined(ANY_ALIGNMENT)
    // Carrying each texel over to the next chunk halves the image reads.
    if (shift & 15) {
        uchar16 last = load_chunk(source, source_shape, x + (shift >> 4), row, slice);
        for (; x < straight.y; x++) {
            uchar16 next = load_chunk(source, source_shape, x + (shift >> 4) + 1, row, slice);
            store_chunk(canvas, shape, x, y, z, straddle(last, next, shift & 15));
            last = next;
        }
    }
#endif
    for (; x < straight.y; x += CHUNK_STEP)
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
        uchar16 chunk = 0;
        if (!in_window || x < solid.x || x >= solid.y) {
#ifdef BLUR
            size_t top = (size_t)max(slice, 0) * node_shape.y + node_first[y];
            Sums sums = 0;
            for (int tap = 0; tap < node_count; tap++)
                sums += to_sums(((global const Mids *)(nodes + (top + tap) * node_shape.x))[x]) *
                        (Sum)node_weights[y * node_count + tap];
            chunk = to_chunk(sums, format);
#else
            chunk = as_uchar16(backdrop[(size_t)y * backdrop_pitch + x]);
#endif
        }
        if (in_window && x >= window.x && x < window.y) {
#ifdef SCALED
            global const Mid *row = mid + ((size_t)slice * mid_shape.y + y - window.z) * mid_shape.x;
            int start = x * LANES - span.x;
            Sums sums = scale_chunk(row, first, weights, start, span.y, span.z);
            int16 bytes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + start * SAMPLE_BYTES;
            char16 inside = convert_char16(bytes >= 0 && bytes < span.y * SAMPLE_BYTES);
            chunk = inside ? to_chunk(sums, format) : chunk;
#else
            for (uint piece = bounds[x - window.x]; piece < bounds[x - window.x + 1]; piece++) {
                uchar16 bytes = load_bytes(source, source_shape, starts[piece], rows[y - window.z], slice);
                chunk = as_char16(picks[piece]) < (char16)0 ? chunk : pick_bytes(bytes, picks[piece] & (uchar16)15);
            }
#endif
        }
        store_chunk(canvas, shape, x, y, z, chunk);
        x += CHUNK_STEP;
    }
}
