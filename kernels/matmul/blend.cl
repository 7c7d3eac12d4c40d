/* Ends a product whose sums were stored apart: adds those of the parts of the inner axis, always in the same
 * order, and blends them into their block just as the product's own kernel would. */
#define BLENDS 1
#include "matmul/product.cl"

/* Each part has `size` elements, and each work-item takes `run` of them. */
kernel void blend(global const E *parts, int count, struct tiling t, long size, long run, RESULT_PARAMETERS)
{
    const long first = get_global_id(0) * run, end = min(first + run, size);
    for (long index = first; index < end; index++) {
        E total = parts[index];
#pragma unroll 8
        for (int part = 1; part < count; part++)
            total += parts[part * size + index];
        const ulong line = (ulong)index / (uint)t.n;
        const uint matrix = line / (uint)t.m;
        const long at = t.c.offset + matrix / t.batch_sizes[1] * t.c.batch_strides[0] +
                        matrix % t.batch_sizes[1] * t.c.batch_strides[1] +
                        (line - (ulong)matrix * t.m) * ROW_PITCH(t) + (index - line * t.n);
        EMIT_ONE(at, BLENDED(E, at, total));
    }
}
