/* Linear systems, and the Cholesky factorization. */
#include "linalg/factors.h"
#include "linalg/on_host.h"

static clt_tensor *solve_in_blocks(clt_scope *s, const struct stack *left, const struct stack *right,
                                   struct system system)
{
    int64_t n = left->rows, k = right->columns;
    clt_tensor *inputs[] = {left->matrices, right->matrices};
    if (system.kind != GENERAL_SYSTEM)
        return turned(s, clt__routine(s, &clt__triangular_routine, left->dtype, CLT_DIMS(left->count, k, n),
                                      2, inputs, &system, sizeof system));
    /* The right sides are eliminated along with the matrix. */
    clt_tensor *joined = clt_concat(s, 2, inputs, 2);
    clt_tensor *reduced = clt__routine(s, &clt__lu_routine, left->dtype, CLT_DIMS(left->count, n + k, n), 1,
                                       &joined, &system, sizeof system);
    return turned(s, clt_slice(s, reduced, 1, n, n + k, 1));
}

static clt_tensor *solve_each(clt_scope *s, const struct stack *left, const struct stack *right,
                              struct system system)
{
    if (clt__suits_lapack(s, left, right->columns))
        return clt__solve_on_host(s, left, right, system);
    if (!clt__is_small(clt__target(s), SMALL_SOLVE, left->dtype, left->rows, left->columns, 0))
        return solve_in_blocks(s, left, right, system);
    return clt__routine(s, &clt__small_solve_routine, left->dtype, clt_shape_of(right->matrices), 2,
                        (clt_tensor *[]){left->matrices, right->matrices}, &system, sizeof system);
}

/* Below this side, factoring a matrix again costs less than moving its right sides together. */
#define SHARED_SIDE 16

clt_tensor *clt__solve(clt_scope *s, const struct stack *left, const struct stack *right,
                       struct system system)
{
    if (clt_error(s) || right->matrices->size == 0)
        return clt_zeros(s, right->dtype, clt_shape_of(right->matrices));
    int64_t n = left->rows, sides = right->count * right->columns;
    if (left->count == 1 || left->matrices->axes[0].stride != 0 || n <= SHARED_SIDE || sides > LONGEST_SIDE)
        return solve_each(s, left, right, system);

    struct stack one = clt__stack_like(left, first_along(s, left->matrices, 0, 1));
    struct stack all =
        clt__stack_like(right, clt_reshape(s, clt_swapaxes(s, right->matrices, 0, 1), CLT_DIMS(1, n, sides)));
    clt_tensor *x = clt_error(s) ? NULL : solve_each(s, &one, &all, system);
    return clt_swapaxes(s, clt_reshape(s, x, CLT_DIMS(n, right->count, right->columns)), 0, 1);
}

static clt_tensor *solve(clt_scope *s, clt_tensor *a, clt_tensor *b, struct system system)
{
    struct stack left, right;
    if (!clt__require_square(s, a) || !clt__as_system(s, a, b, &left, &right))
        return NULL;
    return clt__solution(s, &left, clt__solve(s, &left, &right, system), b);
}

clt_tensor *clt_solve(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, solve(s, a, b, (struct system){.kind = GENERAL_SYSTEM}), a, b);
}

clt_tensor *clt_solve_triangular(clt_scope *s, clt_tensor *a, clt_tensor *b, bool upper, bool unitriangular)
{
    struct system system = {.kind = upper ? UPPER_SYSTEM : LOWER_SYSTEM, .unit = unitriangular};
    return OPERATION(s, solve(s, a, b, system), a, b);
}

clt_tensor *clt__invert(clt_scope *s, const struct stack *stack, bool tolerant)
{
    struct stack identities =
        clt__stack_like(stack, clt__identities(s, stack->dtype, stack->count, stack->rows, stack->rows));
    return clt__solve(s, stack, &identities, (struct system){.kind = GENERAL_SYSTEM, .tolerant = tolerant});
}

static clt_tensor *invert(clt_scope *s, clt_tensor *x)
{
    struct stack stack;
    return clt__as_squares(s, x, &stack) ? clt__unstacked(s, &stack, clt__invert(s, &stack, false)) : NULL;
}

clt_tensor *clt_inv(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, invert(s, x), x);
}

static clt_tensor *lower_factors(clt_scope *s, const struct stack *stack)
{
    clt_dims shape = clt_shape_of(stack->matrices);
    if (stack->matrices->size > 0 && clt__suits_lapack(s, stack, 0))
        return clt__cholesky_on_host(s, stack);
    if (clt__is_small(clt__target(s), SMALL_CHOLESKY, stack->dtype, stack->rows, stack->rows, 0))
        return clt__routine(s, &clt__small_cholesky_routine, stack->dtype, shape, 1, &stack->matrices, NULL,
                            0);
    return turned(s,
                  clt__routine(s, &clt__cholesky_routine, stack->dtype, shape, 1, &stack->matrices, NULL, 0));
}

/* If U* U is x, then U' conj(U) is its transpose. */
static clt_tensor *cholesky(clt_scope *s, clt_tensor *x, bool upper)
{
    struct stack stack;
    if (!clt__require_square(s, x) || !clt__as_stack(s, upper ? turned(s, x) : x, &stack))
        return NULL;
    clt_tensor *lower = lower_factors(s, &stack);
    return clt__unstacked(s, &stack, upper ? turned(s, lower) : lower);
}

clt_tensor *clt_cholesky(clt_scope *s, clt_tensor *x, bool upper)
{
    return OPERATION(s, cholesky(s, x, upper), x);
}

static clt_tensor *cholesky_solve(clt_scope *s, clt_tensor *b, clt_tensor *factor, bool upper)
{
    struct stack left, right;
    if (!clt__require_square(s, factor) || !clt__as_system(s, factor, b, &left, &right))
        return NULL;
    struct stack adjoints = clt__stack_like(&left, adjoint_of(s, left.matrices));
    clt_tensor *halfway =
        clt__solve(s, upper ? &adjoints : &left, &right, (struct system){.kind = LOWER_SYSTEM});
    right = clt__stack_like(&right, halfway);
    return clt__solution(
        s, &left, clt__solve(s, upper ? &left : &adjoints, &right, (struct system){.kind = UPPER_SYSTEM}), b);
}

clt_tensor *clt_cholesky_solve(clt_scope *s, clt_tensor *b, clt_tensor *factor, bool upper)
{
    return OPERATION(s, cholesky_solve(s, b, factor, upper), b, factor);
}
