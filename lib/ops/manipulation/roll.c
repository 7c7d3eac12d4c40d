/* Rolling: each axis that is shifted becomes its end and then its start. */
#include "base/numbers.h"
#include "ops/axes.h"
#include "scope/record.h"

static clt_tensor *roll_axes(clt_scope *s, clt_tensor *x, int64_t *shifts)
{
    struct stretches stretches[CLT_MAX_RANK] = {0};
    int branches = 1;
    bool is_done = true;
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t size = x->axes[axis].size, shift = shifts[axis];
        stretches[axis] = whole_axis(size);
        if (shift && 2 * branches <= MOST_BRANCHES) {
            stretches[axis] =
                (struct stretches){2, {{shift, size - shift, 1, false}, {size - shift, 0, 1, false}}};
            branches *= 2;
            shifts[axis] = 0;
        }
        is_done &= !shifts[axis];
    }
    x = clt__rearrange(s, x, stretches, NULL);
    return x && !is_done ? roll_axes(s, x, shifts) : x;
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
