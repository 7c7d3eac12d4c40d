/* The statistics beyond the standard. They are compositions, so one schedule shows that they are right. */
#include "harness.h"

#include <float.h>

TEST_SCOPE(nan_can_be_skipped_or_replaced)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(3, 3), 1, NAN, 5, NAN, NAN, NAN, NAN, -2, NAN);
    clt_dims rows = CLT_DIMS(1);
    clt_tensor *results[] = {clt_nansum(s, x, rows, false),    clt_nanmean(s, x, rows, false),
                             clt_nanmax(s, x, rows, false),    clt_nanmin(s, x, rows, false),
                             clt_nanvar(s, x, rows, 1, false), clt_nanstd(s, x, rows, 0, false)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_VALUES(s, results[0], 6, 0, -2);
    ASSERT_VALUES(s, results[1], 3, NAN, -2);
    ASSERT_VALUES(s, results[2], 5, NAN, -2);
    ASSERT_VALUES(s, results[3], 1, NAN, -2);
    ASSERT_VALUES(s, results[4], 8, NAN, NAN);
    ASSERT_VALUES(s, results[5], 2, NAN, 0);
    ASSERT_VALUES(s, clt_nan_to_num(s, VECTOR(s, CLT_F16, NAN, INFINITY, -INFINITY, 2)), 0, 65504, -65504, 2);
}

TEST_SCOPE(an_average_weighs_its_terms)
{
    clt_tensor *x = TENSOR(s, CLT_I32, CLT_DIMS(2, 2), 1, 5, 8, 0);
    ASSERT_TENSOR(s, clt_average(s, x, VECTOR(s, CLT_U8, 3, 1), CLT_DIMS(1), false), CLT_F32, CLT_DIMS(2), 2,
                  6);
    clt_average(s, x, VECTOR(s, CLT_U8, 3, 1, 1), CLT_DIMS(1), false);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(3,)");
}

TEST_SCOPE(quantiles_interpolate_between_sorted_elements)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(4, 4), 8, 1, 4, 2, 1, NAN, 2, 3, 0, INFINITY, INFINITY,
                           INFINITY, FLT_MAX, -FLT_MAX, FLT_MAX, -FLT_MAX);
    ASSERT_VALUES(s, clt_median(s, x, CLT_DIMS(1), false), 3, NAN, INFINITY, 0);
    ASSERT_VALUES(s, clt_quantile(s, x, 0.25, CLT_DIMS(1), false), 1.75, NAN, INFINITY, -FLT_MAX);
    ASSERT_VALUES(s, clt_quantile(s, clt_matrix_transpose(s, x), 1, CLT_DIMS(0), false), 8, NAN, INFINITY,
                  FLT_MAX);
    clt_quantile(s, x, 1.5, CLT_ALL_AXES, false);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the fraction 1.5 is not 0 to 1");
}

TEST_SCOPE(norms_have_any_order)
{
    const double orders[] = {0, 1, 2, 3, INFINITY, -INFINITY}, expected[] = {2, 7, 5, cbrt(91), 4, 0};
    clt_tensor *x = VECTOR(s, CLT_I32, 3, 0, -4), *norms[COUNT_OF(orders)];
    for (int i = 0; i < COUNT_OF(orders); i++)
        norms[i] = clt_vector_norm(s, x, CLT_ALL_AXES, orders[i], false);
    clt_eval_many(s, COUNT_OF(norms), norms);
    for (int i = 0; i < COUNT_OF(orders); i++)
        ASSERT_CLOSE(s, norms[i], 2e-6, expected[i]);
    ASSERT_TENSOR(s, clt_vector_norm(s, VECTOR(s, CLT_C64, 1, 2, -2, 4), CLT_ALL_AXES, 2, false), CLT_F32,
                  CLT_NO_DIMS, 5);
}

TEST_SCOPE(rows_covary)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 3), 1, 2, 3, 6, 2, 4);
    ASSERT_TENSOR(s, clt_cov(s, x, 1), CLT_F32, CLT_DIMS(2, 2), 1, -1, -1, 4);
    ASSERT_CLOSE(s, clt_corrcoef(s, x), 1e-6, 1, -0.5, -0.5, 1);
    clt_cov(s, clt_select(s, x, 0, 0), 1);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "needs rank 2");
}

TEST_SCOPE(a_histogram_closes_its_last_interval)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 4), -1, 0, 0.5, 1, 4, 5, NAN, 3);
    clt_tensor *edges = VECTOR(s, CLT_F32, 0, 1, 2, 4);
    ASSERT_TENSOR(s, clt_histogram(s, x, edges, NULL), CLT_I64, CLT_DIMS(3), 2, 1, 2);
    ASSERT_VALUES(s, clt_histogram(s, x, edges, counting(s, CLT_F32, CLT_DIMS(2, 4), 0)), 3, 3, 11);
    clt_histogram(s, x, VECTOR(s, CLT_F32, 1), NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "two or more");
}

TEST_SCOPE(interpolation_is_linear_inside_and_constant_outside)
{
    clt_tensor *xp = VECTOR(s, CLT_F32, 0, 1, 3), *fp = VECTOR(s, CLT_F32, 10, 20, 0);
    ASSERT_VALUES(s, clt_interp(s, VECTOR(s, CLT_F32, -INFINITY, 0, 0.5, 1, 2.5, 3, 9, NAN), xp, fp), 10, 10,
                  15, 20, 5, 0, 0, NAN);
    clt_interp(s, xp, xp, clt_slice(s, fp, 0, 0, 2, 1));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "shapes (3,) and (2,)");
}

TEST_SCOPE(closeness_is_measured_against_the_second_operand)
{
    clt_tensor *a = VECTOR(s, CLT_F32, 9, 10, INFINITY, 1, NAN),
               *b = VECTOR(s, CLT_F32, 10, 9, INFINITY, INFINITY, NAN);
    ASSERT_VALUES(s, clt_isclose(s, a, b, 0.105, 0, false), 1, 0, 1, 0, 0);
    ASSERT_VALUES(s, clt_allclose(s, a, a, 0, 0, true), 1);
    ASSERT_VALUES(
        s,
        clt_isclose(s, VECTOR(s, CLT_I32, 2e9, -2e9, -1), VECTOR(s, CLT_I32, 2e9 + 3, 2e9, 1), 0, 2, false),
        0, 0, 1);
    ASSERT_VALUES(s, clt_array_equal(s, a, a), 0);
    ASSERT_VALUES(s, clt_array_equal(s, clt_int(s, 1), VECTOR(s, CLT_I64, 1)), 0);
    ASSERT_VALUES(s, clt_array_equal(s, VECTOR(s, CLT_F32, 1, 2), VECTOR(s, CLT_I8, 1, 2)), 1);
}

TEST_SCOPE(edges_may_repeat_but_not_descend)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 0, 1, 1, 2);
    ASSERT_VALUES(s, clt_histogram(s, x, VECTOR(s, CLT_F32, 0, 1, 1, 2), NULL), 1, 0, 3);
    clt_histogram(s, x, VECTOR(s, CLT_F32, 0, 2, 1, 3), NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_histogram: the edges must ascend, but edge 2 is less");
}

TEST_SCOPE(interpolation_takes_the_limit_at_an_infinite_knot)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 0, 0.5, 1, 1.5, 2.5, 3.5, 4.5, 5.25);
    clt_tensor *fp = VECTOR(s, CLT_F32, -INFINITY, 1, INFINITY, INFINITY, -INFINITY, -0x1p127, 0x1p127);
    ASSERT_VALUES(s, clt_interp(s, x, counting(s, CLT_F32, CLT_DIMS(7), 0), fp), -INFINITY, -INFINITY, 1,
                  INFINITY, INFINITY, NAN, -INFINITY, -0x1p126);
    ASSERT_VALUES(s,
                  clt_interp(s, VECTOR(s, CLT_F32, -INFINITY, -5, 0.5, 5, INFINITY),
                             VECTOR(s, CLT_F32, -INFINITY, 0, 1, INFINITY), VECTOR(s, CLT_F32, 1, 2, 3, 4)),
                  1, 2, 2.5, 3, 4);
    ASSERT_VALUES(s,
                  clt_interp(s, VECTOR(s, CLT_F32, 0.5, 1.5), VECTOR(s, CLT_F32, 0, 1, 2),
                             VECTOR(s, CLT_C64, -INFINITY, 2, 1, 4, 3, -INFINITY)),
                  -INFINITY, 3, 2, -INFINITY);
}

/* first, first + 1, ... first + 59 */
static clt_tensor *minute_from(clt_scope *s, clt_dtype dtype, uint64_t first)
{
    return clt_astype(s, clt_add(s, counting(s, CLT_U64, CLT_DIMS(60), 0), clt_uint(s, first)), dtype);
}

TEST_SCOPE(large_integers_are_centred_before_they_are_rounded)
{
    const struct {
        clt_dtype dtype;
        uint64_t first;
    } cases[] = {{CLT_I32, 1700000000}, {CLT_I64, (uint64_t)INT64_MIN}, {CLT_U64, UINT64_MAX - 59}};
    const double variance = (60 * 60 - 1) / 12.0;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        clt_tensor *t = minute_from(s, cases[k].dtype, cases[k].first);
        clt_tensor *pair[] = {t, clt_flip(s, minute_from(s, cases[k].dtype, 0), CLT_ALL_AXES)};
        clt_tensor *rows = clt_stack(s, 2, pair, 0), *deviation = clt_nanstd(s, t, CLT_ALL_AXES, 0, false);
        ck_assert_int_eq(clt_dtype_of(deviation), CLT_F32);
        ASSERT_CLOSE(s, deviation, 1e-6, sqrt(variance));
        ASSERT_CLOSE(s, clt_var(s, rows, CLT_DIMS(1), 0, false), 1e-6, variance, variance);
        ASSERT_CLOSE(s, clt_cov(s, rows, 0), 1e-6, variance, -variance, -variance, variance);
        ASSERT_CLOSE(s, clt_corrcoef(s, rows), 1e-6, 1, -1, -1, 1);
    }
    clt_tensor *two = VECTOR(s, CLT_I32, 2e9, 2e9 + 1);
    ASSERT_CLOSE(s, clt_layer_norm(s, two, CLT_DIMS(0), NULL, NULL, 0), 1e-6, -1, 1);
    ASSERT_CLOSE(s, clt_softmax(s, two, 0), 1e-6, 1 / (1 + M_E), M_E / (1 + M_E));
    clt_tensor *ends = clt_from_host(s, CLT_I64, CLT_DIMS(2), (int64_t[]){INT64_MAX, INT64_MIN});
    ASSERT_CLOSE(s, clt_std(s, ends, CLT_ALL_AXES, 0, false), 1e-6, 0x1p63);
}

TEST_SCOPE(large_integers_keep_their_places_between_edges_and_knots)
{
    /* Here the floats are 128 apart. */
    clt_tensor *t = minute_from(s, CLT_I64, 1699999980),
               *floats = VECTOR(s, CLT_F32, 1.7e9 - 128, 1.7e9, 1.7e9 + 128);
    ASSERT_VALUES(s, clt_histogram(s, t, floats, NULL), 20, 40);
    ASSERT_VALUES(s, clt_histogram(s, floats, VECTOR(s, CLT_I32, 1.7e9 - 127, 1.7e9 + 1, 1.7e9 + 127), NULL),
                  1, 0);
    clt_tensor *ends = clt_slice(s, t, 0, 0, 60, 59), *heights = counting(s, CLT_I64, CLT_DIMS(60), 0);
    ASSERT_TENSOR(s, clt_interp(s, ends, floats, VECTOR(s, CLT_F32, -128, 0, 128)), CLT_F32, CLT_DIMS(2), -20,
                  39);
    ASSERT_VALUES(s, clt_interp(s, floats, t, heights), 0, 20, 59);
    ASSERT_VALUES(s, clt_interp(s, clt_float(s, 1.7e9 + 0.25), t, heights), 20.25);
    ASSERT_VALUES(s, clt_interp(s, VECTOR(s, CLT_U64, 1.7e9 + 1), t, heights), 21);
}

TEST_SCOPE(large_integers_are_as_close_as_their_exact_values)
{
    clt_tensor *t = VECTOR(s, CLT_I64, 1.7e9 - 2, 1.7e9 - 1, 1.7e9 + 1, 1.7e9 + 2);
    ASSERT_VALUES(s, clt_isclose(s, t, VECTOR(s, CLT_F32, 1.7e9), 0, 1, false), 0, 1, 1, 0);
    ASSERT_VALUES(s, clt_isclose(s, clt_float(s, 1.7e9 + 0.75), t, 0, 1.25, false), 0, 0, 1, 1);
    ASSERT_VALUES(s, clt_isclose(s, VECTOR(s, CLT_U64, 1.7e9), t, 0, 1, false), 0, 1, 1, 0);
    ASSERT_VALUES(s, clt_isclose(s, VECTOR(s, CLT_U8, 0, 255), clt_int(s, -1), 0, 1, false), 1, 0);
    ASSERT_VALUES(s, clt_isclose(s, clt_uint(s, UINT64_MAX), clt_int(s, -1), 0, 1, false), 0);
}
