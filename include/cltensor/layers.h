/* Convolution, pooling, resizing and the normalizations of channels, with PyTorch's results.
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
 * one for all. `x` is real or bool, and its padding has the type's lowest value. A window's gradient
 * goes to one element: its first NaN, or else the first of its largest. */
CLT_API clt_tensor *clt_max_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options);

/* The mean of each window, in the type that clt_mean gives. The padding counts as zeros. What `ceil_mode`
 * adds beyond it does not count. */
CLT_API clt_tensor *clt_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options);

/* Means that give the spatial axes this `size`, which has one entry for each or one for all. Of n inputs and
 * m outputs, output i covers the inputs from floor(i n / m) up to ceil((i + 1) n / m). n is 1 to 2^31 - 1. */
CLT_API clt_tensor *clt_adaptive_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, bool channels_last);

/* With a step of n / m from one of m outputs to the next, output i is: */
typedef enum clt_resize_mode {
    CLT_RESIZE_NEAREST = 0,       /* the input floor(i * step) */
    CLT_RESIZE_NEAREST_EXACT = 1, /* the input floor((i + 0.5) * step) */
    CLT_RESIZE_LINEAR = 2,        /* interpolated at (i + 0.5) * step - 0.5, from two inputs */
    CLT_RESIZE_CUBIC = 3          /* likewise from four, which may overshoot */
} clt_resize_mode;

/* Zero is the default of each member. The first two flags are for interpolation, and exclude each other. */
typedef struct clt_resize_options {
    clt_resize_mode mode;
    bool align_corners; /* the first and the last output lie on the first and the last input */
    bool antialias;     /* the filters are Pillow's, which widen with the step */
    bool channels_last;

    /* One for each spatial axis, if `size` is empty: m = floor(n * factor), and step = 1 / factor. */
    double scale_factor[3];

    int64_t reserved[8]; /* zeros */
} clt_resize_options;

/* `x` with its spatial axes in a new `size`, as PyTorch's interpolate gives it. `size` has one entry for each
 * axis, one for all, or none. The axes have 1 to 2^31 - 1 positions, and one that keeps its size keeps its
 * elements. The nearest modes keep the type, and the others give that of clt_mean. */
CLT_API clt_tensor *clt_resize(clt_scope *s, clt_tensor *x, clt_dims size, const clt_resize_options *options);

/* (x - mean) / sqrt(variance + epsilon) * weight + bias. `x` has any number of spatial axes, or none. The
 * others have the shape (C), and `weight` and `bias` may be NULL. All are real floats, and the result has the
 * type of `x`; half types compute in f32. `epsilon` is 0 or more. */
CLT_API clt_tensor *clt_batch_norm(clt_scope *s, clt_tensor *x, clt_tensor *mean, clt_tensor *variance,
                                   clt_tensor *weight, clt_tensor *bias, double epsilon, bool channels_last);

/* The same with the mean and the population variance of each channel of `x`, which must not be one element.
 *
 * The running statistics may be NULL. Unless `x` is empty, each is assigned (1 - momentum) times itself plus
 * `momentum` times the batch's, where the variance is the unbiased one. `momentum` is 0 to 1. If the second
 * assignment fails, the first stands. No gradient flows from the batch into either. */
CLT_API clt_tensor *clt_batch_norm_training(clt_scope *s, clt_tensor *x, clt_tensor *running_mean,
                                            clt_tensor *running_variance, clt_tensor *weight,
                                            clt_tensor *bias, double momentum, double epsilon,
                                            bool channels_last);

/* As clt_batch_norm, with the statistics of each batch item and each group of C / groups adjacent channels.
 * With C groups it is an instance norm. */
CLT_API clt_tensor *clt_group_norm(clt_scope *s, clt_tensor *x, int64_t groups, clt_tensor *weight,
                                   clt_tensor *bias, double epsilon, bool channels_last);

#endif
