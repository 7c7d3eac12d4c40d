/* The gradients of the LU factorization and of the determinant. x* is the adjoint of x, and x' its gradient.
 */
#include "linalg/rules.h"

/* The inverse of the adjoint of L, times x. */
static clt_tensor *under_adjoint(clt_scope *s, clt_tensor *packed, clt_tensor *x)
{
    return clt_solve_triangular(s, adjoint_of(s, packed), x, true, true);
}

/* For square factors, L* A' U* has the strict lower triangle of L* L' and the upper one of U' U*. */
static clt_tensor *through_square(clt_scope *s, clt_tensor *packed, clt_tensor *l_seed, clt_tensor *u_seed)
{
    clt_tensor *lower = clt_add(s, l_seed, clt_matmul(s, adjoint_of(s, clt_tril(s, packed, -1)), l_seed));
    clt_tensor *upper = clt_matmul(s, u_seed, adjoint_of(s, clt_triu(s, packed, 0)));
    clt_tensor *middle = clt_add(s, clt_tril(s, lower, -1), clt_triu(s, upper, 0));
    return over_adjoint(s, under_adjoint(s, packed, middle), packed);
}

/* What lies beside the square, or below it, is that part of A divided by one of the square's factors. */
static void pull_back_lu(clt_scope *s, const struct pullback *p)
{
    clt_tensor *packed = p->saved[LU_PACKED], *seed = p->seeds[LU_PACKED], *further = NULL;
    if (!seed)
        return;
    int64_t m = clt_length_of(packed, 1), n = clt_length_of(packed, 2), k = smaller(m, n);
    int axis = m > n ? 1 : 2;
    clt_tensor *square = first_along(s, packed, axis, k), *rest = after_first(s, packed, axis, k);
    clt_tensor *l_seed = first_along(s, seed, axis, k), *u_seed = l_seed;
    if (m > n) {
        further = over_adjoint(s, after_first(s, seed, axis, k), square);
        u_seed = clt_subtract(s, u_seed, clt_matmul(s, adjoint_of(s, rest), further));
    } else if (m < n) {
        further = under_adjoint(s, square, after_first(s, seed, axis, k));
        l_seed = clt_subtract(s, l_seed, clt_matmul(s, further, adjoint_of(s, rest)));
    }
    clt_tensor *gradient = through_square(s, square, l_seed, u_seed);
    p->gradients[0] =
        clt__restore_rows(s, m == n ? gradient : joined(s, gradient, further, axis), p->saved[LU_ORDER]);
}

static clt_tensor *every_second(clt_scope *s, clt_tensor *x, int64_t first)
{
    return clt_slice(s, x, 1, first, CLT_NONE, 2);
}

/* The adjugates of upper triangles, whose side is a power of two. That of (A B; 0 D) is
 * (det(D) adj(A), -adj(A) B adj(D); 0, det(A) adj(D)), so each turn doubles the blocks along the diagonal.
 * Nothing is divided, so zeros on the diagonal need no care. */
static clt_tensor *adjugates(clt_scope *s, clt_tensor *triangles)
{
    int64_t count = clt_length_of(triangles, 0), n = clt_length_of(triangles, 1);
    clt_tensor *determinants = clt_reshape(s, clt_diagonal(s, triangles, 0, 1, 2), CLT_DIMS(count, n, 1, 1));
    clt_tensor *blocks = clt_ones_like(s, determinants);
    for (int64_t side = 1; side < n; side *= 2) {
        int64_t pairs = n / side / 2;
        clt_tensor *grid = clt_reshape(s, triangles, CLT_DIMS(count, pairs, 2, side, pairs, 2, side));
        clt_tensor *corners = clt_diagonal(s, clt_select(s, clt_select(s, grid, 5, 1), 2, 0), 0, 1, 3);
        corners = clt_moveaxis(s, corners, CLT_DIMS(3), CLT_DIMS(1));
        clt_tensor *a = every_second(s, blocks, 0), *a_size = every_second(s, determinants, 0);
        clt_tensor *d = every_second(s, blocks, 1), *d_size = every_second(s, determinants, 1);
        clt_tensor *corner = clt_negative(s, clt_matmul(s, clt_matmul(s, a, corners), d));
        blocks = joined(s, joined(s, clt_multiply(s, a, d_size), corner, 3),
                        joined(s, clt_zeros_like(s, d), clt_multiply(s, d, a_size), 3), 2);
        determinants = clt_multiply(s, a_size, d_size);
    }
    return clt_select(s, blocks, 1, 0);
}

/* The same for any side. Ones on a longer diagonal change nothing. */
static clt_tensor *padded_adjugates(clt_scope *s, clt_tensor *triangles, int64_t n)
{
    int64_t side = (int64_t)1 << log2_up(n);
    clt_tensor *padded =
        clt_pad(s, triangles, CLT_DIMS(0), CLT_DIMS(0, side - n, side - n), CLT_PAD_CONSTANT, NULL);
    padded = clt_where(s, clt_less(s, clt__positions(s, side, 0), clt_int(s, n)), padded,
                       clt_eye(s, clt_dtype_of(triangles), side, side, 0));
    return first_along(s, first_along(s, adjugates(s, padded), 1, n), 2, n);
}

/* The gradient is the adjoint of the adjugate, which a singular matrix has too. With U = D T, where D has the
 * pivots that are not 0 and otherwise ones, adj(U) is adj(T) det(D) / D. So all that might leave the range of
 * the type is in one determinant. */
static void pull_back_determinant(clt_scope *s, const struct pullback *p)
{
    clt_tensor *packed = p->saved[LU_PACKED], *pivots = clt_diagonal(s, packed, 0, 1, 2);
    if (packed->size == 0)
        return;
    pivots = clt_where(s, clt_equal(s, pivots, clt_int(s, 0)), clt_int(s, 1), pivots);
    clt_tensor *size = clt__product_of_pivots(s, pivots, p->saved[LU_SIGN]);
    clt_tensor *scales = clt_divide(s, clt_expand_dims(s, size, CLT_DIMS(1)), pivots);
    clt_tensor *triangles = clt_divide(s, clt_triu(s, packed, 0), clt_expand_dims(s, pivots, CLT_DIMS(2)));
    clt_tensor *adjugate = clt__chain(s, padded_adjugates(s, triangles, clt_length_of(packed, 1)),
                                      clt_expand_dims(s, scales, CLT_DIMS(1)));
    clt_tensor *cofactors =
        clt__restore_rows(s, under_adjoint(s, packed, adjoint_of(s, adjugate)), p->saved[LU_ORDER]);
    p->gradients[0] = clt__chain(s, clt_expand_dims(s, p->seeds[0], CLT_DIMS(1, 2)), cofactors);
}

const struct rule clt__lu_rule = {.pull_back = pull_back_lu, .is_costly = true};
const struct rule clt__determinant_rule = {.pull_back = pull_back_determinant, .is_costly = true};
