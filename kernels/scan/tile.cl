/* A tile of a scan along the last axis. A group moves it between global and local memory with coalesced
 * accesses, at any alignment, and in between each work-item owns ITEMS consecutive elements. ITEMS is odd, so
 * that neighbouring work-items use different banks. */

#include "group/group.cl"
#include "scan/combine.cl"

#define TILE (GROUP * ITEMS)

/* Fills the tile with `count` elements and then the identity. Ends with a barrier. */
INLINE void load_tile(local T *tile, INPUT input, long from, uint count)
{
    uint item = get_local_id(0);
    T values[ITEMS];
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        values[i] = item + i * GROUP < count ? fetch(input, from + item + i * GROUP) : identity();
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        tile[item + i * GROUP] = values[i];
    sync_group();
}

/* Part `index` of one of the rows that take `tiles` tiles each. */
struct part {
    uint index, count;
    long from, to;
};

INLINE struct part this_part(long length, uint tiles, int initial)
{
    uint group = get_group_id(0), row = group / tiles, index = group % tiles;
    long start = (long)index * TILE, from = row * length + start;
    return (struct part){index, min(length - start, (long)TILE), from, from + (row + 1L) * initial};
}

/* Writes the tile on top of `carry`. */
INLINE void store_part(OUTPUT output, const local T *tile, struct part part, T carry, int initial)
{
    uint item = get_local_id(0);
    if (initial && part.index == 0 && item == 0)
        put(output, part.to - 1, initial_value());
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        if (item + i * GROUP < part.count)
            put(output, part.to + item + i * GROUP, combine(carry, tile[item + i * GROUP]));
}
