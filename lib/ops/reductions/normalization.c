/* Softmax and the normalizations, recorded as the plain chains that the planner turns into row kernels. */
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/exact.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "scope/rule.h"

static bool check_rows(clt_scope *s, clt_tensor *x, clt_dims *axes, uint32_t *mask)
{
    return clt__require_kind(s, x->dtype, KIND_ORDERED) && clt__resolve_axes(s, axes, x->rank, mask);
}

static clt_tensor *row_sums(clt_scope *s, clt_tensor *x, uint32_t mask)
{
    return clt__reduce(s, OP_SUM, x, mask, true);
}

static clt_tensor *logsumexp(clt_scope *s, clt_tensor *x, clt_dims *axes, bool keepdims)
{
    uint32_t mask;
    if (!check_rows(s, x, axes, &mask))
        return NULL;
    clt_tensor *wide = clt__widen(s, x);
    /* The result does not depend on the shift. */
    clt_tensor *peak = clt__reduce(s, OP_MAX, clt__untaped(s, wide), mask, true);
    /* An infinite peak less itself would be NaN. Left unshifted, such a row gives the right infinity. */
    clt_tensor *shift = clt_where(s, clt_isfinite(s, peak), peak, clt_float(s, 0));
    clt_tensor *total = row_sums(s, clt_exp(s, clt_subtract(s, wide, shift)), mask);
    clt_tensor *result = clt__convert(s, clt_add(s, clt_log(s, total), shift), inexact_type(s, x->dtype));
    return keepdims ? result : clt_squeeze(s, result, *axes);
}

clt_tensor *clt_logsumexp(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, logsumexp(s, x, &axes, keepdims), x);
}

static void pull_back_softmax(clt_scope *s, const struct pullback *p)
{
    clt_tensor *y = clt__widen(s, p->saved[0]), *weighted = clt__chain(s, clt__widen(s, p->seeds[0]), y);
    p->gradients[0] =
        clt_subtract(s, weighted, clt__chain(s, y, row_sums(s, weighted, *(const uint32_t *)p->parameters)));
}

static void pull_back_log_softmax(clt_scope *s, const struct pullback *p)
{
    clt_tensor *seed = clt__widen(s, p->seeds[0]),
               *total = row_sums(s, seed, *(const uint32_t *)p->parameters);
    p->gradients[0] = clt_subtract(s, seed, clt__chain(s, clt_exp(s, clt__widen(s, p->saved[0])), total));
}

static const struct rule softmax_rule = {.pull_back = pull_back_softmax};
static const struct rule log_softmax_rule = {.pull_back = pull_back_log_softmax};

static clt_tensor *softmax(clt_scope *s, clt_tensor *x, int axis, bool logarithm)
{
    uint32_t mask;
    if (!check_rows(s, x, &CLT_DIMS(axis), &mask))
        return NULL;
    bool taped = clt__begin_rule(s, 1, &x);
    clt_tensor *rows = has_kind(x->dtype, KIND_INTEGER) ? clt__firm_integer(s, x) : clt__widen(s, x);
    clt_tensor *shifted =
        clt__difference(s, rows, clt__reduce(s, OP_MAX, rows, mask, true), widened_type(s, x->dtype));
    clt_tensor *weights = clt_exp(s, shifted);
    clt_tensor *total = row_sums(s, weights, mask);
    /* One division per row, not per element. The total is at least 1, so its reciprocal is safe. */
    clt_tensor *result = logarithm ? clt_subtract(s, shifted, clt_log(s, total))
                                   : clt_multiply(s, weights, clt_reciprocal(s, total));
    result = clt__convert(s, result, inexact_type(s, x->dtype));
    if (taped)
        clt__end_rule(s, &(struct rule_use){logarithm ? &log_softmax_rule : &softmax_rule,
                                            {1, &x},
                                            {1, &result},
                                            {1, &result},
                                            &mask,
                                            sizeof mask});
    return result;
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

struct norm {
    uint32_t mask;
    bool centre;
    clt_dtype wide;
    double epsilon;
};

/* The rows before their weight and bias. Sets what each has been multiplied by. */
static clt_tensor *standardize(clt_scope *s, clt_tensor *x, const struct norm *norm, clt_tensor **scale)
{
    clt_tensor *rows =
        norm->centre ? clt__centre(s, x, norm->mask, norm->wide) : clt__convert(s, x, norm->wide);
    clt_tensor *power = clt__average(s, clt_square(s, rows), norm->mask, 0, true);
    *scale = clt_rsqrt(s, clt_add(s, power, clt_float(s, norm->epsilon)));
    return clt_multiply(s, rows, *scale);
}

/* Only `x` and the weight are saved. The kernel has each row at hand, so it takes the statistics again, and
 * stores the terms of the weight's gradient on its way. */
static void pull_back_norm(clt_scope *s, const struct pullback *p)
{
    const struct norm *norm = p->parameters;
    p->gradients[2] = p->seeds[0];
    if (!p->wanted[0] && !p->wanted[1])
        return;
    clt_tensor *scale, *rows = standardize(s, p->saved[0], norm, &scale), *weight = p->saved[1];
    clt_tensor *seed = clt__convert(s, p->seeds[0], norm->wide);
    clt_tensor *terms = p->gradients[1] = clt__chain(s, seed, rows);
    if (!p->wanted[0])
        return;
    if (p->wanted[1])
        clt__keep_when_computed(s, terms);
    clt_tensor *along = clt__average(s, adjust(s, clt_multiply, terms, weight), norm->mask, 0, true);
    seed = adjust(s, clt_multiply, seed, weight);
    if (norm->centre)
        seed = clt_subtract(s, seed, clt__average(s, seed, norm->mask, 0, true));
    p->gradients[0] = clt__chain(s, clt_subtract(s, seed, clt__chain(s, rows, along)), scale);
}

static const struct rule norm_rule = {.pull_back = pull_back_norm};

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

    struct norm norm = {mask, centre, widened_type(s, dtype), epsilon};
    clt_tensor *inputs[] = {x, weight, bias}, *scale;
    bool taped = clt__begin_rule(s, 3, inputs);
    clt_tensor *rows = standardize(s, x, &norm, &scale);
    rows = clt__convert(s, adjust(s, clt_add, adjust(s, clt_multiply, rows, weight), bias), dtype);
    if (taped)
        clt__end_rule(
            s, &(struct rule_use){&norm_rule, {3, inputs}, {1, &rows}, {2, inputs}, &norm, sizeof norm});
    return rows;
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
