/* Convolutions whose outputs sum over several channels, and so are matrix products. */
#ifndef CLT_NN_DENSE_H
#define CLT_NN_DENSE_H

#include "routines/convolution.h"
#include "scope/record.h"

/* Tap j of output i reads position i * stride + j * dilation - before. `before` may be negative, and whatever
 * is outside the input's `size` positions is zero. */
struct window_axis {
    int64_t size, outputs, kernel, stride, dilation, before;
};

struct convolution {
    int rank;
    struct window_axis axes[3];
    int64_t groups;
    bool channels_last;
};

/* Whether the routines, which count positions in 32 bits, can take it. */
bool clt__is_within_reach(const clt_tensor *x, const struct convolution *geometry);

/* An axis as they then take it. One that the geometry lacks has a single position. */
static inline struct window_steps steps_along(const struct convolution *geometry, int which)
{
    if (which < 0 || which >= geometry->rank)
        return (struct window_steps){1, 1, 1, 1, 0};
    const struct window_axis *axis = &geometry->axes[which];
    return (struct window_steps){(int32_t)axis->outputs, (int32_t)axis->kernel, (int32_t)axis->stride,
                                 (int32_t)axis->dilation, (int32_t)axis->before};
}

/* `x` and `w` are checked, not empty, of one type of number, and in the caller's layout and PyTorch's shape.
 * Both may have any strides. The result is row-major in that layout, with no bias. */
clt_tensor *clt__convolve_dense(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                const struct convolution *geometry);

/* The weights' gradient, for any groups: the sum of each window of `x` times its element of `y`, which has
 * the shape of a result. It has PyTorch's shape, and strides of its own choice. */
clt_tensor *clt__correlate_dense(clt_scope *s, clt_tensor *x, clt_tensor *y,
                                 const struct convolution *geometry);

#endif
