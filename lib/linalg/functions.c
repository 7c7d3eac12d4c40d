/* Functions of matrices: whole powers, and the exponential. */
#include <math.h>

#include "linalg/factors.h"
#include "scope/irregular.h"
#include "scope/rule.h"

/* From the highest bit of the exponent down, so that only one product is held at a time. */
static clt_tensor *matrix_power(clt_scope *s, clt_tensor *x, int64_t n)
{
    if (!clt__require_square(s, x))
        return NULL;
    int64_t side = clt_length_of(x, -1);
    if (n == 0)
        return clt_copy(s, clt_broadcast_to(s, clt_eye(s, x->dtype, side, side, 0), clt_shape_of(x)));
    uint64_t exponent = n < 0 ? -(uint64_t)n : (uint64_t)n;
    clt_tensor *base = n < 0 ? clt_inv(s, x) : x, *power = base;
    size_t mark = clt__mark_temporaries(s);
    for (int bit = 62 - __builtin_clzll(exponent); bit >= 0; bit--) {
        power = clt_matmul(s, power, power);
        power = clt__release_temporaries(s, mark, exponent >> bit & 1 ? clt_matmul(s, power, base) : power);
    }
    return power == x ? clt_copy(s, x) : power;
}

clt_tensor *clt_matrix_power(clt_scope *s, clt_tensor *x, int64_t n)
{
    return OPERATION(s, matrix_power(s, x, n), x);
}

/* The degree of the Pade approximant for each precision, and the norm up to which its error is below the
 * rounding (Higham, The scaling and squaring method for the matrix exponential revisited, 2005). */
static const struct approximant {
    int degree;
    double reach;
} single_approximant = {7, 3.925724783138660}, double_approximant = {13, 5.371920351148152};

/* The error is a series in the square of the matrix, so the roots of the norms of its fourth and sixth powers
 * bound it. Those of the absolute values bound the rounding too, and cost only products with a vector. They
 * can be far below the norm, as for a triangular matrix, which too much scaling would spoil. */
static clt_tensor *effective_norm(clt_scope *s, const struct stack *stack)
{
    clt_tensor *sizes = clt_abs(s, clt__untaped(s, stack->matrices)),
               *sums = clt_sum(s, sizes, CLT_DIMS(1), true);
    clt_tensor *norm = clt_max(s, sums, CLT_DIMS(2), true);
    clt_tensor *ratio = clt_float(s, pow(clt_finfo(stack->real).smallest_normal, 1.0 / 6));
    sums = clt_divide(s, sums, norm);
    for (int power = 2; power <= 6; power++) {
        sums = clt_divide(s, clt_matmul(s, sums, sizes), norm);
        if (power == 4 || power == 6)
            ratio = clt_maximum(s, ratio,
                                clt_pow(s, clt_max(s, sums, CLT_DIMS(2), true), clt_float(s, 1.0 / power)));
    }
    return clt_multiply(s, norm, ratio);
}

/* Every second term of the numerator, from `first` on. `powers` are the 0th, 2nd, 4th and 6th. */
static clt_tensor *alternate_terms(clt_scope *s, const double *coefficients, int degree, int first,
                                   clt_tensor *const *powers)
{
    clt_tensor *low = NULL, *high = NULL;
    for (int i = 0; first + 2 * i <= degree; i++) {
        clt_tensor **sum = i < 4 ? &low : &high;
        clt_tensor *term =
            clt_multiply(s, powers[i < 4 ? i : i - 3], clt_float(s, coefficients[first + 2 * i]));
        *sum = *sum ? clt_add(s, *sum, term) : term;
    }
    return high ? clt_add(s, clt_matmul(s, powers[3], high), low) : low;
}

static clt_tensor *approximate(clt_scope *s, const struct stack *stack, clt_tensor *a, int degree)
{
    double coefficients[14] = {1};
    for (int k = 1; k <= degree; k++)
        coefficients[k] = coefficients[k - 1] * (degree - k + 1) / (k * (2 * degree - k + 1));
    clt_tensor *powers[4] = {clt_eye(s, stack->dtype, stack->rows, stack->rows, 0), clt_matmul(s, a, a)};
    powers[2] = clt_matmul(s, powers[1], powers[1]);
    powers[3] = clt_matmul(s, powers[2], powers[1]);
    clt_tensor *even = alternate_terms(s, coefficients, degree, 0, powers);
    clt_tensor *odd = clt_matmul(s, a, alternate_terms(s, coefficients, degree, 1, powers));
    struct stack below = clt__stack_like(stack, clt_subtract(s, even, odd)),
                 above = clt__stack_like(stack, clt_add(s, even, odd));
    return clt__solve(s, &below, &above, (struct system){.kind = GENERAL_SYSTEM, .tolerant = true});
}

static clt_tensor *expm(clt_scope *s, clt_tensor *x)
{
    struct stack stack;
    if (!clt__as_squares(s, x, &stack))
        return NULL;
    if (x->size == 0)
        return clt_zeros(s, stack.dtype, clt_shape_of(x));
    struct approximant pade = stack.real == CLT_F32 ? single_approximant : double_approximant;
    size_t mark = clt__mark_temporaries(s);
    clt_tensor *excess = clt_multiply(s, effective_norm(s, &stack), clt_float(s, 2 / pade.reach));
    clt_tensor *is_large = clt_logical_and(s, clt_greater(s, excess, clt_int(s, 2)), clt_isfinite(s, excess));
    clt_tensor *scales = clt__release_temporaries(
        s, mark, clt_where(s, is_large, clt__unit_of(s, excess, CLT_NO_DIMS), clt_int(s, 1)));
    clt_eval(s, scales);
    double largest = clt_item(s, clt_max(s, scales, CLT_ALL_AXES, false));

    mark = clt__mark_temporaries(s);
    clt_tensor *result = approximate(s, &stack, clt_divide(s, stack.matrices, scales), pade.degree);
    for (int squarings = 0; result && ldexp(1, squarings) < largest; squarings++) {
        clt_tensor *goes_on = clt_greater(s, scales, clt_float(s, ldexp(1, squarings)));
        result =
            clt__release_temporaries(s, mark, clt_where(s, goes_on, clt_matmul(s, result, result), result));
    }
    return clt__unstacked(s, &stack, result);
}

clt_tensor *clt_expm(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, expm(s, x), x);
}
