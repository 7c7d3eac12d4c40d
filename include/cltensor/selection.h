/* Finding and selecting the nonzero elements. NaN is nonzero.
 *
 * The data decides the shape of these results, so each call computes its condition and waits. */
#ifndef CLTENSOR_SELECTION_H
#define CLTENSOR_SELECTION_H

#include <cltensor/types.h>

/* The row-major positions of the nonzero elements, as an ascending i64 vector. */
CLT_API clt_tensor *clt_flatnonzero(clt_scope *s, clt_tensor *x);

/* The indices of the nonzero elements in row-major order, as an i64 matrix with one row for each axis of `x`:
 * the rows are the arrays of NumPy's tuple. Refuses rank 0. */
CLT_API clt_tensor *clt_nonzero(clt_scope *s, clt_tensor *x);

/* x[mask]. The bool `mask` has the shape of the leading axes of `x`, which become one axis that holds the
 * entries where it is true. */
CLT_API clt_tensor *clt_masked_select(clt_scope *s, clt_tensor *x, clt_tensor *mask);

#endif
