/* What runs as one kernel, what moves between host and device, and what is never stored. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "scope/scope.h"

static bool is_fused(enum mode mode)
{
    return mode < MODE_CPU_UNFUSED;
}

static void assert_traffic(clt_scope *s, uint64_t uploads, uint64_t launches, uint64_t downloads)
{
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), uploads);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), launches);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);
}

TEST_ALL_MODES(ten_operations_make_one_upload_one_launch_and_one_download)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3), *y = x;
    for (int i = 0; i < 5; i++)
        y = clt_add(s, clt_multiply(s, y, x), x);
    assert_traffic(s, 0, 0, 0);
    for (int read = 0; read < 2; read++) {
        ASSERT_VALUES(s, y, 6, 126, 1092);
        assert_traffic(s, 1, is_fused(mode) ? 1 : 10, 1);
    }
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOAD_BYTES), 12);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOAD_BYTES), 12);
}

TEST_ALL_MODES(adding_a_host_tensor_to_a_device_tensor_uploads_only_the_host_one)
{
    clt_tensor *on_device = clt_arange(s, CLT_F32, 1, 4, 1);
    clt_eval(s, on_device);
    ck_assert_uint_eq(clt_residency(on_device), CLT_ON_DEVICE);
    ASSERT_VALUES(s, clt_add(s, on_device, VECTOR(s, CLT_F32, 10, 20, 30)), 11, 22, 33);
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), 1);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), 1);
}

TEST_ALL_MODES(chains_in_f64_take_one_launch_each)
{
    if (!has_dtype(s, CLT_F64))
        return;
    double a[37], b[37], product[37], root[37];
    for (int i = 0; i < 37; i++) {
        a[i] = 0.37 * (i - 18);
        b[i] = 1.0 / (i + 1);
        product[i] = (a[i] + b[i]) * a[i];
        root[i] = exp(sqrt(fabs(a[i])));
    }
    clt_tensor *x = clt_from_host(s, CLT_F64, CLT_DIMS(37), a),
               *y = clt_from_host(s, CLT_F64, CLT_DIMS(37), b);
    ASSERT_ARRAY(s, clt_multiply(s, clt_add(s, x, y), x), 0, 37, product);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), is_fused(mode) ? 1 : 2);
    ASSERT_ARRAY(s, clt_exp(s, clt_sqrt(s, clt_abs(s, x))), 1e-13, 37, root);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), is_fused(mode) ? 2 : 5);
}

TEST_ALL_MODES(a_sum_and_its_negative_share_a_launch)
{
    clt_tensor *sum = clt_add(s, VECTOR(s, CLT_F32, 1, 2, 3), VECTOR(s, CLT_F32, 10, 20, 30));
    clt_tensor *negative = clt_negative(s, sum);
    clt_eval_many(s, 2, (clt_tensor *[]){sum, negative});
    ASSERT_VALUES(s, sum, 11, 22, 33);
    ASSERT_VALUES(s, negative, -11, -22, -33);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), is_fused(mode) ? 1 : 2);
}

TEST_FUSED(a_product_and_a_sum_are_not_contracted)
{
    /* (1 + 2^-12)^2 = 1 + 2^-11 + 2^-24, whose last term only a fused multiply-add keeps. */
    clt_tensor *x = VECTOR(s, CLT_F32, 1 + 0x1p-12);
    ASSERT_VALUES(s, clt_add(s, clt_multiply(s, x, x), VECTOR(s, CLT_F32, -1)), 0x1p-11);
}

TEST_FUSED(views_of_a_pending_value_fuse)
{
    clt_tensor *x = clt_square(s, counting(s, CLT_I32, CLT_DIMS(3, 4), 0));
    clt_tensor *view = clt_slice(s, clt_flip(s, clt_matrix_transpose(s, x), CLT_DIMS(1)), 0, 1, CLT_NONE, 2);
    ASSERT_TENSOR(s, clt_negative(s, view), CLT_I32, CLT_DIMS(2, 3), -81, -25, -1, -121, -49, -9);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 1);
    ck_assert_uint_eq(clt_residency(x), 0);
}

TEST_FUSED(the_nearest_centroid_is_one_kernel_that_stores_only_its_result)
{
    enum {
        POINTS = 20000,
        CENTROIDS = 40,
        FEATURES = 8
    };
    clt_tensor *points = counting(s, CLT_F32, CLT_DIMS(POINTS, 1, FEATURES), 0);
    clt_tensor *centroids = clt_select(s, clt_slice(s, points, 0, 0, CLT_NONE, POINTS / CENTROIDS), 1, 0);
    clt_tensor *distances =
        clt_sum(s, clt_square(s, clt_subtract(s, points, centroids)), CLT_DIMS(-1), false);
    double *expected = malloc(POINTS * sizeof *expected);
    for (int i = 0; i < POINTS; i++)
        expected[i] = fmin(ceil((i - 250) / 500.0), CENTROIDS - 1); /* a tie goes to the first */
    ASSERT_ARRAY(s, clt_argmin(s, distances, CLT_DIMS(-1), false), 0, POINTS, expected);
    free(expected);
    if (!device_has(s, CLT_DEVICE_LARGEST_GROUP, USUAL_GROUP, "that the reduction is not split"))
        return;
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 1);
    ck_assert_uint_eq(clt_counter(s, CLT_WRITTEN_BYTES), POINTS * sizeof(int64_t));
}

TEST_SCOPE(explaining_runs_nothing_and_truncates_like_snprintf)
{
    clt_tensor *y = clt_sum(s, clt_square(s, VECTOR(s, CLT_F32, 1, 2)), CLT_ALL_AXES, false);
    char whole[4096], part[8];
    size_t length = clt_explain(s, y, whole, sizeof whole);
    ck_assert_uint_gt(length, sizeof part);
    ck_assert_uint_eq(strlen(whole), length);
    ck_assert_uint_eq(clt_explain(s, y, part, sizeof part), length);
    ck_assert_uint_eq(clt_explain(s, y, NULL, 0), length);
    ck_assert_mem_eq(part, whole, sizeof part - 1);
    ck_assert_int_eq(part[sizeof part - 1], '\0');
    assert_traffic(s, 0, 0, 0);
    ck_assert(clt_item(s, y) == 5);
}

static uint64_t programs_of(clt_scope *s)
{
    return context_of(s)->programs.made;
}

TEST_SCHEDULES(precompiling_builds_every_program_of_an_evaluation_and_computes_nothing)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(20, 20), 0), *identity = clt_eye(s, CLT_F32, 20, 20, 0);
    clt_tensor *sums = clt_cumulative_sum(s, clt_relu(s, clt_matmul(s, x, identity)), 1, false);
    clt_tensor *results[] = {clt_max(s, sums, CLT_ALL_AXES, false), clt_negative(s, x), x};
    clt_precompile(s, COUNT_OF(results), results);
    uint64_t programs = programs_of(s);
    ck_assert_uint_ge(programs, 4);
    ck_assert_uint_eq(clt_counter(s, CLT_WRITTEN_BYTES), 0);
    ck_assert_uint_eq(clt_residency(results[0]) | clt_residency(results[1]) | clt_residency(sums), 0);
    clt_eval_many(s, COUNT_OF(results), results);
    ck_assert_uint_eq(programs_of(s), programs);
    ASSERT_VALUES(s, results[0], 20 * 380 + 190);
}

TEST_SCOPE(an_explanation_names_each_stored_value_with_its_shape_and_call_and_a_product_with_its_sizes)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(30, 40), 0), *w = counting(s, CLT_F32, CLT_DIMS(40, 50), 0);
    char text[1024];
    clt_explain(s, clt_matmul(s, clt_tanh(s, x), w), text, sizeof text);
    const char *cut =
        strstr(text, "    stores tanh (30, 40) float32 from clt_tanh: hand-written kernels read it\n");
    ck_assert_msg(cut && strstr(cut, "kernel 2: matmul with m 30, k 40, n 50\n"), "%s", text);
}

TEST_ALL_MODES(a_long_f32_sum_keeps_its_accuracy_whole_and_by_columns)
{
    const int64_t count = 1 << 25;
    clt_tensor *tenths = clt_full(s, CLT_F32, CLT_DIMS(count), clt_float(s, 0.1));
    clt_eval(s, tenths);
    ASSERT_CLOSE(s, clt_sum(s, tenths, CLT_ALL_AXES, false), 1e-6, (double)count * 0.1F);
    for (int64_t columns = 2; columns <= 512; columns *= 256) {
        double expected[512];
        for (int i = 0; i < columns; i++)
            expected[i] = (double)count / (double)columns * 0.1F;
        clt_tensor *matrix = clt_reshape(s, tenths, CLT_DIMS(-1, columns));
        ASSERT_ARRAY(s, clt_sum(s, matrix, CLT_DIMS(0), false), 1e-6, (size_t)columns, expected);
    }
}

TEST_ALL_MODES(the_f16_mean_of_100000_ones_is_one)
{
    clt_tensor *ones = clt_ones(s, CLT_F16, CLT_DIMS(100000));
    clt_eval(s, ones);
    ASSERT_TENSOR(s, clt_mean(s, ones, CLT_ALL_AXES, false), CLT_F16, CLT_NO_DIMS, 1);
}

TEST_ALL_MODES(u8_times_a_weak_half_is_f32)
{
    clt_tensor *halves = clt_multiply(s, VECTOR(s, CLT_U8, 1, 2, 255), clt_float(s, 0.5));
    ASSERT_TENSOR(s, halves, CLT_F32, CLT_DIMS(3), 0.5, 1, 127.5);
}

/* More operands than any device takes as arguments. */
TEST_SCOPE(a_sum_of_500_stored_tensors_is_cut_before_the_argument_limit)
{
    clt_tensor *total = VECTOR(s, CLT_I32, 0, 0);
    for (int i = 1; i <= 500; i++)
        total = clt_add(s, total, VECTOR(s, CLT_I32, i, 1));
    ASSERT_VALUES(s, total, 125250, 500);
}

/* x + (layer_norm(x) @ w + b) for each row, in doubles. */
static void residual_block(double *x, int rows, int width, const double *w, const double *b)
{
    double normal[64];
    for (; rows--; x += width) {
        double mean = 0, variance = 0;
        for (int i = 0; i < width; i++)
            mean += x[i] / width;
        for (int i = 0; i < width; i++)
            variance += (x[i] - mean) * (x[i] - mean) / width;
        for (int i = 0; i < width; i++)
            normal[i] = (x[i] - mean) / sqrt(variance);
        for (int j = 0; j < width; j++) {
            x[j] += b[j];
            for (int i = 0; i < width; i++)
                x[j] += normal[i] * w[i * width + j];
        }
    }
}

static clt_tensor *on_host(clt_scope *s, clt_dims shape, int count, double *values, uint64_t seed)
{
    for (int i = 0; i < count; i++)
        values[i] = (double)random_between(&seed, -64, 64) / 256;
    return tensor_of(s, CLT_F32, shape, (size_t)count, values);
}

TEST_SCHEDULES(a_product_finishes_its_bias_and_residual_sum_and_on_a_gpu_normalizes_its_vector)
{
    enum {
        WIDTH = 48,
        BLOCKS = 4
    };
    /* Not CLBlast, which finishes nothing. */
    clt_scope *tiled = OPEN_SCOPE(mode, mode == MODE_GPU ? "matmul=gpu" : "matmul=cpu");
    for (int rows = 1; rows <= 5; rows += 4, s = tiled) {
        double x_values[5 * WIDTH], w_values[WIDTH * WIDTH], b_values[WIDTH];
        clt_tensor *x = on_host(s, CLT_DIMS(rows, WIDTH), rows * WIDTH, x_values, 1);
        clt_tensor *w = on_host(s, CLT_DIMS(WIDTH, WIDTH), WIDTH * WIDTH, w_values, 2);
        clt_tensor *b = on_host(s, CLT_DIMS(WIDTH), WIDTH, b_values, 3);
        uint64_t before = clt_counter(s, CLT_LAUNCHES);
        for (int block = 0; block < BLOCKS; block++) {
            clt_tensor *normal = clt_layer_norm(s, x, CLT_DIMS(-1), NULL, NULL, 0);
            x = clt_add(s, x, clt_add(s, clt_matmul(s, normal, w), b));
            residual_block(x_values, rows, WIDTH, w_values, b_values);
        }
        ASSERT_ARRAY_AT_SCALE(s, x, 1e-5, 1, (size_t)rows * WIDTH, x_values);
        ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES) - before,
                          mode == MODE_GPU && rows == 1 ? BLOCKS : 2 * BLOCKS);
    }
    close_scope(tiled);
}

TEST_SCHEDULES(writing_a_large_part_of_a_reduction_computes_it_once)
{
    clt_tensor *target = counting(s, CLT_I64, CLT_DIMS(2, 2), 0);
    clt_tensor *sums = clt_sum(s, counting(s, CLT_I64, CLT_DIMS(3, 20), 0), CLT_DIMS(1), false);
    clt_assign(s, clt_select(s, target, 0, 1), clt_slice(s, sums, 0, 1, 3, 1));
    uint64_t launches = clt_counter(s, CLT_LAUNCHES);
    ASSERT_VALUES(s, sums, 190, 590, 990);
    ASSERT_VALUES(s, target, 0, 1, 590, 990);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), launches);
}

TEST_SCHEDULES(columns_that_all_show_one_vector_reduce_alike)
{
    double values[40], expected[20];
    for (int i = 0; i < 40; i++)
        values[i] = i == 27 ? 100 : i;
    for (int i = 0; i < 20; i++)
        expected[i] = 27 + (780 - 27 + 100) + (20 * 780 + 40 * i);
    clt_tensor *same =
        clt_broadcast_to(s, tensor_of(s, CLT_I64, CLT_DIMS(40, 1), 40, values), CLT_DIMS(40, 20));
    clt_tensor *own = clt_sum(s, counting(s, CLT_I64, CLT_DIMS(40, 20), 0), CLT_DIMS(0), false);
    clt_tensor *shared =
        clt_add(s, clt_argmax(s, same, CLT_DIMS(0), false), clt_sum(s, same, CLT_DIMS(0), false));
    ASSERT_ARRAY(s, clt_add(s, shared, own), 0, 20, expected);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 1);
}

/* Large enough for a CPU to take rows side by side, with a short last strip and a short last vector. */
TEST_SCOPE(long_rows_keep_their_own_sums_and_first_maxima)
{
    enum {
        ROWS = 1031,
        LENGTH = 1029
    };
    float *values = malloc(sizeof(float) * ROWS * LENGTH);
    double expected[ROWS];
    uint64_t seed = 1;
    for (int row = 0; row < ROWS; row++) {
        float *line = values + row * LENGTH;
        int best = 0, sum = 0;
        for (int i = 0; i < LENGTH; i++) {
            line[i] = (float)random_between(&seed, 0, 500);
            sum += (int)line[i];
            best = line[i] > line[best] ? i : best;
        }
        expected[row] = sum - best;
    }
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(ROWS, LENGTH), values);
    ASSERT_ARRAY(s, clt_subtract(s, clt_sum(s, x, CLT_DIMS(1), false), clt_argmax(s, x, CLT_DIMS(1), false)),
                 0, ROWS, expected);
    free(values);
}

/* Sums of that many terms, whose rounding depends on their order. */
static const struct {
    int64_t rows, columns, terms;
} ranked[] = {{1, 5, 3}, {1, 100, 7}, {20, 50, 16}, {3, 4, 16}, {7, 9, 300}};

TEST_SCHEDULES(a_minimum_of_sums_equals_one_of_them_whenever_they_are_read)
{
    for (uint64_t turn = 0; turn < 4 * COUNT_OF(ranked); turn++) {
        clt_dims shape = CLT_DIMS(ranked[turn / 4].rows, ranked[turn / 4].columns, ranked[turn / 4].terms);
        clt_tensor *x = clt_random_uniform(s, 1, turn, CLT_F32, shape, 0, 1);
        clt_eval(s, x);
        clt_tensor *norms = clt_sqrt(s, clt_sum(s, clt_square(s, x), CLT_DIMS(2), false));
        clt_tensor *least = clt_min(s, norms, CLT_DIMS(1), true);
        if (turn % 2)
            clt_eval(s, least);
        clt_tensor *hits = clt_any(s, clt_equal(s, norms, least), CLT_DIMS(1), false);
        ASSERT_VALUES(s, clt_all(s, hits, CLT_ALL_AXES, false), 1);
    }
}
