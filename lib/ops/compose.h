/* The small tensors and choices that compositions are built from. They pass an earlier failure along. */
#ifndef CLT_OPS_COMPOSE_H
#define CLT_OPS_COMPOSE_H

#include "scope/record.h"

typedef clt_tensor *binary_function(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* The caller's `dtype`, or `otherwise` if that is CLT_AUTO. CLT_AUTO after failing on anything else. */
clt_dtype clt__chosen_type(clt_scope *s, clt_dtype dtype, clt_dtype otherwise);

/* A constant of rank 0 that is not weak. */
clt_tensor *clt__number(clt_scope *s, clt_dtype dtype, double value);

/* 0 .. size - 1 as i64, along an axis that `trailing` axes of size 1 follow. */
clt_tensor *clt__positions(clt_scope *s, int64_t size, int trailing);

/* a * b for the chain rule: 0 if either is 0, even where the other is infinite or NaN. One is a float. */
clt_tensor *clt__chain(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* clt_conj, but a real `x` itself. */
clt_tensor *clt__conjugate(clt_scope *s, clt_tensor *x);

/* The sum of two tensors of offsets, where the first is NULL until there is one. */
static inline clt_tensor *add_offsets(clt_scope *s, clt_tensor *total, clt_tensor *offsets)
{
    return total ? clt_add(s, total, offsets) : offsets;
}

#endif
