/* Launches the kernel of a back end, and the one that adds up a split inner axis. */

#include "base/numbers.h"
#include "routines/matmul/product.h"

/* The multiply-adds in which a stand-in loses the time of one step. */
#define STEP_TERMS 200.0

/* A stand-in reads one type, so it serves for others only while a copy of this many elements will do. */
#define MOST_CONVERTED (1 << 18)

int64_t clt__count_pieces(const struct product *product, struct cut cut)
{
    return batches_of(product) * divide_up(product->a.outer, cut.tile_m) *
           divide_up(product->b.outer, cut.tile_n) * divide_up(product->k, cut.depth);
}

struct tiling clt__tiling_of(const struct product *product, struct cut cut)
{
    const struct factor *a = &product->a, *b = &product->b;
    int64_t size = (int64_t)a->outer * b->outer;
    struct matrices dense = {0, {product->batch_sizes[1] * size, size}, b->outer, 1};
    struct tiling tiling = {
        .a = a->at,
        .b = b->at,
        .c = product->blend ? product->blend->at : dense,
        .m = a->outer,
        .n = b->outer,
        .k = product->k,
        .tile_m = cut.tile_m,
        .tile_n = cut.tile_n,
        .depth = cut.depth,
        .tiles_m = (uint32_t)divide_up(a->outer, cut.tile_m),
        .tiles_n = (uint32_t)divide_up(b->outer, cut.tile_n),
        .batch_sizes = {(uint32_t)product->batch_sizes[0], (uint32_t)product->batch_sizes[1]},
        .pieces = (uint32_t)clt__count_pieces(product, cut),
        .slope = product->blend ? product->blend->slope : 0};
    if (has_windows(product))
        tiling.window = (a->windows ? a : b)->windows->at;
    else
        tiling.scaling = product->scales.at;
    return tiling;
}

static int64_t real_size(const struct product *product)
{
    return batches_of(product) * product->a.outer * real_columns(product);
}

static int64_t sum_bytes(const struct product *product)
{
    return real_size(product) * clt__dtypes[clt__dtypes[clt__dtypes[product->dtype].real].computed].size;
}

struct buffer *clt__room_for_sums(const struct product *product, int count)
{
    if (count == 1 && !product->blend && !is_fused(product) && !is_half(product->result_dtype))
        return product->job->output.buffer;
    return clt__job_scratch(product->job, count * sum_bytes(product));
}

void clt__finish_product(const struct product *product, struct buffer *parts, int count)
{
    struct job *job = product->job;
    if (product->blend) {
        clt__blend_parts(product, parts, count);
        return;
    }
    if (parts == job->output.buffer)
        return;
    int64_t size = clt__view_size(&job->output.view);
    int width = job->target->gpu_schedule ? 4 : 8;
    if (real_columns(product) / parts_of(product->result_dtype) % width)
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
    if (!is_fused(product) && has_kind(dtype, KIND_INEXACT) &&
        clt__stands_in(job, &kernel, (struct price){.steps = (double)size * count}))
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
    return product->general || cut.depth < product->k ||
           (!product->blend && has_kind(product->result_dtype, KIND_COMPLEX));
}

bool clt__fuses(const struct product *product, struct cut cut)
{
    return is_fused(product) && !is_partial(product, cut);
}

struct completed {
    struct job_kernel kernel;
    struct defines defines;
};

static bool is_ragged(const struct product *product, int width, bool blends)
{
    const struct matrices *at = blends ? &product->blend->at : &(struct matrices){0};
    return product->general ||
           (product->b.outer | at->offset | at->outer_stride | at->batch_strides[0] | at->batch_strides[1]) %
               width;
}

/* Adds what kernels/matmul/product.cl asks for to a back end's kernel. */
static void complete(struct completed *completed, const struct product *product, struct job_kernel kernel,
                     struct cut cut)
{
    bool blends = product->blend && !is_partial(product, cut);
    struct defines *defines = &completed->defines;
    start_defines(defines, kernel.defines);
    clt__define_loaders(defines, product);
    define_digit(defines, "WHOLE", has_kind(product->dtype, KIND_INTEGER));
    define_digit(defines, "HALF", is_half(product->dtype));
    define_digit(defines, "PARTIAL", is_partial(product, cut));
    define_digit(defines, "BLENDS", blends);
    define_digit(defines, "RAGGED", is_ragged(product, kernel.width, blends));
    define_digit(defines, "FUSED", clt__fuses(product, cut));
    kernel.preface = clt__converts(product) ? "matmul/halves.cl" : NULL;
    kernel.entry = "multiply";
    kernel.dtype = product->dtype;
    kernel.defines = defines->text;
    kernel.epilogue = !product->blend && !is_partial(product, cut);
    completed->kernel = kernel;
}

bool clt__product_stands_in(struct product *product, struct job_kernel own, struct cut cut)
{
    int64_t operands = batches_of(product) * (product->a.outer + product->b.outer) * product->k;
    bool converts = clt__converts(product);
    if (clt__fuses(product, cut) || product->scales.buffer || has_kind(product->dtype, KIND_INTEGER) ||
        (converts && operands > MOST_CONVERTED))
        return false;
    struct completed completed;
    complete(&completed, product, own, cut);
    int64_t size = real_size(product) / parts_of(product->result_dtype);
    bool ends_apart = (is_half(product->result_dtype) || product->blend) && !is_partial(product, cut);
    struct price price = {.launches = ends_apart + converts,
                          .steps = (double)size * (1 + product->k / STEP_TERMS),
                          .scratch_bytes = ends_apart ? sum_bytes(product) : 0};
    product->general = clt__stands_in(product->job, &completed.kernel, price);
    struct factor *factors[] = {&product->a, &product->b};
    for (int i = 0; i < 2; i++)
        if (product->general && factors[i]->dtype != product->dtype)
            clt__copy_factor(product, factors[i], false);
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
    struct argument arguments[9] = {READS(a->buffer), READS(b->buffer), tiling_argument(product, &tiling)};
    for (int i = 0; i < count; i++)
        arguments[3 + i] = own[i];
    count += 3;
    struct buffer *sums = partial ? clt__room_for_sums(product, parts) : NULL;
    struct scalar factors[2];
    if (partial) {
        arguments[count++] = WRITES(sums);
    } else if (product->blend) {
        arguments[count++] = WRITES(product->blend->buffer);
        factors[0] = scalar_of(product->dtype, product->blend->alpha);
        factors[1] = scalar_of(product->dtype, product->blend->beta);
        arguments[count++] = scalar_argument(&factors[0]);
        arguments[count++] = scalar_argument(&factors[1]);
    }
    clt__job_launch(job, &completed.kernel, groups, count, arguments);
    if (partial)
        clt__finish_product(product, sums, parts);
    return true;
}
