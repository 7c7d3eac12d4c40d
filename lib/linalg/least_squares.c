/* What follows from singular values and a cutoff: the rank, the pseudo-inverse and least squares. */
#include <math.h>

#include "linalg/on_host.h"
#include "linalg/rules.h"
#include "ops/promote.h"

static double default_tolerance(const struct stack *stack)
{
    return clt_finfo(stack->real).eps * (double)larger(stack->rows, stack->columns);
}

/* The caller's, or the default, as (count, 1) or a scalar. */
static clt_tensor *tolerances(clt_scope *s, const struct stack *stack, clt_tensor *rtol)
{
    if (!rtol)
        return clt_float(s, default_tolerance(stack));
    if (!clt__check_operands(s, 1, &rtol) || !clt__require_kind(s, rtol->dtype, KIND_ORDERED))
        return NULL;
    return clt_reshape(s, clt_broadcast_to(s, clt__convert(s, rtol, stack->real), stack->batch),
                       CLT_DIMS(stack->count, 1));
}

static clt_tensor *significant(clt_scope *s, clt_tensor *values, clt_tensor *rtol)
{
    return clt_greater(s, values, clt_multiply(s, first_along(s, values, 1, 1), rtol));
}

/* V times the inverses of the `kept` values times `y`, for `factors` U, the values and V*. */
static clt_tensor *undo(clt_scope *s, clt_tensor *const *factors, clt_tensor *kept, clt_tensor *y)
{
    clt_tensor *quotients = clt_divide(s, y, clt_expand_dims(s, factors[1], CLT_DIMS(2)));
    return clt_matmul(s, adjoint_of(s, factors[2]),
                      clt_where(s, clt_expand_dims(s, kept, CLT_DIMS(2)), quotients, clt_int(s, 0)));
}

/* Its rule needs no singular vectors, so values that repeat do no harm. */
static clt_tensor *pseudo_inverse(clt_scope *s, const struct stack *stack, clt_tensor *const *factors,
                                  clt_tensor *kept)
{
    bool taped = clt__begin_rule(s, 1, &stack->matrices);
    clt_tensor *y = undo(s, factors, kept, adjoint_of(s, factors[0])), *saved[] = {stack->matrices, y};
    if (taped)
        clt__end_rule(
            s, &(struct rule_use){&clt__pseudo_inverse_rule, {1, saved}, {1, &y}, .saved = {2, saved}});
    return y;
}

static clt_tensor *pinv(clt_scope *s, clt_tensor *x, clt_tensor *rtol)
{
    struct stack stack;
    clt_tensor *factors[3];
    if (!clt__as_stack(s, x, &stack))
        return NULL;
    rtol = tolerances(s, &stack, rtol);
    clt__svd(s, &stack, THIN_SVD, factors);
    return clt__unstacked(s, &stack, pseudo_inverse(s, &stack, factors, significant(s, factors[1], rtol)));
}

clt_tensor *clt_pinv(clt_scope *s, clt_tensor *x, clt_tensor *rtol)
{
    return OPERATION(s, pinv(s, x, rtol), x);
}

static clt_tensor *matrix_rank(clt_scope *s, clt_tensor *x, clt_tensor *rtol)
{
    struct stack stack;
    clt_tensor *factors[3];
    if (!clt__as_stack(s, x, &stack))
        return NULL;
    stack = clt__stack_like(&stack, clt__untaped(s, stack.matrices));
    rtol = tolerances(s, &stack, rtol);
    clt__svd(s, &stack, SINGULAR_VALUES, factors);
    return clt__unstacked(s, &stack,
                          clt_count_nonzero(s, significant(s, factors[1], rtol), CLT_DIMS(1), false));
}

clt_tensor *clt_matrix_rank(clt_scope *s, clt_tensor *x, clt_tensor *rtol)
{
    return OPERATION(s, matrix_rank(s, x, rtol), x);
}

/* Sets the solutions, the ranks and the singular values. The R of (A B) has R and Q* B side by side, so a
 * tall A with few right sides needs no Q. Under a tape it goes by the pseudo-inverse, which the backward pass
 * needs. */
static void fit_by_svd(clt_scope *s, const struct stack *left, const struct stack *right, double rtol,
                       bool taped, clt_tensor **results)
{
    int64_t n = left->columns;
    struct stack core = *left;
    clt_tensor *sides = right->matrices, *factors[3];
    if (!taped && left->rows > n + right->columns && right->columns <= n) {
        struct stack both =
            clt__stack_like(left, clt_concat(s, 2, (clt_tensor *[]){left->matrices, sides}, 2));
        clt__qr(s, &both, (struct qr_form){.r_rows = both.columns}, factors);
        clt_tensor *top = first_along(s, factors[1], 1, n);
        core = clt__stack_like(left, first_along(s, top, 2, n));
        sides = clt_slice(s, top, 2, n, CLT_NONE, 1);
    }
    clt__svd(s, &core, THIN_SVD, factors);
    clt_tensor *kept = significant(s, factors[1], clt_float(s, rtol));
    results[0] = taped ? clt_matmul(s, pseudo_inverse(s, left, factors, kept), sides)
                       : undo(s, factors, kept, clt_matmul(s, adjoint_of(s, factors[0]), sides));
    results[1] = clt_count_nonzero(s, kept, CLT_DIMS(1), false);
    results[2] = factors[1];
}

static void lstsq(clt_scope *s, clt_tensor *a, clt_tensor *b, double rtol, clt_tensor **results)
{
    struct stack left, right;
    if (isnan(rtol))
        clt__fail(s, CLT_VALUE_ERROR, "rtol is NaN");
    if (!clt__as_system(s, a, b, &left, &right))
        return;
    rtol = rtol < 0 ? default_tolerance(&left) : rtol;
    clt_tensor *fit[3];
    bool taped = clt__is_taped(s, 2, (clt_tensor *[]){a, b});
    /* LAPACK puts epsilon in the place of a tolerance that, once rounded, is not between 0 and 1. */
    clt_float_info limits = clt_finfo(left.real);
    bool keeps_tolerance = rtol >= limits.smallest_normal && rtol <= 1 - limits.eps;
    if (!taped && left.matrices->size > 0 && right.columns > 0 && keeps_tolerance &&
        clt__suits_lapack(s, &left, right.columns))
        clt__lstsq_on_host(s, &left, &right, rtol, fit);
    else
        fit_by_svd(s, &left, &right, rtol, taped, fit);
    clt_tensor *misses = clt_abs(s, clt_subtract(s, clt_matmul(s, left.matrices, fit[0]), right.matrices));
    results[0] = clt__solution(s, &left, fit[0], b);
    results[1] = clt__solution(s, &left, clt_sum(s, clt_square(s, misses), CLT_DIMS(1), false), b);
    results[2] = clt__unstacked(s, &left, fit[1]);
    results[3] = clt__unstacked(s, &left, fit[2]);
}

clt_tensor *clt_lstsq(clt_scope *s, clt_tensor *a, clt_tensor *b, double rtol, clt_tensor **residuals,
                      clt_tensor **rank, clt_tensor **singular_values)
{
    clt_tensor *results[4] = {NULL}, *x;
    bool entered = ENTER(s, a, b);
    if (entered)
        lstsq(s, a, b, rtol, results);
    clt__hand_out(s, entered, 4, results, (clt_tensor * *[]){&x, residuals, rank, singular_values});
    return x;
}
