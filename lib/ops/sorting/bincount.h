/* Counting and weighing what falls in a known number of bins, which needs no wait. */
#ifndef CLT_OPS_BINCOUNT_H
#define CLT_OPS_BINCOUNT_H

#include "scope/record.h"

/* The i64 counts of clt__histogram_routine for `x` and `edges`, which may be NULL. */
clt_tensor *clt__count_bins(clt_scope *s, clt_tensor *x, clt_tensor *edges, int64_t bins);

/* For a vector `x` of integers below `bins`, the sum of the weights of each. Negative ones are left out. */
clt_tensor *clt__weigh_bins(clt_scope *s, clt_tensor *x, clt_tensor *weights, int64_t bins);

#endif
