/* Running sums and products along one axis.
 *
 * Bools and signed integers give i64, and unsigned integers u64. Other types keep theirs; half types
 * accumulate in f32. Elements are combined as a tree, so results are about as accurate as a pairwise sum, and
 * have the same bits on every run. With `include_initial` the axis grows by one and starts with 0, or 1 for a
 * product. A tensor of rank 0 counts as a vector of one element. The axis CLT_NONE flattens `x` first. */
#ifndef CLTENSOR_CUMULATIVE_H
#define CLTENSOR_CUMULATIVE_H

#include <cltensor/types.h>

CLT_API clt_tensor *clt_cumulative_sum(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial);
CLT_API clt_tensor *clt_cumulative_prod(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial);

#endif
