/* What the kernels of attention share: their arguments, their tasks, and the way out for results.
 *
 * The queries of all the heads that share one head of keys are the rows of one matrix, with the heads varying
 * fastest. A task takes ROWS of those through the keys that any of them sees, KEYS at a time, or through one
 * share of these keys. Each row keeps the peak of its scores so far, and the total of its weights and its sums
 * of weighted values relative to that peak.
 *
 * The host also defines SIZE and VALUE_SIZE, the features of a key and of a value, and MASK as one of these. */
#define NO_MASK 0
#define BOOL_MASK 1
#define STORED_MASK 2   /* of S */
#define COMPUTED_MASK 3 /* of E */

#pragma OPENCL FP_CONTRACT ON

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define DIVIDE_UP(a, b) (((a) + (b) - 1) / (b))

/* A CPU that runs a GPU's kernel would only pay for unrolling in compile time. */
#if ON_CPU && GROUP > 1
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

/* These two mirror lib/routines/attention/attention.h. */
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

/* `lengths` and `logsumexp` may be NULL. With several shares, all results go to `partials`, for merge.cl. */
#define PARAMETERS                                                                                               \
    struct geometry g, E scale, global const S *q, global const S *k, global const S *v, global const uchar *mask, \
        global const long *lengths, global S *result, global E *logsumexp, global E *partials, global E *scratch

struct task {
    int batch, key_head, share;
    int first_row, rows;
    int length;     /* the keys that are not hidden from all queries */
    int begin, end; /* the keys to go through */
    int2 common;    /* the first key that every row sees, and the end of those */
};

/* The same pair for one row. Rows after the task's last stand for that one, here and below. */
INLINE int2 seen_by(const struct geometry *g, const struct task *task, int row)
{
    const int query = (task->first_row + min(row, task->rows - 1)) / g->sharing;
    const int end = g->causal ? max(task->length - g->queries + query + 1, 0) : task->length;
    return (int2)(max(end - g->window, 0), end);
}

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

INLINE struct task task_at(const struct geometry *g, global const long *lengths, uint number)
{
    const uint2 place = matrix_and_tile(g, number / g->shares);
    struct task task;
    task.batch = place.x / g->key_heads;
    task.key_head = place.x % g->key_heads;
    task.share = number % g->shares;
    task.first_row = place.y * ROWS;
    task.rows = min(ROWS, g->queries * g->sharing - task.first_row);
    task.length = g->keys;
    if (lengths)
        task.length = clamp(lengths[g->length_offset + task.batch * g->length_stride], 0L, (long)g->keys);

    const int2 first = seen_by(g, &task, 0), last = seen_by(g, &task, ROWS - 1);
    const int share = DIVIDE_UP(DIVIDE_UP(last.y - first.x, KEYS), g->shares) * KEYS;
    task.begin = min(first.x + task.share * share, last.y);
    task.end = min(task.begin + share, last.y);
    task.common = (int2)(last.x, first.y);
    return task;
}

/* Whether some row must not see all of the KEYS keys from `key` on. */
INLINE bool is_edge(const struct task *task, int key)
{
    return key < task->common.x || key + KEYS > task->common.y;
}

/* Where the task's keys or values start. */
INLINE long head_at(const struct layout *x, const struct task *task)
{
    return x->offset + task->batch * x->batch + task->key_head * x->head;
}

/* Where a row starts in the queries or the mask. */
INLINE long row_at(const struct layout *x, const struct geometry *g, const struct task *task, int row)
{
    const uint own = task->first_row + min(row, task->rows - 1);
    return x->offset + task->batch * x->batch + (task->key_head * g->sharing + own % g->sharing) * x->head +
           own / g->sharing * x->line;
}

/* A row's place among those of the result. */
INLINE long row_number(const struct geometry *g, const struct task *task, int row)
{
    const struct layout rows = {0, (long)g->key_heads * g->sharing * g->queries, g->queries, 1};
    return row_at(&rows, g, task, row);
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

/* The score of a key for a row that has `seen` and whose mask starts at `mask_row`. */
INLINE E visible(E score, const struct geometry *g, int2 seen, global const uchar *mask, long mask_row, int key)
{
    return key >= seen.x && key < seen.y ? masked(score, mask, mask_row + key * g->mask_key) : -INFINITY;
}

/* What to subtract from scores. A row that has seen no key yet must get weights of 0, not NaN. */
#define SHIFT(type, peak) ((peak) == -INFINITY ? (type)0 : (peak))

INLINE E reciprocal_of(E total)
{
    return total == 0 ? 0 : 1 / total;
}

/* A share's results for one row: its sums, its peak and its total. */
#define PARTIAL_SIZE (VALUE_SIZE + 2)

struct outlet {
    global S *result;
    global E *logsumexp, *partial;
};

INLINE struct outlet outlet_of(const struct geometry *g, const struct task *task, int row, global S *result,
                               global E *logsumexp, global E *partials)
{
    const long number = row_number(g, task, row);
    struct outlet outlet;
    outlet.result = result + number * VALUE_SIZE;
    outlet.logsumexp = logsumexp ? logsumexp + number : logsumexp;
    outlet.partial = partials ? partials + (number * g->shares + task->share) * PARTIAL_SIZE : partials;
    return outlet;
}

#define OUTLET(task, row) outlet_of(&g, &(task), row, result, logsumexp, partials)

INLINE void emit_total(const struct outlet *to, E peak, E total)
{
    if (to->partial) {
        to->partial[VALUE_SIZE] = peak;
        to->partial[VALUE_SIZE + 1] = total;
    } else if (to->logsumexp) {
        *to->logsumexp = peak + log(total);
    }
}

/* The sums of WIDTH features from `first` on, which may lie beyond the last. */
INLINE void emit_sums(const struct outlet *to, int first, T sums, E total)
{
    const T means = sums * reciprocal_of(total);
    if (!to->partial && first + WIDTH <= VALUE_SIZE) {
        FN(store)(to->result, first, means);
        return;
    }
    BY_LANE(E) plain = {sums};
    BY_LANE(S) stored = {FN(encode)(means)};
    UNROLL for (int i = 0; i < WIDTH; i++) {
        if (first + i < VALUE_SIZE && to->partial)
            to->partial[first + i] = plain.lane[i];
        else if (first + i < VALUE_SIZE)
            to->result[first + i] = stored.lane[i];
    }
}
