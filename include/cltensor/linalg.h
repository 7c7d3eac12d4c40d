/* Linear algebra on matrices, or on stacks of them along the last two axes, which may be empty.
 *
 * The types are f32, f64, c64 and c128. Bools and integers become the default float, and half types are
 * refused. Values that are real by nature, such as singular values, have the real type. A result whose
 * pointer is NULL is not computed, and the others become NULL on failure.
 *
 * A matrix that a call cannot take is a CLT_LINALG_ERROR that names its row-major place in the stack. As with
 * a bad index, that comes at a read of anything that depends on the call's results, and the scope works again
 * once its error is cleared. Where no such error is stated, NaN and infinities give NaN or infinities.
 *
 * Each call has a gradient. Where a call reads one triangle of a Hermitian matrix, that is Hermitian. Those
 * of clt_lu, clt_qr and clt_slogdet fail as clt_solve does if the triangle U or R has a 0 on its diagonal.
 *
 * A call does not wait, unless it says so or gives its matrices to LAPACK. A CPU device does that outside a
 * capture, if LAPACK is installed, for sides of more than 32, or more than 16 in a stack of fewer than 8. */
#ifndef CLTENSOR_LINALG_H
#define CLTENSOR_LINALG_H

#include <cltensor/types.h>

/* ---- Solving */

/* The x with a x = b, by LU factors with partial pivoting. A `b` of rank 1 is one column for every matrix,
 * and the result lacks that axis. Otherwise the stacks broadcast. A pivot of exactly 0 is an error. */
CLT_API clt_tensor *clt_solve(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_inv(clt_scope *s, clt_tensor *x);

/* As clt_solve, but reads only one triangle of `a`, and with `unitriangular` takes its diagonal to be ones.
 */
CLT_API clt_tensor *clt_solve_triangular(clt_scope *s, clt_tensor *a, clt_tensor *b, bool upper,
                                         bool unitriangular);

/* As clt_solve, for the matrix whose clt_cholesky is `factor`. `b` comes first, as in PyTorch. */
CLT_API clt_tensor *clt_cholesky_solve(clt_scope *s, clt_tensor *b, clt_tensor *factor, bool upper);

/* The shortest x that minimises |a x - b|, for `a` of any shape and `b` as in clt_solve. Singular values up
 * to `rtol` times the largest count as 0; a negative `rtol` stands for epsilon times the longer side. The
 * further results are |a x - b|^2 for each column of `b`, the i64 rank and the singular values. Fails as
 * clt_svd does. */
CLT_API clt_tensor *clt_lstsq(clt_scope *s, clt_tensor *a, clt_tensor *b, double rtol, clt_tensor **residuals,
                              clt_tensor **rank, clt_tensor **singular_values);

/* The pseudo-inverse and the i64 rank, under the same rule. `rtol` broadcasts to the stack, or is NULL. */
CLT_API clt_tensor *clt_pinv(clt_scope *s, clt_tensor *x, clt_tensor *rtol);
CLT_API clt_tensor *clt_matrix_rank(clt_scope *s, clt_tensor *x, clt_tensor *rtol);

/* ---- Factoring */

/* The lower triangular L with L L* = x, or with `upper` the U with U* U = x. Reads only that triangle of `x`.
 * A matrix that is not positive definite, or not finite, is an error. */
CLT_API clt_tensor *clt_cholesky(clt_scope *s, clt_tensor *x, bool upper);

/* x = p l u, for `x` of any shape and rank: a permutation matrix, a lower triangular one with ones on its
 * diagonal, and an upper triangular one. */
CLT_API clt_status clt_lu(clt_scope *s, clt_tensor *x, clt_tensor **p, clt_tensor **l, clt_tensor **u);

/* x = q r, with orthonormal columns in `q` and an upper triangular `r` whose diagonal is real. Their inner
 * length is the shorter side of `x`, or with `complete` its height. */
CLT_API clt_status clt_qr(clt_scope *s, clt_tensor *x, bool complete, clt_tensor **q, clt_tensor **r);

/* The determinant, which is 0 if a pivot is. clt_slogdet gives its sign, or a complex number of size 1, and
 * the logarithm of its size, which does not overflow. */
CLT_API clt_tensor *clt_det(clt_scope *s, clt_tensor *x);
CLT_API clt_status clt_slogdet(clt_scope *s, clt_tensor *x, clt_tensor **sign, clt_tensor **logabsdet);

/* ---- Spectra. An element that is read and is not finite is an error. */

/* The ascending eigenvalues of a Hermitian matrix, and its orthonormal eigenvectors as columns. Reads only
 * the lower triangle, or the `upper` one. */
CLT_API clt_status clt_eigh(clt_scope *s, clt_tensor *x, bool upper, clt_tensor **values,
                            clt_tensor **vectors);
CLT_API clt_tensor *clt_eigvalsh(clt_scope *s, clt_tensor *x, bool upper);

/* The complex eigenvalues of any square matrix, in no order, and its eigenvectors as columns of length 1. On
 * every device these wait, and need LAPACK: without it they are a CLT_UNSUPPORTED_ERROR. */
CLT_API clt_status clt_eig(clt_scope *s, clt_tensor *x, clt_tensor **values, clt_tensor **vectors);
CLT_API clt_tensor *clt_eigvals(clt_scope *s, clt_tensor *x);

/* x = u diag(values) vh, with descending values, orthonormal columns in `u` and orthonormal rows in `vh`.
 * With `full_matrices` both are square. */
CLT_API clt_status clt_svd(clt_scope *s, clt_tensor *x, bool full_matrices, clt_tensor **u,
                           clt_tensor **values, clt_tensor **vh);
CLT_API clt_tensor *clt_svdvals(clt_scope *s, clt_tensor *x);

/* ---- Norms */

typedef enum clt_norm_order {
    CLT_NORM_FROBENIUS = 0,
    CLT_NORM_NUCLEAR = 1,  /* the sum of the singular values */
    CLT_NORM_2 = 2,        /* the largest of those */
    CLT_NORM_MINUS_2 = 3,  /* the smallest */
    CLT_NORM_1 = 4,        /* the largest sum of a column's absolute values */
    CLT_NORM_MINUS_1 = 5,  /* the smallest */
    CLT_NORM_INF = 6,      /* the largest sum of a row's */
    CLT_NORM_MINUS_INF = 7 /* the smallest */
} clt_norm_order;

/* The norms by singular values fail as clt_svd does. That of an empty matrix is 0. */
CLT_API clt_tensor *clt_matrix_norm(clt_scope *s, clt_tensor *x, clt_norm_order order, bool keepdims);

/* The norm of a matrix times that of its inverse, which is infinite for a singular one. Under CLT_NORM_2 and
 * its opposite it is a ratio of singular values, and `x` need not be square. Refuses empty matrices. */
CLT_API clt_tensor *clt_cond(clt_scope *s, clt_tensor *x, clt_norm_order order);

/* ---- Functions of matrices */

/* The product of `n` copies of a square matrix of any type, or of its inverse if `n` is negative. */
CLT_API clt_tensor *clt_matrix_power(clt_scope *s, clt_tensor *x, int64_t n);

/* The matrix exponential, by scaling and squaring. Waits, to learn how often to square. */
CLT_API clt_tensor *clt_expm(clt_scope *s, clt_tensor *x);

/* ---- Products and sums, of any type */

/* The sum of diagonal `offset`, as clt_sum_as gives it. */
CLT_API clt_tensor *clt_trace(clt_scope *s, clt_tensor *x, int64_t offset, clt_dtype dtype);

/* Each element of one vector times each of another. */
CLT_API clt_tensor *clt_outer(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* The cross products along an axis of length 3, which a negative `axis` counts from the end of each operand.
 * The other axes broadcast. */
CLT_API clt_tensor *clt_cross(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis);

#endif
