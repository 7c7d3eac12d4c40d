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
