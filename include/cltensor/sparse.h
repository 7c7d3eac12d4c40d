/* Sparse matrices in compressed sparse row (CSR) form, and conjugate gradients.
 *
 * A matrix is a *pattern*, which says where its entries are and never changes, and a vector of their values,
 * of any type. Its rows, columns and entries each number fewer than 2^31. An entry may be zero. A row's
 * entries may come in any order, and those in one place add up.
 *
 * A call that returns a matrix returns NULL on failure, and the caller releases the matrix. It belongs to no
 * scope, and any stream of its context may use it. The calls that make a pattern wait, and so fail during a
 * capture. The others only record their work, and a replay sees the values as they are then.
 *
 * A gradient goes to the values alone. That of a product's dense operand uses the transpose, and so may wait
 * as clt_matmul_csr does. */
#ifndef CLTENSOR_SPARSE_H
#define CLTENSOR_SPARSE_H

#include <cltensor/types.h>

typedef struct clt_csr clt_csr;

/* Row i has the values data[indptr[i]:indptr[i + 1]], in the columns that `indices` has in the same range.
 * `indices` and `indptr` have any integer type, and `indptr` rises from 0 to the length of the other two.
 * Copies all three, and checks them once: a fault is an error that names its row. */
CLT_API clt_csr *clt_csr_from_parts(clt_scope *s, clt_tensor *data, clt_tensor *indices, clt_tensor *indptr,
                                    clt_dims shape);

/* data[k] stands at (rows[k], columns[k]), in any order. Values in one place become one entry, their sum. A
 * place outside `shape`, as any negative one is, is an index error that names it. Each row of the result has
 * ascending columns. */
CLT_API clt_csr *clt_csr_from_coordinates(clt_scope *s, clt_tensor *data, clt_tensor *rows,
                                          clt_tensor *columns, clt_dims shape);

/* The nonzero elements of a tensor of rank 2. */
CLT_API clt_csr *clt_csr_from_dense(clt_scope *s, clt_tensor *x);

/* A file of scipy.sparse.save_npz, in any of its formats: csr, csc, coo, bsr or dia. */
CLT_API clt_csr *clt_csr_load(clt_scope *s, const char *path);

/* The pattern of `a`, which is shared and not checked again, with a copy of other values. */
CLT_API clt_csr *clt_csr_with_data(clt_scope *s, const clt_csr *a, clt_tensor *data);

/* Work that was recorded with the matrix, and the tensors that it gave, stay valid. NULL is ignored. Safe on
 * any thread. */
CLT_API void clt_csr_release(clt_csr *a);

/* Accessors. NULL has type CLT_AUTO, rank 0 and no entries. */
CLT_API clt_dtype clt_csr_dtype_of(const clt_csr *a);
CLT_API clt_dims clt_csr_shape_of(const clt_csr *a);
CLT_API int64_t clt_csr_nnz_of(const clt_csr *a); /* the number of entries */

/* The matrix's own values: a write to this vector changes the matrix. */
CLT_API clt_tensor *clt_csr_data(clt_scope *s, const clt_csr *a);

/* Copies of the pattern, as i32: the column of each entry, its row, and where the entries of each row start.
 */
CLT_API clt_tensor *clt_csr_indices(clt_scope *s, const clt_csr *a);
CLT_API clt_tensor *clt_csr_rows(clt_scope *s, const clt_csr *a);
CLT_API clt_tensor *clt_csr_indptr(clt_scope *s, const clt_csr *a);

CLT_API clt_tensor *clt_csr_to_dense(clt_scope *s, const clt_csr *a);

/* a @ x, for a vector or a matrix `x`. Types are as in clt_matmul, and so the bits are the same on every run.
 * Only entries are multiplied, so a NaN in `x` reaches only the rows that have one in its column. Elementwise
 * work on the result runs in the product's kernel. */
CLT_API clt_tensor *clt_csr_matmul(clt_scope *s, const clt_csr *a, clt_tensor *x);

/* x @ a, likewise. A result of rank 2 is column-major, and elementwise work on it takes a kernel of its own.
 *
 * This multiplies by the transpose, which then stays with `a`. The first use of a pattern's transpose sorts
 * its entries and waits, but does not fail a capture. */
CLT_API clt_tensor *clt_matmul_csr(clt_scope *s, clt_tensor *x, const clt_csr *a);

/* The transpose, with values of its own and ascending columns. It may wait, as clt_matmul_csr does. */
CLT_API clt_csr *clt_csr_transpose(clt_scope *s, const clt_csr *a);

/* Each entry times the element of `factor` in its place. `factor` broadcasts to the matrix's shape, so a
 * scalar scales all, a vector scales the columns, and the shape (rows, 1) scales the rows. */
CLT_API clt_csr *clt_csr_multiply(clt_scope *s, const clt_csr *a, clt_tensor *factor);

/* Diagonal `k` as a vector, which is empty if that lies outside. Positive ones are above the main one. */
CLT_API clt_tensor *clt_csr_diagonal(clt_scope *s, const clt_csr *a, int64_t k);

/* The sums over an axis, or with CLT_NONE the sum of all, in the type that clt_sum gives. */
CLT_API clt_tensor *clt_csr_sum(clt_scope *s, const clt_csr *a, int64_t axis);

/* Applies a linear operator to `x`, which it must not write, and returns a tensor of that shape. It gets a
 * scope of its own, which it may clear, and stops the solver by an error there. */
typedef clt_tensor *clt_operator_callback(clt_scope *s, clt_tensor *x, void *user);

/* Zero is the default of each member. */
typedef struct clt_cg_options {
    double rtol, atol;      /* ends at |r| <= max(rtol |b|, atol). If both are 0, rtol is 1e-5 */
    int64_t max_iterations; /* by default ten for each unknown */
    int64_t check_every;    /* iterations between waits: by default 8, or an eighth of those so far */
    clt_tensor *x0;         /* the first guess */
    clt_tensor *diagonal;   /* Jacobi's divisors, in place of the matrix's. A scalar 1 turns that off */
    clt_operator_callback *precondition; /* replaces Jacobi's, and approximates the inverse */
    void *precondition_user;
    int64_t reserved[8]; /* zeros */
} clt_cg_options;

/* How a solver has ended. With neither flag, it has run out of iterations. */
typedef struct clt_cg_report {
    bool converged;
    bool broke_down; /* it could not go on: the matrix is not definite, or a number is not finite */
    int64_t iterations;
    double residual;     /* |r|, which the iteration updates. Rounding can leave |b - a x| above it */
    int64_t reserved[8]; /* for later releases */
} clt_cg_report;

/* Solves a x = b for a vector `b` by conjugate gradients, with the diagonal of `a` as the preconditioner. `a`
 * is Hermitian and definite, which is not checked. The type is the operands' common one, but at least f32;
 * integers give the default float.
 *
 * The device tests each iteration, and stands still once one has converged or broken down. So the call waits
 * only now and then, and the result does not depend on when. It fails during a capture.
 *
 * `options` may be NULL. With a `report`, a solver that has not converged returns its last iterate. With
 * NULL, that is a value error.
 *
 * The gradients of the values and of `b` come from a second solve, which waits too. */
CLT_API clt_tensor *clt_cg(clt_scope *s, const clt_csr *a, clt_tensor *b, const clt_cg_options *options,
                           clt_cg_report *report);

/* The same for an operator, which has a preconditioner only if the options give one. `b` has any shape, and
 * decides the type. `apply` runs on the calling thread, and may be called a few times after convergence.
 * It is not kept for a backward pass, so this fails if a tape follows `b` or what `apply` returns. */
CLT_API clt_tensor *clt_cg_operator(clt_scope *s, clt_operator_callback *apply, void *user, clt_tensor *b,
                                    const clt_cg_options *options, clt_cg_report *report);

#endif
