/* Patterns: where the entries of a sparse matrix are. One is sound and never changes, so its kernels check
 * nothing, and matrices share it. Its tensors never reach a caller, who could write them.
 *
 * Call these inside a frame. They pass an earlier failure along. */
#ifndef CLT_SPARSE_PATTERN_H
#define CLT_SPARSE_PATTERN_H

#include "routines/sparse.h"
#include "scope/record.h"

struct pattern {
    atomic_int references;
    int64_t rows, columns, entries;
    clt_tensor *indptr, *indices, *tiles; /* as the routine takes them */
    struct tile_counts counts;
    _Atomic(struct pattern *) transpose; /* with a reference, once it has been needed */
    clt_tensor *order;                   /* of such a transpose: where the original has each entry, as i32 */
};

/* A new pattern of a checked shape, from two vectors of integers. Checks `indptr`, but not `indices`. Waits.
 */
struct pattern *clt__new_pattern(clt_scope *s, clt_tensor *indices, clt_tensor *indptr, clt_dims shape);

void clt__release_pattern(struct pattern *pattern);

/* Makes the pattern's tensors operands of the frame. */
bool clt__use_pattern(clt_scope *s, const struct pattern *pattern);

/* The transpose, which lasts as long as `pattern` and is in use. The first call waits, outside any capture.
 */
struct pattern *clt__transposed_pattern(clt_scope *s, struct pattern *pattern);

/* The row of each entry, as i64. */
clt_tensor *clt__rows_of_entries(clt_scope *s, const struct pattern *pattern);

/* The i64 positions that sort a vector of integers from 0 to below `limit`, with equal ones in their order.
 */
clt_tensor *clt__order_of_keys(clt_scope *s, clt_tensor *keys, int64_t limit);

/* The `indptr` of entries whose ascending `keys` are their row times `span`, plus less than `span`. */
clt_tensor *clt__indptr_of_keys(clt_scope *s, clt_tensor *keys, int64_t rows, int64_t span);

#endif
