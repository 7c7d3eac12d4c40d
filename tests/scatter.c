/* Writes through indices that repeat, against plain loops. */
#include "harness.h"

#include <stdlib.h>

#include "ops/scatter.h"

/* Writes and adds `count` rows of small integers to random ones of `rows`. */
static void check_rows(clt_scope *s, int64_t rows, int64_t width, int64_t count)
{
    size_t size = (size_t)(rows * width), terms = (size_t)(count * width);
    double *last = calloc(size, sizeof *last), *sums = calloc(size, sizeof *sums);
    double *values = calloc(terms, sizeof *values);
    int64_t *indices = calloc((size_t)count, sizeof *indices);
    for (size_t i = 0; i < size; i++)
        last[i] = sums[i] = (double)i;

    uint64_t seed = terms;
    for (int64_t i = 0; i < count; i++) {
        indices[i] = random_between(&seed, -rows, rows - 1);
        for (int64_t column = 0; column < width; column++) {
            int64_t at = (indices[i] + rows) % rows * width + column;
            last[at] = values[i * width + column] = (double)random_between(&seed, -9, 9);
            sums[at] += last[at];
        }
    }
    clt_tensor *by = clt_from_host(s, CLT_I64, CLT_DIMS(count), indices);
    clt_tensor *value = tensor_of(s, CLT_F32, CLT_DIMS(count, width), terms, values);
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(rows, width), 0);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), value);
    ASSERT_ARRAY(s, x, 0, size, last);
    x = counting(s, CLT_F32, CLT_DIMS(rows, width), 0);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), value);
    ASSERT_ARRAY(s, x, 0, size, sums);

    free(last);
    free(sums);
    free(values);
    free(indices);
    clt_clear(s);
}

TEST_SCHEDULES(repeated_elements_take_the_last_value_or_the_sum)
{
    /* Runs within a chunk, across chunks, and across chunks of chunks; keys of one, two and three digits. */
    check_rows(s, 200, 1, 33);
    check_rows(s, 3, 1, 1025);
    check_rows(s, 1, 1, 70000);
    check_rows(s, 256, 1, 70000);
    check_rows(s, 70000, 1, 70000);
}

TEST_SCHEDULES(repeated_rows_take_the_last_value_or_the_sum)
{
    check_rows(s, 5, 3, 1100);
    check_rows(s, 4, 1030, 70);
}

TEST_SCHEDULES(one_long_run_is_summed_accurately)
{
    enum {
        COUNT = 1 << 18
    };
    static float tenths[COUNT];
    static int64_t zeros[COUNT];
    for (int i = 0; i < COUNT; i++)
        tenths[i] = 0.1F;
    clt_tensor *x = VECTOR(s, CLT_F32, 0, 5), *by = clt_from_host(s, CLT_I64, CLT_DIMS(COUNT), zeros);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), clt_from_host(s, CLT_F32, CLT_DIMS(COUNT), tenths));
    ASSERT_CLOSE(s, x, 2e-6, (double)0.1F * COUNT, 5);
}

TEST_SCOPE(half_types_round_once)
{
    /* Term by term, 2048 + 1 would stay 2048. */
    clt_tensor *x = VECTOR(s, CLT_F16, 2048, 0);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(VECTOR(s, CLT_I64, 0, 0, 1, 0, 0))), clt_float(s, 1));
    ASSERT_VALUES(s, x, 2052, 1);
}

TEST_SCOPE(indices_may_differ_from_row_to_row_of_a_flipped_view)
{
    clt_tensor *base = counting(s, CLT_F32, CLT_DIMS(3, 3), 0);
    clt_tensor *x = clt_flip(s, clt_slice(s, base, 0, 1, CLT_NONE, 1), CLT_ALL_AXES);
    clt_tensor *indices = TENSOR(s, CLT_I64, CLT_DIMS(2, 3), 0, 2, 0, 1, 1, 1);
    clt_tensor *value = counting(s, CLT_F32, CLT_DIMS(2, 3), 10);
    clt_scatter_add(s, x, indices, value, 1);
    ASSERT_VALUES(s, base, 0, 1, 2, 3, 46, 5, 17, 7, 30);
    clt_put_along_axis(s, x, indices, value, 1);
    ASSERT_VALUES(s, base, 0, 1, 2, 3, 15, 5, 11, 7, 12);
}

TEST_SCOPE(slices_may_lie_across_the_indexed_axis)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(2, 3), 0), *by = VECTOR(s, CLT_I64, 2, 0, 2);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_ALL, CLT_BY(by)), x);
    ASSERT_VALUES(s, x, 1, 1, 4, 7, 4, 13);
}

TEST_SCOPE(offsets_that_reach_nothing_are_skipped)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *value = VECTOR(s, CLT_F32, 10, 20, 30, 40);
    clt_tensor *offsets = clt_from_host(s, CLT_I64, CLT_DIMS(4), (int64_t[]){NOWHERE, 1, 1, NOWHERE});
    struct view anywhere = {.rank = 1, .axes = {{4, 0}}};
    ck_assert_int_eq(COMMAND(s, clt__scatter_add(s, x, &anywhere, offsets, value), x), CLT_OK);
    ASSERT_VALUES(s, x, 1, 52);
}

TEST_SCOPE(one_value_for_all_needs_no_sort)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3), *by = VECTOR(s, CLT_I64, 2, 0, 2);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), clt_float(s, 9));
    ASSERT_VALUES(s, x, 9, 2, 9);
    ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES), 3);
}

TEST_SCOPE(a_bad_index_is_reported)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2);
    float read[2];
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(VECTOR(s, CLT_I64, 0, 7, 0))), VECTOR(s, CLT_F32, 1, 2, 3));
    clt_read(s, x, read, sizeof read);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 7");
}

TEST_SCOPE(the_cost_follows_the_indices)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(1 << 18), 0), *by = VECTOR(s, CLT_I64, 9, 4, 9);
    clt_prefetch(s, x);
    uint64_t before = clt_counter(s, CLT_WRITTEN_BYTES);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), VECTOR(s, CLT_F32, 1, 2, 3));
    ck_assert_double_eq(clt_item(s, clt_select(s, x, 0, 9)), 13);
    ck_assert_uint_lt(clt_counter(s, CLT_WRITTEN_BYTES) - before, 1000);
}
