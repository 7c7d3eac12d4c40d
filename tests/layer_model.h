/* Convolution and pooling as plain loops over doubles, and random cases to compare with them. */
#ifndef CLT_TESTS_LAYER_MODEL_H
#define CLT_TESTS_LAYER_MODEL_H

#include "harness.h"

enum layer {
    CONV,
    CONV_TRANSPOSE,
    MAX_POOL,
    AVG_POOL
};

/* A stride or a dilation of 0 stands for 1. */
struct layer_axis {
    int64_t size, kernel, stride, dilation, before, after, output_padding;
};

struct layer_case {
    enum layer layer;
    clt_dtype dtype;
    int rank;
    struct layer_axis axes[3];
    int64_t batch, groups;
    int64_t inputs, outputs; /* channels in each group. Pooling has one of each */
    bool channels_last, has_bias, ceil_mode, exclude_padding;
    bool scrambled;  /* the operands are views whose strides are in reverse order */
    bool pulls_back; /* the gradients are checked too */
    uint64_t seed;
};

/* Each has at least one output. */
struct layer_case random_layer_case(enum layer layer, clt_dtype dtype, uint64_t seed);

/* Runs the layer on small integers, so that only the last rounding of a result is inexact. */
#define ASSERT_LAYER(s, ...) assert_layer(HERE, s, __VA_ARGS__)
void assert_layer(struct place place, clt_scope *s, struct layer_case c);

#endif
