/* Views that reorder axes, or the elements along them. */
#include "ops/axes.h"
#include "scope/record.h"

static clt_tensor *permuted(clt_scope *s, clt_tensor *x, const int64_t *order)
{
    struct view view;
    clt__view_of(x, &view);
    for (int i = 0; i < x->rank; i++)
        view.axes[i] = x->axes[order[i]];
    return clt__view(s, x, &view);
}

static clt_tensor *permute_dims(clt_scope *s, clt_tensor *x, clt_dims *axes)
{
    if (axes->count == -1)
        for (axes->count = 0; axes->count < x->rank; axes->count++)
            axes->at[axes->count] = x->rank - 1 - axes->count;
    uint32_t mask;
    if (!clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    if (axes->count != x->rank)
        return clt__fail(s, CLT_VALUE_ERROR, "%s does not list every axis of shape %s",
                         clt__shape_text(*axes).text, SHAPE_TEXT(x));
    return permuted(s, x, axes->at);
}

clt_tensor *clt_permute_dims(clt_scope *s, clt_tensor *x, clt_dims axes)
{
    return OPERATION(s, permute_dims(s, x, &axes), x);
}

static clt_tensor *swapaxes(clt_scope *s, clt_tensor *x, int first, int second)
{
    first = clt__checked_axis(s, first, x->rank);
    second = clt__checked_axis(s, second, x->rank);
    if (first < 0 || second < 0)
        return NULL;
    struct view view;
    clt__view_of(x, &view);
    view.axes[first] = x->axes[second];
    view.axes[second] = x->axes[first];
    return clt__view(s, x, &view);
}

clt_tensor *clt_swapaxes(clt_scope *s, clt_tensor *x, int first, int second)
{
    return OPERATION(s, swapaxes(s, x, first, second), x);
}

clt_tensor *clt_matrix_transpose(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, clt__require_rank(s, x, 2) ? swapaxes(s, x, -2, -1) : NULL, x);
}

static clt_tensor *moveaxis(clt_scope *s, clt_tensor *x, clt_dims *source, clt_dims *destination)
{
    uint32_t moved, filled;
    if (!clt__resolve_axes(s, source, x->rank, &moved) ||
        !clt__resolve_axes(s, destination, x->rank, &filled))
        return NULL;
    if (source->count != destination->count)
        return clt__fail(s, CLT_VALUE_ERROR, "%d source axes have %d destinations", source->count,
                         destination->count);
    int64_t order[CLT_MAX_RANK] = {0};
    for (int i = 0; i < source->count; i++)
        order[destination->at[i]] = source->at[i];
    for (int i = 0; i < x->rank; i++) {
        if (filled & axis_bit(i))
            continue;
        order[i] = __builtin_ctz(~moved);
        moved |= axis_bit(order[i]);
    }
    return permuted(s, x, order);
}

clt_tensor *clt_moveaxis(clt_scope *s, clt_tensor *x, clt_dims source, clt_dims destination)
{
    return OPERATION(s, moveaxis(s, x, &source, &destination), x);
}

static clt_tensor *flip(clt_scope *s, clt_tensor *x, clt_dims *axes)
{
    uint32_t mask;
    if (!clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    struct view view;
    clt__view_of(x, &view);
    for (int i = 0; i < axes->count; i++)
        clt__slice_axis(s, &view, (int)axes->at[i], CLT_NONE, CLT_NONE, -1);
    return clt__view(s, x, &view);
}

clt_tensor *clt_flip(clt_scope *s, clt_tensor *x, clt_dims axes)
{
    return OPERATION(s, flip(s, x, &axes), x);
}

static clt_tensor *rot90(clt_scope *s, clt_tensor *x, unsigned turns, int first, int second)
{
    uint32_t mask;
    if (!clt__axis_mask(s, x, CLT_DIMS(first, second), &mask))
        return NULL;
    if (turns % 2 == 0)
        return clt_flip(s, x, turns % 4 ? CLT_DIMS(first, second) : CLT_NO_DIMS);
    return clt_swapaxes(s, clt_flip(s, x, CLT_DIMS(turns % 4 == 1 ? second : first)), first, second);
}

clt_tensor *clt_rot90(clt_scope *s, clt_tensor *x, int turns, int first, int second)
{
    return OPERATION(s, rot90(s, x, (unsigned)turns, first, second), x);
}
