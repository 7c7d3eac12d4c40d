/* Printing. The expected texts are NumPy 2.4's. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define ASSERT_TEXT(s, x, name, expected)                          \
    do {                                                           \
        char text[2048];                                           \
        size_t length = clt_format(s, x, name, text, sizeof text); \
        ck_assert_str_eq(text, expected);                          \
        ck_assert_uint_eq(length, strlen(text));                   \
    } while (0)

TEST_SCOPE(floats_share_one_notation_and_align_at_the_point)
{
    ASSERT_TEXT(s, VECTOR(s, CLT_F32, 1.5, 2, -0.0, 100.25), NULL, "[  1.5    2.    -0.   100.25]");
    ASSERT_TEXT(s, VECTOR(s, CLT_F32, 1e-5, 1, NAN), NULL, "[1.e-05 1.e+00    nan]");
    ASSERT_TEXT(s, VECTOR(s, CLT_F16, 0.1, 999), NULL, "[1.00e-01 9.99e+02]");
    ASSERT_TEXT(s, VECTOR(s, CLT_C64, 1, 2, -0.5, -1), NULL, "[ 1. +2.j -0.5-1.j]");
    if (has_dtype(s, CLT_F64)) {
        ASSERT_TEXT(s, VECTOR(s, CLT_F64, 1e100, -1.25), NULL, "[ 1.00e+100 -1.25e+000]");
        ASSERT_TEXT(s, VECTOR(s, CLT_F64, 1.0 / 3, INFINITY, -INFINITY), NULL,
                    "[0.33333333        inf       -inf]");
    }
}

TEST_SCOPE(bf16_shows_the_fewest_digits_that_read_back)
{
    ASSERT_TEXT(s, VECTOR(s, CLT_BF16, 0.1, 3.14159), "t", "t([0.1 , 3.14], dtype=bfloat16)");
}

TEST_SCOPE(bools_and_integers_align_right)
{
    ASSERT_TEXT(s, VECTOR(s, CLT_BOOL, 1, 0), "array", "array([ True, False])");
    ASSERT_TEXT(s, VECTOR(s, CLT_I64, -INFINITY, 1), NULL, "[-9223372036854775808                    1]");
    ASSERT_TEXT(s, VECTOR(s, CLT_U64, INFINITY), NULL, "[18446744073709551615]");
}

TEST_SCOPE(rank_0_is_a_python_scalar_and_empty_is_brackets)
{
    ASSERT_TEXT(s, TENSOR(s, CLT_F32, CLT_NO_DIMS, 1), NULL, "1.0");
    ASSERT_TEXT(s, TENSOR(s, CLT_F32, CLT_NO_DIMS, 1), "array", "array(1., dtype=float32)");
    ASSERT_TEXT(s, TENSOR(s, CLT_F32, CLT_NO_DIMS, 1e20), NULL, "1e+20");
    ASSERT_TEXT(s, TENSOR(s, CLT_C64, CLT_NO_DIMS, 1, 2), NULL, "(1+2j)");
    ASSERT_TEXT(s, clt_bool(s, true), "array", "array(True)");
    ASSERT_TEXT(s, clt_zeros(s, CLT_F32, CLT_DIMS(0, 3)), NULL, "[]");
    ASSERT_TEXT(s, clt_zeros(s, CLT_F32, CLT_DIMS(0, 3)), "array", "array([], shape=(0, 3), dtype=float32)");
}

TEST_SCOPE(axes_nest_and_long_rows_wrap)
{
    ASSERT_TEXT(s, counting(s, CLT_I32, CLT_DIMS(2, 2, 2), 0), NULL,
                "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
    ASSERT_TEXT(s, counting(s, CLT_F32, CLT_DIMS(14), 1000), NULL,
                "[1000. 1001. 1002. 1003. 1004. 1005. 1006. 1007. 1008. 1009. 1010. 1011.\n"
                " 1012. 1013.]");
    ASSERT_TEXT(s, counting(s, CLT_U16, CLT_DIMS(17), 0), "array",
                "array([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16],\n"
                "      dtype=uint16)");
}

TEST_SCOPE(a_large_tensor_is_abbreviated_and_only_its_edges_are_computed)
{
    ASSERT_TEXT(s, counting(s, CLT_I32, CLT_DIMS(1000, 7), 0), "array",
                "array([[   0,    1,    2, ...,    4,    5,    6],\n"
                "       [   7,    8,    9, ...,   11,   12,   13],\n"
                "       [  14,   15,   16, ...,   18,   19,   20],\n"
                "       ...,\n"
                "       [6979, 6980, 6981, ..., 6983, 6984, 6985],\n"
                "       [6986, 6987, 6988, ..., 6990, 6991, 6992],\n"
                "       [6993, 6994, 6995, ..., 6997, 6998, 6999]],\n"
                "      shape=(1000, 7), dtype=int32)");
    ASSERT_TEXT(s, clt_arange_int(s, CLT_I64, 0, 100000000000, 1), NULL,
                "[          0           1           2 ... 99999999997 99999999998\n 99999999999]");
}

TEST_SCOPE(too_many_short_axes_are_refused_quickly)
{
    clt_dims shape = {.count = CLT_MAX_RANK};
    for (int axis = 0; axis < CLT_MAX_RANK; axis++)
        shape.at[axis] = 2;
    char text[8] = "old";
    ck_assert_uint_eq(clt_format(s, clt_zeros(s, CLT_F32, shape), NULL, text, sizeof text), 0);
    ck_assert_str_eq(text, "");
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "would show more than");
}

TEST_SCOPE(formatting_truncates_like_snprintf)
{
    clt_tensor *x = VECTOR(s, CLT_I32, 1, 2, 3);
    char text[4];
    ck_assert_uint_eq(clt_format(s, x, NULL, NULL, 0), 7);
    ck_assert_uint_eq(clt_format(s, x, NULL, text, sizeof text), 7);
    ck_assert_str_eq(text, "[1 ");
}

TEST_SCOPE(printing_ends_the_line_and_reports_a_bad_stream)
{
    char text[32] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    clt_print(s, VECTOR(s, CLT_I32, 1, 2), stream);
    fclose(stream);
    ck_assert_str_eq(text, "[1 2]\n");
    stream = fmemopen(text, sizeof text, "r");
    clt_print(s, clt_int(s, 1), stream);
    fclose(stream);
    ASSERT_ERROR(s, CLT_IO_ERROR, "cannot write");
    clt_print(s, clt_int(s, 1), NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
}
