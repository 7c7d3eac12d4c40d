/* A pass of attention's gradient on a CPU. */
#include "attention/gradient.cl"
#include "attention/products_cpu.cl"

/* A work-item's scratch memory, which lib/routines/attention/portable.c sizes. */
struct room {
    T first_rows[SIZE * VECTORS], second_rows[VALUE_SIZE * VECTORS];
    T weights[COLUMNS * VECTORS], slopes[COLUMNS * VECTORS];
    T first_sums[WHOLE_LINES(SIZE) * VECTORS], second_sums[WHOLE_LINES(VALUE_SIZE) * VECTORS];
    E first_columns[COLUMNS * PITCH(SIZE)], second_columns[COLUMNS * PITCH(VALUE_SIZE)];
};

/* The pass whose rows are keys uses only `sight`. */
struct rows {
    BY_LANE(E) shift[VECTORS], mean_slope[VECTORS], total[VECTORS];
    struct sight sight;
};

#define OF_ROW(vectors, row) (vectors)[(row) / WIDTH].lane[(row) % WIDTH]

APART WIDE void start(struct rows *rows, global struct room *room, const struct geometry *g, const struct task *task,
                      const struct pairs *lines, E scale)
{
    for (int row = 0; row < ROWS && task->live; row++) {
        const int line = live_row(task, row);
        set_sight(&rows->sight, row, seen_by(g, task, row), mask_row_at(g, task, row));
        put_row(room->first_rows, row, lines->first + line * lines->first_stride, SIZE, scale);
        put_row(room->second_rows, row, lines->second + line * lines->second_stride, VALUE_SIZE, 1);
    }
    for (int i = 0; i < WHOLE_LINES(SIZE) * VECTORS; i++)
        room->first_sums[i] = 0;
    for (int i = 0; GIVES_DV && i < WHOLE_LINES(VALUE_SIZE) * VECTORS; i++)
        room->second_sums[i] = 0;
}

APART WIDE void start_queries(struct rows *rows, const struct gradient_layouts *more, const struct task *task,
                              global const S *seed, global const S *result, global const E *logsumexp)
{
    for (int row = 0; row < ROWS; row++) {
        const PASTE(E, 2) query = start_query(logsumexp, more, task, row);
        OF_ROW(rows->shift, row) = query.x;
        OF_ROW(rows->mean_slope, row) = query.y + seed_dot_result(seed, result, more, task, row, 0, 1);
        OF_ROW(rows->total, row) = 0;
    }
}

/* Turns scores into weights, and slopes into the scores' gradients. `statistics` are those of the columns. */
APART WIDE void weigh(global struct room *room, struct rows *rows, global const E *statistics, long queries, int count)
{
    for (int i = 0; i < count; i++) {
        UNROLL for (int j = 0; j < VECTORS; j++) {
            const int at = i * VECTORS + j;
            T weight = weight_of(room->weights[at] - BY_PASS(rows->shift[j].all, statistics[SHIFTS * queries + i]));
            if (ADDS_MASK && GIVES_DQ)
                rows->total[j].all += weight;
            else if (ADDS_MASK)
                weight *= statistics[RECIPROCALS * queries + i];
            if (GIVES_DV)
                room->weights[at] = weight;
            room->slopes[at] =
                weight * (room->slopes[at] - BY_PASS(rows->mean_slope[j].all, statistics[MEAN_SLOPES * queries + i]));
        }
    }
}

APART WIDE void add_tile(struct rows *rows, global struct room *room, const struct geometry *g,
                         const struct task *task, struct step step, const struct pairs *columns,
                         global const uchar *mask, global const E *statistics)
{
    const int count = min(COLUMNS, task->end - step.column);
    pack(room->first_columns, columns->first, columns->first_stride, count, SIZE);
    multiply(room->weights, 0, room->first_columns, PITCH(SIZE), 1, room->first_rows, count, SIZE);
    apply_mask(room->weights, &rows->sight, mask, step.head * g->mask.head + step.column * MASK_STRIDE(*g),
               MASK_STRIDE(*g), task->live, count);
    if (is_edge(task->common, step.column))
        hide(room->weights, &rows->sight, step.column, count);
    pack(room->second_columns, columns->second, columns->second_stride, count, VALUE_SIZE);
    multiply(room->slopes, 0, room->second_columns, PITCH(VALUE_SIZE), 1, room->second_rows, count, VALUE_SIZE);
    weigh(room, rows, statistics + BY_PASS(0, statistic_at(g, task, step.head, 0, step.column)), g->queries, count);

    T ones[VECTORS];
    UNROLL for (int j = 0; j < VECTORS; j++)
        ones[j] = 1;
    if (GIVES_DV)
        multiply(room->second_sums, ones, room->second_columns, 1, PITCH(VALUE_SIZE), room->weights, VALUE_SIZE, count);
    multiply(room->first_sums, ones, room->first_columns, 1, PITCH(SIZE), room->slopes, SIZE, count);
}

APART WIDE void emit(global S *line, global const T *sums, const struct task *task, int row, int size, E factor)
{
    for (int first = 0; first < size; first += WIDTH)
        store_features(line, first, size, row < task->live ? row_of(sums, row, first, size) * factor : (T)0);
}

KERNEL differentiate(PARAMETERS)
{
    global struct room *room = (global struct room *)scratch + get_group_id(0);
    FOR_OWN_TASKS(number) {
        const struct task task = task_at(&g, lengths, number);
        const struct pairs lines = TASK_ROWS;
        struct rows rows;
        start(&rows, room, &g, &task, &lines, scale);
        if (GIVES_DQ)
            start_queries(&rows, &more, &task, seed, result, logsumexp);
        FOR_STEPS(step) {
            const struct pairs columns = COLUMNS_OF(step);
            add_tile(&rows, room, &g, &task, step, &columns, mask, statistics);
        }
        for (int row = 0; row < task.rows; row++) {
            const E reciprocal = ADDS_MASK && GIVES_DQ ? reciprocal_of(OF_ROW(rows.total, row)) : 1;
            emit(FIRST_GRADIENT(row), room->first_sums, &task, row, SIZE, scale * reciprocal);
            if (GIVES_DV)
                emit(SECOND_GRADIENT(row), room->second_sums, &task, row, VALUE_SIZE, 1);
            if (GIVES_DQ)
                leave_statistics(statistics, &g, &task, row, OF_ROW(rows.shift, row), OF_ROW(rows.mean_slope, row),
                                 reciprocal);
        }
    }
}
