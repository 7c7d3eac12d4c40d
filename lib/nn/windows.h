/* What the layers share: the two layouts, checking a geometry, and the windows that it describes. */
#ifndef CLT_NN_WINDOWS_H
#define CLT_NN_WINDOWS_H

#include "nn/dense.h"

#define MOST_SPATIAL_AXES 3

/* For sizes of windows, strides, dilations and paddings, so that the product of two cannot overflow. */
#define LARGEST_STEP INT32_MAX

static inline int channel_axis(const clt_tensor *x, bool channels_last)
{
    return channels_last ? x->rank - 1 : 1;
}

static inline int spatial_axis(int which, bool channels_last)
{
    return which + (channels_last ? 1 : 2);
}

/* How many positions lie between a window's first tap and its last, with both. */
static inline int64_t span_of(const struct window_axis *axis)
{
    return (axis->kernel - 1) * axis->dilation + 1;
}

/* The caller's lists, as <cltensor/layers.h> describes them. */
struct window_lists {
    const clt_dims *stride, *dilation, *padding, *padding_after;
};

/* Whether `x` has a batch, channels and 1 to 3 spatial axes. */
bool clt__check_spatial_rank(clt_scope *s, const clt_tensor *x);

/* The same, and whether each of those has 1 to LARGEST_STEP positions. */
bool clt__check_resizable(clt_scope *s, const clt_tensor *x, bool channels_last);

/* Sets one of `values` for each of `rank` axes, from a list whose entries are `least` to LARGEST_STEP. An
 * empty list leaves them as they are. */
bool clt__read_list(clt_scope *s, const clt_dims *list, const char *name, int rank, int64_t least,
                    int64_t *values);

/* Fills in the axes of a geometry that has its layout, all but their outputs. `x` has a spatial rank, and
 * `kernel` a size for each of those axes. `after` gets the padding after each. */
bool clt__read_geometry(clt_scope *s, const clt_tensor *x, const int64_t *kernel, struct window_lists lists,
                        struct convolution *geometry, int64_t *after);

/* Sets the outputs to the windows that fit the padded axes. Fails if an axis has none. */
bool clt__count_windows(clt_scope *s, struct convolution *geometry, const int64_t *after, bool ceil_mode);

/* The shape of `x`, with these channels and the geometry's outputs. */
clt_dims clt__result_shape(const clt_tensor *x, int64_t channels, const struct convolution *geometry);

/* The windows of `x`, which is not empty, with `fill` outside it. The spatial axes count the outputs, and a
 * new last axis for each runs over the taps. This is a view, of `x` or of pending padding. */
clt_tensor *clt__windows(clt_scope *s, clt_tensor *x, const struct convolution *geometry, double fill);

/* Reduces the taps of such windows, or of what is computed from them. */
clt_tensor *clt__reduce_taps(clt_scope *s, enum operation op, clt_tensor *windows, int rank);

/* A row-major copy with an axis in another place. It is made in memory, where a plain one would be fused
 * away. */
clt_tensor *clt__move_axis(clt_scope *s, clt_tensor *x, int from, int to);

/* Whether a tensor, which messages call `name`, is NULL or has one element for each of the channels. */
bool clt__check_per_channel(clt_scope *s, clt_tensor *vector, const char *name, int64_t channels);

/* Such a vector, shaped to broadcast along the channels of `x`. */
clt_tensor *clt__along_channels(clt_scope *s, clt_tensor *vector, const clt_tensor *x, bool channels_last);

#endif
