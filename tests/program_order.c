/* Evaluation is lazy, yet each operation sees its inputs as they were when it was called. */
#include "harness.h"

static clt_tensor *plus(clt_scope *s, clt_tensor *x, int64_t amount)
{
    return clt_add(s, x, clt_int(s, amount));
}

TEST_ALL_MODES(a_pending_value_keeps_the_elements_that_it_was_called_with)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3);
    clt_tensor *y = plus(s, x, 1);
    clt_assign(s, x, clt_zeros(s, CLT_F32, CLT_DIMS(3)));
    ASSERT_VALUES(s, y, 2, 3, 4);
    ASSERT_VALUES(s, x, 0, 0, 0);
}

TEST_ALL_MODES(a_write_that_overlaps_its_value_reads_first)
{
    enum {
        COUNT = 10007
    };
    static double expected[COUNT];
    for (int i = 1; i < COUNT; i++)
        expected[i] = i - 1;
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(COUNT), 0);
    clt_assign(s, clt_slice(s, x, 0, 1, CLT_NONE, 1), clt_slice(s, x, 0, CLT_NONE, -1, 1));
    ASSERT_ARRAY(s, x, 0, COUNT, expected);
}

TEST_ALL_MODES(a_matrix_can_be_assigned_its_own_transpose)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(3, 3), 0);
    clt_assign(s, x, clt_matrix_transpose(s, x));
    ASSERT_VALUES(s, x, 0, 3, 6, 1, 4, 7, 2, 5, 8);
}

TEST_ALL_MODES(each_reader_between_partial_writes_sees_its_own_moment)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(4), 0), *moments[4];
    clt_tensor *backwards = clt_flip(s, x, CLT_DIMS(0));
    for (int i = 0; i < 4; i++) {
        moments[i] = plus(s, x, 0);
        clt_assign(s, clt_slice(s, x, 0, i, i + 2, 1), clt_int(s, 10 + i));
    }
    ASSERT_VALUES(s, moments[1], 10, 10, 2, 3);
    ASSERT_VALUES(s, moments[3], 10, 11, 12, 12);
    ASSERT_VALUES(s, moments[0], 0, 1, 2, 3);
    ASSERT_VALUES(s, backwards, 13, 12, 11, 10);
    ASSERT_VALUES(s, moments[2], 10, 11, 11, 3);
}

TEST_ALL_MODES(a_copy_and_its_source_do_not_share_writes)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3), *copy = clt_copy(s, x), *assigned = clt_zeros_like(s, x);
    clt_assign(s, assigned, x);
    clt_fill(s, clt_select(s, x, 0, 0), 7);
    clt_fill(s, clt_select(s, copy, 0, 1), 8);
    clt_fill(s, clt_select(s, assigned, 0, 2), 9);
    ASSERT_VALUES(s, x, 7, 2, 3);
    ASSERT_VALUES(s, copy, 1, 8, 3);
    ASSERT_VALUES(s, assigned, 1, 2, 9);
}

TEST_SCOPE(a_refused_write_changes_nothing)
{
    clt_tensor *x = VECTOR(s, CLT_U8, 1, 2, 3);
    clt_assign(s, clt_broadcast_to(s, x, CLT_DIMS(2, 3)), clt_int(s, 0));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_assign: ");
    clt_assign(s, x, VECTOR(s, CLT_U8, 1, 2));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(2,)");
    clt_assign(s, x, clt_complex(s, 1, 1));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "complex");
    ck_assert_int_ne(clt_assign(s, x, clt_int(s, 256)), CLT_OK);
    ASSERT_ERROR(s, clt_error(s), "256");
    ASSERT_VALUES(s, x, 1, 2, 3);
}

TEST_ALL_MODES(setting_each_row_from_the_last_never_copies_the_tensor)
{
    enum {
        SIDE = 4096
    };
    const uint64_t row_bytes = SIDE * sizeof(float), whole_bytes = SIDE * row_bytes;
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(SIDE, SIDE));
    clt_assign(s, clt_select(s, x, 0, 0), counting(s, CLT_F32, CLT_DIMS(SIDE), 0));
    for (int row = 1; row < SIDE; row++) {
        uint64_t before = clt_counter(s, CLT_WRITTEN_BYTES);
        clt_assign(s, clt_select(s, x, 0, row), plus(s, clt_select(s, x, 0, row - 1), 1));
        if (clt_counter(s, CLT_WRITTEN_BYTES) - before > 4 * row_bytes)
            ck_abort_msg("row %d wrote more than four rows", row);
    }
    static double expected[SIDE];
    for (int i = 0; i < SIDE; i++)
        expected[i] = 2 * i;
    ASSERT_ARRAY(s, clt_diagonal(s, x, 0, 0, 1), 0, SIDE, expected);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_PEAK), 4 * whole_bytes);
    /* If the host takes the loop over, the buffer that it shares with the device counts as downloaded once.
     */
    bool is_hosts = clt_counter(s, CLT_LAUNCHES) < 100;
    ck_assert_uint_le(clt_counter(s, CLT_DOWNLOAD_BYTES), is_hosts ? whole_bytes : row_bytes);
}
