/* Looking values up in a tensor.
 *
 * Operands of any two types compare by their exact values. Only a weak float is first rounded, to the type
 * of a float tensor beside it. */
#ifndef CLTENSOR_SEARCHING_H
#define CLTENSOR_SEARCHING_H

#include <cltensor/types.h>

typedef enum clt_side {
    CLT_SIDE_LEFT = 0, /* before equal elements */
    CLT_SIDE_RIGHT = 1 /* after them */
} clt_side;

/* For each of `values`, the i64 position at which it would keep the vector `sorted` in ascending order, with
 * NaN last. `sorter` is NULL, or the indices that put `sorted` in that order. Not for complex types. */
CLT_API clt_tensor *clt_searchsorted(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_side side,
                                     clt_tensor *sorter);

/* Whether each element of `x` equals some element of `set`; with `invert`, whether it equals none. */
CLT_API clt_tensor *clt_isin(clt_scope *s, clt_tensor *x, clt_tensor *set, bool invert);

#endif
