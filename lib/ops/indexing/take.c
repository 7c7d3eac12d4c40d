/* The calls that index one axis with a tensor. */
#include "ops/axes.h"
#include "ops/indexing/places.h"
#include "scope/irregular.h"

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

static bool places_along(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t along,
                         struct intent *write, struct places *places)
{
    int axis = clt__checked_axis(s, along, x->rank);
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
    places->offsets = clt__checked_offsets(s, indices, x->axes[axis], write);
    places->distinct |= write && write->distinct;
    return places->offsets != NULL;
}

struct along {
    clt_tensor *indices;
    int axis;
};

static clt_tensor *locate_along(clt_scope *s, clt_tensor *x, void *data, struct view *view)
{
    const struct along *along = data;
    struct places places;
    if (!places_along(s, x, along->indices, along->axis, NULL, &places))
        return NULL;
    *view = places.view;
    return places.offsets;
}

static clt_tensor *take_along(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t axis)
{
    struct along along = {indices, clt__axis_or_flat(s, &x, axis)};
    struct view view;
    clt_tensor *offsets = along.axis >= 0 ? locate_along(s, x, &along, &view) : NULL;
    return offsets ? clt__gather_work(s, x, &view, offsets, &(struct locator){locate_along, &along}) : NULL;
}

clt_tensor *clt_take_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t axis)
{
    return OPERATION(s, take_along(s, x, indices, axis), x, indices);
}

static void write_along(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value, int64_t axis,
                        enum write_mode mode)
{
    struct places places;
    if (places_along(s, x, indices, axis, &(struct intent){.mode = mode}, &places))
        clt__write_places(s, x, &places, value, mode);
}

clt_status clt_put_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value,
                              int64_t axis)
{
    return COMMAND(s, write_along(s, x, indices, value, axis, WRITE_REPLACE), x, indices, value);
}

clt_status clt_scatter_add(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value, int64_t axis)
{
    return COMMAND(s, write_along(s, x, indices, value, axis, WRITE_ADD), x, indices, value);
}
