/* A sparse matrix times a vector, on a CPU: each work-item walks the rows of a run of tiles. */
#include "sparse/tiles.cl"

/* A row this long is added up as four sums, so that an addition need not wait for the one before. */
#define FOUR_SUMS_FROM 8

/* Amid scattered loads from `x`, a processor's own prefetching falls behind on the matrix. */
#define LOOK_AHEAD 256
#define READ_ENTRY_SOON(entry) \
    READ_SOON(indices + (entry)); \
    READ_SOON((global const VALUE *)data + (entry))

#define PLUS_ENTRY(sum, entry) PLUS_PRODUCT(sum, VALUE_AT(entry), FN(load)(x, offset + indices[entry] * stride))

INLINE T sum_row(long entry, long end, global const int *indices, global const S *data, global const S *x,
                 long offset, long stride)
{
    T sum = ZERO;
    READ_ENTRY_SOON(entry + LOOK_AHEAD);
    if (end - entry >= FOUR_SUMS_FROM) {
        T second = ZERO, third = ZERO, fourth = ZERO;
#pragma unroll 1
        for (; entry + 4 <= end; entry += 4) {
            READ_ENTRY_SOON(entry + LOOK_AHEAD);
            sum = PLUS_ENTRY(sum, entry);
            second = PLUS_ENTRY(second, entry + 1);
            third = PLUS_ENTRY(third, entry + 2);
            fourth = PLUS_ENTRY(fourth, entry + 3);
        }
        sum = FN(add)(FN(add)(sum, second), FN(add)(third, fourth));
    }
#pragma unroll 1
    for (; entry < end; entry++)
        sum = PLUS_ENTRY(sum, entry);
    return sum;
}

INLINE void sum_rows(T *sums, struct tile tile, global const int *indptr, global const int *indices,
                     global const S *data, global const S *x, long offset, long stride)
{
    for (long row = 0, start = tile.first; row < tile.rows; row++) {
        const long end = row + 1 < tile.rows ? indptr[tile.row + row + 1] : tile.first + tile.count;
        sums[row] = sum_row(start, end, indices, data, x, offset, stride);
        start = end;
    }
}

kernel void multiply(PRODUCT_PARAMETERS)
{
    /* With the epilogue in a loop of its own, a short row has only its own work to do. */
    T sums[TILE];
    const long first = get_global_id(0) * product.run, last = min(first + product.run, (long)product.tile_count);
    for (long number = first; number < last; number++) {
        const struct tile tile = tiles[product.first_tile + number];
        if (tile.kind == JOIN) {
            sums[0] = ZERO;
#pragma unroll 1
            for (int piece = 0; piece < tile.count; piece++)
                sums[0] = FN(add)(sums[0], FN(load)(piece_sums, tile.first + piece));
        } else if (product.x_stride == 1) {
            sum_rows(sums, tile, indptr, indices, data, x, product.x_offset, 1);
        } else {
            sum_rows(sums, tile, indptr, indices, data, x, product.x_offset, product.x_stride);
        }
        for (int row = 0; row < tile.rows; row++)
            EMIT(tile.row + row, sums[row]);
    }
}
