/* What the kernels of sparse products share: their parameters, and the way out for results.
 *
 * lib/routines/sparse.h describes tiles, and the host defines these:
 *
 *     TILE        the most entries and the most rows that a tile has
 *     SHORT_ROW   the most entries in a row of a tile of SHORT_ROWS
 *     FUSED       1 if the results go through an epilogue
 *     RAGGED      1 if the rows of the dense matrix are no multiple of WIDTH long */

/* These mirror lib/routines/sparse.h and sparse.c. */
enum { SHORT_ROWS, LONG_ROWS, JOIN };

struct tile {
    int row;
    short rows, kind;
    int first, count;
};

struct product {
    long x_offset, x_stride; /* of the dense operand, whose rows are contiguous */
    long breadth;            /* its columns */
    int first_tile, tile_count;
    int run;       /* on a CPU: the tiles of one work-item */
    int lane_bits; /* on a GPU: a team of 2^lane_bits work-items lies across the columns */
};

#if FUSED
#define RESULT_PARAMETERS EPILOGUE_PARAMETERS
#define EMIT EPILOGUE
#define EMIT_ONE EPILOGUE_ONE
#else
#define RESULT_PARAMETERS global S *results
#define EMIT(index, values) FN(store_aligned)(results, index, values)
#define EMIT_ONE(index, value) (results[index] = (value))
#endif

#define PRODUCT_PARAMETERS                                                                                   \
    const struct product product, global const struct tile *restrict tiles,                                  \
        global const int *restrict indptr, global const int *restrict indices,                               \
        global const S *restrict data, global const S *restrict x, global const S *restrict piece_sums,      \
        RESULT_PARAMETERS

/* One entry's value, and the same in every lane. Only real types have several lanes. */
#if WIDTH == 1
#define VALUE T
#define VALUE_AT(entry) FN(load)(data, entry)
#define IN_LANES(value) (value)
#else
#define VALUE E
#define VALUE_AT(entry) data[entry]
#define IN_LANES(value) ((T)(value))
#endif

#define ZERO FN(zero)()

#define PLUS_PRODUCT(sum, value, factors) FN(add)(sum, FN(multiply)(IN_LANES(value), factors))

/* Where row `row` of a tile starts among the tile's entries. A piece is no row of the matrix, so the two ends
 * must not come from `indptr`. */
INLINE int row_start(struct tile tile, global const int *indptr, int row)
{
    return row == 0 ? 0 : row >= tile.rows ? tile.count : indptr[tile.row + row] - tile.first;
}
