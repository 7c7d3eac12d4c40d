/* Scans in which each work-item walks its own lines, with no barrier: every scan on a CPU, and on a GPU those
 * along an axis that is not the last.
 *
 * The input is (outer, length, inner). A task is one chunk of the length, for STRIP neighbouring columns.
 * Rounding errors stay small because no accumulator takes many terms: BLOCK elements make a block, BLOCKS
 * blocks a stretch, and the routine allows a chunk of floats only a few stretches. */

#include "scan/combine.cl"

#define BLOCK 16
#define BLOCKS 32
#define SHORT_LINE 8

/* A generic program must be quick to build. */
#if GENERIC
#define UNROLLS 0
#else
#define UNROLLS (STRIP == 1)
#endif

#define EACH_COLUMN for (int column = 0; column < (STRIP == 1 ? 1 : columns); column++)

/* Where a task reads and writes next. */
struct walk {
    long from, to, inner;
    int columns;
};

/* Adds `count` rows to `block`, and writes each result on top of `before`. */
INLINE void walk_block(INPUT input, OUTPUT output, bool writes, struct walk *walk, int count, const T *before,
                       T *block KIND_PARAMETER)
{
    long from = walk->from, to = walk->to, inner = walk->inner;
    int columns = walk->columns;
    walk->from += count * inner;
    walk->to += count * inner;

    if (UNROLLS && count == BLOCK) {
        /* All the loads start before the first is needed. */
        T values[BLOCK];
#pragma unroll
        for (int i = 0; i < BLOCK; i++)
            values[i] = fetch(input, from + i * inner);
#pragma unroll
        for (int i = 0; i < BLOCK; i++) {
            *block = combine(*block, values[i]);
            if (writes)
                put(output, to + i * inner, combine(*before, *block));
        }
        return;
    }
    for (int i = 0; i < count; i++, from += inner, to += inner)
        EACH_COLUMN {
            block[column] = combine(block[column], fetch(input, from + column));
            if (writes)
                put(output, to + column, combine(before[column], block[column]));
        }
}

/* Adds `length` rows to `total`. */
INLINE void walk_chunk(INPUT input, OUTPUT output, bool writes, struct walk walk, long length,
                       T *total KIND_PARAMETER)
{
    int columns = walk.columns;
    while (length > 0) {
        T stretch[STRIP], before[STRIP], block[STRIP];
        EACH_COLUMN stretch[column] = identity();
        for (int i = 0; i < BLOCKS && length > 0; i++, length -= BLOCK) {
            EACH_COLUMN {
                before[column] = combine(total[column], stretch[column]);
                block[column] = identity();
            }
            walk_block(input, output, writes, &walk, min(length, (long)BLOCK), before, block KIND);
            EACH_COLUMN stretch[column] = combine(stretch[column], block[column]);
        }
        EACH_COLUMN total[column] = combine(total[column], stretch[column]);
    }
}

/* Runs this work-item's `batch` tasks. `totals` is (outer, chunks, inner): written if `writes` is false, and
 * otherwise the scan of what was written. */
INLINE void walk_tasks(INPUT input, long offset, OUTPUT output, bool writes, global T *totals, long outer,
                       long length, long inner, long chunk_length, long chunks, long batch,
                       int initial KIND_PARAMETER)
{
    long strips = (inner + STRIP - 1) / STRIP, task = get_global_id(0) * batch;
    long strip = task % strips, chunk = task / strips % chunks, row = task / strips / chunks;

    for (; batch > 0 && row < outer; batch--) {
        long start = chunk * chunk_length, left = strip * STRIP, slot = (row * chunks + chunk) * inner + left;
        int columns = min(inner - left, (long)STRIP);
        struct walk walk = {offset + (row * length + start) * inner + left,
                            (row * (length + initial) + initial + start) * inner + left, inner, columns};

        T total[STRIP];
        EACH_COLUMN total[column] = identity();
        if (writes && chunk > 0)
            EACH_COLUMN total[column] = totals[slot - inner + column];
        if (writes && chunk == 0 && initial)
            EACH_COLUMN put(output, walk.to - inner + column, initial_value());
        walk_chunk(input, output, writes, walk, min(chunk_length, length - start), total KIND);
        if (!writes)
            EACH_COLUMN totals[slot + column] = total[column];

        if (++strip == strips) {
            strip = 0;
            if (++chunk == chunks)
                chunk = 0, row++;
        }
    }
}

kernel void total_lines(INPUT restrict input, long offset, global T *totals, long outer, long length,
                        long inner, long chunk_length, long chunks, long batch KIND_PARAMETER)
{
    walk_tasks(input, offset, 0, false, totals, outer, length, inner, chunk_length, chunks, batch, 0 KIND);
}

kernel void scan_lines(INPUT restrict input, long offset, OUTPUT restrict output, global T *totals,
                       long outer, long length, long inner, long chunk_length, long chunks, long batch,
                       int initial KIND_PARAMETER)
{
    walk_tasks(input, offset, output, true, totals, outer, length, inner, chunk_length, chunks, batch,
               initial KIND);
}

#if GROUP > 1 && !GENERIC

/* One work-item for each line of a few elements, where finding a task would cost more than doing it. */
kernel void scan_short_lines(INPUT restrict input, long offset, OUTPUT restrict output, long outer,
                             int length, long inner, int initial)
{
    long row = get_global_id(0) / inner, column = get_global_id(0) - row * inner;
    if (row >= outer)
        return;
    long from = offset + row * length * inner + column, to = row * (length + initial) * inner + column;
    if (initial)
        put(output, to, initial_value());

    T values[SHORT_LINE], total = identity();
#pragma unroll
    for (int i = 0; i < SHORT_LINE; i++)
        values[i] = i < length ? fetch(input, from + i * inner) : identity();
#pragma unroll
    for (int i = 0; i < SHORT_LINE && i < length; i++) {
        total = combine(total, values[i]);
        put(output, to + (initial + i) * inner, total);
    }
}

#endif
