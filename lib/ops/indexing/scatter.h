/* Scatters through offsets that may name an element more than once.
 *
 * All take `view`, `offsets` and `value` as clt__scatter does (scope/record.h), with `offsets` not NULL. An
 * axis along which `offsets` is broadcast and `view` moves lies within a *slice*. Sums are the same on every
 * run, about as accurate as pairwise ones or better, and taken in f32 for the half types. */
#ifndef CLT_OPS_SCATTER_H
#define CLT_OPS_SCATTER_H

#include "scope/record.h"

enum overlap {
    SLICES_APART, /* any two are the same, or share no element */
    SLICES_OVERLAP
};

/* The transpose of clt__gather: a new vector that stands for a storage of `size` elements, each the sum of
 * the values that name it. It is pending and does not wait, so a bad index fails what is computed from it.
 * The slices of a gather are apart unless its source repeats elements (clt__may_repeat). */
clt_tensor *clt__scatter_sums(clt_scope *s, int64_t size, const struct view *view, clt_tensor *offsets,
                              clt_tensor *value, enum overlap overlap);

/* The others write to `x`, to which every element that is named belongs. Their slices are apart. They wait
 * for any check of the indices, and cost at most a fixed multiple of what `view` holds, however large `x` is.
 */

/* Of the values for one element, the last in the row-major order of `view` wins. */
bool clt__scatter_last(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                       clt_tensor *value);

/* Adds to each element the sum of its values. */
bool clt__scatter_add(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                      clt_tensor *value);

/* The same where no element is named twice. */
bool clt__scatter_add_distinct(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                               clt_tensor *value);

#endif
