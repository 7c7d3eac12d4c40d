/* A dense convolution, and the weights' gradient: a routine that reads the windows where they lie, or else a
 * contraction of them. */
#include "nn/dense.h"

#include "base/numbers.h"
#include "nn/windows.h"
#include "ops/products/contraction.h"
#include "routines/convolution.h"
#include "routines/matmul.h"

/* The routine may pad the channels to eight, and must still be able to count them. */
#define LONGEST_PADDED (1 << 26)

/* Windows of up to this many elements cost little to copy, and a plain product need not wait for the
 * compiler. */
#define MOST_COPIED (1 << 16)

static void append(struct joint_axes *axes, int64_t size, int64_t in_windows, int64_t in_weights)
{
    axes->at[axes->count++] = (struct joint_axis){size, {in_windows, in_weights}};
}

static clt_tensor *contract_windows(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                    const struct convolution *geometry)
{
    clt_tensor *windows = clt__windows(s, x, geometry, 0);
    if (!windows)
        return NULL;
    bool last = geometry->channels_last;
    int64_t groups = geometry->groups, inputs = w->axes[1].size, outputs = w->axes[0].size / groups;
    int64_t channel_stride = windows->axes[channel_axis(x, last)].stride;
    struct contraction contraction = {.dtype = x->dtype, .operands = {windows, w}};
    struct joint_axes *kept = &contraction.kept, *summed = &contraction.summed;

    /* The groups come first, where they are a batch of products. */
    append(kept, groups, inputs * channel_stride, outputs * w->axes[0].stride);
    append(kept, x->axes[0].size, windows->axes[0].stride, 0);
    if (!last)
        append(kept, outputs, 0, w->axes[0].stride);
    append(summed, inputs, channel_stride, w->axes[1].stride);
    for (int i = 0; i < geometry->rank; i++) {
        append(kept, geometry->axes[i].outputs, windows->axes[spatial_axis(i, last)].stride, 0);
        append(summed, geometry->axes[i].kernel, windows->axes[x->rank + i].stride, w->axes[2 + i].stride);
    }
    if (last)
        append(kept, outputs, 0, w->axes[0].stride);

    clt_tensor *result = clt__contract(s, &contraction);
    return groups > 1 ? clt_copy(s, clt_moveaxis(s, result, CLT_DIMS(0), CLT_DIMS(channel_axis(x, last))))
                      : result;
}

/* With one tap and no padding, the windows are a view. Strides then make a matrix of it, unless it skips
 * positions. */
static bool is_plain_product(const struct convolution *geometry)
{
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *axis = &geometry->axes[i];
        if (axis->kernel > 1 || axis->before || axis->outputs != axis->size ||
            (axis->stride > 1 && axis->size > 1))
            return false;
    }
    return true;
}

bool clt__is_within_reach(const clt_tensor *x, const struct convolution *geometry)
{
    double pixels = (double)x->axes[0].size, span = 0;
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *axis = &geometry->axes[i];
        double reach = (double)axis->outputs * (double)axis->stride + (double)span_of(axis) +
                       (double)magnitude(axis->before);
        if (reach + (double)axis->size >= FARTHEST_POSITION)
            return false;
        pixels *= (double)axis->outputs;
    }
    for (int i = 0; i < x->rank; i++)
        span += (double)(x->axes[i].size - 1) * (double)magnitude(x->axes[i].stride);
    return span < INT32_MAX && pixels < INT32_MAX;
}

/* For a product of these sizes, whose windows have `length` elements. */
static bool suits_routine(clt_scope *s, clt_dtype dtype, const struct convolution *geometry,
                          struct matmul_sizes sizes, int64_t length)
{
    bool is_large = (double)sizes.batches * (double)sizes.m * (double)sizes.k > MOST_COPIED;
    return (is_large || clt__settings(s)->matmul) && has_kind(dtype, KIND_FLOAT) &&
           !is_plain_product(geometry) && length < LONGEST_PADDED &&
           clt__matmul_suits(clt__settings(s), dtype, sizes);
}

static int64_t count_pixels(const struct convolution *geometry)
{
    int64_t pixels = 1;
    for (int i = 0; i < geometry->rank; i++)
        pixels *= geometry->axes[i].outputs;
    return pixels;
}

/* An axis of channels, as the groups and the channels of one. */
struct grouping {
    struct axis groups, channels;
};

static struct grouping split_channels(struct axis axis, const struct convolution *geometry)
{
    int64_t each = axis.size / geometry->groups;
    return (struct grouping){{geometry->groups, each * axis.stride}, {each, axis.stride}};
}

/* An operand as the routines take it: these three axes, and then three of space, of which `x` has the last
 * ones from its axis `space` on. */
static clt_tensor *as_operand(clt_scope *s, clt_tensor *x, const struct axis leading[3], int space)
{
    struct view view = {.rank = 6, .offset = x->offset};
    for (int place = 0, i = x->rank - 5; place < 3; place++, i++) {
        view.axes[place] = leading[place];
        view.axes[3 + place] = i < 0 ? (struct axis){1, 0} : x->axes[space + i];
    }
    return clt__view(s, x, &view);
}

static clt_tensor *run_routine(clt_scope *s, const struct routine *routine, clt_dims shape, clt_tensor *x,
                               clt_tensor *other, const struct convolution *geometry)
{
    bool last = geometry->channels_last;
    struct convolution_steps steps = {.channels_last = last};
    for (int place = 0; place < 3; place++)
        steps.axes[place] = steps_along(geometry, place + geometry->rank - 3);
    struct grouping in = split_channels(x->axes[channel_axis(x, last)], geometry);
    clt_tensor *operands[] = {
        as_operand(s, x, (struct axis[]){x->axes[0], in.groups, in.channels}, spatial_axis(0, last)), other};
    return clt__routine(s, routine, x->dtype, shape, 2, operands, &steps, sizeof steps);
}

/* A CPU packs windows in runs, of positions along a row or of channels. A run's overhead is that of this many
 * elements, and moving an element between the layouts costs as much as packing this many. */
#define RUN_COST 24.0
#define MOVING_COST 4.0

static bool gains_by_moving_channels(clt_scope *s, const clt_tensor *x, const clt_tensor *w,
                                     const struct convolution *geometry)
{
    if (geometry->channels_last || clt__target(s)->gpu_schedule || geometry->groups > 1)
        return false;
    const struct window_axis *row = &geometry->axes[geometry->rank - 1];
    double pixels = (double)x->axes[0].size * (double)count_pixels(geometry),
           outputs = (double)w->axes[0].size;
    double channel_run = (double)w->axes[1].size * (double)(row->dilation == 1 ? row->kernel : 1);
    double runs_saved = pixels * (double)w->size / outputs * (1 / (double)row->outputs - 1 / channel_run);
    return RUN_COST * runs_saved > MOVING_COST * ((double)x->size + pixels * outputs + (double)w->size);
}

/* The result has the right elements in row-major order, and the caller gives it its shape. */
static clt_tensor *convolve(clt_scope *s, clt_tensor *x, clt_tensor *w, const struct convolution *geometry)
{
    if (!clt__is_within_reach(x, geometry))
        return contract_windows(s, x, w, geometry);
    bool last = geometry->channels_last;
    struct grouping out = split_channels(w->axes[0], geometry);
    int64_t groups = geometry->groups, images = x->axes[0].size, pixels = count_pixels(geometry);
    struct matmul_sizes sizes = {groups * (last ? 1 : images), pixels * (last ? images : 1),
                                 out.channels.size, w->size / w->axes[0].size};
    if (!suits_routine(s, x->dtype, geometry, sizes, sizes.k))
        return contract_windows(s, x, w, geometry);

    if (gains_by_moving_channels(s, x, w, geometry)) {
        struct convolution moved = *geometry;
        moved.channels_last = true;
        x = clt__move_axis(s, x, 1, -1);
        return x ? clt__move_axis(s, clt__convolve_dense(s, x, w, &moved), -1, 1) : NULL;
    }

    clt_dims shape = last ? CLT_DIMS(groups, sizes.m, sizes.n) : CLT_DIMS(images, w->axes[0].size, pixels);
    w = as_operand(s, w, (struct axis[]){out.groups, out.channels, w->axes[1]}, 2);
    clt_tensor *result = run_routine(s, &clt__convolution_routine, shape, x, w, geometry);
    return last && groups > 1 ? clt_copy(s, clt_swapaxes(s, result, 0, 1)) : result;
}

clt_tensor *clt__convolve_dense(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                const struct convolution *geometry)
{
    return clt_reshape(s, convolve(s, x, w, geometry), clt__result_shape(x, w->axes[0].size, geometry));
}

/* ---- The weights' gradient */

/* The outputs come first, and then each one's weights in the order of the layout. But a depthwise one with
 * its channels last is a reduction whose lanes are the groups, so there the outputs come last. */
static clt_tensor *contract_pixels(clt_scope *s, clt_tensor *x, clt_tensor *y,
                                   const struct convolution *geometry, clt_dims shape)
{
    clt_tensor *windows = clt__windows(s, x, geometry, 0);
    if (!windows)
        return NULL;
    bool last = geometry->channels_last, is_depthwise = last && geometry->groups > 1 && shape.at[1] == 1;
    struct grouping in = split_channels(windows->axes[channel_axis(x, last)], geometry),
                    out = split_channels(y->axes[channel_axis(x, last)], geometry);
    struct contraction contraction = {.dtype = x->dtype, .operands = {windows, y}};
    struct joint_axes *kept = &contraction.kept, *summed = &contraction.summed;
    append(summed, x->axes[0].size, windows->axes[0].stride, y->axes[0].stride);
    for (int i = 0, axis = spatial_axis(0, last); i < geometry->rank; i++, axis++)
        append(summed, y->axes[axis].size, windows->axes[axis].stride, y->axes[axis].stride);

    clt_dims order = {.count = x->rank}, stored = {.count = x->rank};
    for (int place = 0; place < x->rank; place++) {
        bool is_end = place == x->rank - 1;
        int axis = is_depthwise ? (place + 1) % x->rank : !last || !place ? place : is_end ? 1 : place + 1;
        order.at[axis] = place;
        stored.at[place] = shape.at[axis];
        if (axis) {
            append(kept, shape.at[axis],
                   axis == 1 ? in.channels.stride : windows->axes[x->rank + axis - 2].stride, 0);
        } else {
            append(kept, geometry->groups, in.groups.stride, out.groups.stride);
            append(kept, out.channels.size, 0, out.channels.stride);
        }
    }
    return clt_permute_dims(s, clt_reshape(s, clt__contract(s, &contraction), stored), order);
}

clt_tensor *clt__correlate_dense(clt_scope *s, clt_tensor *x, clt_tensor *y,
                                 const struct convolution *geometry)
{
    bool last = geometry->channels_last;
    int64_t inputs = x->axes[channel_axis(x, last)].size / geometry->groups, length = inputs;
    struct axis outputs = y->axes[channel_axis(y, last)];
    clt_dims shape = CLT_DIMS(outputs.size, inputs), stored = CLT_DIMS(outputs.size);
    for (int i = 0; i < geometry->rank; i++)
        length *= shape.at[shape.count++] = stored.at[stored.count++] = geometry->axes[i].kernel;
    struct grouping out = split_channels(outputs, geometry);
    struct matmul_sizes sizes = {geometry->groups, length, out.channels.size, y->size / outputs.size};
    if (!clt__is_within_reach(x, geometry) || !suits_routine(s, x->dtype, geometry, sizes, length))
        return contract_pixels(s, x, y, geometry, shape);

    int64_t padded = clt__correlated_channels(clt__target(s), clt__settings(s), x->dtype, inputs, x->size);
    y = as_operand(s, y, (struct axis[]){out.groups, out.channels, y->axes[0]}, spatial_axis(0, last));
    clt_tensor *result = run_routine(s, &clt__correlation_routine,
                                     CLT_DIMS(outputs.size, length / inputs * padded), x, y, geometry);
    stored.at[stored.count++] = padded;
    result = clt_moveaxis(s, clt_reshape(s, result, stored), CLT_DIMS(-1), CLT_DIMS(1));
    return clt_slice(s, result, 1, 0, inputs, 1);
}
