/* The public convolutions: their checks, types and bias, and the depthwise form. */
#include "nn/convolution.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "exec/job.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"

static void store_copy(struct job *job)
{
    clt__job_copy_to(job, &job->inputs[0], job->output.dtype, job->output.buffer);
}

/* With the channels last, the lanes of a vector are channels, and in PyTorch's order each would load its
 * weight apart. A plain copy would be fused away. */
static clt_tensor *with_adjacent_channels(clt_scope *s, clt_tensor *w)
{
    static const struct routine reordering = {.name = "reordering", .run = store_copy};
    if (w->axes[0].stride == 1)
        return w;
    w = clt_moveaxis(s, w, CLT_DIMS(0), CLT_DIMS(-1));
    w = w ? clt__routine(s, &reordering, w->dtype, clt_shape_of(w), 1, &w, NULL, 0) : NULL;
    return clt_moveaxis(s, w, CLT_DIMS(-1), CLT_DIMS(0));
}

/* Each channel has its own kernels, so nothing that is loaded could be shared as in a matrix product. */
static clt_tensor *convolve_depthwise(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                      const struct convolution *geometry)
{
    int channel = channel_axis(x, geometry->channels_last);
    int64_t multiplier = w->axes[0].size / geometry->groups;
    clt_tensor *windows = clt_expand_dims(s, clt__windows(s, x, geometry, 0), CLT_DIMS(channel + 1));

    /* The kernels line up with the windows' last axes, from the channels on. */
    clt_dims shape = CLT_DIMS(geometry->groups, multiplier);
    for (int i = 0; !geometry->channels_last && i < geometry->rank; i++)
        shape.at[shape.count++] = 1;
    for (int i = 0; i < geometry->rank; i++)
        shape.at[shape.count++] = geometry->axes[i].kernel;

    clt_dtype wide = clt__dtypes[x->dtype].computed;
    clt_tensor *kernels = clt_reshape(s, geometry->channels_last ? with_adjacent_channels(s, w) : w, shape);
    clt_tensor *products = clt_multiply(s, clt__convert(s, windows, wide), clt__convert(s, kernels, wide));
    clt_tensor *sums = clt__convert(s, clt__reduce_taps(s, OP_SUM, products, geometry->rank), x->dtype);
    return clt_reshape(s, sums, clt__result_shape(x, w->axes[0].size, geometry));
}

clt_tensor *clt__convolve(clt_scope *s, clt_tensor *x, clt_tensor *w, const struct convolution *geometry)
{
    if (!x || !w)
        return NULL;
    bool is_depthwise = geometry->groups > 1 && w->axes[1].size == 1;
    return (is_depthwise ? convolve_depthwise : clt__convolve_dense)(s, x, w, geometry);
}

/* ---- Checking */

/* The number of the result's channels, or -1 after failing the scope. */
static int64_t checked_channels(clt_scope *s, const clt_tensor *x, const clt_tensor *w,
                                const struct convolution *geometry, bool transposed)
{
    int64_t groups = geometry->groups, channels = x->axes[channel_axis(x, geometry->channels_last)].size;
    int64_t whole = w->axes[0].size, grouped = 0;
    if (groups < 1)
        clt__fail(s, CLT_VALUE_ERROR, "`groups` is %" PRId64 ", not 1 or more", groups);
    else if (whole % groups || __builtin_mul_overflow(w->axes[1].size, groups, &grouped))
        clt__fail(s, CLT_SHAPE_ERROR, "weights of shape %s do not divide into %" PRId64 " groups",
                  SHAPE_TEXT(w), groups);
    else if (channels != (transposed ? whole : grouped))
        clt__fail(s, CLT_SHAPE_ERROR,
                  "x of shape %s has %" PRId64 " channels, but weights of shape %s in %" PRId64
                  " group%s take %" PRId64,
                  SHAPE_TEXT(x), channels, SHAPE_TEXT(w), groups, groups == 1 ? "" : "s",
                  transposed ? whole : grouped);
    else
        return transposed ? grouped : whole;
    return -1;
}

static bool read_kernel(clt_scope *s, const clt_tensor *x, const clt_tensor *w, int64_t *kernel)
{
    if (w->rank != x->rank)
        return clt__fail(s, CLT_SHAPE_ERROR, "the weights have shape %s, but x of shape %s needs %d axes",
                         SHAPE_TEXT(w), SHAPE_TEXT(x), x->rank);
    for (int i = 0; i < w->rank - 2; i++) {
        kernel[i] = w->axes[2 + i].size;
        if (kernel[i] < 1 || kernel[i] > LARGEST_STEP)
            return clt__fail(s, CLT_SHAPE_ERROR, "weights of shape %s do not have 1 to %d taps on each axis",
                             SHAPE_TEXT(w), LARGEST_STEP);
    }
    return true;
}

static bool count_transposed_outputs(clt_scope *s, struct convolution *geometry, const int64_t *after,
                                     const int64_t *extra)
{
    for (int i = 0; i < geometry->rank; i++) {
        struct window_axis *axis = &geometry->axes[i];
        if (extra[i] >= larger(axis->stride, axis->dilation))
            return clt__fail(s, CLT_VALUE_ERROR,
                             "`output_padding` is %" PRId64 ", not less than the stride or the dilation",
                             extra[i]);
        int64_t length;
        if (__builtin_mul_overflow(axis->size - 1, axis->stride, &length) ||
            __builtin_add_overflow(length, span_of(axis) + extra[i], &length))
            return clt__fail(s, CLT_SHAPE_ERROR, "spatial axis %d of the result is too long", i);
        axis->outputs = length - axis->before - after[i];
        if (axis->outputs < 1)
            return clt__fail(s, CLT_SHAPE_ERROR,
                             "the padding leaves none of the %" PRId64 " positions of spatial axis %d",
                             larger(length, 0), i);
    }
    return true;
}

static bool read_options(clt_scope *s, const clt_tensor *x, const clt_tensor *w,
                         const clt_conv_options *options, bool transposed, struct convolution *geometry)
{
    *geometry = (struct convolution){.groups = options->groups ? options->groups : 1,
                                     .channels_last = options->channels_last};
    struct window_lists lists = {&options->stride, &options->dilation, &options->padding,
                                 &options->padding_after};
    int64_t kernel[MOST_SPATIAL_AXES], after[MOST_SPATIAL_AXES], extra[MOST_SPATIAL_AXES] = {0};
    if (!clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved)) ||
        !clt__check_spatial_rank(s, x) || !read_kernel(s, x, w, kernel) ||
        !clt__read_geometry(s, x, kernel, lists, geometry, after) ||
        !clt__read_list(s, &options->output_padding, "output_padding", geometry->rank, 0, extra))
        return false;
    if (transposed)
        return count_transposed_outputs(s, geometry, after, extra);
    if (extra[0] || extra[1] || extra[2])
        return clt__fail(s, CLT_VALUE_ERROR, "only a transposed convolution takes `output_padding`");
    return clt__count_windows(s, geometry, after, false);
}

static clt_tensor *conv(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias,
                        const clt_conv_options *options, bool transposed)
{
    static const clt_conv_options defaults;
    struct convolution geometry;
    if (!read_options(s, x, w, options ? options : &defaults, transposed, &geometry))
        return NULL;
    int64_t channels = checked_channels(s, x, w, &geometry, transposed);
    if (channels < 0 || !clt__check_per_channel(s, bias, "the bias", channels))
        return NULL;
    clt_dtype dtype = clt__common_type(s, bias ? 3 : 2, (clt_tensor *[]){x, w, bias});
    clt_dims shape = clt__result_shape(x, channels, &geometry);
    if (dtype == CLT_AUTO || !clt__require_kind(s, dtype, KIND_NUMBER) ||
        clt__checked_size(s, dtype, shape) < 0)
        return NULL;

    clt_tensor *result;
    if (!x->size || !w->size)
        result = clt_zeros(s, dtype, shape);
    else
        result = (transposed ? clt__convolve_transposed : clt__convolve)(
            s, clt__convert(s, x, dtype), clt__convert(s, w, dtype), &geometry);
    return bias ? clt_add(s, result, clt__along_channels(s, bias, x, geometry.channels_last)) : result;
}

clt_tensor *clt_conv(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias,
                     const clt_conv_options *options)
{
    return OPERATION(s, conv(s, x, w, bias, options, false), x, w);
}

clt_tensor *clt_conv_transpose(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias,
                               const clt_conv_options *options)
{
    return OPERATION(s, conv(s, x, w, bias, options, true), x, w);
}
