/* Dense convolutions, as matrix products of which one operand is the input's windows. */
#ifndef CLT_ROUTINES_CONVOLUTION_H
#define CLT_ROUTINES_CONVOLUTION_H

#include <cltensor/types.h>

#include "base/properties.h"
#include "base/settings.h"
#include "graph/routine.h"

/* No position, padded or not, is this far from the input's first. */
#define FARTHEST_POSITION (1 << 29)

/* Tap j of output i reads position i * stride + j * dilation - before. */
struct window_steps {
    int32_t outputs, kernel, stride, dilation, before;
};

struct convolution_steps {
    struct window_steps axes[3];
    bool channels_last;
};

/* The inputs are x as (images, groups, channels, depth, height, width), which spans fewer than 2^31 elements,
 * and the weights as (groups, outputs, channels, depth, height, width). They have the result's type, a real
 * float, and any strides. The result is (images, groups, outputs, pixels), or with `channels_last` (groups,
 * images, pixels, outputs). */
extern const struct routine clt__convolution_routine;

/* The weights' gradient. The inputs are such an x, and the result's gradient as (groups, outputs, images,
 * depth, height, width). The result is (groups, outputs, depth, height, width, channels), in either layout.
 */
extern const struct routine clt__correlation_routine;

/* The length of that last axis, for an x with these channels and `size` elements. Any surplus is padding. */
int64_t clt__correlated_channels(const struct target *target, const struct settings *settings,
                                 clt_dtype dtype, int64_t channels, int64_t size);

#endif
