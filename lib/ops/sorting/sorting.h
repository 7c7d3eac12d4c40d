/* The sort routine, for operations that are built on it. */
#ifndef CLT_OPS_SORTING_H
#define CLT_OPS_SORTING_H

#include "routines/sort.h"
#include "scope/record.h"

/* Sorts the last axis of `x`, which has one and is not complex. Fails if that axis is too long. */
clt_tensor *clt__sort_rows(clt_scope *s, clt_tensor *x, struct sort sort);

#endif
