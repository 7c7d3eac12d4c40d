/* Resizing, with gathers whose indices and weights the device computes.
 *
 * Coordinates are floats that round as PyTorch's do, since that decides between two nearest neighbours. */
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "nn/filters.h"
#include "nn/windows.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"
#include "scope/rule.h"

/* One spatial axis. */
struct scaling {
    int axis;
    int64_t size, outputs;
    double step; /* between outputs, in elements of the input */
};

struct method {
    clt_resize_mode mode;
    bool align_corners, antialias;
};

/* The axes that change, in the order of the passes. */
struct resizing {
    struct method method;
    int count;
    struct scaling scalings[MOST_SPATIAL_AXES];
};

static clt_tensor *plus(clt_scope *s, clt_tensor *x, double number)
{
    return clt_add(s, x, clt_float(s, number));
}

static clt_tensor *times(clt_scope *s, clt_tensor *x, double number)
{
    return clt_multiply(s, x, clt_float(s, number));
}

/* (i + shift) * step for each output i. */
static clt_tensor *coordinates(clt_scope *s, const struct scaling *scaling, double shift, clt_dtype dtype,
                               int trailing)
{
    clt_tensor *outputs = clt__convert(s, clt__positions(s, scaling->outputs, trailing), dtype);
    return times(s, plus(s, outputs, shift), scaling->step);
}

/* These positions as indices, or the nearest within the axis. */
static clt_tensor *clamped(clt_scope *s, clt_tensor *positions, const struct scaling *scaling)
{
    return clt_clip(s, clt__convert(s, positions, CLT_I64), clt_int(s, 0), clt_int(s, scaling->size - 1));
}

static clt_tensor *nearest(clt_scope *s, const struct scaling *scaling, const struct method *method,
                           int trailing)
{
    double shift = method->mode == CLT_RESIZE_NEAREST_EXACT ? 0.5 : 0;
    return clamped(s, coordinates(s, scaling, shift, CLT_F32, trailing), scaling);
}

/* All axes take one gather. */
static clt_tensor *pick_nearest(clt_scope *s, clt_tensor *x, const struct resizing *resizing)
{
    struct view view;
    clt__view_of(x, &view);
    clt_tensor *offsets = NULL;
    for (const struct scaling *each = resizing->scalings; each < resizing->scalings + resizing->count;
         each++) {
        clt_tensor *indices = nearest(s, each, &resizing->method, x->rank - 1 - each->axis);
        offsets = add_offsets(s, offsets, clt_multiply(s, indices, clt_int(s, x->axes[each->axis].stride)));
        view.axes[each->axis] = (struct axis){each->outputs, 0};
    }
    return clt__gather(s, x, &view, offsets);
}

/* Keys's cubic, whose slope at a distance of 1 is `a`. */
static clt_tensor *cubic(clt_scope *s, clt_tensor *distance, double a)
{
    clt_tensor *from_one = plus(s, distance, -1),
               *from_two = clt_minimum(s, plus(s, distance, -2), clt_int(s, 0));
    clt_tensor *near = plus(s, clt_multiply(s, plus(s, times(s, distance, a + 2), -1), distance), -1);
    clt_tensor *far = times(s, clt_square(s, from_two), a);
    return clt_multiply(s, from_one, clt_where(s, clt_less(s, distance, clt_int(s, 1)), near, far));
}

/* Each output is a weighted sum of the elements within the filter's radius. */
static struct filter interpolation(clt_scope *s, const struct scaling *scaling, const struct method *method,
                                   clt_dtype real)
{
    bool is_cubic = method->mode == CLT_RESIZE_CUBIC;
    double stretch = method->antialias ? fmax(scaling->step, 1) : 1, radius = (1 + is_cubic) * stretch;
    int64_t taps = (int64_t)ceil(2 * radius);

    clt_tensor *centres = method->align_corners ? coordinates(s, scaling, 0, real, 1)
                                                : plus(s, coordinates(s, scaling, 0.5, real, 1), -0.5);
    clt_tensor *first = method->antialias ? clt_floor(s, plus(s, centres, 1 - radius))
                                          : plus(s, clt_floor(s, centres), 1 - radius);
    clt_tensor *positions = clt_add(s, first, clt__convert(s, clt__positions(s, taps, 0), real));
    clt_tensor *distances = times(s, clt_abs(s, clt_subtract(s, positions, centres)), 1 / stretch);
    clt_tensor *weights = is_cubic ? cubic(s, distances, method->antialias ? -0.5 : -0.75)
                                   : clt_relu(s, clt_subtract(s, clt_int(s, 1), distances));
    if (method->antialias) {
        /* Here the filter is cut off at the edges, where otherwise the last element repeats. */
        clt_tensor *inside = clt_logical_and(s, clt_greater_equal(s, positions, clt_int(s, 0)),
                                             clt_less(s, positions, clt_int(s, scaling->size)));
        weights = clt_where(s, inside, weights, clt_int(s, 0));
        weights = clt_divide(s, weights, clt_sum(s, weights, CLT_DIMS(-1), true));
    }

    return (struct filter){scaling->axis, clamped(s, positions, scaling), weights};
}

/* The filter of any mode. That of a nearest one has a single tap. */
static struct filter filter_of(clt_scope *s, const struct scaling *scaling, const struct method *method,
                               clt_dtype dtype)
{
    clt_dtype real = clt__dtypes[widened_type(s, dtype)].real;
    if (method->mode >= CLT_RESIZE_LINEAR)
        return interpolation(s, scaling, method, real);
    return (struct filter){scaling->axis, nearest(s, scaling, method, 1),
                           clt_ones(s, real, CLT_DIMS(scaling->outputs, 1))};
}

static clt_tensor *resample(clt_scope *s, clt_tensor *x, const struct resizing *resizing, clt_dtype dtype)
{
    if (resizing->method.mode < CLT_RESIZE_LINEAR)
        return pick_nearest(s, x, resizing);
    for (int i = 0; i < resizing->count; i++) {
        struct filter filter = filter_of(s, &resizing->scalings[i], &resizing->method, dtype);
        x = clt__apply_filter(s, x, &filter);
    }
    return clt__convert(s, x, dtype);
}

/* An input lies among the taps of those outputs whose centres fall in a stretch as long as the taps. Rounding
 * moves a centre by far less than 2^-20 of the axis. */
static void pull_back(clt_scope *s, const struct pullback *p)
{
    const struct resizing *resizing = p->parameters;
    clt_tensor *gradient = p->seeds[0];
    for (int i = resizing->count - 1; i >= 0; i--) {
        const struct scaling *scaling = &resizing->scalings[i];
        struct filter filter = filter_of(s, scaling, &resizing->method, p->seeds[0]->dtype);
        if (clt_error(s))
            return;
        double taps = (double)filter.positions->axes[1].size, outputs = (double)scaling->outputs;
        double readers =
            scaling->step > 0 ? fmin(ceil(taps / scaling->step + 0x1p-20 * outputs), outputs) : outputs;
        filter = clt__transpose_filter(s, &filter, scaling->size, (int64_t)readers);
        gradient = clt__apply_filter(s, gradient, &filter);
    }
    p->gradients[0] = gradient;
}

static bool check_options(clt_scope *s, const clt_resize_options *options)
{
    if ((unsigned)options->mode > CLT_RESIZE_CUBIC)
        return clt__fail(s, CLT_VALUE_ERROR, "%d is no mode of resizing", (int)options->mode);
    if (options->mode < CLT_RESIZE_LINEAR && (options->align_corners || options->antialias))
        return clt__fail(s, CLT_VALUE_ERROR, "`align_corners` and `antialias` need a linear or cubic mode");
    if (options->align_corners && options->antialias)
        return clt__fail(s, CLT_VALUE_ERROR, "`align_corners` and `antialias` exclude each other");
    return clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved));
}

/* Finds the step, and without `has_size` the outputs too. */
static bool read_scaling(clt_scope *s, struct scaling *scaling, bool has_size, double factor,
                         bool align_corners)
{
    double size = (double)scaling->size, outputs = has_size ? (double)scaling->outputs : floor(size * factor);
    if (has_size == (factor != 0))
        return clt__fail(s, CLT_VALUE_ERROR, "each spatial axis needs either a size or a scale factor");
    if (!(outputs >= 1 && outputs <= LARGEST_STEP))
        return clt__fail(s, CLT_VALUE_ERROR, "a scale factor of %g makes %g of a size of %" PRId64, factor,
                         outputs, scaling->size);
    scaling->outputs = (int64_t)outputs;
    if (align_corners)
        scaling->step = outputs > 1 ? (size - 1) / (outputs - 1) : 0;
    else
        scaling->step = has_size ? size / outputs : 1 / factor;
    return true;
}

static clt_tensor *resize(clt_scope *s, clt_tensor *x, const clt_dims *size,
                          const clt_resize_options *options)
{
    int64_t outputs[MOST_SPATIAL_AXES] = {0};
    if (!check_options(s, options) || !clt__check_resizable(s, x, options->channels_last) ||
        !clt__read_list(s, size, "size", x->rank - 2, 1, outputs))
        return NULL;

    /* From the last axis on, so that the last pass of an enlargement, which is the largest, reads whole rows.
     */
    struct resizing resizing = {.method = {options->mode, options->align_corners, options->antialias}};
    clt_dims shape = clt_shape_of(x);
    for (int i = (int)smaller(x->rank - 2, MOST_SPATIAL_AXES) - 1; i >= 0; i--) {
        int axis = spatial_axis(i, options->channels_last);
        struct scaling scaling = {axis, x->axes[axis].size, outputs[i], 0};
        if (!read_scaling(s, &scaling, size->count, options->scale_factor[i], options->align_corners))
            return NULL;
        shape.at[axis] = scaling.outputs;
        if (scaling.outputs != scaling.size)
            resizing.scalings[resizing.count++] = scaling;
    }

    clt_dtype dtype = options->mode >= CLT_RESIZE_LINEAR ? inexact_type(s, x->dtype) : x->dtype;
    if (!x->size)
        return clt_zeros(s, dtype, shape);
    if (!resizing.count)
        return clt_copy(s, clt__convert(s, x, dtype));

    static const struct rule rule = {.pull_back = pull_back};
    bool taped = clt__begin_rule(s, 1, &x);
    clt_tensor *y = resample(s, x, &resizing, dtype);
    if (taped)
        clt__end_rule(s, &(struct rule_use){&rule, {1, &x}, {1, &y}, {0, NULL}, &resizing, sizeof resizing});
    return y;
}

clt_tensor *clt_resize(clt_scope *s, clt_tensor *x, clt_dims size, const clt_resize_options *options)
{
    static const clt_resize_options defaults;
    return OPERATION(s, resize(s, x, &size, options ? options : &defaults), x);
}
