/* Running sums and products. */
#include "ops/axes.h"
#include "ops/reductions.h"
#include "routines/scan.h"

static clt_tensor *accumulate(clt_scope *s, clt_tensor *x, int64_t along, bool product, bool initial)
{
    int axis = clt__axis_or_flat(s, &x, x->rank == 0 && (along == 0 || along == -1) ? CLT_NONE : along);
    if (axis < 0)
        return NULL;
    clt_dims shape = clt_shape_of(x);
    if (shape.at[axis] == INT64_MAX)
        return clt__fail(s, CLT_SHAPE_ERROR, "shape %s is too large", SHAPE_TEXT(x));

    clt_dtype dtype = total_type(x->dtype);
    struct scan scan = {1, shape.at[axis], 1, product, initial};
    shape.at[axis] += initial;
    if (x->size == 0)
        return clt__constant(s, scalar_of(dtype, product), shape);

    for (int i = 0; i < axis; i++)
        scan.outer *= shape.at[i];
    for (int i = axis + 1; i < shape.count; i++)
        scan.inner *= shape.at[i];
    x = clt__convert(s, x, x->dtype);
    return clt__routine(s, &clt__scan_routine, dtype, shape, 1, &x, &scan, sizeof scan);
}

clt_tensor *clt_cumulative_sum(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial)
{
    return OPERATION(s, accumulate(s, x, axis, false, include_initial), x);
}

clt_tensor *clt_cumulative_prod(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial)
{
    return OPERATION(s, accumulate(s, x, axis, true, include_initial), x);
}
