/* Tiling and repeating. */
#include <inttypes.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"

/* Splits each axis in two, one of which has stride 0, and copies that view. The `counts` belong to the last
 * axes; `adjacent` puts the copies of an element next to each other. */
static clt_tensor *replicate(clt_scope *s, clt_tensor *x, const clt_dims *counts, bool adjacent)
{
    int rank = (int)larger(x->rank, counts->count), parts = 0;
    clt_dims shape = {.count = rank};
    struct axis split[2 * CLT_MAX_RANK];
    for (int i = 0; i < rank; i++) {
        int from_end = rank - i;
        struct axis own = from_end <= x->rank ? x->axes[x->rank - from_end] : (struct axis){1, 0};
        struct axis copies = {from_end <= counts->count ? counts->at[counts->count - from_end] : 1, 0};
        if (copies.size < 0 || __builtin_mul_overflow(own.size, copies.size, &shape.at[i]))
            return clt__fail(s, CLT_VALUE_ERROR, "cannot repeat shape %s %" PRId64 " times", SHAPE_TEXT(x),
                             copies.size);
        split[parts++] = adjacent ? own : copies;
        split[parts++] = adjacent ? copies : own;
    }
    if (clt__checked_size(s, x->dtype, shape) <= 0)
        return clt_zeros(s, x->dtype, shape);

    struct view view = {.offset = x->offset};
    for (int i = 0; i < parts; i++) {
        if (split[i].size == 1)
            continue;
        if (!clt__check_rank(s, view.rank + 1))
            return NULL;
        view.axes[view.rank++] = split[i];
    }
    return clt_reshape(s, clt_copy(s, clt__view(s, x, &view)), shape);
}

clt_tensor *clt_tile(clt_scope *s, clt_tensor *x, clt_dims repetitions)
{
    return OPERATION(
        s, clt__check_dims(s, &repetitions, "repetitions") ? replicate(s, x, &repetitions, false) : NULL, x);
}

static clt_tensor *repeat(clt_scope *s, clt_tensor *x, int64_t count, int64_t along)
{
    int axis = clt__axis_or_flat(s, &x, along);
    if (axis < 0)
        return NULL;
    clt_dims counts = {.count = x->rank};
    for (int i = 0; i < x->rank; i++)
        counts.at[i] = i == axis ? count : 1;
    return replicate(s, x, &counts, true);
}

clt_tensor *clt_repeat(clt_scope *s, clt_tensor *x, int64_t count, int64_t axis)
{
    return OPERATION(s, repeat(s, x, count, axis), x);
}

/* The sum of the i64 `counts`, or -1 after failing the scope. */
static int64_t read_total(clt_scope *s, clt_tensor *counts)
{
    clt_tensor *figures[] = {clt_min(s, counts, CLT_ALL_AXES, false), clt_max(s, counts, CLT_ALL_AXES, false),
                             clt_sum(s, counts, CLT_ALL_AXES, false)};
    struct {
        int64_t least, most, total;
    } found;
    clt_eval_many(s, COUNT_OF(figures), figures);
    if (clt_read(s, clt_stack(s, COUNT_OF(figures), figures, 0), &found, sizeof found) != CLT_OK)
        return -1;
    if (found.least >= 0 && found.most <= INT64_MAX / counts->size)
        return found.total;
    clt__fail(s, CLT_VALUE_ERROR, "cannot repeat an element %" PRId64 " times",
              found.least < 0 ? found.least : found.most);
    return -1;
}

static clt_tensor *repeat_each(clt_scope *s, clt_tensor *x, clt_tensor *counts, int64_t along)
{
    int axis = clt__axis_or_flat(s, &x, along);
    if (axis < 0 || !clt__require_kind(s, counts->dtype, KIND_INTEGER))
        return NULL;
    if (counts->rank > 1 || (counts->size != 1 && counts->size != x->axes[axis].size))
        return clt__fail(s, CLT_SHAPE_ERROR, "counts of shape %s do not fit axis %d of shape %s",
                         SHAPE_TEXT(counts), axis, SHAPE_TEXT(x));
    clt_tensor *wide = clt__convert(s, counts, CLT_I64);
    int64_t total = counts->size ? read_total(s, wide) : 0;
    if (total < 0)
        return NULL;
    if (counts->size <= 1)
        return repeat(s, x, total, axis);
    /* Position i of the result belongs to the first run that ends after it. */
    clt_tensor *ends = clt_cumulative_sum(s, wide, 0, false);
    return clt_take(s, x, clt_searchsorted(s, ends, clt__positions(s, total, 0), CLT_SIDE_RIGHT, NULL), axis);
}

clt_tensor *clt_repeat_each(clt_scope *s, clt_tensor *x, clt_tensor *counts, int64_t axis)
{
    return OPERATION(s, repeat_each(s, x, counts, axis), x, counts);
}
