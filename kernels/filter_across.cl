// Filters rows of Mids along their length, into other rows of Mids.
//
// LIFTED  each output has a value of its own added, which makes up for weights that sum to less than one

#ifdef LIFTED
#define LIFT_PARAMETER , global const Mid *lift
#define LIFT(x) lift[x] +
#else
#define LIFT_PARAMETER
#define LIFT(x)
#endif

kernel void filter_across(global const Mid *source, int2 source_shape, global const uint *first,
                          global const Mid *weights, int count, int outputs, global Mid *target, int2 target_shape
                          LIFT_PARAMETER) {
    int y = get_global_id(1), z = get_global_id(2);
    if (y >= source_shape.y)
        return;
    size_t row = (size_t)z * source_shape.y + y;
    for (int x = FIRST_CHUNK; x < outputs; x = NEXT_CHUNK(x)) {
        Sum4 sums = sums_along(source + row * source_shape.x, first[x], weights + (size_t)x * count, count);
        Sum sum = (sums.x + sums.y) + (sums.z + sums.w);
        target[row * target_shape.x + x] = LIFT(x) TO_MID(, sum, 14);
    }
}
