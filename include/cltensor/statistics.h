/* Statistics beyond the array API standard, and comparisons of whole tensors.
 *
 * `axes` and `keepdims` act as in <cltensor/reductions.h>. A result that is an average of some kind has the
 * type of clt_mean. Integers are compared and subtracted before they become floats, so large ones that are
 * close together, such as timestamps, keep their differences. */
#ifndef CLTENSOR_STATISTICS_H
#define CLTENSOR_STATISTICS_H

#include <cltensor/types.h>

/* The reductions of the same names, over the elements that are not NaN. If there are none, the sum is 0 and
 * the others are NaN. */
CLT_API clt_tensor *clt_nansum(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_nanmean(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_nanvar(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);
CLT_API clt_tensor *clt_nanstd(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);
CLT_API clt_tensor *clt_nanmax(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_nanmin(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

/* Real `x` with 0 for NaN, and its type's largest and smallest values for the infinities. */
CLT_API clt_tensor *clt_nan_to_num(clt_scope *s, clt_tensor *x);

/* sum(x * weights) / sum(weights). The weights broadcast to the shape of `x` and take part in promotion. */
CLT_API clt_tensor *clt_average(clt_scope *s, clt_tensor *x, clt_tensor *weights, clt_dims axes,
                                bool keepdims);

/* The value a fraction `q`, 0 to 1, of the way through the sorted real elements, interpolated linearly
 * between two of them. NaN if any element is, or if there are none. The median has q = 0.5. `axes` cover
 * fewer than 2^31 elements, as a sort's axis does. */
CLT_API clt_tensor *clt_quantile(clt_scope *s, clt_tensor *x, double q, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_median(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

/* sum(|x| ^ order) ^ (1 / order), which is real. Order 0 counts the nonzero elements, and INFINITY and
 * -INFINITY give the largest and the smallest |x|. As in NumPy, the powers may overflow. */
CLT_API clt_tensor *clt_vector_norm(clt_scope *s, clt_tensor *x, clt_dims axes, double order, bool keepdims);

/* The covariances and the correlation coefficients of the rows of a matrix, or of each in a stack of them.
 * `correction` acts as in clt_var; NumPy's default is 1. */
CLT_API clt_tensor *clt_cov(clt_scope *s, clt_tensor *x, double correction);
CLT_API clt_tensor *clt_corrcoef(clt_scope *s, clt_tensor *x);

/* How many elements of `x` lie in each interval between the ascending `edges`, a vector of two or more. An
 * interval holds its lower edge, and the last one its upper edge too. `weights` is NULL, or has the shape of
 * `x` and is summed instead. Waits, and gives a type, as clt_bincount does. An edge that is less than the
 * one before it is a value error. */
CLT_API clt_tensor *clt_histogram(clt_scope *s, clt_tensor *x, clt_tensor *edges, clt_tensor *weights);

/* The piecewise linear function through the points (xp[i], fp[i]), at `x`. The two vectors have one length,
 * not 0, and `xp` ascends. Beyond its ends the function is constant. So it is between a finite `xp` and an
 * infinite one, and between a finite `fp` and an infinite one it is that infinity. */
CLT_API clt_tensor *clt_interp(clt_scope *s, clt_tensor *x, clt_tensor *xp, clt_tensor *fp);

/* Whether a == b, or `b` is finite and |a - b| <= absolute + relative * |b|. With `equal_nan`, NaN is close
 * to NaN. NumPy's tolerances are 1e-5 and 1e-8. clt_allclose reduces the answers to one. */
CLT_API clt_tensor *clt_isclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                                bool equal_nan);
CLT_API clt_tensor *clt_allclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                                 bool equal_nan);

/* Whether the shapes and all elements are equal, as a bool of rank 0. */
CLT_API clt_tensor *clt_array_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);

#endif
