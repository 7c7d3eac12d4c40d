/* The gradients of inverses, and of the Cholesky and QR factorizations. x* is the adjoint of x, and x' its
 * gradient. */
#include "linalg/rules.h"

clt_tensor *clt__product_of_three(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_tensor *c)
{
    double m = (double)clt_length_of(a, 1), k = (double)clt_length_of(b, 1), l = (double)clt_length_of(b, 2),
           n = (double)clt_length_of(c, 2);
    return m * l * (k + n) <= k * n * (m + l) ? clt_matmul(s, clt_matmul(s, a, b), c)
                                              : clt_matmul(s, a, clt_matmul(s, b, c));
}

clt_tensor *clt__seed_of_leading(clt_scope *s, clt_tensor *columns, clt_tensor *seed, int64_t k)
{
    if (clt_length_of(columns, 2) == k)
        return seed;
    clt_tensor *turning =
        clt__product_of_three(s, after_first(s, columns, 2, k), adjoint_of(s, after_first(s, seed, 2, k)),
                              first_along(s, columns, 2, k));
    return clt_subtract(s, first_along(s, seed, 2, k), turning);
}

/* A' = -Y* Y' Y* */
static clt_tensor *through_inverse(clt_scope *s, clt_tensor *inverse, clt_tensor *seed)
{
    clt_tensor *adjoint = adjoint_of(s, inverse);
    return clt_negative(s, clt__product_of_three(s, adjoint, seed, adjoint));
}

static void pull_back_inverse(clt_scope *s, const struct pullback *p)
{
    p->gradients[0] = through_inverse(s, p->saved[0], p->seeds[0]);
}

/* At a constant rank, the range and the null space of A turn too. That adds (I - A Y) Y'* Y Y* and
 * Y* Y Y'* (I - Y A) (Golub and Pereyra, 1973). Neither needs a square with the longer side of A. */
static void pull_back_pseudo_inverse(clt_scope *s, const struct pullback *p)
{
    clt_tensor *a = p->saved[0], *y = p->saved[1], *back = adjoint_of(s, p->seeds[0]);
    clt_tensor *adjoint = adjoint_of(s, y);
    clt_tensor *left = clt__product_of_three(s, back, y, adjoint);
    clt_tensor *right = clt__product_of_three(s, adjoint, y, back);
    left = clt_subtract(s, left, clt__product_of_three(s, a, y, left));
    right = clt_subtract(s, right, clt__product_of_three(s, right, y, a));
    p->gradients[0] = clt_add(s, through_inverse(s, y, p->seeds[0]), clt_add(s, left, right));
}

/* L* A' L is half of the Hermitian matrix with the lower triangle of L* L'. */
static void pull_back_cholesky(clt_scope *s, const struct pullback *p)
{
    clt_tensor *upper = adjoint_of(s, p->saved[0]);
    clt_tensor *middle = clt__hermitian(s, clt_matmul(s, upper, p->seeds[0]));
    clt_tensor *twice = over_adjoint(s, clt_solve_triangular(s, upper, middle, true, false), upper);
    p->gradients[0] = clt_multiply(s, twice, clt_float(s, 0.5));
}

/* For a square R, A' R* = Q' + Q H, where the Hermitian H has the lower triangle of R R'* - Q'* Q. The
 * further columns of a wide R are Q* times those of A. */
static void pull_back_qr(clt_scope *s, const struct pullback *p)
{
    int64_t n = clt_length_of(p->saved[1], 2), k = smaller(clt_length_of(p->saved[0], 1), n);
    clt_tensor *q = first_along(s, p->saved[0], 2, k), *r = first_along(s, p->saved[1], 1, k);
    clt_tensor *q_seed = clt__seed_of_leading(s, p->saved[0], seed_or_zeros(s, p, 0), k);
    clt_tensor *r_seed = first_along(s, seed_or_zeros(s, p, 1), 1, k);
    clt_tensor *square = first_along(s, r, 2, k), *further = after_first(s, r_seed, 2, k);
    if (n > k)
        q_seed =
            clt_add(s, q_seed, clt__product_of_three(s, q, after_first(s, r, 2, k), adjoint_of(s, further)));
    clt_tensor *mixed = clt_subtract(s, clt_matmul(s, square, adjoint_of(s, first_along(s, r_seed, 2, k))),
                                     clt_matmul(s, adjoint_of(s, q_seed), q));
    clt_tensor *leading =
        over_adjoint(s, clt_add(s, q_seed, clt_matmul(s, q, clt__hermitian(s, mixed))), square);
    p->gradients[0] = n > k ? joined(s, leading, clt_matmul(s, q, further), 2) : leading;
}

const struct rule clt__inverse_rule = {.pull_back = pull_back_inverse, .is_costly = true};
const struct rule clt__pseudo_inverse_rule = {.pull_back = pull_back_pseudo_inverse, .is_costly = true};
const struct rule clt__cholesky_rule = {.pull_back = pull_back_cholesky, .is_costly = true};
const struct rule clt__qr_rule = {.pull_back = pull_back_qr, .is_costly = true};
