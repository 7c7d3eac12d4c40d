/* Padding: each axis becomes a margin, itself and another margin. */
#include <inttypes.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"

/* Pads an axis by margins that go over it more than once, with a gather. */
static clt_tensor *pad_widely(clt_scope *s, clt_tensor *x, int axis, int64_t before, int64_t after,
                              clt_pad_mode mode)
{
    int64_t size = x->axes[axis].size;
    bool repeats_edge = mode == CLT_PAD_SYMMETRIC;
    int64_t period = mode == CLT_PAD_WRAP ? size : 2 * (size - 1 + repeats_edge);
    clt_tensor *positions = clt__positions(s, before + size + after, x->rank - 1 - axis);
    clt_tensor *sources =
        clt_remainder(s, clt_subtract(s, positions, clt_int(s, before)), clt_int(s, period));
    if (mode != CLT_PAD_WRAP)
        sources = clt_minimum(s, sources, clt_subtract(s, clt_int(s, period - repeats_edge), sources));
    struct view view;
    clt__view_of(x, &view);
    view.axes[axis] = (struct axis){before + size + after, 0};
    return clt__gather(s, x, &view, clt_multiply(s, sources, clt_int(s, x->axes[axis].stride)));
}

/* False if a margin is no single stretch of the axis. */
static bool find_margins(struct stretches *stretches, int64_t size, int64_t before, int64_t after,
                         clt_pad_mode mode)
{
    int64_t skipped = mode == CLT_PAD_REFLECT;
    struct stretch *first = &stretches->at[0], *last = &stretches->at[2];
    *stretches = (struct stretches){3,
                                    {{before, 0, 0, mode == CLT_PAD_CONSTANT},
                                     {size, 0, 1, false},
                                     {after, size - 1, 0, mode == CLT_PAD_CONSTANT}}};
    if (mode == CLT_PAD_CONSTANT || mode == CLT_PAD_EDGE || size == 1)
        return true;
    first->step = last->step = mode == CLT_PAD_WRAP ? 1 : -1;
    first->first = mode == CLT_PAD_WRAP ? size - before : before - 1 + skipped;
    last->first = mode == CLT_PAD_WRAP ? 0 : size - 1 - skipped;
    return larger(before, after) <= size - skipped;
}

/* Pads as many axes at once as one kernel should branch over, and zeroes their margins; then the others. */
static clt_tensor *pad_axes(clt_scope *s, clt_tensor *x, int64_t *before, int64_t *after, clt_pad_mode mode,
                            clt_tensor *fill)
{
    struct stretches stretches[CLT_MAX_RANK] = {0};
    int branches = 1;
    bool is_done = true;
    for (int axis = x->rank - 1; x && axis >= 0; axis--) {
        int own = mode == CLT_PAD_CONSTANT ? 1 : 1 + (before[axis] > 0) + (after[axis] > 0);
        bool is_narrow = find_margins(&stretches[axis], x->axes[axis].size, before[axis], after[axis], mode);
        if (!is_narrow)
            x = pad_widely(s, x, axis, before[axis], after[axis], mode);
        bool waits = is_narrow && branches * own > MOST_BRANCHES;
        if (x && (waits || !is_narrow))
            stretches[axis] = whole_axis(x->axes[axis].size);
        else
            branches *= own;
        if (!waits)
            before[axis] = after[axis] = 0;
        is_done &= !waits;
    }
    x = clt__rearrange(s, x, stretches, fill);
    return x && !is_done ? pad_axes(s, x, before, after, mode, fill) : x;
}

static bool padded_shape(clt_scope *s, const clt_tensor *x, clt_dims *before, clt_dims *after,
                         clt_pad_mode mode, clt_dims *shape)
{
    if (!clt__spread_dims(s, before, x->rank, "before") || !clt__spread_dims(s, after, x->rank, "after"))
        return false;
    for (int i = 0; i < x->rank; i++) {
        if (before->at[i] < 0 || after->at[i] < 0 ||
            __builtin_add_overflow(shape->at[i], before->at[i], &shape->at[i]) ||
            __builtin_add_overflow(shape->at[i], after->at[i], &shape->at[i]))
            return clt__fail(s, CLT_VALUE_ERROR, "cannot pad axis %d by %" PRId64 " and %" PRId64, i,
                             before->at[i], after->at[i]);
        if (x->axes[i].size == 0 && shape->at[i] > 0 && mode != CLT_PAD_CONSTANT)
            return clt__fail(s, CLT_SHAPE_ERROR, "axis %d of shape %s has no elements to pad with", i,
                             SHAPE_TEXT(x));
    }
    return clt__checked_size(s, x->dtype, *shape) >= 0;
}

static clt_tensor *pad(clt_scope *s, clt_tensor *x, clt_dims *before, clt_dims *after, clt_pad_mode mode,
                       clt_tensor *value)
{
    if ((unsigned)mode > CLT_PAD_WRAP)
        return clt__fail(s, CLT_VALUE_ERROR, "%d is no padding mode", (int)mode);
    if (value && (mode != CLT_PAD_CONSTANT || value->rank > 0))
        return clt__fail(s, CLT_VALUE_ERROR, "only constant padding takes a value, and that has rank 0");
    clt_dims shape = clt_shape_of(x);
    if (!padded_shape(s, x, before, after, mode, &shape))
        return NULL;
    clt_tensor *fill = clt_full(s, x->dtype, CLT_NO_DIMS, value ? value : clt_bool(s, false));
    return x->size ? pad_axes(s, x, before->at, after->at, mode, fill) : clt_full(s, x->dtype, shape, fill);
}

clt_tensor *clt_pad(clt_scope *s, clt_tensor *x, clt_dims before, clt_dims after, clt_pad_mode mode,
                    clt_tensor *value)
{
    return OPERATION(s, pad(s, x, &before, &after, mode, value), x, value ? value : x);
}
