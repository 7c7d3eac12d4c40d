/* Launches the kernel of a back end, and the one that adds up a split inner axis. */
#include <stdio.h>

#include "base/numbers.h"
#include "routines/matmul/product.h"

/* The multiply-adds in which a stand-in loses the time of one step. */
#define STEP_TERMS 200.0

int64_t clt__count_pieces(const struct product *product, struct cut cut)
{
    return batches_of(product) * divide_up(product->a.outer, cut.tile_m) *
           divide_up(product->b.outer, cut.tile_n) * divide_up(product->k, cut.depth);
}

struct tiling clt__tiling_of(const struct product *product, struct cut cut)
{
    const struct factor *a = &product->a, *b = &product->b;
    return (struct tiling){
        .a = a->at,
        .b = b->at,
        .m = a->outer,
        .n = b->outer,
        .k = product->k,
        .tile_m = cut.tile_m,
        .tile_n = cut.tile_n,
        .depth = cut.depth,
        .tiles_m = (uint32_t)divide_up(a->outer, cut.tile_m),
        .tiles_n = (uint32_t)divide_up(b->outer, cut.tile_n),
        .batch_sizes = {(uint32_t)product->batch_sizes[0], (uint32_t)product->batch_sizes[1]},
        .pieces = (uint32_t)clt__count_pieces(product, cut)};
}

struct buffer *clt__room_for_sums(struct job *job, int count)
{
    if (count == 1 && !is_fused(job) && !is_half(job->output.dtype))
        return job->output.buffer;
    int size = clt__dtypes[clt__dtypes[job->output.dtype].computed].size;
    return clt__job_scratch(job, count * clt__view_size(&job->output.view) * size);
}

void clt__finish_product(struct job *job, struct buffer *parts, int count)
{
    if (parts == job->output.buffer)
        return;
    int64_t size = clt__view_size(&job->output.view);
    int width = job->target->gpu_schedule ? 4 : 8;
    if (job->inputs[1].view.axes[2].size % width)
        width = 1;
    struct spread spread = spread_of(job, size / width);
    clt_dtype dtype = job->output.dtype;
    struct job_kernel kernel = {.file = "matmul/finish.cl",
                                .entry = "finish",
                                .dtype = dtype,
                                .width = width,
                                .group = spread.group,
                                .defines = is_half(dtype) ? "#define HALF 1\n" : "#define HALF 0\n",
                                .epilogue = true,
                                .idles_on_zeros = true};
    if (!is_fused(job) && clt__stands_in(job, &kernel, (struct price){.steps = (double)size * count}))
        LAUNCH_SPREAD(job, ((struct spread_kernel){"any_type/parts.cl", "join_parts", dtype}),
                      size * parts_of(dtype), WRITES(job->output.buffer),
                      PASSES(struct stored, clt__stored_as(dtype)), READS(parts), PASSES(int32_t, count));
    else
        LAUNCH(job, &kernel, spread.groups, READS(parts), PASSES(int32_t, count), PASSES(int64_t, size),
               PASSES(int64_t, spread.run * width));
}

/* Whether the kernel's results are unrounded sums, which skip the epilogue. */
static bool is_partial(const struct product *product, struct cut cut)
{
    return product->general || cut.depth < product->k || product->dtype != product->job->output.dtype;
}

bool clt__fuses(const struct product *product, struct cut cut)
{
    return is_fused(product->job) && !is_partial(product, cut);
}

struct completed {
    struct job_kernel kernel;
    char defines[512];
};

/* Adds what kernels/matmul/product.cl asks for to a back end's kernel. */
static void complete(struct completed *completed, const struct product *product, struct job_kernel kernel,
                     struct cut cut)
{
    (void)snprintf(completed->defines, sizeof completed->defines,
                   "%s#define HALF %d\n#define PARTIAL %d\n#define RAGGED %d\n#define FUSED %d\n",
                   kernel.defines, is_half(product->dtype), is_partial(product, cut),
                   product->general || product->b.outer % kernel.width != 0, clt__fuses(product, cut));
    kernel.entry = "multiply";
    kernel.dtype = product->dtype;
    kernel.defines = completed->defines;
    kernel.epilogue = !is_partial(product, cut);
    completed->kernel = kernel;
}

bool clt__product_stands_in(struct product *product, struct job_kernel own, struct cut cut)
{
    if (clt__fuses(product, cut))
        return false;
    struct completed completed;
    complete(&completed, product, own, cut);
    int64_t size = clt__view_size(&product->job->output.view);
    bool rounds_apart = is_half(product->dtype) && !is_partial(product, cut);
    struct price price = {.launches = rounds_apart,
                          .steps = (double)size * (1 + product->k / STEP_TERMS),
                          .scratch_bytes = rounds_apart ? size * 4 : 0};
    product->general = clt__stands_in(product->job, &completed.kernel, price);
    return product->general;
}

bool clt__launch_product(struct product *product, struct job_kernel kernel, struct cut cut, int64_t groups,
                         int count, const struct argument *own)
{
    struct job *job = product->job;
    const struct factor *a = &product->a, *b = &product->b;
    int parts = (int)divide_up(product->k, cut.depth);
    bool partial = is_partial(product, cut);
    struct completed completed;
    complete(&completed, product, kernel, cut);
    if (kernel.trial && !clt__job_builds(job, &completed.kernel))
        return false;

    struct tiling tiling = clt__tiling_of(product, cut);
    struct argument arguments[6] = {READS(a->buffer), READS(b->buffer), PASSES(struct tiling, tiling)};
    for (int i = 0; i < count; i++)
        arguments[3 + i] = own[i];
    struct buffer *sums = partial ? clt__room_for_sums(job, parts) : NULL;
    arguments[3 + count] = WRITES(sums);
    clt__job_launch(job, &completed.kernel, groups, 3 + count + partial, arguments);
    if (partial)
        clt__finish_product(job, sums, parts);
    return true;
}
