/* Checks of what a sparse matrix is made from. Each fails the scope with the cause, and passes an earlier
 * failure along. */
#ifndef CLT_SPARSE_CHECKS_H
#define CLT_SPARSE_CHECKS_H

#include "scope/record.h"

/* Also refuses a capture, before any work is done for a pattern that could not be read. */
bool clt__check_sparse_shape(clt_scope *s, clt_dims shape);

bool clt__check_entry_count(clt_scope *s, int64_t count);

/* That `x`, which messages call `name`, is a vector with one element for each of `count` `things`. */
bool clt__check_vector(clt_scope *s, const clt_tensor *x, const char *name, int64_t count,
                       const char *things);

/* That `x` is a vector of integers. */
bool clt__check_integers(clt_scope *s, const clt_tensor *x, const char *name);

/* The position of the first integer of a vector that is negative or reaches `limit`. -1 if there is none, or
 * after a failure. Waits. */
int64_t clt__first_outside(clt_scope *s, clt_tensor *integers, int64_t limit);

/* An i32 copy on the host of a vector of integers that rise from 0 to `entries`. `*starts` gets its elements,
 * which last until its first use. Waits. */
clt_tensor *clt__checked_indptr(clt_scope *s, clt_tensor *indptr, int64_t entries, const int32_t **starts);

#endif
