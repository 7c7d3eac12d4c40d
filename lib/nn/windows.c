/* Checks the geometry of a layer, and makes its windows as a view of the padded input. */
#include "nn/windows.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "exec/job.h"
#include "ops/axes.h"
#include "ops/compose.h"

/* ---- Checking */

bool clt__check_spatial_rank(clt_scope *s, const clt_tensor *x)
{
    if (x->rank > 2 && x->rank <= 2 + MOST_SPATIAL_AXES)
        return true;
    return clt__fail(s, CLT_SHAPE_ERROR, "x has shape %s, not a batch, channels and 1 to %d spatial axes",
                     SHAPE_TEXT(x), MOST_SPATIAL_AXES);
}

bool clt__check_resizable(clt_scope *s, const clt_tensor *x, bool channels_last)
{
    if (!clt__check_spatial_rank(s, x))
        return false;
    for (int i = 0; i < x->rank - 2; i++) {
        int64_t size = x->axes[spatial_axis(i, channels_last)].size;
        if (size < 1 || size > LARGEST_STEP)
            return clt__fail(s, CLT_SHAPE_ERROR,
                             "spatial axis %d of shape %s does not have 1 to %d positions", i, SHAPE_TEXT(x),
                             LARGEST_STEP);
    }
    return true;
}

bool clt__read_list(clt_scope *s, const clt_dims *list, const char *name, int rank, int64_t least,
                    int64_t *values)
{
    if (list->count != 0 && list->count != 1 && list->count != rank)
        return clt__fail(s, CLT_VALUE_ERROR, "`%s` has %d entries for %d spatial %s", name, list->count, rank,
                         rank == 1 ? "axis" : "axes");
    for (int i = 0; list->count && i < rank; i++) {
        values[i] = list->at[list->count == 1 ? 0 : i];
        if (values[i] < least || values[i] > LARGEST_STEP)
            return clt__fail(s, CLT_VALUE_ERROR, "`%s` is %" PRId64 ", not %" PRId64 " to %d", name,
                             values[i], least, LARGEST_STEP);
    }
    return true;
}

bool clt__read_geometry(clt_scope *s, const clt_tensor *x, const int64_t *kernel, struct window_lists lists,
                        struct convolution *geometry, int64_t *after)
{
    int rank = geometry->rank = x->rank - 2;
    int64_t stride[] = {1, 1, 1}, dilation[] = {1, 1, 1}, before[] = {0, 0, 0};
    if (!clt__read_list(s, lists.stride, "stride", rank, 1, stride) ||
        !clt__read_list(s, lists.dilation, "dilation", rank, 1, dilation) ||
        !clt__read_list(s, lists.padding, "padding", rank, 0, before))
        return false;
    for (int i = 0; i < rank && i < MOST_SPATIAL_AXES; i++) {
        int64_t size = x->axes[spatial_axis(i, geometry->channels_last)].size;
        geometry->axes[i] = (struct window_axis){size, 0, kernel[i], stride[i], dilation[i], before[i]};
        after[i] = before[i];
    }
    return clt__read_list(s, lists.padding_after, "padding_after", rank, 0, after);
}

bool clt__count_windows(clt_scope *s, struct convolution *geometry, const int64_t *after, bool ceil_mode)
{
    for (int i = 0; i < geometry->rank; i++) {
        struct window_axis *axis = &geometry->axes[i];
        int64_t padded = axis->before + axis->size + after[i];
        int64_t room = padded - span_of(axis) + (ceil_mode ? axis->stride - 1 : 0);
        if (room < 0)
            return clt__fail(s, CLT_SHAPE_ERROR,
                             "a window spans %" PRId64 " positions, but spatial axis %d has %" PRId64
                             " with its padding",
                             span_of(axis), i, padded);
        axis->outputs = room / axis->stride + 1;
        if (ceil_mode && (axis->outputs - 1) * axis->stride >= axis->before + axis->size)
            axis->outputs--;
    }
    return true;
}

bool clt__check_per_channel(clt_scope *s, clt_tensor *vector, const char *name, int64_t channels)
{
    if (!vector || (vector->rank == 1 && vector->size == channels))
        return clt__check_operands(s, vector != NULL, &vector);
    return clt__fail(s, CLT_SHAPE_ERROR, "%s has shape %s, not (%" PRId64 ",) for the channels", name,
                     SHAPE_TEXT(vector), channels);
}

/* ---- Shapes and views */

clt_dims clt__result_shape(const clt_tensor *x, int64_t channels, const struct convolution *geometry)
{
    clt_dims shape = clt_shape_of(x);
    shape.at[channel_axis(x, geometry->channels_last)] = channels;
    for (int i = 0; i < geometry->rank; i++)
        shape.at[spatial_axis(i, geometry->channels_last)] = geometry->axes[i].outputs;
    return shape;
}

clt_tensor *clt__along_channels(clt_scope *s, clt_tensor *vector, const clt_tensor *x, bool channels_last)
{
    if (!vector || !x || channels_last)
        return vector;
    struct view view;
    clt__view_of(vector, &view);
    while (view.rank < x->rank - 1)
        view.axes[view.rank++] = (struct axis){1, 0};
    return clt__view(s, vector, &view);
}

static void store_copy(struct job *job)
{
    clt__job_copy_to(job, &job->inputs[0], job->output.dtype, job->output.buffer);
}

clt_tensor *clt__move_axis(clt_scope *s, clt_tensor *x, int from, int to)
{
    static const struct routine reordering = {.name = "reordering", .run = store_copy};
    x = clt_moveaxis(s, x, CLT_DIMS(from), CLT_DIMS(to));
    return x ? clt__routine(s, &reordering, x->dtype, clt_shape_of(x), 1, &x, NULL, 0) : NULL;
}

/* The positions that the windows reach: those before the axis, those within it and those after it. */
static struct stretches reach_of(const struct window_axis *axis)
{
    int64_t length = (axis->outputs - 1) * axis->stride + span_of(axis);
    int64_t before = smaller(larger(axis->before, 0), length), first = larger(-axis->before, 0);
    int64_t within = smaller(larger(axis->size - first, 0), length - before);
    return (struct stretches){
        3, {{before, 0, 0, true}, {within, first, 1, false}, {length - before - within, 0, 0, true}}};
}

/* A step that is never taken may be too large to multiply by a stride. */
static struct axis steps(int64_t count, int64_t step, int64_t stride)
{
    return (struct axis){count, count > 1 ? step * stride : 0};
}

clt_tensor *clt__windows(clt_scope *s, clt_tensor *x, const struct convolution *geometry, double fill)
{
    if (!x)
        return NULL;
    struct stretches reach[2 + MOST_SPATIAL_AXES] = {0};
    for (int axis = 0; axis < x->rank; axis++)
        reach[axis] = whole_axis(x->axes[axis].size);
    bool pads = false, misses = false;
    for (int i = 0; i < geometry->rank; i++) {
        struct stretches *own = &reach[spatial_axis(i, geometry->channels_last)];
        *own = reach_of(&geometry->axes[i]);
        pads |= own->at[0].length || own->at[2].length;
        misses |= !own->at[1].length;
    }
    if (misses) {
        clt_dims shape =
            clt__result_shape(x, x->axes[channel_axis(x, geometry->channels_last)].size, geometry);
        for (int i = 0; i < geometry->rank; i++)
            shape.at[shape.count++] = geometry->axes[i].kernel;
        return clt__broadcast(s, clt__number(s, x->dtype, fill), shape);
    }
    if (pads)
        x = clt__rearrange(s, x, reach, clt__number(s, x->dtype, fill));
    if (!x)
        return NULL;

    struct view view;
    clt__view_of(x, &view);
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *window = &geometry->axes[i];
        struct axis *axis = &view.axes[spatial_axis(i, geometry->channels_last)];
        if (!pads)
            view.offset -= window->before * axis->stride;
        view.axes[view.rank++] = steps(window->kernel, window->dilation, axis->stride);
        *axis = steps(window->outputs, window->stride, axis->stride);
    }
    return clt__view(s, x, &view);
}

clt_tensor *clt__reduce_taps(clt_scope *s, enum operation op, clt_tensor *windows, int rank)
{
    if (!windows)
        return NULL;
    return clt__reduce(s, op, windows, (axis_bit(rank) - 1) << (windows->rank - rank), false);
}
