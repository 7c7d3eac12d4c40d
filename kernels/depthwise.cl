/* Convolutions in which each channel has one kernel of its own, and their weights' gradient.
 *
 * A *strip* is ROWS outputs below each other, in WIDTH channels. For one column of taps they read a column of
 * the input, which is loaded once and stays in registers. The host defines:
 *
 *     TAPS, STEP      the kernel's height, and the stride down
 *     CHANNELS_LAST   1 or 0, of the result. With 0, WIDTH is 1
 *     HALF            1 if the buffers hold a half type
 *     CORRELATES      1 for the weights' gradient */
#include "matmul/loaders.cl"

/* These two mirror lib/routines/depthwise.c. */
struct pictures {
    long offset, image_stride, channel_stride, row_stride, column_stride;
};

struct depthwise {
    struct pictures x, other; /* the weights, which are one image; or the result's gradient */
    struct divisor vectors, columns, bands, taps_across; /* a band is ROWS rows of the result */
    int height, width, rows, step_across, dilation_across, top, left;
    uint strips, strips_per_part; /* in one vector of channels */
    uint tasks, run;
    int unused;
};

#define REACH ((ROWS - 1) * STEP + TAPS)

#if HAS_FMA
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

/* Zeros unless it is `inside`. Only the load is conditional, so that a GPU has several under way at once. */
INLINE T read_if(bool inside, global const S *from)
{
#if ON_CPU
    return inside ? FN(load)(from, 0) : (T)0;
#else
    union { uint4 words; VECTOR(S) all; } stored = {(uint4)0};
    if (inside && sizeof stored.all == sizeof stored.words)
        stored.words = *(global const uint4 *)from;
    else if (inside)
        stored.all = *(global const VECTOR(S) *)from;
    return FN(decode)(stored.all);
#endif
}

struct strip {
    int image, channel, row, column;
};

INLINE long start_of(const struct pictures *x, int image, int channel, int row, int column)
{
    return x->offset + image * x->image_stride + channel * x->channel_stride + row * x->row_stride +
           column * x->column_stride;
}

/* What a strip reads through the column of taps `across`, with zeros outside the input. */
INLINE void read_column(T *inputs, global const S *x, const struct depthwise *d, struct strip strip, int across)
{
    const int top = strip.row * STEP - d->top;
    const int column = strip.column * d->step_across + across * d->dilation_across - d->left;
    const uint height = (uint)column < (uint)d->width ? d->height : 0;
    const long start = start_of(&d->x, strip.image, strip.channel, top, column);
    UNROLL for (int i = 0; i < REACH; i++)
        inputs[i] = read_if((uint)(top + i) < height, x + start + i * d->x.row_stride);
}

#if !CORRELATES

/* Neighbouring tasks write neighbouring results. */
INLINE struct strip strip_at(const struct depthwise *d, uint task)
{
    struct strip strip;
    if (CHANNELS_LAST)
        strip.channel = divide(&task, &d->vectors) * WIDTH;
    strip.column = divide(&task, &d->columns);
    strip.row = divide(&task, &d->bands) * ROWS;
    if (!CHANNELS_LAST)
        strip.channel = divide(&task, &d->vectors);
    strip.image = task;
    return strip;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
convolve(global const S *x, global const S *w, struct depthwise d, EPILOGUE_PARAMETERS)
{
    const uint first = get_global_id(0) * d.run;
    for (uint task = first; task < min(first + d.run, d.tasks); task++) {
        const struct strip strip = strip_at(&d, task);
        T sums[ROWS];
        UNROLL for (int row = 0; row < ROWS; row++)
            sums[row] = 0;
        _Pragma("unroll 1") for (int across = 0; across < d.taps_across.value; across++) {
            T inputs[REACH];
            read_column(inputs, x, &d, strip, across);
            UNROLL for (int tap = 0; tap < TAPS; tap++) {
                const T weight = read_if(true, w + start_of(&d.other, 0, strip.channel, tap, across));
                UNROLL for (int row = 0; row < ROWS; row++)
                    sums[row] = MULTIPLY_ADD(inputs[row * STEP + tap], weight, sums[row]);
            }
        }

        /* The sums move up a row each time, so that one copy of the epilogue serves them in registers. */
        const long channels = d.vectors.value * WIDTH, pitch = d.columns.value * (CHANNELS_LAST ? channels : 1);
        const long plane = CHANNELS_LAST ? strip.image : strip.image * channels + strip.channel;
        long index = (plane * d.rows + strip.row) * pitch + (CHANNELS_LAST ? strip.column * channels + strip.channel : strip.column);
        _Pragma("unroll 1") for (int left = min(ROWS, d.rows - strip.row); left > 0; left--, index += pitch) {
            EPILOGUE(index, sums[0]);
            UNROLL for (int below = 1; below < ROWS; below++)
                sums[below - 1] = sums[below];
        }
    }
}

#else

#if HALF
#define STORE_SUMS OF(f32, store_aligned)
#else
#define STORE_SUMS FN(store_aligned)
#endif

/* A task sums one column of taps over a part of the strips. `parts` is (parts, TAPS, taps across, channels). */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
correlate(global const S *x, global const S *y, struct depthwise d, global E *parts)
{
    const uint first = get_global_id(0) * d.run;
    for (uint task = first; task < min(first + d.run, d.tasks); task++) {
        uint part = task;
        const int channel = divide(&part, &d.vectors) * WIDTH, across = divide(&part, &d.taps_across);
        T sums[TAPS];
        UNROLL for (int tap = 0; tap < TAPS; tap++)
            sums[tap] = 0;
        for (uint number = part * d.strips_per_part; number < min((part + 1) * d.strips_per_part, d.strips); number++) {
            uint image = number;
            const int column = divide(&image, &d.columns), top = divide(&image, &d.bands) * ROWS;
            T inputs[REACH], seeds[ROWS];
            read_column(inputs, x, &d, (struct strip){image, channel, top, column}, across);
            UNROLL for (int row = 0; row < ROWS; row++)
                seeds[row] = read_if(top + row < d.rows, y + start_of(&d.other, image, channel, top + row, column));
            UNROLL for (int row = 0; row < ROWS; row++)
                if (top + row < d.rows)
                    UNROLL for (int tap = 0; tap < TAPS; tap++)
                        sums[tap] = MULTIPLY_ADD(inputs[row * STEP + tap], seeds[row], sums[tap]);
        }
        UNROLL for (int tap = 0; tap < TAPS; tap++)
            STORE_SUMS(parts, (((long)part * TAPS + tap) * d.taps_across.value + across) * d.vectors.value * WIDTH + channel, sums[tap]);
    }
}

#endif
