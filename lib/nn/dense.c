/* A dense convolution: a routine that reads the windows where they lie, or else their contraction with the
 * weights. */
#include "nn/dense.h"

#include "base/numbers.h"
#include "nn/windows.h"
#include "ops/contraction.h"
#include "routines/convolution.h"
#include "routines/matmul.h"

/* The routine may pad the channels to eight, and must still be able to count them. */
#define LONGEST_PADDED (1 << 26)

/* Windows of up to this many elements cost little to copy, and a plain product need not wait for the
 * compiler. */
#define MOST_COPIED (1 << 16)

static void append(struct joint_axes *axes, int64_t size, int64_t in_windows, int64_t in_weights)
{
    axes->at[axes->count++] = (struct joint_axis){size, {in_windows, in_weights}};
}

static clt_tensor *contract_windows(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                    const struct convolution *geometry)
{
    clt_tensor *windows = clt__windows(s, x, geometry, 0);
    if (!windows)
        return NULL;
    bool last = geometry->channels_last;
    int64_t groups = geometry->groups, inputs = w->axes[1].size, outputs = w->axes[0].size / groups;
    int64_t channel_stride = windows->axes[channel_axis(x, last)].stride;
    struct contraction contraction = {.dtype = x->dtype, .operands = {windows, w}};
    struct joint_axes *kept = &contraction.kept, *summed = &contraction.summed;

    /* The groups come first, where they are a batch of products. */
    append(kept, groups, inputs * channel_stride, outputs * w->axes[0].stride);
    append(kept, x->axes[0].size, windows->axes[0].stride, 0);
    if (!last)
        append(kept, outputs, 0, w->axes[0].stride);
    append(summed, inputs, channel_stride, w->axes[1].stride);
    for (int i = 0; i < geometry->rank; i++) {
        append(kept, geometry->axes[i].outputs, windows->axes[spatial_axis(i, last)].stride, 0);
        append(summed, geometry->axes[i].kernel, windows->axes[x->rank + i].stride, w->axes[2 + i].stride);
    }
    if (last)
        append(kept, outputs, 0, w->axes[0].stride);

    clt_tensor *result = clt__contract(s, &contraction);
    return groups > 1 ? clt_copy(s, clt_moveaxis(s, result, CLT_DIMS(0), CLT_DIMS(channel_axis(x, last))))
                      : result;
}

/* With one tap and no padding, the windows are a view. Strides then make a matrix of it, unless it skips
 * positions. */
static bool is_plain_product(const struct convolution *geometry)
{
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *axis = &geometry->axes[i];
        if (axis->kernel > 1 || axis->before || axis->outputs != axis->size ||
            (axis->stride > 1 && axis->size > 1))
            return false;
    }
    return true;
}

static bool suits_routine(clt_scope *s, const clt_tensor *x, const clt_tensor *w,
                          const struct convolution *geometry)
{
    double pixels = 1, span = 0;
    for (int i = 0; i < geometry->rank; i++) {
        const struct window_axis *axis = &geometry->axes[i];
        double reach = (double)axis->outputs * (double)axis->stride + (double)span_of(axis) +
                       (double)magnitude(axis->before);
        if (reach + (double)axis->size >= FARTHEST_POSITION)
            return false;
        pixels *= (double)axis->outputs;
    }
    for (int i = 0; i < x->rank; i++)
        span += (double)(x->axes[i].size - 1) * (double)magnitude(x->axes[i].stride);
    int64_t images = x->axes[0].size, outputs = w->axes[0].size / geometry->groups;
    if (span >= INT32_MAX || pixels * (double)images >= INT32_MAX)
        return false;
    bool last = geometry->channels_last;
    struct matmul_sizes sizes = {geometry->groups * (last ? 1 : images),
                                 (int64_t)pixels * (last ? images : 1), outputs, w->size / w->axes[0].size};
    bool is_large = (double)sizes.batches * (double)sizes.m * (double)sizes.k > MOST_COPIED;
    return (is_large || clt__settings(s)->matmul) && has_kind(x->dtype, KIND_FLOAT) &&
           !is_plain_product(geometry) && sizes.k < LONGEST_PADDED &&
           clt__matmul_suits(clt__settings(s), x->dtype, sizes);
}

static clt_tensor *run_routine(clt_scope *s, clt_tensor *x, clt_tensor *w, const struct convolution *geometry)
{
    bool last = geometry->channels_last;
    int64_t groups = geometry->groups, inputs = w->axes[1].size, outputs = w->axes[0].size / groups,
            pixels = 1;
    struct axis images = x->axes[0], channels = x->axes[channel_axis(x, last)], filters = w->axes[0];
    struct view of_x = {.rank = 6,
                        .offset = x->offset,
                        .axes = {images, {groups, inputs * channels.stride}, {inputs, channels.stride}}};
    struct view of_w = {.rank = 6,
                        .offset = w->offset,
                        .axes = {{groups, outputs * filters.stride}, {outputs, filters.stride}, w->axes[1]}};
    struct convolution_steps steps = {.channels_last = last};
    for (int place = 0, i = geometry->rank - 3; place < 3; place++, i++) {
        struct window_axis axis = i < 0 ? (struct window_axis){1, 1, 1, 1, 1, 0} : geometry->axes[i];
        of_x.axes[3 + place] = i < 0 ? (struct axis){1, 0} : x->axes[spatial_axis(i, last)];
        of_w.axes[3 + place] = i < 0 ? (struct axis){1, 0} : w->axes[2 + i];
        steps.axes[place].outputs = (int32_t)axis.outputs;
        steps.axes[place].stride = (int32_t)axis.stride;
        steps.axes[place].dilation = (int32_t)axis.dilation;
        steps.axes[place].before = (int32_t)axis.before;
        pixels *= axis.outputs;
    }
    clt_tensor *operands[] = {clt__view(s, x, &of_x), clt__view(s, w, &of_w)};
    clt_dims shape = last ? CLT_DIMS(groups, images.size * pixels, outputs)
                          : CLT_DIMS(images.size, groups * outputs, pixels);
    clt_tensor *result =
        clt__routine(s, &clt__convolution_routine, x->dtype, shape, 2, operands, &steps, sizeof steps);
    return last && groups > 1 ? clt_copy(s, clt_swapaxes(s, result, 0, 1)) : result;
}

clt_tensor *clt__convolve_dense(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                const struct convolution *geometry)
{
    clt_tensor *result =
        (suits_routine(s, x, w, geometry) ? run_routine : contract_windows)(s, x, w, geometry);
    return clt_reshape(s, result, clt__result_shape(x, w->axes[0].size, geometry));
}
