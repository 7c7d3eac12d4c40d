/* Comparing tensors within a tolerance, and as wholes. */
#include "ops/axes.h"
#include "ops/promote.h"
#include "ops/reductions.h"

/* Integers are subtracted before they become floats, which could not tell large neighbours apart. */
static clt_tensor *distance(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype)
{
    if (has_kind(dtype, KIND_INEXACT))
        return clt_abs(s, clt_subtract(s, clt__widen(s, a), clt__widen(s, b)));
    clt_tensor *high = clt__convert(s, clt_maximum(s, a, b), CLT_U64);
    return clt__widen(s, clt_subtract(s, high, clt__convert(s, clt_minimum(s, a, b), CLT_U64)));
}

static clt_tensor *isclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                           bool equal_nan)
{
    clt_dtype dtype = clt__common_type(s, 2, (clt_tensor *[]){a, b});
    if (dtype == CLT_AUTO)
        return NULL;
    a = clt__convert(s, a, dtype);
    b = clt__convert(s, b, dtype);
    clt_tensor *tolerance = clt_add(s, clt_multiply(s, clt_abs(s, clt__widen(s, b)), clt_float(s, relative)),
                                    clt_float(s, absolute));
    clt_tensor *near =
        clt_logical_and(s, clt_less_equal(s, distance(s, a, b, dtype), tolerance), clt_isfinite(s, b));
    near = clt_logical_or(s, near, clt_equal(s, a, b));
    return equal_nan ? clt_logical_or(s, near, clt_logical_and(s, clt_isnan(s, a), clt_isnan(s, b))) : near;
}

clt_tensor *clt_isclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                        bool equal_nan)
{
    return OPERATION(s, isclose(s, a, b, relative, absolute, equal_nan), a, b);
}

clt_tensor *clt_allclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                         bool equal_nan)
{
    return OPERATION(s, clt_all(s, isclose(s, a, b, relative, absolute, equal_nan), CLT_ALL_AXES, false), a,
                     b);
}

static clt_tensor *array_equal(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    if (!clt__sizes_agree(a, b, -1))
        return clt_zeros(s, CLT_BOOL, CLT_NO_DIMS);
    return clt_all(s, clt_equal(s, a, b), CLT_ALL_AXES, false);
}

clt_tensor *clt_array_equal(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, array_equal(s, a, b), a, b);
}
