// Loads and stores of 16-byte chunks, so that one kernel source serves images and buffers.
//
// IMAGES        planes are images of RGBA uint texels; otherwise they are buffers
// ARRAYS        those images are arrays; otherwise they have a single slice
// ROW_PER_ITEM  a work item walks a whole row, which suits a CPU; otherwise neighbours take neighbouring chunks
//
// A plane's shape is (chunks in a row, bytes from row to row, rows in a slice, the byte of a buffer at which it
// starts). A chunk is a uint4: a GPU would give each byte of a uchar16 a register.

#ifdef ROW_PER_ITEM
#define FIRST_CHUNK 0
#define NEXT_CHUNK(x) (x + 1)
#else
#define FIRST_CHUNK ((int)get_global_id(0))
// A work item has one chunk, so the compiler drops each loop over them, and the registers that it would take.
#define NEXT_CHUNK(x) INT_MAX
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

INLINE uint4 load_chunk(Source source, int4 shape, int x, int y, int z) {
    return read_imageui(source, AT(x, y, z));
}

INLINE void store_chunk(Canvas canvas, int4 shape, int x, int y, int z, uint4 chunk) {
    write_imageui(canvas, AT(x, y, z), chunk);
}

#else

#define Source global const uchar *
#define Canvas global uchar *

INLINE size_t row_start(int4 shape, int y, int z) {
    return ((size_t)z * shape.z + y) * shape.y + shape.w;
}

#ifdef ROW_PER_ITEM
// A CPU loads from any address at full speed, so it can read a decoder's rows wherever they lie.
#define ANY_ALIGNMENT
typedef struct __attribute__((packed)) {
    uint4 bytes;
} Unaligned;

INLINE uint4 load_bytes(Source source, int4 shape, int start, int y, int z) {
    return ((global const Unaligned *)(source + row_start(shape, y, z) + start))->bytes;
}

INLINE uint4 load_chunk(Source source, int4 shape, int x, int y, int z) {
    return load_bytes(source, shape, x * 16, y, z);
}
#else
INLINE uint4 load_chunk(Source source, int4 shape, int x, int y, int z) {
    return ((global const uint4 *)(source + row_start(shape, y, z)))[x];
}
#endif

INLINE void store_chunk(Canvas canvas, int4 shape, int x, int y, int z, uint4 chunk) {
    ((global uint4 *)(canvas + row_start(shape, y, z)))[x] = chunk;
}

#endif

#ifndef ANY_ALIGNMENT
// The 16 bytes that start `skip` bytes into `a` and run on into `b`.
INLINE uint4 straddle(uint4 a, uint4 b, int skip) {
    ulong2 first = as_ulong2(a), last = as_ulong2(b), middle = (ulong2)(first.y, last.x);
    ulong2 low = skip < 8 ? first : middle, high = skip < 8 ? middle : last;
    ulong bits = (skip & 7) * 8;
    return as_uint4((low >> bits) | ((high << 1) << (63 - bits)));
}

// The 16 bytes from byte `start` of a row. Those past its end have no meaning.
INLINE uint4 load_bytes(Source source, int4 shape, int start, int y, int z) {
    int x = start >> 4, skip = start & 15;
    uint4 first = load_chunk(source, shape, x, y, z);
    return skip == 0 ? first : straddle(first, load_chunk(source, shape, min(x + 1, shape.x - 1), y, z), skip);
}
#endif
