/* Views. Those of host tensors are read without a kernel, so these tests can afford many cases. */
#include "harness.h"

#include <stdlib.h>

#include "base/view.h"

static clt_tensor *from_zero(clt_scope *s, clt_dims shape)
{
    return counting(s, CLT_I32, shape, 0);
}

TEST_SCOPE(slices_follow_pythons_rules)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(6));
    ASSERT_VALUES(s, clt_slice(s, x, 0, 1, CLT_NONE, 2), 1, 3, 5);
    ASSERT_VALUES(s, clt_slice(s, x, -1, -2, CLT_NONE, CLT_NONE), 4, 5);
    ASSERT_VALUES(s, clt_slice(s, x, 0, CLT_NONE, CLT_NONE, -2), 5, 3, 1);
    ASSERT_VALUES(s, clt_slice(s, x, 0, 100, -100, -3), 5, 2);
    ASSERT_VALUES(s, clt_slice(s, x, 0, 4, 1, -1), 4, 3, 2);
    ASSERT_VALUES(s, clt_slice(s, x, 0, -INT64_MAX, INT64_MAX, INT64_MAX), 0);
    ASSERT_VALUES(s, clt_slice(s, x, 0, INT64_MAX, -INT64_MAX, -INT64_MAX), 5);
    ASSERT_SHAPE(clt_slice(s, x, 0, 4, 2, 1), CLT_DIMS(0));
    ASSERT_SHAPE(clt_slice(s, x, 0, -7, CLT_NONE, -1), CLT_DIMS(0));
    ASSERT_TENSOR(s, clt_select(s, x, 0, -2), CLT_I32, CLT_NO_DIMS, 4);

    clt_slice(s, x, 0, 0, 1, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_slice: the step of a slice cannot be 0");
    clt_slice(s, x, 1, 0, 1, 1);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "axis 1 is out of range for rank 1");
    clt_select(s, x, 0, -7);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index -7 is out of range for axis 0 of size 6");
}

TEST_SCOPE(axes_can_be_reordered)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3, 4)), *matrix = from_zero(s, CLT_DIMS(2, 3));
    ASSERT_DIMS(clt_strides_of(clt_permute_dims(s, x, CLT_DIMS(1, -1, 0))), CLT_DIMS(4, 1, 12));
    ASSERT_DIMS(clt_strides_of(clt_permute_dims(s, x, CLT_ALL_AXES)), CLT_DIMS(1, 4, 12));
    ASSERT_DIMS(clt_strides_of(clt_matrix_transpose(s, x)), CLT_DIMS(12, 1, 4));
    ASSERT_DIMS(clt_strides_of(clt_swapaxes(s, x, 0, -2)), CLT_DIMS(4, 12, 1));
    ASSERT_SHAPE(clt_moveaxis(s, x, CLT_DIMS(0), CLT_DIMS(-1)), CLT_DIMS(3, 4, 2));
    ASSERT_SHAPE(clt_moveaxis(s, x, CLT_DIMS(2, 0), CLT_DIMS(0, 1)), CLT_DIMS(4, 2, 3));
    ASSERT_VALUES(s, clt_flip(s, matrix, CLT_DIMS(1)), 2, 1, 0, 5, 4, 3);
    ASSERT_VALUES(s, clt_flip(s, matrix, CLT_ALL_AXES), 5, 4, 3, 2, 1, 0);
    ASSERT_VALUES(s, clt_rot90(s, matrix, 1, 0, 1), 2, 5, 1, 4, 0, 3);
    ASSERT_VALUES(s, clt_rot90(s, matrix, 2, 0, 1), 5, 4, 3, 2, 1, 0);
    ASSERT_VALUES(s, clt_rot90(s, matrix, -1, 0, 1), 3, 0, 4, 1, 5, 2);
    ASSERT_VALUES(s, clt_rot90(s, matrix, 4, 0, 1), 0, 1, 2, 3, 4, 5);

    clt_permute_dims(s, x, CLT_DIMS(1, 0));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "(1, 0) does not list every axis of shape (2, 3, 4)");
    clt_moveaxis(s, x, CLT_DIMS(0, 1), CLT_DIMS(2));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "2 source axes have 1 destinations");
    clt_flip(s, x, CLT_DIMS(2, -1));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "axis 2 is repeated");
    clt_flip(s, x, (clt_dims){.count = 33});
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the count 33");
    clt_matrix_transpose(s, from_zero(s, CLT_DIMS(3)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "needs rank 2 or more, not shape (3,)");
}

TEST_SCOPE(axes_of_size_one_come_and_go)
{
    clt_tensor *x = clt_expand_dims(s, from_zero(s, CLT_DIMS(2, 3)), CLT_DIMS(-1, 0, 2));
    ASSERT_TENSOR(s, x, CLT_I32, CLT_DIMS(1, 2, 1, 3, 1), 0, 1, 2, 3, 4, 5);
    ASSERT_SHAPE(clt_squeeze(s, x, CLT_DIMS(0, -1)), CLT_DIMS(2, 1, 3));
    ASSERT_SHAPE(clt_squeeze(s, x, CLT_ALL_AXES), CLT_DIMS(2, 3));
    clt_squeeze(s, x, CLT_DIMS(1));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "axis 1 of shape (1, 2, 1, 3, 1) does not have size 1");

    while (clt_rank_of(x) < CLT_MAX_RANK)
        x = clt_expand_dims(s, x, CLT_DIMS(0));
    ASSERT_VALUES(s, clt_permute_dims(s, x, CLT_ALL_AXES), 0, 3, 1, 4, 2, 5);
    clt_expand_dims(s, x, CLT_DIMS(0));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "rank 33 is above the limit of 32");
}

TEST_SCOPE(reshape_infers_one_size)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 6)), *empty = from_zero(s, CLT_DIMS(0, 3));
    ASSERT_SHAPE(clt_reshape(s, x, CLT_DIMS(2, -1, 2)), CLT_DIMS(2, 3, 2));
    ASSERT_SHAPE(clt_reshape(s, empty, CLT_DIMS(5, -1)), CLT_DIMS(5, 0));
    ASSERT_SHAPE(clt_ravel(s, from_zero(s, CLT_NO_DIMS)), CLT_DIMS(1));
    const clt_dims refused[] = {CLT_DIMS(5, -1),
                                CLT_DIMS(-1, -1),
                                CLT_DIMS(-2, -6),
                                CLT_DIMS(13),
                                CLT_NO_DIMS,
                                CLT_DIMS(0, -1),
                                CLT_DIMS(INT64_MAX, INT64_MAX, 12)};
    for (int i = 0; i < COUNT_OF(refused); i++) {
        clt_reshape(s, x, refused[i]);
        ASSERT_ERROR(s, CLT_SHAPE_ERROR, "cannot reshape (2, 6) to");
    }
    clt_reshape(s, empty, CLT_DIMS(0, -1));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "cannot reshape (0, 3) to (0, -1)");
}

TEST_SCHEDULES(reshape_copies_as_the_mode_says)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 3)), *transposed = clt_matrix_transpose(s, x);
    clt_tensor *view = clt_reshape(s, x, CLT_DIMS(6)), *needed = clt_ravel(s, transposed);
    clt_tensor *asked = clt_reshape_with(s, x, CLT_DIMS(6), CLT_COPY_ALWAYS);
    clt_assign(s, x, counting(s, CLT_I32, CLT_DIMS(2, 3), 10));
    ASSERT_VALUES(s, view, 10, 11, 12, 13, 14, 15);
    ASSERT_VALUES(s, needed, 0, 3, 1, 4, 2, 5);
    ASSERT_VALUES(s, asked, 0, 1, 2, 3, 4, 5);
    clt_reshape_with(s, transposed, CLT_DIMS(6), CLT_COPY_NEVER);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "reshaping (3, 2) with strides (1, 3) to (6,) needs a copy");
}

static clt_dims random_factors(uint64_t *seed, int64_t size)
{
    clt_dims shape = {.count = (int)random_between(seed, 1, 4), .at = {1, 1, 1, 1}};
    for (int64_t prime = 2; size > 1; prime++)
        for (; size % prime == 0; size /= prime)
            shape.at[random_between(seed, 0, shape.count - 1)] *= prime;
    return shape;
}

/* Whether some strides walk `addresses` in this shape. If any do, they are the first step of each axis. */
static bool has_strides(const double *addresses, int64_t size, clt_dims shape)
{
    for (int64_t i = 0; i < size; i++) {
        double address = addresses[0];
        int64_t block = 1;
        for (int axis = shape.count - 1; axis >= 0; block *= shape.at[axis--]) {
            int64_t index = i / block % shape.at[axis];
            if (index > 0)
                address += (double)index * (addresses[block] - addresses[0]);
        }
        if (address != addresses[i])
            return false;
    }
    return true;
}

TEST_SCOPE(reshape_is_a_view_whenever_strides_exist)
{
    uint64_t seed = 1;
    int views = 0, cases = 2000 * test_scale();
    for (int i = 0; i < cases; i++) {
        clt_tensor *x = from_zero(s, random_factors(&seed, 72));
        int last = clt_rank_of(x) - 1;
        x = clt_slice(s, x, (int)random_between(&seed, 0, last), CLT_NONE, CLT_NONE,
                      (int64_t[]){1, 2, -1, -3}[random_between(&seed, 0, 3)]);
        x = clt_swapaxes(s, x, (int)random_between(&seed, 0, last), (int)random_between(&seed, 0, last));
        int64_t size = clt_size_of(x);
        clt_dims shape = random_factors(&seed, size);
        double *addresses = read_doubles(s, x);
        clt_tensor *reshaped = clt_reshape_with(s, x, shape, CLT_COPY_NEVER);
        if (has_strides(addresses, size, shape)) {
            ASSERT_ARRAY(s, reshaped, 0, (size_t)size, addresses);
            views++;
        } else {
            ASSERT_ERROR(s, CLT_VALUE_ERROR, "needs a copy");
        }
        free(addresses);
        clt_clear(s);
    }
    ck_assert(views > cases / 4 && views < cases * 3 / 4);
}

TEST_SCOPE(broadcasting_repeats_without_copying)
{
    clt_tensor *pair[] = {from_zero(s, CLT_DIMS(2, 1)), from_zero(s, CLT_DIMS(3))}, *results[2];
    ASSERT_DIMS(clt_strides_of(clt_broadcast_to(s, pair[1], CLT_DIMS(2, 3))), CLT_DIMS(0, 1));
    clt_broadcast_arrays(s, 2, pair, results);
    ASSERT_TENSOR(s, results[0], CLT_I32, CLT_DIMS(2, 3), 0, 0, 0, 1, 1, 1);
    ASSERT_TENSOR(s, results[1], CLT_I32, CLT_DIMS(2, 3), 0, 1, 2, 0, 1, 2);
    clt_dims shape;
    clt_broadcast_shapes(s, 3, (clt_dims[]){CLT_DIMS(1, 4), CLT_DIMS(2, 0, 1), CLT_NO_DIMS}, &shape);
    ASSERT_DIMS(shape, CLT_DIMS(2, 0, 4));

    clt_broadcast_shapes(s, 2, (clt_dims[]){CLT_DIMS(2, 3), CLT_DIMS(4)}, &shape);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "shapes (2, 3) and (4,) do not broadcast");
    ASSERT_DIMS(shape, CLT_NO_DIMS);
    clt_broadcast_to(s, pair[0], CLT_DIMS(2));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(2, 1)");
    clt_broadcast_arrays(s, 2, NULL, results);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the list of 2 tensors is NULL");
    ck_assert(!results[0] && !results[1]);
    clt_broadcast_arrays(s, 2, pair, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "`results` is NULL");
}

TEST_SCOPE(an_axis_splits_into_parts)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(2, 4)), *parts[3];
    clt_unstack(s, x, 0, 2, parts);
    ASSERT_TENSOR(s, parts[1], CLT_I32, CLT_DIMS(4), 4, 5, 6, 7);
    clt_split(s, x, -1, 2, NULL, parts);
    ASSERT_TENSOR(s, parts[1], CLT_I32, CLT_DIMS(2, 2), 2, 3, 6, 7);
    clt_split(s, x, 1, 3, (int64_t[]){3, 0, 1}, parts);
    ASSERT_SHAPE(parts[1], CLT_DIMS(2, 0));
    ASSERT_VALUES(s, parts[2], 3, 7);
    ck_assert_int_eq(clt_unstack(s, from_zero(s, CLT_DIMS(0, 2)), 0, 0, NULL), CLT_OK);

    clt_split(s, x, 1, 3, NULL, parts);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "does not split into 3 parts of equal sizes");
    ck_assert(!parts[0] && !parts[2]);
    clt_split(s, x, 1, 2, (int64_t[]){5, -1}, parts);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "does not split");
    clt_unstack(s, x, 1, 3, parts);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "axis 1 of shape (2, 4) does not have size 3");
}

TEST_SCOPE(as_strided_stays_within_the_storage)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(6)), *tail = clt_slice(s, x, 0, 4, CLT_NONE, 1);
    ASSERT_VALUES(s, clt_as_strided(s, x, CLT_DIMS(2, 2), CLT_DIMS(1, 3), 1), 1, 4, 2, 5);
    ASSERT_VALUES(s, clt_as_strided(s, tail, CLT_DIMS(3), CLT_DIMS(-2), 0), 4, 2, 0);
    const int64_t refused[][2] = {{3, 0},         {-1, 1},        {1, 4},         {1, -1},
                                  {INT64_MIN, 0}, {INT64_MAX, 2}, {0, INT64_MAX}, {0, INT64_MIN}};
    for (int i = 0; i < COUNT_OF(refused); i++) {
        clt_as_strided(s, x, CLT_DIMS(3), CLT_DIMS(refused[i][0]), refused[i][1]);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "storage");
    }
    clt_as_strided(s, x, CLT_DIMS(2, 2), CLT_DIMS(1), 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "shape (2, 2) has 1 strides");
}

TEST_SCOPE(diagonals_and_windows_are_views)
{
    clt_tensor *x = from_zero(s, CLT_DIMS(3, 4));
    ASSERT_VALUES(s, clt_diagonal(s, x, 0, 0, 1), 0, 5, 10);
    ASSERT_VALUES(s, clt_diagonal(s, x, 2, 0, 1), 2, 7);
    ASSERT_VALUES(s, clt_diagonal(s, x, -1, 0, 1), 4, 9);
    ASSERT_VALUES(s, clt_diagonal(s, x, 1, 1, 0), 4, 9);
    ASSERT_SHAPE(clt_diagonal(s, x, INT64_MIN, 0, 1), CLT_DIMS(0));
    ASSERT_TENSOR(s, clt_diagonal(s, from_zero(s, CLT_DIMS(2, 3, 2)), 0, 0, 2), CLT_I32, CLT_DIMS(3, 2), 0, 7,
                  2, 9, 4, 11);
    ASSERT_TENSOR(s, clt_sliding_window_view(s, clt_select(s, x, 0, 1), CLT_DIMS(3), CLT_DIMS(0)), CLT_I32,
                  CLT_DIMS(2, 3), 4, 5, 6, 5, 6, 7);
    clt_tensor *windows = clt_sliding_window_view(s, x, CLT_DIMS(2), CLT_ALL_AXES);
    ASSERT_SHAPE(windows, CLT_DIMS(2, 3, 2, 2));
    ASSERT_DIMS(clt_strides_of(windows), CLT_DIMS(4, 1, 4, 1));
    ASSERT_TENSOR(s, clt_sliding_window_view_with(s, x, CLT_DIMS(2, 1), CLT_ALL_AXES, CLT_DIMS(INT64_MAX, 3)),
                  CLT_I32, CLT_DIMS(1, 2, 2, 1), 0, 4, 3, 7);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);

    clt_sliding_window_view_with(s, x, CLT_DIMS(2), CLT_DIMS(1), CLT_DIMS(0));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the step is 0");
    clt_fill(s, windows, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "repeat");
    clt_sliding_window_view(s, x, CLT_DIMS(5), CLT_DIMS(1));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "a window of 5 does not fit axis 1 of shape (3, 4)");
}

TEST(a_view_that_repeats_an_element_is_always_noticed)
{
    uint64_t seed = 2;
    int cleared = 0;
    for (int i = 0; i < 5000; i++) {
        struct view view = {.rank = 3, .offset = 64};
        for (int axis = 0; axis < 3; axis++)
            view.axes[axis] = (struct axis){random_between(&seed, 1, 3), random_between(&seed, -9, 9)};
        if (clt__may_repeat(&view))
            continue;
        cleared++;
        unsigned char storage[128], reached[27], seen[128] = {0};
        for (int k = 0; k < 128; k++)
            storage[k] = (unsigned char)k;
        clt__copy_view(reached, storage, &view, 1);
        for (int k = 0; k < clt__view_size(&view); k++)
            if (seen[reached[k]]++)
                ck_abort_msg("case %d reaches element %d twice", i, reached[k]);
    }
    ck_assert_int_gt(cleared, 2000);
}

TEST_SCOPE(the_host_copies_transposed_views_of_every_element_size)
{
    enum {
        ROWS = 70,
        COLUMNS = 3
    };
    const clt_dtype dtypes[] = {CLT_U8, CLT_I16, CLT_F32, CLT_I64};
    double expected[ROWS * COLUMNS];
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            expected[j * ROWS + i] = i * COLUMNS + j;
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        ASSERT_ARRAY(s, clt_matrix_transpose(s, counting(s, dtypes[i], CLT_DIMS(ROWS, COLUMNS), 0)), 0,
                     COUNT_OF(expected), expected);
    ASSERT_VALUES(s, clt_flip(s, VECTOR(s, CLT_C64, 1, 2, 3, 4), CLT_ALL_AXES), 3, 4, 1, 2);
}
