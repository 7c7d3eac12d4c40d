/* Views of some of a tensor's elements: slices, diagonals, windows and arbitrary strides. */
#include <inttypes.h>

#include "base/numbers.h"
#include "ops/lists.h"
#include "scope/record.h"

static clt_tensor *slice(clt_scope *s, clt_tensor *x, int axis, int64_t start, int64_t stop, int64_t step)
{
    struct view view;
    clt__view_of(x, &view);
    axis = clt__checked_axis(s, axis, x->rank);
    return axis >= 0 && clt__slice_axis(s, &view, axis, start, stop, step) ? clt__view(s, x, &view) : NULL;
}

clt_tensor *clt_slice(clt_scope *s, clt_tensor *x, int axis, int64_t start, int64_t stop, int64_t step)
{
    return OPERATION(s, slice(s, x, axis, start, stop, step), x);
}

static clt_tensor *select_position(clt_scope *s, clt_tensor *x, int axis, int64_t index)
{
    struct view view;
    clt__view_of(x, &view);
    axis = clt__checked_axis(s, axis, x->rank);
    if (axis < 0 || !clt__select_axis(s, &view, axis, index))
        return NULL;
    clt__drop_axes(&view, axis_bit(axis));
    return clt__view(s, x, &view);
}

clt_tensor *clt_select(clt_scope *s, clt_tensor *x, int axis, int64_t index)
{
    return OPERATION(s, select_position(s, x, axis, index), x);
}

static void unstack(clt_scope *s, clt_tensor *x, int axis, int count, clt_tensor **results)
{
    axis = clt__checked_axis(s, axis, x->rank);
    if (axis < 0)
        return;
    if (count != x->axes[axis].size) {
        clt__fail(s, CLT_SHAPE_ERROR, "axis %d of shape %s does not have size %d", axis, SHAPE_TEXT(x),
                  count);
        return;
    }
    for (int i = 0; i < count; i++)
        results[i] = select_position(s, x, axis, i);
}

clt_status clt_unstack(clt_scope *s, clt_tensor *x, int axis, int count, clt_tensor **results)
{
    return SEVERAL(s, unstack(s, x, axis, count, results), count, results, 1, &x);
}

static void split(clt_scope *s, clt_tensor *x, int axis, int count, const int64_t *sizes,
                  clt_tensor **results)
{
    axis = clt__checked_axis(s, axis, x->rank);
    if (axis < 0)
        return;
    int64_t length = x->axes[axis].size, start = 0;
    int done = 0;
    for (; done < count; done++) {
        int64_t size = sizes ? sizes[done] : length / count;
        if (size < 0 || size > length - start)
            break;
        results[done] = slice(s, x, axis, start, start + size, 1);
        start += size;
    }
    if (done < count || start < length)
        clt__fail(s, CLT_SHAPE_ERROR, "axis %d of shape %s does not split into %d parts of %s sizes", axis,
                  SHAPE_TEXT(x), count, sizes ? "these" : "equal");
}

clt_status clt_split(clt_scope *s, clt_tensor *x, int axis, int count, const int64_t *sizes,
                     clt_tensor **results)
{
    return SEVERAL(s, split(s, x, axis, count, sizes, results), count, results, 1, &x);
}

/* Whether `count` steps stay so near that no sum of one such distance per axis can overflow. */
static bool is_near(int64_t step, int64_t count)
{
    int64_t limit = -NOWHERE / larger(count, 1);
    return step >= -limit && step <= limit;
}

static clt_tensor *as_strided(clt_scope *s, clt_tensor *x, const clt_dims *shape, const clt_dims *strides,
                              int64_t offset)
{
    if (clt__checked_size(s, x->dtype, *shape) < 0)
        return NULL;
    if (strides->count != shape->count)
        return clt__fail(s, CLT_VALUE_ERROR, "shape %s has %d strides", clt__shape_text(*shape).text,
                         strides->count);
    struct view view = {.rank = shape->count};
    bool near = is_near(offset, 1);
    for (int i = 0; i < view.rank; i++) {
        view.axes[i] = (struct axis){shape->at[i], strides->at[i]};
        near &= is_near(strides->at[i], shape->at[i]);
    }
    if (!near)
        return clt__fail(s, CLT_INDEX_ERROR, "strides %s and offset %" PRId64 " leave the storage",
                         clt__shape_text(*strides).text, offset);
    view.offset = x->offset + offset;
    return clt__view(s, x, &view);
}

clt_tensor *clt_as_strided(clt_scope *s, clt_tensor *x, clt_dims shape, clt_dims strides, int64_t offset)
{
    return OPERATION(s, as_strided(s, x, &shape, &strides, offset), x);
}

static clt_tensor *diagonal(clt_scope *s, clt_tensor *x, int64_t k, clt_dims *axes)
{
    uint32_t mask;
    if (!clt__require_rank(s, x, 2) || !clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    struct view view;
    clt__view_of(x, &view);
    clt__slice_axis(s, &view, (int)axes->at[k >= 0], magnitude(larger(k, -INT64_MAX)), CLT_NONE, 1);
    struct axis rows = view.axes[axes->at[0]], columns = view.axes[axes->at[1]];
    clt__drop_axes(&view, mask);
    view.axes[view.rank++] = (struct axis){smaller(rows.size, columns.size), rows.stride + columns.stride};
    return clt__view(s, x, &view);
}

clt_tensor *clt_diagonal(clt_scope *s, clt_tensor *x, int64_t k, int first, int second)
{
    return OPERATION(s, diagonal(s, x, k, &CLT_DIMS(first, second)), x);
}

/* As in NumPy, an axis may be named twice: its windows then have windows. */
static clt_tensor *sliding_windows(clt_scope *s, clt_tensor *x, clt_dims *window, clt_dims *axes,
                                   clt_dims *step)
{
    uint32_t mask;
    if (axes->count == -1)
        clt__resolve_axes(s, axes, x->rank, &mask);
    if (!clt__check_dims(s, axes, "axes") || !clt__spread_dims(s, window, axes->count, "window") ||
        !clt__spread_dims(s, step, axes->count, "step") || !clt__check_rank(s, x->rank + axes->count))
        return NULL;
    struct view view;
    clt__view_of(x, &view);
    for (int i = 0; i < axes->count; i++) {
        int axis = clt__checked_axis(s, axes->at[i], x->rank);
        if (axis < 0)
            return NULL;
        if (window->at[i] < 0 || window->at[i] > view.axes[axis].size)
            return clt__fail(s, CLT_SHAPE_ERROR, "a window of %" PRId64 " does not fit axis %d of shape %s",
                             window->at[i], axis, SHAPE_TEXT(x));
        if (step->at[i] < 1)
            return clt__fail(s, CLT_VALUE_ERROR, "the step is %" PRId64 ", not 1 or more", step->at[i]);
        view.axes[axis].size -= window->at[i] - 1;
        view.axes[view.rank++] = (struct axis){window->at[i], view.axes[axis].stride};
        if (step->at[i] > 1)
            clt__slice_axis(s, &view, axis, 0, CLT_NONE, step->at[i]);
    }
    return clt__view(s, x, &view);
}

clt_tensor *clt_sliding_window_view(clt_scope *s, clt_tensor *x, clt_dims window, clt_dims axes)
{
    return OPERATION(s, sliding_windows(s, x, &window, &axes, &CLT_DIMS(1)), x);
}

clt_tensor *clt_sliding_window_view_with(clt_scope *s, clt_tensor *x, clt_dims window, clt_dims axes,
                                         clt_dims step)
{
    return OPERATION(s, sliding_windows(s, x, &window, &axes, &step), x);
}
