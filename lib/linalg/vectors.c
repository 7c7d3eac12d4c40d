/* The trace, and the outer and cross products. */
#include "ops/axes.h"

static clt_tensor *trace(clt_scope *s, clt_tensor *x, int64_t offset, clt_dtype dtype)
{
    return clt__require_rank(s, x, 2)
               ? clt_sum_as(s, clt_diagonal(s, x, offset, -2, -1), CLT_DIMS(-1), dtype, false)
               : NULL;
}

clt_tensor *clt_trace(clt_scope *s, clt_tensor *x, int64_t offset, clt_dtype dtype)
{
    return OPERATION(s, trace(s, x, offset, dtype), x);
}

static clt_tensor *outer(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    if (a->rank != 1 || b->rank != 1)
        return clt__fail(s, CLT_SHAPE_ERROR, "needs two vectors, not shapes %s and %s", SHAPE_TEXT(a),
                         SHAPE_TEXT(b));
    return clt_multiply(s, clt_expand_dims(s, a, CLT_DIMS(1)), b);
}

clt_tensor *clt_outer(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, outer(s, a, b), a, b);
}

static clt_tensor *cross(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis)
{
    if (clt__checked_axis(s, axis, a->rank) < 0 || clt__checked_axis(s, axis, b->rank) < 0)
        return NULL;
    if (clt_length_of(a, axis) != 3 || clt_length_of(b, axis) != 3)
        return clt__fail(s, CLT_SHAPE_ERROR, "axis %d must have length 3 in both of the shapes %s and %s",
                         axis, SHAPE_TEXT(a), SHAPE_TEXT(b));
    clt_tensor *parts[3];
    for (int i = 0; i < 3; i++) {
        int next = (i + 1) % 3, last = (i + 2) % 3;
        parts[i] =
            clt_subtract(s, clt_multiply(s, clt_select(s, a, axis, next), clt_select(s, b, axis, last)),
                         clt_multiply(s, clt_select(s, a, axis, last), clt_select(s, b, axis, next)));
    }
    return clt_stack(s, 3, parts, axis);
}

clt_tensor *clt_cross(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis)
{
    return OPERATION(s, cross(s, a, b, axis), a, b);
}
