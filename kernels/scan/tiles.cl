/* Scans along the last axis on any GPU. Short rows share a tile. Long ones take two passes, around a scan of
 * their tiles' totals, so no group ever waits for another. */

#include "scan/tile.cl"

/* Scans the work-items' values, each back to work-item `first`, into `room`. Ends with a barrier. */
INLINE void scan_group(T value, uint first, local T *room KIND_PARAMETER)
{
    uint item = get_local_id(0);
    room[item] = value;
    sync_group();
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        if (item >= first + distance)
            value = combine(room[item - distance], value);
        sync_group();
        room[item] = value;
        sync_group();
    }
}

/* Scans the tile in place as rows of `length`. Ends with a barrier. */
INLINE void scan_tile(local T *tile, local T *room, uint length KIND_PARAMETER)
{
    uint item = get_local_id(0), start = item * ITEMS, last = start + ITEMS - 1;
    uint carried = (length - start % length) % length; /* elements that continue an earlier item's row */

    T values[ITEMS], total = identity();
    uint row_start = carried;
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        if (i == row_start) {
            total = identity();
            row_start += length;
        }
        values[i] = total = combine(total, tile[start + i]);
    }
    scan_group(total, (last - last % length) / ITEMS, room KIND);

    T before = room[max(item, 1u) - 1];
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        tile[start + i] = i < carried ? combine(before, values[i]) : values[i];
    sync_group();
}

KERNEL scan_short_rows(INPUT input, long offset, OUTPUT output, long rows, uint length, int initial KIND_PARAMETER)
{
    local T tile[TILE], room[GROUP];
    uint item = get_local_id(0), tile_rows = TILE / length;
    long first_row = (long)get_group_id(0) * tile_rows, to = first_row * (length + initial);
    uint count = min(rows - first_row, (long)tile_rows) * length;

    load_tile(tile, input, offset + first_row * length, count KIND);
    scan_tile(tile, room, length KIND);
    if (initial) {
        for (uint at = item; at < count + count / length; at += GROUP) {
            uint row = at / (length + 1);
            put(output, to + at, at == row * (length + 1) ? initial_value() : tile[at - row - 1]);
        }
    } else {
        store_part(output, tile, (struct part){.count = count, .to = to}, identity(), false KIND);
    }
}

KERNEL total_tiles(INPUT input, long offset, global T *totals, long length, uint tiles KIND_PARAMETER)
{
    local T room[GROUP];
    uint item = get_local_id(0);
    struct part part = part_at(get_group_id(0), length, tiles, false);

    T total = identity();
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        uint at = item + i * GROUP;
        total = combine(total, at < part.count ? fetch(input, offset + part.from + at) : identity());
    }
    scan_group(total, 0, room KIND);
    if (item == 0)
        totals[get_group_id(0)] = room[GROUP - 1];
}

KERNEL scan_tiles(INPUT input, long offset, OUTPUT output, global const T *totals, long length, uint tiles,
                  int initial KIND_PARAMETER)
{
    local T tile[TILE], room[GROUP];
    struct part part = part_at(get_group_id(0), length, tiles, initial);

    load_tile(tile, input, offset + part.from, part.count KIND);
    scan_tile(tile, room, TILE KIND);
    store_part(output, tile, part, part.index > 0 ? totals[get_group_id(0) - 1] : identity(), initial KIND);
}
