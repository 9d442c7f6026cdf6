// Sums rows of a source plane into rows of Mids. A Mid plane's shape is (samples from row to row, rows in a slice).

kernel void filter_down(Source source, int4 shape, int2 format, global const uint *first, global const Mid *weights,
                        int count, global Mid *mid, int2 mid_shape) {
    int y = get_global_id(1), z = get_global_id(2);
    if (y >= mid_shape.y)
        return;
    int top = first[y];
    global const Mid *own = weights + (size_t)y * count;
    global Mids *row = (global Mids *)(mid + ((size_t)z * mid_shape.y + y) * mid_shape.x);
    for (int x = FIRST_CHUNK; x < shape.x; x = NEXT_CHUNK(x)) {
        Sums sums = 0;
        for (int tap = 0; tap < count; tap++)
            sums += from_chunk(load_chunk(source, shape, x, top + tap, z), format) * (Sum)own[tap];
        row[x] = TO_MID(LANES, sums, format.x);
    }
}
