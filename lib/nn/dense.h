/* Convolutions whose outputs sum over several channels, and so are matrix products. */
#ifndef CLT_NN_DENSE_H
#define CLT_NN_DENSE_H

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

/* `x` and `w` are checked, not empty, of one type of number, and in the caller's layout and PyTorch's shape.
 * Both may have any strides. The result is row-major in that layout, with no bias. */
clt_tensor *clt__convolve_dense(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                const struct convolution *geometry);

#endif
