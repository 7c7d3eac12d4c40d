/* A product of a routine's own blocks, as the back ends see it. */
#include "routines/blocks.h"

#include "routines/matmul/product.h"

/* With the rows of `x` as the outer axis. */
static struct factor factor_of(struct submatrix x, const struct block_product *blocks)
{
    const int64_t *batch_sizes = blocks->batch_sizes;
    return clt__factor_of(&(struct job_array){.buffer = x.buffer,
                                              .dtype = blocks->dtype,
                                              .view = {.rank = 4,
                                                       .offset = x.offset,
                                                       .axes = {{batch_sizes[0], x.batch_strides[0]},
                                                                {batch_sizes[1], x.batch_strides[1]},
                                                                {x.rows, x.row_stride},
                                                                {x.columns, x.column_stride}}}});
}

void clt__multiply_blocks(struct job *job, const struct block_product *blocks)
{
    if (!blocks->c.rows || !blocks->c.columns || !blocks->a.columns || !blocks->batch_sizes[1])
        return;
    /* The kernels write along rows, so a result that lies the other way is the product of the transposes. */
    bool turns = blocks->c.column_stride != 1 && blocks->c.row_stride == 1;
    struct submatrix a = turns ? transposed(blocks->b) : blocks->a,
                     b = turns ? transposed(blocks->a) : blocks->b;
    struct matrices c = factor_of(turns ? transposed(blocks->c) : blocks->c, blocks).at;
    int parts = parts_of(blocks->dtype);
    struct blend blend = {.buffer = blocks->c.buffer,
                          .at = {parts * c.offset,
                                 {parts * c.batch_strides[0], parts * c.batch_strides[1]},
                                 parts * c.outer_stride,
                                 1},
                          .alpha = blocks->alpha,
                          .beta = blocks->beta,
                          .slope = blocks->lower * (turns ? parts : -parts)};
    struct product product = {.job = job,
                              .blend = &blend,
                              .result_dtype = blocks->dtype,
                              .dtype = blocks->dtype,
                              .conjugates = {parts > 1 && a.conjugate, parts > 1 && b.conjugate},
                              .a = factor_of(a, blocks),
                              .b = factor_of(transposed(b), blocks),
                              .k = (int)a.columns,
                              .batch_sizes = {blocks->batch_sizes[0], blocks->batch_sizes[1]}};
    size_t mark = clt__job_mark(job);
    clt__multiply(&product);
    clt__job_free_since(job, mark);
}

void clt__blend_parts(const struct product *product, struct buffer *parts, int count)
{
    struct tiling tiling = clt__tiling_of(product, (struct cut){1, 1, 1});
    tiling.n = (int32_t)real_columns(product);
    int64_t size = batches_of(product) * tiling.m * tiling.n;
    struct spread spread = spread_of(product->job, size);
    clt_dtype real = clt__dtypes[product->dtype].real;
    struct scalar alpha = scalar_of(real, product->blend->alpha),
                  beta = scalar_of(real, product->blend->beta);
    struct job_kernel kernel = {
        .file = "matmul/blend.cl", .entry = "blend", .dtype = real, .width = 1, .group = spread.group};
    LAUNCH(product->job, &kernel, spread.groups, READS(parts), PASSES(int32_t, count),
           tiling_argument(product, &tiling), PASSES(int64_t, size), PASSES(int64_t, spread.run),
           WRITES(product->blend->buffer), scalar_argument(&alpha), scalar_argument(&beta));
}
