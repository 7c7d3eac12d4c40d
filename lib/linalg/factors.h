/* The factorizations and solutions that the public calls are made of. Each takes checked stacks, which may be
 * empty, and chooses among a small routine, a blocked one and LAPACK. Results are (count, ...), with any
 * strides. */
#ifndef CLT_LINALG_FACTORS_H
#define CLT_LINALG_FACTORS_H

#include "linalg/stack.h"

/* ---- solve.c */

clt_tensor *clt__solve(clt_scope *s, const struct stack *left, const struct stack *right,
                       struct system system);
clt_tensor *clt__invert(clt_scope *s, const struct stack *stack, bool tolerant);

/* ---- lu.c */

enum {
    LU_PACKED, /* L and U in one matrix */
    LU_ORDER,  /* the i32 number in A of each row of their product */
    LU_SIGN,   /* of that permutation */
    LU_PARTS
};

void clt__lu(clt_scope *s, const struct stack *stack, clt_tensor **results);

/* From the order of A's rows to that of L U, and back. */
clt_tensor *clt__pivot_rows(clt_scope *s, clt_tensor *x, clt_tensor *order);
clt_tensor *clt__restore_rows(clt_scope *s, clt_tensor *x, clt_tensor *order);

/* The determinants, from (count, n) pivots and the signs of the permutations. */
clt_tensor *clt__product_of_pivots(clt_scope *s, clt_tensor *pivots, clt_tensor *parity);

/* ---- qr.c */

/* Q and R. */
void clt__qr(clt_scope *s, const struct stack *stack, struct qr_form form, clt_tensor **results);

/* Q as reflectors, whose vectors are columns, and R with as many rows as there are of those. */
struct reflectors {
    clt_tensor *vectors, *taus;
};

clt_tensor *clt__householder(clt_scope *s, const struct stack *stack, struct reflectors *q);

/* Their product, times `z`. */
clt_tensor *clt__reflect(clt_scope *s, struct reflectors q, clt_tensor *z, struct reflected zeros);

/* ---- spectra.c */

/* U, the values and V*. Under a tape the vectors are always computed. */
void clt__svd(clt_scope *s, const struct stack *stack, enum svd_form form, clt_tensor **results);

#endif
