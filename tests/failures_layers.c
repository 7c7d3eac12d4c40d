/* Failures in the vision layers. They are long compositions, so by default only some calls fail. */
#include "trial.h"

#define NO_CACHE "cache_dir="

__attribute__((constructor)) static void take_long_strides(void)
{
    trial_stride = 7;
}

/* Input i is ramp(i), and the taps are 0, 5 and 10. Those at even places make one phase, and the 5 another.
 */
WORKLOAD(a_transposed_convolution_and_a_pool, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(1, 1, 4)), *w = RAMP(s, CLT_DIMS(1, 1, 3)), *y;
    STEP(s, y = clt_conv_transpose(s, x, w, NULL,
                                   &(clt_conv_options){.stride = CLT_DIMS(2), .padding = CLT_DIMS(1)}));
    EXPECT(s, y, (i % 2 ? 10 : 5) * ramp(i >> 1));
    STEP(s, y = clt_max_pool(s, x, CLT_DIMS(2), &(clt_pool_options){.padding = CLT_DIMS(1)}));
    EXPECT(s, y, ramp(i == 2 ? 3 : 2 * i));
}

/* Each of 9 outputs takes 3 taps of 2 channels. Every input and weight is 1. */
WORKLOAD(a_dense_convolution_and_a_scaled_layer, NO_CACHE, "matmul=cpu")
{
    clt_tensor *x, *w, *y;
    STEP(s, x = clt_ones(s, CLT_F32, CLT_DIMS(1, 12, 2)));
    STEP(s, w = clt_ones(s, CLT_F32, CLT_DIMS(9, 2, 3)));
    STEP(s, y = clt_conv(s, x, w, NULL, &(clt_conv_options){.channels_last = true}));
    EXPECT(s, y, 6);
    STEP(s, w = clt_ones(s, CLT_I8, CLT_DIMS(8, 9)));
    x = RAMP(s, CLT_DIMS(8));
    clt_tensor *z;
    STEP(s, z = clt_scaled_linear(s, y, w, x, NULL));
    EXPECT(s, z, 54 * ramp(i % 8));
}

/* Two channels of two elements: (0, 10) and (5, 15). */
WORKLOAD(resizing_and_training_statistics, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(1, 2, 2)), *mean = RAMP(s, CLT_DIMS(2)), *y;
    STEP(s, y = clt_resize(s, x, CLT_DIMS(3),
                           &(clt_resize_options){
                               .mode = CLT_RESIZE_LINEAR, .align_corners = true, .channels_last = true}));
    EXPECT(s, y, 5 * (i % 2 + (i >> 1)));
    STEP(s, clt_batch_norm_training(s, x, mean, NULL, NULL, NULL, 0.5, 0, true));
    EXPECT(s, mean, i ? 7.5 : 2.5);
}

/* The sum of the squares, as a convolution that has a gradient for both operands. */
static clt_tensor *correlate_with_itself(clt_scope *s, clt_tensor *x)
{
    return clt_conv(s, x, x, NULL, &(clt_conv_options){.stride = CLT_DIMS(2)});
}

static clt_tensor *pool_and_stretch(clt_scope *s, clt_tensor *x)
{
    x = clt_max_pool(s, x, CLT_DIMS(2), &(clt_pool_options){.stride = CLT_DIMS(1)});
    return clt_resize(s, x, CLT_DIMS(6), NULL);
}

static clt_tensor *normalize_with_bias(clt_scope *s, clt_tensor *bias)
{
    clt_tensor *x = clt_multiply(s, clt_reshape(s, clt_arange(s, CLT_F32, -1, 2, 2), CLT_DIMS(2, 1)),
                                 clt_add(s, bias, clt_int(s, 1)));
    return clt_batch_norm_training(s, x, NULL, NULL, NULL, bias, 0.5, 0, true);
}

static clt_tensor *convolve_ones(clt_scope *s, clt_tensor *w)
{
    clt_conv_options options = {.groups = 2 / clt_length_of(w, 1), .channels_last = true};
    return clt_conv(s, clt_ones(s, CLT_F32, CLT_DIMS(1, 12, 2)), w, NULL, &options);
}

HOST_WORKLOAD(gradients_of_layers, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(1, 1, 4)), *bias = RAMP(s, CLT_DIMS(2)), *gradient;
    clt_tensor *rising = RAMP(s, CLT_DIMS(1, 1, 3));
    STEP(s, gradient = gradient_of_sum(s, correlate_with_itself, x));
    EXPECT(s, gradient, 2 * ramp(i));
    STEP(s, gradient = gradient_of_sum(s, pool_and_stretch, rising));
    EXPECT(s, gradient, i ? 3 : 0);
    STEP(s, gradient = gradient_of_sum(s, normalize_with_bias, bias));
    EXPECT(s, gradient, 2);
}

/* A dense one and a depthwise one, in which each tap meets 10 ones. */
WORKLOAD(gradients_of_weights, NO_CACHE, "matmul=cpu")
{
    clt_tensor *dense = RAMP(s, CLT_DIMS(9, 2, 3)), *depthwise = RAMP(s, CLT_DIMS(2, 1, 3)), *gradient;
    STEP(s, gradient = gradient_of_sum(s, convolve_ones, dense));
    EXPECT(s, gradient, 10);
    STEP(s, gradient = gradient_of_sum(s, convolve_ones, depthwise));
    EXPECT(s, gradient, 10);
}
