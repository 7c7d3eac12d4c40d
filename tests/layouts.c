/* Strided, column-major and empty data through kernels. */
#include "harness.h"

static clt_tensor *column_major(clt_scope *s, clt_tensor *x)
{
    return clt_matrix_transpose(s, clt_copy(s, clt_matrix_transpose(s, x)));
}

TEST_ALL_MODES(a_column_major_transpose_holds_its_elements_by_columns)
{
    clt_tensor *x =
        clt_as_strided(s, counting(s, CLT_F32, CLT_DIMS(6), 1), CLT_DIMS(2, 3), CLT_DIMS(1, 2), 0);
    ASSERT_VALUES(s, x, 1, 3, 5, 2, 4, 6);
    clt_tensor *transposed = column_major(s, clt_matrix_transpose(s, x));
    ASSERT_DIMS(clt_strides_of(transposed), CLT_DIMS(1, 3));
    ASSERT_VALUES(s, clt_as_strided(s, transposed, CLT_DIMS(6), CLT_DIMS(1), 0), 1, 3, 5, 2, 4, 6);
}

TEST_ALL_MODES(exchanging_two_of_three_odd_axes_moves_every_element)
{
    double expected[19][17][3];
    for (int i = 0; i < 17; i++)
        for (int j = 0; j < 19; j++)
            for (int k = 0; k < 3; k++)
                expected[j][i][k] = (i * 19 + j) * 3 + k;
    const clt_dtype types[] = {CLT_F32, CLT_I32};
    for (int i = 0; i < COUNT_OF(types); i++) {
        clt_tensor *x = counting(s, types[i], CLT_DIMS(17, 19, 3), 0);
        clt_tensor *y = clt_copy(s, clt_permute_dims(s, x, CLT_DIMS(1, 0, 2)));
        clt_prefetch(s, y);
        ASSERT_SHAPE(y, CLT_DIMS(19, 17, 3));
        ASSERT_ARRAY(s, y, 0, 19 * 17 * 3, (double *)expected);
    }
}

TEST_ALL_MODES(a_stride_of_two_reads_every_other_element)
{
    clt_tensor *view = clt_as_strided(s, counting(s, CLT_F32, CLT_DIMS(6), 1), CLT_DIMS(3), CLT_DIMS(2), 0);
    ASSERT_VALUES(s, view, 1, 3, 5);
    ASSERT_VALUES(s, clt_negative(s, view), -1, -3, -5);
}

TEST_ALL_MODES(bad_axes_are_refused_before_any_launch)
{
    clt_tensor *x = clt_square(s, counting(s, CLT_F32, CLT_DIMS(2, 3), 0));
    const clt_dims bad[] = {CLT_DIMS(0, 0), CLT_DIMS(1, -1), CLT_DIMS(0, 2), CLT_DIMS(-3, 1)};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        clt_status status = i < 2 ? CLT_VALUE_ERROR : CLT_INDEX_ERROR;
        ck_assert_ptr_null(clt_permute_dims(s, x, bad[i]));
        ASSERT_ERROR(s, status, "clt_permute_dims: ");
        ck_assert_ptr_null(clt_sum(s, x, bad[i], false));
        ASSERT_ERROR(s, status, "clt_sum: ");
    }
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
}

TEST_ALL_MODES(work_on_an_empty_tensor_launches_nothing)
{
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(0, 3), NULL);
    clt_tensor *y = clt_copy(s, clt_matrix_transpose(s, x));
    ASSERT_SHAPE(y, CLT_DIMS(3, 0));
    clt_assign(s, y, clt_add(s, y, y));
    clt_eval(s, y);
    clt_read(s, y, NULL, 0);
    ASSERT_OK(s);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
}

TEST_SCOPE(a_shape_whose_byte_count_overflows_is_an_error)
{
    const clt_dims shapes[] = {CLT_DIMS(INT64_MAX), CLT_DIMS(INT64_C(1) << 61),
                               CLT_DIMS(INT64_C(1) << 32, INT64_C(1) << 32), CLT_DIMS(-2)};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        ck_assert_ptr_null(clt_zeros(s, CLT_F32, shapes[i]));
        ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_zeros: ");
        ck_assert_ptr_null(clt_from_host(s, CLT_F32, shapes[i], ""));
        ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_from_host: ");
    }
}

TEST_SCOPE(a_tensor_has_at_most_2_to_the_60_elements)
{
    const int64_t most = INT64_C(1) << 60;
    ASSERT_VALUES(s, clt_slice(s, clt_ones(s, CLT_U8, CLT_DIMS(most)), 0, -1, CLT_NONE, 1), 1);
    ck_assert_ptr_null(clt_ones(s, CLT_U8, CLT_DIMS(most + 1)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "at most 2^60 elements");
    ck_assert_ptr_null(clt_broadcast_to(s, VECTOR(s, CLT_U8, 1), CLT_DIMS(2, 0, most)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "at most 2^60 elements");
}

TEST_FUSED(the_highest_rank_computes_with_no_axes_to_merge)
{
    clt_dims shape = {.count = CLT_MAX_RANK};
    for (int axis = 0; axis < CLT_MAX_RANK; axis++)
        shape.at[axis] = axis % 3 == 0 ? 2 : 1;
    double expected[1 << 11];
    for (int i = 0; i < COUNT_OF(expected); i++) {
        expected[i] = i;
        for (int bit = 0; bit < 11; bit++)
            expected[i] += (i >> bit & 1) << (10 - bit);
    }
    clt_tensor *x = counting(s, CLT_I32, shape, 0);
    clt_tensor *reversed = clt_reshape(s, clt_permute_dims(s, x, CLT_ALL_AXES), shape);
    ASSERT_ARRAY(s, clt_add(s, x, reversed), 0, COUNT_OF(expected), expected);
}

TEST_FUSED(indices_past_32_bits_reach_the_right_elements)
{
    const int64_t far = INT64_C(1) << 33;
    clt_tensor *x = clt_arange_int(s, CLT_I64, 0, 2 * far, 1);
    ASSERT_ELEMENTS(s, clt_slice(s, x, 0, 5, CLT_NONE, far), int64_t, 5, far + 5);
}
