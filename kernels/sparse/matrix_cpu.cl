/* A sparse matrix times a dense one, on a CPU: each work-item walks the rows of a run of tiles, once for each
 * vector of columns. Every element is added up in the order of its entries, whatever WIDTH is. */
#include "sparse/tiles.cl"

/* The rows of `x` that a pattern names follow no order that a processor could guess, so it is told of them this
 * many entries before. */
#define LOOK_AHEAD 16

kernel void multiply(PRODUCT_PARAMETERS)
{
    const long first = get_global_id(0) * product.run, last = min(first + product.run, (long)product.tile_count);
    for (long number = first; number < last; number++) {
        const struct tile tile = tiles[product.first_tile + number];
        const long last_entry = tile.first + tile.count - 1;
        for (int row = 0; row < tile.rows; row++) {
            const long start = tile.first + row_start(tile, indptr, row);
            const long end = tile.first + row_start(tile, indptr, row + 1);
            for (long done = 0; done < product.breadth; done += WIDTH) {
                /* The last vector of a ragged row overlaps the one before. */
                const long column = min(done, product.breadth - WIDTH), corner = product.x_offset + column;
                T sum = ZERO;
                if (tile.kind == JOIN) {
#pragma unroll 1
                    for (long piece = start; piece < end; piece++)
                        sum = FN(add)(sum, FN(load)(piece_sums, piece * product.breadth + column));
                } else {
#pragma unroll 1
                    for (long entry = start; entry < end; entry++) {
                        READ_SOON((global const VALUE *)x + corner +
                                  indices[min(entry + LOOK_AHEAD, last_entry)] * product.x_stride);
                        sum = PLUS_PRODUCT(sum, VALUE_AT(entry),
                                           FN(load)(x, corner + indices[entry] * product.x_stride));
                    }
                }
                const long index = (tile.row + row) * product.breadth + column;
#if RAGGED
                BY_LANE(E) sums = {sum};
#pragma unroll 1
                for (int lane = done - column; lane < WIDTH; lane++)
                    EMIT_ONE(index + lane, sums.lane[lane]);
#else
                EMIT(index, sum);
#endif
            }
        }
    }
}
