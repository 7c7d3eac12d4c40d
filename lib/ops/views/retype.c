/* Views in another element type. */
#include <inttypes.h>

#include "ops/promote.h"

/* Counts `*elements` of `from` bytes in elements of `to` bytes, if that gives a whole number. */
static bool recount(int64_t *elements, int from, int to)
{
    int64_t bytes;
    if (__builtin_mul_overflow(*elements, from, &bytes) || bytes % to)
        return false;
    *elements = bytes / to;
    return true;
}

/* Recounts the offset, and the strides of the first `rank` axes. Those that no element depends on become 0
 * if they do not fit. */
static bool recount_places(struct view *view, int rank, int from, int to)
{
    bool empty = clt__view_size(view) == 0, whole = true;
    for (int axis = 0; axis < rank; axis++) {
        if (recount(&view->axes[axis].stride, from, to))
            continue;
        whole &= view->axes[axis].size == 1;
        view->axes[axis].stride = 0;
    }
    if (empty)
        view->offset = 0;
    return empty || (whole && recount(&view->offset, from, to));
}

static clt_tensor *view_in(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    if (!clt__require_kind(s, dtype, KIND_ANY))
        return NULL;
    const struct dtype_info *from = &clt__dtypes[x->dtype], *to = &clt__dtypes[dtype];
    struct view view;
    clt__view_of(x, &view);
    if (from->size == to->size)
        return clt__retype(s, x, dtype, &view);

    if (x->rank == 0)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "%s and %s differ in size, which a tensor of rank 0 cannot make up for", from->name,
                         to->name);
    struct axis *last = &view.axes[x->rank - 1];
    if (x->size && last->size != 1 && last->stride != 1)
        return clt__fail(s, CLT_VALUE_ERROR, "%s and %s differ in size, so the last axis must be contiguous",
                         from->name, to->name);
    int64_t length = last->size;
    if (!recount(&length, from->size, to->size))
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "the last axis has %" PRId64 " elements of %s, which make no whole number of %s",
                         last->size, from->name, to->name);
    if (!recount_places(&view, x->rank - 1, from->size, to->size))
        return clt__fail(
            s, CLT_VALUE_ERROR,
            "the rows do not start at multiples of %d bytes in their storage, as %s needs; view a copy",
            to->size, to->name);
    *last = (struct axis){length, 1};
    return clt__retype(s, x, dtype, &view);
}

clt_tensor *clt_view(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    return OPERATION(s, view_in(s, x, dtype), x);
}

static clt_tensor *view_as_real(clt_scope *s, clt_tensor *x)
{
    if (!clt__require_kind(s, x->dtype, KIND_COMPLEX))
        return NULL;
    return clt_view(s, clt_expand_dims(s, x, CLT_DIMS(-1)), clt__dtypes[x->dtype].real);
}

clt_tensor *clt_view_as_real(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, view_as_real(s, x), x);
}
