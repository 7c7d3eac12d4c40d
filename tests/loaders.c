/* Products whose operands are converted, scaled or gathered from windows as they are loaded. All values are
 * small whole numbers, so sums are exact in any order. */
#include <stdlib.h>

#include "backends.h"
#include "layer_model.h"

/* CLBlast has no loaders. */
#define TEST_BACKENDS(name) TEST_ON_BACKENDS(name, BACKEND_COUNT - 1, _i + (_i >= CLBLAST), "compile=always")

static clt_tensor *random_matrix(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns,
                                 bool transposed, int64_t lowest, int64_t highest)
{
    uint64_t seed = (uint64_t)(rows * 1009 + columns + dtype);
    double *values = malloc((size_t)(rows * columns) * sizeof *values);
    for (int64_t i = 0; i < rows * columns; i++)
        values[i] = (double)random_between(&seed, lowest, highest);
    clt_tensor *x = tensor_of(s, dtype, transposed ? CLT_DIMS(columns, rows) : CLT_DIMS(rows, columns),
                              (size_t)(rows * columns), values);
    free(values);
    return transposed ? clt_matrix_transpose(s, x) : x;
}

/* `product` is a b', where each row of `scales`, if any, has a factor for each block of a row of b. */
static void assert_product(clt_scope *s, clt_tensor *product, clt_dtype dtype, clt_tensor *a, clt_tensor *b,
                           clt_tensor *scales)
{
    int64_t m = clt_length_of(a, 0), n = clt_length_of(b, 0), k = clt_length_of(a, 1);
    int64_t blocks = scales ? clt_length_of(scales, 1) : 1;
    double *in_a = read_doubles(s, a), *in_b = read_doubles(s, b),
           *factors = scales ? read_doubles(s, scales) : NULL;
    double *sums = calloc((size_t)(m * n), sizeof *sums);
    for (int64_t i = 0; i < m * n; i++)
        for (int64_t j = 0; j < k; j++)
            sums[i] += in_a[i / n * k + j] * in_b[i % n * k + j] *
                       (factors ? factors[i % n * blocks + j / (k / blocks)] : 1);
    double *rounded = read_doubles(s, tensor_of(s, dtype, CLT_DIMS(m, n), (size_t)(m * n), sums));
    ck_assert_int_eq(clt_dtype_of(product), dtype);
    ASSERT_ARRAY(s, product, 0, (size_t)(m * n), rounded);
    free(in_a), free(in_b), free(factors), free(sums), free(rounded);
}

TEST_BACKENDS(narrow_operands_are_converted_as_they_are_loaded)
{
    static const struct {
        clt_dtype a, b, result;
    } cases[] = {{CLT_F32, CLT_F16, CLT_F32}, {CLT_I8, CLT_U8, CLT_I32},    {CLT_BF16, CLT_BF16, CLT_F32},
                 {CLT_F16, CLT_I8, CLT_F16},  {CLT_F16, CLT_F16, CLT_F32},  {CLT_BF16, CLT_F32, CLT_F32},
                 {CLT_U16, CLT_F16, CLT_F32}, {CLT_U8, CLT_BF16, CLT_BF16}, {CLT_I16, CLT_I16, CLT_I32}};
    for (int i = 0; i < (thorough(s) ? COUNT_OF(cases) : 4); i++) {
        for (int layout = thorough(s) ? 0 : i; layout <= (thorough(s) ? 3 : i); layout++) {
            int64_t m = layout % 2 ? 136 : 19, n = layout % 2 ? 72 : 70, k = layout % 2 ? 144 : 53;
            clt_tensor *a = random_matrix(s, cases[i].a, m, k, layout & 1,
                                          cases[i].a == CLT_U8 || cases[i].a == CLT_U16 ? 0 : -100, 100);
            clt_tensor *b = random_matrix(s, cases[i].b, n, k, layout & 2, cases[i].b == CLT_U8 ? 0 : -3,
                                          cases[i].b == CLT_U8 ? 255 : 3);
            assert_product(s, clt_matmul_as(s, a, clt_matrix_transpose(s, b), cases[i].result),
                           cases[i].result, a, b, NULL);
        }
    }
}

TEST_BACKENDS(weights_are_scaled_as_they_are_loaded)
{
    static const struct {
        clt_dtype x, w;
        int64_t m, k, blocks;
    } cases[] = {{CLT_F32, CLT_I8, 9, 96, 3},   {CLT_F16, CLT_U8, 21, 35, 5},
                 {CLT_F32, CLT_I8, 1, 96, 3},   {CLT_BF16, CLT_I8, 70, 128, 1},
                 {CLT_F32, CLT_F32, 9, 33, 33}, {CLT_F16, CLT_I8, 8, 4096, 128}};
    for (int i = 0; i < (thorough(s) ? COUNT_OF(cases) : 3); i++) {
        clt_tensor *x = random_matrix(s, cases[i].x, cases[i].m, cases[i].k, false, -3, 3);
        clt_tensor *w =
            random_matrix(s, cases[i].w, 37, cases[i].k, i == 1, cases[i].w == CLT_U8 ? 0 : -7, 7);
        clt_tensor *scales = random_matrix(s, CLT_F16, 37, cases[i].blocks, false, -4, 4);
        assert_product(s, clt_scaled_linear(s, x, w, scales, NULL), cases[i].x, x, w, scales);
    }
}

TEST_BACKENDS(windows_are_gathered_as_they_are_loaded)
{
    const struct layer_axis rows = {11, 3, .before = 1, .after = 1}, columns = {14, 2, 2, 3, .before = 2};
    const struct layer_case cases[] = {
        {CONV, CLT_F32, 2, {rows, columns}, 3, 2, 5, 19, .has_bias = true},
        {CONV, CLT_F16, 2, {rows, columns}, 2, 1, 64, 72, .channels_last = true},
        {CONV, CLT_F16, 2, {columns, rows}, 2, 1, 3, 64, .has_bias = true},
        {CONV, CLT_BF16, 3, {columns, rows, rows}, 1, 2, 24, 40, .channels_last = true},
        {CONV, CLT_F32, 1, {columns}, 9, 1, 16, 32, .channels_last = true, .scrambled = true},
        {CONV_TRANSPOSE,
         CLT_F16,
         2,
         {rows, {9, 4, 2, .before = 1, .after = 1}},
         2,
         1,
         32,
         48,
         .has_bias = true}};
    for (int i = 0; i < (thorough(s) ? COUNT_OF(cases) : 2); i++)
        ASSERT_LAYER(s, cases[i]);
    for (int i = 0; thorough(s) && i < 6 * test_scale(); i++) {
        struct layer_case c = random_layer_case(CONV, i % 3 ? CLT_F16 : CLT_F32, first_seed() + (uint64_t)i);
        c.inputs *= 4, c.outputs *= 8;
        ASSERT_LAYER(s, c);
    }
}

/* The first has enough pixels for a split on any device, and channels that fill no vector. */
TEST_BACKENDS(the_gradient_of_weights_sums_windows_as_they_are_loaded)
{
    const struct layer_axis rows = {11, 3, .before = 1, .after = 1}, columns = {14, 2, 2, 3, .before = 2};
    struct layer_case cases[] = {
        {CONV, CLT_F32, 2, {rows, columns}, 120, 1, 3, 5, .channels_last = true},
        {CONV, CLT_F16, 2, {rows, columns}, 2, 2, 24, 72, .has_bias = false},
        {CONV, CLT_F16, 2, {rows, rows}, 40, 1, 64, 136, .channels_last = true},
        {CONV, CLT_F16, 2, {columns, rows}, 2, 1, 3, 64, .channels_last = true},
        {CONV, CLT_BF16, 3, {columns, rows, rows}, 1, 2, 24, 40, .channels_last = true},
        {CONV, CLT_F32, 1, {columns}, 9, 1, 16, 32, .channels_last = true, .scrambled = true},
        {CONV, CLT_F64, 2, {rows, columns}, 3, 1, 17, 40, .channels_last = true},
        {CONV_TRANSPOSE,
         CLT_F16,
         2,
         {rows, {9, 4, 2, .before = 1, .after = 1}},
         2,
         1,
         32,
         48,
         .has_bias = true}};
    for (int i = 0; i < (thorough(s) ? COUNT_OF(cases) : 1); i++) {
        cases[i].pulls_back = true;
        if (has_dtype(s, cases[i].dtype))
            ASSERT_LAYER(s, cases[i]);
    }
    for (int i = 0; thorough(s) && i < 4 * test_scale(); i++) {
        struct layer_case c = random_layer_case(CONV, i % 3 ? CLT_F16 : CLT_F32, first_seed() + (uint64_t)i);
        c.inputs *= 4, c.outputs *= 8, c.pulls_back = true;
        ASSERT_LAYER(s, c);
    }
}

static clt_tensor *stored_ones(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    clt_tensor *x = clt_ones(s, dtype, shape);
    ck_assert_int_eq(clt_eval(s, x), CLT_OK);
    return x;
}

/* A converted copy of the weights would take 8 MiB, and a copy of the windows 9. */
TEST_SCHEDULES(operands_are_not_widened_in_memory)
{
    clt_scope *t = OPEN_SCOPE(mode, "compile=always", "memory_limit=8M");
    clt_tensor *x = stored_ones(t, CLT_F32, CLT_DIMS(4, 1024)),
               *w = stored_ones(t, CLT_I8, CLT_DIMS(2048, 1024));
    ASSERT_VALUES(t, clt_max(t, clt_linear(t, x, w, NULL), CLT_ALL_AXES, false), 1024);
    clt_clear(t);
    x = stored_ones(t, CLT_F32, CLT_DIMS(1, 64, 64, 64)), w = stored_ones(t, CLT_F32, CLT_DIMS(16, 64, 3, 3));
    clt_tensor *y = clt_conv(t, x, w, NULL, &(clt_conv_options){.padding = CLT_DIMS(1)});
    ASSERT_VALUES(t, clt_max(t, y, CLT_ALL_AXES, false), 64 * 9);
    clt_tape *tape = clt_begin_tape(t, 1, &w);
    clt_gradients(t, tape, clt_conv(t, x, w, NULL, &(clt_conv_options){.padding = CLT_DIMS(1)}),
                  clt_float(t, 1), &y);
    ASSERT_VALUES(t, clt_max(t, y, CLT_ALL_AXES, false), 64 * 64);
    close_scope(t);
    ASSERT_OK(s);
}

/* 100 + 100 would wrap in int8, and a half would be lost. Scaled weights keep the type of x. */
TEST_SCOPE(the_bias_of_a_linear_layer_takes_part_in_promotion)
{
    clt_tensor *x = VECTOR(s, CLT_I8, 100, 100), *w = TENSOR(s, CLT_I8, CLT_DIMS(1, 2), 1, 1);
    clt_tensor *half = VECTOR(s, CLT_F32, 0.5), *narrow = clt_astype(s, x, CLT_F16);
    ASSERT_TENSOR(s, clt_linear(s, x, w, half), CLT_F32, CLT_DIMS(1), 200.5);
    ASSERT_TENSOR(s, clt_linear(s, x, w, VECTOR(s, CLT_I32, 1000)), CLT_I32, CLT_DIMS(1), 1200);
    ASSERT_TENSOR(s, clt_linear(s, narrow, w, half), CLT_F32, CLT_DIMS(1), 200.5);
    ASSERT_TENSOR(s, clt_scaled_linear(s, narrow, w, half, half), CLT_F16, CLT_DIMS(1), 100.5);
}

TEST_SCOPE(a_linear_layer_adds_its_bias_and_names_what_is_wrong)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *w = TENSOR(s, CLT_I8, CLT_DIMS(3, 2), 1, 0, 0, 1, 1, -1);
    clt_tensor *three = VECTOR(s, CLT_F32, 10, 20, 30);
    ASSERT_TENSOR(s, clt_linear(s, x, w, three), CLT_F32, CLT_DIMS(3), 11, 22, 29);
    ASSERT_TENSOR(s, clt_scaled_linear(s, x, w, three, three), CLT_F32, CLT_DIMS(3), 20, 60, 0);
    clt_linear(s, three, w, NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "are not (outputs, inputs)");
    clt_linear(s, x, w, x);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "a bias of shape (2,)");
    clt_scaled_linear(s, x, w, clt_ones(s, CLT_F32, CLT_DIMS(3, 3)), NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "equal blocks");
    clt_scaled_linear(s, w, w, three, NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "int8");
}
