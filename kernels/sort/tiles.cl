/* Radix sort in a GPU's shape. Rows that fit a tile are sorted in local memory. Longer ones take a count and
 * a move for each digit, and no group ever waits for another.
 *
 * A chunk is one tile. Groups that run together then write next to each other, and the cache joins their
 * short runs into whole lines. */

#include "sort/rank.cl"

/* What fills a tile past the data: every digit is the last, so it stays at the end. For floats, a NaN. */
INLINE T last_element(T flip)
{
    return INFINITE ? ~(T)0 : ~flip;
}

KERNEL count_chunks(global const T *elements, long offset, global uint *counts, uint length,
                    uint chunk_length, uint chunks, ulong flip, uint pass)
{
    local uint own[DIGITS];
    uint item = get_local_id(0);
    struct chunk chunk = this_chunk(length, chunk_length, chunks);
    int left = chunk.end - chunk.first - item;
    elements += offset + chunk.row_start + chunk.first + item;

    for (uint digit = item; digit < DIGITS; digit += GROUP)
        own[digit] = 0;
    sync_group();
    T mine[ITEMS];
    UNROLLED for (int i = 0; i < ITEMS; i++)
        mine[i] = i * GROUP < left ? elements[i * GROUP] : 0;
    UNROLLED for (int i = 0; i < ITEMS; i++)
        if (i * GROUP < left)
            atomic_inc(&own[digit_of(mine[i], flip, pass)]);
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
    int count = chunk.end - chunk.first, left = count - first_slot();
    uint first = chunk.first + first_slot();
    elements += offset + chunk.row_start + first;

    T mine[ITEMS];
    uint places[ITEMS];
    UNROLLED for (int i = 0; i < ITEMS; i++)
        mine[i] = i * TEAM < left ? elements[i * TEAM] : last_element(flip);
    for (uint digit = item; digit < DIGITS; digit += GROUP)
        shifts[digit] = starts[chunk.starts + digit * chunks];
    UNROLLED for (int i = 0; i < ITEMS; i++)
        places[i] = digit_of(mine[i], flip, pass);
    rank_tile(&ranking, places);

    UNROLLED for (int i = 0; i < ITEMS; i++)
        tile[places[i]] = mine[i];
    if (INDEXED) {
        uint my_indices[ITEMS];
        indices += chunk.row_start + first;
        UNROLLED for (int i = 0; i < ITEMS; i++)
            my_indices[i] = pass > 0 && i * TEAM < left ? indices[i * TEAM] : first + i * TEAM;
        UNROLLED for (int i = 0; i < ITEMS; i++)
            tile_indices[places[i]] = my_indices[i];
    }
    for (uint digit = item; digit < DIGITS; digit += GROUP)
        shifts[digit] -= ranking.starts[digit];
    sync_group();

    IN_FOURS for (int slot = item; slot < count; slot += GROUP) {
        T element = tile[slot];
        long to = chunk.row_start + (slot + shifts[digit_of(element, flip, pass)]);
        place(new_elements, new_indices, to, element, tile_indices[INDEXED ? slot : 0], last);
    }
}

/* A tile holds `tile_rows` whole rows, fewer than DIGITS. They are sorted as one, and then by row. */
KERNEL sort_rows(global const T *input, long offset, global RESULT *output, global T *sorted, long rows,
                 uint length, uint tile_rows, ulong flip, uint passes)
{
    local struct ranking ranking;
    local T tile[TILE];
    local ushort origins[TILE];
    long first_row = (long)get_group_id(0) * tile_rows;
    int count = min(rows - first_row, (long)tile_rows) * length, slot = first_slot();
    uint reciprocal = UINT_MAX / length + 1; /* exact for dividends below 2^16 */
    input += offset + first_row * length + slot;
    output += first_row * length;

    UNROLLED for (int i = 0; i < ITEMS; i++) {
        tile[slot + i * TEAM] = i * TEAM < count - slot ? input[i * TEAM] : last_element(flip);
        origins[slot + i * TEAM] = slot + i * TEAM;
    }
    for (uint pass = 0; pass < passes + (count > length); pass++) {
        uint places[ITEMS];
        if (pass < passes)
            UNROLLED for (int i = 0; i < ITEMS; i++)
                places[i] = digit_of(tile[slot + i * TEAM], flip, pass);
        else
            UNROLLED for (int i = 0; i < ITEMS; i++)
                places[i] = mul_hi((uint)origins[slot + i * TEAM], reciprocal);
        rank_tile(&ranking, places);

        T mine[ITEMS];
        UNROLLED for (int i = 0; i < ITEMS; i++) {
            mine[i] = tile[slot + i * TEAM];
            places[i] |= (uint)origins[slot + i * TEAM] << 16;
        }
        sync_group();
        UNROLLED for (int i = 0; i < ITEMS; i++) {
            tile[places[i] & 0xffff] = mine[i];
            origins[places[i] & 0xffff] = places[i] >> 16;
        }
        sync_group();
    }
    IN_FOURS for (int at = get_local_id(0); at < count; at += GROUP)
        output[at] = INDEXED ? origins[at] - mul_hi((uint)at, reciprocal) * length : tile[at];
    for (int at = get_local_id(0); INDEXED && sorted && at < count; at += GROUP)
        sorted[first_row * length + at] = tile[at];
}
