/* What all kernels of attention and of its gradient share: their operands, and which query sees which key.
 *
 * They work on tiles of ROWS by COLUMNS scores. The host also defines SIZE and VALUE_SIZE, the features of a key
 * and of a value, and MASK as one of these. */
#define NO_MASK 0
#define BOOL_MASK 1
#define STORED_MASK 2   /* of S */
#define COMPUTED_MASK 3 /* of E */

#define ADDS_MASK (MASK > BOOL_MASK)

#pragma OPENCL FP_CONTRACT ON

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define DIVIDE_UP(a, b) (((a) + (b) - 1) / (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* A CPU that runs a GPU's kernel would only pay for unrolling in compile time. */
#if ON_CPU && GROUP > 1
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

/* An unrolled loop to count(size), where `size` is a parameter: SIZE or VALUE_SIZE. A compiler may unroll before it
 * inlines, and would then leave arrays in memory unless the loop's own bound is constant. */
#define FOR_EACH(i, count, size) UNROLL for (int i = 0; i < count(LARGER(SIZE, VALUE_SIZE)); i++) if (i < count(size))

/* These two mirror lib/routines/attention.h and attention/attention.h beside it. */
struct layout {
    long offset, batch, head, line;
};

struct geometry {
    struct layout q, k, v, mask;
    long mask_key, length_offset, length_stride;
    int queries, keys, key_heads, sharing;
    int causal, window;
    uint matrices, band, tiles, shares;
};

INLINE uint task_count(const struct geometry *g)
{
    return g->matrices * g->tiles * g->shares;
}

/* Later tiles of a causal matrix see more keys. So a core's run of tasks takes them from both ends in turn. A
 * GPU takes the longest first, within a band of matrices whose keys fit its cache. */
INLINE uint2 matrix_and_tile(const struct geometry *g, uint number)
{
#if GROUP == 1
    const uint turn = number % g->tiles;
    return (uint2)(number / g->tiles, turn % 2 ? turn / 2 : g->tiles - 1 - turn / 2);
#else
    const uint left = g->matrices * g->tiles - 1 - number;
    const uint first = left / (g->band * g->tiles) * g->band, within = left - first * g->tiles;
    const uint band = min(g->band, g->matrices - first);
    return (uint2)(first + within % band, within / band);
#endif
}

/* The keys of a batch item that are not hidden from all queries. `lengths` may be NULL. */
INLINE int length_of(const struct geometry *g, global const long *lengths, int batch)
{
    return lengths ? clamp(lengths[g->length_offset + batch * g->length_stride], 0L, (long)g->keys) : g->keys;
}

/* The first of them that a query sees, and the end of those. */
INLINE int2 keys_seen_by(const struct geometry *g, int length, int query)
{
    const int end = g->causal ? max(length - g->queries + query + 1, 0) : length;
    return (int2)(max(end - g->window, 0), end);
}

/* Whether a tile that starts at `column` reaches beyond the columns that all of its rows see. */
INLINE bool is_edge(int2 common, int column)
{
    return column < common.x || column + COLUMNS > common.y;
}

/* WIDTH features of a line that has `size`, with zeros after its last. On a GPU the host aligns the lines if
 * their size allows it. */
INLINE T features(global const S *line, int first, int size)
{
    if (first >= size)
        return 0;
    if (GROUP > 1 && size % WIDTH == 0)
        return FN(load_aligned)(line, first);
    if (first + WIDTH <= size)
        return FN(load)(line, first);
    BY_LANE(S) stored;
    UNROLL for (int i = 0; i < WIDTH; i++)
        stored.lane[i] = first + i < size ? line[first + i] : 0;
    return FN(decode)(stored.all);
}

/* The reverse, which leaves out what lies beyond the last. */
INLINE void store_features(global S *line, int first, int size, T values)
{
    if (first + WIDTH <= size) {
        FN(store)(line, first, values);
        return;
    }
    BY_LANE(S) stored = {FN(encode)(values)};
    UNROLL for (int i = 0; i < WIDTH; i++)
        if (first + i < size)
            line[first + i] = stored.lane[i];
}

/* A score under the mask's element at `at`. */
INLINE E masked(E score, global const uchar *mask, long at)
{
#if MASK == NO_MASK
    return score;
#elif MASK == BOOL_MASK
    return mask[at] ? score : -INFINITY;
#elif MASK == STORED_MASK
    const VECTOR(S) stored = ((global const S *)mask)[at];
    return score + FN(decode)(stored).s0;
#else
    return score + ((global const E *)mask)[at];
#endif
}

/* The score in a column, for a row that has `seen` and whose mask starts at `mask_row`. */
INLINE E visible(E score, int2 seen, global const uchar *mask, long mask_row, long stride, int column)
{
    return column >= seen.x && column < seen.y ? masked(score, mask, mask_row + column * stride) : -INFINITY;
}

/* What to subtract from scores. A row that has seen no key yet must get weights of 0, not NaN. */
#define SHIFT(type, peak) ((peak) == -INFINITY ? (type)0 : (peak))

INLINE E reciprocal_of(E total)
{
    return total == 0 ? 0 : 1 / total;
}
