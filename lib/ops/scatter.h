/* Writes through offsets that may name an element more than once.
 *
 * Both take the arguments of clt__scatter (scope/record.h), with `offsets` not NULL, and cost what `view`
 * holds, whatever the size of `x`. Every element that is named belongs to `x`. An axis along which `offsets`
 * is broadcast and `view` moves is a slice: two slices are the same, or share no element. */
#ifndef CLT_OPS_SCATTER_H
#define CLT_OPS_SCATTER_H

#include "scope/record.h"

/* Of the values for one element, the last in the row-major order of `view` wins. */
bool clt__scatter_last(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                       clt_tensor *value);

/* Adds to each element the sum of its values, which is taken in a fixed order, and in f32 for half types. */
bool clt__scatter_add(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                      clt_tensor *value);

#endif
