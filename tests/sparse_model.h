/* Sparse matrices with rows of chosen lengths, and their products by plain loops. All elements are small
 * whole numbers, so sums are exact in any order. A long row has many entries in each column. */
#ifndef CLT_TESTS_SPARSE_MODEL_H
#define CLT_TESTS_SPARSE_MODEL_H

#include "harness.h"

#define MODEL_COLUMNS 37

/* So many rows in turn, each with this many entries. A list of them ends with no rows. */
struct band {
    int rows, length;
};

#define BANDS(...) ((const struct band[]){__VA_ARGS__, {0, 0}})

/* For clt_csr_release. A complex type has imaginary parts too. */
clt_csr *model_matrix(clt_scope *s, clt_dtype dtype, const struct band *bands);

/* How the dense operand lies in its storage. */
enum dense_layout {
    DENSE_ROWS,
    DENSE_SHIFTED, /* by one element, with one to spare in each row */
    DENSE_COLUMNS
};

/* Asserts the product with a matrix of `breadth` columns, or for 0 with a vector, plus `addend` if that is
 * not 0: so in an epilogue. */
#define ASSERT_SPARSE_PRODUCT(s, dtype, bands, breadth, layout, addend) \
    assert_sparse_product(HERE, s, dtype, bands, breadth, layout, addend)

void assert_sparse_product(struct place place, clt_scope *s, clt_dtype dtype, const struct band *bands,
                           int64_t breadth, enum dense_layout layout, int addend);

#endif
