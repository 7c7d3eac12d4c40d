/* Radix sort in a GPU's shape. Rows that fit a tile are sorted in local memory. Longer ones take a count and
 * a move for each digit, and no group ever waits for another. */

#include "sort/rank.cl"

KERNEL count_chunks(global const T *elements, long offset, global uint *counts, uint length,
                    uint chunk_length, uint chunks, ulong flip, uint pass)
{
    local uint own[DIGITS];
    uint item = get_local_id(0);
    struct chunk chunk = this_chunk(length, chunk_length, chunks);
    elements += offset + chunk.row_start;

    for (uint digit = item; digit < DIGITS; digit += GROUP)
        own[digit] = 0;
    sync_group();
    for (uint first = chunk.first + item; first < chunk.end; first += TILE) {
        global const T *from = elements + first;
        uint left = chunk.end - first;
        T mine[ITEMS];
        UNROLLED for (uint i = 0; i < ITEMS; i++)
            mine[i] = i * GROUP < left ? from[i * GROUP] : 0;
        UNROLLED for (uint i = 0; i < ITEMS; i++)
            if (i * GROUP < left)
                atomic_inc(&own[digit_of(mine[i], flip, pass)]);
    }
    sync_group();
    for (uint digit = item; digit < DIGITS; digit += GROUP)
        counts[chunk.counts + digit * chunks] = own[digit];
}

/* Each tile is sorted in local memory first, so that the elements of one digit are written side by side. */
KERNEL move_chunks(global const T *elements, long offset, global const uint *indices, global T *new_elements,
                   global uint *new_indices, global const uint *starts, uint length, uint chunk_length,
                   uint chunks, ulong flip, uint pass, int last)
{
    local struct ranking ranking;
    local T tile[TILE];
    local uint tile_indices[INDEXED ? TILE : 1];
    local uint shifts[DIGITS]; /* from a place in the tile to one in the row */
    uint item = get_local_id(0);
    struct chunk chunk = this_chunk(length, chunk_length, chunks);

    for (uint digit = item; digit < DIGITS; digit += GROUP)
        shifts[digit] = starts[chunk.starts + digit * chunks];

    for (uint first = chunk.first; first < chunk.end; first += TILE) {
        uint count = chunk.end - first, places[ITEMS];
        long from = chunk.row_start + first + slot_of(0);
        T mine[ITEMS];
        UNROLLED for (uint i = 0; i < ITEMS; i++)
            mine[i] = slot_of(i) < count ? elements[offset + from + i * TEAM] : 0;
        UNROLLED for (uint i = 0; i < ITEMS; i++)
            places[i] = slot_of(i) < count ? digit_of(mine[i], flip, pass) : DIGITS - 1;
        rank_tile(&ranking, places);

        UNROLLED for (uint i = 0; i < ITEMS; i++)
            tile[places[i]] = mine[i];
        if (INDEXED) {
            uint my_indices[ITEMS];
            UNROLLED for (uint i = 0; i < ITEMS; i++)
                my_indices[i] = pass > 0 && slot_of(i) < count ? indices[from + i * TEAM] : first + slot_of(i);
            UNROLLED for (uint i = 0; i < ITEMS; i++)
                tile_indices[places[i]] = my_indices[i];
        }
        for (uint digit = item; digit < DIGITS; digit += GROUP)
            shifts[digit] -= ranking.starts[digit];
        sync_group();

        UNROLLED for (uint i = 0; i < ITEMS; i++) {
            uint slot = item + i * GROUP;
            T element = tile[slot];
            uint to = slot + shifts[digit_of(element, flip, pass)];
            if (slot < count)
                place(new_elements, new_indices, chunk.row_start + to, element, tile_indices[INDEXED ? slot : 0],
                      last);
        }
        sync_group();
        for (uint digit = item; digit < DIGITS; digit += GROUP)
            shifts[digit] += ranking.starts[digit + 1];
    }
}

/* A tile holds `tile_rows` whole rows, at most DIGITS. They are sorted as one, and then by row. */
KERNEL sort_rows(global const T *input, long offset, global RESULT *output, long rows, uint length,
                 uint tile_rows, ulong flip, uint passes)
{
    local struct ranking ranking;
    local T tile[TILE];
    local ushort tile_origins[TILE];
    long first_row = (long)get_group_id(0) * tile_rows, start = first_row * length + slot_of(0);
    uint count = min(rows - first_row, (long)tile_rows) * length;
    uint reciprocal = UINT_MAX / length + 1; /* exact for dividends below 2^16 */

    T mine[ITEMS];
    uint origins[ITEMS];
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        mine[i] = slot_of(i) < count ? input[offset + start + i * TEAM] : 0;
        origins[i] = slot_of(i);
    }
    for (uint pass = 0; pass < passes + (count > length); pass++) {
        uint places[ITEMS];
        UNROLLED for (uint i = 0; i < ITEMS; i++) {
            uint digit = pass < passes ? digit_of(mine[i], flip, pass) : mul_hi(origins[i], reciprocal);
            places[i] = slot_of(i) < count ? digit : DIGITS - 1;
        }
        rank_tile(&ranking, places);
        UNROLLED for (uint i = 0; i < ITEMS; i++) {
            tile[places[i]] = mine[i];
            tile_origins[places[i]] = origins[i];
        }
        sync_group();
        UNROLLED for (uint i = 0; i < ITEMS; i++) {
            mine[i] = tile[slot_of(i)];
            origins[i] = tile_origins[slot_of(i)];
        }
    }
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        if (slot_of(i) < count)
            output[start + i * TEAM] = INDEXED ? origins[i] - mul_hi(origins[i], reciprocal) * length : mine[i];
}
