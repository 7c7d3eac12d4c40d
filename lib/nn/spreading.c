/* The transpose of pooling, as a generated reduction. Each input collects from the windows that it lies in,
 * so nothing is scattered. */
#include "nn/spreading.h"

#include "base/numbers.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"

/* An axis of the input as `blocks` of `phases` positions each. The positions of block q can lie in the
 * windows q + first, q + first + step and so on, `count` of them. Which tap of those a position is depends
 * only on its phase. */
struct cover {
    int64_t blocks, phases, first, step, count;
};

static struct cover cover_of(const struct window_axis *axis)
{
    struct cover cover = {.blocks = divide_up(axis->size, axis->stride),
                          .phases = smaller(axis->stride, axis->size),
                          .first = -((span_of(axis) - 1 - axis->before) / axis->stride),
                          .step = axis->stride == 1 ? axis->dilation : 1};
    cover.count = ((cover.phases - 1 + axis->before) / axis->stride - cover.first) / cover.step + 1;

    /* Where the windows are long and few, it is less work to try them all. */
    return cover.count > axis->outputs ? (struct cover){1, axis->size, 0, 1, axis->outputs} : cover;
}

/* Whether each position is a tap of each of those windows. */
static bool always_hits(const struct window_axis *axis, const struct cover *cover)
{
    int64_t last = cover->first + (cover->count - 1) * cover->step;
    return axis->before - last * axis->stride >= 0 &&
           axis->before + cover->phases - 1 - cover->first * axis->stride < span_of(axis) &&
           (axis->dilation == 1 || (cover->step == axis->dilation && cover->phases == 1));
}

static int64_t count_taps(const struct convolution *geometry)
{
    int64_t taps = 1;
    for (int i = 0; i < geometry->rank; i++)
        if (__builtin_mul_overflow(taps, geometry->axes[i].kernel, &taps))
            return INT64_MAX;
    return taps;
}

clt_dtype clt__tap_type(const struct convolution *geometry)
{
    int64_t taps = count_taps(geometry);
    return taps <= UINT8_MAX ? CLT_U8 : taps <= INT32_MAX ? CLT_I32 : CLT_I64;
}

/* The windows of each block, with an axis of size 1 for the phases after each axis of blocks. */
static clt_tensor *windows_of_blocks(clt_scope *s, clt_tensor *y, const struct convolution *blocks)
{
    clt_dims phases = {.count = blocks->rank};
    for (int i = 0; i < blocks->rank; i++)
        phases.at[i] = spatial_axis(2 * i, blocks->channels_last) + 1;
    return clt_expand_dims(s, clt__windows(s, y, blocks, 0), phases);
}

/* For each phase and each of its block's windows: which tap it is, and whether it is any. `hits` stays NULL
 * if all are. */
struct taps {
    clt_tensor *numbers, *hits;
};

static void add_axis(clt_scope *s, struct taps *taps, const struct convolution *geometry, int which)
{
    const struct window_axis *axis = &geometry->axes[which];
    struct cover cover = cover_of(axis);
    int later = geometry->rank - 1 - which;
    clt_tensor *phases =
        clt__positions(s, cover.phases, 2 * later + geometry->channels_last + geometry->rank);
    clt_tensor *starts =
        clt_multiply(s, clt__positions(s, cover.count, later), clt_int(s, cover.step * axis->stride));
    clt_tensor *offsets =
        clt_add(s, clt_subtract(s, phases, starts), clt_int(s, axis->before - cover.first * axis->stride));
    clt_tensor *dilation = clt_int(s, axis->dilation), *zero = clt_int(s, 0);
    clt_tensor *own = axis->dilation > 1 ? clt_floor_divide(s, offsets, dilation) : offsets;
    taps->numbers = which ? clt_add(s, clt_multiply(s, taps->numbers, clt_int(s, axis->kernel)), own) : own;
    if (always_hits(axis, &cover))
        return;
    clt_tensor *hits =
        clt_logical_and(s, clt_greater_equal(s, own, zero), clt_less(s, own, clt_int(s, axis->kernel)));
    if (axis->dilation > 1)
        hits = clt_logical_and(s, hits, clt_equal(s, clt_multiply(s, own, dilation), offsets));
    taps->hits = taps->hits ? clt_logical_and(s, taps->hits, hits) : hits;
}

clt_tensor *clt__spread_windows(clt_scope *s, clt_tensor *y, clt_tensor *chosen,
                                const struct convolution *geometry)
{
    if (clt_error(s))
        return NULL;
    struct convolution blocks = *geometry;
    struct taps taps = {0};
    bool overlap = false;
    clt_dims shape = clt_shape_of(y), split = shape;
    for (int i = 0; i < geometry->rank; i++) {
        struct cover cover = cover_of(&geometry->axes[i]);
        blocks.axes[i] = (struct window_axis){
            geometry->axes[i].outputs, cover.blocks, cover.count, 1, cover.step, -cover.first};
        add_axis(s, &taps, geometry, i);
        int axis = spatial_axis(2 * i, geometry->channels_last);
        shape.at[axis - i] = cover.blocks * cover.phases;
        split.at[axis] = cover.blocks;
        split.at[axis + 1] = cover.phases;
        overlap |= cover.count > 1;
    }
    split.count += geometry->rank;
    if (geometry->channels_last)
        split.at[split.count - 1] = shape.at[shape.count - 1];

    clt_tensor *counts = taps.hits;
    if (chosen) {
        clt_tensor *numbers = taps.hits
                                  ? clt_where(s, taps.hits, taps.numbers, clt_int(s, count_taps(geometry)))
                                  : taps.numbers;
        counts = clt_equal(s, windows_of_blocks(s, chosen, &blocks), clt__convert(s, numbers, chosen->dtype));
    }
    clt_tensor *windows = windows_of_blocks(s, y, &blocks);
    if (counts)
        windows = clt_where(s, counts, windows, clt_int(s, 0));
    clt_tensor *sums =
        clt__convert(s, clt__reduce_taps(s, OP_SUM, clt__widen(s, windows), geometry->rank), y->dtype);
    /* Left pending, these might meet a reader that cannot fuse through the reshape below. That would store
     * the terms rather than their sums. */
    if (overlap)
        clt_eval(s, sums);
    clt_tensor *result = clt_reshape(s, clt__broadcast(s, sums, split), shape);
    for (int i = 0; i < geometry->rank; i++)
        result = clt_slice(s, result, spatial_axis(i, geometry->channels_last), 0, geometry->axes[i].size, 1);
    return result;
}
