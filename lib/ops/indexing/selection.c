/* Stream compaction: the positions of a mask's true elements, and what they select. */
#include "ops/axes.h"
#include "routines/count.h"
#include "scope/irregular.h"

static clt_tensor *find_positions(clt_scope *s, clt_tensor *x)
{
    clt_tensor *mask = clt__convert(s, x, CLT_BOOL);
    clt_dims chunks = CLT_DIMS((x->size - 1) / MASK_CHUNK + 1);
    clt_tensor *counts = clt__routine(s, &clt__count_true_routine, CLT_I64, chunks, 1, &mask, NULL, 0);
    clt_tensor *starts = clt_cumulative_sum(s, counts, 0, true);

    int64_t count = 0;
    if (clt_read(s, clt_select(s, starts, 0, -1), &count, sizeof count) != CLT_OK)
        return NULL;
    return clt__routine(s, &clt__list_true_routine, CLT_I64, CLT_DIMS(count), 2,
                        (clt_tensor *[]){mask, starts}, NULL, 0);
}

static clt_tensor *true_positions(clt_scope *s, clt_tensor *x)
{
    return x->size ? clt__positions_once(s, x, find_positions) : clt_zeros(s, CLT_I64, CLT_DIMS(0));
}

clt_tensor *clt_flatnonzero(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, true_positions(s, x), x);
}

static clt_tensor *nonzero(clt_scope *s, clt_tensor *x)
{
    if (x->rank == 0)
        return clt__fail(s, CLT_SHAPE_ERROR, "a tensor of rank 0 has no indices");

    clt_tensor *rest = true_positions(s, x), *indices[CLT_MAX_RANK];
    if (x->rank == 1)
        return clt_expand_dims(s, rest, CLT_DIMS(0));
    for (int axis = x->rank - 1; axis > 0; axis--) {
        clt_tensor *size = clt_int(s, x->axes[axis].size), *quotient = clt_floor_divide(s, rest, size);
        indices[axis] = clt_subtract(s, rest, clt_multiply(s, quotient, size));
        rest = quotient;
    }
    indices[0] = rest;
    return clt_stack(s, x->rank, indices, 0);
}

clt_tensor *clt_nonzero(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, nonzero(s, x), x);
}

static clt_tensor *masked_select(clt_scope *s, clt_tensor *x, clt_tensor *mask)
{
    if (mask->dtype != CLT_BOOL)
        return clt__fail(s, CLT_TYPE_ERROR, "the mask has type %s, not bool", clt_dtype_name(mask->dtype));
    bool matches = mask->rank <= x->rank;
    for (int axis = 0; matches && axis < mask->rank; axis++)
        matches = mask->axes[axis].size == x->axes[axis].size;
    if (!matches)
        return clt__fail(s, CLT_SHAPE_ERROR, "a mask of shape %s does not match the leading axes of shape %s",
                         SHAPE_TEXT(mask), SHAPE_TEXT(x));
    if (!clt__check_rank(s, x->rank - mask->rank + 1))
        return NULL;

    clt_dims shape = CLT_DIMS(mask->size);
    for (int axis = mask->rank; axis < x->rank; axis++)
        shape.at[shape.count++] = x->axes[axis].size;
    return clt_take(s, clt_reshape(s, x, shape), true_positions(s, mask), 0);
}

clt_tensor *clt_masked_select(clt_scope *s, clt_tensor *x, clt_tensor *mask)
{
    return OPERATION(s, masked_select(s, x, mask), x, mask);
}
