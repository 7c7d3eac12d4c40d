/* Softmax and the normalizations, recorded as the plain chains that the planner turns into row kernels. */
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/exact.h"
#include "ops/promote.h"
#include "ops/reductions.h"

static bool check_rows(clt_scope *s, clt_tensor *x, clt_dims *axes, uint32_t *mask)
{
    return clt__require_kind(s, x->dtype, KIND_ORDERED) && clt__resolve_axes(s, axes, x->rank, mask);
}

static clt_tensor *logsumexp(clt_scope *s, clt_tensor *x, clt_dims *axes, bool keepdims)
{
    uint32_t mask;
    if (!check_rows(s, x, axes, &mask))
        return NULL;
    clt_tensor *wide = clt__widen(s, x);
    clt_tensor *peak = clt__reduce(s, OP_MAX, wide, mask, true);
    /* An infinite peak less itself would be NaN. Left unshifted, such a row gives the right infinity. */
    clt_tensor *shift = clt_where(s, clt_isfinite(s, peak), peak, clt_float(s, 0));
    clt_tensor *total = clt__reduce(s, OP_SUM, clt_exp(s, clt_subtract(s, wide, shift)), mask, true);
    clt_tensor *result = clt__convert(s, clt_add(s, clt_log(s, total), shift), inexact_type(s, x->dtype));
    return keepdims ? result : clt_squeeze(s, result, *axes);
}

clt_tensor *clt_logsumexp(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, logsumexp(s, x, &axes, keepdims), x);
}

static clt_tensor *softmax(clt_scope *s, clt_tensor *x, int axis, bool logarithm)
{
    uint32_t mask;
    if (!check_rows(s, x, &CLT_DIMS(axis), &mask))
        return NULL;
    clt_tensor *rows = has_kind(x->dtype, KIND_INTEGER) ? clt__firm_integer(s, x) : clt__widen(s, x);
    clt_tensor *shifted =
        clt__difference(s, rows, clt__reduce(s, OP_MAX, rows, mask, true), widened_type(s, x->dtype));
    clt_tensor *weights = clt_exp(s, shifted);
    clt_tensor *total = clt__reduce(s, OP_SUM, weights, mask, true);
    /* One division per row, not per element. The total is at least 1, so its reciprocal is safe. */
    clt_tensor *result = logarithm ? clt_subtract(s, shifted, clt_log(s, total))
                                   : clt_multiply(s, weights, clt_reciprocal(s, total));
    return clt__convert(s, result, inexact_type(s, x->dtype));
}

clt_tensor *clt_softmax(clt_scope *s, clt_tensor *x, int axis)
{
    return OPERATION(s, softmax(s, x, axis, false), x);
}

clt_tensor *clt_log_softmax(clt_scope *s, clt_tensor *x, int axis)
{
    return OPERATION(s, softmax(s, x, axis, true), x);
}

/* `rows` combined with an optional weight or bias, which may not enlarge them. */
static clt_tensor *adjust(clt_scope *s, binary_function *combine, clt_tensor *rows, clt_tensor *parameter)
{
    if (!rows || !parameter)
        return rows;
    return combine(s, rows, clt__broadcast(s, clt__convert(s, parameter, rows->dtype), clt_shape_of(rows)));
}

static clt_tensor *normalize(clt_scope *s, clt_tensor *x, clt_dims *axes, bool centre, clt_tensor *weight,
                             clt_tensor *bias, double epsilon)
{
    clt_tensor *operands[] = {x, weight ? weight : x, bias ? bias : x};
    uint32_t mask;
    if (!clt__check_operands(s, 3, operands) || !check_rows(s, x, axes, &mask))
        return NULL;
    clt_dtype dtype = clt__common_type(s, 3, operands);
    if (dtype == CLT_AUTO || !clt__require_kind(s, dtype, KIND_ORDERED))
        return NULL;
    if (!(epsilon >= 0))
        return clt__fail(s, CLT_VALUE_ERROR, "epsilon is %g, not 0 or more", epsilon);
    dtype = inexact_type(s, dtype);

    clt_dtype wide = widened_type(s, dtype);
    clt_tensor *rows = centre ? clt__centre(s, x, mask, wide) : clt__convert(s, x, wide);
    clt_tensor *power = clt__average(s, clt_square(s, rows), mask, 0, true);
    rows = clt_multiply(s, rows, clt_rsqrt(s, clt_add(s, power, clt_float(s, epsilon))));
    return clt__convert(s, adjust(s, clt_add, adjust(s, clt_multiply, rows, weight), bias), dtype);
}

clt_tensor *clt_layer_norm(clt_scope *s, clt_tensor *x, clt_dims axes, clt_tensor *weight, clt_tensor *bias,
                           double epsilon)
{
    return OPERATION(s, normalize(s, x, &axes, true, weight, bias, epsilon), x);
}

clt_tensor *clt_rms_norm(clt_scope *s, clt_tensor *x, clt_dims axes, clt_tensor *weight, double epsilon)
{
    return OPERATION(s, normalize(s, x, &axes, false, weight, NULL, epsilon), x);
}
