/* The public convolutions: their checks, types and bias. */
#include "nn/convolution.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/promote.h"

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
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "x of shape %s and weights of shape %s differ in rank; x has an axis for the batch "
                         "and one for its channels",
                         SHAPE_TEXT(x), SHAPE_TEXT(w));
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
        result = clt__convolve_on_tape(s, clt__convert(s, x, dtype), clt__convert(s, w, dtype), &geometry,
                                       transposed);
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
