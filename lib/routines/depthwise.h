/* Convolutions of pictures in which each channel has one kernel of its own. */
#ifndef CLT_ROUTINES_DEPTHWISE_H
#define CLT_ROUTINES_DEPTHWISE_H

#include "routines/convolution.h"

/* The kernels hold a column of the input in registers, and have a program for each height and stride down. */
#define TALLEST_DEPTHWISE 7
#define LONGEST_DEPTHWISE_STEP 2

/* Down the rows the dilation is 1. */
struct depthwise_steps {
    struct window_steps down, across;
    bool channels_last; /* of the result */
};

/* The inputs are x as (images, height, width, channels) and the weights as (1, height, width, channels), with
 * any strides. They have the result's type, a real float. Neither x nor the result has 2^31 elements. */
extern const struct routine clt__depthwise_routine;

/* The weights' gradient, from such an x and the result's gradient with the same axes. It gives sums in the
 * widened type that have yet to be added over their first axis: (parts, height, width, channels). */
extern const struct routine clt__depthwise_correlation_routine;

int64_t clt__depthwise_parts(const struct target *target, const struct depthwise_steps *steps, int64_t images,
                             int64_t channels);

#endif
