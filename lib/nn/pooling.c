/* Pooling, as generated reductions over padded windows. */
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "nn/windows.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions.h"

static const clt_pool_options defaults;

static bool read_size(clt_scope *s, const clt_tensor *x, const clt_dims *size, int64_t *sizes)
{
    if (!size->count)
        return clt__fail(s, CLT_VALUE_ERROR, "`size` has no entries");
    return clt__check_spatial_rank(s, x) && clt__read_list(s, size, "size", x->rank - 2, 1, sizes);
}

/* `after` gets the padding after each axis. */
static bool read_options(clt_scope *s, const clt_tensor *x, const clt_dims *size,
                         const clt_pool_options *options, struct convolution *geometry, int64_t *after)
{
    *geometry = (struct convolution){.channels_last = options->channels_last};
    struct window_lists lists = {options->stride.count ? &options->stride : size, &options->dilation,
                                 &options->padding, &options->padding_after};
    int64_t kernel[MOST_SPATIAL_AXES];
    if (!clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved)) ||
        !read_size(s, x, size, kernel) || !clt__read_geometry(s, x, kernel, lists, geometry, after))
        return false;
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *axis = &geometry->axes[i];
        if (!axis->size)
            return clt__fail(s, CLT_SHAPE_ERROR, "spatial axis %d of shape %s is empty", i, SHAPE_TEXT(x));
        if (larger(axis->before, after[i]) >= span_of(axis))
            return clt__fail(s, CLT_VALUE_ERROR,
                             "a padding of %" PRId64 " would fill a window that spans %" PRId64,
                             larger(axis->before, after[i]), span_of(axis));
    }
    return clt__count_windows(s, geometry, after, options->ceil_mode);
}

static clt_tensor *empty_result(clt_scope *s, const clt_tensor *x, clt_dtype dtype,
                                const struct convolution *geometry)
{
    int64_t channels = x->axes[channel_axis(x, geometry->channels_last)].size;
    return clt_zeros(s, dtype, clt__result_shape(x, channels, geometry));
}

static clt_tensor *max_pool(clt_scope *s, clt_tensor *x, const clt_dims *size,
                            const clt_pool_options *options)
{
    struct convolution geometry;
    int64_t after[MOST_SPATIAL_AXES];
    if (!clt__require_kind(s, x->dtype, KIND_ORDERED) || !read_options(s, x, size, options, &geometry, after))
        return NULL;
    if (!x->size)
        return empty_result(s, x, x->dtype, &geometry);
    clt_tensor *windows = clt__windows(s, x, &geometry, x->dtype == CLT_BOOL ? 0 : -INFINITY);
    return clt__reduce_taps(s, OP_MAX, windows, geometry.rank);
}

clt_tensor *clt_max_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options)
{
    return OPERATION(s, max_pool(s, x, &size, options ? options : &defaults), x);
}

/* How many taps of each window lie before `position`, which counts from the start of the padding. */
static clt_tensor *taps_before(clt_scope *s, const struct window_axis *axis, int64_t position, int trailing)
{
    clt_tensor *starts =
        clt_multiply(s, clt__positions(s, axis->outputs, trailing), clt_int(s, axis->stride));
    clt_tensor *taps = clt_subtract(s, clt_int(s, position + axis->dilation - 1), starts);
    if (axis->dilation > 1)
        taps = clt_floor_divide(s, taps, clt_int(s, axis->dilation));
    return clt_clip(s, taps, clt_int(s, 0), clt_int(s, axis->kernel));
}

/* How many taps of each window count in its mean. Where that is all of them, it is a constant. */
static clt_tensor *count_taps(clt_scope *s, const struct convolution *geometry, const int64_t *after,
                              bool exclude_padding, clt_dtype dtype)
{
    clt_tensor *counts = NULL;
    double constant = 1;
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *axis = &geometry->axes[i];
        int64_t first = exclude_padding ? axis->before : 0;
        int64_t end = axis->before + axis->size + (exclude_padding ? 0 : after[i]);
        if (!first && (axis->outputs - 1) * axis->stride + span_of(axis) <= end) {
            constant *= (double)axis->kernel;
            continue;
        }
        int trailing = geometry->rank - 1 - i + geometry->channels_last;
        clt_tensor *own = clt__convert(
            s, clt_subtract(s, taps_before(s, axis, end, trailing), taps_before(s, axis, first, trailing)),
            dtype);
        counts = counts ? clt_multiply(s, counts, own) : own;
    }
    return counts ? clt_multiply(s, counts, clt_float(s, constant)) : clt__number(s, dtype, constant);
}

static clt_tensor *avg_pool(clt_scope *s, clt_tensor *x, const clt_dims *size,
                            const clt_pool_options *options)
{
    struct convolution geometry;
    int64_t after[MOST_SPATIAL_AXES];
    if (!read_options(s, x, size, options, &geometry, after))
        return NULL;
    clt_dtype dtype = inexact_type(s, x->dtype);
    if (!x->size)
        return empty_result(s, x, dtype, &geometry);
    clt_tensor *windows = clt__convert(s, clt__windows(s, x, &geometry, 0), widened_type(s, dtype));
    clt_tensor *counts =
        count_taps(s, &geometry, after, options->exclude_padding, clt__dtypes[widened_type(s, dtype)].real);
    return clt__convert(s, clt_divide(s, clt__reduce_taps(s, OP_SUM, windows, geometry.rank), counts), dtype);
}

clt_tensor *clt_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options)
{
    return OPERATION(s, avg_pool(s, x, &size, options ? options : &defaults), x);
}

/* Windows that tile their axis are a view. Others are gathered, with as many taps as the longest may have. */
static clt_tensor *adaptive_avg_pool(clt_scope *s, clt_tensor *x, const clt_dims *size, bool channels_last)
{
    int rank = x->rank - 2;
    int64_t outputs[] = {1, 1, 1};
    if (!read_size(s, x, size, outputs) || !clt__check_resizable(s, x, channels_last))
        return NULL;
    clt_dtype dtype = inexact_type(s, x->dtype), wide = widened_type(s, dtype), real = clt__dtypes[wide].real;
    struct view view;
    clt__view_of(x, &view);
    clt_tensor *offsets = NULL, *counts = clt__number(s, real, 1);
    for (int i = 0; i < rank && i < MOST_SPATIAL_AXES; i++) {
        int axis = spatial_axis(i, channels_last);
        int64_t length = x->axes[axis].size, stride = x->axes[axis].stride, taps = length / outputs[i];
        if (length % outputs[i] == 0) {
            view.axes[axis] = (struct axis){outputs[i], taps * stride};
            view.axes[view.rank++] = (struct axis){taps, stride};
            counts = clt_multiply(s, counts, clt_int(s, taps));
            continue;
        }
        taps = divide_up(length + outputs[i] - 1, outputs[i]);
        view.axes[axis] = (struct axis){outputs[i], 0};
        view.axes[view.rank++] = (struct axis){taps, 0};

        clt_tensor *scaled = clt__positions(s, outputs[i], x->rank - 1 - axis + rank);
        scaled = clt_multiply(s, scaled, clt_int(s, length));
        clt_tensor *divisor = clt_int(s, outputs[i]), *first = clt_floor_divide(s, scaled, divisor);
        clt_tensor *end =
            clt_floor_divide(s, clt_add(s, scaled, clt_int(s, length + outputs[i] - 1)), divisor);
        clt_tensor *positions = clt_add(s, first, clt__positions(s, taps, rank - 1 - i));
        clt_tensor *own = clt_multiply(s, positions, clt_int(s, stride));
        offsets =
            add_offsets(s, offsets, clt_where(s, clt_less(s, positions, end), own, clt_int(s, NOWHERE)));
        counts = clt_multiply(s, counts, clt__convert(s, clt_subtract(s, end, first), real));
    }
    clt_tensor *windows = offsets ? clt__gather(s, x, &view, offsets) : clt__view(s, x, &view);
    clt_tensor *sums = clt__reduce_taps(s, OP_SUM, clt__convert(s, windows, wide), rank);
    for (int i = 0; offsets && i < rank; i++)
        counts = clt_squeeze(s, counts, CLT_DIMS(-1));
    return clt__convert(s, clt_divide(s, sums, counts), dtype);
}

clt_tensor *clt_adaptive_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, bool channels_last)
{
    return OPERATION(s, adaptive_avg_pool(s, x, &size, channels_last), x);
}
