/* Each form of kernel and each routine on a poor device, with the widest types that it has, which press
 * hardest on its limits. The shim enforces those. docs/development.md tells how to run the other suites
 * there. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

#include "attention_model.h"
#include "base/text.h"
#include "cache/disk.h"
#include "device/devices.h"
#include "layer_model.h"
#include "scope/warm.h"
#include "sparse_model.h"
#include "spectra.h"
#include "staircase.h"

#define ASSERT_EACH(s, tensor, tolerance, formula)          \
    do {                                                    \
        clt_tensor *x_ = tensor;                            \
        ASSERT_OK(s);                                       \
        size_t count_ = (size_t)clt_size_of(x_);            \
        double *expected_ = calloc(count_, sizeof(double)); \
        for (int64_t i = 0; i < (int64_t)count_; i++)       \
            expected_[i] = (double)(formula);               \
        ASSERT_ARRAY(s, x_, tolerance, count_, expected_);  \
        free(expected_);                                    \
    } while (0)

/* A test on both schedules, with what the log must show on each. */
#define POOR_TEST(name, on_cpu, on_gpu) POOR_TEST_IN(name, true, on_cpu, on_gpu)

/* A routine's shape for a CPU has no groups and no local memory to be short of, so it waits for TEST_SCALE.
 */
#define POOR_ROUTINE_TEST(name, on_cpu, on_gpu) POOR_TEST_IN(name, test_scale() > 1, on_cpu, on_gpu)

#define POOR_TEST_IN(name, both, on_cpu, on_gpu)               \
    static void name##_work(clt_scope *s);                     \
    TEST_LOOP(name, (both) ? 2 : 1)                            \
    {                                                          \
        clt_scope *s = open_poor(_i ? MODE_CPU : MODE_GPU, 0); \
        name##_work(s);                                        \
        close_poor(s, (const char *[]){on_gpu, on_cpu}[_i]);   \
    }                                                          \
    static void name##_work(clt_scope *s)

static struct text log_text;

static void keep_line(void *user UNUSED, const char *line)
{
    clt__append(&log_text, "%s\n", line);
}

static clt_scope *open_poor(enum mode mode, size_t largest_kernel_group)
{
    struct pose pose = shim_poor_device;
    pose.largest_kernel_group = largest_kernel_group;
    pose.remembers = true;
    take_pose(pose);
    clt_scope *s = OPEN_SCOPE(mode, "log=1", "cache_dir=");
    clt__text_free(&log_text);
    clt_log_to(s, keep_line, NULL);
    return s;
}

/* `wanted` has parts of the log, with semicolons between. */
static void close_poor(clt_scope *s, const char *wanted)
{
    close_scope(s);
    const char *complaint = shim_complaint();
    ck_assert_msg(!complaint, "%s", complaint);
    for (size_t length; (length = strcspn(wanted, ";")); wanted += length + (wanted[length] == ';'))
        ck_assert_msg(memmem(log_text.data, log_text.length, wanted, length), "no \"%.*s\" in:\n%.2000s",
                      (int)length, wanted, log_text.data);
    clt__text_free(&log_text);
}

static clt_tensor *ramp_of(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    size_t count = (size_t)clt_size_of(clt_zeros(s, dtype, shape)) * (dtype == CLT_C64 ? 2 : 1);
    double *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = ramp((int64_t)i);
    clt_tensor *x = tensor_of(s, dtype, shape, count, values);
    free(values);
    return x;
}

/* The ramp repeats after 17 elements, which add up to 136. */
static double sum_of_ramp(int64_t first, int64_t count, int64_t step)
{
    int64_t periods = count / 17;
    double sum = 136 * (double)periods;
    for (int64_t i = 0; i < count % 17; i++)
        sum += ramp(first + i * step);
    return sum;
}

POOR_TEST(functions_need_no_double_and_no_exact_division, "launch map", "launch map")
{
    clt_tensor *x = clt_linspace(s, CLT_F32, 1, 2, 101, true);
    clt_tensor *y = clt_divide(s, clt_add(s, clt_exp(s, x), clt_log(s, x)), clt_sqrt(s, x));
    y = clt_add(s, y, clt_multiply(s, clt_sin(s, x), clt_tanh(s, x)));
    double at;
    ASSERT_EACH(s, y, 2e-6, (at = 1 + (double)i / 100, (exp(at) + log(at)) / sqrt(at) + sin(at) * tanh(at)));
}

POOR_TEST(gradients_need_no_double, "chain", "chain")
{
    clt_tensor *x = ramp_of(s, CLT_F32, CLT_DIMS(5000)), *gradient;
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_gradients(s, tape, clt_log1p(s, clt_slice(s, x, 0, 1, CLT_NONE, 2)), clt_float(s, 3), &gradient);
    ASSERT_EACH(s, gradient, 1e-6, i % 2 ? 3 / (1 + ramp(i)) : 0);
}

POOR_TEST(tiles_fit_local_memory, "launch tiled map", "launch tiled map")
{
    clt_tensor *a = ramp_of(s, CLT_I64, CLT_DIMS(70, 67)), *b = ramp_of(s, CLT_I64, CLT_DIMS(70, 67));
    ASSERT_EACH(s, clt_add(s, clt_matrix_transpose(s, a), clt_matrix_transpose(s, b)), 0,
                2 * ramp(i % 70 * 67 + i / 70));
}

POOR_TEST(reductions_fit_small_groups, "inner reduce;split outer reduce;launch row",
          "inner reduce;split outer reduce;launch row")
{
    clt_tensor *wide = ramp_of(s, CLT_I64, CLT_DIMS(5, 3003)),
               *tall = ramp_of(s, CLT_I64, CLT_DIMS(20011, 35));
    /* 16 is element 10 of the ramp. */
    ASSERT_EACH(s, clt_argmax(s, wide, CLT_DIMS(1), false), 0, ((10 - i * 3003) % 17 + 17) % 17);
    ASSERT_EACH(s, clt_sum(s, tall, CLT_DIMS(0), false), 0, sum_of_ramp(i, 20011, 35));
    ASSERT_EACH(s, clt_subtract(s, wide, clt_sum(s, wide, CLT_DIMS(1), true)), 0,
                ramp(i) - sum_of_ramp(i / 3003 * 3003, 3003, 1));
}

POOR_TEST(joins_and_pads_fit_the_arguments, "guard", "guard")
{
    clt_tensor *pieces[40];
    for (int i = 0; i < COUNT_OF(pieces); i++)
        pieces[i] = counting(s, CLT_I64, CLT_DIMS(70), 70 * i);
    clt_tensor *joined = clt_concat(s, COUNT_OF(pieces), pieces, 0);
    ASSERT_EACH(s, clt_pad(s, joined, CLT_DIMS(2), CLT_DIMS(3), CLT_PAD_WRAP, NULL), 0, (i + 2798) % 2800);
}

POOR_TEST(writes_in_place_and_restores_fit_small_groups, "launch row;cut at restore",
          "launch row;cut at restore")
{
    clt_tensor *x = ramp_of(s, CLT_I64, CLT_DIMS(40, 1003)), *before = clt_negative(s, x);
    clt_tensor *top = clt_slice(s, x, 0, 0, 3, 1), *other = ramp_of(s, CLT_I64, CLT_DIMS(3, 1003));
    clt_assign(s, top, clt_add(s, top, clt_max(s, other, CLT_DIMS(1), true)));
    ASSERT_EACH(s, before, 0, -ramp(i));
    ASSERT_EACH(s, x, 0, ramp(i) + (i < 3009 ? 16 : 0));
}

POOR_ROUTINE_TEST(scans_fit_local_memory, "total_lines;scan_lines",
                  "scan_short_rows;total_tiles;scan_tiles;scan_short_lines;total_lines;scan_lines")
{
    clt_tensor *x = ramp_of(s, CLT_I64, CLT_DIMS(60000));
    ASSERT_EACH(s, clt_cumulative_sum(s, x, 0, false), 0, sum_of_ramp(0, i + 1, 1));
    for (int64_t width = 3; width < 60000; width *= 5000)
        ASSERT_EACH(s, clt_cumulative_sum(s, clt_reshape(s, x, CLT_DIMS(-1, width)), 0, false), 0,
                    sum_of_ramp(i % width, i / width + 1, width));
}

POOR_ROUTINE_TEST(sorts_fit_local_memory, "sort_tiny_rows;sort_rows;move_chunks",
                  "sort_tiny_rows;sort_rows;move_chunks")
{
    /* Value v is at 7 v in each 17 elements. */
    for (int64_t periods = 1; periods <= 4096; periods *= 16)
        ASSERT_EACH(s, clt_argsort(s, ramp_of(s, CLT_I64, CLT_DIMS(17 * periods)), 0, false), 0,
                    i / periods * 7 % 17 + i % periods * 17); /* NOLINT(bugprone-integer-division) */
}

POOR_ROUTINE_TEST(counting_and_searching_fit_local_memory,
                  "count_true;list_true;count_alone;launch search;add_in_order",
                  "count_true;list_true;count_in_group;count_everywhere;launch search;add_in_group")
{
    clt_tensor *x = ramp_of(s, CLT_I64, CLT_DIMS(1700));
    ASSERT_EACH(s, clt_nonzero(s, x), 0, i + 1 + i / 16); /* NOLINT(bugprone-integer-division) */
    ASSERT_EACH(s, clt_bincount(s, x, NULL, 0), 0, 100);
    ASSERT_EACH(s, clt_bincount(s, x, NULL, 5000), 0, i < 17 ? 100 : 0);
    ASSERT_EACH(s, clt_searchsorted(s, counting(s, CLT_I64, CLT_DIMS(20), 0), x, CLT_SIDE_RIGHT, NULL), 0,
                ramp(i) + 1);
    ASSERT_EACH(s, clt_bincount(s, x, ramp_of(s, CLT_F32, CLT_DIMS(1700)), 0), 0, 100 * i);
}

POOR_ROUTINE_TEST(sparse_products_fit_local_memory, "vector_cpu;matrix_cpu", "vector_gpu;matrix_gpu")
{
    const struct band *bands = BANDS({300, 7}, {1, 3000}, {2, 500});
    ASSERT_SPARSE_PRODUCT(s, CLT_I64, bands, 0, DENSE_ROWS, 0);
    ASSERT_SPARSE_PRODUCT(s, CLT_I64, bands, 6, DENSE_ROWS, 0);
}

POOR_ROUTINE_TEST(attention_fits_local_memory, "tiles_cpu;gradient_cpu;rows_cpu",
                  "tiles_gpu;gradient_gpu;rows_gpu")
{
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 1, 70, 100, 64, 64, .causal = true, .seeds = SEEDED_RESULT);
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 1, 1, 100, 64, 64, .has_lengths = true);
}

TEST(large_integers_are_compared_and_centred_with_no_double)
{
    clt_scope *s = open_poor(MODE_DEFAULT, 0);
    clt_tensor *t = counting(s, CLT_I64, CLT_DIMS(60), 1.7e9),
               *edges = VECTOR(s, CLT_F32, 1.7e9, 1.7e9 + 128);
    ASSERT_CLOSE(s, clt_var(s, t, CLT_ALL_AXES, 1, false), 1e-6, 305);
    ASSERT_EACH(s, clt_greater(s, t, clt_float(s, 1.7e9 + 9.5)), 0, i > 9);
    ASSERT_EACH(s, clt_isin(s, t, edges, false), 0, i == 0);
    ASSERT_VALUES(s, clt_searchsorted(s, t, edges, CLT_SIDE_RIGHT, NULL), 1, 60);
    ASSERT_EACH(s, clt_interp(s, t, edges, VECTOR(s, CLT_F32, 0, 128)), 1e-6, i);
    close_poor(s, "");
}

TEST(a_draw_may_be_a_tensor)
{
    clt_scope *s = open_poor(MODE_GPU, 0);
    ASSERT_VALUES(s,
                  clt_random_bits_at(s, 0, clt_sum(s, VECTOR(s, CLT_I32, 1, -1), CLT_ALL_AXES, false),
                                     CLT_U32, CLT_DIMS(2)),
                  0x6627e8d5, 0xe169c58d);
    close_poor(s, "");
}

POOR_TEST(scatters_need_no_double_and_fit_local_memory, "put_in_order;add_in_order;sum_rows;list_bins",
          "settle_claims;add_in_group;add_large_terms;sum_rows;list_bins")
{
    clt_tensor *by = ramp_of(s, CLT_I64, CLT_DIMS(1700)), *values = ramp_of(s, CLT_F32, CLT_DIMS(1700));
    /* The most places that local memory holds, and one more. */
    for (int64_t places = 1008; places <= 1009; places++)
        ASSERT_EACH(s, clt_bincount(s, by, values, places), 0, i < 17 ? 100 * i : 0);
    clt_tensor *x = ramp_of(s, CLT_F32, CLT_DIMS(17));
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values);
    ASSERT_EACH(s, x, 0, i);
    ASSERT_EACH(s, clt_histogram(s, values, x, values), 0, 100 * (i < 15 ? i : 31));
    x = ramp_of(s, CLT_F32, CLT_DIMS(17, 17));
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), ramp_of(s, CLT_F32, CLT_DIMS(1700, 17)));
    ASSERT_EACH(s, x, 0, 101 * ramp(i));
}

static void check_product(clt_scope *s, int64_t m, int64_t k, int64_t n)
{
    clt_tensor *product =
        clt_matmul(s, ramp_of(s, CLT_F32, CLT_DIMS(m, k)), ramp_of(s, CLT_F32, CLT_DIMS(k, n)));
    double *expected = calloc((size_t)(m * n), sizeof *expected);
    for (int64_t i = 0; i < m * n; i++)
        for (int64_t j = 0; j < k; j++)
            expected[i] += ramp(i / n * k + j) * ramp(j * n + i % n);
    ASSERT_ARRAY(s, product, 0, (size_t)(m * n), expected);
    free(expected);
}

POOR_TEST(products_choose_tiles_that_fit,
          device_has(s, CLT_DEVICE_COMPUTE_UNITS, 2, "a split") ? "matmul/cpu.cl;matmul/finish.cl"
                                                                : "matmul/cpu.cl",
          "matmul/gpu.cl;matmul/finish.cl")
{
    check_product(s, 130, 33, 257);
    check_product(s, 9, 9001, 9);
}

POOR_ROUTINE_TEST(stand_ins_need_no_double_and_fit_local_memory,
                  "total_lines;take_sorted;add_runs;join_parts", "scan_tiles;take_sorted;add_runs;join_parts")
{
    clt__set_warming(s, true);
    ASSERT_EACH(s, clt_cumulative_sum(s, ramp_of(s, CLT_F32, CLT_DIMS(20000)), 0, false), 0,
                sum_of_ramp(0, i + 1, 1));
    clt_tensor *by = ramp_of(s, CLT_I64, CLT_DIMS(1700)), *x = ramp_of(s, CLT_F32, CLT_DIMS(17, 17));
    ASSERT_EACH(s, clt_sort(s, ramp_of(s, CLT_F16, CLT_DIMS(1700)), 0, false), 0, floor((double)i / 100));
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), ramp_of(s, CLT_F32, CLT_DIMS(1700, 17)));
    ASSERT_EACH(s, x, 0, 101 * ramp(i));
    check_product(s, 9, 9001, 9);
}

/* On generic kernels, or the work between the factorizations would take most of the time. */
TEST(factorizations_fit_small_groups_and_little_local_memory)
{
    take_pose(shim_poor_device);
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "log=1", "cache_dir=", "compile=never");
    clt__text_free(&log_text);
    clt_log_to(s, keep_line, NULL);
    for (int64_t n = 25; n <= 70; n += 45) {
        check_eliminations(s, CLT_F32, 2, n);
        check_spectra(s, CLT_F32, 2, n);
    }
    close_poor(s, "small_lu.cl;small_jacobi.cl;linalg/cholesky.cl;swap_rows;householder.cl;condense.cl");
}

TEST(a_product_takes_fewer_cores_if_no_buffer_holds_the_scratch_of_all)
{
    take_pose((struct pose){.largest_buffer = 2 << 20});
    clt_scope *s = OPEN_SCOPE(MODE_CPU, "matmul=cpu");
    check_product(s, 1032, 20, 200);
    close_poor(s, "");
}

TEST(work_after_a_product_is_fused_if_no_buffer_holds_the_product)
{
    take_pose((struct pose){.largest_buffer = 3 << 20});
    clt_scope *s = OPEN_SCOPE(MODE_CPU, "compile=never");
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(16384, 8), 0);
    clt_tensor *w = clt_permute_dims(s, counting(s, CLT_F32, CLT_DIMS(64, 8), 0), CLT_ALL_AXES);
    clt_tensor *y = clt_equal(s, clt_matmul(s, x, w), clt_float(s, 140));
    clt_eval(s, y);
    ASSERT_OK(s);
    ck_assert(clt_item(s, clt_select(s, clt_select(s, y, 0, 0), 0, 0)) == 1);
    close_poor(s, "");
}

POOR_ROUTINE_TEST(convolutions_and_pools, "matmul;reduce [guard", "matmul;reduce [guard")
{
    const struct layer_axis axis = {9, 3, 2, .before = 1, .after = 1};
    ASSERT_LAYER(s, (struct layer_case){CONV, CLT_F32, 2, {axis, axis}, 2, 1, 16, 16, .channels_last = true});
    ASSERT_LAYER(
        s, (struct layer_case){AVG_POOL, CLT_F32, 2, {axis, axis}, 2, 3, 1, 1, .exclude_padding = true});
}

/* Both are just large enough for their routines. The input is a constant, which spares its gradient's
 * programs. */
POOR_ROUTINE_TEST(gradients_of_weights, "correlation;correlate of depthwise.cl",
                  "correlation;correlate of depthwise.cl")
{
    clt_tensor *x = clt_ones(s, CLT_F32, CLT_DIMS(8, 34, 34, 16)), *gradient = NULL;
    for (int groups = 1; groups <= 16; groups += 15) {
        clt_tensor *w = clt_ones(s, CLT_F32, CLT_DIMS(16, 16 / groups, 3, 3));
        clt_tape *tape = clt_begin_tape(s, 1, &w);
        clt_tensor *y = clt_conv(s, x, w, NULL, &(clt_conv_options){.groups = groups, .channels_last = true});
        clt_gradients(s, tape, y, clt_float(s, 1), &gradient);
        double expected[16 * 16 * 9];
        for (int i = 0; i < COUNT_OF(expected); i++)
            expected[i] = 8 * 32 * 32;
        ASSERT_ARRAY(s, gradient, 0, (size_t)clt_size_of(w), expected);
    }
}

/* The rows of 1,024 just fit a group. */
POOR_ROUTINE_TEST(fourier_transforms, "transform_pass", "transform_rows;VkFFT_main;transform_pass")
{
    ASSERT_TRANSFORM(s, FFT, 1024, .outer = 2);
    ASSERT_TRANSFORM(s, RFFT, 8192);
    ASSERT_TRANSFORM(s, IFFT, 37);
}

TEST(memory_that_the_driver_cannot_use_in_place_is_copied)
{
    static float lent[1 << 15] = {1, 2, 3};
    take_pose((struct pose){.unusable_memory = lent});
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    clt_tensor *x =
        clt_wrap_host(s, CLT_F32, CLT_DIMS(COUNT_OF(lent)), CLT_NO_DIMS, lent, CLT_READ_WRITE, NULL, NULL);
    clt_assign(s, x, clt_add(s, x, x));
    ck_assert_int_eq(clt_sync(s, x), CLT_OK);
    ck_assert_float_eq(lent[2], 6);
    close_poor(s, "");
}

TEST(more_operands_than_the_arguments_hold_take_a_buffer_and_further_kernels)
{
    clt_scope *s = open_poor(MODE_DEFAULT, 0);
    clt_tensor *sum = clt_zeros(s, CLT_I32, CLT_DIMS(5));
    for (int i = 0; i < 120; i++)
        sum = clt_add(s, sum, counting(s, CLT_I32, CLT_DIMS(5), i));
    ASSERT_EACH(s, sum, 0, 119 * 60 + 120 * i);
    ck_assert_uint_gt(clt_counter(s, CLT_UPLOADS), 120);
    close_poor(s, "general layout");
}

TEST(eight_results_of_one_size_are_evaluated_with_256_bytes_of_arguments)
{
    take_pose((struct pose){.argument_bytes = 256});
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    clt_tensor *results[8];
    for (int k = 0; k < COUNT_OF(results); k++)
        results[k] = clt_add(s, counting(s, CLT_I32, CLT_DIMS(5), k), counting(s, CLT_I32, CLT_DIMS(5), 0));
    clt_eval_many(s, COUNT_OF(results), results);
    for (int k = 0; k < COUNT_OF(results); k++)
        ASSERT_EACH(s, results[k], 0, 2 * i + k);
    ASSERT_EACH(s, clt_stack(s, COUNT_OF(results), results, 1), 0, 2 * (i >> 3) + i % 8);
    close_poor(s, "");
}

TEST(a_kernel_that_cannot_run_the_devices_largest_group_gets_smaller_ones)
{
    clt_scope *s = open_poor(MODE_GPU, 32);
    clt_tensor *x = ramp_of(s, CLT_I64, CLT_DIMS(5, 3003));
    ASSERT_EACH(s, clt_argmax(s, x, CLT_DIMS(1), false), 0, ((10 - i * 3003) % 17 + 17) % 17);
    ASSERT_EACH(s, clt_cumulative_sum(s, x, 1, false), 0, sum_of_ramp(i / 3003 * 3003, i % 3003 + 1, 1));
    close_poor(s, "teams of 32;scan_lines");
}

TEST(what_the_device_lacks_is_a_clear_error)
{
    clt_scope *s = open_poor(MODE_DEFAULT, 0);
    clt_astype(s, clt_float(s, 1), CLT_F64);
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "the device has no fp64");
    clt_scope *wide = clt_open((const char *[]){"default_float=f64", NULL});
    ck_assert_int_eq(clt_error(wide), CLT_UNSUPPORTED_ERROR);
    clt_close(wide);
    clt_tensor *large = clt_arange_int(s, CLT_I64, 0, 17 << 20, 1);
    clt_eval(s, large);
    ASSERT_ERROR(s, CLT_MEMORY_ERROR, "does not fit the device's largest buffer, 134217728 bytes");
    clt_eval(s, clt_any(s, clt_zeros(s, CLT_BOOL, CLT_DIMS(INT64_C(1) << 60)), CLT_ALL_AXES, false));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "over 1.15e+18 elements, and the limit is 2^56");
    /* It need not be stored to be used. */
    ASSERT_VALUES(s, clt_max(s, large, CLT_ALL_AXES, false), (17 << 20) - 1);
    close_poor(s, "");
}

TEST(a_device_that_is_too_old_or_rounds_to_zero_is_found_unfit)
{
    struct clt_device device = *clt_device_at(0);
    ck_assert_ptr_null(device.unfit);
    shim_pose.too_old = true;
    clt__describe_device(&device);
    shim_pose.too_old = false;
    ck_assert_str_eq(device.unfit, "it is older than OpenCL 1.2");
    shim_pose.rounds_to_zero = true;
    clt__describe_device(&device);
    shim_pose.rounds_to_zero = false;
    ck_assert_ptr_nonnull(strstr(device.unfit, "do not round to the nearest"));
}

TEST(with_no_binaries_each_context_compiles_and_the_cache_stays_empty)
{
    close_poor(open_poor(MODE_DEFAULT, 0), "");
    struct path cache = scratch_path("cache");
    char setting[sizeof cache.text + 16];
    snprintf(setting, sizeof setting, "cache_dir=%s", cache.text);
    for (int turn = 0; turn < 2; turn++) {
        clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, setting);
        ASSERT_VALUES(s, clt_negative(s, VECTOR(s, CLT_I32, 1, 2)), -1, -2);
        ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1);
        close_scope(s);
    }
    size_t count;
    free(clt__disk_list(cache.text, DISK_OWN, &count));
    ck_assert_uint_eq(count, 0);
}

TEST_LOOP(generic_kernels_fit_the_arguments_and_need_no_double, 2)
{
    setenv("CLTENSOR_COMPILE", "never", 1);
    clt_scope *s = open_poor(_i ? MODE_CPU : MODE_GPU, 0);
    unsetenv("CLTENSOR_COMPILE");
    clt_tensor *x = clt_astype(s, ramp_of(s, CLT_I64, CLT_DIMS(3, 5000)), CLT_F32);
    ASSERT_EACH(s, clt_sum(s, x, CLT_DIMS(1), false), 0, sum_of_ramp(5000 * i, 5000, 1));
    close_poor(s, "launch map of generic;launch reduce of generic");
}

TEST(a_step_of_many_parameters_fits_the_arguments)
{
    clt_scope *s = open_poor(MODE_GPU, 0);
    clt_tensor *parameters[9];
    for (int i = 0; i < 9; i++)
        parameters[i] = ramp_of(s, CLT_F32, CLT_DIMS(3000));
    clt_optimizer *optimizer =
        clt_sgd(s, 9, parameters, &(clt_sgd_options){.momentum = 0.5, .max_grad_norm = 1e6});
    clt_optimizer_step(s, optimizer, 9, parameters, clt_int(s, 3));
    clt_optimizer_release(optimizer);
    ASSERT_EACH(s, parameters[8], 0, -2 * ramp(i));
    close_poor(s, "launch sum_squares;launch update");
}

/* It flushes subnormals, so the host's loops would round otherwise. */
TEST(the_host_leaves_it_float_arithmetic_on_small_arrays)
{
    setenv("CLTENSOR_SMALL_WORK", "host", 1);
    clt_scope *s = open_poor(MODE_DEFAULT, 0);
    unsetenv("CLTENSOR_SMALL_WORK");
    clt_tensor *integers = ramp_of(s, CLT_I32, CLT_DIMS(500)), *floats = ramp_of(s, CLT_F32, CLT_DIMS(500));
    ASSERT_EACH(s, clt_add(s, integers, integers), 0, 2 * ramp(i));
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
    ASSERT_EACH(s, clt_add(s, floats, floats), 0, 2 * ramp(i));
    close_poor(s, "the host does small work;launch map [add]");
}
