/* Pooling, as generated reductions over padded windows, and its gradients. */
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "nn/filters.h"
#include "nn/spreading.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "scope/rule.h"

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

/* The axes of a result that follow this spatial one. */
static int axes_after(const struct convolution *geometry, int which)
{
    return geometry->rank - 1 - which + geometry->channels_last;
}

/* ---- Maxima */

/* The tap that gets each window's gradient: its first NaN, or else the first of its largest elements. The
 * padding ties only if all are minus infinity, and then the first tap after it is taken. */
static clt_tensor *choose_taps(clt_scope *s, clt_tensor *windows, const struct convolution *geometry)
{
    clt_dtype dtype = clt__tap_type(geometry);
    clt_tensor *chosen = clt__convert(s, clt__reduce_taps(s, OP_ARGMAX, windows, geometry->rank), dtype);
    clt_tensor *first = NULL;
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *axis = &geometry->axes[i];
        if (first)
            first = clt_multiply(s, first, clt_int(s, axis->kernel));
        if (axis->before)
            first = add_offsets(s, first, taps_before(s, axis, axis->before, axes_after(geometry, i)));
    }
    return first ? clt_maximum(s, chosen, clt__convert(s, first, dtype)) : chosen;
}

static void pull_back_maxima(clt_scope *s, const struct pullback *p)
{
    p->gradients[0] = clt__spread_windows(s, p->seeds[0], p->saved[0], p->parameters);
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

    static const struct rule rule = {.pull_back = pull_back_maxima};
    bool taped = clt__begin_rule(s, 1, &x);
    clt_tensor *windows = clt__windows(s, x, &geometry, x->dtype == CLT_BOOL ? 0 : -INFINITY);
    clt_tensor *y = clt__reduce_taps(s, OP_MAX, windows, geometry.rank);
    if (taped) {
        /* Evaluated together, they take one pass over `x`, which the tape then need not keep. */
        clt_tensor *chosen = choose_taps(s, windows, &geometry);
        clt_eval_many(s, 2, (clt_tensor *[]){y, chosen});
        clt__end_rule(s,
                      &(struct rule_use){&rule, {1, &x}, {1, &y}, {1, &chosen}, &geometry, sizeof geometry});
    }
    return y;
}

clt_tensor *clt_max_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options)
{
    return OPERATION(s, max_pool(s, x, &size, options ? options : &defaults), x);
}

/* ---- Means */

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
        int trailing = axes_after(geometry, i);
        clt_tensor *own = clt__convert(
            s, clt_subtract(s, taps_before(s, axis, end, trailing), taps_before(s, axis, first, trailing)),
            dtype);
        counts = counts ? clt_multiply(s, counts, own) : own;
    }
    return counts ? clt_multiply(s, counts, clt_float(s, constant)) : clt__number(s, dtype, constant);
}

static void pull_back_sums(clt_scope *s, const struct pullback *p)
{
    p->gradients[0] = clt__spread_windows(s, p->seeds[0], NULL, p->parameters);
}

/* In the widened type. */
static clt_tensor *sum_windows(clt_scope *s, clt_tensor *x, const struct convolution *geometry)
{
    static const struct rule rule = {.pull_back = pull_back_sums};
    bool taped = clt__begin_rule(s, 1, &x);
    clt_tensor *y =
        clt__reduce_taps(s, OP_SUM, clt__widen(s, clt__windows(s, x, geometry, 0)), geometry->rank);
    if (taped)
        clt__end_rule(s, &(struct rule_use){&rule, {1, &x}, {1, &y}, {0, NULL}, geometry, sizeof *geometry});
    return y;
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
    clt_tensor *counts =
        count_taps(s, &geometry, after, options->exclude_padding, clt__dtypes[widened_type(s, dtype)].real);
    return clt__convert(s, clt_divide(s, sum_windows(s, x, &geometry), counts), dtype);
}

clt_tensor *clt_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options)
{
    return OPERATION(s, avg_pool(s, x, &size, options ? options : &defaults), x);
}

/* ---- Adaptive means */

struct adaptation {
    int rank;
    bool channels_last;
    int64_t sizes[MOST_SPATIAL_AXES], outputs[MOST_SPATIAL_AXES];
};

/* Each window of an axis starts at `first` and stops before `end`. None has more than `taps`. */
struct bounds {
    clt_tensor *first, *end;
    int64_t taps;
};

static struct bounds bounds_of(clt_scope *s, int64_t size, int64_t outputs, int trailing)
{
    clt_tensor *scaled = clt_multiply(s, clt__positions(s, outputs, trailing), clt_int(s, size));
    clt_tensor *divisor = clt_int(s, outputs), *first = clt_floor_divide(s, scaled, divisor);
    return (struct bounds){first,
                           clt_floor_divide(s, clt_add(s, scaled, clt_int(s, size + outputs - 1)), divisor),
                           divide_up(size + outputs - 1, outputs)};
}

/* Windows that tile their axis are a view. Others are gathered, with as many taps as the longest may have. */
static clt_tensor *adapt(clt_scope *s, clt_tensor *x, const struct adaptation *a)
{
    clt_dtype dtype = inexact_type(s, x->dtype), wide = widened_type(s, dtype), real = clt__dtypes[wide].real;
    struct view view;
    clt__view_of(x, &view);
    clt_tensor *offsets = NULL, *counts = clt__number(s, real, 1);
    for (int i = 0; i < a->rank && i < MOST_SPATIAL_AXES; i++) {
        int axis = spatial_axis(i, a->channels_last);
        int64_t stride = x->axes[axis].stride, taps = a->sizes[i] / a->outputs[i];
        if (a->sizes[i] % a->outputs[i] == 0) {
            view.axes[axis] = (struct axis){a->outputs[i], taps * stride};
            view.axes[view.rank++] = (struct axis){taps, stride};
            counts = clt_multiply(s, counts, clt_int(s, taps));
            continue;
        }
        struct bounds bounds = bounds_of(s, a->sizes[i], a->outputs[i], x->rank - 1 - axis + a->rank);
        view.axes[axis] = (struct axis){a->outputs[i], 0};
        view.axes[view.rank++] = (struct axis){bounds.taps, 0};
        clt_tensor *positions = clt_add(s, bounds.first, clt__positions(s, bounds.taps, a->rank - 1 - i));
        clt_tensor *own = clt_multiply(s, positions, clt_int(s, stride));
        offsets = add_offsets(s, offsets,
                              clt_where(s, clt_less(s, positions, bounds.end), own, clt_int(s, NOWHERE)));
        counts = clt_multiply(s, counts, clt__convert(s, clt_subtract(s, bounds.end, bounds.first), real));
    }
    clt_tensor *windows = offsets ? clt__gather(s, x, &view, offsets) : clt__view(s, x, &view);
    clt_tensor *sums = clt__reduce_taps(s, OP_SUM, clt__convert(s, windows, wide), a->rank);
    for (int i = 0; offsets && i < a->rank; i++)
        counts = clt_squeeze(s, counts, CLT_DIMS(-1));
    return clt__convert(s, clt_divide(s, sums, counts), dtype);
}

/* The mean of a box is a filter along each of its axes. */
static void pull_back_adaptive(clt_scope *s, const struct pullback *p)
{
    const struct adaptation *a = p->parameters;
    clt_tensor *gradient = p->seeds[0];
    clt_dtype real = clt__dtypes[widened_type(s, gradient->dtype)].real;
    for (int i = a->rank - 1; i >= 0; i--) {
        struct bounds bounds = bounds_of(s, a->sizes[i], a->outputs[i], 1);
        clt_tensor *positions = clt_add(s, bounds.first, clt__positions(s, bounds.taps, 0));
        clt_tensor *weight =
            clt_reciprocal(s, clt__convert(s, clt_subtract(s, bounds.end, bounds.first), real));
        struct filter filter = {.axis = spatial_axis(i, a->channels_last)};
        filter.positions = clt_minimum(s, positions, clt_subtract(s, bounds.end, clt_int(s, 1)));
        filter.weights = clt_where(s, clt_less(s, positions, bounds.end), weight, clt_int(s, 0));
        filter = clt__transpose_filter(s, &filter, a->sizes[i], divide_up(a->outputs[i], a->sizes[i]) + 1);
        gradient = clt__apply_filter(s, gradient, &filter);
    }
    p->gradients[0] = gradient;
}

static clt_tensor *adaptive_avg_pool(clt_scope *s, clt_tensor *x, const clt_dims *size, bool channels_last)
{
    static const struct rule rule = {.pull_back = pull_back_adaptive};
    struct adaptation a = {.rank = x->rank - 2, .channels_last = channels_last, .outputs = {1, 1, 1}};
    if (!read_size(s, x, size, a.outputs) || !clt__check_resizable(s, x, channels_last))
        return NULL;
    bool gathers = false;
    for (int i = 0; i < a.rank && i < MOST_SPATIAL_AXES; i++) {
        a.sizes[i] = x->axes[spatial_axis(i, channels_last)].size;
        gathers |= a.sizes[i] % a.outputs[i] != 0;
    }
    bool taped = gathers && clt__begin_rule(s, 1, &x);
    clt_tensor *y = adapt(s, x, &a);
    if (taped)
        clt__end_rule(s, &(struct rule_use){&rule, {1, &x}, {1, &y}, {0, NULL}, &a, sizeof a});
    return y;
}

clt_tensor *clt_adaptive_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, bool channels_last)
{
    return OPERATION(s, adaptive_avg_pool(s, x, &size, channels_last), x);
}
