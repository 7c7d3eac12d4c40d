/* Stacks of matrices that are not empty, given to LAPACK one at a time. These wait for their operands. Their
 * results are (count, ...) with any strides, and carry a failed matrix as those of a routine do. */
#ifndef CLT_LINALG_ON_HOST_H
#define CLT_LINALG_ON_HOST_H

#include "linalg/stack.h"

/* Whether LAPACK should take the stack, with that many right `sides`. */
bool clt__suits_lapack(clt_scope *s, const struct stack *stack, int64_t sides);

clt_tensor *clt__cholesky_on_host(clt_scope *s, const struct stack *stack);
clt_tensor *clt__solve_on_host(clt_scope *s, const struct stack *left, const struct stack *right,
                               struct system system);

/* The three outputs of the small routine; Q and R; the values and the vectors; U, the values and V*. */
void clt__lu_on_host(clt_scope *s, const struct stack *stack, clt_tensor **results);
void clt__qr_on_host(clt_scope *s, const struct stack *stack, struct qr_form form, clt_tensor **results);
void clt__eigh_on_host(clt_scope *s, const struct stack *stack, bool with_vectors, clt_tensor **results);
void clt__svd_on_host(clt_scope *s, const struct stack *stack, enum svd_form form, clt_tensor **results);

/* The values and the vectors. Fails if there is no LAPACK. */
void clt__eig_on_host(clt_scope *s, const struct stack *stack, bool with_vectors, clt_tensor **results);

/* The solutions, the ranks and the singular values. */
void clt__lstsq_on_host(clt_scope *s, const struct stack *left, const struct stack *right, double rtol,
                        clt_tensor **results);

#endif
