/* Running sums and products, against plain loops. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

/* Scans small random integers, whose sums are exact in any order, along the middle axis. */
static void check_sums(clt_scope *s, clt_dtype dtype, int64_t outer, int64_t length, int64_t inner,
                       bool initial)
{
    size_t count = (size_t)(outer * length * inner), results = (size_t)(outer * (length + initial) * inner);
    double *values = calloc(count, sizeof *values), *expected = calloc(results, sizeof *expected);
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++)
        values[i] = (double)random_between(&seed, dtype == CLT_BOOL ? 0 : -3, dtype == CLT_BOOL ? 1 : 3);

    for (int64_t line = 0; line < outer * inner; line++) {
        int64_t row = line / inner, column = line % inner;
        double sum = 0;
        for (int64_t i = 0; i < length; i++) {
            sum += values[(row * length + i) * inner + column];
            expected[(row * (length + initial) + initial + i) * inner + column] = sum;
        }
    }
    clt_tensor *x = tensor_of(s, dtype, CLT_DIMS(outer, length, inner), count, values);
    clt_tensor *sums = clt_cumulative_sum(s, x, 1, initial);
    ASSERT_SHAPE(sums, CLT_DIMS(outer, length + initial, inner));
    ASSERT_ARRAY(s, sums, 0, results, expected);
    free(values);
    free(expected);
    clt_clear(s);
}

/* Around the edges of blocks, stretches, tiles of both element sizes, and chunks. */
static const int64_t lengths[] = {1,    2,    3,    7,    15,    16,    17,   33,   64,
                                  65,   511,  513,  1000, 1791,  1792,  1793, 3839, 3840,
                                  3841, 7935, 7936, 7937, 16384, 16385, 50257};

TEST_SCHEDULES(rows_of_every_length_are_summed)
{
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        check_sums(s, CLT_F32, 1, lengths[i], 1, i % 2);
        check_sums(s, CLT_F32, 9000 / lengths[i] + 2, lengths[i], 1, false);
        check_sums(s, CLT_I32, 9000 / lengths[i] + 2, lengths[i], 1, true);
    }
}

TEST_SCHEDULES(leading_and_middle_axes_are_summed)
{
    static const int64_t shapes[][3] = {{1, 5, 2},    {7, 16, 3},   {1, 40000, 3}, {2, 65, 7},
                                        {3, 513, 8},  {1, 33, 256}, {2, 3, 257},   {1, 17000, 9},
                                        {900, 2, 33}, {1, 1, 5},    {3, 8, 5},     {3, 9, 5}};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        for (int initial = 0; initial < 2; initial++)
            check_sums(s, CLT_F32, shapes[i][0], shapes[i][1], shapes[i][2], initial);
}

TEST_SCHEDULES(totals_of_totals_are_carried)
{
    check_sums(s, CLT_BOOL, 1, 1793 * 1793 + 5, 1, false);
    check_sums(s, CLT_BOOL, 3, 140000, 1, true);
}

TEST_SCHEDULES(a_long_sum_is_accurate_and_repeats_its_bits)
{
    enum {
        COUNT = 9 << 20
    };
    float *values = malloc(COUNT * sizeof *values), *sums = malloc(COUNT * sizeof *sums);
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++)
        values[i] = i % 2 ? 0.1F : (float)(random_bits(&seed) >> 40) * 0x1p-24F;
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(COUNT), values);
    clt_read(s, clt_cumulative_sum(s, x, 0, false), sums, COUNT * sizeof *sums);

    /* A plain f32 loop is off by several percent here. */
    double sum = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += values[i];
        if (!(fabs(sums[i] - sum) <= 1e-6 * sum))
            ck_abort_msg("sum %d is %.9g, expected %.9g", i, sums[i], sum);
    }
    for (int run = 0; run < 2 * test_scale(); run++)
        ASSERT_BYTES(s, clt_cumulative_sum(s, x, 0, false), sums, COUNT * sizeof *sums);
    free(values);
    free(sums);
}

TEST_SCHEDULES(half_types_accumulate_in_f32)
{
    /* In f16, 2048 + 1 is 2048; in bf16, so is 256 + 1. */
    enum {
        COUNT = 20000
    };
    static double ones[COUNT];
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    for (clt_dtype dtype = CLT_F16; dtype <= CLT_BF16; dtype++) {
        clt_tensor *sums = clt_cumulative_sum(s, tensor_of(s, dtype, CLT_DIMS(COUNT), COUNT, ones), 0, false);
        ck_assert_int_eq(clt_dtype_of(sums), dtype);
        double *rounded = read_doubles(s, counting(s, dtype, CLT_DIMS(COUNT), 1));
        ASSERT_ARRAY(s, sums, 0, COUNT, rounded);
        free(rounded);
    }
}

TEST_SCHEDULES(long_complex_products_are_carried)
{
    /* Powers of i are exact. */
    enum {
        COUNT = 20000
    };
    static double factors[2 * COUNT], expected[2 * COUNT];
    static const double powers[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    uint64_t seed = 2;
    for (size_t i = 0, total = 0; i < COUNT; i++) {
        size_t power = random_bits(&seed) % 4;
        total = (total + power) % 4;
        memcpy(&factors[2 * i], powers[power], sizeof *powers);
        memcpy(&expected[2 * i], powers[total], sizeof *powers);
    }
    clt_dtype dtype = clt_device_supports(clt_device_of(s), CLT_C128) ? CLT_C128 : CLT_C64;
    clt_tensor *x = tensor_of(s, dtype, CLT_DIMS(COUNT), COUNT_OF(factors), factors);
    ASSERT_ARRAY(s, clt_cumulative_prod(s, x, 0, false), 0, COUNT_OF(expected), expected);
    ASSERT_VALUES(s, clt_cumulative_prod(s, VECTOR(s, dtype, INFINITY, 0), 0, true), 1, 0, INFINITY, 0);
}

TEST_SCOPE(integers_widen_and_wrap)
{
    ASSERT_TENSOR(s, clt_cumulative_sum(s, VECTOR(s, CLT_I8, -128, -128, 1), 0, false), CLT_I64, CLT_DIMS(3),
                  -128, -256, -255);
    ASSERT_TENSOR(s, clt_cumulative_prod(s, VECTOR(s, CLT_U16, 65535, 3), 0, true), CLT_U64, CLT_DIMS(3), 1,
                  65535, 196605);
    clt_tensor *large = clt_from_host(s, CLT_I64, CLT_DIMS(2), (int64_t[]){INT64_MAX, 1});
    ASSERT_ELEMENTS(s, clt_cumulative_sum(s, large, 0, false), int64_t, INT64_MAX, INT64_MIN);
}

TEST_SCHEDULES(zeros_keep_their_sign_and_nan_stays_in_its_row)
{
    ASSERT_ELEMENTS(s, clt_cumulative_sum(s, VECTOR(s, CLT_F32, -0.0, -0.0, 0), 0, true), float, 0, -0.0F,
                    -0.0F, 0);
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(3, 3), 1, NAN, 1, 2, INFINITY, 1, 1, 2, 3);
    ASSERT_VALUES(s, clt_cumulative_sum(s, x, -1, false), 1, NAN, NAN, 2, INFINITY, INFINITY, 1, 3, 6);
}

TEST_SCHEDULES(views_are_scanned_as_they_read)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(2, 3), 1);
    ASSERT_VALUES(s, clt_cumulative_sum(s, clt_matrix_transpose(s, x), 1, false), 1, 5, 2, 7, 3, 9);
    ASSERT_VALUES(s, clt_cumulative_sum(s, clt_select(s, x, 0, 1), 0, false), 4, 9, 15);
    ASSERT_VALUES(s, clt_cumulative_sum(s, clt_flip(s, x, CLT_ALL_AXES), 0, false), 6, 5, 4, 9, 7, 5);
}

TEST_SCOPE(empty_and_rank_0_tensors_are_scanned)
{
    clt_tensor *empty = clt_zeros(s, CLT_F32, CLT_DIMS(2, 0));
    ASSERT_TENSOR(s, clt_cumulative_prod(s, empty, 1, true), CLT_F32, CLT_DIMS(2, 1), 1, 1);
    ASSERT_SHAPE(clt_cumulative_sum(s, empty, 0, true), CLT_DIMS(3, 0));
    ASSERT_TENSOR(s, clt_cumulative_sum(s, clt_float(s, 5), 0, true), CLT_F32, CLT_DIMS(2), 0, 5);

    ck_assert_ptr_null(clt_cumulative_sum(s, empty, 2, false));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "clt_cumulative_sum: axis 2");
}
