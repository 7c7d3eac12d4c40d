/* Transposed convolution, as ordinary convolutions of stride 1 that multiply no inserted zeros.
 *
 * Along an axis, tap j of input i adds to the position i * stride + j * dilation. Taps that are `period`
 * apart reach the same positions modulo the stride, and make up a phase. The phase whose first tap is t is an
 * ordinary convolution with its taps reversed, whose output o belongs at o * stride + t * dilation.
 *
 * Phases with equally many taps read the same windows, so they are channels of one convolution. The counts
 * differ by one at most, which makes two convolutions for each axis, whatever the stride. A gather then
 * interleaves the phases. */
#include "nn/convolution.h"

#include "base/numbers.h"
#include "ops/compose.h"

struct phases {
    int64_t divisor; /* the greatest common one of the stride and the dilation */
    int64_t period;
    int64_t count;
    int64_t first, outputs; /* those of each phase's outputs that the padding may leave */
};

struct transposition {
    clt_tensor *x, *w;
    const struct convolution *geometry;
};

/* Consecutive phases of one axis, each with this many taps. */
struct run {
    int64_t first, count, taps;
};

/* Euclid's algorithm. Also finds the `*factor` for which factor * b leaves the divisor, modulo a. */
static int64_t common_divisor(int64_t a, int64_t b, int64_t *factor)
{
    int64_t of_a = 0, of_b = 1;
    while (b) {
        int64_t rest = a % b, of_rest = of_a - a / b * of_b;
        a = b, of_a = of_b;
        b = rest, of_b = of_rest;
    }
    *factor = of_a;
    return a;
}

static struct phases phases_of(const struct window_axis *axis)
{
    int64_t unused, divisor = common_divisor(axis->stride, axis->dilation, &unused);
    int64_t period = axis->stride / divisor, count = smaller(period, axis->kernel);
    int64_t first = divide_up(larger(axis->before - (count - 1) * axis->dilation, 0), axis->stride);
    int64_t end = (axis->before + axis->outputs - 1) / axis->stride + 1;
    return (struct phases){divisor, period, count, first, larger(end - first, 1)};
}

/* The axes of the phases' results are those of the result, but with (group, phases..., channel) in place of
 * the channels. */
static int phase_axis(const struct transposition *t, int which)
{
    return channel_axis(t->x, t->geometry->channels_last) + 1 + which;
}

static clt_tensor *convolve_runs(clt_scope *s, const struct transposition *t, const struct run *runs)
{
    struct convolution geometry = *t->geometry;
    const struct axis *of_w = t->w->axes;
    int rank = geometry.rank, channel = channel_axis(t->x, geometry.channels_last);
    int64_t inputs = of_w[0].size / geometry.groups;

    /* The weights as (group, phases..., output, input, taps...), and then as a convolution takes them. */
    struct view view = {2 * rank + 3, t->w->offset, {{geometry.groups, inputs * of_w[0].stride}}};
    view.axes[rank + 1] = of_w[1];
    view.axes[rank + 2] = (struct axis){inputs, of_w[0].stride};
    clt_dims shape = {rank + 2, {geometry.groups * of_w[1].size, inputs}};
    for (int i = 0; i < rank; i++) {
        struct phases phases = phases_of(&geometry.axes[i]);
        int64_t stride = of_w[2 + i].stride, last = runs[i].taps - 1;
        view.offset += (runs[i].first + last * phases.period) * stride;
        view.axes[1 + i] = (struct axis){runs[i].count, stride};
        view.axes[rank + 3 + i] = (struct axis){runs[i].taps, last ? -phases.period * stride : 0};
        shape.at[0] *= runs[i].count;
        shape.at[2 + i] = runs[i].taps;

        struct window_axis *axis = &geometry.axes[i];
        int64_t dilation = axis->dilation / phases.divisor;
        *axis = (struct window_axis){.size = axis->size,
                                     .outputs = phases.outputs,
                                     .kernel = runs[i].taps,
                                     .stride = 1,
                                     .dilation = dilation,
                                     .before = last * dilation - phases.first};
    }
    clt_tensor *result = clt__convolve(s, t->x, clt_reshape(s, clt__view(s, t->w, &view), shape), &geometry);
    if (!result)
        return NULL;

    shape.count = 0;
    for (int axis = 0; axis < result->rank; axis++)
        for (int part = 0; part < (axis == channel ? rank + 2 : 1); part++)
            shape.at[shape.count++] = axis == channel ? view.axes[part].size : result->axes[axis].size;
    return clt_reshape(s, result, shape);
}

/* All phases of the axes from `which` on, with the given runs of the earlier ones. */
static clt_tensor *convolve_phases(clt_scope *s, const struct transposition *t, struct run *runs, int which)
{
    if (which == t->geometry->rank)
        return convolve_runs(s, t, runs);
    struct phases phases = phases_of(&t->geometry->axes[which]);
    int64_t kernel = t->geometry->axes[which].kernel;
    int64_t taps = kernel / phases.period, longer = kernel % phases.period;
    const struct run both[] = {{0, longer, taps + 1}, {longer, phases.count - longer, taps}};
    clt_tensor *parts[2] = {0};
    int count = 0;
    for (int i = 0; i < 2; i++) {
        runs[which] = both[i];
        if (both[i].count)
            parts[count++] = convolve_phases(s, t, runs, which + 1);
    }
    return count == 1 ? parts[0] : clt_concat(s, 2, parts, phase_axis(t, which));
}

/* For each position on an axis of the result, the offset of its element among the phases' results; or NOWHERE
 * if no tap reaches it. */
static clt_tensor *find_sources(clt_scope *s, const struct transposition *t, int which, int trailing,
                                int64_t output_stride, int64_t phase_stride)
{
    const struct window_axis *axis = &t->geometry->axes[which];
    struct phases phases = phases_of(&t->geometry->axes[which]);
    clt_tensor *stride = clt_int(s, axis->stride);
    clt_tensor *position = clt_add(s, clt__positions(s, axis->outputs, trailing), clt_int(s, axis->before));

    /* Solves phase * dilation = position, modulo the stride. */
    clt_tensor *phase = clt_remainder(s, position, stride);
    if (axis->dilation > 1) {
        int64_t factor;
        common_divisor(axis->stride, axis->dilation, &factor);
        phase = clt_remainder(s, clt_multiply(s, phase, clt_int(s, factor)), stride);
        phase = clt_floor_divide(s, phase, clt_int(s, phases.divisor));
    }
    clt_tensor *start = clt_subtract(s, position, clt_multiply(s, phase, clt_int(s, axis->dilation)));
    clt_tensor *output = clt_subtract(s, clt_floor_divide(s, start, stride), clt_int(s, phases.first));
    clt_tensor *offsets = clt_add(s, clt_multiply(s, output, clt_int(s, output_stride)),
                                  clt_multiply(s, phase, clt_int(s, phase_stride)));

    clt_tensor *reached = clt_less(s, phase, clt_int(s, phases.count));
    if (axis->dilation > 1) {
        clt_tensor *zero = clt_int(s, 0), *rest = clt_remainder(s, position, clt_int(s, phases.divisor));
        reached = clt_logical_and(s, reached, clt_equal(s, rest, zero));
        reached = clt_logical_and(s, reached, clt_greater_equal(s, output, zero));
    }
    return clt_where(s, reached, offsets, clt_int(s, NOWHERE));
}

/* The result, with its channels still as (group, channel). */
static clt_tensor *interleave(clt_scope *s, const struct transposition *t, clt_tensor *phases)
{
    const struct convolution *geometry = t->geometry;
    int rank = geometry->rank, group = channel_axis(t->x, geometry->channels_last);
    struct view view = {rank + 3, phases->offset, {phases->axes[0]}};
    view.axes[group] = phases->axes[group];
    view.axes[group + 1] = phases->axes[phase_axis(t, rank)];
    clt_tensor *offsets = NULL;
    for (int i = 0; i < rank; i++) {
        int axis = geometry->channels_last ? 1 + i : 3 + i;
        int source = geometry->channels_last ? axis : axis + rank;
        view.axes[axis] = (struct axis){geometry->axes[i].outputs, 0};
        offsets = add_offsets(s, offsets,
                              find_sources(s, t, i, view.rank - 1 - axis, phases->axes[source].stride,
                                           phases->axes[phase_axis(t, i)].stride));
    }
    return clt__gather(s, phases, &view, offsets);
}

clt_tensor *clt__convolve_transposed(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                     const struct convolution *geometry)
{
    if (!x || !w)
        return NULL;
    struct transposition t = {.x = x, .w = w, .geometry = geometry};
    bool has_strides = false;
    for (int i = 0; i < geometry->rank; i++)
        has_strides |= geometry->axes[i].stride > 1;
    struct run runs[MOST_SPATIAL_AXES] = {0};
    clt_tensor *result = convolve_phases(s, &t, runs, 0);
    if (result && has_strides)
        result = interleave(s, &t, result);
    return clt_reshape(s, result, clt__result_shape(x, geometry->groups * w->axes[1].size, geometry));
}
