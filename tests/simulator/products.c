/* The portable kernels of matrix products, at the edges of their tiles. */
#include "watch.h"

#include "../layer_model.h"
#include "routines/matmul/product.h"
#include "scope/record.h"
#include "scope/warm.h"

/* What a GPU's next product must do: take this one of its type's tiles, or split its inner axis. */
static int forced_tile = -1;
static bool forced_split;
static struct tiles offered;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(clt__choose_tile) __real_clt__choose_tile, __wrap_clt__choose_tile;

const struct tile *__wrap_clt__choose_tile(const struct product *product, struct tiles tiles,
                                           int64_t local_memory, const struct tile *refused, struct cut *cut)
{
    offered = tiles;
    if (forced_tile >= 0)
        tiles = (struct tiles){1, &tiles.at[forced_tile]};
    const struct tile *tile = __real_clt__choose_tile(product, tiles, local_memory, refused, cut);
    if (forced_split)
        cut->depth = tile->k;
    return tile;
}
// NOLINTEND(bugprone-reserved-identifier)

/* Each line of the storage is a row, or with `transposed` a column. */
static struct matrix laid_out(int64_t rows, int64_t columns, bool transposed)
{
    return transposed ? (struct matrix){rows, columns, 1, rows, 0} : DENSE(rows, columns);
}

static double *product_of(struct matrix a, struct matrix b, double plus)
{
    double *expected = room_for(a.rows * b.columns);
    for (int64_t i = 0; i < a.rows * b.columns; i++) {
        expected[i] = plus;
        for (int64_t k = 0; k < a.columns; k++)
            expected[i] += element_at(a, i / b.columns, k) * element_at(b, k, i % b.columns);
    }
    return expected;
}

/* The bits of `variant` transpose A, transpose B, and add an epilogue. */
static void check_product(clt_scope *s, clt_dtype dtype, int64_t m, int64_t n, int64_t k, int variant)
{
    struct matrix a = laid_out(m, k, variant & 1), b = laid_out(k, n, variant & 2);
    clt_tensor *c = clt_matmul(s, matrix_of(s, dtype, a), matrix_of(s, dtype, b));
    ASSERT_RESULT(s, variant & 4 ? clt_add(s, c, clt_int(s, 1)) : c, product_of(a, b, !!(variant & 4)));
}

TEST_TUNED(products_in_each_layout_and_type)
{
    for (int variant = 0; variant<8; variant += test_scale()> 1 ? 1 : 7) {
        FOR_SIZES_AROUND(k, 16)
        check_product(s, CLT_F32, k - 4, k, k, variant);
        check_product(s, CLT_F32, 12, 24, 20, variant);
    }
    check_product(s, CLT_F16, 7, 17, 9, 0);
    ASSERT_LAUNCHED(pose.gpu ? "multiply of matmul/gpu.cl" : "multiply of matmul/cpu.cl");
    check_product(s, CLT_C64, 7, 9, 5, 0);
    ASSERT_LAUNCHED("expand");
}

static void check_gpu_tiles(clt_scope *s, struct pose pose, clt_dtype dtype)
{
    check_product(s, dtype, 9, 9, 9, 0);
    struct tiles tiles = offered;
    for (forced_tile = test_scale() > 1 ? 0 : tiles.count - 1; forced_tile < tiles.count; forced_tile++) {
        const struct tile *tile = &tiles.at[forced_tile];
        if (tile->group > pose.largest_group || tile->local_bytes > pose.local_memory)
            continue;
        FOR_SIZES_AROUND(past, 0)
        check_product(s, dtype, tile->m + past, tile->n + past, tile->k + past, forced_tile);
        ASSERT_LAUNCHED("multiply of matmul/gpu.cl");
    }
    forced_tile = -1;
}

TEST_TUNED(products_of_each_tile)
{
    if (pose.gpu) {
        check_gpu_tiles(s, pose, CLT_F32);
        check_gpu_tiles(s, pose, CLT_F64);
        return;
    }
    FOR_SIZES_AROUND(past, 0)
    {
        check_product(s, CLT_F32, 6 + past, 2 * 112 + past, 8, 0); /* the panels, on each core */
        check_product(s, CLT_F64, 6 + past, 8 + past, 512 + past, 2);
    }
}

TEST_TUNED(products_that_split_their_inner_axis)
{
    SKIP_UNLESS(pose.gpu || test_scale() > 1,
                "a CPU splits only what takes the simulator long: set TEST_SCALE");
    forced_split = true;
    FOR_SIZES_AROUND(k, pose.gpu ? 32 : 8192)
    check_product(s, CLT_F32, 2, 3, k + 1, 4);
    forced_split = false;
    ASSERT_LAUNCHED("finish");
}

TEST_TUNED(products_that_convert_and_scale)
{
    FOR_SIZES_AROUND(k, 16)
    {
        struct matrix a = DENSE(9, k), b = laid_out(k, 13, true);
        clt_tensor *x = matrix_of(s, CLT_F32, a), *w = clt_matrix_transpose(s, matrix_of(s, CLT_I8, b));
        ASSERT_RESULT(s, clt_scaled_linear(s, x, w, clt_ones(s, CLT_F32, CLT_DIMS(13, k)), NULL),
                      product_of(a, b, 0));
        ASSERT_RESULT(s,
                      clt_matmul(s, matrix_of(s, CLT_F16, laid_out(9, k, false)), matrix_of(s, CLT_F32, b)),
                      product_of(a, b, 0));
    }
    ASSERT_LAUNCHED(pose.gpu ? "multiply of matmul/gpu.cl" : "multiply of matmul/cpu.cl");
}

/* Windows as small as these are copied, unless a back end is named. */
TEST_TUNED(products_of_windows)
{
    const struct layer_axis rows = {4, 3, .before = 1, .after = 1},
                            columns = {7, 2, 2, .before = 1, .after = 1};
    struct settings *settings = (struct settings *)clt__settings(s);
    settings->matmul = pose.gpu ? "gpu" : "cpu";
    for (int last = 0; last < 2; last++) {
        ASSERT_LAYER(
            s, (struct layer_case){CONV, CLT_F32, 2, {rows, columns}, 2, 1, 4, 9, .channels_last = last});
        ASSERT_LAUNCHED(pose.gpu ? "multiply of matmul/gpu.cl" : "multiply of matmul/cpu.cl");
    }
    for (int channels = 3; channels <= 4; channels++)
        ASSERT_LAYER(s, (struct layer_case){CONV,
                                            CLT_F32,
                                            2,
                                            {rows, columns},
                                            2,
                                            1,
                                            channels,
                                            9,
                                            .channels_last = true,
                                            .pulls_back = true});
    settings->matmul = NULL;
}

/* The rows fill no whole number of strips. */
TEST_TUNED(depthwise_convolutions)
{
    const struct layer_axis rows = {5, 3, .before = 1, .after = 1},
                            columns = {7, 2, 2, .before = 1, .after = 1};
    struct settings *settings = (struct settings *)clt__settings(s);
    settings->matmul = pose.gpu ? "gpu" : "cpu";
    ASSERT_LAYER(s, (struct layer_case){CONV, CLT_F32, 2, {columns, rows}, 2, 3, 1, 1, .has_bias = true});
    ASSERT_LAUNCHED("convolve of depthwise.cl");
    ASSERT_LAYER(s,
                 (struct layer_case){
                     CONV, CLT_F32, 2, {rows, rows}, 2, 8, 1, 1, .channels_last = true, .pulls_back = true});
    ASSERT_LAUNCHED("correlate of depthwise.cl");
    settings->matmul = NULL;
}

TEST_TUNED(stand_ins_for_products)
{
    clt__set_warming(s, true);
    check_product(s, CLT_F32, 33, 35, 17, 3);
    check_product(s, CLT_F16, 7, 17, 9, 0);
    ASSERT_LAUNCHED("join_parts");
}

/* Only the tensor cores' back ends align their operands, but the kernel is portable. */
static void align_and_multiply(struct job *job)
{
    struct product product = {.job = job,
                              .result_dtype = job->output.dtype,
                              .dtype = job->output.dtype,
                              .a = clt__factor_of(&job->inputs[0]),
                              .b = clt__factor_of(&job->inputs[1]),
                              .k = (int)job->inputs[0].view.axes[3].size,
                              .batch_sizes = {1, 1}};
    clt__align_factor(&product, &product.a, true);
    clt__align_factor(&product, &product.b, false);
    (job->target->gpu_schedule ? clt__multiply_on_gpu : clt__multiply_on_cpu)(&product);
}

TEST_TUNED(products_of_aligned_copies)
{
    static const struct routine routine = {"product", align_and_multiply, .takes_epilogue = true};
    FOR_SIZES_AROUND(side, 8)
    {
        struct matrix a = {side, side, side + 1, 1, 1}, b = DENSE(side, side);
        clt_tensor *inputs[] = {matrix_of(s, CLT_F16, a), clt_matrix_transpose(s, matrix_of(s, CLT_F16, b))};
        for (int i = 0; i < 2; i++)
            inputs[i] = clt_expand_dims(s, inputs[i], CLT_DIMS(0, 1));
        ASSERT_RESULT(s, clt__routine(s, &routine, CLT_F16, CLT_DIMS(side, side), 2, inputs, NULL, 0),
                      product_of(a, b, 0));
    }
    ASSERT_LAUNCHED("align");
}
