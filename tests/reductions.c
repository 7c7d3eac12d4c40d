/* Reductions, softmax and the normalizations. */
#include "harness.h"

#include <stdlib.h>

typedef clt_tensor *reduction(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

TEST_SCOPE(result_types_follow_the_standard)
{
    const clt_dtype types[][4] = {
        /* the operand, its sum, its mean, its variance */
        {CLT_BOOL, CLT_I64, CLT_F32, CLT_F32},    {CLT_I8, CLT_I64, CLT_F32, CLT_F32},
        {CLT_U16, CLT_U64, CLT_F32, CLT_F32},     {CLT_F16, CLT_F16, CLT_F16, CLT_F16},
        {CLT_BF16, CLT_BF16, CLT_BF16, CLT_BF16}, {CLT_C64, CLT_C64, CLT_C64, CLT_F32},
    };
    for (int i = 0; i < COUNT_OF(types); i++) {
        clt_tensor *x = clt_zeros(s, types[i][0], CLT_DIMS(2));
        ck_assert_int_eq(clt_dtype_of(clt_sum(s, x, CLT_ALL_AXES, false)), types[i][1]);
        ck_assert_int_eq(clt_dtype_of(clt_prod(s, x, CLT_ALL_AXES, false)), types[i][1]);
        ck_assert_int_eq(clt_dtype_of(clt_mean(s, x, CLT_ALL_AXES, false)), types[i][2]);
        ck_assert_int_eq(clt_dtype_of(clt_std(s, x, CLT_ALL_AXES, 0, false)), types[i][3]);
        ck_assert_int_eq(clt_dtype_of(clt_any(s, x, CLT_ALL_AXES, false)), CLT_BOOL);
        ck_assert_int_eq(clt_dtype_of(clt_count_nonzero(s, x, CLT_ALL_AXES, false)), CLT_I64);
    }
}

TEST_SCOPE(every_reduction_takes_the_same_axes)
{
    reduction *const reductions[] = {clt_sum,     clt_prod,   clt_mean,      clt_max,
                                     clt_min,     clt_argmax, clt_argmin,    clt_any,
                                     clt_all,     clt_nansum, clt_nanmax,    clt_nanmin,
                                     clt_nanmean, clt_median, clt_logsumexp, clt_count_nonzero};
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(2, 3, 4), 0);
    for (int i = 0; i < COUNT_OF(reductions); i++) {
        reduction *reduce = reductions[i];
        ASSERT_SHAPE(reduce(s, x, CLT_DIMS(-1, 0), false), CLT_DIMS(3));
        ASSERT_SHAPE(reduce(s, x, CLT_DIMS(1), true), CLT_DIMS(2, 1, 4));
        ASSERT_SHAPE(reduce(s, x, CLT_NO_DIMS, false), CLT_DIMS(2, 3, 4));
        ASSERT_SHAPE(reduce(s, x, CLT_ALL_AXES, true), CLT_DIMS(1, 1, 1));
        ASSERT_SHAPE(reduce(s, clt_slice(s, x, 0, 0, 0, 1), CLT_DIMS(1), false), CLT_DIMS(0, 4));
        ASSERT_SHAPE(reduce(s, clt_float(s, 1), CLT_ALL_AXES, true), CLT_NO_DIMS);
        ASSERT_OK(s);
        reduce(s, x, CLT_DIMS(0, -3), false);
        ASSERT_ERROR(s, CLT_VALUE_ERROR, "axis 0 is repeated");
        reduce(s, x, CLT_DIMS(3), false);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "axis 3 is out of range for rank 3");
        reduce(s, NULL, CLT_ALL_AXES, false);
        ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    }
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
}

TEST_SCHEDULES(reductions_span_separate_axes_of_a_view)
{
    /* Column j holds 12 i + 4 (2 - j) + k. */
    clt_tensor *x = clt_flip(s, counting(s, CLT_I8, CLT_DIMS(2, 3, 4), 0), CLT_DIMS(1));
    clt_dims axes = CLT_DIMS(0, 2);
    clt_tensor *results[] = {clt_sum(s, x, axes, false),  clt_sum_as(s, x, axes, CLT_U8, false),
                             clt_mean(s, x, axes, false), clt_max(s, x, axes, false),
                             clt_min(s, x, axes, false),  clt_argmax(s, x, axes, false),
                             clt_all(s, x, axes, false),  clt_count_nonzero(s, x, axes, false),
                             clt_prod(s, x, axes, false)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_VALUES(s, results[0], 124, 92, 60);
    ASSERT_TENSOR(s, results[1], CLT_U8, CLT_DIMS(3), 124, 92, 60);
    ASSERT_VALUES(s, results[2], 15.5, 11.5, 7.5);
    ASSERT_VALUES(s, results[3], 23, 19, 15);
    ASSERT_VALUES(s, results[4], 8, 4, 0);
    ASSERT_VALUES(s, results[5], 7, 7, 7);
    ASSERT_VALUES(s, results[6], 1, 1, 0);
    ASSERT_VALUES(s, results[7], 8, 8, 7);
    ASSERT_VALUES(s, results[8], 1683158400, 78140160, 0);
}

TEST_SCHEDULES(nan_is_the_extreme_and_the_first_extreme_wins)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(3, 4), 1, NAN, 9, NAN, 5, 2, 5, 2, -INFINITY, -INFINITY,
                           -INFINITY, -INFINITY);
    clt_tensor *results[] = {clt_max(s, x, CLT_DIMS(1), false), clt_min(s, x, CLT_DIMS(1), false),
                             clt_argmax(s, x, CLT_DIMS(1), false), clt_argmin(s, x, CLT_DIMS(1), false)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_VALUES(s, results[0], NAN, 5, -INFINITY);
    ASSERT_VALUES(s, results[1], NAN, 2, -INFINITY);
    ASSERT_VALUES(s, results[2], 1, 0, 0);
    ASSERT_VALUES(s, results[3], 1, 1, 0);
}

TEST_SCOPE(an_empty_axis_has_a_sum_but_no_maximum)
{
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(2, 0));
    clt_dims axis = CLT_DIMS(1);
    clt_tensor *results[] = {clt_sum(s, x, axis, false),      clt_prod(s, x, axis, false),
                             clt_any(s, x, axis, false),      clt_all(s, x, axis, false),
                             clt_mean(s, x, axis, false),     clt_var(s, x, axis, -1, false),
                             clt_logsumexp(s, x, axis, false)};
    const double expected[] = {0, 1, 0, 1, NAN, NAN, -INFINITY};
    clt_eval_many(s, COUNT_OF(results), results);
    for (int i = 0; i < COUNT_OF(results); i++)
        ASSERT_VALUES(s, results[i], expected[i], expected[i]);
    ASSERT_SHAPE(clt_softmax(s, x, 1), CLT_DIMS(2, 0));
    clt_max(s, x, axis, false);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_max: axes (1,) of shape (2, 0) are empty");
    clt_argmin(s, x, CLT_ALL_AXES, false);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "empty");
}

TEST_SCHEDULES(variance_does_not_cancel)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1e6, 1e6 + 1, 1e6 + 2, 1e6 + 3);
    ASSERT_VALUES(s, clt_var(s, x, CLT_ALL_AXES, 0, false), 1.25);
    if (!device_has(s, CLT_DEVICE_EXACT_DIVISION, 1, "a mean of three that is exact"))
        return;
    x = clt_slice(s, x, 0, 0, 3, 1);
    ASSERT_CLOSE(s, clt_var(s, x, CLT_ALL_AXES, 0, false), 1e-7, 2.0 / 3);
    ASSERT_VALUES(s, clt_var(s, x, CLT_ALL_AXES, 1, false), 1);
    ASSERT_VALUES(s, clt_var(s, x, CLT_ALL_AXES, 3, false), NAN);
}

TEST_SCHEDULES(complex_numbers_have_a_real_deviation_and_no_order)
{
    clt_tensor *x = VECTOR(s, CLT_C64, 4, 5, -2, -3);
    ASSERT_VALUES(s, clt_std(s, x, CLT_ALL_AXES, 0, false), 5);
    ASSERT_VALUES(s, clt_prod(s, x, CLT_ALL_AXES, false), 7, -22);
    clt_max(s, x, CLT_ALL_AXES, false);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "complex64");
    clt_sum_as(s, x, CLT_ALL_AXES, CLT_F32, false);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "imaginary part");
}

TEST_SCHEDULES(half_types_overflow_nowhere_on_the_way)
{
    clt_tensor *x = VECTOR(s, CLT_F16, 60000, 58976, 60000, 58976);
    ASSERT_VALUES(s, clt_std(s, x, CLT_ALL_AXES, 0, false), 512);
    ASSERT_TENSOR(s, clt_layer_norm(s, x, CLT_ALL_AXES, NULL, NULL, 0), CLT_F16, CLT_DIMS(4), 1, -1, 1, -1);
}

TEST_SCHEDULES(softmax_survives_large_and_infinite_inputs)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(5, 2), 1000, 1000, -INFINITY, -1000, -INFINITY, -INFINITY,
                           INFINITY, 0, NAN, 0);
    ASSERT_VALUES(s, clt_softmax(s, x, -1), 0.5, 0.5, 0, 1, NAN, NAN, NAN, NAN, NAN, NAN);
    ASSERT_CLOSE(s, clt_log_softmax(s, x, 1), 1e-6, -M_LN2, -M_LN2, -INFINITY, 0, NAN, NAN, NAN, NAN, NAN,
                 NAN);
    ASSERT_CLOSE(s, clt_logsumexp(s, x, CLT_DIMS(1), false), 1e-7, 1000 + M_LN2, -1000, -INFINITY, INFINITY,
                 NAN);
}

TEST_SCHEDULES(row_operations_match_their_formulas_in_one_kernel_each)
{
    enum {
        ROWS = 300,
        LENGTH = 203,
        SIZE = ROWS * LENGTH
    };
    static double x[SIZE], softmax[SIZE], layer[SIZE], rms[SIZE];
    uint64_t seed = 5;
    for (int start = 0; start < SIZE; start += LENGTH) {
        double sum = 0, squares = 0, total = 0;
        for (int i = start; i < start + LENGTH; i++) {
            x[i] = (double)random_between(&seed, -200, 300) / 64;
            sum += x[i];
            squares += x[i] * x[i];
            total += exp(x[i]);
        }
        double mean = sum / LENGTH, power = squares / LENGTH;
        for (int j = 0; j < LENGTH; j++) {
            softmax[start + j] = exp(x[start + j]) / total;
            layer[start + j] = (x[start + j] - mean) / sqrt(power - mean * mean + 0.25) * x[j] + 2;
            rms[start + j] = x[start + j] / sqrt(power + 0.25) * x[j];
        }
    }
    clt_tensor *rows = tensor_of(s, CLT_F32, CLT_DIMS(ROWS, LENGTH), SIZE, x);
    clt_tensor *weight = clt_select(s, rows, 0, 0);
    ASSERT_ARRAY(s, clt_softmax(s, rows, -1), 1e-6, SIZE, softmax);
    ASSERT_ARRAY_AT_SCALE(s, clt_layer_norm(s, rows, CLT_DIMS(-1), weight, clt_int(s, 2), 0.25), 2e-6, 1,
                          SIZE, layer);
    ASSERT_ARRAY(s, clt_rms_norm(s, rows, CLT_DIMS(-1), weight, 0.25), 2e-6, SIZE, rms);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 3);

    clt_rms_norm(s, weight, CLT_DIMS(-1), rows, 0);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(300, 203)");
    clt_rms_norm(s, rows, CLT_DIMS(-1), NULL, -1);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "epsilon is -1");
}
