/* The layers. */
#include "../expect.h"

#define ROW(...) clt_reshape(s, FLOATS(__VA_ARGS__), CLT_DIMS(1, 1, -1))

static void vision(void)
{
    clt_tensor *x = ROW(1, 2, 4, 8), *w = ROW(1, 10);
    clt_conv_options conv = {.stride = CLT_DIMS(2),
                             .dilation = CLT_DIMS(2),
                             .padding = CLT_DIMS(1),
                             .padding_after = CLT_DIMS(0),
                             .groups = 1};
    IS(clt_conv(s, x, w, FLOATS(100), &conv), "float32 1 1 2", 120, 182);
    conv = (clt_conv_options){.stride = CLT_DIMS(2), .output_padding = CLT_DIMS(1)};
    IS(clt_conv_transpose(s, ROW(1, 2), w, NULL, &conv), "float32 1 1 5", 1, 10, 2, 20, 0);

    clt_pool_options pool = {
        .padding = CLT_DIMS(1), .padding_after = CLT_DIMS(0), .ceil_mode = true, .exclude_padding = true};
    IS(clt_max_pool(s, x, CLT_DIMS(2), NULL), "float32 1 1 2", 2, 8);
    IS(clt_avg_pool(s, x, CLT_DIMS(2), &pool), "float32 1 1 3", 1, 3, 8);
    IS(clt_adaptive_avg_pool(s, x, CLT_DIMS(3), false), "float32 1 1 3", 1.5, 3, 6);

    clt_resize_options resize = {.mode = CLT_RESIZE_LINEAR, .align_corners = true, .scale_factor = {1.5}};
    IS(clt_resize(s, w, CLT_NO_DIMS, &resize), "float32 1 1 3", 1, 5.5, 10);

    clt_tensor *mean = FLOATS(0), *variance = FLOATS(0);
    IS(clt_batch_norm(s, ROW(1, 5), FLOATS(3), FLOATS(3), FLOATS(2), FLOATS(5), 1, false), "float32 1 1 2", 3,
       7);
    IS(clt_batch_norm_training(s, ROW(1, 5), mean, variance, NULL, NULL, 0.5, 0, false), "float32 1 1 2", -1,
       1);
    IS(mean, "float32 1", 1.5);
    IS(variance, "float32 1", 4);
    IS(clt_group_norm(s, ROW(1, 5), 1, FLOATS(2), FLOATS(5), 0, false), "float32 1 1 2", 3, 7);
}

static void attention(void)
{
    clt_tensor *q = MATRIX(2, 1, 1), *k = MATRIX(3, 0, 1, 9), *v = MATRIX(3, 4, 8, 100), *sums;
    clt_attention_options options = {
        .key_length = clt_int(s, 2), .scale = log(3), .causal = true, .window = 2};
    IS(clt_attention(s, q, k, v, &options), "float32 2 1", 4, 7);
    options = (clt_attention_options){.mask = BOOLS(false, true, false)};
    IS(clt_attention_with_logsumexp(s, q, k, v, &options, &sums), "float32 2 1", 8, 8);
    IS(sums, "float32 2", 1, 1);
    IS(clt_rotary_embedding(s, FLOATS(1, 2, 3), FLOATS(0), FLOATS(1), true), "float32 3", -2, 1, 3);
    IS(clt_rotary_angles(s, INTS(3), 4, 100), "float32 1 2", 3, 0.3);
}

int main(void)
{
    s = clt_open(NULL);
    vision();
    attention();
    clt_tensor *x = FLOATS(1, 2),
               *w = clt_reshape(s, vector(CLT_I8, LIST(int8_t, 100, 100, -1, 3)), CLT_DIMS(2, 2));
    IS(clt_matmul_as(s, w, w, CLT_I32), "int32 2 2", 9900, 10300, -103, -91);
    IS(clt_linear(s, x, MATRIX(1, 3, 4), FLOATS(100)), "float32 1", 111);
    IS(clt_scaled_linear(s, x, w, FLOATS(0.5F, 2), NULL), "float32 2", 150, 10);
    return finish();
}
