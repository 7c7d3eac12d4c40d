/* Reading and writing the elements that an indexing call names, and the calls that index one axis. */
#include "ops/places.h"

#include "ops/axes.h"
#include "ops/creation.h"
#include "ops/scatter.h"

clt_tensor *clt__checked_offsets(clt_scope *s, clt_tensor *indices, struct axis axis)
{
    if (!has_kind(indices->dtype, KIND_INTEGER))
        return clt__fail(s, CLT_TYPE_ERROR, "indices are integers, not %s", clt_dtype_name(indices->dtype));
    if (axis.size == 0 && indices->size > 0)
        return clt__fail(s, CLT_INDEX_ERROR, "every index is out of range for an axis of size 0");
    return clt__index_offsets(s, clt__convert(s, indices, indices->dtype), axis);
}

clt_tensor *clt__read_places(clt_scope *s, clt_tensor *x, const struct places *places)
{
    return places->offsets ? clt__gather(s, x, &places->view, places->offsets)
                           : clt__view(s, x, &places->view);
}

clt_tensor *clt__fit_value(clt_scope *s, const clt_tensor *x, const struct view *view, clt_tensor *value)
{
    value = clt__assignable(s, value, x->dtype);
    while (value && value->rank > view->rank && value->axes[0].size == 1)
        value = clt_select(s, value, 0, 0);
    return clt__broadcast(s, value, clt__view_shape(view));
}

void clt__write_places(clt_scope *s, clt_tensor *x, const struct places *places, clt_tensor *value,
                       enum write_mode mode)
{
    value = clt__fit_value(s, x, &places->view, value);
    if (!places->offsets) {
        clt_tensor *target = clt__view(s, x, &places->view);
        clt_assign(s, target, mode == WRITE_ADD ? clt_add(s, target, value) : value);
        return;
    }
    struct view whole;
    clt__view_of(x, &whole);
    if (clt__may_repeat(&whole))
        clt__fail(s, CLT_VALUE_ERROR, "cannot write to a view that repeats elements: shape %s, strides %s",
                  SHAPE_TEXT(x), clt__shape_text(clt_strides_of(x)).text);
    else if (places->distinct)
        clt__scatter(s, x, &places->view, places->offsets,
                     mode == WRITE_ADD ? clt_add(s, clt__read_places(s, x, places), value) : value);
    else if (mode == WRITE_ADD)
        clt__scatter_add(s, x, &places->view, places->offsets, value);
    else
        clt__scatter_last(s, x, &places->view, places->offsets, value);
}

static clt_tensor *take(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t along)
{
    int axis = clt__axis_or_flat(s, &x, along);
    if (axis < 0)
        return NULL;
    if (indices->dtype == CLT_BOOL)
        return clt__fail(s, CLT_TYPE_ERROR, "indices are integers, not bool");
    clt_subscript subscripts[CLT_MAX_RANK];
    for (int i = 0; i <= axis; i++)
        subscripts[i] = i < axis ? CLT_ALL : CLT_BY(indices);
    return clt_index(s, x, axis + 1, subscripts);
}

clt_tensor *clt_take(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t axis)
{
    return OPERATION(s, take(s, x, indices, axis), x, indices);
}

static bool places_along(clt_scope *s, clt_tensor *x, clt_tensor *indices, int axis, struct places *places)
{
    axis = clt__checked_axis(s, axis, x->rank);
    if (axis < 0)
        return false;
    clt__view_of(x, &places->view);
    bool fits = indices->rank == x->rank;
    places->distinct = true;
    for (int i = 0; fits && i < x->rank; i++) {
        int64_t size = indices->axes[i].size;
        if (i == axis || x->axes[i].size == 1) {
            places->view.axes[i] = (struct axis){size, 0};
            places->distinct &= size == 1;
        } else {
            fits = size == 1 || size == x->axes[i].size;
        }
    }
    if (!fits)
        return clt__fail(s, CLT_SHAPE_ERROR, "indices of shape %s do not fit shape %s around axis %d",
                         SHAPE_TEXT(indices), SHAPE_TEXT(x), axis);
    places->offsets = clt__checked_offsets(s, indices, x->axes[axis]);
    return places->offsets != NULL;
}

clt_tensor *clt_take_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, int axis)
{
    struct places places;
    return OPERATION(s, places_along(s, x, indices, axis, &places) ? clt__read_places(s, x, &places) : NULL,
                     x, indices);
}

static void write_along(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value, int axis,
                        enum write_mode mode)
{
    struct places places;
    if (places_along(s, x, indices, axis, &places))
        clt__write_places(s, x, &places, value, mode);
}

clt_status clt_put_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value, int axis)
{
    return COMMAND(s, write_along(s, x, indices, value, axis, WRITE_REPLACE), x, indices, value);
}

clt_status clt_scatter_add(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value, int axis)
{
    return COMMAND(s, write_along(s, x, indices, value, axis, WRITE_ADD), x, indices, value);
}
