/* What other operations share with the reductions. They pass an earlier failure along. */
#ifndef CLT_OPS_REDUCTIONS_H
#define CLT_OPS_REDUCTIONS_H

#include "scope/record.h"

/* How many elements of `x` each result of reducing `axes` covers. */
int64_t clt__reduced_count(const clt_tensor *x, uint32_t axes);

/* The type of a sum or a product of `dtype`. */
static inline clt_dtype total_type(clt_dtype dtype)
{
    if (has_kind(dtype, KIND_INEXACT))
        return dtype;
    return has_kind(dtype, KIND_UNSIGNED) ? CLT_U64 : CLT_I64;
}

/* The type of a variance or a norm of `dtype`. */
static inline clt_dtype magnitude_type(const clt_scope *s, clt_dtype dtype)
{
    return clt__dtypes[inexact_type(s, dtype)].real;
}

/* The type that the mean of `dtype` is computed in. */
static inline clt_dtype widened_type(const clt_scope *s, clt_dtype dtype)
{
    return clt__dtypes[inexact_type(s, dtype)].computed;
}

/* `x` in that type. */
clt_tensor *clt__widen(clt_scope *s, clt_tensor *x);

/* The type of a mean of the `operands`, which integers of any two types have; CLT_AUTO after a failure. */
clt_dtype clt__mean_type(clt_scope *s, int count, clt_tensor *const *operands);

/* |x|^2, with no square root on the way. */
clt_tensor *clt__squared_magnitude(clt_scope *s, clt_tensor *x);

/* A widened `total` over `count` less `correction`; NaN unless both the count and that are positive. */
clt_tensor *clt__divide_by_count(clt_scope *s, clt_tensor *total, int64_t count, double correction);

/* The same for the sum of a widened tensor. */
clt_tensor *clt__average(clt_scope *s, clt_tensor *x, uint32_t axes, double correction, bool keepdims);

/* `x` less its mean, in the widened type `dtype`. Integers that are large but close keep their differences.
 */
clt_tensor *clt__centre(clt_scope *s, clt_tensor *x, uint32_t axes, clt_dtype dtype);

#endif
