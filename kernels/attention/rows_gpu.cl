/* Attention of few queries on any GPU. A task's rows are heads of one query, so all of them see the same keys.
 *
 * KEYS is GROUP, and each work-item scores one key. Then teams of LANES work-items, with a vector of the
 * features each, weigh the values. A team has its own peak until the end, so a step needs no reduction. */
#include "attention/task.cl"

#define PARTS DIVIDE_UP(SIZE, WIDTH)
#define TEAMS (GROUP / LANES)

/* The values that a work-item has on their way at once. */
#define BATCH (LANES < 16 ? LANES : 16)

INLINE E sum_of_lanes(T x)
{
    BY_LANE(E) parts = {x};
    E sum = 0;
    UNROLL for (int i = 0; i < WIDTH; i++)
        sum += parts.lane[i];
    return sum;
}

struct row {
    T sums;
    E peak, total;
};

/* The last key stands in for those after it, with a weight of 0. So no load waits for a branch. */
INLINE void fetch_values(T *values, global const S *v, long stride, int first, int end)
{
    const int feature = min((int)get_local_id(0) % LANES, (VALUE_SIZE - 1) / WIDTH) * WIDTH;
    UNROLL for (int i = 0; i < BATCH; i++)
        values[i] = features(v + min(first + i * TEAMS, end - 1) * stride, feature, VALUE_SIZE);
}

/* Adds BATCH values, whose scores lie TEAMS apart. */
INLINE void add_values(struct row *row, local const E *scores, const T *values)
{
    E peak = row->peak;
    UNROLL for (int i = 0; i < BATCH; i++)
        peak = fmax(peak, scores[i * TEAMS]);
    const E shift = SHIFT(E, peak), factor = exp(row->peak - shift);
    row->peak = peak;
    row->total *= factor;
    row->sums *= factor;
    UNROLL for (int i = 0; i < BATCH; i++) {
        const E weight = exp(scores[i * TEAMS] - shift);
        row->total += weight;
        row->sums += weight * values[i];
    }
}

/* Leaves the sum of all teams' rows in the first team's. */
INLINE void join_teams(struct row *row, local T *sums, local E *peaks, local E *totals)
{
    const int item = get_local_id(0), team = item / LANES, lane = item % LANES;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0)
        peaks[team] = row->peak;
    barrier(CLK_LOCAL_MEM_FENCE);
    E peak = -INFINITY;
    for (int i = 0; i < TEAMS; i++)
        peak = fmax(peak, peaks[i]);
    const E factor = exp(row->peak - SHIFT(E, peak));
    sums[item] = row->sums * factor;
    if (lane == 0)
        totals[team] = row->total * factor;
    barrier(CLK_LOCAL_MEM_FENCE);
    row->peak = peak;
    row->sums = 0;
    row->total = 0;
    for (int i = 0; i < (team ? 0 : TEAMS); i++) {
        row->sums += sums[i * LANES + lane];
        row->total += totals[i];
    }
}

KERNEL attend(PARAMETERS)
{
    local T sums[GROUP];
    local E scores[ROWS * KEYS], peaks[TEAMS], totals[TEAMS];
    const struct task task = task_at(&g, lengths, get_group_id(0));
    const int item = get_local_id(0), team = item / LANES, lane = item % LANES;
    k += head_at(&g.k, &task);
    v += head_at(&g.v, &task);
    struct row rows[ROWS];
    UNROLL for (int r = 0; r < ROWS; r++) {
        rows[r].sums = 0;
        rows[r].peak = -INFINITY;
        rows[r].total = 0;
    }

    /* All that a step reads is asked for before its first barrier, since few tasks must not wait in turn. */
    for (int key = task.begin; key < task.end; key += KEYS) {
        const int own = min(key + item, task.end - 1);
        T values[BATCH], dots[ROWS];
        fetch_values(values, v, g.v.line, key + team, task.end);
        UNROLL for (int r = 0; r < ROWS; r++)
            dots[r] = 0;
        _Pragma("unroll 16") for (int i = 0; i < PARTS; i++) {
            const T part = features(k + own * g.k.line, i * WIDTH, SIZE);
            UNROLL for (int r = 0; r < ROWS; r++)
                dots[r] += features(q + row_at(&g.q, &g, &task, r), i * WIDTH, SIZE) * part;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int r = 0; r < ROWS; r++) {
            const E score =
                masked(sum_of_lanes(dots[r]) * scale, mask, row_at(&g.mask, &g, &task, r) + own * g.mask_key);
            scores[r * KEYS + item] = key + item < task.end ? score : -INFINITY;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int first = team; first < min(KEYS, task.end - key); first += BATCH * TEAMS) {
            if (LANES > BATCH && first > team)
                fetch_values(values, v, g.v.line, key + first, task.end);
            UNROLL for (int r = 0; r < ROWS; r++)
                add_values(&rows[r], scores + r * KEYS + first, values);
        }
    }

    UNROLL for (int r = 0; r < ROWS; r++) {
        join_teams(&rows[r], sums, peaks, totals);
        const struct outlet to = OUTLET(task, r);
        if (item == 0)
            emit_total(&to, rows[r].peak, rows[r].total);
        if (team == 0)
            emit_sums(&to, lane * WIDTH, rows[r].sums, rows[r].total);
    }
}
