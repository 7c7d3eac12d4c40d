/* A pass of attention's gradient on any GPU. */
#include "attention/gradient.cl"
#include "attention/products_gpu.cl"

INLINE void hide(T *scores, const struct geometry *g, const struct task *task, global const uchar *mask,
                 struct step step)
{
    UNROLL for (int r = 0; r < WIDTH; r++) {
        const int row = get_local_id(0) / TEAM * WIDTH + r;
        hide_in_row(scores, r, seen_by(g, task, row), mask, mask_row_at(g, task, row) + step.head * g->mask.head,
                    MASK_STRIDE(*g), step.column);
    }
}

/* Of the work-item's j-th column. */
INLINE E statistic_of(global const E *statistics, const struct geometry *g, const struct task *task, struct step step,
                      int which, int j)
{
    const int column = step.column + j * TEAM + get_local_id(0) % TEAM;
    return statistics[statistic_at(g, task, step.head, which, min(column, task->end - 1))];
}

#define STATISTIC(which, j) statistic_of(statistics, &g, &task, step, which, j)

INLINE void emit(global S *line, T sums[][WIDTH], int r, bool is_live, int size, E factor)
{
    FOR_EACH(j, OWN_PARTS, size)
        store_features(line, (j * TEAM + get_local_id(0) % TEAM) * WIDTH, size, is_live ? sums[j][r] * factor : (T)0);
}

KERNEL differentiate(PARAMETERS)
{
    local T row_chunk[ROWS * PITCH], chunk[COLUMNS * PITCH], shared[COLUMNS * WEIGHT_PITCH], exchange[GROUP];
    local long places[ROWS];
    const struct task task = task_at(&g, lengths, get_group_id(0));
    const struct pairs rows = TASK_ROWS;
    const int item = get_local_id(0), first_row = item / TEAM * WIDTH, member = item % TEAM;
    if (item < ROWS)
        places[item] = live_row(&task, item);
    T first_sums[OWN_PARTS(SIZE)][WIDTH], second_sums[OWN_PARTS(VALUE_SIZE)][WIDTH], total = 0;
    clear_sums(first_sums, SIZE);
    clear_sums(second_sums, VALUE_SIZE);

#if GIVES_DQ
    BY_LANE(E) shift, mean_slope, dots;
    UNROLL for (int r = 0; r < WIDTH; r++) {
        const PASTE(E, 2) query = start_query(logsumexp, &more, &task, first_row + r);
        shift.lane[r] = query.x;
        mean_slope.lane[r] = query.y;
        dots.lane[r] = seed_dot_result(seed, result, &more, &task, first_row + r, member, TEAM);
    }
    mean_slope.all += team_sum(dots.all, exchange);
#endif

    FOR_STEPS(step) {
        const struct pairs columns = COLUMNS_OF(step);
        const int count = min(COLUMNS, task.end - step.column);
        T weights[OWN_COLUMNS], slopes[OWN_COLUMNS];
        score_tile(weights, row_chunk, chunk, rows.first, places, rows.first_stride, scale, columns.first,
                   columns.first_stride, count, SIZE);
        if (MASK != NO_MASK || is_edge(task.common, step.column))
            hide(weights, &g, &task, mask, step);
        UNROLL for (int j = 0; j < OWN_COLUMNS; j++) {
            total += weights[j] = FN(exp)(weights[j] - BY_PASS(shift.all, STATISTIC(SHIFTS, j)));
            if (ADDS_MASK && !GIVES_DQ)
                weights[j] *= STATISTIC(RECIPROCALS, j);
            if (GIVES_DV)
                shared[own_weight(j)] = weights[j];
        }
#if GIVES_DV
        sum_tile(second_sums, shared, chunk, columns.second, columns.second_stride, count, VALUE_SIZE);
#endif
#if NEEDS_SLOPES
        score_tile(slopes, row_chunk, chunk, rows.second, places, rows.second_stride, 1, columns.second,
                   columns.second_stride, count, VALUE_SIZE);
        UNROLL for (int j = 0; j < OWN_COLUMNS; j++)
            shared[own_weight(j)] = weights[j] * (slopes[j] - BY_PASS(mean_slope.all, STATISTIC(MEAN_SLOPES, j)));
        sum_tile(first_sums, shared, chunk, columns.first, columns.first_stride, count, SIZE);
#endif
    }

#if ADDS_MASK && GIVES_DQ
    barrier(CLK_LOCAL_MEM_FENCE);
    total = team_sum(total, exchange);
#else
    total = 1;
#endif
    UNROLL for (int r = 0; r < WIDTH; r++) {
        const int row = first_row + r;
        const E reciprocal = reciprocal_of(lane_of(total, r));
        if (NEEDS_SLOPES && row < task.rows)
            emit(FIRST_GRADIENT(row), first_sums, r, row < task.live, SIZE, scale * reciprocal);
        if (GIVES_DV && row < task.rows)
            emit(SECOND_GRADIENT(row), second_sums, r, row < task.live, VALUE_SIZE, 1);
#if GIVES_DQ
        if (member == 0 && row < task.rows)
            leave_statistics(statistics, &g, &task, row, shift.lane[r], mean_slope.lane[r], reciprocal);
#endif
    }
}
