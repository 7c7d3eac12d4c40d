/* Differences along an axis. */
#include "ops/axes.h"
#include "ops/compose.h"

/* `x` between its optional neighbours. */
static clt_tensor *extend(clt_scope *s, clt_tensor *x, int axis, clt_tensor *before, clt_tensor *after)
{
    clt_tensor *pieces[3];
    int count = 0;
    if (before)
        pieces[count++] = before;
    pieces[count++] = x;
    if (after)
        pieces[count++] = after;
    if (count == 1)
        return x;
    clt_dtype dtype = clt_result_type(s, count, pieces);
    if (dtype == CLT_AUTO)
        return NULL;
    clt_dims one_position = clt_shape_of(x);
    one_position.at[axis] = 1;
    for (int i = 0; i < count; i++)
        if (pieces[i]->rank == 0)
            pieces[i] = clt_full(s, dtype, one_position, pieces[i]);
    return clt_concat(s, count, pieces, axis);
}

static clt_tensor *diff(clt_scope *s, clt_tensor *x, int axis, int order, clt_tensor *prepend,
                        clt_tensor *append)
{
    axis = clt__checked_axis(s, axis, x->rank);
    if (axis < 0)
        return NULL;
    if (order < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the order %d is negative", order);
    x = extend(s, x, axis, prepend, append);
    if (!x || order == 0 || order >= x->axes[axis].size || x->size == 0)
        return clt_copy(s, clt_slice(s, x, axis, order, CLT_NONE, 1));
    binary_function *difference = x->dtype == CLT_BOOL ? clt_not_equal : clt_subtract;
    for (int i = 0; i < order && x; i++)
        x = difference(s, clt_slice(s, x, axis, 1, CLT_NONE, 1), clt_slice(s, x, axis, 0, -1, 1));
    return x;
}

clt_tensor *clt_diff(clt_scope *s, clt_tensor *x, int axis, int order, clt_tensor *prepend,
                     clt_tensor *append)
{
    return OPERATION(s, diff(s, x, axis, order, prepend, append), x);
}
