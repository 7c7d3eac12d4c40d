/* What the kernels of matrix products share: their argument, their pieces of work, and the way out for results.
 *
 * Each sees both operands as (outer, inner) matrices, where `inner` is the axis that is summed over. The host
 * defines these, as 0 or 1:
 *
 *     HALF        the buffers hold a half type
 *     PARTIAL     results are unrounded sums for finish.cl, and skip the epilogue
 *     RAGGED      the result's rows are no multiple of WIDTH long
 *     FUSED       the epilogue does more than store, so that its copies should be few
 *     A_ALONG_K   on GPUs: the first operand is read along its inner axis; B_ALONG_K likewise */

/* These two mirror lib/routines/matmul/product.h. */
struct matrices {
    long offset, batch_strides[2], outer_stride, inner_stride;
};

struct tiling {
    struct matrices a, b;
    int m, n, k;
    int tile_m, tile_n, depth; /* of a piece */
    uint tiles_m, tiles_n, batch_sizes[2], pieces, unused;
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
    piece.matrix = (long)matrix * t->m * t->n;
    return piece;
}

/* Where a piece's part of an operand starts. `outer` is its row or its column. */
INLINE long start_of(const struct matrices *x, const struct piece *piece, int outer)
{
    return x->offset + piece->batch[0] * x->batch_strides[0] + piece->batch[1] * x->batch_strides[1] +
           outer * x->outer_stride + piece->first * x->inner_stride;
}

#if PARTIAL
#define RESULT_PARAMETERS global E *partial_sums
#define EMIT(index, values) (*(global T *)(partial_sums + (index)) = (values))
#define EMIT_ONE(index, value) (partial_sums[index] = (value))
#else
#define RESULT_PARAMETERS EPILOGUE_PARAMETERS
#define EMIT EPILOGUE
#define EMIT_ONE EPILOGUE_ONE
#endif

#define UNROLL _Pragma("unroll")
#if FUSED
#define UNROLL_UNLESS_FUSED _Pragma("unroll 1")
#else
#define UNROLL_UNLESS_FUSED UNROLL
#endif
