/* Subscripts, index tensors and masks, for reading, writing and adding; and searching. */
#include "harness.h"

#include <stdlib.h>

#define INDEX(x, ...) clt_index(s, x, CLT_SUBSCRIPTS(__VA_ARGS__))
#define PUT(x, value, ...) clt_index_put(s, x, CLT_SUBSCRIPTS(__VA_ARGS__), value)
#define INDICES(...) VECTOR(s, CLT_I64, __VA_ARGS__)
#define MASK(...) VECTOR(s, CLT_BOOL, __VA_ARGS__)

static clt_tensor *from_zero(clt_scope *s, clt_dims shape)
{
    return counting(s, CLT_I32, shape, 0);
}

TEST_SCOPE(integers_and_slices_make_a_view)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3, 4));
    ASSERT_TENSOR(s, INDEX(x, CLT_AT(-1), CLT_ELLIPSIS, CLT_EVERY(-3)), CLT_I32, CLT_DIMS(3, 2), 15, 12, 19,
                  16, 23, 20);
    ASSERT_TENSOR(s, INDEX(x, CLT_NEWAXIS, CLT_AT(0), CLT_RANGE(1, 2), CLT_NEWAXIS), CLT_I32,
                  CLT_DIMS(1, 1, 1, 4), 4, 5, 6, 7);
    ASSERT_TENSOR(s, INDEX(x, CLT_AT(1), CLT_AT(0), CLT_ELLIPSIS, CLT_AT(2)), CLT_I32, CLT_NO_DIMS, 14);
    ASSERT_SHAPE(clt_index(s, x, 0, NULL), CLT_DIMS(2, 3, 4));
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
}

TEST_SCOPE(tensor_axes_go_where_numpy_puts_them)
{
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(2, 3, 4, 5));
    clt_subscript seven = CLT_BY(clt_zeros(s, CLT_U8, CLT_DIMS(7)));
    clt_subscript column = CLT_BY(clt_zeros(s, CLT_I16, CLT_DIMS(6, 1)));
    ASSERT_SHAPE(INDEX(x, CLT_ALL, seven, column), CLT_DIMS(2, 6, 7, 5));
    ASSERT_SHAPE(INDEX(x, CLT_ALL, seven, CLT_ALL, column), CLT_DIMS(6, 7, 2, 4));
    ASSERT_SHAPE(INDEX(x, CLT_ALL, CLT_AT(0), seven), CLT_DIMS(2, 7, 5));
    ASSERT_SHAPE(INDEX(x, CLT_AT(0), CLT_ALL, seven), CLT_DIMS(7, 3, 5));
    ASSERT_SHAPE(INDEX(x, CLT_ALL, seven, CLT_NEWAXIS, seven), CLT_DIMS(7, 2, 1, 5));
    ASSERT_SHAPE(INDEX(x, CLT_ALL, CLT_ALL, seven, CLT_ELLIPSIS, seven), CLT_DIMS(7, 2, 3));
    ASSERT_SHAPE(INDEX(x, CLT_ELLIPSIS, CLT_BY(clt_int(s, 1))), CLT_DIMS(2, 3, 4));
    ASSERT_SHAPE(INDEX(x, CLT_BY(clt_zeros(s, CLT_I64, CLT_DIMS(0)))), CLT_DIMS(0, 3, 4, 5));
}

TEST_SCOPE(bad_subscripts_are_refused_at_the_call)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3));
    INDEX(x, CLT_ALL, CLT_AT(3));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "clt_index: index 3 is out of range for axis 1 of size 3");
    INDEX(x, CLT_ALL, CLT_ALL, CLT_AT(0));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "too many subscripts for shape (2, 3)");
    INDEX(x, CLT_ELLIPSIS, CLT_ELLIPSIS);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "more than one ellipsis");
    INDEX(x, CLT_BY(INDICES(0, 1)), CLT_BY(INDICES(0, 1, 2)));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "shapes (2,) and (3,) do not broadcast");
    INDEX(x, CLT_BY(MASK(1, 0, 1)));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "a mask of shape (3,) does not fit shape (2, 3) at axis 0");
    INDEX(x, CLT_BY(VECTOR(s, CLT_F32, 1)));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "indices are integers, not float32");
    INDEX(x, CLT_BY(NULL));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    INDEX(from_zero(s, CLT_DIMS(0, 3)), CLT_BY(INDICES(0)));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "an axis of size 0");
    PUT(x, INDICES(1, 2), CLT_BY(INDICES(0)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(2,)");
    PUT(clt_broadcast_to(s, x, CLT_DIMS(2, 2, 3)), clt_int(s, 1), CLT_BY(INDICES(0)));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "repeats elements");
    clt_take(s, x, MASK(1, 0), 0);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "not bool");
    clt_take_along_axis(s, x, INDICES(0), 0);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "indices of shape (1,) do not fit shape (2, 3)");
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
}

TEST_SCHEDULES(index_tensors_gather_from_any_view)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3, 4));
    clt_tensor *matrix = clt_flip(s, clt_matrix_transpose(s, clt_select(s, x, 0, 1)), CLT_DIMS(0));
    ASSERT_TENSOR(s, INDEX(x, CLT_BY(INDICES(1, 0)), CLT_EVERY(2), CLT_BY(VECTOR(s, CLT_I8, -1, 1))), CLT_I32,
                  CLT_DIMS(2, 2), 15, 23, 1, 9);
    ASSERT_TENSOR(s, clt_take(s, matrix, INDICES(-1, 0), 0), CLT_I32, CLT_DIMS(2, 3), 12, 16, 20, 15, 19, 23);
    ASSERT_VALUES(s, clt_take(s, matrix, INDICES(1, 3), CLT_NONE), 19, 14);
    ASSERT_TENSOR(s, clt_take_along_axis(s, matrix, TENSOR(s, CLT_U8, CLT_DIMS(4, 1), 0, 2, 1, 0), -1),
                  CLT_I32, CLT_DIMS(4, 1), 15, 22, 17, 12);
}

TEST_SCHEDULES(an_index_out_of_range_is_named_and_writes_nothing)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(3));
    int32_t out[2];
    clt_read(s, clt_take(s, x, INDICES(1, -4), 0), out, sizeof out);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index -4 is out of range for an axis of size 3");
    PUT(x, clt_int(s, 9), CLT_BY(INDICES(1, 1e15)));
    clt_wait(s);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 1000000000000000");
    ASSERT_VALUES(s, x, 0, 1, 2);
}

TEST_SCHEDULES(masks_select_in_row_major_order)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3)),
               *mask = TENSOR(s, CLT_BOOL, CLT_DIMS(3, 2), 0, 1, 1, 0, 1, 1);
    ASSERT_VALUES(s, INDEX(clt_matrix_transpose(s, x), CLT_BY(mask)), 3, 1, 2, 5);
    ASSERT_TENSOR(s, INDEX(x, CLT_ALL, CLT_BY(MASK(1, 0, 1))), CLT_I32, CLT_DIMS(2, 2), 0, 2, 3, 5);
    ASSERT_VALUES(s, INDEX(x, CLT_BY(INDICES(1, 0)), CLT_BY(MASK(1, 0, 1))), 3, 2);
    ASSERT_SHAPE(INDEX(x, CLT_BY(MASK(0, 0))), CLT_DIMS(0, 3));
    ASSERT_SHAPE(INDEX(x, CLT_BY(clt_bool(s, true))), CLT_DIMS(1, 2, 3));
    ASSERT_SHAPE(INDEX(x, CLT_ALL, CLT_BY(clt_bool(s, false))), CLT_DIMS(2, 0, 3));
}

TEST_SCHEDULES(one_value_through_a_mask_is_one_kernel_and_no_wait)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3));
    PUT(x, clt_int(s, -1), CLT_BY(clt_greater(s, x, clt_int(s, 3))));
    PUT(x, TENSOR(s, CLT_I32, CLT_DIMS(2, 1), 7, 8), CLT_ALL, CLT_BY(MASK(1, 0, 0)));
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(MASK(0, 1))), VECTOR(s, CLT_I32, 10, 20, 30));
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), 0);
    ASSERT_VALUES(s, x, 7, 1, 2, 18, 19, 29);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 1);
}

TEST_SCHEDULES(writes_reach_the_places_that_reads_do)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3)), *before = clt_copy(s, x);
    PUT(x, TENSOR(s, CLT_I32, CLT_DIMS(1, 1, 2), 7, 8), CLT_AT(1), CLT_RANGE(1, CLT_NONE));
    ASSERT_VALUES(s, x, 0, 1, 2, 3, 7, 8);
    PUT(x, TENSOR(s, CLT_I32, CLT_DIMS(2, 2), -1, -2, -3, -4), CLT_ALL, CLT_BY(MASK(1, 0, 1)));
    ASSERT_VALUES(s, x, -1, 1, -2, -3, 7, -4);
    clt_put_along_axis(s, x, TENSOR(s, CLT_I64, CLT_DIMS(2, 1), 1, 0), clt_int(s, 0), 1);
    ASSERT_VALUES(s, x, -1, 0, -2, 0, 7, -4);
    ASSERT_VALUES(s, before, 0, 1, 2, 3, 4, 5);
}

TEST_SCHEDULES(of_several_writes_the_last_wins_and_all_additions_count)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(4)), *indices = INDICES(2, 0, -2, 2, 0);
    clt_tensor *values = VECTOR(s, CLT_I32, 10, 20, 30, 40, 50);
    PUT(x, values, CLT_BY(indices));
    ASSERT_VALUES(s, x, 50, 1, 40, 3);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(indices)), values);
    ASSERT_VALUES(s, x, 120, 1, 120, 3);
    clt_scatter_add(s, x, indices, values, 0);
    ASSERT_VALUES(s, x, 190, 1, 200, 3);
}

TEST_SCOPE(a_written_value_may_overlap_its_target)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(4));
    PUT(x, x, CLT_BY(INDICES(1, 2, 3, 0)));
    ASSERT_VALUES(s, x, 3, 0, 1, 2);
}

TEST_SCHEDULES(searchsorted_agrees_with_counting)
{
    enum {
        LONGEST = 70,
        COUNT = 5000
    };
    uint64_t seed = 4;
    static double sorted[LONGEST], values[COUNT], expected[COUNT];
    for (int i = 1; i < LONGEST; i++)
        sorted[i] = sorted[i - 1] + (double)random_between(&seed, 0, 2);
    for (int i = 0; i < COUNT; i++)
        values[i] = (double)random_between(&seed, -2, LONGEST + 10);
    clt_tensor *haystack = tensor_of(s, CLT_F32, CLT_ALL_AXES, LONGEST, sorted);
    clt_tensor *needles = tensor_of(s, CLT_F32, CLT_ALL_AXES, COUNT, values);
    for (int length = 0; length < LONGEST; length++) {
        clt_side side = length % 3 ? CLT_SIDE_LEFT : CLT_SIDE_RIGHT;
        for (int i = 0; i < COUNT; i++) {
            expected[i] = 0;
            for (int k = 1; k <= length; k++)
                expected[i] += side == CLT_SIDE_LEFT ? sorted[k] < values[i] : sorted[k] <= values[i];
        }
        ASSERT_ARRAY(s, clt_searchsorted(s, clt_slice(s, haystack, 0, 1, 1 + length, 1), needles, side, NULL),
                     0, COUNT, expected);
    }
}

TEST_SCOPE(searchsorted_puts_nan_last_and_follows_a_sorter)
{
    clt_tensor *sorted = VECTOR(s, CLT_F32, -0.0, 1, INFINITY, NAN, NAN);
    clt_tensor *values = VECTOR(s, CLT_F32, NAN, 0, INFINITY);
    ASSERT_VALUES(s, clt_searchsorted(s, sorted, values, CLT_SIDE_LEFT, NULL), 3, 0, 2);
    ASSERT_VALUES(s, clt_searchsorted(s, sorted, values, CLT_SIDE_RIGHT, NULL), 5, 1, 3);
    ASSERT_TENSOR(
        s,
        clt_searchsorted(s, VECTOR(s, CLT_F16, 3, 1, 2), clt_float(s, 2.5), CLT_SIDE_LEFT, INDICES(1, 2, 0)),
        CLT_I64, CLT_NO_DIMS, 2);
    clt_searchsorted(s, from_zero(s, CLT_DIMS(2, 2)), values, CLT_SIDE_LEFT, NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "can search a vector, not shape (2, 2)");
    clt_searchsorted(s, sorted, clt_complex(s, 0, 1), CLT_SIDE_LEFT, NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "complex64");
}

TEST_SCOPE(isin_serves_sets_of_any_size)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 3, -1, NAN, 99, 100, 2.5);
    ASSERT_VALUES(s, clt_isin(s, x, VECTOR(s, CLT_F32, NAN, 99, 3), false), 1, 0, 0, 1, 0, 0);
    ASSERT_VALUES(s, clt_isin(s, x, counting(s, CLT_F32, CLT_DIMS(10, 10), 0), true), 0, 1, 1, 0, 1, 1);
    ASSERT_VALUES(s, clt_isin(s, x, clt_zeros(s, CLT_F32, CLT_DIMS(0)), false), 0, 0, 0, 0, 0, 0);

    /* The set is 0 + 1i, 2 + 3i, ... Both parts of 0 + 3i occur in it, but not together. */
    double parts[80];
    for (int i = 0; i < 80; i++)
        parts[i] = i;
    ASSERT_VALUES(s,
                  clt_isin(s, VECTOR(s, CLT_C64, 2, 3, 0, 3, 78, 79, 1.5, 3),
                           tensor_of(s, CLT_C64, CLT_ALL_AXES, 80, parts), false),
                  1, 0, 1, 0);
}

TEST_SCOPE(a_u64_index_never_counts_from_the_end_and_is_reported_as_it_is)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 10, 20, 30);
    ASSERT_VALUES(s, clt_take(s, x, VECTOR(s, CLT_U64, 2, 0), 0), 30, 10);
    clt_to_host(s, clt_take(s, x, clt_from_host(s, CLT_U64, CLT_DIMS(2), (uint64_t[]){1, UINT64_MAX}), 0));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 18446744073709551615 is out of range for an axis of size 3");
    clt_to_host(s, clt_take(s, x, VECTOR(s, CLT_U64, 3, 0), 0));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 3 is out of range for an axis of size 3");
}
