/* The LU factorization, and determinants. */
#include <math.h>

#include "linalg/on_host.h"
#include "linalg/rules.h"

static void factor(clt_scope *s, const struct stack *stack, clt_tensor **results)
{
    int64_t count = stack->count, m = stack->rows, n = stack->columns;
    if (stack->matrices->size == 0) {
        results[LU_PACKED] = stack->matrices;
        results[LU_ORDER] = clt__broadcast(s, clt__iota(s, CLT_DIMS(m)), CLT_DIMS(count, m));
        results[LU_SIGN] = clt_ones(s, stack->real, CLT_DIMS(count));
    } else if (clt__suits_lapack(s, stack, 0)) {
        clt__lu_on_host(s, stack, results);
    } else {
        bool is_small = clt__is_small(clt__target(s), SMALL_LU, stack->dtype, m, n, 0);
        struct output outputs[] = {{stack->dtype, is_small ? CLT_DIMS(count, m, n) : CLT_DIMS(count, n, m)},
                                   {CLT_I32, CLT_DIMS(count, m)},
                                   {stack->real, CLT_DIMS(count)}};
        clt__routine_results(s,
                             &(struct routine_use){is_small ? &clt__small_lu_routine : &clt__lu_routine, 1,
                                                   &stack->matrices, 3, outputs, NULL, 0},
                             results);
        results[LU_PACKED] = is_small ? results[LU_PACKED] : turned(s, results[LU_PACKED]);
    }
}

void clt__lu(clt_scope *s, const struct stack *stack, clt_tensor **results)
{
    bool taped = clt__begin_rule(s, 1, &stack->matrices);
    factor(s, stack, results);
    if (taped)
        end_factoring(s, &clt__lu_rule, stack, LU_PARTS, results);
}

clt_tensor *clt__pivot_rows(clt_scope *s, clt_tensor *x, clt_tensor *order)
{
    return clt_take_along_axis(s, x, clt_expand_dims(s, order, CLT_DIMS(2)), 1);
}

clt_tensor *clt__restore_rows(clt_scope *s, clt_tensor *x, clt_tensor *order)
{
    return clt__pivot_rows(s, x, clt_argsort(s, order, 1, false));
}

static void lu(clt_scope *s, clt_tensor *x, clt_tensor **results)
{
    struct stack stack;
    clt_tensor *factors[LU_PARTS];
    if (!clt__as_stack(s, x, &stack))
        return;
    clt__lu(s, &stack, factors);
    int64_t m = stack.rows, k = smaller(m, stack.columns);
    clt_tensor *p = clt_equal(s, clt__positions(s, m, 1), clt_expand_dims(s, factors[LU_ORDER], CLT_DIMS(1)));
    clt_tensor *l = clt_tril(s, first_along(s, factors[LU_PACKED], 2, k), -1);
    results[0] = clt__unstacked(s, &stack, clt__convert(s, p, stack.dtype));
    results[1] = clt__unstacked(s, &stack, clt_add(s, l, clt_eye(s, stack.dtype, m, k, 0)));
    results[2] = clt__unstacked(s, &stack, clt_triu(s, first_along(s, factors[LU_PACKED], 1, k), 0));
}

clt_status clt_lu(clt_scope *s, clt_tensor *x, clt_tensor **p, clt_tensor **l, clt_tensor **u)
{
    clt_tensor *results[3] = {NULL};
    bool entered = ENTER(s, x);
    if (entered)
        lu(s, x, results);
    return clt__hand_out(s, entered, 3, results, (clt_tensor * *[]){p, l, u});
}

/* Adding 0 makes a zero positive. */
static clt_tensor *signed_product(clt_scope *s, clt_tensor *factors, clt_tensor *parity)
{
    return clt_add(s, clt_multiply(s, clt_prod(s, factors, CLT_DIMS(1), false), parity), clt_int(s, 0));
}

/* The plain product is more exact, and serves where no part of it can leave the normal numbers. */
clt_tensor *clt__product_of_pivots(clt_scope *s, clt_tensor *pivots, clt_tensor *parity)
{
    clt_tensor *logarithms = clt_log(s, clt_abs(s, pivots));
    if (!logarithms)
        return NULL;
    clt_tensor *swing = clt_sum(s, clt_abs(s, logarithms), CLT_DIMS(1), false);
    clt_tensor *is_tame =
        clt_less(s, swing, clt_float(s, -log(clt_finfo(logarithms->dtype).smallest_normal)));
    clt_tensor *sign = signed_product(s, clt_sign(s, pivots), parity);
    return clt_where(s, is_tame, signed_product(s, pivots, parity),
                     clt_multiply(s, sign, clt_exp(s, clt_sum(s, logarithms, CLT_DIMS(1), false))));
}

static clt_tensor *find_pivots(clt_scope *s, clt_tensor *x, struct stack *stack, clt_tensor **factors)
{
    if (!clt__as_squares(s, x, stack))
        return NULL;
    clt__lu(s, stack, factors);
    return clt_diagonal(s, factors[LU_PACKED], 0, 1, 2);
}

/* The factors' rule divides by the pivots, so this has its own. Only a second derivative reaches theirs. */
static clt_tensor *det(clt_scope *s, clt_tensor *x)
{
    struct stack stack;
    clt_tensor *factors[LU_PARTS], *pivots = find_pivots(s, x, &stack, factors);
    if (!pivots)
        return NULL;
    bool taped = clt__begin_rule(s, 1, &stack.matrices);
    clt_tensor *product = clt__product_of_pivots(s, pivots, factors[LU_SIGN]);
    if (taped)
        clt__end_rule(s, &(struct rule_use){&clt__determinant_rule,
                                            {1, &stack.matrices},
                                            {1, &product},
                                            .saved = {LU_PARTS, factors}});
    return clt__unstacked(s, &stack, product);
}

clt_tensor *clt_det(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, det(s, x), x);
}

clt_status clt_slogdet(clt_scope *s, clt_tensor *x, clt_tensor **sign, clt_tensor **logabsdet)
{
    struct stack stack;
    clt_tensor *results[2] = {NULL}, *factors[LU_PARTS];
    bool entered = ENTER(s, x);
    clt_tensor *pivots = entered ? find_pivots(s, x, &stack, factors) : NULL;
    if (pivots) {
        results[0] = clt__unstacked(s, &stack, signed_product(s, clt_sign(s, pivots), factors[LU_SIGN]));
        results[1] =
            clt__unstacked(s, &stack, clt_sum(s, clt_log(s, clt_abs(s, pivots)), CLT_DIMS(1), false));
    }
    return clt__hand_out(s, entered, 2, results, (clt_tensor * *[]){sign, logabsdet});
}
