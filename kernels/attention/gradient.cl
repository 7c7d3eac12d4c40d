/* What the kernels of attention's gradient share: their arguments and their tasks.
 *
 * They compute each weight again, from its score and its query's log-sum-exp. The slope of a weight is the dot
 * product of the query's seed with the key's value. The gradient of a score is its weight, times how far its slope
 * lies above the query's mean slope. Those gradients sum the keys into dq and the queries into dk, and the weights
 * sum the seeds into dv.
 *
 * No two tasks add to one sum, so that results repeat. That takes two passes: in the first a tile's rows are
 * queries, and in the second they are keys. A task takes ROWS rows of one head through all the columns that they
 * see. A row or a column has a pair of lines: a query and its seed, or a key and its value.
 *
 * The host defines GIVES, with a bit for each gradient of this launch. */
#include "attention/operands.cl"

#define GIVES_DQ (GIVES & 1)
#define GIVES_DK (GIVES & 2)
#define GIVES_DV (GIVES & 4)

#if GIVES_DQ
#define BY_PASS(of_queries, of_keys) of_queries
#else
#define BY_PASS(of_queries, of_keys) of_keys
#endif

/* Whether there are sums of the columns' first lines. */
#define NEEDS_SLOPES ((GIVES_DQ | GIVES_DK) != 0)

/* Mirrors lib/routines/attention/attention.h. */
struct gradient_layouts {
    struct layout result, seed, logsumexp, dq, dk, dv;
    long logsumexp_seed; /* how far it lies from the log-sum-exp, or 0 for none */
};

#define PARAMETERS                                                                                               \
    struct geometry g, E scale, global const S *q, global const S *k, global const S *v, global const uchar *mask, \
        global const long *lengths, struct gradient_layouts more, global const S *result, global const S *seed,  \
        global const E *logsumexp, global E *statistics, global S *dq, global S *dk, global S *dv, global E *scratch

/* What the first pass leaves for the second: for each head, these three of all its queries in turn.
 *
 * Beside a huge number in a mask, the log of a row's total is lost in the rounding of its log-sum-exp. So where a
 * mask is added, the first pass totals the weights again, and all are multiplied by the reciprocal. */
#define SHIFTS 0
#define MEAN_SLOPES 1
#define RECIPROCALS 2

struct task {
    int batch, head;
    int first_row, rows;
    int live;       /* the rows before the first hidden key. Those after them stand for the last, and get zeros */
    int length;     /* the keys that are not hidden from all queries */
    int begin, end; /* the columns to go through */
    int2 common;    /* the first column that every row sees, and the end of those */
};

INLINE int live_row(const struct task *task, int row)
{
    return max(min(row, task->live - 1), 0);
}

/* The first column that a row sees, and the end of those. */
INLINE int2 seen_by(const struct geometry *g, const struct task *task, int row)
{
    const int own = task->first_row + live_row(task, row);
    if (GIVES_DQ)
        return keys_seen_by(g, task->length, own);
    if (!g->causal)
        return (int2)(0, g->queries);
    const int first = own - task->length + g->queries;
    return (int2)(clamp(first, 0, g->queries), clamp(first + g->window, 0, g->queries));
}

/* Each head of the rows is a matrix. Tiles of keys are numbered backwards, since more causal queries see the earlier
 * keys, and matrix_and_tile expects the longest tasks last. */
INLINE struct task task_at(const struct geometry *g, global const long *lengths, uint number)
{
    const uint2 place = matrix_and_tile(g, number);
    const uint heads = g->key_heads * BY_PASS(g->sharing, 1);
    struct task task;
    task.batch = place.x / heads;
    task.head = place.x % heads;
    task.first_row = BY_PASS(place.y, (g->tiles - 1 - place.y)) * ROWS;
    task.rows = min(ROWS, BY_PASS(g->queries, g->keys) - task.first_row);
    task.length = length_of(g, lengths, task.batch);
    task.live = BY_PASS(task.rows, clamp(task.length - task.first_row, 0, task.rows));

    const int2 first = seen_by(g, &task, 0), last = seen_by(g, &task, ROWS - 1);
    task.begin = first.x;
    task.end = task.live ? last.y : first.x;
    task.common = (int2)(last.x, first.y);
    return task;
}

/* A tile of a task, by its head of queries and its first column. Keys go through all the heads that share them. */
struct step {
    int head, column;
};

INLINE struct step first_step(const struct geometry *g, const struct task *task)
{
    return (struct step){task->head * BY_PASS(1, g->sharing), task->begin};
}

INLINE bool is_within(const struct geometry *g, const struct task *task, struct step step)
{
    return step.column < task->end && (GIVES_DQ || step.head < (task->head + 1) * g->sharing);
}

INLINE struct step next_step(const struct task *task, struct step step)
{
    step.column += COLUMNS;
    return GIVES_DQ || step.column < task->end ? step : (struct step){step.head + 1, task->begin};
}

#define FOR_STEPS(step) \
    for (struct step step = first_step(&g, &task); is_within(&g, &task, step); step = next_step(&task, step))

INLINE long line_at(const struct layout *x, const struct task *task, int head, int line)
{
    return x->offset + task->batch * x->batch + head * x->head + line * x->line;
}

INLINE long row_at(const struct layout *x, const struct task *task, int row)
{
    return line_at(x, task, task->head, task->first_row + row);
}

/* Successive rows or columns. */
struct pairs {
    global const S *first, *second;
    long first_stride, second_stride;
};

INLINE struct pairs pairs_at(global const S *first, const struct layout *x, global const S *second,
                             const struct layout *y, const struct task *task, int head, int line)
{
    first += line_at(x, task, head, line);
    second += line_at(y, task, head, line);
    return (struct pairs){first, second, x->line, y->line};
}

#define QUERIES_FROM(head, line) pairs_at(q, &g.q, seed, &more.seed, &task, head, line)
#define KEYS_FROM(head, line) pairs_at(k, &g.k, v, &g.v, &task, head, line)
#define TASK_ROWS BY_PASS(QUERIES_FROM, KEYS_FROM)(task.head, task.first_row)
#define COLUMNS_OF(step) \
    BY_PASS(KEYS_FROM(task.head / g.sharing, (step).column), QUERIES_FROM((step).head, (step).column))

/* The mask's element is at the sum of a row's place, a head's, and the column times this. */
#define MASK_STRIDE(g) BY_PASS((g).mask_key, (g).mask.line)

INLINE long mask_row_at(const struct geometry *g, const struct task *task, int row)
{
    return line_at(&g->mask, task, 0, 0) + (task->first_row + live_row(task, row)) * BY_PASS(g->mask.line, g->mask_key);
}

INLINE long statistic_at(const struct geometry *g, const struct task *task, int head, int which, int query)
{
    return (((long)task->batch * g->key_heads * g->sharing + head) * 3 + which) * g->queries + query;
}

/* What to subtract from a query's scores, and the start of its mean slope. The caller adds to that the dot product of
 * the query's seed with its result. */
INLINE PASTE(E, 2) start_query(global const E *logsumexp, const struct gradient_layouts *more, const struct task *task,
                               int row)
{
    logsumexp += row_at(&more->logsumexp, task, live_row(task, row));
    if (*logsumexp == -INFINITY)
        return 0;
    return (PASTE(E, 2))(*logsumexp, more->logsumexp_seed ? -logsumexp[more->logsumexp_seed] : 0);
}

/* A part of that product: every `step`-th vector of features from `first` on. */
INLINE E seed_dot_result(global const S *seed, global const S *result, const struct gradient_layouts *more,
                         const struct task *task, int row, int first, int step)
{
    seed += row_at(&more->seed, task, live_row(task, row));
    result += row_at(&more->result, task, live_row(task, row));
    BY_LANE(E) products = {(T)0};
    UNROLL for (int i = 0; i < DIVIDE_UP(VALUE_SIZE, step * WIDTH); i++) {
        const int feature = (first + i * step) * WIDTH;
        products.all += features(seed, feature, VALUE_SIZE) * features(result, feature, VALUE_SIZE);
    }
    E sum = 0;
    UNROLL for (int i = 0; i < WIDTH; i++)
        sum += products.lane[i];
    return sum;
}

INLINE void leave_statistics(global E *statistics, const struct geometry *g, const struct task *task, int row, E shift,
                             E mean_slope, E reciprocal)
{
    statistics += statistic_at(g, task, task->head, 0, task->first_row + row);
    statistics[SHIFTS * g->queries] = shift;
    statistics[MEAN_SLOPES * g->queries] = mean_slope;
    statistics[RECIPROCALS * g->queries] = reciprocal;
}

/* Where the sums of the first lines go, and those of the second. */
#define FIRST_GRADIENT(row) (BY_PASS(dq, dk) + row_at(&more.BY_PASS(dq, dk), &task, row))
#define SECOND_GRADIENT(row) (dv + row_at(&more.dv, &task, row))
