/* Joining, repeating and padding. Each result has storage of its own. */
#ifndef CLTENSOR_MANIPULATION_H
#define CLTENSOR_MANIPULATION_H

#include <cltensor/types.h>

/* Joins one or more tensors, in their common type, along an axis; all their other sizes agree. With the axis
 * CLT_NONE, flattens them first. */
CLT_API clt_tensor *clt_concat(clt_scope *s, int count, clt_tensor *const *tensors, int64_t axis);

/* Joins tensors of one shape along a new axis, which is `axis` of the result. */
CLT_API clt_tensor *clt_stack(clt_scope *s, int count, clt_tensor *const *tensors, int axis);

/* Moves the elements towards the end of each of `axes`; those that pass it come back at the start. `shifts`
 * has one entry for each axis, or one for all. With CLT_ALL_AXES, rolls the flattened tensor. */
CLT_API clt_tensor *clt_roll(clt_scope *s, clt_tensor *x, clt_dims shifts, clt_dims axes);

/* Copies of `x` side by side, `repetitions` times along the last axes. */
CLT_API clt_tensor *clt_tile(clt_scope *s, clt_tensor *x, clt_dims repetitions);

/* Each position of an axis, `count` times in a row. With the axis CLT_NONE, flattens `x` first. */
CLT_API clt_tensor *clt_repeat(clt_scope *s, clt_tensor *x, int64_t count, int64_t axis);

/* The same with an integer tensor of `counts`: one for each position, or one for all. Waits for them, since
 * they decide the shape. */
CLT_API clt_tensor *clt_repeat_each(clt_scope *s, clt_tensor *x, clt_tensor *counts, int64_t axis);

/* What surrounds 1 2 3 in each mode. */
typedef enum clt_pad_mode {
    CLT_PAD_CONSTANT = 0,  /* v v | 1 2 3 | v v */
    CLT_PAD_EDGE = 1,      /* 1 1 | 1 2 3 | 3 3 */
    CLT_PAD_REFLECT = 2,   /* 3 2 | 1 2 3 | 2 1 */
    CLT_PAD_SYMMETRIC = 3, /* 2 1 | 1 2 3 | 3 2 */
    CLT_PAD_WRAP = 4       /* 2 3 | 1 2 3 | 1 2 */
} clt_pad_mode;

/* Adds elements `before` and `after` each axis. Both have one entry for each axis, or one for all. `value` is
 * the rank-0 v of CLT_PAD_CONSTANT, or NULL for 0; other modes take NULL, and cannot pad an empty axis. */
CLT_API clt_tensor *clt_pad(clt_scope *s, clt_tensor *x, clt_dims before, clt_dims after, clt_pad_mode mode,
                            clt_tensor *value);

/* Each element's successor along an axis minus the element, `order` times over; for bools, whether they
 * differ. `prepend` and `append` are NULL, or are joined to `x` first; rank 0 stands for one position. */
CLT_API clt_tensor *clt_diff(clt_scope *s, clt_tensor *x, int axis, int order, clt_tensor *prepend,
                             clt_tensor *append);

#endif
