/* A sparse matrix times a vector, on a GPU: a group for each tile.
 *
 * The work-items share the tile's entries evenly, whatever rows those are in, so all reads of the matrix are
 * coalesced, and they leave the caches to `x`. The terms go to local memory, and then each work-item adds up
 * whole rows. So that a long row does not hold the group up, two more levels hold the sums of aligned blocks of
 * the level below. */
#include "sparse/tiles.cl"

#define SHARE (TILE / GROUP)
#define BLOCK 8
#define LEVELS 3

/* Without the gaps, neighbouring rows of 16 or 32 terms would start in the same banks. */
#define PLACE(term) ((term) + (term) / 32)
#define ROOM PLACE(TILE + TILE / BLOCK + TILE / BLOCK / BLOCK)

INLINE T plus_terms(T sum, local const T *terms, uint first, uint end)
{
#pragma unroll 4
    for (uint term = first; term < end; term++)
        sum = FN(add)(sum, terms[PLACE(term)]);
    return sum;
}

/* Each level follows the one below it. Only whole blocks get a sum. */
INLINE void sum_blocks(local T *terms, uint count)
{
    for (uint level = 1, below = 0, size = TILE; level < LEVELS; level++, below += size, size /= BLOCK) {
        count /= BLOCK;
        for (uint block = get_local_id(0); block < count; block += GROUP)
            terms[PLACE(below + size + block)] =
                plus_terms(ZERO, terms, below + block * BLOCK, below + (block + 1) * BLOCK);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Takes a long row's ragged ends from one level, and the rest from the next. */
INLINE T sum_row(local const T *terms, uint first, uint end)
{
    T sum = ZERO;
    uint base = 0;
    for (uint level = 1, size = TILE; level < LEVELS && end - first > SHORT_ROW; level++, size /= BLOCK) {
        const uint first_block = (first + BLOCK - 1) / BLOCK, end_block = end / BLOCK;
        sum = plus_terms(sum, terms, base + first, base + first_block * BLOCK);
        sum = plus_terms(sum, terms, base + end_block * BLOCK, base + end);
        first = first_block;
        end = end_block;
        base += size;
    }
    return plus_terms(sum, terms, base + first, base + end);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void multiply(PRODUCT_PARAMETERS)
{
    local T terms[ROOM];
    if (get_group_id(0) >= product.tile_count)
        return;
    const uint id = get_local_id(0);
    struct tile tile = tiles[product.first_tile + get_group_id(0)];
    if (tile.kind == JOIN) {
        T sum = ZERO;
        for (int piece = id; piece < tile.count; piece += GROUP)
            sum = FN(add)(sum, FN(load)(piece_sums, tile.first + piece));
        terms[PLACE(id)] = sum;
        tile.count = GROUP;
    }

    /* Asked for now, these have arrived when the terms have. */
    int first = row_start(tile, indptr, id), end = row_start(tile, indptr, id + 1);
    if (tile.kind != JOIN && tile.count) {
        /* Past the end the last entry repeats, so that no branch keeps the loads from being in flight at once. */
        int columns[SHARE];
        T values[SHARE];
#pragma unroll
        for (int k = 0; k < SHARE; k++) {
            const int entry = tile.first + min((int)id + k * GROUP, tile.count - 1);
            columns[k] = OF(i32, load_once)(indices, entry);
            values[k] = FN(load_once)(data, entry);
        }
#pragma unroll
        for (int k = 0; k < SHARE; k++)
            terms[PLACE(id + k * GROUP)] =
                FN(multiply)(values[k], FN(load)(x, product.x_offset + columns[k] * product.x_stride));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sum_blocks(terms, tile.kind == SHORT_ROWS ? 0 : tile.count);

    for (int row = id; row < tile.rows; row += GROUP) {
        const int next_first = row_start(tile, indptr, row + GROUP);
        const int next_end = row_start(tile, indptr, row + GROUP + 1);
        EMIT(tile.row + row, sum_row(terms, first, end));
        first = next_first;
        end = next_end;
    }
}
