/* Padding: a gather at offsets computed from the index, so a stencil that is written with it stays one
 * kernel. */
#include <inttypes.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"

/* A CPU gathers several times slower than it copies, so there a tensor this large is padded piece by piece.
 */
#define PIECEWISE_SIZE 65536
#define PIECEWISE_RANK 6

/* `positions` modulo `period`. A division is slow, and needless when none is more than a period outside. */
static clt_tensor *fold(clt_scope *s, clt_tensor *positions, int64_t period, int64_t margin)
{
    clt_tensor *length = clt_int(s, period);
    if (margin > period)
        return clt_remainder(s, positions, length);
    positions = clt_where(s, clt_less(s, positions, clt_int(s, 0)), clt_add(s, positions, length), positions);
    return clt_where(s, clt_less(s, positions, length), positions, clt_subtract(s, positions, length));
}

/* The positions of an axis that stand in for `positions`, which are at most `margin` outside it. */
static clt_tensor *stand_ins(clt_scope *s, clt_tensor *positions, int64_t size, int64_t margin,
                             clt_pad_mode mode)
{
    if (mode == CLT_PAD_WRAP)
        return fold(s, positions, size, margin);
    if (mode == CLT_PAD_CONSTANT || mode == CLT_PAD_EDGE || size == 1)
        return clt_minimum(s, clt_maximum(s, positions, clt_int(s, 0)), clt_int(s, size - 1));
    bool repeats_edge = mode == CLT_PAD_SYMMETRIC;
    int64_t period = 2 * (size - 1 + repeats_edge);
    clt_tensor *phase = fold(s, positions, period, margin);
    return clt_minimum(s, phase, clt_subtract(s, clt_int(s, period - repeats_edge), phase));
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

struct padding {
    clt_tensor *x, *outside; /* the latter is the constant */
    const int64_t *before;
    clt_pad_mode mode;
};

/* The part of the result that has `shape` and starts at the index `corner`. */
static clt_tensor *padded_box(clt_scope *s, const struct padding *padding, const int64_t *corner,
                              const clt_dims *shape)
{
    clt_tensor *x = padding->x, *offsets = NULL, *inside = NULL;
    struct view view;
    clt__view_of(x, &view);
    for (int i = 0; i < x->rank; i++) {
        int64_t first = corner[i] - padding->before[i], size = x->axes[i].size;
        if (first == 0 && shape->at[i] == size)
            continue;
        if (padding->mode == CLT_PAD_CONSTANT && (first >= size || first + shape->at[i] <= 0))
            return clt__broadcast(s, padding->outside, *shape);
        clt_tensor *positions =
            clt_add(s, clt__positions(s, shape->at[i], x->rank - 1 - i), clt_int(s, first));
        clt_tensor *sources =
            stand_ins(s, positions, size, larger(-first, first + shape->at[i] - size), padding->mode);
        offsets = add_offsets(s, offsets, clt_multiply(s, sources, clt_int(s, x->axes[i].stride)));
        view.axes[i] = (struct axis){shape->at[i], 0};
        if (padding->mode == CLT_PAD_CONSTANT) {
            clt_tensor *within = clt_equal(s, sources, positions);
            inside = inside ? clt_logical_and(s, inside, within) : within;
        }
    }
    clt_tensor *box = offsets ? clt__gather(s, x, &view, offsets) : clt_copy(s, x);
    return inside ? clt_where(s, inside, box, padding->outside) : box;
}

/* Peels two borders off each axis in turn, which leaves `x` itself. */
static clt_tensor *pad_in_pieces(clt_scope *s, const struct padding *padding, clt_dims shape)
{
    clt_tensor *x = padding->x, *pieces[2 * PIECEWISE_RANK + 1];
    struct view rest, regions[2 * PIECEWISE_RANK + 1];
    int64_t corner[PIECEWISE_RANK] = {0};
    clt__row_major(&rest, shape.count, shape.at);
    int count = 0;
    for (int i = 0; i < x->rank; i++) {
        int64_t start = padding->before[i], stop = start + x->axes[i].size;
        for (int after = 0; after < 2; after++, count++) {
            corner[i] = after ? stop : 0;
            regions[count] = rest;
            clt__slice_axis(s, &regions[count], i, corner[i], after ? CLT_NONE : start, 1);
            clt_dims border = clt__view_shape(&regions[count]);
            pieces[count] = padded_box(s, padding, corner, &border);
        }
        corner[i] = start;
        clt__slice_axis(s, &rest, i, start, stop, 1);
    }
    regions[count] = rest;
    pieces[count] = x;
    return clt__assemble(s, x->dtype, shape, count + 1, regions, pieces);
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
    struct padding padding = {x, clt_full(s, x->dtype, CLT_NO_DIMS, value ? value : clt_bool(s, false)),
                              before->at, mode};
    if (x->size == 0)
        return clt_full(s, x->dtype, shape, padding.outside);
    if (!clt__target(s)->gpu_schedule && x->size >= PIECEWISE_SIZE && x->rank <= PIECEWISE_RANK)
        return pad_in_pieces(s, &padding, shape);
    return padded_box(s, &padding, CLT_NO_DIMS.at, &shape);
}

clt_tensor *clt_pad(clt_scope *s, clt_tensor *x, clt_dims before, clt_dims after, clt_pad_mode mode,
                    clt_tensor *value)
{
    return OPERATION(s, pad(s, x, &before, &after, mode, value), x, value ? value : x);
}
