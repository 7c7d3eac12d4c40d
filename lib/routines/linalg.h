/* The routines of linear algebra. Each input is a batch of matrices, (count, rows, columns), in the type of
 * the first output and with any strides. A count has 31 bits, and a side 28.
 *
 * The small ones keep a whole matrix in local memory, in one launch. The blocked ones take any size. They
 * work on column-major matrices, so the outputs that are marked ' are transposes. */
#ifndef CLT_ROUTINES_LINALG_H
#define CLT_ROUTINES_LINALG_H

#include "base/properties.h"
#include "graph/routine.h"

/* ---- small.c */

enum small_task {
    SMALL_CHOLESKY,
    SMALL_LU,
    SMALL_SOLVE,
    SMALL_QR,
    SMALL_JACOBI
};

/* Whether the small routine has room for such matrices. Only SMALL_QR needs the columns of Q, as `more`. */
bool clt__is_small(const struct target *target, enum small_task task, clt_dtype dtype, int64_t rows,
                   int64_t columns, int64_t more);

/* The lower triangle of A gives L. Reports FAULT_INDEFINITE. */
extern const struct routine clt__small_cholesky_routine;

/* A gives L and U in one matrix; the i32 number in A of each row of their product; and the real sign of that
 * permutation. */
extern const struct routine clt__small_lu_routine;

struct system {
    enum {
        GENERAL_SYSTEM,
        LOWER_SYSTEM,
        UPPER_SYSTEM
    } kind;
    bool unit;     /* a triangle's diagonal counts as ones */
    bool tolerant; /* a singular matrix is no fault, and gives infinities or NaN */
};

/* A and B give X, for a struct system. Reports FAULT_SINGULAR. */
extern const struct routine clt__small_solve_routine;

struct qr_form {
    int64_t q_columns, r_rows; /* either may be 0, for a factor that is not wanted */
    bool positive;             /* Q is that of an R with no negative diagonal element. R is not wanted */
};

/* A gives those of Q and R that a struct qr_form wants. */
extern const struct routine clt__small_qr_routine;

/* The lower triangle of A gives its ascending real eigenvalues, and as a second output the vectors. Unlike
 * the others, these two have a real first output. They report FAULT_NOT_FINITE. */
extern const struct routine clt__small_eigh_routine;

/* A, which is not wide, gives its descending singular values; and as further outputs the adjoint of its right
 * vectors, and a multiple of its left vectors times the values. */
extern const struct routine clt__small_svd_routine;

/* ---- The blocked routines */

/* The lower triangle of A gives L'. Reports FAULT_INDEFINITE. */
extern const struct routine clt__cholesky_routine;

/* As the small one, with L and U as ', if it has no parameters. With a struct system it takes (A B) and gives
 * (U X)', of which only X is meant to be read. */
extern const struct routine clt__lu_routine;

/* A triangle and B give X', for a struct system. */
extern const struct routine clt__triangular_routine;

/* A, whose columns each have a largest element near 1, gives R' with anything below the diagonal; the
 * vectors' of its reflectors, with their zeros and ones; and their taus. kernels/linalg/numbers.cl defines
 * those. */
extern const struct routine clt__householder_routine;

/* Where a matrix Z has zeros, which spare work. */
struct reflected {
    int64_t height; /* of the rows that are not all zeros, which are no fewer than the reflectors */
    bool is_diagonal;
};

/* Vectors, taus (count, 1, reflectors) and Z give the product of the reflectors times Z, as '. Vector j is
 * zero above row j. The parameter is a struct reflected. */
extern const struct routine clt__reflect_routine;

/* A Hermitian matrix of norm near 1 gives the vectors' of the reflectors that make it tridiagonal;
 * their taus; and the real (count, 2, n) diagonal and neighbours. A square matrix and its conjugate give the
 * same for bidiagonal form: first the left reflectors, then the right ones, and 2 n coefficients. */
extern const struct routine clt__condense_routine;

/* Such coefficients give the eigenvectors of their tridiagonal matrix as columns, and the eigenvalues, in no
 * order. Reports FAULT_NOT_FINITE. */
extern const struct routine clt__tridiagonal_routine;

#endif
