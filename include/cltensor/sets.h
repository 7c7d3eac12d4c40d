/* The distinct elements of a tensor, and how often each occurs.
 *
 * The data decides the shape of these results, so each call computes its operand and waits. */
#ifndef CLTENSOR_SETS_H
#define CLTENSOR_SETS_H

#include <cltensor/types.h>

/* The distinct elements of `x`, which has fewer than 2^31, as an ascending vector. Complex numbers are
 * ordered by real, then imaginary part. Every NaN is distinct; -0 equals +0, and the first one is kept.
 *
 * Each out-pointer that is not NULL receives an i64 tensor, or NULL on failure:
 *   indices          the row-major position in `x` where each value first occurs
 *   inverse_indices  in the shape of `x`: where each of its elements is among the values
 *   counts           how often each value occurs */
CLT_API clt_tensor *clt_unique_all(clt_scope *s, clt_tensor *x, clt_tensor **indices,
                                   clt_tensor **inverse_indices, clt_tensor **counts);
CLT_API clt_tensor *clt_unique_counts(clt_scope *s, clt_tensor *x, clt_tensor **counts);
CLT_API clt_tensor *clt_unique_inverse(clt_scope *s, clt_tensor *x, clt_tensor **inverse_indices);
CLT_API clt_tensor *clt_unique_values(clt_scope *s, clt_tensor *x);

/* How often each of 0, 1, 2, ... occurs in the vector `x` of bools or non-negative integers, as i64. The
 * result reaches the largest element, and has at least `minlength` entries. With `weights`, which is NULL or
 * has the shape of `x`, each entry is instead the sum of its elements' weights, in the type that clt_sum
 * gives, and with the same bits on every run. */
CLT_API clt_tensor *clt_bincount(clt_scope *s, clt_tensor *x, clt_tensor *weights, int64_t minlength);

#endif
