/* Convolutions with one input channel in each of several groups. Nothing that they load is shared as in a
 * matrix product. So they are generated reductions, or for the common kernels a routine of their own. */
#include <string.h>

#include "nn/convolution.h"
#include "ops/compose.h"
#include "routines/depthwise.h"

/* With up to this many products, a reduction on generic kernels ends before the routine's program is built.
 * As for dense ones, a `matmul` setting chooses regardless of the size. */
#define MOST_REDUCED (1 << 20)

/* ---- As a reduction */

/* With the channels last, the lanes of a vector are channels, and in PyTorch's order each would load its
 * weight apart. */
static clt_tensor *with_adjacent_channels(clt_scope *s, clt_tensor *w)
{
    return w->axes[0].stride == 1 ? w
                                  : clt_moveaxis(s, clt__move_axis(s, w, 0, -1), CLT_DIMS(-1), CLT_DIMS(0));
}

static clt_tensor *reduce_windows(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                  const struct convolution *geometry)
{
    int channel = channel_axis(x, geometry->channels_last);
    int64_t multiplier = w->axes[0].size / geometry->groups;
    clt_tensor *windows = clt_expand_dims(s, clt__windows(s, x, geometry, 0), CLT_DIMS(channel + 1));

    /* The kernels line up with the windows' last axes, from the channels on. */
    clt_dims shape = CLT_DIMS(geometry->groups, multiplier);
    for (int i = 0; !geometry->channels_last && i < geometry->rank; i++)
        shape.at[shape.count++] = 1;
    for (int i = 0; i < geometry->rank; i++)
        shape.at[shape.count++] = geometry->axes[i].kernel;

    clt_dtype wide = clt__dtypes[x->dtype].computed;
    clt_tensor *kernels = clt_reshape(s, geometry->channels_last ? with_adjacent_channels(s, w) : w, shape);
    clt_tensor *products = clt_multiply(s, clt__convert(s, windows, wide), clt__convert(s, kernels, wide));
    clt_tensor *sums = clt__convert(s, clt__reduce_taps(s, OP_SUM, products, geometry->rank), x->dtype);
    return clt_reshape(s, sums, clt__result_shape(x, w->axes[0].size, geometry));
}

/* ---- As a routine */

/* A single axis runs down the rows. */
static struct depthwise_steps steps_of(const struct convolution *geometry)
{
    return (struct depthwise_steps){steps_along(geometry, 0), steps_along(geometry, 1),
                                    geometry->channels_last};
}

static bool suits_routine(clt_scope *s, const clt_tensor *x, int64_t outputs,
                          const struct convolution *geometry)
{
    const struct window_axis *down = &geometry->axes[0];
    if (!has_kind(x->dtype, KIND_FLOAT) || outputs != geometry->groups || geometry->rank > 2 ||
        down->kernel > TALLEST_DEPTHWISE || down->stride > LONGEST_DEPTHWISE_STEP ||
        (down->dilation > 1 && down->kernel > 1) || !clt__is_within_reach(x, geometry))
        return false;
    struct depthwise_steps steps = steps_of(geometry);
    double lines = (double)x->axes[0].size * (double)outputs * steps.across.outputs * steps.across.kernel;
    const char *named = clt__settings(s)->matmul;
    double products = lines * steps.down.outputs * steps.down.kernel;
    return lines * steps.down.outputs < INT32_MAX &&
           (named ? strcmp(named, "reduction") != 0 : products > MOST_REDUCED);
}

/* As (images, height, width, channels). */
static clt_tensor *as_pictures(clt_scope *s, clt_tensor *x, bool channels_last)
{
    x = channels_last ? x : clt_moveaxis(s, x, CLT_DIMS(1), CLT_DIMS(-1));
    return x && x->rank == 3 ? clt_expand_dims(s, x, CLT_DIMS(2)) : x;
}

/* A CPU's lanes are channels in either layout, so there the channels may have to be moved back. */
static clt_tensor *run_routine(clt_scope *s, clt_tensor *x, clt_tensor *w, const struct convolution *geometry)
{
    struct depthwise_steps steps = steps_of(geometry);
    clt_dims shape = clt__result_shape(x, geometry->groups, geometry);
    bool moves = !steps.channels_last && !clt__target(s)->gpu_schedule && geometry->groups % 4 == 0;
    if (moves) {
        steps.channels_last = true;
        for (int i = 1; i < shape.count; i++)
            shape.at[i] = i + 1 < shape.count ? shape.at[i + 1] : geometry->groups;
    }
    clt_tensor *operands[] = {as_pictures(s, x, geometry->channels_last),
                              as_pictures(s, clt_swapaxes(s, w, 0, 1), false)};
    clt_tensor *y =
        clt__routine(s, &clt__depthwise_routine, x->dtype, shape, 2, operands, &steps, sizeof steps);
    return moves ? clt__move_axis(s, y, -1, 1) : y;
}

static clt_tensor *correlate_in_parts(clt_scope *s, clt_tensor *x, clt_tensor *y,
                                      const struct convolution *geometry)
{
    struct depthwise_steps steps = steps_of(geometry);
    clt_dims shape =
        CLT_DIMS(clt__depthwise_parts(clt__target(s), &steps, x->axes[0].size, geometry->groups));
    for (int i = 0; i < geometry->rank; i++)
        shape.at[shape.count++] = geometry->axes[i].kernel;
    shape.at[shape.count++] = geometry->groups;
    clt_tensor *operands[] = {as_pictures(s, x, steps.channels_last), as_pictures(s, y, steps.channels_last)};
    clt_tensor *parts = clt__routine(s, &clt__depthwise_correlation_routine, clt__dtypes[x->dtype].computed,
                                     shape, 2, operands, &steps, sizeof steps);
    clt_tensor *sums = clt__convert(s, clt__reduce(s, OP_SUM, parts, 1, true), x->dtype);
    return clt_moveaxis(s, sums, CLT_DIMS(-1), CLT_DIMS(0));
}

/* ---- Choosing */

static bool is_depthwise(const clt_tensor *x, const struct convolution *geometry)
{
    return geometry->groups > 1 && x->axes[channel_axis(x, geometry->channels_last)].size == geometry->groups;
}

clt_tensor *clt__convolve(clt_scope *s, clt_tensor *x, clt_tensor *w, const struct convolution *geometry)
{
    if (!x || !w)
        return NULL;
    if (!is_depthwise(x, geometry))
        return clt__convolve_dense(s, x, w, geometry);
    return (suits_routine(s, x, w->axes[0].size, geometry) ? run_routine : reduce_windows)(s, x, w, geometry);
}

clt_tensor *clt__correlate(clt_scope *s, clt_tensor *x, clt_tensor *y, const struct convolution *geometry)
{
    int64_t outputs = y->axes[channel_axis(y, geometry->channels_last)].size;
    bool has_routine = is_depthwise(x, geometry) && suits_routine(s, x, outputs, geometry);
    return (has_routine ? correlate_in_parts : clt__correlate_dense)(s, x, y, geometry);
}
