/* What the kernels of attention share: their arguments, their tasks, and the way out for results.
 *
 * The queries of all the heads that share one head of keys are the rows of one matrix, with the heads varying
 * fastest. A task takes ROWS of those through the keys that any of them sees, KEYS at a time, or through one
 * share of these keys. Each row keeps the peak of its scores so far, and the total of its weights and its sums
 * of weighted values relative to that peak. */
#include "attention/operands.cl"

#define KEYS COLUMNS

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

/* The first key that a row sees, and the end of those. Rows after the task's last repeat it, here and below. */
INLINE int2 seen_by(const struct geometry *g, const struct task *task, int row)
{
    return keys_seen_by(g, task->length, (task->first_row + min(row, task->rows - 1)) / g->sharing);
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
    task.length = length_of(g, lengths, task.batch);

    const int2 first = seen_by(g, &task, 0), last = seen_by(g, &task, ROWS - 1);
    const int share = DIVIDE_UP(DIVIDE_UP(last.y - first.x, KEYS), g->shares) * KEYS;
    task.begin = min(first.x + task.share * share, last.y);
    task.end = min(task.begin + share, last.y);
    task.common = (int2)(last.x, first.y);
    return task;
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
    if (!to->partial) {
        store_features(to->result, first, VALUE_SIZE, sums * reciprocal_of(total));
        return;
    }
    BY_LANE(E) plain = {sums};
    UNROLL for (int i = 0; i < WIDTH; i++)
        if (first + i < VALUE_SIZE)
            to->partial[first + i] = plain.lane[i];
}
