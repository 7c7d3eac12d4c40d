/* Convolution and pooling, with PyTorch's results.
 *
 * `x` has the shape (N, C, ...), or (N, ..., C) with `channels_last`, where ... is 1 to 3 spatial axes. The
 * result is row-major in the same layout. Weights have PyTorch's shapes in both.
 *
 * A list in the options has one entry for each spatial axis, one for all, or none for its default. No entry,
 * and no size of a window, is above 2^31 - 1. The options may be NULL. */
#ifndef CLTENSOR_LAYERS_H
#define CLTENSOR_LAYERS_H

#include <cltensor/types.h>

/* Zero is the default of each member. */
typedef struct clt_conv_options {
    clt_dims stride;         /* by default 1 */
    clt_dims dilation;       /* the distance between the kernel's taps: by default 1 */
    clt_dims padding;        /* before each axis */
    clt_dims padding_after;  /* by default the same as before */
    clt_dims output_padding; /* for clt_conv_transpose alone: less than the stride or the dilation */
    int64_t groups;          /* by default 1 */
    bool channels_last;
    int64_t reserved[8]; /* zeros */
} clt_conv_options;

/* Correlates `x`, padded with zeros, with the kernels `w` of shape (O, C / groups, ...), which are not
 * flipped. The result has O channels, and on each spatial axis the size
 *
 *     (size + padding + padding_after - dilation * (kernel - 1) - 1) / stride + 1
 *
 * `bias` is NULL or has the shape (O). The operands are numbers, and give their common type. Half types add
 * their products in f32. */
CLT_API clt_tensor *clt_conv(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias,
                             const clt_conv_options *options);

/* The transpose of clt_conv with the same `w`, which here has the shape (C, O / groups, ...). The padding is
 * cut from the result, whose spatial axes have the size
 *
 *     (size - 1) * stride + dilation * (kernel - 1) + 1 - padding - padding_after + output_padding */
CLT_API clt_tensor *clt_conv_transpose(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias,
                                       const clt_conv_options *options);

/* Zero is the default of each member. */
typedef struct clt_pool_options {
    clt_dims stride;        /* by default the window's size */
    clt_dims dilation;      /* by default 1 */
    clt_dims padding;       /* before each axis: less than a window spans */
    clt_dims padding_after; /* by default the same as before */
    bool ceil_mode;         /* keeps a last window that runs past the end, unless it starts after `x` */
    bool exclude_padding;   /* a mean counts only the elements of `x` */
    bool channels_last;
    int64_t reserved[8]; /* zeros */
} clt_pool_options;

/* The largest element of each window, or NaN if it has one. `size` has one entry for each spatial axis, or
 * one for all. `x` is real or bool, and its padding has the type's lowest value. */
CLT_API clt_tensor *clt_max_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options);

/* The mean of each window, in the type that clt_mean gives. The padding counts as zeros. What `ceil_mode`
 * adds beyond it does not count. */
CLT_API clt_tensor *clt_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options);

#endif
