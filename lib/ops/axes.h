/* Checking the axes that a caller names. After an earlier failure `x` may be NULL, and these fail too. */
#ifndef CLT_OPS_AXES_H
#define CLT_OPS_AXES_H

#include "scope/call.h"

/* `axis` as one of 0 .. rank - 1, or -1 after failing the scope. */
int clt__checked_axis(clt_scope *s, int64_t axis, int rank);

/* Sets one bit of `*mask` per axis of `x`. Fails on a duplicate or an axis out of range. */
bool clt__axis_mask(clt_scope *s, const clt_tensor *x, clt_dims axes, uint32_t *mask);

#endif
