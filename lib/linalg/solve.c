/* Linear systems, and the Cholesky factorization. */
#include "linalg/on_host.h"
#include "linalg/rules.h"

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

static bool is_small_system(clt_scope *s, const struct stack *left)
{
    return clt__is_small(clt__target(s), SMALL_SOLVE, left->dtype, left->rows, left->columns, 0);
}

static clt_tensor *solve_each(clt_scope *s, const struct stack *left, const struct stack *right,
                              struct system system)
{
    if (clt__suits_lapack(s, left, right->columns))
        return clt__solve_on_host(s, left, right, system);
    if (!is_small_system(s, left))
        return solve_in_blocks(s, left, right, system);
    return clt__routine(s, &clt__small_solve_routine, left->dtype, clt_shape_of(right->matrices), 2,
                        (clt_tensor *[]){left->matrices, right->matrices}, &system, sizeof system);
}

/* ---- Under a tape. A general matrix that is not small is factored first, so that the backward pass, which
 * solves with its adjoint, has the factors too. */

struct solving {
    struct system system;
    bool is_adjoint; /* the factors are those of the matrix's adjoint */
};

enum {
    SAVED_MATRIX,
    SAVED_PACKED,
    SAVED_ORDER,
    SAVED_SOLUTION,
    SAVED_COUNT
};

static clt_tensor *solve_tensors(clt_scope *s, clt_tensor *a, clt_tensor *b, struct system system)
{
    struct stack left, right;
    return !clt_error(s) && clt__as_system(s, a, b, &left, &right) ? solve_each(s, &left, &right, system)
                                                                   : NULL;
}

static clt_tensor *substitute(clt_scope *s, clt_tensor *packed, clt_tensor *order, clt_tensor *b,
                              struct solving solving)
{
    bool is_adjoint = solving.is_adjoint, tolerant = solving.system.tolerant;
    packed = is_adjoint ? adjoint_of(s, packed) : packed;
    b = is_adjoint ? b : clt__pivot_rows(s, b, order);
    b = solve_tensors(s, packed, b, (struct system){LOWER_SYSTEM, !is_adjoint, tolerant});
    b = solve_tensors(s, packed, b, (struct system){UPPER_SYSTEM, is_adjoint, tolerant});
    return is_adjoint ? clt__restore_rows(s, b, order) : b;
}

static const struct rule solving_rule;

/* The factors are NULL if there are none. They are no inputs: the gradient goes straight to the matrix. */
static clt_tensor *solve_with_rule(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_tensor *packed,
                                   clt_tensor *order, struct solving solving)
{
    clt_tensor *inputs[] = {a, b, packed};
    bool taped = clt__begin_rule(s, COUNT_OF(inputs), inputs);
    clt_tensor *x =
        packed ? substitute(s, packed, order, b, solving) : solve_tensors(s, a, b, solving.system);
    clt_tensor *saved[SAVED_COUNT] = {a, packed, order, clt_is_watched(a) ? x : NULL};
    if (taped)
        clt__end_rule(
            s, &(struct rule_use){
                   &solving_rule, {2, inputs}, {1, &x}, {SAVED_COUNT, saved}, &solving, sizeof solving});
    return x;
}

/* The gradient of B solves the adjoint system for the seed. That of A is its product with -X*, in the part of
 * A that was read. */
static void pull_back_solving(clt_scope *s, const struct pullback *p)
{
    struct solving adjoint = *(const struct solving *)p->parameters;
    struct system system = adjoint.system;
    adjoint.is_adjoint = !adjoint.is_adjoint;
    if (system.kind != GENERAL_SYSTEM)
        adjoint.system.kind = system.kind == LOWER_SYSTEM ? UPPER_SYSTEM : LOWER_SYSTEM;
    p->gradients[1] = solve_with_rule(s, adjoint_of(s, p->saved[SAVED_MATRIX]), p->seeds[0],
                                      p->saved[SAVED_PACKED], p->saved[SAVED_ORDER], adjoint);
    if (!p->wanted[0])
        return;
    clt_tensor *whole =
        clt_negative(s, clt_matmul(s, p->gradients[1], adjoint_of(s, p->saved[SAVED_SOLUTION])));
    p->gradients[0] = system.kind == LOWER_SYSTEM   ? clt_tril(s, whole, -system.unit)
                      : system.kind == UPPER_SYSTEM ? clt_triu(s, whole, system.unit)
                                                    : whole;
}

static const struct rule solving_rule = {.pull_back = pull_back_solving, .is_costly = true};

static clt_tensor *solve_stacks(clt_scope *s, const struct stack *left, const struct stack *right,
                                struct system system)
{
    if (!clt__is_taped(s, 2, (clt_tensor *[]){left->matrices, right->matrices}))
        return solve_each(s, left, right, system);
    clt_tensor *factors[LU_PARTS] = {NULL};
    if (system.kind == GENERAL_SYSTEM && (clt__suits_lapack(s, left, 0) || !is_small_system(s, left)))
        clt__lu(s, left, factors);
    return solve_with_rule(s, left->matrices, right->matrices, factors[LU_PACKED], factors[LU_ORDER],
                           (struct solving){.system = system});
}

/* ---- The calls */

/* Below this side, factoring a matrix again costs less than moving its right sides together. */
#define SHARED_SIDE 16

clt_tensor *clt__solve(clt_scope *s, const struct stack *left, const struct stack *right,
                       struct system system)
{
    if (clt_error(s) || right->matrices->size == 0)
        return clt_zeros(s, right->dtype, clt_shape_of(right->matrices));
    int64_t n = left->rows, sides = right->count * right->columns;
    if (left->count == 1 || left->matrices->axes[0].stride != 0 || n <= SHARED_SIDE || sides > LONGEST_SIDE)
        return solve_stacks(s, left, right, system);

    struct stack one = clt__stack_like(left, first_along(s, left->matrices, 0, 1));
    struct stack all =
        clt__stack_like(right, clt_reshape(s, clt_swapaxes(s, right->matrices, 0, 1), CLT_DIMS(1, n, sides)));
    clt_tensor *x = clt_error(s) ? NULL : solve_stacks(s, &one, &all, system);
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
    bool taped = clt__begin_rule(s, 1, &stack->matrices);
    clt_tensor *inverse =
        clt__solve(s, stack, &identities, (struct system){.kind = GENERAL_SYSTEM, .tolerant = tolerant});
    if (taped)
        end_factoring(s, &clt__inverse_rule, stack, 1, &inverse);
    return inverse;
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
    bool taped = clt__begin_rule(s, 1, &stack.matrices);
    clt_tensor *lower = lower_factors(s, &stack);
    if (taped)
        end_factoring(s, &clt__cholesky_rule, &stack, 1, &lower);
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
