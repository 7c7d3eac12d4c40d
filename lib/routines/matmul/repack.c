/* The layouts of operands, and copies of those that a kernel cannot read in place. */
#include "base/numbers.h"
#include "routines/matmul/product.h"

/* kernels/matmul/repack.cl mirrors this. */
struct lines {
    int64_t offset, batch_strides[2], line_stride, stride;
    int64_t inner_batches, lines, units;
    int64_t length, total, run;
    int32_t conjugates_a, conjugates_b;
};

bool clt__along_k(const struct factor *factor)
{
    if (factor->windows)
        return factor->windows->channels_inner && !factor->windows->sums_pixels;
    /* An axis of length 1 has stride 0, and is no way to read. */
    int64_t inner = magnitude(factor->at.inner_stride), outer = magnitude(factor->at.outer_stride);
    return !outer || (inner && inner <= outer);
}

bool clt__lines_aligned(const struct factor *factor, int elements)
{
    const struct matrices *at = &factor->at;
    bool along_k = clt__along_k(factor);
    int64_t line_stride = along_k ? at->outer_stride : at->inner_stride;
    return buffer_alignment(factor->buffer) >= (int64_t)elements * clt__dtypes[factor->dtype].size &&
           (factor->windows ? clt__windows_aligned(factor, elements)
                            : (along_k ? at->inner_stride : at->outer_stride) == 1) &&
           (at->offset | line_stride | at->batch_strides[0] | at->batch_strides[1]) % elements == 0;
}

/* Runs a kernel that writes `unit_size` elements of the real type for every `per_unit` that it reads, and
 * points the factor at the copy. A broadcast batch axis stays one. */
static void copy_lines(struct product *product, struct factor *factor, const char *entry, bool along_k,
                       int per_unit, int unit_size)
{
    struct matrices *at = &factor->at;
    int64_t batches[2];
    for (int i = 0; i < 2; i++)
        batches[i] = at->batch_strides[i] ? product->batch_sizes[i] : 1;
    struct lines lines = {.offset = at->offset,
                          .batch_strides = {at->batch_strides[0], at->batch_strides[1]},
                          .line_stride = along_k ? at->outer_stride : at->inner_stride,
                          .stride = along_k ? at->inner_stride : at->outer_stride,
                          .inner_batches = batches[1],
                          .lines = along_k ? factor->outer : product->k,
                          .length = along_k ? product->k : factor->outer,
                          .conjugates_a = product->conjugates[0],
                          .conjugates_b = product->conjugates[1]};
    lines.units = divide_up(lines.length, per_unit);
    lines.total = batches[0] * batches[1] * lines.lines * lines.units;
    struct spread spread = spread_of(product->job, lines.total);
    lines.run = spread.run;

    clt_dtype real = clt__dtypes[product->dtype].real;
    int size = clt__dtypes[real].size;
    struct buffer *copy = clt__job_scratch(product->job, lines.total * unit_size * size);
    struct job_kernel kernel = {
        .file = "matmul/repack.cl", .entry = entry, .dtype = real, .width = 16 / size, .group = spread.group};
    LAUNCH(product->job, &kernel, spread.groups, READS(factor->buffer), PASSES(struct lines, lines),
           WRITES(copy));

    int64_t line = lines.units * unit_size, matrix = lines.lines * line;
    factor->buffer = copy;
    *at = (struct matrices){
        .batch_strides = {batches[0] > 1 ? batches[1] * matrix : 0, batches[1] > 1 ? matrix : 0},
        .outer_stride = along_k ? line : 1,
        .inner_stride = along_k ? 1 : line};
}

void clt__copy_factor(struct product *product, struct factor *factor, bool every_batch)
{
    const struct matrices *at = &factor->at;
    struct job_array array = {
        .buffer = factor->buffer, .dtype = factor->dtype, .view = {.rank = 4, .offset = at->offset}};
    for (int i = 0; i < 2; i++)
        array.view.axes[i] = (struct axis){every_batch || at->batch_strides[i] ? product->batch_sizes[i] : 1,
                                           at->batch_strides[i]};
    array.view.axes[2] = (struct axis){factor->outer, at->outer_stride};
    array.view.axes[3] = (struct axis){product->k, at->inner_stride};
    array = clt__job_copy(product->job, &array, product->dtype);
    *factor = clt__factor_of(&array);
}

void clt__align_factor(struct product *product, struct factor *factor, bool along_k)
{
    int width = 16 / clt__dtypes[product->dtype].size;
    copy_lines(product, factor, "align", along_k, width, width);
}

void clt__make_real(struct product *product)
{
    struct factor *a = &product->a, *b = &product->b;
    if (!has_kind(product->dtype, KIND_COMPLEX))
        return;
    if (a->at.inner_stride != 1 && product->k > 1)
        clt__copy_factor(product, a, false);
    a->at = (struct matrices){2 * a->at.offset,
                              {2 * a->at.batch_strides[0], 2 * a->at.batch_strides[1]},
                              2 * a->at.outer_stride,
                              1};

    /* Each line of B becomes two. */
    copy_lines(product, b, "expand", false, 1, 4);
    b->at.inner_stride /= 2;
    b->outer *= 2;
    product->k *= 2;
    a->dtype = b->dtype = product->dtype = clt__dtypes[product->dtype].real;
}

struct factor clt__factor_of(const struct job_array *array)
{
    int64_t strides[4];
    for (int i = 0; i < 4; i++)
        strides[i] = array->view.axes[i].size > 1 ? array->view.axes[i].stride : 0;
    return (struct factor){.buffer = array->buffer,
                           .dtype = array->dtype,
                           .outer = (int)array->view.axes[2].size,
                           .at = {array->view.offset, {strides[0], strides[1]}, strides[2], strides[3]}};
}
