/* Each form of generated kernel, at the edges of its vectors, groups, tiles and parts. */
#include "watch.h"

#include <string.h>

#include "../mirror.h"

static void check_map(clt_scope *s, clt_dtype dtype, struct matrix a, struct matrix b)
{
    double *expected = room_for(a.rows * a.columns);
    for (int64_t row = 0; row < a.rows; row++)
        for (int64_t column = 0; column < a.columns; column++)
            expected[row * a.columns + column] = element_at(a, row, column) + element_at(b, row, column);
    ASSERT_RESULT(s, clt_add(s, matrix_of(s, dtype, a), matrix_of(s, dtype, b)), expected);
}

static struct matrix transposed(int64_t rows, int64_t columns)
{
    return (struct matrix){rows, columns, 1, rows, 0};
}

TEST_TUNED(maps_of_each_element_size)
{
    const clt_dtype dtypes[] = {CLT_U8, CLT_F16, CLT_F32, CLT_I64, CLT_C128};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        int64_t edge = pose.gpu ? pose.group * 16 / (int64_t)clt_dtype_size(dtypes[i]) : 32;
        FOR_SIZES_AROUND(size, edge)
        check_map(s, dtypes[i], DENSE(1, size), DENSE(1, size));
        ASSERT_LAUNCHED("launch map");
    }
}

TEST_TUNED(maps_of_each_layout)
{
    FOR_SIZES_AROUND(size, 128)
    {
        const struct matrix layouts[] = {
            {1, size, 0, 1, 1},                             /* off the alignment */
            {3, size, size + 3, 1, 0},                      /* padded rows */
            {3, size, 0, 1, 0},                             /* a broadcast row */
            {3, size, 1, 0, 0},                             /* a broadcast column */
            {1, size, 0, 2, 0},                             /* with gaps */
            {1, size, 0, -1, size - 1}, {size, 3, 4, 1, 0}, /* vectors that run on across rows */
        };
        for (int i = 0; i < COUNT_OF(layouts); i++)
            check_map(s, CLT_F32, DENSE(layouts[i].rows, layouts[i].columns), layouts[i]);
    }
}

/* Its pads reach before and past their pieces, which are computed in the same kernel. */
TEST_TUNED(the_gradient_of_a_stencil)
{
    FOR_SIZES_AROUND(size, 128)
    {
        struct matrix row = DENSE(1, size + 1);
        double *expected = room_for(size + 1);
        for (int64_t i = 0; i <= size; i++)
            expected[i] = (i ? element_at(row, 0, i - 1) : 0) + (i < size ? element_at(row, 0, i + 1) : 0);
        clt_tensor *x = matrix_of(s, CLT_F32, row), *gradient;
        clt_tape *tape = clt_begin_tape(s, 1, &x);
        clt_tensor *y = clt_multiply(s, clt_slice(s, x, 1, 1, CLT_NONE, 1), clt_slice(s, x, 1, 0, -1, 1));
        clt_gradients(s, tape, y, clt_int(s, 1), &gradient);
        ASSERT_RESULT(s, gradient, expected);
    }
}

TEST_TUNED(tiled_maps)
{
    const clt_dtype dtypes[] = {CLT_F32, CLT_I8, CLT_C64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        FOR_SIZES_AROUND(side, i == 0 ? 64 : 32)
        check_map(s, dtypes[i], DENSE(side, side + 2), transposed(side, side + 2));
        ASSERT_LAUNCHED("tiled map");
    }
}

/* Along the rows: the sums, then the first maxima. */
static void check_reduction(clt_scope *s, clt_dtype dtype, struct matrix matrix)
{
    double *sums = room_for(matrix.rows), *places = room_for(matrix.rows);
    for (int64_t row = 0; row < matrix.rows; row++) {
        for (int64_t column = 0; column < matrix.columns; column++) {
            sums[row] += element_at(matrix, row, column);
            if (element_at(matrix, row, column) > element_at(matrix, row, (int64_t)places[row]))
                places[row] = (double)column;
        }
    }
    clt_tensor *x = matrix_of(s, dtype, matrix);
    ASSERT_RESULT(s, clt_sum(s, x, CLT_DIMS(1), false), sums);
    ASSERT_RESULT(s, clt_argmax(s, x, CLT_DIMS(1), false), places);
}

TEST_TUNED(inner_reductions)
{
    FOR_SIZES_AROUND(length, 32)
    check_reduction(s, CLT_F32, DENSE(9, length));
    ASSERT_LAUNCHED("launch inner reduce");
    FOR_SIZES_AROUND(length, pose.gpu ? 16 * pose.group : 256)
    {
        check_reduction(s, CLT_F32, DENSE(2, length));
        check_reduction(s, CLT_U8, (struct matrix){1, length, 0, 1, 3});
    }
    ASSERT_LAUNCHED("launch inner reduce");
}

TEST_TUNED(outer_reductions)
{
    FOR_SIZES_AROUND(rows, 128)
    {
        check_reduction(s, CLT_F32, transposed(rows, 5));
        check_reduction(s, CLT_I16, transposed(rows, 17));
    }
    ASSERT_LAUNCHED("launch outer reduce");
}

TEST_TUNED(split_reductions)
{
    SKIP_UNLESS(pose.gpu || test_scale() > 1,
                "a CPU splits only what takes the simulator long: it needs TEST_SCALE");
    FOR_SIZES_AROUND(length, pose.gpu ? 64 * pose.group : 1 << 17)
    {
        double *sum = room_for(1);
        for (int64_t i = 0; i < length; i++)
            *sum += element(i);
        ASSERT_RESULT(s, clt_sum(s, matrix_of(s, CLT_F32, DENSE(1, length)), CLT_ALL_AXES, false), sum);
    }
    ASSERT_LAUNCHED("split inner reduce");
    FOR_SIZES_AROUND(length, pose.gpu ? 4 * pose.group : 1 << 13)
    check_reduction(s, CLT_F32, transposed(17, length));
    ASSERT_LAUNCHED("split outer reduce");
}

/* Each element less the maximum of its row. */
static void check_rows(clt_scope *s, struct matrix matrix)
{
    double *expected = room_for(matrix.rows * matrix.columns);
    for (int64_t row = 0; row < matrix.rows; row++) {
        double most = 0;
        for (int64_t column = 0; column < matrix.columns; column++)
            most = fmax(most, element_at(matrix, row, column));
        for (int64_t column = 0; column < matrix.columns; column++)
            expected[row * matrix.columns + column] = element_at(matrix, row, column) - most;
    }
    clt_tensor *x = matrix_of(s, CLT_F32, matrix);
    ASSERT_RESULT(s, clt_subtract(s, x, clt_max(s, x, CLT_DIMS(1), true)), expected);
    ASSERT_LAUNCHED("launch row");
}

TEST_TUNED(rows_that_are_kept_and_rows_that_are_read_again)
{
    FOR_SIZES_AROUND(length, 32)
    {
        check_rows(s, DENSE(9, length));
        check_rows(s, transposed(length, 19));
    }
    FOR_SIZES_AROUND(length, pose.gpu ? 32 * pose.largest_group : 16384)
    check_rows(s, DENSE(2 * pose.compute_units, length));
}

TEST_TUNED(a_serial_reduction_inside_another)
{
    FOR_SIZES_AROUND(count, 32)
    {
        struct matrix points = DENSE(count, 3);
        double *expected = room_for(count);
        for (int64_t i = 0; i < count * count * 3; i++)
            expected[i / 3 / count] +=
                fabs(element_at(points, i / 3 / count, i % 3) - element_at(points, i / 3 % count, i % 3));
        clt_tensor *x = matrix_of(s, CLT_F32, points);
        clt_tensor *apart = clt_abs(s, clt_subtract(s, clt_expand_dims(s, x, CLT_DIMS(1)), x));
        clt_tensor *distances = clt_abs(s, clt_sum(s, apart, CLT_DIMS(2), false));
        ASSERT_RESULT(s, clt_sum(s, distances, CLT_DIMS(1), false), expected);
    }
    ASSERT_LAUNCHED("reduce [subtract abs sum abs sum]");
}

static void check_gather(clt_scope *s, int64_t count)
{
    double *expected = room_for(count);
    for (int64_t i = 0; i < count; i++)
        expected[i] = element((int64_t)element(i));
    clt_tensor *indices = matrix_of(s, CLT_I32, DENSE(1, count));
    ASSERT_RESULT(s, clt_take(s, matrix_of(s, CLT_F32, DENSE(1, 8)), indices, 1), expected);

    clt_read(s, clt_take(s, matrix_of(s, CLT_F32, DENSE(1, 7)), indices, 1), (float[2048]){0},
             (size_t)count * sizeof(float));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 7");
}

static void check_write(clt_scope *s, int64_t length)
{
    struct matrix whole = DENSE(4, length + 3), row = DENSE(1, length);
    double *before = room_for(4 * whole.columns), *after = room_for(4 * whole.columns);
    for (int64_t i = 0; i < 4 * whole.columns; i++) {
        int64_t along = i - 3 * whole.columns - 3;
        before[i] = -element(i);
        after[i] = along >= 0 ? element(along) : element(i);
    }
    clt_tensor *x = matrix_of(s, CLT_F32, whole);
    clt_prefetch(s, x);
    clt_tensor *reader = clt_negative(s, x);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_RANGE(3, 4), CLT_RANGE(3, CLT_NONE)), matrix_of(s, CLT_F32, row));
    ASSERT_RESULT(s, x, after);
    ASSERT_RESULT(s, reader, before);
}

TEST_TUNED(gathers_with_good_and_bad_indices_and_writes_in_place)
{
    FOR_SIZES_AROUND(count, 256)
    {
        check_gather(s, count);
        check_write(s, count);
    }
}

/* The pieces are whole storages, so a load beyond one is beyond its buffer. */
static void check_guards(clt_scope *s, int64_t length)
{
    struct mirror *x = mirror_data(s, CLT_F32, CLT_DIMS(3, length)),
                  *row = mirror_data(s, CLT_F32, CLT_DIMS(1, length));
    ASSERT_MIRRORED(s, mirror_roll(s, x, CLT_DIMS(1, -3)));
    ASSERT_MIRRORED(s, mirror_pad(s, x, CLT_DIMS(1, 2), CLT_DIMS(1, 5), CLT_PAD_CONSTANT));
    ASSERT_MIRRORED(s, mirror_pad(s, x, CLT_DIMS(1, 2), CLT_DIMS(0, 5), CLT_PAD_REFLECT));
    ASSERT_MIRRORED(s, mirror_concat(s, PIECES(row, mirror_flip(s, x, 1), row), 0));
    ASSERT_MIRRORED(s, mirror_stack(s, PIECES(row, row, row), 2));
    ASSERT_LAUNCHED("guard");
    struct mirror *rolled = mirror_roll(s, x, CLT_DIMS(0, 1));
    ASSERT_MIRRORED(s, mirror_subtract(s, x, mirror_reduce(s, MODEL_MAX, rolled, 1)));
    ASSERT_LAUNCHED("launch row [guard");
}

TEST_TUNED(guards_load_nothing_beyond_their_pieces)
{
    FOR_SIZES_AROUND(length, 64)
    {
        check_guards(s, length);
        const clt_dtype dtypes[] = {CLT_U8, CLT_F16, CLT_C128};
        for (int i = 0; i < COUNT_OF(dtypes); i++)
            ASSERT_MIRRORED(s, mirror_roll(s, mirror_data(s, dtypes[i], CLT_DIMS(length)), CLT_DIMS(3)));
        struct mirror *square = mirror_data(s, CLT_F32, CLT_DIMS(length, length));
        struct mirror *across = mirror_permute(s, square, CLT_DIMS(1, 0));
        ASSERT_MIRRORED(s, mirror_add(s, across, mirror_roll(s, across, CLT_DIMS(1, 1))));
        ASSERT_LAUNCHED("tiled map");
    }
}

static void check_overwrites(clt_scope *s, int64_t side)
{
    struct mirror *x = mirror_data(s, CLT_F32, CLT_DIMS(side + 1, side)),
                  *region = mirror_slice(s, x, 0, 1, side, 1);
    struct mirror *other = mirror_data(s, CLT_F32, CLT_DIMS(side, side)),
                  *column = mirror_slice(s, region, 1, 2, 1, 1);
    mirror_assign(s, region, mirror_add(s, region, mirror_permute(s, other, CLT_DIMS(1, 0))));
    mirror_assign(s, region, mirror_add(s, region, mirror_reduce(s, MODEL_MAX, other, 1)));
    ASSERT_LAUNCHED("launch row");
    mirror_assign(s, column, mirror_add(s, column, mirror_reduce(s, MODEL_SUM, other, 1)));
    mirror_assign(s, region, mirror_add(s, region, mirror_reduce(s, MODEL_MAX, region, 1)));
    mirror_assign(s, region, mirror_add(s, region, mirror_roll(s, region, CLT_DIMS(0, 1))));
    ASSERT_MIRRORED(s, x);
}

TEST_TUNED(writes_in_place_load_only_what_the_same_work_item_stores)
{
    FOR_SIZES_AROUND(side, 64)
    check_overwrites(s, side);
    ASSERT_LAUNCHED("guard");
}

TEST_TUNED(a_saved_region_is_restored_for_an_earlier_reader)
{
    struct mirror *x = mirror_data(s, CLT_I64, CLT_DIMS(65, 65)), *reader = mirror_add(s, x, x);
    mirror_assign(s, mirror_slice(s, x, 1, 64, 1, 1), mirror_data(s, CLT_I64, CLT_DIMS(65, 1)));
    char plan[1024];
    clt_explain(s, reader->tensor, plan, sizeof plan);
    ck_assert_ptr_nonnull(strstr(plan, "restore"));
    ASSERT_MIRRORED(s, reader);
    ASSERT_MIRRORED(s, x);
}

TEST_GENERAL(the_guards_and_writes_of_small_tensors)
{
    check_guards(s, 17);
    check_overwrites(s, 17);
    ASSERT_LAUNCHED("general layout");
}

TEST_GENERAL(the_kernels_of_small_tensors)
{
    FOR_SIZES_AROUND(size, 64)
    {
        check_map(s, CLT_F32, DENSE(3, size), transposed(3, size));
        check_reduction(s, CLT_F32, DENSE(3, size));
        check_reduction(s, CLT_F32, transposed(size, 3));
        check_gather(s, size);
        check_write(s, size);
        ASSERT_LAUNCHED("general layout");
        check_rows(s, DENSE(3, size));
    }
}

TEST_GENERIC(the_generic_forms_of_maps_moves_and_reductions)
{
    const clt_dtype dtypes[] = {CLT_U8, CLT_F16, CLT_C128};
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        check_map(s, dtypes[i], DENSE(3, 11), transposed(3, 11));
    check_map(s, CLT_F32, DENSE(1, 513), (struct matrix){1, 513, 0, 1, 1});
    ASSERT_LAUNCHED("launch map of generic/map.cl");
    check_reduction(s, CLT_F32, DENSE(3, 33));
    check_reduction(s, CLT_F32, transposed(17, 5));
    check_reduction(s, CLT_F32, (struct matrix){1, 301, 0, 1, 3});
    ASSERT_LAUNCHED("launch reduce of generic/reduce.cl");
    check_rows(s, DENSE(2, 33));
    check_gather(s, 65);
    check_write(s, 13);
    check_guards(s, 7);
}
