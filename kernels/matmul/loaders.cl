/* How the kernels of products read an operand that is not plainly stored. For A, and likewise for B, the host defines:
 *
 *     A_TYPE      the scalar of its buffer
 *     A_CODING    how that becomes a number: 0 as it is, 1 by a conversion, 2 from f16, 3 from bf16
 *     A_WINDOW    1 if it is the windows of a convolution
 *     B_SCALED    1 if each block of a line has a scale, which multiplies it as it is loaded */

/* These mirror lib/routines/matmul/product.h. */
struct divisor {
    uint value, multiplier, shift;
};

struct window {
    struct divisor outputs[3], kernel_sizes[3], channels;
    int sizes[3], steps[3], dilations[3], before[3];
    uint strides[3], image_stride, channel_stride;
};

struct scaling {
    long offset, outer_stride, block_stride;
    struct divisor block;
    int unused;
};

#define UNROLL _Pragma("unroll")

/* Leaves the quotient, and returns the remainder. */
INLINE uint divide(uint *number, const struct divisor *by)
{
    const uint whole = *number;
    *number = (mul_hi(whole, by->multiplier) + whole) >> by->shift;
    return whole - *number * by->value;
}

INLINE long scale_at(const struct scaling *s, int outer, uint inner)
{
    divide(&inner, &s->block);
    return s->offset + outer * s->outer_stride + inner * s->block_stride;
}

#if A_WINDOW || B_WINDOW
#include "matmul/window.cl"
#endif
