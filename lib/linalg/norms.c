/* Norms of matrices, and condition numbers. */
#include <math.h>

#include "linalg/factors.h"
#include "ops/axes.h"

static bool check_order(clt_scope *s, clt_norm_order order)
{
    return (unsigned)order <= CLT_NORM_MINUS_INF ||
           clt__fail(s, CLT_VALUE_ERROR, "%d is no clt_norm_order", (int)order);
}

static bool is_spectral(clt_norm_order order)
{
    return order == CLT_NORM_NUCLEAR || order == CLT_NORM_2 || order == CLT_NORM_MINUS_2;
}

/* Each norm but Frobenius's is the sum, the largest or the smallest of a list of sizes. */
static clt_tensor *norm_of(clt_scope *s, clt_tensor *x, clt_norm_order order)
{
    if (order == CLT_NORM_FROBENIUS)
        return clt_vector_norm(s, x, CLT_DIMS(-2, -1), 2, false);
    clt_tensor *sizes = is_spectral(order)
                            ? clt_svdvals(s, x)
                            : clt_vector_norm(s, x, CLT_DIMS(order >= CLT_NORM_INF ? -1 : -2), 1, false);
    if (order == CLT_NORM_NUCLEAR || clt_length_of(sizes, -1) == 0)
        return clt_sum(s, sizes, CLT_DIMS(-1), false);
    bool is_least = order == CLT_NORM_MINUS_2 || order == CLT_NORM_MINUS_1 || order == CLT_NORM_MINUS_INF;
    return (is_least ? clt_min : clt_max)(s, sizes, CLT_DIMS(-1), false);
}

static clt_tensor *matrix_norm(clt_scope *s, clt_tensor *x, clt_norm_order order, bool keepdims)
{
    if (!check_order(s, order) || !clt__require_rank(s, x, 2))
        return NULL;
    clt_tensor *norm = norm_of(s, x, order);
    return keepdims ? clt_expand_dims(s, norm, CLT_DIMS(-2, -1)) : norm;
}

clt_tensor *clt_matrix_norm(clt_scope *s, clt_tensor *x, clt_norm_order order, bool keepdims)
{
    return OPERATION(s, matrix_norm(s, x, order, keepdims), x);
}

/* A ratio of zeros is that of a matrix of zeros. */
static clt_tensor *spectral_condition(clt_scope *s, clt_tensor *values, clt_norm_order order)
{
    clt_tensor *largest = clt_select(s, values, 1, 0), *smallest = clt_select(s, values, 1, -1), *ratio;
    if (order == CLT_NORM_NUCLEAR) {
        clt_tensor *relative = clt_divide(s, values, first_along(s, values, 1, 1));
        ratio = clt_multiply(s, clt_sum(s, relative, CLT_DIMS(1), false),
                             clt_sum(s, clt_reciprocal(s, relative), CLT_DIMS(1), false));
    } else {
        ratio = order == CLT_NORM_2 ? clt_divide(s, largest, smallest) : clt_divide(s, smallest, largest);
    }
    return clt_where(s, clt_isnan(s, ratio), clt_float(s, INFINITY), ratio);
}

/* The condition does not depend on the scale, and at this one neither norm overflows. */
static clt_tensor *condition_by_inverse(clt_scope *s, const struct stack *stack, clt_norm_order order)
{
    struct stack scaled = clt__stack_like(
        stack, clt_divide(s, stack->matrices, clt__unit_of(s, stack->matrices, CLT_DIMS(1, 2))));
    clt_tensor *inverse = clt__invert(s, &scaled, true);
    clt_tensor *product = clt_multiply(s, norm_of(s, scaled.matrices, order), norm_of(s, inverse, order));
    clt_tensor *has_nan = clt_any(s, clt_isnan(s, stack->matrices), CLT_DIMS(1, 2), false);
    clt_tensor *is_regular = clt_all(s, clt_isfinite(s, inverse), CLT_DIMS(1, 2), false);
    return clt_where(s, clt_logical_or(s, is_regular, has_nan), product, clt_float(s, INFINITY));
}

static clt_tensor *cond(clt_scope *s, clt_tensor *x, clt_norm_order order)
{
    struct stack stack;
    bool is_ratio = order == CLT_NORM_2 || order == CLT_NORM_MINUS_2;
    if (!check_order(s, order) || !(is_ratio ? clt__as_stack : clt__as_squares)(s, x, &stack))
        return NULL;
    if (stack.rows == 0 || stack.columns == 0)
        return clt__fail(s, CLT_SHAPE_ERROR, "the empty matrices of shape %s have no condition number",
                         SHAPE_TEXT(x));
    return clt__unstacked(s, &stack,
                          is_spectral(order) ? spectral_condition(s, clt_svdvals(s, stack.matrices), order)
                                             : condition_by_inverse(s, &stack, order));
}

clt_tensor *clt_cond(clt_scope *s, clt_tensor *x, clt_norm_order order)
{
    return OPERATION(s, cond(s, x, order), x);
}
