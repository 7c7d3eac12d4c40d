/* Sums, products, extremes, counts, means and variances. */
#include "ops/reductions/reductions.h"

#include <math.h>

#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/exact.h"
#include "ops/promote.h"

int64_t clt__reduced_count(const clt_tensor *x, uint32_t axes)
{
    int64_t count = 1;
    for (; axes; axes &= axes - 1)
        count *= x->axes[__builtin_ctz(axes)].size;
    return count;
}

static clt_tensor *accumulate(clt_scope *s, enum operation op, clt_tensor *x, clt_dims *axes, clt_dtype dtype,
                              bool keepdims)
{
    uint32_t mask;
    dtype = clt__chosen_type(s, dtype, total_type(x->dtype));
    if (dtype == CLT_AUTO || !clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    if (dtype == CLT_BOOL)
        op = op == OP_SUM ? OP_MAX : OP_MIN;
    clt_tensor *terms = clt__convert(s, clt__assignable(s, x, dtype), clt__dtypes[dtype].computed);
    return clt__convert(s, clt__reduce(s, op, terms, mask, keepdims), dtype);
}

clt_tensor *clt_sum(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, accumulate(s, OP_SUM, x, &axes, CLT_AUTO, keepdims), x);
}

clt_tensor *clt_prod(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, accumulate(s, OP_PROD, x, &axes, CLT_AUTO, keepdims), x);
}

clt_tensor *clt_sum_as(clt_scope *s, clt_tensor *x, clt_dims axes, clt_dtype dtype, bool keepdims)
{
    return OPERATION(s, accumulate(s, OP_SUM, x, &axes, dtype, keepdims), x);
}

clt_tensor *clt_prod_as(clt_scope *s, clt_tensor *x, clt_dims axes, clt_dtype dtype, bool keepdims)
{
    return OPERATION(s, accumulate(s, OP_PROD, x, &axes, dtype, keepdims), x);
}

clt_tensor *clt_any(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, clt_sum_as(s, clt__convert(s, x, CLT_BOOL), axes, CLT_BOOL, keepdims), x);
}

clt_tensor *clt_all(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, clt_prod_as(s, clt__convert(s, x, CLT_BOOL), axes, CLT_BOOL, keepdims), x);
}

clt_tensor *clt_count_nonzero(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, clt_sum(s, clt__convert(s, x, CLT_BOOL), axes, keepdims), x);
}

static clt_tensor *extreme(clt_scope *s, enum operation op, clt_tensor *x, clt_dims *axes, bool keepdims)
{
    uint32_t mask;
    if (!clt__require_kind(s, x->dtype, KIND_ORDERED) || !clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    if (clt__reduced_count(x, mask) == 0)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "axes %s of shape %s are empty, so there is no element to choose",
                         clt__shape_text(*axes).text, SHAPE_TEXT(x));
    return clt__reduce(s, op, clt__convert(s, x, x->dtype), mask, keepdims);
}

clt_tensor *clt_max(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, extreme(s, OP_MAX, x, &axes, keepdims), x);
}

clt_tensor *clt_min(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, extreme(s, OP_MIN, x, &axes, keepdims), x);
}

clt_tensor *clt_argmax(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, extreme(s, OP_ARGMAX, x, &axes, keepdims), x);
}

clt_tensor *clt_argmin(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, extreme(s, OP_ARGMIN, x, &axes, keepdims), x);
}

clt_tensor *clt__widen(clt_scope *s, clt_tensor *x)
{
    return x ? clt__convert(s, x, widened_type(s, x->dtype)) : NULL;
}

clt_dtype clt__mean_type(clt_scope *s, int count, clt_tensor *const *operands)
{
    if (clt_error(s) != CLT_OK)
        return CLT_AUTO;
    for (int i = 0; i < count; i++)
        if (has_kind(operands[i]->dtype, KIND_INEXACT))
            return clt__common_type(s, count, operands);
    return clt__default_float(s);
}

clt_tensor *clt__squared_magnitude(clt_scope *s, clt_tensor *x)
{
    if (x && has_kind(x->dtype, KIND_COMPLEX))
        return clt_add(s, clt_square(s, clt_real(s, x)), clt_square(s, clt_imag(s, x)));
    return clt_square(s, x);
}

clt_tensor *clt__divide_by_count(clt_scope *s, clt_tensor *total, int64_t count, double correction)
{
    double divisor = (double)count - correction;
    return clt_divide(s, total, clt_float(s, count > 0 && divisor > 0 ? divisor : NAN));
}

clt_tensor *clt__average(clt_scope *s, clt_tensor *x, uint32_t axes, double correction, bool keepdims)
{
    if (!x)
        return NULL;
    return clt__divide_by_count(s, clt__reduce(s, OP_SUM, x, axes, keepdims), clt__reduced_count(x, axes),
                                correction);
}

/* The first of the elements that each result of reducing `axes` covers. */
static clt_tensor *first_along(clt_scope *s, clt_tensor *x, uint32_t axes)
{
    struct view view;
    clt__view_of(x, &view);
    for (; axes; axes &= axes - 1)
        view.axes[__builtin_ctz(axes)].size = 1;
    return clt__view(s, x, &view);
}

clt_tensor *clt__centre(clt_scope *s, clt_tensor *x, uint32_t axes, clt_dtype dtype)
{
    /* Any origin among the elements will do, and the first costs no further pass. */
    bool would_round = x->size > 1 && clt__exact_type(x->dtype, dtype) == CLT_AUTO;
    x = would_round ? clt__difference(s, x, first_along(s, x, axes), dtype) : clt__convert(s, x, dtype);
    return clt_subtract(s, x, clt__average(s, x, axes, 0, true));
}

static clt_tensor *mean(clt_scope *s, clt_tensor *x, clt_dims *axes, bool keepdims)
{
    uint32_t mask;
    if (!clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    return clt__convert(s, clt__average(s, clt__widen(s, x), mask, 0, keepdims), inexact_type(s, x->dtype));
}

clt_tensor *clt_mean(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, mean(s, x, &axes, keepdims), x);
}

/* Two passes: the mean of the squares less the square of the mean would cancel. */
static clt_tensor *spread(clt_scope *s, clt_tensor *x, clt_dims *axes, double correction, bool keepdims,
                          bool root)
{
    uint32_t mask;
    if (!clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    clt_tensor *squares = clt__squared_magnitude(s, clt__centre(s, x, mask, widened_type(s, x->dtype)));
    clt_tensor *variance = clt__average(s, squares, mask, correction, keepdims);
    return clt__convert(s, root ? clt_sqrt(s, variance) : variance, magnitude_type(s, x->dtype));
}

clt_tensor *clt_var(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims)
{
    return OPERATION(s, spread(s, x, &axes, correction, keepdims, false), x);
}

clt_tensor *clt_std(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims)
{
    return OPERATION(s, spread(s, x, &axes, correction, keepdims, true), x);
}
