/* Strided blocks of a routine's own buffers, and their products. */
#ifndef CLT_ROUTINES_BLOCKS_H
#define CLT_ROUTINES_BLOCKS_H

#include "routines/shapes.h"

/* A matrix for each member of a batch, counted in elements. The second batch axis is for routines that cut
 * each matrix into like parts. */
struct submatrix {
    struct buffer *buffer;
    int64_t offset, batch_strides[2];
    int64_t rows, columns, row_stride, column_stride;
    bool conjugate; /* as an operand of a product */
};

static inline struct submatrix part_of_matrix(struct submatrix x, int64_t row, int64_t column, int64_t rows,
                                              int64_t columns)
{
    x.offset += row * x.row_stride + column * x.column_stride;
    x.rows = rows;
    x.columns = columns;
    return x;
}

static inline struct submatrix transposed(struct submatrix x)
{
    struct submatrix turned = x;
    turned.rows = x.columns;
    turned.columns = x.rows;
    turned.row_stride = x.column_stride;
    turned.column_stride = x.row_stride;
    return turned;
}

static inline struct submatrix upside_down(struct submatrix x)
{
    x.offset += (x.rows - 1) * x.row_stride;
    x.row_stride = -x.row_stride;
    return x;
}

/* With its rows and its columns in reverse. */
static inline struct submatrix reversed(struct submatrix x)
{
    return upside_down(transposed(upside_down(transposed(x))));
}

static inline struct submatrix adjoint(struct submatrix x)
{
    x.conjugate = !x.conjugate;
    return transposed(x);
}

/* c = alpha a b + beta c, for f32, f64, c64 or c128. The rows or the columns of `c` are contiguous, and it
 * has no element in common with an operand. With `beta` 0 it may be uninitialised. */
struct block_product {
    int64_t batch_sizes[2];
    struct submatrix a, b, c;
    double alpha, beta;
    clt_dtype dtype;
    bool lower; /* the elements above the diagonal of `c` may be left as they are, or not */
};

/* Runs on the back end that a matrix product of these sizes would, but never in tf32. Does nothing if any
 * length is 0. */
void clt__multiply_blocks(struct job *job, const struct block_product *blocks);

#endif
