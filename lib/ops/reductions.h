/* What the statistics and the normalizations share with the reductions. They pass an earlier failure along.
 */
#ifndef CLT_OPS_REDUCTIONS_H
#define CLT_OPS_REDUCTIONS_H

#include "scope/record.h"

/* How many elements of `x` each result of reducing `axes` covers. */
int64_t clt__reduced_count(const clt_tensor *x, uint32_t axes);

/* The type of a mean of `dtype`: f32 for bools and integers. */
static inline clt_dtype inexact_type(clt_dtype dtype)
{
    return has_kind(dtype, KIND_INEXACT) ? dtype : CLT_F32;
}

/* `x` in the type that its mean is computed in. */
clt_tensor *clt__widen(clt_scope *s, clt_tensor *x);

/* The sum of a widened tensor, over its count less `correction`. */
clt_tensor *clt__average(clt_scope *s, clt_tensor *x, uint32_t axes, double correction, bool keepdims);

/* A widened tensor less its mean. */
clt_tensor *clt__centre(clt_scope *s, clt_tensor *x, uint32_t axes);

#endif
