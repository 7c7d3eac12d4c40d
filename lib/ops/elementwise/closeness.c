/* Comparing tensors within a tolerance, and as wholes. */
#include "ops/axes.h"
#include "ops/exact.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"

static clt_tensor *isclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                           bool equal_nan)
{
    clt_dtype dtype = clt__mean_type(s, 2, (clt_tensor *[]){a, b});
    /* As in a comparison, a weak scalar is rounded only to the type of a float tensor. */
    if (a->weak && !b->weak && has_kind(b->dtype, KIND_INEXACT))
        a = clt__convert(s, a, dtype);
    else if (b->weak && !a->weak && has_kind(a->dtype, KIND_INEXACT))
        b = clt__convert(s, b, dtype);
    if (clt_error(s) != CLT_OK)
        return NULL;
    clt_tensor *wide = clt__convert(s, b, widened_type(s, dtype));
    clt_tensor *tolerance =
        clt_add(s, clt_multiply(s, clt_abs(s, wide), clt_float(s, relative)), clt_float(s, absolute));
    clt_tensor *distance = clt_abs(s, clt__difference(s, a, b, widened_type(s, dtype)));
    clt_tensor *near = clt_logical_and(s, clt_less_equal(s, distance, tolerance), clt_isfinite(s, wide));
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
