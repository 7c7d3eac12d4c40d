/* Chooses and launches the kernels of a sparse product. The stand-in for a kernel with vectors is the same
 * one with a single lane. */
#include "routines/sparse.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "graph/value.h"
#include "routines/stand_in.h"

#define GPU_GROUP 128
#define GPU_VECTOR_BYTES 16
#define CPU_VECTOR_BYTES 64

/* A wide team reads long runs of a row at once, which memory serves best. */
#define WIDEST_TEAM 32

/* A core takes about as long to wake as to do this many tiles of a product with a vector. */
#define SHORTEST_RUN 16

/* The multiply-adds in which a single lane loses the time of one step. */
#define STEP_TERMS 2.0

/* kernels/sparse/tiles.cl mirrors this. */
struct product_argument {
    int64_t x_offset, x_stride, breadth;
    int32_t first_tile, tile_count, run, lane_bits;
};

struct sparse_product {
    struct job *job;
    struct job_array x;
    int64_t breadth;
    int group, width, lane_bits;
    struct buffer *piece_sums;
};

static int64_t breadth_of(const struct view *x)
{
    return x->rank == 2 ? x->axes[1].size : 1;
}

/* What the kernels for a GPU keep in local memory, or a little more. */
static int64_t local_bytes(int element, int64_t breadth)
{
    if (breadth == 1)
        return (int64_t)element * SPARSE_TILE * 5 / 4;
    return SPARSE_TILE * (element + 6) + GPU_GROUP * GPU_VECTOR_BYTES;
}

/* The lanes of a vector, if `x` is aligned for them. Complex numbers have one. */
static int widest(const struct sparse_product *product)
{
    clt_dtype dtype = product->x.dtype;
    int size = clt__dtypes[dtype].size;
    if (has_kind(dtype, KIND_COMPLEX))
        return 1;
    if (product->group == 1)
        return (int)power_of_two_down(smaller(product->breadth, CPU_VECTOR_BYTES / size));
    return product->breadth % (GPU_VECTOR_BYTES / size) ? 1 : GPU_VECTOR_BYTES / size;
}

static bool is_aligned(const struct job_array *x, int width)
{
    return x->view.offset % width == 0 && x->view.axes[0].stride % width == 0 &&
           buffer_alignment(x->buffer) >= GPU_VECTOR_BYTES;
}

/* The teams decide the order of the sums, so only the type and the breadth may decide the teams. */
static struct sparse_product arrange(struct job *job)
{
    const struct job_array *x = &job->inputs[SPARSE_DENSE];
    struct sparse_product product = {.job = job, .x = *x, .breadth = breadth_of(&x->view)};
    int size = clt__dtypes[x->dtype].size;
    if (product.breadth > 1 && x->view.axes[1].stride != 1)
        product.x = clt__job_copy(job, x, x->dtype);
    bool fits = local_bytes(size, product.breadth) <= job->target->device.local_memory;
    product.group = fits ? (int)smaller(group_size(job), GPU_GROUP) : 1;
    product.width = widest(&product);
    product.lane_bits = log2_up(smaller(product.breadth / product.width, WIDEST_TEAM));
    if (product.group > 1 && !is_aligned(&product.x, product.width))
        product.width = 1;
    return product;
}

struct sparse_kernel {
    struct job_kernel kernel;
    char defines[128];
};

static void choose_kernel(struct sparse_kernel *chosen, const struct sparse_product *product, bool fused)
{
    static const char *const files[2][2] = {{"sparse/vector_cpu.cl", "sparse/vector_gpu.cl"},
                                            {"sparse/matrix_cpu.cl", "sparse/matrix_gpu.cl"}};
    (void)snprintf(chosen->defines, sizeof chosen->defines,
                   "#define TILE %d\n#define SHORT_ROW %d\n#define FUSED %d\n#define RAGGED %d\n",
                   SPARSE_TILE, SHORT_SPARSE_ROW, fused, product->breadth % product->width != 0);
    chosen->kernel = (struct job_kernel){.file = files[product->breadth > 1][product->group > 1],
                                         .entry = "multiply",
                                         .dtype = product->x.dtype,
                                         .width = product->width,
                                         .group = product->group,
                                         .defines = chosen->defines,
                                         .epilogue = fused,
                                         .generic = !fused && product->width == 1,
                                         .idles_on_zeros = true};
}

/* Computes the rows of `count` tiles into `results`, or for NULL hands them to the epilogue. */
static void launch(struct sparse_product product, int32_t first_tile, int32_t count, struct buffer *results)
{
    struct job *job = product.job;
    struct sparse_kernel chosen;
    choose_kernel(&chosen, &product, !results);
    double terms = (double)clt__view_size(&job->inputs[SPARSE_DATA].view) * (double)product.breadth;
    if (results && product.width > 1 &&
        clt__stands_in(job, &chosen.kernel, (struct price){.steps = terms / STEP_TERMS})) {
        product.width = 1;
        choose_kernel(&chosen, &product, false);
    }

    int64_t run = larger(divide_up(count, 4 * cpu_workers(job)), SHORTEST_RUN / product.breadth);
    int64_t groups = product.group == 1
                         ? divide_up(count, run)
                         : count * divide_up(product.breadth, (int64_t)product.width << product.lane_bits);
    struct product_argument argument = {.x_offset = product.x.view.offset,
                                        .x_stride = product.x.view.axes[0].stride,
                                        .breadth = product.breadth,
                                        .first_tile = first_tile,
                                        .tile_count = count,
                                        .run = (int32_t)run,
                                        .lane_bits = product.lane_bits};
    struct argument arguments[] = {PASSES(struct product_argument, argument),
                                   READS(job->inputs[SPARSE_TILES].buffer),
                                   READS(job->inputs[SPARSE_INDPTR].buffer),
                                   READS(job->inputs[SPARSE_INDICES].buffer),
                                   READS(job->inputs[SPARSE_DATA].buffer),
                                   READS(product.x.buffer),
                                   READS(product.piece_sums ? product.piece_sums : product.x.buffer),
                                   WRITES(results)};
    clt__job_launch(job, &chosen.kernel, groups, COUNT_OF(arguments) - !results, arguments);
}

static void multiply(struct job *job)
{
    const struct tile_counts *counts = job->parameters;
    struct sparse_product product = arrange(job);
    if (counts->pieces) {
        struct buffer *sums =
            clt__job_scratch(job, counts->pieces * product.breadth * clt__dtypes[product.x.dtype].size);
        if (!sums)
            return;
        launch(product, counts->tiles, counts->pieces, sums);
        product.piece_sums = sums;
    }
    launch(product, 0, counts->tiles, job->output.buffer);
}

static void describe(const struct routine_call *call, struct text *text)
{
    clt__append(text, " of %" PRId64 " entries", clt__view_size(&call->inputs[SPARSE_DATA]));
}

const struct routine clt__sparse_product_routine = {
    .name = "sparse product", .run = multiply, .takes_epilogue = true, .describe = describe};
