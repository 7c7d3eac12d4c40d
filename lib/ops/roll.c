/* Rolling: a gather at offsets computed from the index, so a stencil that is written with it stays one
 * kernel. */
#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"

static clt_tensor *roll_axes(clt_scope *s, clt_tensor *x, const int64_t *shifts)
{
    clt_tensor *offsets = NULL;
    for (int i = 0; i < x->rank; i++) {
        struct axis axis = x->axes[i];
        if (shifts[i] == 0)
            continue;
        clt_tensor *wrapped =
            clt_less(s, clt__positions(s, axis.size, x->rank - 1 - i), clt_int(s, shifts[i]));
        offsets = add_offsets(s, offsets,
                              clt_where(s, wrapped, clt_int(s, (axis.size - shifts[i]) * axis.stride),
                                        clt_int(s, -shifts[i] * axis.stride)));
    }
    struct view view;
    clt__view_of(x, &view);
    return offsets ? clt__gather(s, x, &view, offsets) : clt_copy(s, x);
}

/* As in NumPy, the shifts of an axis that is named several times add up. */
static clt_tensor *roll(clt_scope *s, clt_tensor *x, clt_dims *shifts, const clt_dims *axes)
{
    if (!x || !clt__check_dims(s, axes, "axes") || !clt__spread_dims(s, shifts, axes->count, "shifts"))
        return NULL;
    int64_t totals[CLT_MAX_RANK] = {0};
    for (int i = 0; i < axes->count; i++) {
        int axis = clt__checked_axis(s, axes->at[i], x->rank);
        if (axis < 0)
            return NULL;
        int64_t size = larger(x->axes[axis].size, 1);
        /* Unlike a sum of two positions, this cannot overflow. */
        int64_t shift = shifts->at[i] % size, total = totals[axis] + (shift > 0 ? shift - size : shift);
        totals[axis] = total < 0 ? total + size : total;
    }
    return roll_axes(s, x, totals);
}

clt_tensor *clt_roll(clt_scope *s, clt_tensor *x, clt_dims shifts, clt_dims axes)
{
    if (axes.count != -1)
        return OPERATION(s, roll(s, x, &shifts, &axes), x);
    return OPERATION(s, clt_reshape(s, roll(s, clt_ravel(s, x), &shifts, &CLT_DIMS(0)), clt_shape_of(x)), x);
}
