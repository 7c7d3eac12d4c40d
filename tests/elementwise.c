/* Elementwise calls by example: operands of any shape, selection, rounding, activations and refusals. */
#include <float.h>

#include "harness.h"

#define EVALUATE(s, results) clt_eval_many(s, COUNT_OF(results), results)

TEST_SCHEDULES(operands_broadcast_and_may_be_any_view)
{
    clt_tensor *x = clt_permute_dims(s, counting(s, CLT_I16, CLT_DIMS(3, 2), 1), CLT_DIMS(1, 0));
    clt_tensor *row = clt_flip(s, VECTOR(s, CLT_F32, 10, 20, 30), CLT_ALL_AXES);
    clt_tensor *keep = TENSOR(s, CLT_BOOL, CLT_DIMS(2, 1), 1, 0);
    ASSERT_TENSOR(s, clt_where(s, keep, clt_subtract(s, row, x), x), CLT_F32, CLT_DIMS(2, 3), 29, 17, 5, 2, 4,
                  6);
}

TEST_SCOPE(empty_and_rank_zero_operands_are_ordinary)
{
    clt_tensor *empty = clt_hypot(s, clt_zeros(s, CLT_I8, CLT_DIMS(0, 3)), clt_float(s, 1));
    clt_eval(s, empty);
    ASSERT_SHAPE(empty, CLT_DIMS(0, 3));
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
    ASSERT_TENSOR(s, clt_sqrt(s, clt_int(s, 9)), CLT_F32, CLT_NO_DIMS, 3);
}

TEST_SCOPE(wrong_operands_are_refused_by_name)
{
    clt_tensor *real = VECTOR(s, CLT_F32, 1, 2), *flag = VECTOR(s, CLT_BOOL, 1), *z = clt_complex(s, 0, 1);
    clt_bitwise_and(s, real, real);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_bitwise_and: takes bool or integer types, not float32");
    clt_less(s, real, z);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_less: takes bool, integer or real floating types, not complex64");
    clt_negative(s, flag);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "not bool");
    clt_selu(s, z);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_selu");
    clt_clip(s, VECTOR(s, CLT_I32, 1), clt_float(s, 0.5), NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_clip: a bound of type float32 cannot limit int32");
    clt_logical_or(s, real, VECTOR(s, CLT_F32, 1, 2, 3));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_logical_or: shapes (2,) and (3,) do not broadcast");
    clt_pow(s, real, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_pow");
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
}

TEST_FUSION_ON_AND_OFF(every_step_rounds_to_its_type)
{
    /* With more bits between the steps, these would be 2^-24, 1 and 1. */
    clt_tensor *x = VECTOR(s, CLT_F32, 1 + 0x1p-12), *one = clt_int(s, 1);
    clt_tensor *half = VECTOR(s, CLT_F16, 2048), *brain = VECTOR(s, CLT_BF16, 256);
    clt_tensor *results[] = {clt_subtract(s, clt_square(s, x), clt_float(s, 1 + 0x1p-11)),
                             clt_subtract(s, clt_add(s, half, one), half),
                             clt_subtract(s, clt_add(s, brain, one), brain)};
    EVALUATE(s, results);
    for (int k = 0; k < COUNT_OF(results); k++)
        ASSERT_VALUES(s, results[k], 0);
}

TEST_SCOPE(halves_round_to_even_and_quotients_down)
{
    clt_tensor *a = VECTOR(s, CLT_F32, -7, 1, 1, INFINITY), *b = VECTOR(s, CLT_F32, 2, 0.1, -INFINITY, 2);
    clt_tensor *results[] = {clt_round(s, VECTOR(s, CLT_F32, 0.5, 1.5, 2.5, -0.5)),
                             clt_floor_divide(s, a, b)};
    EVALUATE(s, results);
    ASSERT_ELEMENTS(s, results[0], float, 0, 2, 2, -0.0F);
    ASSERT_ELEMENTS(s, results[1], float, -4, 9, -0.0F, INFINITY);
}

TEST_SCHEDULES(nan_is_unordered_and_zeros_are_equal)
{
    clt_tensor *a = VECTOR(s, CLT_F32, NAN, -0.0, -INFINITY, 2), *b = VECTOR(s, CLT_F32, NAN, 0, 1, 1);
    clt_tensor *results[] = {clt_equal(s, a, b),      clt_not_equal(s, a, b), clt_less(s, a, b),
                             clt_less_equal(s, a, b), clt_greater(s, a, b),   clt_greater_equal(s, a, b),
                             clt_isnan(s, a),         clt_isinf(s, a),        clt_isfinite(s, a),
                             clt_signbit(s, a),       clt_logical_not(s, a)};
    static const double expected[][4] = {{0, 1, 0, 0}, {1, 0, 1, 1}, {0, 0, 1, 0}, {0, 1, 1, 0},
                                         {0, 0, 0, 1}, {0, 1, 0, 1}, {1, 0, 0, 0}, {0, 0, 1, 0},
                                         {0, 1, 0, 1}, {0, 1, 1, 0}, {0, 1, 0, 0}};
    EVALUATE(s, results);
    for (int k = 0; k < COUNT_OF(results); k++)
        ASSERT_ARRAY(s, results[k], 0, 4, expected[k]);
}

TEST_SCHEDULES(nextafter_steps_by_one_value_of_its_type)
{
    clt_tensor *results[4];
    int count = has_dtype(s, CLT_F64) ? 4 : 3;
    for (int k = 0; k < count; k++) {
        clt_tensor *from = VECTOR(s, CLT_F16 + k, 1, 1, -1, 0, INFINITY, 2, NAN, 1);
        results[k] = clt_nextafter(s, from, VECTOR(s, CLT_F16 + k, 2, 0, -2, -1, 0, 2, 1, NAN));
    }
    clt_eval_many(s, count, results);
    for (int k = 0; k < count; k++) {
        clt_float_info type = clt_finfo(CLT_F16 + k);
        ASSERT_VALUES(s, results[k], 1 + type.eps, 1 - type.eps / 2, -1 - type.eps,
                      -type.smallest_normal * type.eps, type.max, 2, NAN, NAN);
    }
}

TEST_SCOPE(clip_keeps_the_type_and_passes_nan_on)
{
    clt_tensor *x = VECTOR(s, CLT_F16, -3, 0.5, 7, NAN), *bytes = VECTOR(s, CLT_U8, 0, 100, 200, 255);
    clt_tensor *results[] = {
        clt_clip(s, x, clt_int(s, 0), clt_float(s, 1)),
        clt_clip(s, x, NULL, VECTOR(s, CLT_F32, NAN, 0, 9, 9)), clt_clip(s, x, NULL, NULL),
        clt_clip(s, bytes, clt_int(s, -5), clt_int(s, 1000)),
        clt_clip(s, bytes, VECTOR(s, CLT_I64, -1, 300, 0, 0), VECTOR(s, CLT_I16, 256, 999, 150, -2))};
    EVALUATE(s, results);
    ASSERT_TENSOR(s, results[0], CLT_F16, CLT_DIMS(4), 0, 0.5, 1, NAN);
    ASSERT_TENSOR(s, results[1], CLT_F16, CLT_DIMS(4), NAN, 0, 7, NAN);
    ASSERT_VALUES(s, results[2], -3, 0.5, 7, NAN);
    ASSERT_TENSOR(s, results[3], CLT_U8, CLT_DIMS(4), 0, 100, 200, 255);
    ASSERT_TENSOR(s, results[4], CLT_U8, CLT_DIMS(4), 0, 255, 150, 0);
}

TEST_SCOPE(activations_have_their_known_values)
{
    clt_tensor *x = VECTOR(s, CLT_F32, -2, -0.5, 0, 1.5, 3);
    clt_tensor *results[] = {clt_relu(s, x),
                             clt_leaky_relu(s, x, CLT_LEAKY_RELU_SLOPE),
                             clt_prelu(s, x, VECTOR(s, CLT_F32, 1, 2, 3, 4, 5)),
                             clt_elu(s, x, 2),
                             clt_sigmoid(s, x),
                             clt_gelu(s, x)};
    EVALUATE(s, results);
    ASSERT_VALUES(s, results[0], 0, 0, 0, 1.5, 3);
    ASSERT_CLOSE(s, results[1], 1e-7, -0.02, -0.005, 0, 1.5, 3);
    ASSERT_VALUES(s, results[2], -2, -1, 0, 1.5, 3);
    ASSERT_CLOSE(s, results[3], 1e-6, -1.7293294, -0.7869387, 0, 1.5, 3);
    ASSERT_CLOSE(s, results[4], 1e-6, 0.1192029, 0.3775407, 0.5, 0.8175745, 0.9525741);
    ASSERT_CLOSE(s, results[5], 1e-6, -0.045500264, -0.15426877, 0, 1.3997892, 2.9959503);
}

TEST_SCOPE(activations_do_not_overflow)
{
    clt_tensor *x = VECTOR(s, CLT_F32, -INFINITY, -FLT_MAX, -1000, 1000, FLT_MAX, INFINITY);
    clt_tensor *results[] = {
        clt_softplus(s, x),     clt_silu(s, x),
        clt_gelu(s, x),         clt_gelu_tanh(s, x),
        clt_gelu_sigmoid(s, x), clt_add(s, clt_elu(s, x, CLT_ELU_ALPHA), clt_less(s, x, clt_int(s, 0)))};
    EVALUATE(s, results);
    for (int k = 0; k < COUNT_OF(results); k++)
        ASSERT_VALUES(s, results[k], 0, 0, 0, 1000, FLT_MAX, INFINITY);
    ASSERT_VALUES(s, clt_sigmoid(s, VECTOR(s, CLT_F32, -1000, 0, 1000)), 0, 0.5, 1);
}

TEST_SCOPE(gelu_keeps_its_left_tail)
{
    clt_tensor *x = VECTOR(s, CLT_F32, -5, -10), *exact = VECTOR(s, CLT_F32, -1.43325786e-6, -7.61985302e-23);
    ASSERT_CLOSE(s, clt_divide(s, clt_gelu(s, x), exact), 2e-6, 1, 1);
}
