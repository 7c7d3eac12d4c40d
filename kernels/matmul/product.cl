/* What the kernels of matrix products share: their argument, their pieces of work, and the way out for results.
 *
 * Each sees both operands as (outer, inner) matrices, where `inner` is the axis that is summed over. The host
 * defines these, as 0 or 1:
 *
 *     HALF        the buffers hold a half type
 *     WHOLE       the product is of whole numbers
 *     PARTIAL     results are unrounded sums for finish.cl, and skip the epilogue
 *     BLENDS      results are blended into a block of a routine's own buffer, and there is no epilogue
 *     RAGGED      the result's rows are no multiple of WIDTH long, or do not start on one
 *     FUSED       the epilogue does more than store, so that its copies should be few
 *     A_ALONG_K   on GPUs: the first operand is read along its inner axis; B_ALONG_K likewise */

#include "matmul/loaders.cl"

/* These two mirror lib/routines/matmul/product.h. */
struct matrices {
    long offset, batch_strides[2], outer_stride, inner_stride;
};

struct tiling {
    struct matrices a, b, c; /* `c` counts only where the kernel BLENDS */
    int m, n, k;
    int tile_m, tile_n, depth; /* of a piece */
    uint tiles_m, tiles_n, batch_sizes[2], pieces;
    int slope; /* if positive, only column >= slope * row is wanted; if negative, only column < -slope * (row + 1) */
#if A_WINDOW || B_WINDOW
    struct window window;
#elif B_SCALED
    struct scaling scaling;
#endif
};

/* One tile of one result matrix, summed over a part of the inner axis. */
struct piece {
    int row, column, first, depth;
    uint batch[2];
    long matrix; /* the flat index at which its matrix starts among the results */
};

/* Neighbouring pieces lie in a band of this many tile rows, so that they share their operands in the cache. */
#define BAND 8u

INLINE struct piece piece_at(const struct tiling *t, uint number)
{
    uint tiles = t->tiles_m * t->tiles_n, tile = number % tiles, matrix = number / tiles;
    uint top = tile / (BAND * t->tiles_n) * BAND, height = min(BAND, t->tiles_m - top);
    uint in_band = tile - top * t->tiles_n, outer = matrix / t->batch_sizes[1];

    struct piece piece;
    piece.row = (top + in_band % height) * t->tile_m;
    piece.column = in_band / height * t->tile_n;
    piece.first = outer / t->batch_sizes[0] * t->depth;
    piece.depth = min(t->depth, t->k - piece.first);
    piece.batch[0] = outer % t->batch_sizes[0];
    piece.batch[1] = matrix % t->batch_sizes[1];
#if BLENDS
    piece.matrix = t->c.offset + piece.batch[0] * t->c.batch_strides[0] + piece.batch[1] * t->c.batch_strides[1];
#else
    piece.matrix = (long)matrix * t->m * t->n;
#endif
    return piece;
}

INLINE bool is_unwanted(const struct tiling *t, const struct piece *piece)
{
    return BLENDS && (t->slope < 0 ? piece->column >= -t->slope * (piece->row + t->tile_m)
                                   : piece->column + t->tile_n <= t->slope * piece->row);
}

INLINE long matrix_of(const struct matrices *x, const struct piece *piece)
{
    return x->offset + piece->batch[0] * x->batch_strides[0] + piece->batch[1] * x->batch_strides[1];
}

/* Where a piece's part of an operand starts. `outer` is its row or its column. */
INLINE long start_of(const struct matrices *x, const struct piece *piece, int outer)
{
    return matrix_of(x, piece) + outer * x->outer_stride + piece->first * x->inner_stride;
}

/* A kernel passes its sums through BLENDED before it emits them. A GPU should blend many before it emits the
 * first, since it will not move a load above a store. What `beta` 0 multiplies may be uninitialised. */
#if BLENDS
#define ROW_PITCH(t) (t).c.outer_stride
#define BLENDED(type, index, values) \
    (beta == 0 ? alpha * (values) : alpha * (values) + beta * *(global const type *)(block_sums + (index)))
#else
#define ROW_PITCH(t) (long)(t).n
#define BLENDED(type, index, values) (values)
#endif

#if BLENDS
#define RESULT_PARAMETERS global E *block_sums, E alpha, E beta
#define EMIT(index, values) (*(global T *)(block_sums + (index)) = (values))
#define EMIT_ONE(index, value) (block_sums[index] = (value))
#elif PARTIAL
#define RESULT_PARAMETERS global E *partial_sums
#define EMIT(index, values) (*(global T *)(partial_sums + (index)) = (values))
#define EMIT_ONE(index, value) (partial_sums[index] = (value))
#else
#define RESULT_PARAMETERS EPILOGUE_PARAMETERS
#define EMIT EPILOGUE
#define EMIT_ONE EPILOGUE_ONE
#endif

#if FUSED
#define UNROLL_UNLESS_FUSED _Pragma("unroll 1")
#else
#define UNROLL_UNLESS_FUSED UNROLL
#endif
