/* The back end of CLBlast. */
#include "base/numbers.h"
#include "device/blas.h"
#include "routines/matmul/product.h"

/* CLBlast indexes with 32 bits, also in its workspace, where it pads each side by less than this. */
#define PADDING 256

/* It reads vectors of up to this size, and looks only at the offset and the pitch first. */
#define WIDEST_VECTOR 128

/* False if CLBlast cannot read the operand where it lies. */
static bool describe(const struct product *product, const struct factor *factor, struct blas_matrix *matrix)
{
    const struct matrices *at = &factor->at;
    const int64_t *batches = product->batch_sizes;
    bool along_k = clt__along_k(factor);
    int64_t length = along_k ? product->k : factor->outer, lines = along_k ? factor->outer : product->k;
    int64_t pitch = lines == 1 ? length : along_k ? at->outer_stride : at->inner_stride;
    int64_t stride = at->batch_strides[batches[1] > 1];
    *matrix = (struct blas_matrix){at->offset, pitch, stride, along_k == (factor == &product->b)};
    return buffer_alignment(factor->buffer) >= WIDEST_VECTOR && pitch >= length &&
           (length == 1 || (along_k ? at->inner_stride : at->outer_stride) == 1) && stride >= 0 &&
           (batches[0] == 1 || at->batch_strides[0] == batches[1] * stride) &&
           at->offset + (batches_of(product) - 1) * stride + lines * pitch <= INT32_MAX;
}

static bool within_limits(const struct product *product)
{
    double m = product->a.outer + PADDING, n = product->b.outer + PADDING, k = product->k + PADDING;
    return (double)batches_of(product) * (m * k + k * n + m * n) <= INT32_MAX;
}

bool clt__multiply_with_clblast(struct product *product)
{
    /* Its half-precision product would add in f16. */
    struct job *job = product->job;
    if (is_half(product->dtype) || has_windows(product) || clt__converts(product) ||
        product->dtype != product->result_dtype || product->conjugates[0] || product->conjugates[1] ||
        !within_limits(product))
        return false;

    struct blas_product blas = {.dtype = product->dtype,
                                .batches = batches_of(product),
                                .m = product->a.outer,
                                .n = product->b.outer,
                                .k = product->k};
    struct factor *factors[] = {&product->a, &product->b};
    struct blas_matrix *matrices[] = {&blas.a, &blas.b};
    for (int i = 0; i < 2; i++) {
        if (!describe(product, factors[i], matrices[i])) {
            clt__copy_factor(product, factors[i], true);
            describe(product, factors[i], matrices[i]);
        }
    }

    size_t workspace;
    if (!clt__blas_is_sound(clt__job_driver(job), &blas, &workspace)) {
        clt__log(clt__job_log(job), LOG_DECISIONS,
                 "CLBlast is not to be trusted with this product, so another back end serves");
        return false;
    }
    struct buffer *sums = clt__room_for_sums(product, 1);
    struct argument arguments[] = {READS(product->a.buffer), READS(product->b.buffer), WRITES(sums),
                                   WRITES(workspace ? clt__job_scratch(job, (int64_t)workspace) : NULL)};
    clt__job_enqueue(job, &(struct command){.name = "CLBlast",
                                            .count = COUNT_OF(arguments),
                                            .arguments = arguments,
                                            .enqueue = clt__enqueue_blas,
                                            .data = &blas,
                                            .data_bytes = sizeof blas});
    clt__finish_product(product, sums, 1);
    return true;
}
