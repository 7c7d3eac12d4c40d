/* Sums of the rows of a (length, width) matrix whose places are equal, and lie side by side in a list.
 *
 * A work-item adds up the runs of equal places among CHUNK rows, in WIDTH columns. The run that goes on into
 * the next chunk is carried to a smaller problem of the same kind, so one long run is summed as a tree. At
 * each level a run ends in just one chunk, which is therefore alone in writing its place. */

#include "group/group.cl"

#define BATCH (WIDTH > 1 ? 4 : 8)

#define FINAL_BATCH 16

#if HALF
#define SUM float
#define LOAD_SUMS OF(f32, load_wherever)
#define STORE_SUMS OF(f32, store_wherever)
#else
#define SUM S
#define LOAD_SUMS FN(load_wherever)
#define STORE_SUMS FN(store_wherever)
#endif

#if WIDTH > 1
#define ZERO 0
#else
#define ZERO {0} /* which may be a complex number */
#endif

struct level {
    global SUM *sums;
    long length, width;
    global long *carried_places;
    global SUM *carried_sums;
};

struct source {
    global const long *places; /* in `sums`, or negative */
    global const SUM *base;    /* what the sums are added to, or NULL */

    /* The first level takes the caller's rows in the given order, and their places too if `by_row`. */
    bool first, by_row;
    global const long *order;
    global const S *rows;
    long offset;
    global const SUM *carried;
};

INLINE long place_of(struct source source, long position)
{
    return source.places[source.by_row ? source.order[position] : position];
}

INLINE void sum_chunk(struct level level, struct source source)
{
    long vectors = level.width / WIDTH, chunk = get_global_id(0) / vectors;
    long column = (get_global_id(0) - chunk * vectors) * WIDTH, last = level.length - 1;
    if (chunk * CHUNK > last)
        return;

    const T zero = ZERO;
    T sum = zero;
    long places[BATCH + 1];
    places[BATCH] = place_of(source, chunk * CHUNK);
    bool ended = true;
    for (long top = chunk * CHUNK; top < (chunk + 1) * CHUNK && top <= last; top += BATCH) {
        T terms[BATCH], bases[BATCH];
        places[0] = places[BATCH];
        UNROLLED for (int i = 0; i < BATCH; i++) {
            long row = min(top + i, last), next = place_of(source, min(row + 1, last));
            long at = (source.first ? source.order[row] : row) * level.width + column;
            terms[i] = source.first ? FN(load_wherever)(source.rows, source.offset + at)
                                    : LOAD_SUMS(source.carried, at);
            places[i + 1] = row < last ? next : -1;
        }
        UNROLLED for (int i = 0; i < BATCH; i++)
            bases[i] = source.base && places[i] >= 0 && places[i] != places[i + 1]
                           ? LOAD_SUMS(source.base, places[i] + column) : zero;
        UNROLLED for (int i = 0; i < BATCH; i++) {
            sum = ended ? terms[i] : FN(add)(sum, terms[i]);
            ended = places[i] != places[i + 1];
            if (ended && places[i] >= 0)
                STORE_SUMS(level.sums, places[i] + column, FN(add)(bases[i], sum));
        }
    }
    STORE_SUMS(level.carried_sums, chunk * level.width + column, sum);
    if (column == 0)
        level.carried_places[chunk] = ended ? -1 : places[BATCH];
}

/* `base_offset` counts scalars. */
KERNEL sum_rows(global SUM *sums, long length, long width, global long *carried_places, global SUM *carried_sums,
                global const long *places, long place_offset, int by_row, global const long *order,
                long order_offset, global const S *rows, long row_offset, global const SUM *base, long base_offset)
{
    sum_chunk((struct level){sums, length, width, carried_places, carried_sums},
              (struct source){places + place_offset, base ? base + base_offset : 0, true, by_row,
                              order + order_offset, rows, row_offset, 0});
}

KERNEL sum_carries(global SUM *sums, long length, long width, global long *carried_places,
                   global SUM *carried_sums, global const long *places, global const SUM *carried)
{
    sum_chunk((struct level){sums, length, width, carried_places, carried_sums},
              (struct source){places, sums, false, false, 0, 0, 0, carried});
}

/* The last level, where the carries are too few to be worth more launches. The first of each run takes all
 * of it, in blocks. */
KERNEL finish_carries(global SUM *sums, long length, long width, global const long *places,
                      global const SUM *carried)
{
    long vectors = width / WIDTH, first = get_global_id(0) / vectors;
    long column = (get_global_id(0) - first * vectors) * WIDTH, place = first < length ? places[first] : -1;
    if (place < 0 || (first > 0 && places[first - 1] == place))
        return;
    /* A run of one, which is the usual case, takes no search for its end. */
    long count = 1;
    if (first + 1 < length && places[first + 1] == place)
        for (long step = 1L << (63 - clz(length)); step; step /= 2)
            count += first + count + step <= length && places[first + count + step - 1] == place ? step : 0;

    const T zero = ZERO;
    T total = zero, block = zero;
    for (long top = 0; top < count; top += FINAL_BATCH) {
        T terms[FINAL_BATCH];
        UNROLLED for (int i = 0; i < FINAL_BATCH; i++)
            terms[i] = top + i < count ? LOAD_SUMS(carried, (first + top + i) * width + column) : zero;
        UNROLLED for (int i = 0; i < FINAL_BATCH; i++)
            block = FN(add)(block, terms[i]);
#if INEXACT
        FN(carry)(&total, &block);
#endif
    }
    STORE_SUMS(sums, place + column, FN(add)(LOAD_SUMS(sums, place + column), FN(add)(total, block)));
}

/* The sums start as the base, or as zeros. Each group takes `run` scalars. */
KERNEL start_sums(global SUM *restrict sums, long count, long run, global const SUM *restrict base,
                  long base_offset)
{
    long end = min((long)(get_group_id(0) + 1) * run, count);
    IN_FOURS for (long at = get_group_id(0) * run + get_local_id(0); at < end; at += GROUP)
        sums[at] = base ? base[base_offset + at] : 0;
}
