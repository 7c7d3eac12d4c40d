/* The sums of scatter/runs.cl and scatter/apart.cl, for a list whose carries would take one level. A unit of
 * work is one scalar of a row. That of a run's first row adds the whole run, in the order of those kernels. */

#include "any_type/elements.cl"

/* As in scatter/runs.cl. */
#define FINAL_BATCH 16

/* The rows, of `width` scalars each. Without an `order` they stay in theirs, and each is a run of its own. */
struct list {
    long length, width;
    global const long *places, *order;
    bool by_row;
    global const uchar *rows;
    long offset;
    struct stored type;
};

INLINE long place_of(struct list list, long position)
{
    return list.places[list.by_row ? list.order[position] : position];
}

INLINE E term_at(struct list list, long position, long column)
{
    long row = list.order ? list.order[position] : position;
    return read_scalar(list.rows, list.offset + row * list.width + column, list.type);
}

/* The run from `position` on. The sums of all its chunks but the last are added first, in blocks. */
INLINE E sum_of_run(struct list list, long position, long place, long column, int chunk)
{
    E sum = term_at(list, position, column), total = 0, block = 0;
    long end = position + 1;
    while (list.order && end < list.length && place_of(list, end) == place)
        end++;
    const long last_chunk = (end - 1) & -chunk;
    for (int carries = 1; ++position < end;) {
        if ((position & (chunk - 1)) == 0) {
            block += sum;
#if INEXACT
            if (carries++ % FINAL_BATCH == 0 || position == last_chunk)
                FN(carry)(&total, &block);
#endif
            sum = position == last_chunk ? total + block : 0;
        }
        sum += term_at(list, position, column);
    }
    return sum;
}

/* Offsets and `width` count scalars, and places count elements of `parts` scalars. `chunk` is a power of two. */
kernel void add_runs(global uchar *result, long result_offset, struct stored result_type, long length, long width,
                     global const long *places, long place_offset, int by_row, global const long *order,
                     long order_offset, global const uchar *rows, long row_offset, struct stored row_type, int parts,
                     int chunk, SPREAD_PARAMETERS)
{
    const struct list list = {length, width, places + place_offset, order ? order + order_offset : order, by_row,
                              rows,   row_offset, row_type};
    FOR_UNITS(unit) {
        long position = unit / width, column = unit - position * width, place = place_of(list, position);
        if (place < 0 || (order && position > 0 && place_of(list, position - 1) == place))
            continue;
        long at = result_offset + place * parts + column;
        E sum = sum_of_run(list, position, place, column, chunk);
        write_scalar(result, at, result_type, read_scalar(result, at, result_type) + sum);
    }
}

kernel void clear_bytes(global uchar *result, SPREAD_PARAMETERS)
{
    FOR_UNITS(at)
        result[at] = 0;
}
