/* A tile of a scan along the last axis. A group moves it between global and local memory with coalesced
 * accesses, at any alignment, and in between each work-item owns ITEMS consecutive elements. ITEMS is odd, so
 * that neighbouring work-items use different banks. */

#include "group/group.cl"
#include "scan/combine.cl"

#define TILE (GROUP * ITEMS)

/* Fills the tile with `count` elements and then the identity. Ends with a barrier. The pointer moves to a
 * work-item's first element, so that the others are constant offsets, not registers. */
INLINE void load_tile(local T *tile, INPUT input, long from, uint count KIND_PARAMETER)
{
    int item = get_local_id(0), left = count - item;
    input += (from + item) * INPUT_STEP;
    T values[ITEMS];
    UNROLLED for (int i = 0; i < ITEMS; i++)
        values[i] = i * GROUP < left ? fetch(input, i * GROUP) : identity();
    UNROLLED for (int i = 0; i < ITEMS; i++)
        tile[item + i * GROUP] = values[i];
    sync_group();
}

/* Part `index` of one of the rows that take `tiles` tiles each. It is `number` among all. */
struct part {
    uint number, index, count;
    long from, to;
};

INLINE struct part part_at(uint number, long length, uint tiles, int initial)
{
    uint row = number / tiles, index = number % tiles;
    long start = (long)index * TILE, from = row * length + start;
    return (struct part){number, index, min(length - start, (long)TILE), from, from + (row + 1L) * initial};
}

/* Writes the tile on top of `carry`. */
INLINE void store_part(OUTPUT output, const local T *tile, struct part part, T carry, int initial KIND_PARAMETER)
{
    int item = get_local_id(0), left = part.count - item;
    if (initial && part.index == 0 && item == 0)
        put(output, part.to - 1, initial_value());
    output += (part.to + item) * OUTPUT_STEP;
    IN_FOURS for (int at = 0; at < left; at += GROUP)
        put(output, at, combine(carry, tile[item + at]));
}
