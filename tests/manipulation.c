/* Joining, rolling, repeating, padding and differences. */
#include "harness.h"

#define LIST(...) COUNT_OF(((clt_tensor *[]){__VA_ARGS__})), ((clt_tensor *[]){__VA_ARGS__})

/* 1 2 3 over 4 5 6, stored backwards by columns. */
static clt_tensor *awkward_matrix(clt_scope *s)
{
    clt_tensor *stored = TENSOR(s, CLT_I32, CLT_DIMS(3, 2), 6, 3, 5, 2, 4, 1);
    return clt_flip(s, clt_matrix_transpose(s, stored), CLT_ALL_AXES);
}

TEST_SCHEDULES(joining_takes_any_views_in_their_common_type)
{
    clt_tensor *x = awkward_matrix(s), *column = TENSOR(s, CLT_I8, CLT_DIMS(2, 1), -1, -2);
    clt_tensor *none = clt_zeros(s, CLT_I32, CLT_DIMS(2, 0));
    ASSERT_TENSOR(s, clt_concat(s, LIST(column, none, x), -1), CLT_I32, CLT_DIMS(2, 4), -1, 1, 2, 3, -2, 4, 5,
                  6);
    ASSERT_TENSOR(s, clt_concat(s, LIST(x, clt_int(s, 7)), CLT_NONE), CLT_I32, CLT_DIMS(7), 1, 2, 3, 4, 5, 6,
                  7);
    ASSERT_TENSOR(s, clt_stack(s, LIST(x, clt_negative(s, x)), 1), CLT_I32, CLT_DIMS(2, 2, 3), 1, 2, 3, -1,
                  -2, -3, 4, 5, 6, -4, -5, -6);
    ASSERT_SHAPE(clt_stack(s, LIST(none, none), -1), CLT_DIMS(2, 0, 2));
}

TEST_SCOPE(a_thousand_pieces_join_with_few_programs)
{
    enum {
        COUNT = 1000
    };
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(COUNT), 0), *pieces[COUNT];
    double expected[COUNT];
    for (int i = 0; i < COUNT; i++) {
        pieces[i] = clt_select(s, x, 0, i * 7 % COUNT);
        expected[i] = i * 7 % COUNT;
    }
    ASSERT_ARRAY(s, clt_stack(s, COUNT, pieces, 0), 0, COUNT, expected);
    ck_assert_uint_le(clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS), 3);
}

TEST_SCOPE(pieces_that_do_not_fit_are_refused)
{
    clt_tensor *x = awkward_matrix(s), *transposed = clt_matrix_transpose(s, x);
    clt_concat(s, LIST(x, transposed), 0);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_concat: shapes (2, 3) and (3, 2) do not join along axis 0");
    clt_stack(s, LIST(x, clt_select(s, x, 0, 0)), 0);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "shapes (2, 3) and (3,)");
    clt_concat(s, LIST(x), 2);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "axis 2");
    clt_concat(s, 0, NULL, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "no tensors");
    clt_stack(s, -1, &x, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the list of -1 tensors is impossible");
    clt_stack(s, LIST(x, NULL), 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
}

TEST_SCHEDULES(roll_wraps_around)
{
    clt_tensor *x = awkward_matrix(s);
    ASSERT_VALUES(s, clt_roll(s, x, CLT_DIMS(1), CLT_DIMS(1)), 3, 1, 2, 6, 4, 5);
    ASSERT_VALUES(s, clt_roll(s, x, CLT_DIMS(INT64_MIN, 1), CLT_DIMS(1, -1)), 2, 3, 1, 5, 6, 4);
    ASSERT_VALUES(s, clt_roll(s, x, CLT_DIMS(-1), CLT_DIMS(0, 1)), 5, 6, 4, 2, 3, 1);
    ASSERT_TENSOR(s, clt_roll(s, x, CLT_DIMS(8), CLT_ALL_AXES), CLT_I32, CLT_DIMS(2, 3), 5, 6, 1, 2, 3, 4);
    ASSERT_SHAPE(clt_roll(s, clt_zeros(s, CLT_F32, CLT_DIMS(0, 2)), CLT_DIMS(1), CLT_DIMS(0, 1)),
                 CLT_DIMS(0, 2));
    clt_roll(s, x, CLT_DIMS(1, 2), CLT_DIMS(0));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "`shifts` has 2 entries for 1 axes");
}

TEST_SCHEDULES(a_periodic_stencil_is_one_kernel)
{
    enum {
        SIDE = 37
    };
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(SIDE, SIDE), 0);
    clt_tensor *sum =
        clt_add(s, clt_roll(s, x, CLT_DIMS(1), CLT_DIMS(0)), clt_roll(s, x, CLT_DIMS(-1), CLT_DIMS(1)));
    double expected[SIDE * SIDE];
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            expected[i * SIDE + j] = (i + SIDE - 1) % SIDE * SIDE + j + i * SIDE + (j + 1) % SIDE;
    ASSERT_ARRAY(s, sum, 0, COUNT_OF(expected), expected);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 1);
}

TEST_SCHEDULES(tile_repeats_the_whole_and_repeat_each_position)
{
    clt_tensor *x = awkward_matrix(s), *row = clt_select(s, x, 0, 0);
    ASSERT_TENSOR(s, clt_tile(s, x, CLT_DIMS(2)), CLT_I32, CLT_DIMS(2, 6), 1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5,
                  6);
    ASSERT_TENSOR(s, clt_tile(s, row, CLT_DIMS(2, 1)), CLT_I32, CLT_DIMS(2, 3), 1, 2, 3, 1, 2, 3);
    ASSERT_TENSOR(s, clt_repeat(s, x, 2, 0), CLT_I32, CLT_DIMS(4, 3), 1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6);
    ASSERT_TENSOR(s, clt_repeat(s, row, 2, CLT_NONE), CLT_I32, CLT_DIMS(6), 1, 1, 2, 2, 3, 3);
    ASSERT_SHAPE(clt_tile(s, x, CLT_DIMS(4, 0, 1)), CLT_DIMS(4, 0, 3));
    clt_repeat(s, x, -1, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot repeat shape (2, 3) -1 times");
    clt_tile(s, x, CLT_DIMS(INT64_MAX));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot repeat");
}

TEST_SCOPE(each_position_can_have_its_own_count)
{
    clt_tensor *x = awkward_matrix(s);
    ASSERT_TENSOR(s, clt_repeat_each(s, x, VECTOR(s, CLT_I64, 2, 0, 1), 1), CLT_I32, CLT_DIMS(2, 3), 1, 1, 3,
                  4, 4, 6);
    ASSERT_SHAPE(clt_repeat_each(s, x, VECTOR(s, CLT_I64, 0, 0), 0), CLT_DIMS(0, 3));
    ASSERT_SHAPE(clt_repeat_each(s, x, VECTOR(s, CLT_I64, 3), CLT_NONE), CLT_DIMS(18));
    clt_repeat_each(s, x, VECTOR(s, CLT_I64, 2, -1), 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot repeat an element -1 times");
    clt_repeat_each(s, x, VECTOR(s, CLT_I64, 0x1p62, 0x1p62), 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot repeat");
    clt_repeat_each(s, x, VECTOR(s, CLT_I64, 1, 1), 1);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "counts of shape (2,) do not fit axis 1 of shape (2, 3)");
    clt_repeat_each(s, x, VECTOR(s, CLT_F32, 1, 1), 0);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "float32");
}

TEST_SCHEDULES(padding_has_numpys_modes_at_any_width)
{
    static const double expected[][15] = {
        [CLT_PAD_CONSTANT] = {0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0},
        [CLT_PAD_EDGE] = {1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3, 3},
        [CLT_PAD_REFLECT] = {2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2},
        [CLT_PAD_SYMMETRIC] = {1, 1, 2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1, 2},
        [CLT_PAD_WRAP] = {3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2},
    };
    clt_tensor *row = clt_select(s, awkward_matrix(s), 0, 0), *wide[5], *narrow[5];
    for (int i = 0; i < 5; i++) {
        wide[i] = clt_pad(s, row, CLT_DIMS(7), CLT_DIMS(5), (clt_pad_mode)i, NULL);
        narrow[i] = clt_pad(s, row, CLT_DIMS(3), CLT_DIMS(3), (clt_pad_mode)i, NULL);
    }
    clt_eval_many(s, 5, wide);
    clt_eval_many(s, 5, narrow);
    for (int i = 0; i < 5; i++) {
        ASSERT_ARRAY(s, wide[i], 0, 15, expected[i]);
        ASSERT_ARRAY(s, narrow[i], 0, 9, expected[i] + 4);
    }
}

TEST_SCHEDULES(padding_serves_several_axes)
{
    clt_tensor *x = awkward_matrix(s), *nine = clt_int(s, 9), *empty = clt_zeros(s, CLT_I32, CLT_DIMS(0));
    ASSERT_TENSOR(s, clt_pad(s, x, CLT_DIMS(1, 0), CLT_DIMS(0, 1), CLT_PAD_CONSTANT, nine), CLT_I32,
                  CLT_DIMS(3, 4), 9, 9, 9, 9, 1, 2, 3, 9, 4, 5, 6, 9);
    ASSERT_VALUES(s, clt_pad(s, clt_slice(s, x, 0, 0, 1, 1), CLT_DIMS(1), CLT_DIMS(0), CLT_PAD_REFLECT, NULL),
                  2, 1, 2, 3, 2, 1, 2, 3);
    ASSERT_VALUES(s, clt_pad(s, empty, CLT_DIMS(1), CLT_DIMS(1), CLT_PAD_CONSTANT, nine), 9, 9);

    clt_pad(s, empty, CLT_DIMS(1), CLT_DIMS(1), CLT_PAD_WRAP, NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "has no elements to pad with");
    clt_pad(s, x, CLT_DIMS(-1), CLT_DIMS(1), CLT_PAD_EDGE, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot pad axis 0 by -1 and 1");
    clt_pad(s, x, CLT_DIMS(INT64_MAX), CLT_DIMS(1), CLT_PAD_EDGE, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot pad");
    clt_pad(s, x, CLT_DIMS(1), CLT_DIMS(1), CLT_PAD_EDGE, nine);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "only constant padding takes a value");
}

TEST_SCHEDULES(a_large_tensor_pads_as_a_small_one_does)
{
    enum {
        SIDE = 256,
        ROWS = SIDE + 3,
        COLUMNS = SIDE + 2
    };
    static double wrapped[ROWS * COLUMNS], framed[ROWS * COLUMNS];
    for (int i = -1; i < SIDE + 2; i++) {
        for (int j = -2; j < SIDE; j++) {
            int at = (i + 1) * COLUMNS + j + 2;
            wrapped[at] = (i + SIDE) % SIDE * SIDE + (j + SIDE) % SIDE;
            framed[at] = i < 0 || i >= SIDE || j < 0 ? -1 : wrapped[at];
        }
    }
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(SIDE, SIDE), 0);
    clt_dims before = CLT_DIMS(1, 2), after = CLT_DIMS(2, 0);
    ASSERT_ARRAY(s, clt_pad(s, x, before, after, CLT_PAD_WRAP, NULL), 0, COUNT_OF(wrapped), wrapped);
    ASSERT_ARRAY(s, clt_pad(s, x, before, after, CLT_PAD_CONSTANT, clt_int(s, -1)), 0, COUNT_OF(framed),
                 framed);
}

TEST_SCOPE(diff_has_any_order_and_optional_ends)
{
    clt_tensor *x = VECTOR(s, CLT_I32, 1, 4, 9, 16);
    ASSERT_VALUES(s, clt_diff(s, x, 0, 2, NULL, NULL), 2, 2);
    ASSERT_VALUES(s, clt_diff(s, x, -1, 1, clt_int(s, 0), VECTOR(s, CLT_I32, 20, 20)), 1, 3, 5, 7, 4, 0);
    ASSERT_VALUES(s, clt_diff(s, VECTOR(s, CLT_BOOL, 1, 0, 0, 1), 0, 1, NULL, NULL), 1, 0, 1);
    ASSERT_SHAPE(clt_diff(s, x, 0, 0, NULL, NULL), CLT_DIMS(4));
    ASSERT_SHAPE(clt_diff(s, x, 0, INT32_MAX, NULL, NULL), CLT_DIMS(0));
    clt_diff(s, x, 0, -1, NULL, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the order -1 is negative");
}

/* Axes in reverse order do not merge, so each has its own term in every address. */
TEST_SCHEDULES(views_of_the_highest_ranks_compile_whatever_the_length_of_their_addresses)
{
    enum {
        RANK = 24
    };
    clt_dims shape = {.count = RANK}, strides = {.count = RANK};
    for (int axis = 0; axis < RANK; axis++) {
        shape.at[axis] = 2;
        strides.at[axis] = axis + 1;
    }
    clt_tensor *view = clt_as_strided(s, counting(s, CLT_I32, CLT_DIMS(RANK * RANK), 0), shape, strides, 0);
    clt_tensor *taken = clt_take(s, view, clt_add(s, VECTOR(s, CLT_I32, 0), clt_int(s, 1)), 0);
    clt_eval(s, taken);
    clt_tensor *flat = clt_ravel(s, taken);
    ASSERT_VALUES(s, clt_slice(s, flat, 0, 0, 4, 1), 1, 1 + RANK, RANK, 2 * RANK);
    ASSERT_VALUES(s, clt_select(s, flat, 0, -1), RANK * (RANK + 1) / 2.0);
}
