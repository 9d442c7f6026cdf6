// Loads and stores of 16-byte chunks, so that one kernel source serves images and buffers.
//
// IMAGES        planes are images of RGBA uint texels; otherwise they are buffers
// ARRAYS        those images are arrays; otherwise they have a single slice
// ROW_PER_ITEM  a work item walks a whole row, which suits a CPU; otherwise neighbours take neighbouring chunks
//
// A plane's shape is (chunks in a row, bytes from row to row, rows in a slice, unused).

#ifdef ROW_PER_ITEM
#define FIRST_CHUNK 0
#define CHUNK_STEP 1
#else
#define FIRST_CHUNK ((int)get_global_id(0))
#define CHUNK_STEP ((int)get_global_size(0))
#endif

#define INLINE static inline __attribute__((always_inline))

#ifdef IMAGES

#ifdef ARRAYS
#define Image image2d_array_t
#define AT(x, y, z) (int4)(x, y, z, 0)
#else
#define Image image2d_t
#define AT(x, y, z) (int2)(x, y)
#endif

#define Source read_only Image
#define Canvas write_only Image

INLINE uchar16 load_chunk(Source source, int4 shape, int x, int y, int z) {
    return as_uchar16(read_imageui(source, AT(x, y, z)));
}

INLINE void store_chunk(Canvas canvas, int4 shape, int x, int y, int z, uchar16 chunk) {
    write_imageui(canvas, AT(x, y, z), as_uint4(chunk));
}

#else

#define Source global const uchar *
#define Canvas global uchar *

INLINE size_t row_start(int4 shape, int y, int z) {
    return ((size_t)z * shape.z + y) * shape.y;
}

#ifdef ROW_PER_ITEM
// A CPU loads from any address at full speed, so it can read a decoder's rows wherever they lie.
#define ANY_ALIGNMENT
typedef struct __attribute__((packed)) {
    uchar16 bytes;
} Unaligned;

INLINE uchar16 load_bytes(Source source, int4 shape, int start, int y, int z) {
    return ((global const Unaligned *)(source + row_start(shape, y, z) + start))->bytes;
}

INLINE uchar16 load_chunk(Source source, int4 shape, int x, int y, int z) {
    return load_bytes(source, shape, x * 16, y, z);
}
#else
INLINE uchar16 load_chunk(Source source, int4 shape, int x, int y, int z) {
    return as_uchar16(((global const uint4 *)(source + row_start(shape, y, z)))[x]);
}
#endif

INLINE void store_chunk(Canvas canvas, int4 shape, int x, int y, int z, uchar16 chunk) {
    ((global uint4 *)(canvas + row_start(shape, y, z)))[x] = as_uint4(chunk);
}

#endif

#ifndef ANY_ALIGNMENT
// The 16 bytes that start `skip` bytes into `a` and run on into `b`.
INLINE uchar16 straddle(uchar16 a, uchar16 b, int skip) {
    ulong2 first = as_ulong2(a), last = as_ulong2(b), middle = (ulong2)(first.y, last.x);
    ulong2 low = skip < 8 ? first : middle, high = skip < 8 ? middle : last;
    ulong bits = (skip & 7) * 8;
    return as_uchar16((low >> bits) | ((high << 1) << (63 - bits)));
}

// The 16 bytes from byte `start` of a row. Those past its end have no meaning.
INLINE uchar16 load_bytes(Source source, int4 shape, int start, int y, int z) {
    int x = start >> 4, skip = start & 15;
    uchar16 first = load_chunk(source, shape, x, y, z);
    return skip == 0 ? first : straddle(first, load_chunk(source, shape, min(x + 1, shape.x - 1), y, z), skip);
}
#endif
