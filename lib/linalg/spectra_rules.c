/* The gradients of eigenvalues and singular values, and of their vectors. x* is the adjoint of x, and x' its
 * gradient.
 *
 * The matrix does not decide a vector's phase, nor the basis among vectors that share a value. So the rules
 * let neither turn. */
#include <math.h>

#include "linalg/rules.h"

/* Two values are one if they differ by at most this many roundings. */
#define TIE_ROUNDINGS 8

static clt_tensor *as_row(clt_scope *s, clt_tensor *values)
{
    return clt_expand_dims(s, values, CLT_DIMS(1));
}

static clt_tensor *as_column(clt_scope *s, clt_tensor *values)
{
    return clt_expand_dims(s, values, CLT_DIMS(2));
}

/* TIE_ROUNDINGS roundings of each of some real sizes. */
static clt_tensor *noise_of(clt_scope *s, clt_tensor *sizes)
{
    return sizes ? clt_multiply(s, sizes, clt_float(s, TIE_ROUNDINGS * clt_finfo(sizes->dtype).eps)) : NULL;
}

/* That of the larger of sizes[i] and sizes[j]. */
static clt_tensor *noise_of_pairs(clt_scope *s, clt_tensor *sizes)
{
    return noise_of(s, clt_maximum(s, as_row(s, sizes), as_column(s, sizes)));
}

static clt_tensor *column_lengths(clt_scope *s, clt_tensor *x)
{
    return clt_vector_norm(s, x, CLT_DIMS(1), 2, false);
}

/* Where x[i, j] / divisors[i, j] would be one rounding error over another. `x` is made of the seeds of
 * vectors i and j, which have `lengths`, and the divisor of their values.
 *
 * A factorization errs in each value by roundings of the largest, and by more in a larger matrix, so equal
 * values come out that far apart. A small divisor alone does not tell: the small values of a graded matrix
 * can be exact. */
static clt_tensor *is_noise(clt_scope *s, clt_tensor *x, clt_tensor *lengths, clt_tensor *divisors,
                            clt_tensor *values)
{
    if (!values)
        return NULL;
    clt_tensor *largest = clt_vector_norm(s, values, CLT_DIMS(1), INFINITY, true);
    clt_tensor *blur =
        noise_of(s, clt_multiply(s, largest, clt_float(s, sqrt((double)clt_length_of(values, 1)))));
    return clt_logical_and(s, clt_less(s, clt_abs(s, divisors), as_row(s, blur)),
                           clt_less(s, clt_abs(s, x), noise_of_pairs(s, lengths)));
}

/* x[i, j] / (values[j] - values[i]), or 0 where those are one, as on the diagonal. */
static clt_tensor *over_gaps(clt_scope *s, clt_tensor *x, clt_tensor *lengths, clt_tensor *values)
{
    clt_tensor *gaps = clt_subtract(s, as_row(s, values), as_column(s, values));
    clt_tensor *is_tie = clt_less_equal(s, clt_abs(s, gaps), noise_of_pairs(s, clt_abs(s, values)));
    return clt_where(s, clt_logical_or(s, is_tie, is_noise(s, x, lengths, gaps, values)), clt_int(s, 0),
                     clt_divide(s, x, gaps));
}

/* `x` plus a diagonal. Either may be NULL, for zeros. */
static clt_tensor *plus_diagonal(clt_scope *s, clt_tensor *x, clt_tensor *diagonal)
{
    if (!diagonal)
        return x;
    int64_t n = clt_length_of(diagonal, 1);
    clt_tensor *term = clt_where(s, clt_eye(s, CLT_BOOL, n, n, 0), as_row(s, diagonal), clt_int(s, 0));
    return x ? clt_add(s, x, term) : term;
}

/* `left` times such a sum times `right`. A diagonal alone needs only one product. */
static clt_tensor *between(clt_scope *s, clt_tensor *left, clt_tensor *x, clt_tensor *diagonal,
                           clt_tensor *right)
{
    return x ? clt__product_of_three(s, left, plus_diagonal(s, x, diagonal), right)
             : clt_matmul(s, clt_multiply(s, left, as_row(s, diagonal)), right);
}

/* The part of V* V' that changes its sign under the adjoint. Orthonormal columns can only turn that way. */
static clt_tensor *turning_of(clt_scope *s, clt_tensor *vectors, clt_tensor *seed)
{
    clt_tensor *inner = clt_matmul(s, adjoint_of(s, vectors), seed);
    return clt_multiply(s, clt_subtract(s, inner, adjoint_of(s, inner)), clt_float(s, 0.5));
}

static void pull_back_eigh(clt_scope *s, const struct pullback *p)
{
    clt_tensor *vectors = p->saved[1], *seed = p->seeds[1];
    clt_tensor *mixing =
        seed ? over_gaps(s, turning_of(s, vectors, seed), column_lengths(s, seed), p->saved[0]) : NULL;
    p->gradients[0] = between(s, vectors, mixing, p->seeds[0], adjoint_of(s, vectors));
}

/* V* A' = M V*, where M has the values' seeds on its diagonal. The vectors keep their length, so the part of
 * each one's seed that lies along it does not count. */
static void pull_back_eig(clt_scope *s, const struct pullback *p)
{
    clt_tensor *vectors = p->saved[1], *adjoint = adjoint_of(s, vectors), *seed = p->seeds[1], *product;
    if (seed) {
        clt_tensor *along = clt_real(s, clt_vecdot(s, vectors, seed, 1)), *lengths = column_lengths(s, seed);
        seed = clt_subtract(s, seed, clt_multiply(s, vectors, as_row(s, along)));
        clt_tensor *mixing = over_gaps(s, clt_matmul(s, adjoint, seed), lengths, clt_conj(s, p->saved[0]));
        product = clt_matmul(s, plus_diagonal(s, mixing, p->seeds[0]), adjoint);
    } else {
        product = clt_multiply(s, as_column(s, p->seeds[0]), adjoint);
    }
    p->gradients[0] = clt_solve(s, adjoint, product);
}

/* What the vectors of the longer side add by leaving their span: (I - U U*) U' / values, times V*. */
static clt_tensor *leaving_span(clt_scope *s, clt_tensor *u, clt_tensor *seed, clt_tensor *values,
                                clt_tensor *v)
{
    clt_tensor *outside = clt_subtract(s, seed, clt__product_of_three(s, u, adjoint_of(s, u), seed));
    return clt_matmul(s, clt__chain(s, outside, as_row(s, clt_reciprocal(s, values))), adjoint_of(s, v));
}

/* Where U and V turn together, the gaps between the values resist; where against each other, their sums. */
static clt_tensor *mixing_of(clt_scope *s, clt_tensor *const *turnings, clt_tensor *lengths,
                             clt_tensor *values)
{
    clt_tensor *sums = clt_add(s, as_row(s, values), as_column(s, values));
    clt_tensor *against = clt_subtract(s, turnings[0], turnings[1]);
    against = clt_where(s, is_noise(s, against, lengths, sums, values), clt_int(s, 0), against);
    return clt_add(s, over_gaps(s, clt_add(s, turnings[0], turnings[1]), lengths, values),
                   clt__chain(s, against, clt_reciprocal(s, sums)));
}

static void pull_back_svd(clt_scope *s, const struct pullback *p)
{
    clt_tensor *values = p->saved[1], *vectors[] = {p->saved[0], adjoint_of(s, p->saved[2])};
    clt_tensor *seeds[] = {p->seeds[0], p->seeds[2] ? adjoint_of(s, p->seeds[2]) : NULL}, *turnings[2];
    clt_tensor *lengths = clt_int(s, 0);
    int64_t k = clt_length_of(values, 1);
    for (int side = 0; side < 2; side++) {
        seeds[side] = seeds[side] ? clt__seed_of_leading(s, vectors[side], seeds[side], k) : NULL;
        vectors[side] = first_along(s, vectors[side], 2, k);
        turnings[side] = seeds[side] ? turning_of(s, vectors[side], seeds[side]) : clt_int(s, 0);
        lengths = seeds[side] ? clt_add(s, lengths, column_lengths(s, seeds[side])) : lengths;
    }
    clt_tensor *mixing = seeds[0] || seeds[1] ? mixing_of(s, turnings, lengths, values) : NULL;
    clt_tensor *gradient = between(s, vectors[0], mixing, p->seeds[1], adjoint_of(s, vectors[1]));
    for (int side = 0; side < 2; side++) {
        if (!seeds[side] || clt_length_of(vectors[side], 1) == k)
            continue;
        clt_tensor *term = leaving_span(s, vectors[side], seeds[side], values, vectors[!side]);
        gradient = clt_add(s, gradient, side ? adjoint_of(s, term) : term);
    }
    p->gradients[0] = gradient;
}

const struct rule clt__eigh_rule = {.pull_back = pull_back_eigh, .is_costly = true};
const struct rule clt__eig_rule = {.pull_back = pull_back_eig, .is_costly = true};
const struct rule clt__svd_rule = {.pull_back = pull_back_svd, .is_costly = true};
