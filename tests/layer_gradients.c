/* The gradients of the vision layers: known cases, plain loops and central differences. */
#include "layer_model.h"

#include <stdlib.h>
#include <string.h>

#define ROW(s, dtype, ...) clt_reshape(s, VECTOR(s, dtype, __VA_ARGS__), CLT_DIMS(1, 1, -1))
#define CONV_WITH(...) (&(clt_conv_options){__VA_ARGS__})
#define POOL_WITH(...) (&(clt_pool_options){__VA_ARGS__})

static clt_tensor *gradient_of(clt_scope *s, clt_tape *tape, clt_tensor *result, clt_tensor *seed)
{
    clt_tensor *gradient = NULL;
    clt_gradients(s, tape, result, seed, &gradient);
    return gradient;
}

static clt_tensor *noise(clt_scope *s, clt_dtype dtype, clt_dims shape, uint64_t seed)
{
    size_t count = 1 + (dtype == CLT_C128);
    for (int i = 0; i < shape.count; i++)
        count *= (size_t)shape.at[i];
    double *values = malloc(count * sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)random_between(&seed, -1000, 1000) / 1000;
    clt_tensor *x = tensor_of(s, dtype, shape, count, values);
    free(values);
    return x;
}

/* ---- Known cases */

TEST_SCOPE(a_max_pool_gives_a_tie_to_its_first_element)
{
    clt_tensor *x = ROW(s, CLT_F32, 1, 3, 3, 3, NAN, NAN, 2);
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *y = clt_max_pool(s, x, CLT_DIMS(3), POOL_WITH(.stride = CLT_DIMS(1)));
    ASSERT_VALUES(s, gradient_of(s, tape, y, VECTOR(s, CLT_F32, 1, 2, 4, 8, 16)), 0, 3, 0, 0, 28, 0, 0);
}

TEST_SCOPE(the_padding_of_a_max_pool_takes_no_gradient)
{
    clt_tensor *x = clt_full(s, CLT_F32, CLT_DIMS(1, 1, 2, 2), clt_float(s, -INFINITY));
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *y = clt_max_pool(s, x, CLT_DIMS(2), POOL_WITH(.padding = CLT_DIMS(1)));
    ASSERT_VALUES(s, gradient_of(s, tape, y, counting(s, CLT_F32, CLT_DIMS(2, 2), 1)), 1, 2, 3, 4);
}

TEST_SCOPE(a_max_pool_may_have_more_taps_than_a_byte_counts)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(1, 1, 301), 0);
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *y = clt_max_pool(s, x, CLT_DIMS(300), POOL_WITH(.stride = CLT_DIMS(1)));
    double expected[301] = {[299] = 5, [300] = 7};
    ASSERT_ARRAY(s, gradient_of(s, tape, y, VECTOR(s, CLT_F32, 5, 7)), 0, 301, expected);
}

/* Of the five windows, the first and the last two lie in the padding. No window reads the 3, 4, 7 or 8. */
TEST_SCOPE(wide_padding_and_unused_input_get_no_gradient)
{
    clt_tensor *both[] = {ROW(s, CLT_F32, 1, 2, 3, 4, 5, 6, 7, 8), ROW(s, CLT_F32, 10, 1)}, *gradients[2];
    clt_tape *tape = clt_begin_tape(s, 2, both);
    clt_tensor *y =
        clt_conv(s, both[0], both[1], NULL,
                 CONV_WITH(.stride = CLT_DIMS(4), .padding = CLT_DIMS(4), .padding_after = CLT_DIMS(6)));
    clt_gradients(s, tape, y, VECTOR(s, CLT_F32, 1, 2, 3, 4, 5), gradients);
    ASSERT_VALUES(s, gradients[0], 20, 2, 0, 0, 30, 3, 0, 0);
    ASSERT_VALUES(s, gradients[1], 2 * 1 + 3 * 5, 2 * 2 + 3 * 6);
}

TEST_SCOPE(running_statistics_stay_off_the_tape)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 1), 1, 3), *mean = VECTOR(s, CLT_F32, 0),
               *variance = VECTOR(s, CLT_F32, 0);
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *y = clt_batch_norm_training(s, x, mean, variance, NULL, NULL, 0.5, 0, false);
    ck_assert(clt_is_watched(y) && !clt_is_watched(mean) && !clt_is_watched(variance));
    ASSERT_VALUES(s, gradient_of(s, tape, clt_add(s, mean, variance), clt_float(s, 1)), 0, 0);
    ASSERT_VALUES(s, clt_add(s, mean, variance), 2);
}

/* ---- Plain loops */

#define GENERIC_CASES 30

TEST_LOOP(random_gradients_agree_with_plain_loops, 2 * 4)
{
    clt_scope *s = OPEN_SCOPE(_i % 2 ? MODE_GPU : MODE_CPU, "compile=never");
    for (int i = 0; i < GENERIC_CASES * test_scale(); i++) {
        uint64_t seed = first_seed() + 2 * (uint64_t)i + (uint64_t)_i % 2;
        struct layer_case c = random_layer_case((enum layer)(_i / 2), i % 2 ? CLT_F16 : CLT_F32, seed);
        c.pulls_back = true;
        ASSERT_LAYER(s, c);
    }
    close_scope(s);
}

TEST_SCHEDULES(compiled_gradients_of_pools_agree_with_plain_loops)
{
    const struct layer_axis halved = {14, 3, 2, .before = 1, .after = 1};
    ASSERT_LAYER(
        s,
        (struct layer_case){
            MAX_POOL, CLT_F32, 2, {halved, halved}, 2, 16, 1, 1, .channels_last = true, .pulls_back = true});
    for (int i = 1; i < test_scale(); i++) {
        struct layer_case c = random_layer_case(i % 2 ? MAX_POOL : AVG_POOL, i % 3 ? CLT_F32 : CLT_F16,
                                                first_seed() + (uint64_t)i);
        c.groups *= 4, c.pulls_back = true;
        ASSERT_LAYER(s, c);
    }
}

/* A named back end sends even small ones to their routine. Each case costs three programs. */
TEST_LOOP(depthwise_kernels_agree_with_plain_loops, 2)
{
    clt_scope *s = OPEN_SCOPE(_i ? MODE_GPU : MODE_CPU, _i ? "matmul=gpu" : "matmul=cpu");
    const struct layer_axis same = {13, 3, .before = 1, .after = 1}, dilated = {14, 2, 1, 3, .before = 2};
    ASSERT_LAYER(s, (struct layer_case){CONV,
                                        _i ? CLT_F16 : CLT_F32,
                                        2,
                                        {same, dilated},
                                        3,
                                        24,
                                        1,
                                        1,
                                        .channels_last = _i,
                                        .has_bias = true,
                                        .pulls_back = true});
    for (int i = 1; i < test_scale(); i++) {
        struct layer_case c = random_layer_case(i % 4 ? CONV : CONV_TRANSPOSE, i % 3 ? CLT_F32 : CLT_F16,
                                                first_seed() + (uint64_t)i);
        c.groups = 1 + i % 16, c.inputs = c.outputs = 1, c.pulls_back = true;
        ASSERT_LAYER(s, c);
    }
    close_scope(s);
}

/* ---- Central differences */

#define MOST_OPERANDS 3

struct function {
    clt_tensor *(*call)(clt_scope *s, clt_tensor **operands);
    clt_dtype dtype;
    clt_dims shapes[MOST_OPERANDS];
};

static clt_tensor *grouped(clt_scope *s, clt_tensor **a)
{
    return clt_conv(s, a[0], a[1], a[2],
                    CONV_WITH(.stride = CLT_DIMS(2), .padding = CLT_DIMS(3), .groups = 2));
}

static clt_tensor *transposed(clt_scope *s, clt_tensor **a)
{
    return clt_conv_transpose(
        s, a[0], clt_swapaxes(s, a[1], 0, 1), NULL,
        CONV_WITH(.stride = CLT_DIMS(2), .padding = CLT_DIMS(1), .channels_last = true));
}

static clt_tensor *pooled(clt_scope *s, clt_tensor **a)
{
    const clt_pool_options *options =
        POOL_WITH(.stride = CLT_DIMS(2), .padding = CLT_DIMS(1), .ceil_mode = true);
    return clt_multiply(s, clt_max_pool(s, a[0], CLT_DIMS(3), options),
                        clt_avg_pool(s, a[0], CLT_DIMS(3), options));
}

static clt_tensor *trained(clt_scope *s, clt_tensor **a)
{
    return clt_batch_norm_training(s, a[0], NULL, NULL, a[1], a[2], 0.1, 1e-3, !a[1]);
}

static clt_tensor *inferred(clt_scope *s, clt_tensor **a)
{
    return clt_batch_norm(s, a[0], a[1], clt_square(s, a[2]), a[1], a[2], 1, false);
}

static clt_tensor *normalized_in_groups(clt_scope *s, clt_tensor **a)
{
    return clt_group_norm(s, a[0], 2, a[1], a[2], 1e-3, true);
}

static clt_tensor *resized(clt_scope *s, clt_tensor **a)
{
    clt_tensor *y = clt_resize(s, a[0], CLT_DIMS(7, 3), &(clt_resize_options){.mode = CLT_RESIZE_CUBIC});
    return clt_adaptive_avg_pool(s, y, CLT_DIMS(3, 3), false);
}

static const struct function functions[] = {
    {grouped, CLT_F64, {{3, {2, 4, 6}}, {3, {6, 2, 2}}, {1, {6}}}},
    {grouped, CLT_C128, {{3, {2, 2, 6}}, {3, {4, 1, 3}}, {1, {4}}}},
    {transposed, CLT_C128, {{4, {2, 3, 4, 2}}, {4, {3, 2, 3, 2}}}},
    {pooled, CLT_F64, {{4, {1, 2, 5, 6}}}},
    {trained, CLT_F64, {{3, {3, 2, 4}}, {1, {2}}, {1, {2}}}},
    {trained, CLT_F64, {{2, {5, 3}}}},
    {inferred, CLT_F64, {{3, {3, 2, 4}}, {1, {2}}, {1, {2}}}},
    {normalized_in_groups, CLT_F64, {{3, {2, 3, 4}}, {1, {4}}, {1, {4}}}},
    {resized, CLT_F64, {{4, {1, 2, 4, 5}}}},
};

/* The real part of the sum of conj(a) b. */
static clt_tensor *inner_product(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return clt_real(s, clt_sum(s, clt_multiply(s, clt_conj(s, a), b), CLT_ALL_AXES, false));
}

static clt_tensor *direction_of(clt_scope *s, const struct function *f, int operand, int order)
{
    return noise(s, f->dtype, f->shapes[operand], 10 * (uint64_t)order + (uint64_t)operand);
}

/* Order 0 is a loss that is not linear in the function. Each further one is the slope of the last, along a
 * direction of its own. */
static clt_tensor *slope_of(clt_scope *s, const struct function *f, int count, clt_tensor **operands,
                            int order)
{
    if (!order) {
        clt_tensor *y = f->call(s, operands);
        return inner_product(s, noise(s, f->dtype, clt_shape_of(y), 99), clt_square(s, y));
    }
    clt_tape *tape = clt_begin_tape(s, count, operands);
    clt_tensor *gradients[MOST_OPERANDS], *slope = clt_float(s, 0);
    clt_gradients(s, tape, slope_of(s, f, count, operands, order - 1), NULL, gradients);
    for (int i = 0; i < count; i++)
        slope = clt_add(s, slope, inner_product(s, gradients[i], direction_of(s, f, i, order)));
    return slope;
}

TEST_LOOP(first_and_second_derivatives_agree_with_central_differences, COUNT_OF(functions))
{
    const struct function *f = &functions[_i];
    const double step = 1e-6;
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    for (int order = 1; order <= 2 && has_dtype(s, f->dtype); order++) {
        clt_tensor *places[3][MOST_OPERANDS] = {0};
        int count = 0;
        for (; count < MOST_OPERANDS && f->shapes[count].count; count++)
            for (int side = 0; side < 3; side++)
                places[side][count] = clt_add(
                    s, direction_of(s, f, count, 0),
                    clt_multiply(s, direction_of(s, f, count, order), clt_float(s, (side - 1) * step)));
        double *rise = read_doubles(s, clt_subtract(s, slope_of(s, f, count, places[2], order - 1),
                                                    slope_of(s, f, count, places[0], order - 1)));
        ASSERT_CLOSE(s, slope_of(s, f, count, places[1], order), 1e-6, *rise / (2 * step));
        free(rise);
    }
    close_scope(s);
}

/* With a unit vector in each image, the result is a layer's matrix. Unit seeds must give its transpose. */
TEST_SCOPE(resizing_and_adaptive_means_pull_back_by_their_transposes)
{
    const clt_resize_options methods[] = {{.mode = CLT_RESIZE_NEAREST},
                                          {.mode = CLT_RESIZE_NEAREST_EXACT},
                                          {.mode = CLT_RESIZE_LINEAR},
                                          {.mode = CLT_RESIZE_CUBIC},
                                          {.mode = CLT_RESIZE_LINEAR, .align_corners = true},
                                          {.mode = CLT_RESIZE_CUBIC, .align_corners = true},
                                          {.mode = CLT_RESIZE_LINEAR, .antialias = true},
                                          {.mode = CLT_RESIZE_CUBIC, .antialias = true}};
    const int64_t sizes[][2] = {{1, 5}, {7, 1}, {5, 10}, {6, 17}, {23, 4}, {9, 7}, {14, 46}};
    for (int i = 0; i < COUNT_OF(sizes) * (COUNT_OF(methods) + 1); i++, clt_clear(s)) {
        int64_t size = sizes[i % COUNT_OF(sizes)][0], outputs = sizes[i % COUNT_OF(sizes)][1];
        int method = i / COUNT_OF(sizes);
        clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(outputs, 1, size));
        clt_tensor *inputs[] = {clt_expand_dims(s, clt_eye(s, CLT_F32, size, size, 0), CLT_DIMS(1)), x},
                   *y[2];
        clt_tape *tape = clt_begin_tape(s, 1, &x);
        for (int j = 0; j < 2; j++)
            y[j] = method < COUNT_OF(methods) ? clt_resize(s, inputs[j], CLT_DIMS(outputs), &methods[method])
                                              : clt_adaptive_avg_pool(s, inputs[j], CLT_DIMS(outputs), false);
        clt_tensor *seed = clt_expand_dims(s, clt_eye(s, CLT_F32, outputs, outputs, 0), CLT_DIMS(1));
        double *expected = read_doubles(s, clt_swapaxes(s, y[0], 0, 2));
        ASSERT_ARRAY_AT_SCALE(s, gradient_of(s, tape, y[1], seed), 1e-6, 1, (size_t)(size * outputs),
                              expected);
        free(expected);
    }
}
