/* Whether two views of one storage share an element. */
#ifndef CLT_BASE_OVERLAP_H
#define CLT_BASE_OVERLAP_H

#include "base/view.h"

/* False only if they share none. It tells apart boxes of an array that differ on some axis, and lattices that
 * interleave. Neither view is empty; they may reach beyond the storage. */
bool clt__may_overlap(const struct view *a, const struct view *b);

#endif
