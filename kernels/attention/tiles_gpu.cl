/* Attention of many queries on any GPU. */
#include "attention/task.cl"
#include "attention/products_gpu.cl"

INLINE void hide(T *scores, const struct geometry *g, const struct task *task, global const uchar *mask, int key)
{
    UNROLL for (int r = 0; r < WIDTH; r++) {
        const int row = ITEM_AT(key) / TEAM * WIDTH + r;
        hide_in_row(scores, r, seen_by(g, task, row), mask, row_at(&g->mask, g, task, row), g->mask_key, key);
    }
}

KERNEL attend(PARAMETERS)
{
    local T queries[ROWS * PITCH], chunk[KEYS * PITCH], weights[KEYS * WEIGHT_PITCH], exchange[GROUP];
    local long query_starts[ROWS];
    const struct task task = task_at(&g, lengths, get_group_id(0));
    const int item = get_local_id(0), team = item / TEAM, member = item % TEAM;
    k += head_at(&g.k, &task);
    v += head_at(&g.v, &task);
    if (item < ROWS)
        query_starts[item] = row_at(&g.q, &g, &task, item);
    T peak = -INFINITY, total = 0, sums[OWN_PARTS(VALUE_SIZE)][WIDTH];
    clear_sums(sums, VALUE_SIZE);

    for (int key = task.begin; key < task.end; key += KEYS) {
        const int count = min(KEYS, task.end - key);
        T scores[OWN_COLUMNS];
        score_tile(scores, queries, chunk, q, query_starts, 1, scale, k + key * g.k.line, g.k.line, count, SIZE);
        if (MASK != NO_MASK || is_edge(task.common, key))
            hide(scores, &g, &task, mask, key);

        T highest = peak;
        UNROLL for (int j = 0; j < OWN_COLUMNS; j++)
            highest = fmax(highest, scores[j]);
        exchange[item] = highest;
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < TEAM; i++)
            highest = fmax(highest, exchange[team * TEAM + i]);
        const T shift = SHIFT(T, highest), factor = FN(exp)(peak - shift);
        peak = highest;
        total *= factor;
        UNROLL for (int j = 0; j < OWN_COLUMNS; j++)
            total += weights[own_weight(j)] = FN(exp)(scores[j] - shift);
        UNROLL for (int r = 0; r < WIDTH; r++)
            UNROLL for (int j = 0; j < OWN_PARTS(VALUE_SIZE); j++)
                sums[j][r] *= lane_of(factor, r);
        sum_tile(sums, weights, chunk, v + key * g.v.line, g.v.line, count, VALUE_SIZE);
    }

    total = team_sum(total, exchange);
    UNROLL for (int r = 0; r < WIDTH; r++) {
        if (team * WIDTH + r < task.rows) {
            const struct outlet to = OUTLET(task, team * WIDTH + r);
            if (member == 0)
                emit_total(&to, lane_of(peak, r), lane_of(total, r));
            UNROLL for (int j = 0; j < OWN_PARTS(VALUE_SIZE); j++)
                emit_sums(&to, (j * TEAM + member) * WIDTH, sums[j][r], lane_of(total, r));
        }
    }
}
