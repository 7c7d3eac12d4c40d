/* Checking the axes, positions and lists that a caller names, and editing a view's axes. */
#include "ops/axes.h"

#include <inttypes.h>

#include "base/numbers.h"

int clt__checked_axis(clt_scope *s, int64_t axis, int rank)
{
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    if (axis == CLT_NONE)
        clt__fail(s, CLT_INDEX_ERROR, "needs an axis, not CLT_NONE");
    else
        clt__fail(s, CLT_INDEX_ERROR, "axis %" PRId64 " is out of range for rank %d", axis, rank);
    return -1;
}

int clt__axis_or_flat(clt_scope *s, clt_tensor **x, int64_t axis)
{
    if (axis == CLT_NONE)
        *x = clt_ravel(s, *x);
    return *x ? clt__checked_axis(s, axis == CLT_NONE ? 0 : axis, (*x)->rank) : -1;
}

bool clt__resolve_axes(clt_scope *s, clt_dims *axes, int rank, uint32_t *mask)
{
    *mask = 0;
    if (axes->count == -1) {
        for (axes->count = 0; axes->count < rank; axes->count++)
            axes->at[axes->count] = axes->count;
    }
    if (!clt__check_dims(s, axes, "axes"))
        return false;
    for (int i = 0; i < axes->count; i++) {
        int axis = clt__checked_axis(s, axes->at[i], rank);
        if (axis < 0)
            return false;
        if (*mask & axis_bit(axis))
            return clt__fail(s, CLT_VALUE_ERROR, "axis %d is repeated in %s", axis,
                             clt__shape_text(*axes).text);
        *mask |= axis_bit(axis);
        axes->at[i] = axis;
    }
    return true;
}

bool clt__axis_mask(clt_scope *s, const clt_tensor *x, clt_dims axes, uint32_t *mask)
{
    *mask = 0;
    return x && clt__resolve_axes(s, &axes, x->rank, mask);
}

bool clt__check_reserved(clt_scope *s, const int64_t *reserved, int count)
{
    for (int i = 0; i < count; i++)
        if (reserved[i])
            return clt__fail(s, CLT_UNSUPPORTED_ERROR, "the options set a member that this version lacks");
    return true;
}

bool clt__check_dims(clt_scope *s, const clt_dims *dims, const char *name)
{
    if (dims->count >= 0 && dims->count <= CLT_MAX_RANK)
        return true;
    return clt__fail(s, CLT_VALUE_ERROR, "`%s` has the count %d, which is not 0 to %d", name, dims->count,
                     CLT_MAX_RANK);
}

bool clt__spread_dims(clt_scope *s, clt_dims *dims, int count, const char *name)
{
    if (dims->count != 1 && dims->count != count)
        return clt__fail(s, CLT_VALUE_ERROR, "`%s` has %d entries for %d axes", name, dims->count, count);
    for (int i = dims->count; i < count; i++)
        dims->at[i] = dims->at[0];
    dims->count = count;
    return true;
}

bool clt__check_rank(clt_scope *s, int64_t rank)
{
    if (rank <= CLT_MAX_RANK)
        return true;
    return clt__fail(s, CLT_SHAPE_ERROR, "rank %" PRId64 " is above the limit of %d", rank, CLT_MAX_RANK);
}

bool clt__require_rank(clt_scope *s, const clt_tensor *x, int rank)
{
    if (x && x->rank < rank)
        clt__fail(s, CLT_SHAPE_ERROR, "needs rank %d or more, not shape %s", rank, SHAPE_TEXT(x));
    return x && x->rank >= rank;
}

bool clt__check_list(clt_scope *s, int count, const void *list, const char *name)
{
    if (count < 0)
        clt__fail(s, CLT_VALUE_ERROR, "the count of `%s` is %d", name, count);
    else if (count > 0 && !list)
        clt__fail(s, CLT_VALUE_ERROR, "`%s` is NULL", name);
    return count == 0 || (count > 0 && list);
}

bool clt__sizes_agree(const clt_tensor *a, const clt_tensor *b, int except)
{
    if (a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++)
        if (i != except && a->axes[i].size != b->axes[i].size)
            return false;
    return true;
}

bool clt__broadcast_dims(clt_scope *s, clt_dims *shape, clt_dims other, clt_status status)
{
    clt_dims common = shape->count < other.count ? other : *shape;
    const clt_dims *shorter = shape->count < other.count ? shape : &other;
    int64_t *size = common.at + common.count - shorter->count;
    for (int i = 0; i < shorter->count; i++) {
        if (size[i] == 1)
            size[i] = shorter->at[i];
        else if (shorter->at[i] != 1 && shorter->at[i] != size[i])
            return clt__fail(s, status, "shapes %s and %s do not broadcast", clt__shape_text(*shape).text,
                             clt__shape_text(other).text);
    }
    *shape = common;
    return true;
}

bool clt__select_axis(clt_scope *s, struct view *view, int axis, int64_t index)
{
    int64_t size = view->axes[axis].size;
    if (index < -size || index >= size)
        return clt__fail(s, CLT_INDEX_ERROR, "index %" PRId64 " is out of range for axis %d of size %" PRId64,
                         index, axis, size);
    view->offset += (index < 0 ? index + size : index) * view->axes[axis].stride;
    view->axes[axis].size = 1;
    return true;
}

static int64_t slice_bound(int64_t bound, int64_t size, int64_t step, int64_t omitted)
{
    if (bound == CLT_NONE)
        return omitted;
    int64_t lowest = step < 0 ? -1 : 0;
    return smaller(larger(bound < 0 ? bound + size : bound, lowest), lowest + size);
}

bool clt__slice_axis(clt_scope *s, struct view *view, int axis, int64_t start, int64_t stop, int64_t step)
{
    if (step == 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the step of a slice cannot be 0");
    if (step == CLT_NONE)
        step = 1;
    struct axis *sliced = &view->axes[axis];
    start = slice_bound(start, sliced->size, step, step < 0 ? sliced->size - 1 : 0);
    stop = slice_bound(stop, sliced->size, step, step < 0 ? -1 : sliced->size);
    int64_t distance = step < 0 ? start - stop : stop - start;
    sliced->size = distance > 0 ? (distance - 1) / magnitude(step) + 1 : 0;
    if (sliced->size > 0)
        view->offset += start * sliced->stride;
    /* A step that is never taken may be huge. */
    if (sliced->size > 1)
        sliced->stride *= step;
    return true;
}

void clt__drop_axes(struct view *view, uint32_t mask)
{
    int rank = 0;
    for (int i = 0; i < view->rank; i++)
        if (!(mask & axis_bit(i)))
            view->axes[rank++] = view->axes[i];
    view->rank = rank;
}

void clt__insert_axis(struct view *view, int at, struct axis axis)
{
    for (int i = view->rank++; i > at; i--)
        view->axes[i] = view->axes[i - 1];
    view->axes[at] = axis;
}
