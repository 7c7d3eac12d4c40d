/* Ends a product whose sums were stored unrounded: adds those of the parts of the inner axis, always in the
 * same order, and applies the epilogue. */
#define BLENDS 0
#include "matmul/product.cl"

#if HALF
#define SUM float
#define READ_SUMS OF(f32, load_aligned)
#else
#define SUM S
#define READ_SUMS FN(load_aligned)
#endif

/* Each part has `size` elements, and each work-item takes `run` of them. */
kernel void finish(global const SUM *parts, int count, long size, long run, EPILOGUE_PARAMETERS)
{
    const long first = get_global_id(0) * run, end = min(first + run, size);
    for (long index = first; index < end; index += WIDTH) {
        T total = READ_SUMS(parts, index);
#pragma unroll 8
        for (int part = 1; part < count; part++)
            total = FN(add)(total, READ_SUMS(parts, part * size + index));
        EPILOGUE(index, total);
    }
}
