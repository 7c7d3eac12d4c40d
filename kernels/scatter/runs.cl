/* Sums of the rows of a (length, width) matrix whose places are equal, and lie side by side in a list.
 *
 * A work-item takes CHUNK rows, in WIDTH columns. A run that goes on into the next chunk is *open*. The open
 * runs are summed first, and carried to a smaller problem of the same kind, so one long run is summed as a tree.
 * Its total *arrives* at the chunk where it ends. Then one kernel sums the rest, and alone writes the result. */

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

#if WIDENS
#define RESULT SUM
#define LOAD_RESULT LOAD_SUMS
#define STORE_RESULT STORE_SUMS
#else
#define RESULT S
#define LOAD_RESULT FN(load_wherever)
#define STORE_RESULT FN(store_wherever)
#endif

struct list {
    long length, width;
    global const long *places; /* negative for a row that is left out */
    bool by_row;               /* they are listed as the rows are */
    global const long *order;
    global const S *rows;
    long offset;
};

#define LIST_PARAMETERS                                                                                         \
    long length, long width, global const long *places, long place_offset, int by_row, global const long *order, \
        long order_offset, global const S *rows, long row_offset
#define LIST ((struct list){length, width, places + place_offset, by_row, order + order_offset, rows, row_offset})

struct seat {
    long chunk, first, column;
};

INLINE struct seat seat_of_item(long width)
{
    long vectors = width / WIDTH, chunk = get_global_id(0) / vectors;
    return (struct seat){chunk, chunk * CHUNK, (get_global_id(0) - chunk * vectors) * WIDTH};
}

/* -1 beyond the end. */
INLINE long place_of(struct list list, long position)
{
    long within = min(position, list.length - 1), place = list.places[list.by_row ? list.order[within] : within];
    return position == within ? place : -1;
}

INLINE T row_at(struct list list, long position, long column)
{
    return FN(load_wherever)(list.rows, list.offset + list.order[position] * list.width + column);
}

/* The place of a run that goes on from the row before `position`, or -1. */
INLINE long place_across(struct list list, long position)
{
    long before = place_of(list, max(position - 1, 0L)), place = place_of(list, position);
    return position > 0 && place >= 0 && place == before ? place : -1;
}

/* The last chunk that starts with the place, as `chunk` does. */
INLINE long last_chunk_of(struct list list, long place, long chunk)
{
    long step = 1;
    for (; place_of(list, (chunk + step) * CHUNK) == place; step *= 2)
        chunk += step;
    for (step /= 2; step; step /= 2)
        chunk += place_of(list, (chunk + step) * CHUNK) == place ? step : 0;
    return chunk;
}

/* The place of a carry is where in `arriving` it belongs. */
KERNEL carry_rows(LIST_PARAMETERS, global SUM *arriving, global long *carried_places, global SUM *carried_sums)
{
    struct seat seat = seat_of_item(width);
    if (seat.first >= length)
        return;
    const T zero = FN(zero)();
    T sum = zero;
    long end = seat.first + CHUNK, open = place_across(LIST, end), start = seat.first;
    if (open >= 0) {
        if (place_of(LIST, start) != open) {
            for (int step = CHUNK / 2; step; step /= 2)
                start += place_of(LIST, start + step) != open ? step : 0;
            start++;
        }
        for (; start < end; start += BATCH) {
            T terms[BATCH];
            UNROLLED for (int i = 0; i < BATCH; i++)
                terms[i] = start + i < end ? row_at(LIST, start + i, seat.column) : zero;
            UNROLLED for (int i = 0; i < BATCH; i++)
                sum = FN(add)(sum, terms[i]);
        }
    }
    STORE_SUMS(arriving, seat.chunk * width + seat.column, zero);
    STORE_SUMS(carried_sums, seat.chunk * width + seat.column, sum);
    if (seat.column == 0)
        carried_places[seat.chunk] = open < 0 ? -1 : last_chunk_of(LIST, open, seat.chunk + 1) * width;
}

/* At each level a run ends in just one chunk, which is therefore alone in adding to its place. */
KERNEL sum_carries(global SUM *sums, long length, long width, global long *carried_places,
                   global SUM *carried_sums, global const long *places, global const SUM *carried)
{
    struct seat seat = seat_of_item(width);
    if (seat.first >= length)
        return;
    const T zero = FN(zero)();
    T sum = zero;
    long next = places[seat.first];
    bool ended = true;
    for (long row = seat.first; row < min(seat.first + CHUNK, length); row++) {
        long place = next;
        next = row + 1 < length ? places[row + 1] : -1;
        sum = FN(add)(ended ? zero : sum, LOAD_SUMS(carried, row * width + seat.column));
        ended = place != next;
        if (ended && place >= 0)
            STORE_SUMS(sums, place + seat.column, FN(add)(LOAD_SUMS(sums, place + seat.column), sum));
    }
    STORE_SUMS(carried_sums, seat.chunk * width + seat.column, sum);
    if (seat.column == 0)
        carried_places[seat.chunk] = ended ? -1 : next;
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

    const T zero = FN(zero)();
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

/* Each group takes `run` scalars. */
KERNEL clear_result(global RESULT *result, long count, long run)
{
    long end = min((long)(get_group_id(0) + 1) * run, count);
    IN_FOURS for (long at = get_group_id(0) * run + get_local_id(0); at < end; at += GROUP)
        result[at] = 0;
}

KERNEL sum_rows(LIST_PARAMETERS, global const SUM *arriving, global RESULT *result, long result_offset, int updates)
{
    struct seat seat = seat_of_item(width);
    if (seat.first >= length)
        return;
    const T zero = FN(zero)();
    long open = place_across(LIST, seat.first + CHUNK), column = result_offset + seat.column, at[BATCH + 1];
    at[BATCH] = place_of(LIST, seat.first);
    if (open >= 0 && open == at[BATCH])
        return;
    bool ended = place_across(LIST, seat.first) < 0;
    T sum = ended ? zero : LOAD_SUMS(arriving, seat.chunk * width + seat.column);
    for (long top = seat.first; top < min(seat.first + CHUNK, length); top += BATCH) {
        T terms[BATCH], bases[BATCH];
        at[0] = at[BATCH];
        UNROLLED for (int i = 0; i < BATCH; i++)
            at[i + 1] = place_of(LIST, top + i + 1);
        UNROLLED for (int i = 0; i < BATCH; i++) {
            terms[i] = at[i] >= 0 && at[i] != open ? row_at(LIST, top + i, seat.column) : zero;
            bases[i] = updates && at[i] >= 0 && at[i] != at[i + 1] ? LOAD_RESULT(result, at[i] + column) : zero;
        }
        UNROLLED for (int i = 0; i < BATCH; i++) {
            sum = ended ? terms[i] : FN(add)(sum, terms[i]);
            ended = at[i] != at[i + 1];
            if (ended && at[i] >= 0)
                STORE_RESULT(result, at[i] + column, FN(add)(bases[i], sum));
        }
    }
}
