/* Resizing and adaptive pooling. Each is a matrix for each axis, which plain loops apply here. */
#include "harness.h"

#include <stdlib.h>

#include "base/numbers.h"

#define ROW(s, dtype, ...) clt_reshape(s, VECTOR(s, dtype, __VA_ARGS__), CLT_DIMS(1, 1, -1))
#define WITH(...) (&(clt_resize_options){__VA_ARGS__})

/* ---- What PyTorch 2.13 gives */

TEST_SCOPE(resizing_gives_the_results_of_pytorch)
{
    clt_tensor *x = ROW(s, CLT_U8, 1, 5, 2, 8, 3, 0, 7);
    ASSERT_TENSOR(s, clt_resize(s, x, CLT_NO_DIMS, WITH(.scale_factor = {0.6})), CLT_U8, CLT_DIMS(1, 1, 4), 1,
                  5, 8, 0);
    ASSERT_VALUES(s, clt_resize(s, x, CLT_DIMS(4), WITH(.mode = CLT_RESIZE_NEAREST_EXACT)), 1, 2, 3, 7);
    ASSERT_CLOSE(s, clt_resize(s, x, CLT_NO_DIMS, WITH(.mode = CLT_RESIZE_LINEAR, .scale_factor = {0.6})),
                 2e-6, 2.3333333, 2, 4.6666667, 2.3333333);
    ASSERT_CLOSE(s, clt_resize(s, x, CLT_DIMS(3), WITH(.mode = CLT_RESIZE_LINEAR, .antialias = true)), 2e-6,
                 2.9285714, 4.7647059, 3.1428571);
    ASSERT_CLOSE(s, clt_resize(s, x, CLT_DIMS(4), WITH(.mode = CLT_RESIZE_CUBIC)), 2e-6, 2.6391602, 2.4628906,
                 3.7993164, 4.2797852);
    ASSERT_CLOSE(s, clt_resize(s, x, CLT_DIMS(3), WITH(.mode = CLT_RESIZE_CUBIC, .antialias = true)), 2e-6,
                 2.9112903, 4.7118437, 3.2379032);
    ASSERT_VALUES(s, clt_resize(s, x, CLT_DIMS(4), WITH(.mode = CLT_RESIZE_CUBIC, .align_corners = true)), 1,
                  2, 3, 7);
}

/* 41 * (2 / 82) is 1, but just below it in f32. */
TEST_SCOPE(the_nearest_neighbour_is_found_in_f32_as_in_pytorch)
{
    clt_tensor *y = clt_resize(s, ROW(s, CLT_F32, 0, 1), CLT_DIMS(82), NULL);
    ASSERT_VALUES(s, clt_slice(s, y, 2, 40, 43, 1), 0, 0, 1);
}

TEST_SCOPE(an_element_without_weight_has_no_effect)
{
    clt_tensor *x = ROW(s, CLT_F32, 1, INFINITY, 2, 4, 6);
    ASSERT_VALUES(s, clt_resize(s, x, CLT_DIMS(3), WITH(.mode = CLT_RESIZE_LINEAR, .align_corners = true)), 1,
                  2, 6);
    ASSERT_VALUES(s, clt_adaptive_avg_pool(s, x, CLT_DIMS(4), false), INFINITY, INFINITY, 3, 5);
}

TEST_SCOPE(the_same_size_gives_a_copy_and_no_items_give_none)
{
    clt_tensor *x = ROW(s, CLT_F32, 1, 2), *y = clt_resize(s, x, CLT_DIMS(2), NULL);
    clt_tensor *z = clt_adaptive_avg_pool(s, x, CLT_DIMS(2), false);
    clt_fill(s, x, 0);
    ASSERT_VALUES(s, y, 1, 2);
    ASSERT_VALUES(s, z, 1, 2);
    x = clt_zeros(s, CLT_F32, CLT_DIMS(0, 2, 5));
    ASSERT_SHAPE(clt_resize(s, x, CLT_DIMS(3), NULL), CLT_DIMS(0, 2, 3));
    ASSERT_SHAPE(clt_adaptive_avg_pool(s, x, CLT_DIMS(3), false), CLT_DIMS(0, 2, 3));
}

/* ---- Random sizes */

enum way {
    ADAPTIVE,
    NEAREST,
    LINEAR,
    CORNERS,
    WAYS
};

/* The weight of input j of n in output i of m. */
static double weight_of(enum way way, int64_t n, int64_t m, int64_t i, int64_t j)
{
    if (way == ADAPTIVE) {
        int64_t first = i * n / m, end = divide_up((i + 1) * n, m);
        return j >= first && j < end ? 1 / (double)(end - first) : 0;
    }
    if (way == NEAREST)
        return j == i * n / m;
    double at = way == CORNERS ? (double)(i * (n - 1)) / (double)larger(m - 1, 1)
                               : ((double)i + 0.5) * (double)n / (double)m - 0.5;
    return fmax(0, 1 - fabs(fmin(fmax(at, 0), (double)(n - 1)) - (double)j));
}

static int64_t product_of(clt_dims shape, int first, int end)
{
    int64_t product = 1;
    for (int axis = first; axis < end; axis++)
        product *= shape.at[axis];
    return product;
}

/* Frees `x`, and changes its shape to that of the result. */
static double *apply_to_axis(enum way way, double *x, clt_dims *shape, int axis, int64_t m)
{
    int64_t n = shape->at[axis], inner = product_of(*shape, axis + 1, shape->count);
    shape->at[axis] = m;
    int64_t count = product_of(*shape, 0, shape->count);
    double *y = calloc((size_t)larger(count, 1), sizeof *y);
    for (int64_t at = 0; at < count; at++)
        for (int64_t j = 0; j < n; j++)
            y[at] +=
                weight_of(way, n, m, at / inner % m, j) * x[(at / inner / m * n + j) * inner + at % inner];
    free(x);
    return y;
}

static void check_random_case(clt_scope *s, enum way way, clt_dtype dtype, uint64_t seed)
{
    uint64_t *r = &seed;
    bool last = random_between(r, 0, 1);
    clt_dims size = {.count = (int)random_between(r, 1, 3)}, shape = {.count = size.count + 2};
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] = random_between(r, 1, axis ? 9 : 2);
    for (int i = 0; i < size.count; i++)
        size.at[i] = random_between(r, 1, 12);
    size_t count = (size_t)larger(product_of(shape, 0, shape.count), 1);
    double *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)random_between(r, -8, 8);

    clt_tensor *x = tensor_of(s, dtype, shape, count, values);
    clt_resize_options options = {.mode = way == NEAREST ? CLT_RESIZE_NEAREST : CLT_RESIZE_LINEAR,
                                  .align_corners = way == CORNERS,
                                  .channels_last = last};
    clt_tensor *y =
        way == ADAPTIVE ? clt_adaptive_avg_pool(s, x, size, last) : clt_resize(s, x, size, &options);
    for (int i = 0; i < size.count; i++)
        values = apply_to_axis(way, values, &shape, i + 2 - last, size.at[i]);
    ASSERT_OK(s);
    ASSERT_SHAPE(y, shape);
    ck_assert_int_eq(clt_dtype_of(y), dtype);
    /* In f32 a coordinate near 8 is off by 1e-6, and neighbours differ by up to 16. */
    ASSERT_ARRAY_AT_SCALE(s, y, dtype == CLT_F16 ? 0x1p-11 : 4e-6, 8, (size_t)clt_size_of(y), values);
    free(values);
    clt_clear(s);
}

TEST_LOOP(random_sizes_agree_with_plain_loops, 2)
{
    clt_scope *s = OPEN_SCOPE(_i ? MODE_GPU : MODE_CPU, "compile=never");
    for (int i = 0; i < 16 * WAYS * test_scale(); i++)
        check_random_case(s, (enum way)(i % WAYS), i / WAYS % 2 ? CLT_F16 : CLT_F32,
                          first_seed() + 2 * (uint64_t)i + (uint64_t)_i);
    close_scope(s);
}

TEST_SCHEDULES(compiled_resizing_agrees_with_plain_loops)
{
    check_random_case(s, mode == MODE_CPU ? ADAPTIVE : LINEAR, CLT_F32, first_seed() + 1);
}

/* ---- Refusals */

TEST_SCOPE(resizing_names_what_is_wrong)
{
    clt_tensor *x = ROW(s, CLT_F32, 1, 2, 3);
    clt_resize(s, x, CLT_NO_DIMS, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "either a size or a scale factor");
    clt_resize(s, x, CLT_DIMS(2), WITH(.scale_factor = {2}));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "either a size or a scale factor");
    clt_resize(s, x, CLT_NO_DIMS, WITH(.scale_factor = {0.25}));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "a scale factor of 0.25 makes 0 of a size of 3");
    clt_resize(s, x, CLT_DIMS(2), WITH(.align_corners = true));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "need a linear or cubic mode");
    clt_resize(s, x, CLT_DIMS(2), WITH(.mode = CLT_RESIZE_LINEAR, .align_corners = true, .antialias = true));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "exclude each other");
    clt_adaptive_avg_pool(s, x, CLT_DIMS(2, 2), false);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "`size` has 2 entries for 1 spatial axis");
    clt_adaptive_avg_pool(s, clt_slice(s, x, 2, 0, 0, 1), CLT_DIMS(2), false);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "spatial axis 0 of shape (1, 1, 0)");
}
