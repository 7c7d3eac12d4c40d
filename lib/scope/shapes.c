/* Checking shapes, and making views. */
#include <inttypes.h>

#include "scope/record.h"
#include "scope/retyped.h"

/* This leaves the planner room to round a size up to whole vectors, groups and powers of two. */
#define MOST_ELEMENTS (INT64_C(1) << 60)

int64_t clt__checked_size_at(clt_scope *s, clt_dtype dtype, const clt_dims *shape)
{
    if (!is_dtype(dtype))
        clt__fail(s, CLT_TYPE_ERROR, "%d is not an element type", (int)dtype);
    else if (needs_fp64(dtype) && context_of(s) && !context_of(s)->target.device.fp64)
        clt__fail(s, CLT_UNSUPPORTED_ERROR, "the device has no fp64, which %s needs",
                  clt__dtypes[dtype].name);
    else if (shape->count < 0 || shape->count > CLT_MAX_RANK)
        clt__fail(s, CLT_SHAPE_ERROR, "a shape has 0 to %d axes, not %d", CLT_MAX_RANK, shape->count);
    if (has_failed(s))
        return -1;

    /* The axes that are not empty must be countable too, since they make the strides. */
    int64_t bytes = clt__dtypes[dtype].size, size = 1;
    for (int axis = 0; axis < shape->count; axis++) {
        if (shape->at[axis] < 0) {
            clt__fail(s, CLT_SHAPE_ERROR, "shape %s has a negative size", clt__shape_text(*shape).text);
            return -1;
        }
        if (shape->at[axis] && __builtin_mul_overflow(bytes, shape->at[axis], &bytes)) {
            clt__fail(s, CLT_SHAPE_ERROR, "shape %s of %s is too large: its byte count overflows",
                      clt__shape_text(*shape).text, clt__dtypes[dtype].name);
            return -1;
        }
        size *= shape->at[axis];
    }
    if (bytes / clt__dtypes[dtype].size <= MOST_ELEMENTS)
        return size;
    clt__fail(s, CLT_SHAPE_ERROR, "shape %s is too large: a tensor has at most 2^60 elements",
              clt__shape_text(*shape).text);
    return -1;
}

int64_t clt__checked_size(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    return clt__checked_size_at(s, dtype, &shape);
}

clt_tensor *clt__view(clt_scope *s, clt_tensor *x, const struct view *view)
{
    clt_dims shape;
    shape.count = view->rank;
    for (int axis = 0; axis < view->rank; axis++)
        shape.at[axis] = view->axes[axis].size;
    int64_t size = has_failed(s) ? -1 : clt__checked_size_at(s, x->dtype, &shape);
    if (size < 0)
        return NULL;
    struct span span;
    if (size && !(clt__view_span(view, &span) && span.first >= 0 && span.last < capacity_of(x)))
        return clt__fail(s, CLT_INDEX_ERROR,
                         "a view of shape %s at offset %" PRId64 " reaches outside its storage of %" PRId64
                         " elements",
                         clt__shape_text(clt__view_shape(view)).text, view->offset, capacity_of(x));
    return clt__tensor_on(s, x->storage, x->dtype, view);
}

bool clt__broadcast_view(clt_scope *s, const clt_tensor *x, int rank, const struct axis *shape,
                         struct view *view)
{
    bool fits = x->rank <= rank;
    view->rank = rank;
    view->offset = x->offset;
    for (int axis = 0; axis < rank; axis++) {
        int own = axis - rank + x->rank;
        bool repeats = own < 0 || x->axes[own].size != shape[axis].size;
        fits &= !repeats || own < 0 || x->axes[own].size == 1;
        view->axes[axis] = (struct axis){shape[axis].size, repeats ? 0 : x->axes[own].stride};
    }
    return fits || clt__fail(s, CLT_SHAPE_ERROR, "shape %s does not broadcast to %s", SHAPE_TEXT(x),
                             clt__shape_text(clt__view_shape(view)).text);
}

clt_tensor *clt__broadcast(clt_scope *s, clt_tensor *x, clt_dims shape)
{
    if (has_failed(s) || clt__checked_size_at(s, x->dtype, &shape) < 0)
        return NULL;
    struct view wanted, view;
    clt__row_major(&wanted, shape.count, shape.at);
    if (!clt__broadcast_view(s, x, wanted.rank, wanted.axes, &view))
        return NULL;
    bool same = x->rank == shape.count;
    for (int axis = 0; same && axis < shape.count; axis++)
        same = x->axes[axis].size == shape.at[axis];
    return same ? x : clt__tensor_on(s, x->storage, x->dtype, &view);
}

bool clt__check_bytes(clt_scope *s, const clt_tensor *x, size_t bytes)
{
    size_t needed = (size_t)(x->size * clt__dtypes[x->dtype].size);
    return bytes == needed ||
           clt__fail(s, CLT_VALUE_ERROR, "a tensor of type %s and shape %s has %zu bytes, not %zu",
                     clt__dtypes[x->dtype].name, SHAPE_TEXT(x), needed, bytes);
}
