/* Reductions and statistics.
 *
 * Each reduces `axes`: a list, CLT_ALL_AXES, or CLT_NO_DIMS for none. With `keepdims` they remain, with size
 * 1. Sums are about as accurate as pairwise ones and give the same bits on every run. Half types compute in
 * f32 and round once, at the end. */
#ifndef CLTENSOR_REDUCTIONS_H
#define CLTENSOR_REDUCTIONS_H

#include <cltensor/types.h>

/* Bools and signed integers give i64, and unsigned ones u64. No elements give 0 and 1. */
CLT_API clt_tensor *clt_sum(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_prod(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

/* The same after converting `x` to `dtype`, which is also the result's. CLT_AUTO chooses as above.
 * Refuses a real `dtype` for a complex `x`. */
CLT_API clt_tensor *clt_sum_as(clt_scope *s, clt_tensor *x, clt_dims axes, clt_dtype dtype, bool keepdims);
CLT_API clt_tensor *clt_prod_as(clt_scope *s, clt_tensor *x, clt_dims axes, clt_dtype dtype, bool keepdims);

/* Bools and integers give f32. No elements give NaN. */
CLT_API clt_tensor *clt_mean(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

/* The sum of the squared distances from the mean, over N - `correction`: 0 for a population and 1 for a
 * sample. NaN unless that is positive. The type is the mean's, or that of a complex number's parts. */
CLT_API clt_tensor *clt_var(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);

/* The square root of clt_var. */
CLT_API clt_tensor *clt_std(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);

/* NaN if any element is. Reducing an empty axis is an error, and so is a complex type. */
CLT_API clt_tensor *clt_max(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_min(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

/* The i64 position of the first NaN, or else of the first maximum or minimum, counted in row-major order over
 * `axes`. Refuses what clt_max refuses. */
CLT_API clt_tensor *clt_argmax(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_argmin(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

/* Whether any or all elements are nonzero, and how many are, as i64. NaN is nonzero. */
CLT_API clt_tensor *clt_any(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_all(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_count_nonzero(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

#endif
