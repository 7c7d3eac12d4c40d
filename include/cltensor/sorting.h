/* Sorting along one axis, of any type but the complex ones.
 *
 * Every sort is stable. NaN comes last in both directions, and -0 equals +0. The axis has fewer than 2^31
 * elements; the tensor may have more. A tensor of rank 0 has the axes 0 and -1 here, and keeps its shape. */
#ifndef CLTENSOR_SORTING_H
#define CLTENSOR_SORTING_H

#include <cltensor/types.h>

/* With the axis CLT_NONE, this and clt_argsort flatten `x` first. */
CLT_API clt_tensor *clt_sort(clt_scope *s, clt_tensor *x, int64_t axis, bool descending);

/* The i64 indices along `axis` that sort `x`. */
CLT_API clt_tensor *clt_argsort(clt_scope *s, clt_tensor *x, int64_t axis, bool descending);

/* The results of both calls from one sort. `*indices`, unless `indices` is NULL, receives the second, or NULL
 * on failure. */
CLT_API clt_tensor *clt_sort_with_indices(clt_scope *s, clt_tensor *x, int64_t axis, bool descending,
                                          clt_tensor **indices);

/* The first `k` elements of clt_sort, descending if `largest`, found without sorting a long axis whole. `k`
 * is at most the length of the axis. `*indices`, unless `indices` is NULL, receives where they are in `x`,
 * or NULL on failure. */
CLT_API clt_tensor *clt_top_k(clt_scope *s, clt_tensor *x, int64_t k, int axis, bool largest,
                              clt_tensor **indices);

#endif
