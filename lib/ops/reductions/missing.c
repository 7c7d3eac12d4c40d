/* Reductions that skip NaN, and replacing it. */
#include <math.h>

#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"

static clt_tensor *replace(clt_scope *s, clt_tensor *missing, clt_tensor *x, double value)
{
    return x ? clt_where(s, missing, clt__number(s, x->dtype, value), x) : NULL;
}

clt_tensor *clt_nansum(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, clt_sum(s, replace(s, clt_isnan(s, x), x, 0), axes, keepdims), x);
}

/* Like clt__average, without the `missing` terms. */
static clt_tensor *average_present(clt_scope *s, clt_tensor *missing, clt_tensor *terms, const clt_dims *axes,
                                   double correction, bool keepdims)
{
    clt_tensor *total = clt_sum(s, replace(s, missing, terms, 0), *axes, keepdims);
    clt_tensor *count = clt_count_nonzero(s, clt_logical_not(s, missing), *axes, keepdims);
    if (!count)
        return NULL;
    count = clt__convert(s, count, clt__dtypes[total->dtype].real);
    clt_tensor *enough = clt_greater(s, count, clt_float(s, fmax(correction, 0)));
    return clt_divide(
        s, total, clt_where(s, enough, clt_subtract(s, count, clt_float(s, correction)), clt_float(s, NAN)));
}

static clt_tensor *nanmean(clt_scope *s, clt_tensor *x, const clt_dims *axes, bool keepdims)
{
    clt_tensor *mean = average_present(s, clt_isnan(s, x), clt__widen(s, x), axes, 0, keepdims);
    return clt__convert(s, mean, inexact_type(s, x->dtype));
}

clt_tensor *clt_nanmean(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, nanmean(s, x, &axes, keepdims), x);
}

static clt_tensor *spread_present(clt_scope *s, clt_tensor *x, const clt_dims *axes, double correction,
                                  bool keepdims, bool root)
{
    if (has_kind(x->dtype, KIND_BITS))
        return (root ? clt_std : clt_var)(s, x, *axes, correction, keepdims);
    clt_tensor *missing = clt_isnan(s, x), *wide = clt__widen(s, x);
    clt_tensor *centred = clt_subtract(s, wide, average_present(s, missing, wide, axes, 0, true));
    clt_tensor *variance =
        average_present(s, missing, clt__squared_magnitude(s, centred), axes, correction, keepdims);
    return clt__convert(s, root ? clt_sqrt(s, variance) : variance, magnitude_type(s, x->dtype));
}

clt_tensor *clt_nanvar(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims)
{
    return OPERATION(s, spread_present(s, x, &axes, correction, keepdims, false), x);
}

clt_tensor *clt_nanstd(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims)
{
    return OPERATION(s, spread_present(s, x, &axes, correction, keepdims, true), x);
}

static clt_tensor *extreme_present(clt_scope *s, clt_tensor *x, const clt_dims *axes, bool keepdims,
                                   bool largest)
{
    clt_tensor *(*choose)(clt_scope *, clt_tensor *, clt_dims, bool) = largest ? clt_max : clt_min;
    if (!has_kind(x->dtype, KIND_FLOAT))
        return choose(s, x, *axes, keepdims);
    clt_tensor *missing = clt_isnan(s, x);
    clt_tensor *chosen = choose(s, replace(s, missing, x, largest ? -INFINITY : INFINITY), *axes, keepdims);
    return replace(s, clt_all(s, missing, *axes, keepdims), chosen, NAN);
}

clt_tensor *clt_nanmax(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, extreme_present(s, x, &axes, keepdims, true), x);
}

clt_tensor *clt_nanmin(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, extreme_present(s, x, &axes, keepdims, false), x);
}

static clt_tensor *nan_to_num(clt_scope *s, clt_tensor *x)
{
    if (!clt__require_kind(s, x->dtype, KIND_ORDERED) || !has_kind(x->dtype, KIND_FLOAT))
        return clt_copy(s, x);
    clt_float_info range = clt_finfo(x->dtype);
    return clt_clip(s, replace(s, clt_isnan(s, x), x, 0), clt_float(s, range.min), clt_float(s, range.max));
}

clt_tensor *clt_nan_to_num(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, nan_to_num(s, x), x);
}
