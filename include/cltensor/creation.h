/* New tensors. Their elements are functions of the index, so they take no memory until they must.
 *
 * CLT_AUTO for a type gives f32, unless the call says otherwise. */
#ifndef CLTENSOR_CREATION_H
#define CLTENSOR_CREATION_H

#include <cltensor/types.h>

CLT_API clt_tensor *clt_zeros(clt_scope *s, clt_dtype dtype, clt_dims shape);
CLT_API clt_tensor *clt_ones(clt_scope *s, clt_dtype dtype, clt_dims shape);

/* For a tensor that will be overwritten. Its elements are zeros. */
CLT_API clt_tensor *clt_empty(clt_scope *s, clt_dtype dtype, clt_dims shape);

/* `value`, usually a weak scalar, converted and broadcast as by clt_assign. CLT_AUTO gives its type. */
CLT_API clt_tensor *clt_full(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_tensor *value);

/* The same four, with the type and the shape of `x`. */
CLT_API clt_tensor *clt_zeros_like(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_ones_like(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_empty_like(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_full_like(clt_scope *s, clt_tensor *x, clt_tensor *value);

/* Sets every element of `x`, in place, to `value` converted as by clt_astype. clt_assign takes the values
 * that a double cannot hold. */
CLT_API clt_status clt_fill(clt_scope *s, clt_tensor *x, double value);

/* start, start + step, ... short of `stop`: ceil((stop - start) / step) elements. All three are finite,
 * and `step` is not 0. An integer type needs a whole `start` and `step`, and must hold every element. */
CLT_API clt_tensor *clt_arange(clt_scope *s, clt_dtype dtype, double start, double stop, double step);

/* The same, exact over the whole range of int64_t. CLT_AUTO gives i64. */
CLT_API clt_tensor *clt_arange_int(clt_scope *s, clt_dtype dtype, int64_t start, int64_t stop, int64_t step);

/* `count` evenly spaced values of a float or complex type. The first is exactly `start`. With `endpoint` the
 * last is exactly `stop`; without, `stop` would come next. */
CLT_API clt_tensor *clt_linspace(clt_scope *s, clt_dtype dtype, double start, double stop, int64_t count,
                                 bool endpoint);

/* The same along a new first axis, between tensors that broadcast together, such as complex scalars.
 * CLT_AUTO gives their common type, or f32 for integers. */
CLT_API clt_tensor *clt_linspace_between(clt_scope *s, clt_dtype dtype, clt_tensor *start, clt_tensor *stop,
                                         int64_t count, bool endpoint);

/* Ones on diagonal `k` and zeros elsewhere. Diagonal 0 is the main one, and positive ones lie above it. */
CLT_API clt_tensor *clt_eye(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns, int64_t k);

/* Ones on and below diagonal `k`, and zeros above. */
CLT_API clt_tensor *clt_tri(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns, int64_t k);

/* The matrices in the last two axes of `x`, with zeros above (tril) or below (triu) diagonal `k`. */
CLT_API clt_tensor *clt_tril(clt_scope *s, clt_tensor *x, int64_t k);
CLT_API clt_tensor *clt_triu(clt_scope *s, clt_tensor *x, int64_t k);

/* From a vector, the square matrix with it on diagonal `k`. From a matrix, a view of that diagonal. */
CLT_API clt_tensor *clt_diag(clt_scope *s, clt_tensor *x, int64_t k);

typedef enum clt_indexing {
    CLT_INDEXING_XY = 0, /* the first vector runs along axis 1 and the second along axis 0 */
    CLT_INDEXING_IJ = 1  /* vector i runs along axis i */
} clt_indexing;

/* Sets `count` entries of `grids` to coordinate tensors, one for each vector; to NULL on failure. */
CLT_API clt_status clt_meshgrid(clt_scope *s, int count, clt_tensor *const *vectors, clt_indexing indexing,
                                clt_tensor **grids);

#endif
