/* Linear maps along an axis whose outputs each read a few neighbours, as in resizing. */
#ifndef CLT_NN_FILTERS_H
#define CLT_NN_FILTERS_H

#include "scope/record.h"

/* Output o is the sum over t of weights[o, t] * input[positions[o, t]]. */
struct filter {
    int axis;
    clt_tensor *positions; /* i64, and within the axis */
    clt_tensor *weights;   /* real, and of the same shape */
};

/* The result is widened. */
clt_tensor *clt__apply_filter(clt_scope *s, clt_tensor *x, const struct filter *filter);

/* The transpose of a filter of `size` inputs is a filter too, so its gradient needs no scatter. The positions
 * must fall along neither axis, and at most `readers` outputs may have any one between their first and their
 * last. */
struct filter clt__transpose_filter(clt_scope *s, const struct filter *filter, int64_t size, int64_t readers);

#endif
