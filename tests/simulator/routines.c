/* The hand-written kernels of scans, sorts, scatters, searches and counts, at the edges of their tiles and
 * chunks. */
#include "watch.h"

#include <stdlib.h>

#include "routines/count.h"
#include "scope/scope.h"
#include "scope/warm.h"

static void check_scan(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns, int axis, bool initial)
{
    int64_t lines = axis ? rows : columns, length = axis ? columns : rows;
    double *expected = room_for(lines * (length + initial));
    for (int64_t line = 0; line < lines; line++) {
        double sum = 0;
        for (int64_t i = 0; i < length; i++) {
            sum += element(axis ? line * length + i : i * lines + line);
            expected[axis ? line * (length + initial) + i + initial : (i + initial) * lines + line] = sum;
        }
    }
    ASSERT_RESULT(s, clt_cumulative_sum(s, matrix_of(s, dtype, DENSE(rows, columns)), axis, initial),
                  expected);
}

TEST_TUNED(scans_along_rows)
{
    int64_t tile = pose.group == 64 ? 64 * 31 : 256 * 15;
    FOR_SIZES_AROUND(rows, pose.gpu ? tile / 37 : 16)
    {
        check_scan(s, CLT_F32, rows, 37, 1, false);
        check_scan(s, CLT_I16, rows, 37, 1, true);
    }
    ASSERT_LAUNCHED(pose.gpu ? "scan_short_rows" : "scan_lines");
    FOR_SIZES_AROUND(length, pose.gpu ? tile : 16384)
    check_scan(s, CLT_F32, 1, length, 1, true);
    ASSERT_LAUNCHED(pose.gpu ? "scan_tiles" : "total_lines");
}

TEST_IN_LARGE_GROUPS(scans_where_groups_keep_running)
{
    context_of(s)->target.device.groups_keep_running = true;
    FOR_SIZES_AROUND(length, 2 * 256 * 31)
    check_scan(s, CLT_F32, 2, length, 1, true);
    ASSERT_LAUNCHED("scan_in_one_pass");
}

TEST_TUNED(scans_down_columns)
{
    FOR_SIZES_AROUND(columns, pose.gpu ? pose.group : 256)
    {
        check_scan(s, CLT_F32, 8, columns, 0, true);
        ASSERT_LAUNCHED(pose.gpu ? "scan_short_lines" : "scan_lines");
        check_scan(s, CLT_C64, 9, columns, 0, false);
    }
    FOR_SIZES_AROUND(rows, pose.gpu ? 64 : 512)
    check_scan(s, CLT_F32, rows, 3, 0, true);
    ASSERT_LAUNCHED(pose.gpu ? "total_lines" : "scan_lines");
}

/* Adds, or else writes, `count` rows to the first 8 of `rows`. */
static void check_scatter(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t width, int64_t count,
                          bool adds)
{
    double *expected = room_for(rows * width);
    for (int64_t i = 0; i < rows * width; i++)
        expected[i] = element(i);
    for (int64_t i = 0; i < count * width; i++) {
        double *place = &expected[(int64_t)element(i / width) * width + i % width];
        *place = (adds ? *place : 0) + element(i + 1);
    }
    clt_tensor *x = matrix_of(s, dtype, DENSE(rows, width));
    /* Pending, since the host would sort indices that it has. */
    clt_tensor *indices = clt_copy(s, clt_ravel(s, matrix_of(s, CLT_I32, DENSE(1, count))));
    (adds ? clt_add_at : clt_index_put)(s, x, CLT_SUBSCRIPTS(CLT_BY(indices)),
                                        matrix_of(s, dtype, (struct matrix){count, width, width, 1, 1}));
    ASSERT_RESULT(s, x, expected);
}

TEST_TUNED(the_last_values_of_equal_indices)
{
    FOR_SIZES_AROUND(count, pose.gpu ? 8 * pose.group : 512)
    {
        check_scatter(s, CLT_F32, 8, 1, count, false);
        check_scatter(s, CLT_I64, count, 1, count, false);
    }
    ASSERT_LAUNCHED(pose.gpu ? "settle_claims" : "put_in_order");
    check_scatter(s, CLT_F32, 9, 8, 20, false);
    ASSERT_LAUNCHED(pose.gpu ? "launch claim of" : "last_in_order");
}

TEST_TUNED(sums_in_tables)
{
    FOR_SIZES_AROUND(count, pose.gpu ? 8 * pose.group : 512)
    {
        check_scatter(s, CLT_F32, 8, 1, count, true);
        ASSERT_LAUNCHED(pose.gpu ? "add_in_group" : "add_in_order");
    }
    check_scatter(s, CLT_F32, 2600, 1, 600, true);
    ASSERT_LAUNCHED(pose.gpu ? "add_small_terms" : "add_in_order");
    check_scatter(s, CLT_I64, 5200, 1, 600, true);
    ASSERT_LAUNCHED(pose.gpu ? "add_terms" : "add_in_order");

    double *expected = room_for(2600), terms[600];
    for (int i = 0; i < 600; i++)
        expected[(int)element(i)] += terms[i] = ldexp(1, -10 * (int)element(i));
    ASSERT_RESULT(s,
                  clt_bincount(s, clt_ravel(s, matrix_of(s, CLT_I32, DENSE(1, 600))),
                               tensor_of(s, CLT_F32, CLT_ALL_AXES, 600, terms), 2600),
                  expected);
}

TEST_TUNED(sums_of_runs_of_equal_indices)
{
    FOR_SIZES_AROUND(count, 64)
    {
        check_scatter(s, CLT_F32, 8, 16, count, true);
        check_scatter(s, CLT_C64, 300, 1, count, true);
    }
    ASSERT_LAUNCHED("finish_carries");
    check_scatter(s, CLT_C64, 8, 1, 32 * 2048 + 1, true);
    ASSERT_LAUNCHED("sum_carries");

    double *expected = room_for(300);
    for (int i = 0; i < 70; i++)
        expected[(int)element(i)] += element(i);
    clt_tensor *bins = clt_ravel(s, matrix_of(s, CLT_I32, DENSE(1, 70)));
    ASSERT_RESULT(s, clt_bincount(s, bins, clt_ravel(s, matrix_of(s, CLT_C64, DENSE(1, 70))), 300), expected);
    ASSERT_LAUNCHED("clear_result");
}

TEST_TUNED(rows_added_to_distinct_places)
{
    for (int64_t width = 9; width <= 32; width += 23) {
        enum {
            ROWS = 17
        };
        double *expected = room_for(ROWS * width), order[ROWS];
        for (int64_t i = 0; i < ROWS * width; i++) {
            int64_t opposite = ROWS - 1 - i / width;
            order[i / width] = (double)opposite;
            expected[i] = element(i) + element(opposite * width + i % width);
        }
        clt_tensor *x = matrix_of(s, CLT_F32, DENSE(ROWS, width));
        clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(tensor_of(s, CLT_I32, CLT_ALL_AXES, ROWS, order))),
                   matrix_of(s, CLT_F32, DENSE(ROWS, width)));
        ASSERT_RESULT(s, x, expected);
        ASSERT_LAUNCHED("add_apart");
    }
}

static void check_sort(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t length, bool indexed)
{
    double *expected = room_for(rows * length), *next = expected;
    for (int64_t row = 0; row < rows; row++)
        for (int value = 0; value < 8; value++)
            for (int64_t i = 0; i < length; i++)
                if (element(row * length + i) == value)
                    *next++ = indexed ? (double)i : value;
    clt_tensor *x = matrix_of(s, dtype, DENSE(rows, length));
    ASSERT_RESULT(s, (indexed ? clt_argsort : clt_sort)(s, x, 1, false), expected);
}

TEST_TUNED(sorts_of_tiny_and_short_rows)
{
    FOR_SIZES_AROUND(length, pose.gpu ? 31 : 16)
    {
        check_sort(s, CLT_F32, 3, length, true);
        check_sort(s, CLT_I64, 3, length, false);
    }
    ASSERT_LAUNCHED("sort_tiny_rows");
    FOR_SIZES_AROUND(length, pose.gpu ? 32 : 128)
    {
        check_sort(s, CLT_I16, 3, length, true);
        check_sort(s, CLT_U8, pose.gpu ? 20 * pose.group / 33 + 1 : 3, length, false);
    }
    ASSERT_LAUNCHED("launch sort_rows");
}

TEST_TUNED(sorts_in_passes)
{
    FOR_SIZES_AROUND(length, pose.gpu ? 20 * pose.group : 65536)
    {
        check_sort(s, CLT_U8, 1, length, !pose.gpu);
        if (test_scale() > 1)
            check_sort(s, CLT_I16, 1, length, pose.gpu);
    }
    ASSERT_LAUNCHED("move_chunks");
}

TEST_TUNED(searches)
{
    FOR_SIZES_AROUND(count, pose.gpu ? 4 * (pose.group > 128 ? 128 : pose.group) : 32)
    {
        double *expected = room_for(count);
        for (int64_t i = 0; i < count; i++)
            expected[i] = fmin(element(i), 5);
        clt_tensor *values = matrix_of(s, CLT_F32, DENSE(1, count));
        ASSERT_RESULT(s, clt_searchsorted(s, VECTOR(s, CLT_F32, 1, 2, 3, 4, 5), values, CLT_SIDE_RIGHT, NULL),
                      expected);
    }
    ASSERT_LAUNCHED("search.cl");
}

TEST_TUNED(the_positions_of_true_elements)
{
    FOR_SIZES_AROUND(size, MASK_CHUNK)
    {
        double *mask = room_for(size), *expected = room_for(size), *next = expected;
        for (int64_t i = 0; i < size; i++)
            if ((mask[i] = element(i) == 0 || i == size - 1))
                *next++ = (double)i;
        clt_tensor *positions = clt_flatnonzero(s, tensor_of(s, CLT_BOOL, CLT_ALL_AXES, (size_t)size, mask));
        ASSERT_SHAPE(positions, CLT_DIMS(next - expected));
        ASSERT_RESULT(s, positions, expected);
        free(mask);
    }
    ASSERT_LAUNCHED("list_true");
}

static void check_histogram(clt_scope *s, int64_t size, int64_t bins)
{
    double *expected = room_for(bins);
    for (int64_t i = 0; i < size; i++)
        expected[(int64_t)element(i)]++;
    ASSERT_RESULT(s, clt_bincount(s, clt_ravel(s, matrix_of(s, CLT_U8, DENSE(1, size))), NULL, bins),
                  expected);
}

TEST_TUNED(histograms)
{
    FOR_SIZES_AROUND(size, 8192)
    check_histogram(s, size, 8);
    ASSERT_LAUNCHED(pose.gpu ? "count_in_group" : "count_alone");
    FOR_SIZES_AROUND(bins, 4000)
    check_histogram(s, pose.group + 1, bins);
    ASSERT_LAUNCHED(pose.gpu ? "count_everywhere" : "count_alone");
}

TEST_TUNED(histograms_between_edges)
{
    FOR_SIZES_AROUND(size, 4096)
    {
        double *counts = room_for(3), *sums = room_for(3);
        for (int64_t i = 0; i < size; i++) {
            double x = element(i);
            counts[x < 2 ? 0 : x < 5 ? 1 : 2] += x >= 1 && x <= 6;
            sums[x < 2 ? 0 : x < 5 ? 1 : 2] += x >= 1 && x <= 6 ? x : 0;
        }
        clt_tensor *x = matrix_of(s, CLT_F32, DENSE(1, size)), *edges = VECTOR(s, CLT_F32, 1, 2, 5, 6);
        ASSERT_RESULT(s, clt_histogram(s, x, edges, NULL), counts);
        ASSERT_RESULT(s, clt_histogram(s, x, edges, x), sums);
    }
    ASSERT_LAUNCHED("list_bins");
}

/* ---- The stand-ins, which a scope that is warming takes in place of all the above */

TEST_TUNED(stand_ins_for_scans)
{
    clt__set_warming(s, true);
    check_scan(s, CLT_I16, 3, 37, 1, true);
    check_scan(s, CLT_F16, 2, 33, 1, false);
    check_scan(s, CLT_C64, 65, 9, 0, true);
    check_scan(s, CLT_U8, 1, pose.gpu ? 15 * 1024 / 8 + 1 : 16385, 1, true);
    ASSERT_LAUNCHED(pose.gpu ? "scan_tiles" : "total_lines");
    ck_assert_uint_ge(clt_counter(s, CLT_GENERIC_LAUNCHES), 6);
}

TEST_TUNED(stand_ins_for_sorts_and_counts)
{
    clt__set_warming(s, true);
    check_sort(s, CLT_F32, 3, 17, true);
    ASSERT_LAUNCHED("make_keys");
    check_sort(s, CLT_I16, 2, 129, false);
    ASSERT_LAUNCHED("take_sorted");
    check_histogram(s, 1025, 8);
    ASSERT_LAUNCHED("make_keys");
}

TEST_TUNED(stand_ins_for_scatters)
{
    clt__set_warming(s, true);
    check_scatter(s, CLT_C64, 9, 1, 1025, false);
    ASSERT_LAUNCHED("take_claimed");
    check_scatter(s, CLT_F16, 8, 9, 300, true);
    check_scatter(s, CLT_I16, 8, 9, 33, true);
    ASSERT_LAUNCHED("add_runs");

    double *expected = room_for(8);
    for (int i = 0; i < 65; i++)
        expected[(int)element(i)] += element(i);
    clt_tensor *weights = clt_ravel(s, matrix_of(s, CLT_C64, DENSE(1, 65)));
    ASSERT_RESULT(s, clt_bincount(s, clt_ravel(s, matrix_of(s, CLT_I32, DENSE(1, 65))), weights, 8),
                  expected);
    ASSERT_LAUNCHED("clear_bytes");
}
