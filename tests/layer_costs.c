/* What the backward pass of each vision layer launches and holds, at a real size on the idle driver's
 * devices. */
#include "harness.h"

#include <stdio.h>

#include "idle/idle.h"

#define CHANNELS 64

__attribute__((constructor)) static void prepare_devices(void)
{
    enlarge_idle_devices();
}

static clt_tensor *stored(clt_scope *s, clt_dims shape)
{
    clt_tensor *x = clt_random_uniform(s, 1, 0, CLT_F32, shape, 0, 1);
    clt_eval(s, x);
    return x;
}

/* The second operand is the weights, or a vector for the channels. */
static clt_tensor *convolve(clt_scope *s, clt_tensor **a, bool last)
{
    clt_conv_options options = {
        .padding = CLT_DIMS(1), .groups = CHANNELS / clt_length_of(a[1], 1), .channels_last = last};
    return clt_conv(s, a[0], a[1], NULL, &options);
}

static clt_tensor *max_pool(clt_scope *s, clt_tensor **a, bool last)
{
    return clt_max_pool(
        s, a[0], CLT_DIMS(3),
        &(clt_pool_options){.stride = CLT_DIMS(2), .padding = CLT_DIMS(1), .channels_last = last});
}

static clt_tensor *avg_pool(clt_scope *s, clt_tensor **a, bool last)
{
    return clt_avg_pool(s, a[0], CLT_DIMS(2), &(clt_pool_options){.channels_last = last});
}

static clt_tensor *batch_norm(clt_scope *s, clt_tensor **a, bool last)
{
    return clt_batch_norm_training(s, a[0], NULL, NULL, a[1], a[1], 0.1, 1e-5, last);
}

static clt_tensor *group_norm(clt_scope *s, clt_tensor **a, bool last)
{
    return clt_group_norm(s, a[0], 8, a[1], a[1], 1e-5, last);
}

static clt_tensor *global_mean(clt_scope *s, clt_tensor **a, bool last)
{
    return clt_adaptive_avg_pool(s, a[0], CLT_DIMS(1), last);
}

static clt_tensor *adaptive_mean(clt_scope *s, clt_tensor **a, bool last)
{
    return clt_adaptive_avg_pool(s, a[0], CLT_DIMS(10), last);
}

static clt_tensor *enlarge(clt_scope *s, clt_tensor **a, bool last)
{
    return clt_resize(s, a[0], CLT_DIMS(112),
                      &(clt_resize_options){.mode = CLT_RESIZE_LINEAR, .channels_last = last});
}

/* A convolution with its channels first copies both operands. Most of a filter's launches make its small
 * tables. */
static const struct {
    const char *name;
    clt_tensor *(*call)(clt_scope *s, clt_tensor **operands, bool channels_last);
    clt_dims second;
    int launches;
    double memory; /* at the peak, in inputs. The input's gradient is one */
} layers[] = {
    {"dense", convolve, {4, {CHANNELS, CHANNELS, 3, 3}}, 7, 2.5},
    {"depthwise", convolve, {4, {CHANNELS, 1, 3, 3}}, 10, 2.7},
    {"max pool", max_pool, {1, {1}}, 2, 1.1},
    {"average pool", avg_pool, {1, {1}}, 1, 1.1},
    {"batch norm", batch_norm, {1, {CHANNELS}}, 4, 1.1},
    {"group norm", group_norm, {1, {CHANNELS}}, 3, 2.2},
    {"global mean", global_mean, {1, {1}}, 2, 1.1},
    {"adaptive mean", adaptive_mean, {1, {1}}, 12, 1.3},
    {"resize", enlarge, {1, {1}}, 12, 3.2},
};

static void check_layer(int device, int which, bool last)
{
    char setting[32];
    snprintf(setting, sizeof setting, "device=%d", device);
    clt_scope *s = clt_open((const char *[]){setting, "matmul=", "cache_dir=", "fusion=1",
                                             "schedule=", "memory_limit=0", "compile=always", NULL});
    clt_tensor *operands[] = {
        stored(s, last ? CLT_DIMS(32, 56, 56, CHANNELS) : CLT_DIMS(32, CHANNELS, 56, 56)),
        stored(s, layers[which].second)};
    clt_tape *tape = clt_begin_tape(s, 2, operands);
    clt_tensor *y = layers[which].call(s, operands, last), *gradients[2] = {0};
    clt_eval(s, y);
    clt_tensor *seed = stored(s, clt_shape_of(y));
    clt_wait(s);

    uint64_t launches = clt_counter(s, CLT_LAUNCHES), in_use = clt_counter(s, CLT_DEVICE_BYTES);
    clt_gradients(s, tape, y, seed, gradients);
    clt_eval_many(s, layers[which].second.at[0] > 1 ? 2 : 1, gradients);
    launches = clt_counter(s, CLT_LAUNCHES) - launches;
    double memory =
        (double)(clt_counter(s, CLT_DEVICE_PEAK) - in_use) / (4.0 * (double)clt_size_of(operands[0]));
    ck_assert_msg((int)launches <= layers[which].launches && memory <= layers[which].memory,
                  "%s, with the channels %s: %d launches and %.2f inputs of memory", layers[which].name,
                  last ? "last" : "first", (int)launches, memory);
    close_scope(s);
}

TEST_LOOP(layers_go_backward_in_few_kernels_and_store_no_windows, IDLE_NVIDIA + 1)
{
    for (int i = 0; i < 2 * COUNT_OF(layers); i++)
        check_layer(_i, i / 2, i % 2);
}
