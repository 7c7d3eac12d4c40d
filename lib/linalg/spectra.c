/* Eigenvalues and singular values, with their vectors. */
#include "linalg/on_host.h"
#include "linalg/rules.h"

/* A stack in tridiagonal form, and the eigenvectors of that. */
struct condensed {
    struct reflectors sides[2];
    clt_tensor *values, *vectors; /* the first `n` of them, in order */
};

/* With a `conjugate`, the matrices become bidiagonal and the values descend. `unit` is what they were divided
 * by. */
static struct condensed condense(clt_scope *s, const struct stack *stack, clt_tensor *scaled,
                                 clt_tensor *conjugate, clt_tensor *unit)
{
    int sides = conjugate ? 2 : 1;
    int64_t count = stack->count, n = stack->rows, size = sides * n;
    clt_tensor *inputs[] = {scaled, conjugate}, *reduced[3], *solved[2], *order;
    struct output outputs[] = {{stack->dtype, CLT_DIMS(count, sides, n, n)},
                               {stack->dtype, CLT_DIMS(count, sides, 1, n)},
                               {stack->real, CLT_DIMS(count, 2, size)}};
    clt__routine_results(s, &(struct routine_use){&clt__condense_routine, sides, inputs, 3, outputs, NULL, 0},
                         reduced);
    struct output pairs[] = {{stack->real, CLT_DIMS(count, size, size)},
                             {stack->real, CLT_DIMS(count, size)}};
    clt__routine_results(
        s, &(struct routine_use){&clt__tridiagonal_routine, 1, &reduced[2], 2, pairs, NULL, 0}, solved);

    struct condensed condensed;
    for (int side = 0; side < sides; side++)
        condensed.sides[side] = (struct reflectors){turned(s, clt_select(s, reduced[0], 1, side)),
                                                    clt_select(s, reduced[1], 1, side)};
    clt_tensor *sorted = first_along(s, clt_sort_with_indices(s, solved[1], 1, conjugate, &order), 1, n);
    condensed.values = clt_multiply(s, sorted, clt_select(s, unit, 1, 0));
    condensed.vectors =
        clt_take_along_axis(s, solved[0], clt_expand_dims(s, first_along(s, order, 1, n), CLT_DIMS(1)), 2);
    return condensed;
}

static void eigh_in_blocks(clt_scope *s, const struct stack *stack, clt_tensor **results)
{
    clt_tensor *whole = clt__hermitian(s, stack->matrices);
    clt_tensor *unit = clt__unit_of(s, whole, CLT_DIMS(1, 2));
    struct condensed condensed = condense(s, stack, clt_divide(s, whole, unit), NULL, unit);
    results[0] = condensed.values;
    results[1] = clt__reflect(s, condensed.sides[0], clt__convert(s, condensed.vectors, stack->dtype),
                              (struct reflected){stack->rows, false});
}

/* The transpose of a Hermitian matrix is its conjugate, and has the conjugate vectors. */
static void eigh(clt_scope *s, clt_tensor *x, bool upper, bool with_vectors, clt_tensor **results)
{
    struct stack stack;
    if (!clt__require_square(s, x) || !clt__as_stack(s, upper ? turned(s, x) : x, &stack))
        return;
    int64_t n = stack.rows;
    bool taped = clt__begin_rule(s, 1, &stack.matrices);
    with_vectors |= taped;
    struct output outputs[] = {{stack.real, CLT_DIMS(stack.count, n)},
                               {stack.dtype, CLT_DIMS(stack.count, n, n)}};
    if (stack.matrices->size > 0 && clt__suits_lapack(s, &stack, 0))
        clt__eigh_on_host(s, &stack, with_vectors, results);
    else if (stack.matrices->size == 0 || clt__is_small(clt__target(s), SMALL_JACOBI, stack.dtype, n, n, 0))
        clt__routine_results(s,
                             &(struct routine_use){&clt__small_eigh_routine, 1, &stack.matrices,
                                                   1 + with_vectors, outputs, NULL, 0},
                             results);
    else
        eigh_in_blocks(s, &stack, results);
    if (taped)
        end_factoring(s, &clt__eigh_rule, &stack, 2, results);
    results[0] = clt__unstacked(s, &stack, results[0]);
    results[1] =
        with_vectors ? clt__unstacked(s, &stack, upper ? clt__conjugate(s, results[1]) : results[1]) : NULL;
}

clt_status clt_eigh(clt_scope *s, clt_tensor *x, bool upper, clt_tensor **values, clt_tensor **vectors)
{
    clt_tensor *results[2] = {NULL};
    bool entered = ENTER(s, x);
    if (entered)
        eigh(s, x, upper, vectors, results);
    return clt__hand_out(s, entered, 2, results, (clt_tensor * *[]){values, vectors});
}

static clt_tensor *eigvalsh(clt_scope *s, clt_tensor *x, bool upper)
{
    clt_tensor *values;
    clt_eigh(s, x, upper, &values, NULL);
    return values;
}

clt_tensor *clt_eigvalsh(clt_scope *s, clt_tensor *x, bool upper)
{
    return OPERATION(s, eigvalsh(s, x, upper), x);
}

clt_status clt_eig(clt_scope *s, clt_tensor *x, clt_tensor **values, clt_tensor **vectors)
{
    clt_tensor *results[2] = {NULL};
    struct stack stack;
    bool entered = ENTER(s, x);
    if (entered && clt__as_squares(s, x, &stack)) {
        if (stack.matrices->size > 0) {
            bool taped = clt__begin_rule(s, 1, &stack.matrices);
            clt__eig_on_host(s, &stack, vectors || taped, results);
            if (taped)
                end_factoring(s, &clt__eig_rule, &stack, 2, results);
        } else {
            clt_dtype dtype = clt_promote_types(stack.dtype, CLT_C64);
            results[0] = clt_zeros(s, dtype, CLT_DIMS(stack.count, stack.rows));
            results[1] = clt_zeros(s, dtype, clt_shape_of(stack.matrices));
        }
        results[0] = clt__unstacked(s, &stack, results[0]);
        results[1] = vectors ? clt__unstacked(s, &stack, results[1]) : NULL;
    }
    return clt__hand_out(s, entered, 2, results, (clt_tensor * *[]){values, vectors});
}

static clt_tensor *eigvals(clt_scope *s, clt_tensor *x)
{
    clt_tensor *values;
    clt_eig(s, x, &values, NULL);
    return values;
}

clt_tensor *clt_eigvals(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, eigvals(s, x), x);
}

/* Vectors that belong to descending singular values, made orthonormal and completed to `width`. One that is
 * far from orthogonal to those before it belongs to a value so small that any will do. */
static clt_tensor *orthonormal(clt_scope *s, const struct stack *stack, clt_tensor *columns, int64_t width)
{
    struct stack rough = clt__stack_like(stack, columns);
    clt_tensor *factors[2];
    clt__qr(s, &rough, (struct qr_form){.q_columns = width, .positive = true}, factors);
    return factors[0];
}

static void svd_by_rotations(clt_scope *s, const struct stack *stack, int64_t width, clt_tensor **results)
{
    int64_t count = stack->count, n = stack->columns;
    struct output outputs[] = {{stack->real, CLT_DIMS(count, n)},
                               {stack->dtype, CLT_DIMS(count, n, n)},
                               {stack->dtype, CLT_DIMS(count, stack->rows, n)}};
    clt_tensor *found[3] = {NULL};
    clt__routine_results(
        s,
        &(struct routine_use){&clt__small_svd_routine, 1, &stack->matrices, width ? 3 : 1, outputs, NULL, 0},
        found);
    results[0] = width ? orthonormal(s, stack, found[2], width) : NULL;
    results[1] = found[0];
    results[2] = found[1];
}

/* An eigenvector of (0 B*; B 0) is a right and a left singular vector of B, here interleaved. */
static void svd_in_blocks(clt_scope *s, const struct stack *stack, clt_tensor **results)
{
    int64_t count = stack->count, n = stack->rows;
    clt_tensor *unit = clt__unit_of(s, stack->matrices, CLT_DIMS(1, 2)),
               *scaled = clt_divide(s, stack->matrices, unit);
    if (!scaled)
        return;
    struct condensed condensed = condense(s, stack, scaled, clt__conjugate(s, scaled), unit);
    clt_tensor *halves = clt_swapaxes(s, clt_reshape(s, condensed.vectors, CLT_DIMS(count, n, 2, n)), 1, 2);
    halves = orthonormal(s, stack, clt_reshape(s, halves, CLT_DIMS(2 * count, n, n)), n);
    halves = clt_reshape(s, clt__convert(s, halves, stack->dtype), CLT_DIMS(count, 2, n, n));
    results[0] = clt__reflect(s, condensed.sides[0], clt_select(s, halves, 1, 1),
                              (struct reflected){stack->rows, false});
    results[1] = clt_abs(s, clt_maximum(s, condensed.values, clt_int(s, 0)));
    results[2] = adjoint_of(s, clt__reflect(s, condensed.sides[1], clt_select(s, halves, 1, 0),
                                            (struct reflected){stack->rows, false}));
}

static bool suits_rotations(clt_scope *s, const struct stack *stack)
{
    return clt__is_small(clt__target(s), SMALL_JACOBI, stack->dtype, stack->rows, stack->columns, 0);
}

/* For matrices that are not wide. U has `width` columns, and no vectors are wanted if that is 0. */
static void svd_on_device(clt_scope *s, const struct stack *stack, int64_t width, clt_tensor **results)
{
    int64_t m = stack->rows, n = stack->columns;
    bool is_reduced = m > n && !suits_rotations(s, stack);
    struct reflectors q;
    struct stack core = is_reduced ? clt__stack_like(stack, clt__householder(s, stack, &q)) : *stack;
    if (clt_error(s))
        return;
    if (suits_rotations(s, &core))
        svd_by_rotations(s, &core, is_reduced && width ? n : width, results);
    else
        svd_in_blocks(s, &core, results);
    if (!is_reduced || !width)
        return;
    clt_tensor *u =
        clt_pad(s, results[0], CLT_DIMS(0), CLT_DIMS(0, m - n, width - n), CLT_PAD_CONSTANT, NULL);
    if (width > n)
        u = clt_where(s, clt_less(s, clt__positions(s, width, 0), clt_int(s, n)), u,
                      clt_eye(s, stack->dtype, m, width, 0));
    results[0] = clt__reflect(s, q, u, (struct reflected){width, false});
}

static void svd(clt_scope *s, const struct stack *stack, enum svd_form form, clt_tensor **results)
{
    int64_t m = stack->rows, n = stack->columns, k = smaller(m, n);
    int64_t width = form == FULL_SVD ? larger(m, n) : form == THIN_SVD ? k : 0;
    results[0] = results[1] = results[2] = NULL;
    if (clt_error(s) || stack->matrices->size == 0) {
        results[0] = clt__identities(s, stack->dtype, stack->count, m, smaller(m, width));
        results[1] = clt_zeros(s, stack->real, CLT_DIMS(stack->count, k));
        results[2] = clt__identities(s, stack->dtype, stack->count, smaller(n, width), n);
    } else if (clt__suits_lapack(s, stack, width)) {
        clt__svd_on_host(s, stack, form, results);
    } else if (m >= n) {
        svd_on_device(s, stack, width, results);
    } else {
        struct stack tall = clt__stack_like(stack, turned(s, stack->matrices));
        clt_tensor *others[3] = {NULL};
        svd_on_device(s, &tall, width, others);
        results[0] = width ? turned(s, others[2]) : NULL;
        results[1] = others[1];
        results[2] = width ? turned(s, others[0]) : NULL;
    }
}

void clt__svd(clt_scope *s, const struct stack *stack, enum svd_form form, clt_tensor **results)
{
    bool taped = clt__begin_rule(s, 1, &stack->matrices);
    svd(s, stack, taped && form == SINGULAR_VALUES ? THIN_SVD : form, results);
    if (taped)
        end_factoring(s, &clt__svd_rule, stack, 3, results);
}

clt_status clt_svd(clt_scope *s, clt_tensor *x, bool full_matrices, clt_tensor **u, clt_tensor **values,
                   clt_tensor **vh)
{
    clt_tensor *results[3] = {NULL}, **places[] = {u, values, vh};
    struct stack stack;
    bool entered = ENTER(s, x);
    if (entered && clt__as_stack(s, x, &stack)) {
        clt__svd(s, &stack, !u && !vh ? SINGULAR_VALUES : full_matrices ? FULL_SVD : THIN_SVD, results);
        for (int i = 0; i < 3; i++)
            results[i] = places[i] ? clt__unstacked(s, &stack, results[i]) : NULL;
    }
    return clt__hand_out(s, entered, 3, results, places);
}

static clt_tensor *svdvals(clt_scope *s, clt_tensor *x)
{
    clt_tensor *values;
    clt_svd(s, x, false, NULL, &values, NULL);
    return values;
}

clt_tensor *clt_svdvals(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, svdvals(s, x), x);
}
