/* What kernels/matmul/loaders.cl is told of operands that are converted, scaled or windows. */
#include "routines/matmul/product.h"

struct divisor clt__divisor(int64_t value)
{
    return (struct divisor){(uint32_t)value, (uint32_t)multiplier_for(value, 32), (uint32_t)log2_up(value)};
}

bool clt__converts(const struct product *product)
{
    return product->scales.buffer || product->a.dtype != product->dtype || product->b.dtype != product->dtype;
}

static int coding_of(const struct product *product, const struct factor *factor)
{
    return factor->dtype == product->dtype ? 0
           : factor->dtype == CLT_F16      ? 2
           : factor->dtype == CLT_BF16     ? 3
                                           : 1;
}

void clt__define_loaders(struct defines *defines, const struct product *product)
{
    const struct factor *a = &product->a, *b = &product->b;
    const struct windows *windows = a->windows ? a->windows : b->windows;
    /* A is padded with -0 and B with 0. Their product changes no sum, not even the sign of a zero, so results
     * do not depend on the tile. */
    const char *padding = is_half(a->dtype) ? "0x8000" : has_kind(a->dtype, KIND_FLOAT) ? "(-0.0f)" : "0";
    define_text(defines, "A_TYPE", clt__dtypes[a->dtype].stored_as);
    define_digit(defines, "A_CODING", coding_of(product, a));
    define_digit(defines, "A_WINDOW", a->windows != NULL);
    define_text(defines, "A_PADDING", padding);
    define_text(defines, "B_TYPE", clt__dtypes[b->dtype].stored_as);
    define_digit(defines, "B_CODING", coding_of(product, b));
    define_digit(defines, "B_WINDOW", b->windows != NULL);
    define_digit(defines, "B_SCALED", product->scales.buffer != NULL);
    define_digit(defines, "WINDOW_RANK", windows ? windows->rank : 0);
    define_digit(defines, "CHANNELS_INNER", windows && windows->channels_inner);
    define_digit(defines, "SUMS_PIXELS", windows && windows->sums_pixels);
}

bool clt__windows_aligned(const struct factor *factor, int elements)
{
    const struct window *w = &factor->windows->at;
    return factor->windows->channels_inner && w->channel_stride == 1 &&
           (w->channels.value | w->strides[0] | w->strides[1] | w->strides[2] | w->image_stride) %
                   (uint32_t)elements ==
               0;
}
