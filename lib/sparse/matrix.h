/* What a sparse matrix is, for the files of this folder. */
#ifndef CLT_SPARSE_MATRIX_H
#define CLT_SPARSE_MATRIX_H

#include "sparse/pattern.h"

struct clt_csr {
    struct pattern *pattern; /* with a reference */
    clt_tensor *data;        /* likewise. It is all of a storage that no other matrix has */
};

/* As clt__enter, and also checks the matrix. `x` is a further operand, if `count` is 1. */
bool clt__enter_with_matrix(clt_scope *s, const char *name, const clt_csr *a, int count, clt_tensor *x);

#define ENTER_WITH_MATRIX(s, a) clt__enter_with_matrix(s, __func__, a, 0, NULL)
#define ENTER_WITH_BOTH(s, a, x) clt__enter_with_matrix(s, __func__, a, 1, x)

/* Closes the frame of a call that gives a matrix. */
clt_csr *clt__leave_with_matrix(clt_scope *s, clt_csr *result);

/* A matrix with a new reference to the pattern and one to `data`, which is a new tensor. Passes an earlier
 * failure along. */
clt_csr *clt__new_matrix(clt_scope *s, struct pattern *pattern, clt_tensor *data);

/* sparse/products.c */

/* The product of the matrix that has these values with a vector or a matrix of their type. The values are all
 * of a storage. Passes an earlier failure along. */
clt_tensor *clt__sparse_product(clt_scope *s, struct pattern *pattern, clt_tensor *data, clt_tensor *x);

/* sparse/creation.c */

/* A new vector of `size` elements, each the sum of the values that the i64 `places` send there. */
clt_tensor *clt__sums_by_place(clt_scope *s, clt_tensor *values, clt_tensor *places, int64_t size);

#endif
