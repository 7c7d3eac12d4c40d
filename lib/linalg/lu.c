/* The LU factorization, and determinants. */
#include <math.h>

#include "linalg/on_host.h"

enum {
    PACKED,
    ORDER,
    SIGN
};

/* Sets the three outputs of the small routine. */
static void factor(clt_scope *s, const struct stack *stack, clt_tensor **results)
{
    int64_t count = stack->count, m = stack->rows, n = stack->columns;
    if (stack->matrices->size == 0) {
        results[PACKED] = stack->matrices;
        results[ORDER] = clt__broadcast(s, clt__iota(s, CLT_DIMS(m)), CLT_DIMS(count, m));
        results[SIGN] = clt_ones(s, stack->real, CLT_DIMS(count));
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
        results[PACKED] = is_small ? results[PACKED] : turned(s, results[PACKED]);
    }
}

static void lu(clt_scope *s, clt_tensor *x, clt_tensor **results)
{
    struct stack stack;
    clt_tensor *factors[3];
    if (!clt__as_stack(s, x, &stack))
        return;
    factor(s, &stack, factors);
    int64_t m = stack.rows, k = smaller(m, stack.columns);
    clt_tensor *p = clt_equal(s, clt__positions(s, m, 1), clt_expand_dims(s, factors[ORDER], CLT_DIMS(1)));
    clt_tensor *l = clt_tril(s, first_along(s, factors[PACKED], 2, k), -1);
    results[0] = clt__unstacked(s, &stack, clt__convert(s, p, stack.dtype));
    results[1] = clt__unstacked(s, &stack, clt_add(s, l, clt_eye(s, stack.dtype, m, k, 0)));
    results[2] = clt__unstacked(s, &stack, clt_triu(s, first_along(s, factors[PACKED], 1, k), 0));
}

clt_status clt_lu(clt_scope *s, clt_tensor *x, clt_tensor **p, clt_tensor **l, clt_tensor **u)
{
    clt_tensor *results[3] = {NULL};
    bool entered = ENTER(s, x);
    if (entered)
        lu(s, x, results);
    return clt__hand_out(s, entered, 3, results, (clt_tensor * *[]){p, l, u});
}

struct pivots {
    struct stack stack;
    clt_tensor *values, *logarithms, *parity;
};

static bool find_pivots(clt_scope *s, clt_tensor *x, struct pivots *pivots)
{
    clt_tensor *factors[3];
    if (!clt__as_squares(s, x, &pivots->stack))
        return false;
    factor(s, &pivots->stack, factors);
    pivots->values = clt_diagonal(s, factors[PACKED], 0, 1, 2);
    pivots->logarithms = clt_log(s, clt_abs(s, pivots->values));
    pivots->parity = factors[SIGN];
    return !clt_error(s);
}

/* Adding 0 makes a zero positive. */
static clt_tensor *signed_product(clt_scope *s, const struct pivots *pivots, clt_tensor *factors)
{
    return clt_add(s, clt_multiply(s, clt_prod(s, factors, CLT_DIMS(1), false), pivots->parity),
                   clt_int(s, 0));
}

static clt_tensor *log_size(clt_scope *s, const struct pivots *pivots)
{
    return clt_sum(s, pivots->logarithms, CLT_DIMS(1), false);
}

/* The plain product is more exact, and serves where no part of it can leave the normal numbers. */
static clt_tensor *det(clt_scope *s, clt_tensor *x)
{
    struct pivots pivots;
    if (!find_pivots(s, x, &pivots))
        return NULL;
    clt_tensor *swing = clt_sum(s, clt_abs(s, pivots.logarithms), CLT_DIMS(1), false);
    clt_tensor *is_tame =
        clt_less(s, swing, clt_float(s, -log(clt_finfo(pivots.stack.real).smallest_normal)));
    clt_tensor *sign = signed_product(s, &pivots, clt_sign(s, pivots.values));
    return clt__unstacked(s, &pivots.stack,
                          clt_where(s, is_tame, signed_product(s, &pivots, pivots.values),
                                    clt_multiply(s, sign, clt_exp(s, log_size(s, &pivots)))));
}

clt_tensor *clt_det(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, det(s, x), x);
}

clt_status clt_slogdet(clt_scope *s, clt_tensor *x, clt_tensor **sign, clt_tensor **logabsdet)
{
    clt_tensor *results[2] = {NULL};
    struct pivots pivots;
    bool entered = ENTER(s, x);
    if (entered && find_pivots(s, x, &pivots)) {
        results[0] = clt__unstacked(s, &pivots.stack, signed_product(s, &pivots, clt_sign(s, pivots.values)));
        results[1] = clt__unstacked(s, &pivots.stack, log_size(s, &pivots));
    }
    return clt__hand_out(s, entered, 2, results, (clt_tensor * *[]){sign, logabsdet});
}
