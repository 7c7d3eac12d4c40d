/* Convolution and pooling: known cases, random geometries against plain loops, and what is refused. */
#include "layer_model.h"

#include <string.h>

#define ROW(s, dtype, ...) clt_reshape(s, VECTOR(s, dtype, __VA_ARGS__), CLT_DIMS(1, 1, -1))
#define CONV_WITH(...) (&(clt_conv_options){__VA_ARGS__})
#define POOL_WITH(...) (&(clt_pool_options){__VA_ARGS__})

/* ---- Known cases */

TEST_SCOPE(padding_may_differ_before_and_after)
{
    clt_tensor *y = clt_conv(s, ROW(s, CLT_F32, 1, 2, 3, 4), ROW(s, CLT_F32, 1, 1, 1), NULL,
                             CONV_WITH(.stride = CLT_DIMS(2), .padding_after = CLT_DIMS(1)));
    ASSERT_TENSOR(s, y, CLT_F32, CLT_DIMS(1, 1, 2), 6, 7);
}

TEST_SCOPE(kernels_are_not_flipped_and_operands_are_promoted)
{
    clt_tensor *x = ROW(s, CLT_I32, 1, 2, 3), *w = ROW(s, CLT_I8, 10, 1);
    ASSERT_TENSOR(s, clt_conv(s, x, w, NULL, NULL), CLT_I32, CLT_DIMS(1, 1, 2), 12, 23);
    ASSERT_TENSOR(s, clt_conv_transpose(s, x, w, NULL, NULL), CLT_I32, CLT_DIMS(1, 1, 4), 10, 21, 32, 3);
    ASSERT_TENSOR(s, clt_conv(s, w, w, VECTOR(s, CLT_F32, 0.5), NULL), CLT_F32, CLT_DIMS(1, 1, 1), 101.5);
}

/* Zeros between the inputs, or in the weights of a short phase, would spread NaN. */
TEST_SCOPE(a_transposed_convolution_multiplies_no_inserted_zeros)
{
    clt_tensor *y = clt_conv_transpose(s, ROW(s, CLT_F32, INFINITY, 1, 2), ROW(s, CLT_F32, 1, 2, 3), NULL,
                                       CONV_WITH(.stride = CLT_DIMS(2)));
    ASSERT_VALUES(s, y, INFINITY, INFINITY, INFINITY, 2, 5, 4, 6);
}

TEST_SCOPE(the_padding_of_a_max_pool_never_wins)
{
    const clt_dtype dtypes[] = {CLT_F32, CLT_F16, CLT_I8};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        clt_tensor *x = ROW(s, dtypes[i], -3, -1, -2);
        ASSERT_TENSOR(s, clt_max_pool(s, x, CLT_DIMS(2), POOL_WITH(.padding = CLT_DIMS(1))), dtypes[i],
                      CLT_DIMS(1, 1, 2), -3, -1);
    }
    ASSERT_VALUES(
        s, clt_max_pool(s, ROW(s, CLT_BOOL, 0, 1, 0), CLT_DIMS(2), POOL_WITH(.padding = CLT_DIMS(1))), 0, 1);
    ASSERT_VALUES(s, clt_max_pool(s, ROW(s, CLT_F32, 1, NAN, 3, 2), CLT_DIMS(2), NULL), NAN, 3);
}

TEST_SCOPE(ceil_mode_starts_no_window_after_the_input)
{
    clt_tensor *x = ROW(s, CLT_F32, 1, 2, 3);
    const clt_pool_options padded = {.padding = CLT_DIMS(1), .ceil_mode = true};
    ASSERT_VALUES(s, clt_max_pool(s, x, CLT_DIMS(2), &padded), 1, 3);
    ASSERT_VALUES(s, clt_avg_pool(s, x, CLT_DIMS(2), &padded), 0.5, 2.5);
    ASSERT_VALUES(s, clt_avg_pool(s, x, CLT_DIMS(2), POOL_WITH(.ceil_mode = true)), 1.5, 3);
}

TEST_SCOPE(windows_may_lie_in_the_padding_alone)
{
    const struct layer_axis outside = {1, 1, 5, .before = 2}, padded = {4, 3, .before = 1, .after = 1};
    for (int groups = 1; groups <= 2; groups++) {
        struct layer_case c = {CONV, CLT_F32, 2, {outside, padded}, 9, groups, 1, 16, .has_bias = true};
        ASSERT_LAYER(s, c);
        c.channels_last = true, c.inputs = 16;
        ASSERT_LAYER(s, c);
    }
}

TEST_SCOPE(half_types_add_in_f32)
{
    clt_tensor *x = clt_full(s, CLT_F16, CLT_DIMS(1, 2, 4), clt_float(s, 60000));
    clt_tensor *w = TENSOR(s, CLT_F16, CLT_DIMS(2, 1, 4), 1, 1, -1, -0.5, 2, -2, 1, 0);
    ASSERT_VALUES(s, clt_avg_pool(s, x, CLT_DIMS(4), NULL), 60000, 60000);
    ASSERT_VALUES(s, clt_conv(s, x, w, NULL, CONV_WITH(.groups = 2)), 30000, 60000);
}

TEST_SCOPE(empty_operands_give_empty_results_or_the_bias)
{
    clt_tensor *none = clt_zeros(s, CLT_F32, CLT_DIMS(0, 2, 5)), *w = clt_ones(s, CLT_F32, CLT_DIMS(2, 2, 3));
    ASSERT_SHAPE(clt_conv(s, none, w, NULL, NULL), CLT_DIMS(0, 2, 3));
    ASSERT_SHAPE(clt_conv_transpose(s, none, w, NULL, NULL), CLT_DIMS(0, 2, 7));
    ASSERT_SHAPE(clt_max_pool(s, none, CLT_DIMS(2), NULL), CLT_DIMS(0, 2, 2));
    ASSERT_SHAPE(clt_avg_pool(s, none, CLT_DIMS(2), NULL), CLT_DIMS(0, 2, 2));
    clt_tensor *y = clt_conv(s, clt_zeros(s, CLT_F32, CLT_DIMS(1, 0, 2)),
                             clt_zeros(s, CLT_F32, CLT_DIMS(2, 0, 1)), VECTOR(s, CLT_F32, 7, 8), NULL);
    ASSERT_TENSOR(s, y, CLT_F32, CLT_DIMS(1, 2, 2), 7, 7, 8, 8);
}

/* ---- Random geometries */

#define GENERIC_CASES 40

/* The two schedules cut these differently, and need no program of their own for it. */
TEST_LOOP(random_layers_agree_with_plain_loops, 2 * 4)
{
    clt_scope *s = OPEN_SCOPE(_i % 2 ? MODE_GPU : MODE_CPU, "compile=never");
    for (int i = 0; i < GENERIC_CASES * test_scale(); i++) {
        uint64_t seed = first_seed() + 2 * (uint64_t)i + (uint64_t)_i % 2;
        ASSERT_LAYER(s, random_layer_case((enum layer)(_i / 2), i % 2 ? CLT_F16 : CLT_F32, seed));
    }
    close_scope(s);
}

/* Each costs a compile, so there are few. */
TEST_SCHEDULES(compiled_layers_agree_with_plain_loops)
{
    for (int i = 0; i < 4 * test_scale(); i++) {
        uint64_t seed = first_seed() + 1000 * (uint64_t)mode + (uint64_t)i;
        ASSERT_LAYER(s, random_layer_case((enum layer)(i % 4), (i + mode) % 2 ? CLT_F16 : CLT_F32, seed));
    }
}

TEST_SCHEDULES(wide_and_depthwise_convolutions_agree_with_plain_loops)
{
    const struct layer_axis rows = {13, 3, .before = 1, .after = 1}, columns = {18, 3, 2, .before = 1};
    struct layer_case c = {CONV, CLT_F32, 2, {rows, columns}, 2, 1, 16, 64, .has_bias = true};
    ASSERT_LAYER(s, c);
    c.dtype = CLT_F16, c.channels_last = true, c.inputs = 64;
    ASSERT_LAYER(s, c);
    c.groups = 16, c.inputs = c.outputs = 1;
    ASSERT_LAYER(s, c);
}

/* ---- Plans */

/* The input is read by the last kernel, which reduces. Any other only reorders the weights. The dilation
 * keeps the convolution from its own routine. */
TEST_SCHEDULES(depthwise_convolutions_and_pools_copy_no_windows_and_no_padding)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(2, 48, 48, 48), 0),
               *w = counting(s, CLT_F32, CLT_DIMS(48, 1, 3, 3), 0);
    for (int last = 0; last < 2; last++) {
        const clt_pool_options pool = {.stride = CLT_DIMS(2), .padding = CLT_DIMS(1), .channels_last = last};
        clt_tensor *results[] = {clt_max_pool(s, x, CLT_DIMS(3), &pool),
                                 clt_avg_pool(s, x, CLT_DIMS(3), &pool),
                                 clt_conv(s, x, w, NULL,
                                          CONV_WITH(.dilation = CLT_DIMS(2), .padding = CLT_DIMS(1),
                                                    .groups = 48, .channels_last = last))};
        for (int i = 0; i < COUNT_OF(results); i++) {
            char text[2048];
            clt_explain(s, results[i], text, sizeof text);
            bool reorders = last && i == 2;
            ck_assert_msg(strstr(text, "reduce [guard") && !strstr(text, reorders ? "kernel 3" : "kernel 2"),
                          "%s", text);
            ck_assert_msg(!reorders || strstr(text, "kernel 1: reordering"), "%s", text);
        }
    }
}

TEST(a_cpu_moves_the_channels_last_where_rows_are_short)
{
    clt_scope *s = open_scope(MODE_CPU, NULL);
    const struct layer_axis side = {8, 3, .before = 1, .after = 1};
    ASSERT_LAYER(s, (struct layer_case){CONV, CLT_F32, 2, {side, side}, 16, 1, 16, 32, .has_bias = false});
    for (int64_t width = 8; width <= 64; width *= 8) {
        clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(16, 16, 8, width), 0),
                   *w = counting(s, CLT_F32, CLT_DIMS(32, 16, 3, 3), 0);
        char text[2048];
        clt_explain(s, clt_conv(s, x, w, NULL, CONV_WITH(.padding = CLT_DIMS(1))), text, sizeof text);
        ck_assert_msg(!strstr(text, "reordering") == (width == 64), "%s", text);
    }
    close_scope(s);
}

/* ---- Refusals */

TEST_SCOPE(a_convolution_names_what_is_wrong)
{
    clt_tensor *x = clt_ones(s, CLT_F32, CLT_DIMS(1, 4, 5, 5)),
               *w = clt_ones(s, CLT_F32, CLT_DIMS(4, 4, 3, 3));
    const struct {
        clt_conv_options options;
        clt_status status;
        const char *part;
    } cases[] = {
        {{.stride = CLT_DIMS(0)}, CLT_VALUE_ERROR, "`stride` is 0, not 1 to 2147483647"},
        {{.stride = CLT_DIMS(1, 1, 1)}, CLT_VALUE_ERROR, "`stride` has 3 entries for 2 spatial axes"},
        {{.padding = CLT_DIMS(0, -1)}, CLT_VALUE_ERROR, "`padding` is -1"},
        {{.dilation = CLT_DIMS(1, 3)}, CLT_SHAPE_ERROR, "spans 7 positions, but spatial axis 1 has 5"},
        {{.output_padding = CLT_DIMS(1)}, CLT_VALUE_ERROR, "only a transposed convolution"},
        {{.groups = -1}, CLT_VALUE_ERROR, "`groups` is -1"},
        {{.groups = 3}, CLT_SHAPE_ERROR, "do not divide into 3 groups"},
        {{.groups = 2},
         CLT_SHAPE_ERROR,
         "has 4 channels, but weights of shape (4, 4, 3, 3) in 2 groups take 8"},
        {{.channels_last = true}, CLT_SHAPE_ERROR, "has 5 channels"},
        {{.reserved[7] = 1}, CLT_UNSUPPORTED_ERROR, "this version lacks"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        clt_conv(s, x, w, NULL, &cases[i].options);
        ASSERT_ERROR(s, cases[i].status, cases[i].part);
    }
    clt_conv(s, x, w, VECTOR(s, CLT_F32, 1), NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "the bias has shape (1,), not (4,)");
    clt_conv(s, x, clt_select(s, w, 0, 0), NULL, NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "differ in rank");
    clt_conv(s, clt_ravel(s, x), w, NULL, NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "1 to 3 spatial axes");
    clt_conv_transpose(s, x, w, NULL, CONV_WITH(.stride = CLT_DIMS(2), .output_padding = CLT_DIMS(2)));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "`output_padding` is 2");
    clt_conv_transpose(s, x, w, NULL, CONV_WITH(.padding = CLT_DIMS(4)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "leaves none of the 7 positions");
}

TEST_SCOPE(a_pool_names_what_is_wrong)
{
    clt_tensor *x = ROW(s, CLT_F32, 1, 2, 3);
    clt_max_pool(s, x, CLT_DIMS(4), NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "spans 4 positions");
    clt_max_pool(s, x, CLT_NO_DIMS, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "`size` has no entries");
    clt_avg_pool(s, x, CLT_DIMS(0), NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "`size` is 0");
    clt_avg_pool(s, x, CLT_DIMS(2), POOL_WITH(.padding = CLT_DIMS(2)));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "a padding of 2 would fill a window");
    clt_max_pool(s, clt_astype(s, x, CLT_C64), CLT_DIMS(2), NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "complex64");
}
