/* Linear maps along an axis, as weighted sums of gathered elements. */
#include "nn/filters.h"

#include "base/numbers.h"
#include "nn/windows.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"

/* An element that has no weight is not read, in case it is infinite. */
clt_tensor *clt__apply_filter(clt_scope *s, clt_tensor *x, const struct filter *filter)
{
    if (clt_error(s))
        return NULL;
    struct view view;
    clt__view_of(x, &view);
    clt_dims shape = CLT_DIMS(filter->positions->axes[0].size);
    while (shape.count < x->rank - filter->axis)
        shape.at[shape.count++] = 1;
    shape.at[shape.count++] = filter->positions->axes[1].size;
    view.axes[filter->axis] = (struct axis){shape.at[0], 0};
    view.axes[view.rank++] = (struct axis){shape.at[shape.count - 1], 0};

    clt_tensor *weights = clt_reshape(s, filter->weights, shape);
    clt_tensor *offsets =
        clt_multiply(s, clt_reshape(s, filter->positions, shape), clt_int(s, x->axes[filter->axis].stride));
    offsets = clt_where(s, clt_equal(s, weights, clt_int(s, 0)), clt_int(s, NOWHERE), offsets);
    clt_tensor *elements = clt__widen(s, clt__gather(s, x, &view, offsets));
    return clt__reduce_taps(s, OP_SUM, clt_multiply(s, elements, weights), 1);
}

/* The given `rows` of a table, which has one for each output. */
static clt_tensor *rows_of(clt_scope *s, clt_tensor *table, clt_tensor *rows)
{
    if (clt_error(s))
        return NULL;
    struct view view = {3, table->offset, {{rows->axes[0].size, 0}, {rows->axes[1].size, 0}, table->axes[1]}};
    clt_tensor *offsets = clt_multiply(s, rows, clt_int(s, table->axes[0].stride));
    return clt__gather(s, table, &view, clt_expand_dims(s, offsets, CLT_DIMS(-1)));
}

struct filter clt__transpose_filter(clt_scope *s, const struct filter *filter, int64_t size, int64_t readers)
{
    if (clt_error(s))
        return *filter;
    int64_t outputs = filter->positions->axes[0].size;
    readers = smaller(readers, outputs);
    clt_tensor *first = clt_searchsorted(s, clt_select(s, filter->positions, 1, -1),
                                         clt__positions(s, size, 1), CLT_SIDE_LEFT, NULL);
    clt_tensor *positions =
        clt_add(s, clt_minimum(s, first, clt_int(s, outputs - readers)), clt__positions(s, readers, 0));
    clt_tensor *hits = clt_equal(s, rows_of(s, filter->positions, positions), clt__positions(s, size, 2));
    clt_tensor *weights = clt_where(s, hits, rows_of(s, filter->weights, positions), clt_int(s, 0));
    return (struct filter){filter->axis, positions, clt__reduce_taps(s, OP_SUM, weights, 1)};
}
