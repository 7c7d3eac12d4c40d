/* A caller's stack of matrices as the routines take it, and small steps that the calls on those share. All of
 * these pass an earlier failure along. */
#ifndef CLT_LINALG_STACK_H
#define CLT_LINALG_STACK_H

#include "base/numbers.h"
#include "ops/compose.h"
#include "routines/linalg.h"

struct stack {
    clt_tensor *matrices; /* (count, rows, columns) */
    clt_dims batch;       /* the caller's leading axes */
    clt_dtype dtype, real;
    int64_t count, rows, columns;
};

#define LONGEST_SIDE (1 << 28)

enum svd_form {
    SINGULAR_VALUES,
    THIN_SVD,
    FULL_SVD
};

/* Each checks the type, the rank and the limits. */
bool clt__as_stack(clt_scope *s, clt_tensor *x, struct stack *stack);
bool clt__as_squares(clt_scope *s, clt_tensor *x, struct stack *stack);

/* The same for `a` and `b` as in clt_solve, in one type and with one batch. */
bool clt__as_system(clt_scope *s, clt_tensor *a, clt_tensor *b, struct stack *left, struct stack *right);

/* Other matrices with the same leading axes. After a failure they are NULL, and empty. */
struct stack clt__stack_like(const struct stack *stack, clt_tensor *matrices);

/* Whether `x` has a square matrix along its last two axes. */
bool clt__require_square(clt_scope *s, const clt_tensor *x);

/* A row-major result with the stack's leading axes in place of its first. */
clt_tensor *clt__unstacked(clt_scope *s, const struct stack *stack, clt_tensor *x);

/* The same for a solution, which has no axis for its columns if the caller's `b` had none. */
clt_tensor *clt__solution(clt_scope *s, const struct stack *stack, clt_tensor *x, const clt_tensor *b);

/* Closes the frame if it was `entered`, and hands each result to its place, unless that is NULL. */
clt_status clt__hand_out(clt_scope *s, bool entered, int count, clt_tensor **results,
                         clt_tensor **const *places);

static inline clt_tensor *turned(clt_scope *s, clt_tensor *x)
{
    return clt_matrix_transpose(s, x);
}

static inline clt_tensor *adjoint_of(clt_scope *s, clt_tensor *x)
{
    return turned(s, clt__conjugate(s, x));
}

/* The Hermitian matrices that have the lower triangles of `x`, without the imaginary parts of its diagonal.
 */
clt_tensor *clt__hermitian(clt_scope *s, clt_tensor *x);

/* (count, rows, columns) with ones on each diagonal. */
clt_tensor *clt__identities(clt_scope *s, clt_dtype dtype, int64_t count, int64_t rows, int64_t columns);

/* The first `length` along an axis. */
static inline clt_tensor *first_along(clt_scope *s, clt_tensor *x, int axis, int64_t length)
{
    return clt_slice(s, x, axis, 0, length, 1);
}

/* A power of two near the largest element along `axes`, which stay. Dividing by it is exact, and keeps the
 * sums of squares in range. No tape follows it. */
clt_tensor *clt__unit_of(clt_scope *s, clt_tensor *x, clt_dims axes);

#endif
