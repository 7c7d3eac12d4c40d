/* A dense convolution, as the contraction of the padded windows with the weights. */
#include "nn/dense.h"

#include "nn/windows.h"
#include "ops/contraction.h"

static void append(struct joint_axes *axes, int64_t size, int64_t in_windows, int64_t in_weights)
{
    axes->at[axes->count++] = (struct joint_axis){size, {in_windows, in_weights}};
}

clt_tensor *clt__convolve_dense(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                const struct convolution *geometry)
{
    clt_tensor *windows = clt__windows(s, x, geometry, 0);
    if (!windows)
        return NULL;
    bool last = geometry->channels_last;
    int64_t groups = geometry->groups, inputs = w->axes[1].size, outputs = w->axes[0].size / groups;
    int64_t channel_stride = windows->axes[channel_axis(x, last)].stride;
    struct contraction contraction = {.operands = {windows, w}};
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
    if (groups > 1)
        result = clt_copy(s, clt_moveaxis(s, result, CLT_DIMS(0), CLT_DIMS(channel_axis(x, last))));
    return clt_reshape(s, result, clt__result_shape(x, w->axes[0].size, geometry));
}
