/* Constants, ranges, grids and diagonal patterns. */
#include "harness.h"

#include <float.h>
#include <stdlib.h>

TEST_SCHEDULES(constants_have_their_type_shape_and_value)
{
    clt_tensor *x = counting(s, CLT_I64, CLT_DIMS(2), 5);
    ASSERT_TENSOR(s, clt_zeros(s, CLT_AUTO, CLT_DIMS(2)), CLT_F32, CLT_DIMS(2), 0, 0);
    ASSERT_TENSOR(s, clt_ones(s, CLT_C64, CLT_NO_DIMS), CLT_C64, CLT_NO_DIMS, 1, 0);
    ASSERT_TENSOR(s, clt_empty_like(s, x), CLT_I64, CLT_DIMS(2), 0, 0);
    ASSERT_TENSOR(s, clt_ones_like(s, x), CLT_I64, CLT_DIMS(2), 1, 1);
    ASSERT_ELEMENTS(s, clt_full_like(s, x, clt_int(s, INT64_MAX)), int64_t, INT64_MAX, INT64_MAX);
    ASSERT_TENSOR(s, clt_full(s, CLT_AUTO, CLT_DIMS(2, 2), x), CLT_I64, CLT_DIMS(2, 2), 5, 6, 5, 6);
    ASSERT_SHAPE(clt_empty(s, CLT_U8, CLT_DIMS(0, 3)), CLT_DIMS(0, 3));
}

TEST_SCOPE(bad_constants_are_refused)
{
    clt_zeros(s, (clt_dtype)99, CLT_DIMS(2));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_zeros: 99 is not an element type");
    clt_ones(s, CLT_F32, CLT_DIMS(2, -1));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(2, -1)");
    clt_full(s, CLT_U8, CLT_DIMS(2), clt_int(s, 256));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "256");
    clt_full(s, CLT_F32, CLT_DIMS(2), clt_complex(s, 1, 2));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "would lose its imaginary part");
    clt_eye(s, CLT_F32, 2, -2, 0);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(2, -2)");
}

TEST_SCHEDULES(fill_shows_through_every_view)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(2, 3), 0);
    clt_fill(s, clt_diagonal(s, x, 1, 0, 1), -0.5);
    ASSERT_VALUES(s, x, 0, -0.5, 2, 3, 4, -0.5);
}

TEST_SCHEDULES(arange_stops_short_of_its_end)
{
    ASSERT_TENSOR(s, clt_arange(s, CLT_AUTO, 1, 2, 0.25), CLT_F32, CLT_DIMS(4), 1, 1.25, 1.5, 1.75);
    ASSERT_TENSOR(s, clt_arange(s, CLT_I8, 5, -1.5, -3), CLT_I8, CLT_DIMS(3), 5, 2, -1);
    ASSERT_SHAPE(clt_arange(s, CLT_F32, 0, 1, 0.3), CLT_DIMS(4));
    ASSERT_SHAPE(clt_arange(s, CLT_F32, 3, 1, 0.5), CLT_DIMS(0));
    ASSERT_SHAPE(clt_arange_int(s, CLT_U8, 300, 300, 1), CLT_DIMS(0));
    ASSERT_ELEMENTS(s, clt_arange_int(s, CLT_AUTO, INT64_MIN, INT64_MAX, INT64_MAX), int64_t, INT64_MIN, -1,
                    INT64_MAX - 1);
}

TEST_SCOPE(ranges_that_cannot_be_counted_are_refused)
{
    clt_arange(s, CLT_F32, 0, 1, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the step cannot be 0");
    clt_arange(s, CLT_F32, 0, INFINITY, 1);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot count from 0 to inf");
    clt_arange(s, CLT_F32, NAN, 1, 1);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "cannot count");
    clt_arange(s, CLT_I32, 0, 1, 0.5);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "int32 cannot count from 0 to 1 in steps of 0.5");
    clt_arange_int(s, CLT_U8, 250, 257, 1);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "uint8 cannot hold the values from 250 to 256");
    clt_arange_int(s, CLT_I64, INT64_MIN, INT64_MAX, 1);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "too many");
    clt_linspace(s, CLT_F32, 0, 1, -1, true);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the count -1 is negative");
    clt_linspace(s, CLT_I32, 0, 1, 2, true);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "int32");
}

TEST_SCHEDULES(linspace_hits_both_ends_exactly)
{
    uint64_t seed = 3;
    for (int i = 0; i < 50; i++) {
        double start = (double)random_between(&seed, -9999, 9999) / 7;
        double stop = (double)random_between(&seed, -9999, 9999) / 13;
        int64_t count = random_between(&seed, 2, 300);
        double *values = read_doubles(s, clt_linspace(s, CLT_F32, start, stop, count, true));
        ck_assert(values[0] == (float)start && values[count - 1] == (float)stop);
        for (int64_t k = 0; k < count; k++)
            if (fabs(values[k] - (start + (stop - start) * (double)k / (double)(count - 1))) >
                2 * FLT_EPSILON * fmax(fabs(start), fabs(stop)))
                ck_abort_msg("case %d has %g at %d", i, values[k], (int)k);
        free(values);
    }
    ASSERT_VALUES(s, clt_linspace(s, CLT_F32, 0, 1, 4, false), 0, 0.25, 0.5, 0.75);
    ASSERT_VALUES(s, clt_linspace(s, CLT_F32, -FLT_MAX, FLT_MAX, 2, true), -FLT_MAX, FLT_MAX);
    ASSERT_VALUES(s, clt_linspace(s, CLT_F32, -FLT_MAX, FLT_MAX, 3, true), -FLT_MAX, 0, FLT_MAX);
    ASSERT_VALUES(s, clt_linspace(s, CLT_F32, 2, 9, 1, true), 2);
    ASSERT_SHAPE(clt_linspace(s, CLT_F32, 2, 9, 0, true), CLT_DIMS(0));
}

TEST_SCOPE(linspace_runs_between_tensors)
{
    ASSERT_TENSOR(s, clt_linspace_between(s, CLT_AUTO, clt_int(s, 0), VECTOR(s, CLT_I32, 2, -4), 3, true),
                  CLT_F32, CLT_DIMS(3, 2), 0, 0, 1, -2, 2, -4);
    ASSERT_TENSOR(s, clt_linspace_between(s, CLT_AUTO, clt_int(s, 1), clt_complex(s, 3, 1), 3, true), CLT_C64,
                  CLT_DIMS(3), 1, 0, 2, 0.5, 3, 1);
}

TEST_SCHEDULES(patterns_follow_any_diagonal)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 3), 1, 2, NAN, 4, 5, 6);
    clt_tensor *results[] = {clt_eye(s, CLT_AUTO, 2, 3, 1),
                             clt_eye(s, CLT_BOOL, 2, 3, INT64_MAX),
                             clt_tri(s, CLT_I8, 2, 3, 0),
                             clt_tril(s, x, 0),
                             clt_triu(s, x, 1),
                             clt_tril(s, x, INT64_MIN)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_TENSOR(s, results[0], CLT_F32, CLT_DIMS(2, 3), 0, 1, 0, 0, 0, 1);
    ASSERT_VALUES(s, results[1], 0, 0, 0, 0, 0, 0);
    ASSERT_VALUES(s, results[2], 1, 0, 0, 1, 1, 0);
    ASSERT_VALUES(s, results[3], 1, 0, 0, 4, 5, 0);
    ASSERT_VALUES(s, results[4], 0, 2, NAN, 0, 0, 6);
    ASSERT_VALUES(s, results[5], 0, 0, 0, 0, 0, 0);

    ASSERT_VALUES(s, clt_diag(s, VECTOR(s, CLT_I32, 7, 8), 1), 0, 7, 0, 0, 0, 8, 0, 0, 0);
    ASSERT_VALUES(s, clt_diag(s, VECTOR(s, CLT_I32, 7, 8), -1), 0, 0, 0, 7, 0, 0, 0, 8, 0);
    ASSERT_VALUES(s, clt_diag(s, x, 0), 1, 5);
}

TEST_SCOPE(meshgrid_has_both_conventions)
{
    clt_tensor *vectors[] = {clt_flip(s, VECTOR(s, CLT_I32, 1, 2, 3), CLT_ALL_AXES),
                             VECTOR(s, CLT_I32, 8, 9)};
    clt_tensor *grids[2];
    clt_meshgrid(s, 2, vectors, CLT_INDEXING_XY, grids);
    ASSERT_TENSOR(s, grids[0], CLT_I32, CLT_DIMS(2, 3), 3, 2, 1, 3, 2, 1);
    ASSERT_TENSOR(s, grids[1], CLT_I32, CLT_DIMS(2, 3), 8, 8, 8, 9, 9, 9);
    clt_meshgrid(s, 2, vectors, CLT_INDEXING_IJ, grids);
    ASSERT_TENSOR(s, grids[0], CLT_I32, CLT_DIMS(3, 2), 3, 3, 2, 2, 1, 1);
    clt_meshgrid(s, 1, grids, CLT_INDEXING_IJ, vectors);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "needs vectors, not shape (3, 2)");
}

/* Under a schedule, since a generic reduce would take scratch memory. */
TEST_SCHEDULES(patterns_take_no_memory_on_their_way_into_a_reduction)
{
    ASSERT_VALUES(s, clt_sum(s, clt_tri(s, CLT_I32, 2048, 2048, 0), CLT_ALL_AXES, false), 1024 * 2049);
    ck_assert_uint_lt(clt_counter(s, CLT_DEVICE_PEAK), 1 << 20);
}
