/* Nonzero elements, masks, distinct elements and counts. */
#include "harness.h"

#include <stdlib.h>

/* A mask with about `density` in 64 true, which starts `skipped` elements into its storage. */
static void check_positions(clt_scope *s, int64_t size, unsigned density, int64_t skipped)
{
    bool *mask = calloc((size_t)(skipped + size), sizeof *mask);
    int64_t *expected = malloc((size_t)size * sizeof *expected);
    size_t count = 0;
    uint64_t seed = (uint64_t)size;
    for (int64_t i = 0; i < size; i++) {
        mask[skipped + i] = random_bits(&seed) % 64 < density;
        if (mask[skipped + i])
            expected[count++] = i;
    }
    clt_tensor *x = clt_from_host(s, CLT_BOOL, CLT_DIMS(skipped + size), mask);
    clt_tensor *positions = clt_flatnonzero(s, clt_slice(s, x, 0, skipped, CLT_NONE, 1));
    ASSERT_SHAPE(positions, CLT_DIMS((int64_t)count));
    ASSERT_BYTES(s, positions, expected, count * sizeof *expected);
    free(mask);
    free(expected);
    clt_clear(s);
}

TEST_SCHEDULES(true_positions_are_found_at_every_size_and_density)
{
    static const int64_t sizes[] = {1, 15, 16, 17, 4095, 4096, 4097, 16383, 16384, 16385, 70001};
    static const unsigned densities[] = {0, 1, 32, 64};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int j = 0; j < COUNT_OF(densities); j++)
            check_positions(s, sizes[i], densities[j], 0);
    check_positions(s, 5000, 20, 16);
    check_positions(s, 5000, 20, 3);
}

TEST_SCOPE(nonzero_gives_a_row_for_each_axis)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 2, 2), 0, NAN, -0.0, 0, 3, 0, 0, -1);
    ASSERT_TENSOR(s, clt_nonzero(s, x), CLT_I64, CLT_DIMS(3, 3), 0, 1, 1, 0, 0, 1, 1, 0, 1);
    ASSERT_TENSOR(s, clt_nonzero(s, clt_ravel(s, x)), CLT_I64, CLT_DIMS(1, 3), 1, 4, 7);
    ASSERT_SHAPE(clt_nonzero(s, clt_zeros(s, CLT_F32, CLT_DIMS(3, 0))), CLT_DIMS(2, 0));
    ck_assert_ptr_null(clt_nonzero(s, clt_float(s, 1)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "rank 0");
}

TEST_SCOPE(a_mask_selects_along_the_leading_axes)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(3, 2), 0);
    ASSERT_TENSOR(s, clt_masked_select(s, x, TENSOR(s, CLT_BOOL, CLT_DIMS(3, 2), 0, 1, 1, 0, 0, 1)), CLT_F32,
                  CLT_DIMS(3), 1, 2, 5);
    ASSERT_TENSOR(s, clt_masked_select(s, x, VECTOR(s, CLT_BOOL, 1, 0, 1)), CLT_F32, CLT_DIMS(2, 2), 0, 1, 4,
                  5);
    ASSERT_SHAPE(clt_masked_select(s, x, clt_bool(s, false)), CLT_DIMS(0, 3, 2));

    ck_assert_ptr_null(clt_masked_select(s, x, VECTOR(s, CLT_BOOL, 1, 0)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(2,) does not match the leading axes of shape (3, 2)");
    ck_assert_ptr_null(clt_masked_select(s, x, x));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "float32");
}

TEST_SCHEDULES(unique_keeps_every_nan_and_the_first_zero)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 4), 3, NAN, -0.0, 3, 0, NAN, -2, 3);
    clt_tensor *indices, *inverse, *counts, *values = clt_unique_all(s, x, &indices, &inverse, &counts);
    ASSERT_TENSOR(s, values, CLT_F32, CLT_DIMS(5), -2, 0, 3, NAN, NAN);
    ck_assert(signbit(clt_item(s, clt_select(s, values, 0, 1))));
    ASSERT_TENSOR(s, indices, CLT_I64, CLT_DIMS(5), 6, 2, 0, 1, 5);
    ASSERT_TENSOR(s, inverse, CLT_I64, CLT_DIMS(2, 4), 2, 3, 1, 2, 1, 4, 0, 2);
    ASSERT_TENSOR(s, counts, CLT_I64, CLT_DIMS(5), 1, 2, 3, 1, 1);
}

TEST_SCOPE(complex_values_are_ordered_by_both_parts)
{
    clt_tensor *counts, *x = VECTOR(s, CLT_C64, 1, 2, 1, -1, 0, 5, 1, 2);
    ASSERT_TENSOR(s, clt_unique_counts(s, x, &counts), CLT_C64, CLT_DIMS(3), 0, 5, 1, -1, 1, 2);
    ASSERT_VALUES(s, counts, 1, 1, 2);
}

TEST_SCOPE(unique_takes_empty_and_rank_0_tensors)
{
    clt_tensor *inverse;
    ASSERT_SHAPE(clt_unique_inverse(s, clt_zeros(s, CLT_I8, CLT_DIMS(0, 2)), &inverse), CLT_DIMS(0));
    ASSERT_SHAPE(inverse, CLT_DIMS(0, 2));
    ASSERT_TENSOR(s, clt_unique_inverse(s, clt_float(s, 7), &inverse), CLT_F32, CLT_DIMS(1), 7);
    ASSERT_TENSOR(s, inverse, CLT_I64, CLT_NO_DIMS, 0);
    ASSERT_VALUES(s, clt_unique_values(s, VECTOR(s, CLT_F32, 2, 1, 2)), 1, 2);

    ck_assert_ptr_null(clt_unique_inverse(s, NULL, &inverse));
    ck_assert_ptr_null(inverse);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_unique_inverse");
}

TEST_SCHEDULES(bincount_counts_few_and_many_bins)
{
    enum {
        SIZE = 50001
    };
    static const int bin_counts[] = {1, 7, 4000, 4001};
    static int32_t elements[SIZE];
    for (int i = 0; i < COUNT_OF(bin_counts); i++) {
        int64_t expected[4001] = {0};
        uint64_t seed = 3;
        for (int at = 0; at < SIZE; at++) {
            elements[at] = (int32_t)random_between(&seed, 0, bin_counts[i] - 1);
            expected[elements[at]]++;
        }
        clt_tensor *x = clt_from_host(s, CLT_I32, CLT_DIMS(SIZE), elements);
        ASSERT_BYTES(s, clt_bincount(s, x, NULL, 0), expected, bin_counts[i] * sizeof *expected);
    }
}

TEST_SCOPE(bincount_adds_weights_and_reaches_minlength)
{
    clt_tensor *x = VECTOR(s, CLT_U8, 2, 0, 2), *none = clt_zeros(s, CLT_I64, CLT_DIMS(0));
    ASSERT_TENSOR(s, clt_bincount(s, x, NULL, 4), CLT_I64, CLT_DIMS(4), 1, 0, 2, 0);
    ASSERT_TENSOR(s, clt_bincount(s, x, VECTOR(s, CLT_F32, 0.5, 3, 1), 0), CLT_F32, CLT_DIMS(3), 3, 0, 1.5);
    ASSERT_TENSOR(s, clt_bincount(s, none, NULL, 2), CLT_I64, CLT_DIMS(2), 0, 0);
    ASSERT_SHAPE(clt_bincount(s, none, none, 0), CLT_DIMS(0));
}

TEST_SCOPE(bad_counts_are_refused)
{
    clt_tensor *x = VECTOR(s, CLT_I64, 2, -3);
    ck_assert_ptr_null(clt_bincount(s, x, NULL, 0));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "-3 is negative");
    ck_assert_ptr_null(clt_bincount(s, x, NULL, -1));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "minlength -1");
    ck_assert_ptr_null(clt_bincount(s, x, VECTOR(s, CLT_F32, 1), 0));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "weights have shape (1,)");
    ck_assert_ptr_null(clt_bincount(s, VECTOR(s, CLT_F32, 1), NULL, 0));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "float32");
    ck_assert_ptr_null(clt_bincount(s, VECTOR(s, CLT_I64, 0x1p62, 0), NULL, 0));
    ck_assert_int_ne(clt_error(s), CLT_OK);
    clt_clear_error(s);
}

/* Each edge and its neighbours in the type, and what lies outside, against a scan of the edges. */
static void check_bins(clt_scope *s, clt_dtype dtype, int count, const double *edges)
{
    double values[3 * 101 + 3] = {NAN, INFINITY, -INFINITY}, counts[100] = {0}, sums[100] = {0};
    int size = dtype == CLT_F32 ? 3 : 0;
    for (int i = 0; i <= count; i++)
        for (int side = -1; side <= 1; side++)
            values[size++] = dtype == CLT_F32 && side ? nextafterf((float)edges[i], (float)side * INFINITY)
                                                      : edges[i] + side;
    for (int i = 0; i < size; i++)
        for (int bin = 0; bin < count; bin++)
            if (edges[bin] <= values[i] &&
                (values[i] < edges[bin + 1] || (bin == count - 1 && values[i] == edges[count]))) {
                counts[bin]++;
                sums[bin] += i;
            }
    clt_tensor *x = tensor_of(s, dtype, CLT_ALL_AXES, (size_t)size, values);
    clt_tensor *at = tensor_of(s, dtype, CLT_ALL_AXES, (size_t)count + 1, edges);
    ASSERT_ARRAY(s, clt_histogram(s, x, at, NULL), 0, (size_t)count, counts);
    ASSERT_ARRAY(s, clt_histogram(s, x, at, counting(s, CLT_F32, CLT_DIMS(size), 0)), 0, (size_t)count, sums);
}

TEST_SCHEDULES(a_histogram_is_exact_at_its_edges_whether_or_not_its_bins_are_equal)
{
    double tenths[101], squares[101], large[101];
    for (int i = 0; i <= 100; i++) {
        tenths[i] = (float)(0.1 * i - 3.3);
        squares[i] = i * i;
        large[i] = 0x1p52 + 3 * i;
    }
    check_bins(s, CLT_F32, 100, tenths);
    check_bins(s, CLT_F32, 100, squares);
    check_bins(s, CLT_F32, 4, (double[]){1, 1, 2, 3, 3});
    check_bins(s, CLT_F32, 1, (double[]){2, 2});
    check_bins(s, CLT_F32, 3, (double[]){-INFINITY, -1, 1, INFINITY});
    check_bins(s, CLT_F32, 2, (double[]){-0x1.8p127, 1, 0x1.8p127});
    check_bins(s, CLT_I64, 100, large);
    check_bins(s, CLT_I8, 2, (double[]){-127, 0, 126});
}

TEST_SCHEDULES(a_histogram_needs_no_search_and_no_sort)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(100000), 0), *edges = VECTOR(s, CLT_F32, 0, 4, 8);
    ASSERT_VALUES(s, clt_histogram(s, x, edges, NULL), 4, 5);
    ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES), 3);
    ck_assert_uint_lt(clt_counter(s, CLT_WRITTEN_BYTES), 1000);
    ASSERT_VALUES(s, clt_histogram(s, x, edges, x), 6, 30);
    ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES), 3 + 5);
}

TEST_SCOPE(the_positions_of_a_mask_are_found_once)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(5), 0), *mask = clt_greater(s, x, clt_int(s, 2));
    clt_tensor *first = clt_flatnonzero(s, mask);
    clt_eval(s, first);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES), downloaded = clt_counter(s, CLT_DOWNLOAD_BYTES);
    clt_tensor *second = clt_flatnonzero(s, mask), *selected = clt_masked_select(s, x, mask);
    clt_tensor *indexed = clt_index(s, x, CLT_SUBSCRIPTS(CLT_BY(mask)));
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), launches);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOAD_BYTES), downloaded);

    /* Each result is the caller's own. */
    clt_fill(s, clt_select(s, first, 0, 0), 0);
    clt_fill(s, clt_select(s, second, 0, 1), 0);
    ASSERT_VALUES(s, selected, 3, 4);
    ASSERT_VALUES(s, indexed, 3, 4);
    ASSERT_VALUES(s, clt_flatnonzero(s, mask), 3, 4);
}

TEST_SCOPE(the_positions_follow_every_change_of_a_mask)
{
    clt_tensor *mask = VECTOR(s, CLT_BOOL, 0, 0, 0);
    for (int again = 0; again < 2; again++)
        ASSERT_SHAPE(clt_flatnonzero(s, mask), CLT_DIMS(0));
    clt_fill(s, clt_select(s, mask, 0, 0), 1);
    ASSERT_VALUES(s, clt_flatnonzero(s, mask), 0);
    ASSERT_VALUES(s, clt_flatnonzero(s, clt_flip(s, mask, CLT_ALL_AXES)), 2);
    ASSERT_VALUES(s, clt_flatnonzero(s, mask), 0);
    clt_write(s, mask, (bool[]){0, 1, 0}, 3);
    ASSERT_VALUES(s, clt_flatnonzero(s, mask), 1);
    bool *elements = clt_map(s, mask, CLT_READ_WRITE);
    elements[2] = true;
    clt_unmap(s, mask);
    ASSERT_VALUES(s, clt_flatnonzero(s, mask), 1, 2);

    clt_begin_capture(s);
    clt_assign(s, mask, clt_logical_not(s, mask));
    clt_graph *negation = clt_end_capture(s, 0, NULL);
    ASSERT_VALUES(s, clt_flatnonzero(s, mask), 0);
    clt_replay(s, negation);
    ASSERT_VALUES(s, clt_flatnonzero(s, mask), 1, 2);
    clt_graph_release(negation);

    clt_begin_capture(s);
    clt_flatnonzero(s, mask);
    clt_end_capture(s, 0, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "captur");
}
