/* The product of a CSR matrix with a dense one, and the tiles that share out its work.
 *
 * A *tile* is a run of whole rows with at most SPARSE_TILE entries. A longer row is cut into *pieces*, which
 * a first launch adds up as if each were a tile of one row. The row's own tile then *joins* their sums. So no
 * tile has much more work than another, one kernel gives every result, and no sum needs an atomic. */
#ifndef CLT_ROUTINES_SPARSE_H
#define CLT_ROUTINES_SPARSE_H

#include <cltensor/types.h>

#include "base/dtype.h"
#include "graph/routine.h"

#define SPARSE_TILE 512
#define SHORT_SPARSE_ROW 32

enum tile_kind {
    TILE_OF_SHORT_ROWS, /* none has more than SHORT_SPARSE_ROW entries */
    TILE_OF_LONG_ROWS,
    TILE_THAT_JOINS
};

/* kernels/sparse/tiles.cl mirrors this. */
struct sparse_tile {
    int32_t row; /* the first; of a piece, its number among the pieces */
    int16_t rows, kind;
    int32_t first, count; /* its entries, or the pieces that it joins */
};

struct tile_counts {
    int32_t tiles, pieces;
};

/* Counts the tiles and the pieces of a sound `indptr`, and lists them unless the lists are NULL. */
struct tile_counts clt__cut_into_tiles(const int32_t *indptr, int64_t rows, struct sparse_tile *tiles,
                                       struct sparse_tile *pieces);

/* The type in which the routine multiplies elements of `dtype`. Integers wrap alike in any wider type. */
static inline clt_dtype sparse_carrier(clt_dtype dtype)
{
    return has_kind(dtype, KIND_INEXACT) ? clt__dtypes[dtype].computed : CLT_I64;
}

/* The first four are whole storages. */
enum sparse_input {
    SPARSE_TILES,   /* the tiles and then the pieces, as i32 */
    SPARSE_INDPTR,  /* i32 */
    SPARSE_INDICES, /* i32 */
    SPARSE_DATA,    /* of the result's type, which is a carrier */
    SPARSE_DENSE,   /* a vector or a matrix of that type, with any strides */
    SPARSE_INPUT_COUNT
};

/* The parameter is a struct tile_counts. */
extern const struct routine clt__sparse_product_routine;

#endif
