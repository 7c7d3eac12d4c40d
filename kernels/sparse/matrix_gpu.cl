/* A sparse matrix times a dense one, on a GPU: a group for each tile and block of columns.
 *
 * A *team* of work-items lies across the block. The tile's *path* has a step for each row, followed by a step
 * for each of that row's entries, and each team takes an equal stretch of it. A row belongs to the team that
 * has its first step. The later teams leave what they have of it, their *heads*, in local memory. The order of
 * a sum depends on the number of teams, and not on WIDTH. */
#include "sparse/tiles.cl"

/* The host checks the alignment for vectors, but a lone complex number may lie at any multiple of its part. */
#if WIDTH == 1
#define LOAD_FACTORS FN(load)
#else
#define LOAD_FACTORS FN(load_aligned)
#endif

struct staged {
    int columns[TILE];
    VALUE values[TILE];
    ushort starts[TILE];
};

INLINE int staged_start(struct tile tile, local const struct staged *staged, int row)
{
    return row < tile.rows ? staged->starts[row] : tile.count;
}

/* The first row whose step is not before `step`. */
INLINE int row_from(struct tile tile, local const struct staged *staged, int step)
{
    int low = 0;
    for (int high = tile.rows; low < high;) {
        const int middle = (low + high) / 2;
        if (staged->starts[middle] + middle < step)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void multiply(PRODUCT_PARAMETERS)
{
    local struct staged staged;
    local T heads[GROUP];
    if (!product.tile_count)
        return;
    const int id = get_local_id(0), lanes = 1 << product.lane_bits;
    const uint blocks = ((product.breadth - 1) / WIDTH >> product.lane_bits) + 1, group = get_group_id(0);
    const struct tile tile = tiles[product.first_tile + group / blocks];
    if (tile.kind != JOIN && tile.count) {
#pragma unroll
        for (int k = 0; k < TILE / GROUP; k++) {
            const int entry = tile.first + min(id + k * GROUP, tile.count - 1);
            staged.columns[id + k * GROUP] = indices[entry];
            staged.values[id + k * GROUP] = VALUE_AT(entry);
        }
    }
    for (int row = id; row < tile.rows; row += GROUP)
        staged.starts[row] = row_start(tile, indptr, row);
    barrier(CLK_LOCAL_MEM_FENCE);

    const long column = ((long)(group % blocks) * lanes + (id & (lanes - 1))) * WIDTH;
    const int steps = tile.rows + tile.count, teams = GROUP >> product.lane_bits;
    const int stretch = (steps + teams - 1) / teams;
    const int from = min((id >> product.lane_bits) * stretch, steps), to = min(from + stretch, steps);
    const int first_own = row_from(tile, &staged, from);

    /* The turn before the first own row makes the head. */
    int row = first_own - 1, entry = from - first_own, missing = 0;
    T sum = ZERO;
    for (; column < product.breadth; row++) {
        const int row_end = staged_start(tile, &staged, row + 1), end = min(row_end, to - row - 1);
        sum = ZERO;
        if (tile.kind == JOIN) {
            for (; entry < end; entry++)
                sum = FN(add)(sum, FN(load_aligned)(piece_sums, (tile.first + entry) * product.breadth + column));
        } else {
#pragma unroll 4
            for (; entry < end; entry++)
                sum = PLUS_PRODUCT(
                    sum, staged.values[entry],
                    LOAD_FACTORS(x, product.x_offset + column + staged.columns[entry] * product.x_stride));
        }
        if (row < first_own)
            heads[id] = sum;
        else if (end == row_end)
            EMIT((tile.row + row) * product.breadth + column, sum);
        else
            missing = row_end - end;
        if (row_end + row + 1 >= to)
            break;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!missing)
        return;
    for (int later = id + lanes; missing > 0; later += lanes, missing -= stretch)
        sum = FN(add)(sum, heads[later]);
    EMIT((tile.row + row) * product.breadth + column, sum);
}
