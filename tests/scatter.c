/* Writes through indices that repeat, against plain loops. */
#include "harness.h"

#include <stdlib.h>

#include "base/dtype.h"
#include "ops/indexing/scatter.h"

/* A copy that the host does not have. */
static clt_tensor *on_device(clt_scope *s, clt_tensor *x)
{
    clt_tensor *copy = clt_add(s, x, clt_int(s, 0));
    clt_eval(s, copy);
    return copy;
}

/* Writes and adds `count` rows of small integers to random ones of `rows`, or of `hot` of those. First with
 * indices on the host and a target that nothing else reads, then with neither. */
static void check_rows(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t width, int64_t count, int64_t hot)
{
    int64_t scalars = width * (has_kind(dtype, KIND_COMPLEX) ? 2 : 1);
    size_t size = (size_t)(rows * scalars), terms = (size_t)(count * scalars);
    double *last = calloc(size, sizeof *last), *sums = calloc(size, sizeof *sums);
    double *first = calloc(size, sizeof *first), *values = calloc(terms, sizeof *values);
    int64_t *indices = calloc((size_t)count, sizeof *indices);
    for (size_t i = 0; i < size; i++)
        first[i] = last[i] = sums[i] = (double)(i % 11);

    uint64_t seed = terms;
    for (int64_t i = 0; i < count; i++) {
        indices[i] = random_between(&seed, -hot, hot - 1) * (rows / hot);
        for (int64_t column = 0; column < scalars; column++) {
            int64_t at = (indices[i] + rows) % rows * scalars + column;
            last[at] = values[i * scalars + column] = (double)random_between(&seed, -4, 4);
            sums[at] += last[at];
        }
    }
    clt_tensor *by = clt_from_host(s, CLT_I64, CLT_DIMS(count), indices);
    clt_tensor *value = tensor_of(s, dtype, CLT_DIMS(count, width), terms, values);
    for (int turn = 0; turn < 2; turn++, by = on_device(s, by)) {
        clt_tensor *x = tensor_of(s, dtype, CLT_DIMS(rows, width), size, first);
        clt_tensor *y = tensor_of(s, dtype, CLT_DIMS(rows, width), size, first);
        clt_tensor *before = turn ? clt_copy(s, y) : NULL;
        clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), value);
        ASSERT_ARRAY(s, x, 0, size, last);
        clt_add_at(s, y, CLT_SUBSCRIPTS(CLT_BY(by)), value);
        ASSERT_ARRAY(s, y, 0, size, sums);
        if (before)
            ASSERT_ARRAY(s, before, 0, size, first);
    }

    free(first);
    free(last);
    free(sums);
    free(values);
    free(indices);
    clt_clear(s);
}

TEST_SCHEDULES(repeated_elements_take_the_last_value_or_the_sum)
{
    /* Tables in one part and in several, in local memory and not, and too large for one core or window. */
    check_rows(s, CLT_F32, 200, 1, 33, 200);
    check_rows(s, CLT_F32, 3, 1, 1025, 3);
    check_rows(s, CLT_F32, 1, 1, 70000, 1);
    check_rows(s, CLT_F32, 256, 1, 70000, 256);
    check_rows(s, CLT_F32, 70000, 1, 200000, 70000);
    check_rows(s, CLT_F32, 70000, 1, 70000, 2);
    check_rows(s, CLT_F32, 2200000, 1, 300000, 2200000);
    check_rows(s, CLT_F32, 5, 3, 1100, 5);
}

TEST_SCHEDULES(repeated_rows_take_the_last_value_or_the_sum)
{
    /* Runs within a chunk, across chunks, and across chunks of chunks. */
    check_rows(s, CLT_F32, 4, 1030, 70, 4);
    check_rows(s, CLT_F32, 100, 32, 70, 100);
    check_rows(s, CLT_F32, 3, 9, 5000, 3);
    check_rows(s, CLT_F32, 50, 8, 70000, 50);
    check_rows(s, CLT_F32, 2, 8, 70000, 2);
    check_rows(s, CLT_F32, 3000, 8, 3000, 3000);
}

TEST_SCHEDULES(a_few_of_many_places_take_the_last_value_or_the_sum)
{
    check_rows(s, CLT_F32, 100000, 1, 1100, 3);
    check_rows(s, CLT_F32, 100000, 1, 1100, 1000);
    check_rows(s, CLT_F32, 1000, 9, 70, 10);
    check_rows(s, CLT_F32, 10000, 9, 70, 10);
    check_rows(s, CLT_F32, 1000000, 1, 5000, 1000);
    check_rows(s, CLT_F32, 100, 9, 16, 5);
}

TEST_SCHEDULES(types_of_each_size_and_kind_are_scattered)
{
    const clt_dtype dtypes[] = {CLT_I8, CLT_I32, CLT_I64, CLT_F16, CLT_F64, CLT_C64};
    for (int i = 0; i < COUNT_OF(dtypes) && has_dtype(s, dtypes[i]); i++) {
        check_rows(s, dtypes[i], 50, 1, 300, 50);
        check_rows(s, dtypes[i], 11000, 1, 9000, 11000);
        if (dtypes[i] == CLT_F16 || dtypes[i] == CLT_C64 || test_scale() > 1)
            check_rows(s, dtypes[i], 9, 16, 70, 9);
    }
}

static clt_tensor *sums_of(clt_scope *s, int64_t size, clt_tensor *offsets, clt_tensor *value)
{
    struct view anywhere = {.rank = 1, .axes = {{clt_size_of(offsets), 0}}};
    return OPERATION(s, clt__scatter_sums(s, size, &anywhere, offsets, value, SLICES_APART), offsets, value);
}

/* Numbers of places whose sums are taken in local memory, in a table in global memory, and by sorting. */
static const int64_t every_way[] = {8, 5000, 1 << 23};

/* The first `count` sums, where each of them gets `each` of the terms in turn. */
static clt_tensor *sums_in_turn(clt_scope *s, int64_t places, clt_tensor *terms, int64_t count)
{
    int64_t each = clt_size_of(terms) / count;
    clt_tensor *offsets =
        clt_floor_divide(s, clt_arange_int(s, CLT_I64, 0, count * each, 1), clt_int(s, each));
    return clt_slice(s, sums_of(s, places, offsets, terms), 0, 0, count, 1);
}

TEST_SCHEDULES(long_sums_are_accurate_whatever_their_magnitudes)
{
    enum {
        EACH = 1 << 16
    };
    /* Equal terms; one that dwarfs the others, whose sum still counts; and the ends of the range. */
    const float firsts[] = {0.1F, 1, 3e33F, 1e-37F}, others[] = {0.1F, 1e-9F, 3e33F, 1e-37F};
    static float terms[COUNT_OF(firsts)][EACH];
    double expected[COUNT_OF(firsts)];
    for (int sum = 0; sum < COUNT_OF(firsts); sum++) {
        for (int i = 0; i < EACH; i++)
            terms[sum][i] = i ? others[sum] : firsts[sum];
        expected[sum] = firsts[sum] + (double)others[sum] * (EACH - 1);
    }
    clt_tensor *values = clt_from_host(s, CLT_F32, CLT_DIMS(COUNT_OF(firsts) * EACH), terms);
    for (int way = 0; way < COUNT_OF(every_way); way++)
        ASSERT_ARRAY(s, sums_in_turn(s, every_way[way], values, COUNT_OF(firsts)), 2e-6, COUNT_OF(firsts),
                     expected);
}

TEST_SCHEDULES(f64_sums_keep_their_precision)
{
    if (!has_dtype(s, CLT_F64))
        return;
    static double terms[2][4096];
    for (int i = 0; i < 4096; i++) {
        terms[0][i] = i ? 0x1p-60 : 1;
        terms[1][i] = 0.1e300;
    }
    clt_tensor *values = clt_from_host(s, CLT_F64, CLT_DIMS(2 * 4096), terms);
    for (int way = 0; way < 2; way++)
        ASSERT_CLOSE(s, sums_in_turn(s, every_way[way], values, 2), 3e-16, 1 + 4095 * 0x1p-60,
                     4096 * 0.1e300);
}

TEST_SCHEDULES(terms_that_are_not_finite_reach_only_their_own_sums)
{
    enum {
        EACH = 200
    };
    const float pairs[][2] = {{INFINITY, 1}, {-INFINITY, -INFINITY}, {INFINITY, -INFINITY},
                              {5, NAN},      {3e38F, 3e38F},         {2, 3}};
    static float terms[COUNT_OF(pairs)][EACH];
    for (int sum = 0; sum < COUNT_OF(pairs); sum++) {
        terms[sum][3] = pairs[sum][0];
        terms[sum][150] = pairs[sum][1];
    }
    clt_tensor *values = clt_from_host(s, CLT_F32, CLT_DIMS(COUNT_OF(pairs) * EACH), terms);
    for (int way = 0; way < COUNT_OF(every_way); way++)
        ASSERT_VALUES(s, sums_in_turn(s, every_way[way], values, COUNT_OF(pairs)), INFINITY, -INFINITY, NAN,
                      NAN, INFINITY, 5);
}

TEST_SCHEDULES(sums_have_the_same_bits_on_every_run)
{
    clt_tensor *values = clt_exp(s, clt_random_normal(s, 1, 0, CLT_F32, CLT_DIMS(100000), 0, 8));
    for (int way = 0; way < 2; way++) {
        float first[8];
        clt_read(s, sums_in_turn(s, every_way[way], values, 8), first, sizeof first);
        for (int run = 0; run < 5; run++)
            ASSERT_BYTES(s, sums_in_turn(s, every_way[way], values, 8), first, sizeof first);
    }
}

TEST_SCOPE(elements_that_are_not_named_keep_their_bits)
{
    const uint32_t negative_zero = 0x80000000, marked_nan = 0x7fc00123, one = 0x3f800000, three = 0x40400000;
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(3), (uint32_t[]){negative_zero, one, marked_nan});
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(VECTOR(s, CLT_I64, 1, 1))), clt_float(s, 1));
    ASSERT_ELEMENTS(s, x, uint32_t, negative_zero, three, marked_nan);
}

TEST_SCOPE(true_stays_true_however_often_it_is_added)
{
    clt_tensor *x = VECTOR(s, CLT_BOOL, 0, 0, 1);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(clt_zeros(s, CLT_I64, CLT_DIMS(256)))), clt_bool(s, true));
    ASSERT_VALUES(s, x, 1, 0, 1);
}

TEST_SCOPE(a_view_with_gaps_leaves_them_alone)
{
    clt_tensor *base = counting(s, CLT_F32, CLT_DIMS(7), 0), *before = clt_copy(s, base);
    clt_tensor *x = clt_slice(s, base, 0, 5, 0, -2), *by = VECTOR(s, CLT_I64, 2, 0, 2);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), VECTOR(s, CLT_F32, 10, 20, 30));
    ASSERT_VALUES(s, base, 0, 41, 2, 3, 4, 25, 6);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), VECTOR(s, CLT_F32, 10, 20, 30));
    ASSERT_VALUES(s, base, 0, 30, 2, 3, 4, 20, 6);
    ASSERT_VALUES(s, before, 0, 1, 2, 3, 4, 5, 6);
}

TEST_SCOPE(new_sums_are_pending_and_do_not_wait)
{
    clt_tensor *indices = VECTOR(s, CLT_I32, 2, -1, 0, 2), *value = VECTOR(s, CLT_F32, 1, 2, 3, 4);
    clt_tensor *offsets = OPERATION(s, clt__index_offsets(s, indices, (struct axis){4, 1}), indices);
    clt_tensor *sums = sums_of(s, 4, offsets, value);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
    clt_eval(s, sums);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOAD_BYTES), 0);
    ASSERT_VALUES(s, sums, 3, 0, 5, 2);
}

TEST_SCOPE(a_bad_index_fails_what_depends_on_new_sums)
{
    clt_tensor *indices = VECTOR(s, CLT_I32, 1, 9999999), *value = VECTOR(s, CLT_F32, 1, 2);
    for (int way = 0; way < COUNT_OF(every_way); way++) {
        struct axis axis = {every_way[way], 1};
        clt_tensor *sums =
            sums_of(s, axis.size, OPERATION(s, clt__index_offsets(s, indices, axis), indices), value);
        clt_eval(s, sums);
        ASSERT_OK(s);
        clt_item(s, clt_sum(s, sums, CLT_ALL_AXES, false));
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 9999999");
    }
}

TEST_SCOPE(new_sums_take_slices_that_overlap)
{
    struct view windows = {.rank = 2, .offset = 1, .axes = {{3, 0}, {8, 1}}};
    clt_tensor *starts = TENSOR(s, CLT_I64, CLT_DIMS(3, 1), 0, 2, 0), *one = VECTOR(s, CLT_F32, 1);
    ASSERT_VALUES(s, OPERATION(s, clt__scatter_sums(s, 12, &windows, starts, one, SLICES_OVERLAP), starts), 0,
                  2, 2, 3, 3, 3, 3, 3, 3, 1, 1, 0);
}

TEST_SCHEDULES(a_table_takes_few_launches)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(20000), 0),
               *values = counting(s, CLT_F32, CLT_DIMS(20000), 0);
    clt_tensor *by = clt_arange_int(s, CLT_I64, 0, 20000, 1);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES);
    ck_assert_uint_le(launches, mode == MODE_CPU ? 2 : 4);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values);
    ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES) - launches, mode == MODE_CPU ? 2 : 6);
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

TEST_SCOPE(a_bad_index_fails_a_write_at_the_call_and_changes_nothing)
{
    const clt_dims shapes[] = {CLT_DIMS(2, 1), CLT_DIMS(2, 8), CLT_DIMS(9000, 1)};
    for (int i = 0; i < 4 * COUNT_OF(shapes); i++) {
        int count = i / 2 % 2 ? 3 : 40;
        clt_tensor *by = clt_from_host(s, CLT_I32, CLT_DIMS(count), (int32_t[40]){0, 9000});
        clt_tensor *x = counting(s, CLT_F32, shapes[i / 4], 5),
                   *value = counting(s, CLT_F32, CLT_DIMS(count, 1), 1);
        (i % 2 ? clt_add_at : clt_index_put)(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), value);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 9000");
        ck_assert_double_eq(clt_item(s, clt_select(s, clt_ravel(s, x), 0, 0)), 5);
    }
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

/* What `steps` writes of a row to `count` of a buffer's 1,024 cost each, beside a mean of it if `watched`. */
struct cost {
    double launches, rows_written;
    uint64_t downloaded;
};

typedef clt_status indexed_write(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                                 clt_tensor *value);

static struct cost loop_cost(clt_scope *s, indexed_write *write, const int64_t *rows, int count, bool watched)
{
    enum {
        STEPS = 20,
        WIDTH = 256
    };
    clt_tensor *buffer = on_device(s, clt_zeros(s, CLT_F32, CLT_DIMS(1024, WIDTH))), *means[STEPS];
    clt_tensor *ones = on_device(s, clt_ones(s, CLT_F32, CLT_DIMS(count, WIDTH)));
    uint64_t launches = clt_counter(s, CLT_LAUNCHES), written = clt_counter(s, CLT_WRITTEN_BYTES),
             downloaded = clt_counter(s, CLT_DOWNLOAD_BYTES);
    for (int step = 0; step < STEPS; step++) {
        write(s, buffer, CLT_SUBSCRIPTS(CLT_BY(clt_from_host(s, CLT_I64, CLT_DIMS(count), rows))), ones);
        means[step] = watched ? clt_mean(s, buffer, CLT_ALL_AXES, false) : NULL;
    }
    struct cost cost = {(double)(clt_counter(s, CLT_LAUNCHES) - launches) / STEPS,
                        (double)(clt_counter(s, CLT_WRITTEN_BYTES) - written) / STEPS / WIDTH / sizeof(float),
                        clt_counter(s, CLT_DOWNLOAD_BYTES) - downloaded};
    for (int step = 0; watched && step < STEPS; step++)
        ck_assert_double_eq(clt_item(s, means[step]), (step + 1) * count / 1024.0);
    if (write == clt_add_at)
        ck_assert_double_eq(clt_item(s, clt_sum(s, buffer, CLT_ALL_AXES, false)), STEPS * count * WIDTH);
    clt_clear(s);
    return cost;
}

TEST_SCHEDULES(a_loop_that_adds_a_few_rows_writes_only_those_and_never_waits)
{
    const int64_t rows[30] = {7, -1, 7, 500, 3, 1023};
    const struct {
        int count, launches, passes;
    } cases[] = {{1, 1, 1}, {2, 2, 2}, {6, 2, 2}, {30, 1, 1}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct cost cost = loop_cost(s, clt_add_at, rows, cases[i].count, false);
        ck_assert_double_le(cost.launches, cases[i].launches);
        ck_assert_double_le(cost.rows_written, cases[i].passes * cases[i].count);
        ck_assert_uint_eq(cost.downloaded, 0);
    }
}

TEST_SCHEDULES(a_pending_mean_of_the_target_costs_such_a_loop_no_copy_of_it)
{
    const int64_t rows[] = {7, -1, 7};
    for (int count = 1; count <= COUNT_OF(rows); count++) {
        struct cost cost = loop_cost(s, clt_add_at, rows, count, true);
        /* A mean takes two launches. */
        ck_assert_double_le(cost.launches, 2 + 2 + 0.5);
        ck_assert_double_le(cost.rows_written, 2 * count + 1);
    }
}

TEST_SCHEDULES(rows_that_the_host_names_are_put_in_one_launch)
{
    int64_t rows[1000];
    for (int different = 10; different <= 1000; different *= 100) {
        for (int i = 0; i < COUNT_OF(rows); i++)
            rows[i] = i * 7 % different;
        struct cost cost = loop_cost(s, clt_index_put, rows, COUNT_OF(rows), false);
        ck_assert_double_eq(cost.launches, 1);
        ck_assert_uint_eq(cost.downloaded, 0);
    }
}

TEST_SCHEDULES(a_sum_has_the_same_bits_wherever_its_indices_are)
{
    static int64_t rows[960];
    uint64_t seed = 1;
    for (int i = 0; i < COUNT_OF(rows); i++)
        rows[i] = random_between(&seed, -300, 299);
    for (int count = 12; count <= COUNT_OF(rows); count *= 80) {
        clt_tensor *by = clt_from_host(s, CLT_I64, CLT_DIMS(count), rows);
        clt_tensor *values = on_device(s, clt_random_normal(s, 1, 0, CLT_F32, CLT_DIMS(count, 8), 0, 1));
        clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(300, 8), 0),
                   *y = counting(s, CLT_F32, CLT_DIMS(300, 8), 0);
        clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values);
        clt_add_at(s, y, CLT_SUBSCRIPTS(CLT_BY(on_device(s, by))), values);
        float expected[300 * 8];
        clt_read(s, x, expected, sizeof expected);
        ASSERT_BYTES(s, y, expected, sizeof expected);
    }
}

TEST_SCOPE(the_host_reads_indices_of_every_type_and_layout)
{
    const clt_dtype dtypes[] = {CLT_I8, CLT_U8, CLT_I16, CLT_U16, CLT_I32, CLT_U32, CLT_I64, CLT_U64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        clt_tensor *x = VECTOR(s, CLT_F32, 0, 0, 0, 0);
        clt_tensor *by = TENSOR(s, dtypes[i], CLT_DIMS(2, 2), 1, 0, 0, i % 2 ? 3 : -1);
        by = clt_flip(s, clt_permute_dims(s, by, CLT_DIMS(1, 0)), CLT_DIMS(0));
        clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), counting(s, CLT_F32, CLT_DIMS(2, 2), 1));
        ASSERT_VALUES(s, x, 4, 3, 0, 2);
    }
    clt_tensor *huge = clt_from_host(s, CLT_U64, CLT_DIMS(2), (uint64_t[]){0, UINT64_MAX});
    clt_add_at(s, VECTOR(s, CLT_F32, 0, 0), CLT_SUBSCRIPTS(CLT_BY(huge)), clt_float(s, 1));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 18446744073709551615");
}

TEST_SCHEDULES(rows_are_added_in_place_to_a_part_of_a_storage_and_from_it)
{
    double expected[50][8];
    for (int i = 0; i < 50 * 8; i++)
        expected[i / 8][i % 8] = i;
    int64_t rows[40];
    for (int i = 0; i < COUNT_OF(rows); i++) {
        rows[i] = i % 3;
        for (int column = 0; column < 8; column++)
            expected[5 + rows[i]][column] += i * 8 + column;
    }
    clt_tensor *base = counting(s, CLT_F32, CLT_DIMS(50, 8), 0),
               *by = clt_from_host(s, CLT_I64, CLT_DIMS(40), rows);
    clt_add_at(s, clt_slice(s, base, 0, 5, 9, 1), CLT_SUBSCRIPTS(CLT_BY(by)),
               clt_slice(s, base, 0, 0, 40, 1));
    ASSERT_ARRAY(s, base, 0, 50 * 8, expected[0]);
}

TEST_SCOPE(a_replay_adds_at_the_indices_that_it_finds)
{
    for (int count = 2; count <= 40; count *= 20) {
        clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(50, 8), 0),
                   *by = counting(s, CLT_I64, CLT_DIMS(count), 0);
        clt_begin_capture(s);
        clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), clt_float(s, 1));
        clt_graph *graph = clt_end_capture(s, 0, NULL);
        clt_fill(s, by, 49);
        clt_replay(s, graph);
        clt_replay(s, graph);
        clt_graph_release(graph);
        ASSERT_VALUES(s, clt_slice(s, clt_select(s, x, 1, 0), 0, 0, 50, 49), 1, 49 * 8 + 2 * count);
    }
}

/* Row i of `count` goes to row 7 i of twice as many, but the last to `final`. Every other counts from the
 * end. */
static void check_spread(clt_scope *s, clt_dtype dtype, int64_t width, int64_t final, bool is_distinct)
{
    enum {
        COUNT = 5000,
        ROWS = 2 * COUNT
    };
    static int32_t rows[COUNT];
    double *last = calloc((size_t)(ROWS * width), sizeof *last),
           *sums = calloc((size_t)(ROWS * width), sizeof *sums);
    double *terms = calloc((size_t)(COUNT * width), sizeof *terms);
    for (int64_t i = 0; i < COUNT; i++) {
        int64_t row = i < COUNT - 1 ? 7 * i % ROWS : final;
        rows[i] = (int32_t)(row - i % 2 * ROWS);
        for (int64_t column = 0; column < width; column++) {
            terms[i * width + column] = last[row * width + column] = (double)((i + column) % 13);
            sums[row * width + column] += terms[i * width + column];
        }
    }
    for (int64_t i = 0; i < ROWS * width; i++)
        sums[i] += last[i];
    clt_tensor *x = clt_slice(s, clt_zeros(s, dtype, CLT_DIMS(ROWS + 1, width)), 0, 1, CLT_NONE, 1);
    clt_tensor *by = clt_from_host(s, CLT_I32, CLT_DIMS(COUNT), rows);
    clt_tensor *values = tensor_of(s, dtype, CLT_DIMS(COUNT, width), (size_t)(COUNT * width), terms);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values);
    ASSERT_ARRAY(s, clt_copy(s, x), 0, (size_t)(ROWS * width), last);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES), downloaded = clt_counter(s, CLT_DOWNLOAD_BYTES);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values);
    if (is_distinct) {
        ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES) - launches, 2);
        ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOAD_BYTES), downloaded);
    }
    ASSERT_ARRAY(s, x, 0, (size_t)(ROWS * width), sums);
    free(last);
    free(sums);
    free(terms);
    clt_clear(s);
}

TEST_SCHEDULES(many_indices_that_the_host_finds_distinct_need_no_sort_and_no_wait)
{
    check_spread(s, CLT_F32, 1, 7 * 4999 % 10000, true);
    check_spread(s, CLT_F32, 32, 7 * 4999 % 10000, true);
    check_spread(s, CLT_F16, 3, 7 * 4999 % 10000, true);
    /* The first row again, counted from the end. */
    check_spread(s, CLT_F32, 1, 0, false);

    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(5000), 1);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(counting(s, CLT_I64, CLT_DIMS(5000), 1))), x);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 5000");
    ASSERT_VALUES(s, clt_slice(s, x, 0, 0, 2, 1), 1, 2);
}
