/* A pass of attention's gradient on NVIDIA's tensor cores, given the products of mma.cl or wgmma.cl.
 *
 * The columns alternate between two stages, of which one is being filled. While a tile's slopes are being computed,
 * its scores become weights. More overlap than that would take more registers, and it pays better to spend those on
 * another group. The host defines RESIDENT, the groups for which a compute unit must have registers. */

#define FIRST_BYTES(lines) BLOCK_BYTES(lines, SIZE)
#define PAIR_BYTES(lines) (FIRST_BYTES(lines) + BLOCK_BYTES(lines, VALUE_SIZE))

/* Rows that go to registers pass through the second stage. At the end the results overwrite the stages. */
#define ROWS_AT ((ROWS_STAY_IN_BLOCK ? 2 : 1) * PAIR_BYTES(COLUMNS))
#define LOCAL_BYTES LARGER(2 * PAIR_BYTES(COLUMNS), ROWS_AT + PAIR_BYTES(ROWS))

/* The statistics of a stage's columns. */
#define STATISTICS ((2 + ADDS_MASK) * COLUMNS)

/* The upper or lower of a lane's two rows. The pass whose rows are keys uses only `seen` and `mask`. */
struct row {
    float shift, mean_slope, total;
    int2 seen;
    long mask;
};

INLINE void fetch_pairs(uint to, int lines, struct pairs from, int count)
{
    fetch_block(to, lines, from.first, from.first_stride, count, SIZE);
    fetch_block(to + FIRST_BYTES(lines), lines, from.second, from.second_stride, count, VALUE_SIZE);
}

INLINE void fetch_statistics(local float *to, global const float *from, int queries, int count)
{
    UNROLL for (int i = 0; i < DIVIDE_UP(STATISTICS, GROUP); i++) {
        const uint at = i * GROUP + get_local_id(0);
        if (at < STATISTICS)
            asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"((uint)(size_t)(to + at)),
                         "l"((ulong)(from + at / COLUMNS * queries + at % COLUMNS)), "r"(at % COLUMNS < count ? 4 : 0)
                         : "memory");
    }
}

/* Where the columns of a tile are. */
struct source {
    struct pairs lines;
    global const float *statistics;
};

#define SOURCE_OF(step) \
    (struct source){COLUMNS_OF(step), statistics + statistic_at(&g, &task, (step).head, 0, (step).column)}

INLINE void move_on(struct source *source)
{
    source->lines.first += COLUMNS * source->lines.first_stride;
    source->lines.second += COLUMNS * source->lines.second_stride;
    source->statistics += COLUMNS;
}

INLINE void fetch_tile(uint to, local float *of_columns, const struct source *from, int queries, int count)
{
    fetch_pairs(to, COLUMNS, from->lines, count);
    if (!GIVES_DQ)
        fetch_statistics(of_columns, from->statistics, queries, count);
}

/* Of the column of a lane's i-th result. */
INLINE float statistic_of(local const float *of_columns, int which, int i)
{
    const float2 neighbours = *(local const float2 *)(of_columns + which * COLUMNS + COLUMN_OF(i / 4 * 4));
    return i % 2 ? neighbours.y : neighbours.x;
}

INLINE void weigh(float *scores, struct row *rows, local const float *of_columns, const struct geometry *g,
                  const struct task *task, struct step step, float scale, global const uchar *mask)
{
    const long head = step.head * g->mask.head;
    float factor = scale * UNIT;
    if (is_edge(task->common, step.column)) {
        UNROLL for (int i = 0; i < SCORES; i++)
            scores[i] = visible(scores[i] * factor, rows[ROW_OF(i)].seen, mask, rows[ROW_OF(i)].mask + head,
                                MASK_STRIDE(*g), step.column + COLUMN_OF(i));
        factor = 1;
    } else if (MASK != NO_MASK) {
        UNROLL for (int i = 0; i < SCORES; i++)
            scores[i] = masked(scores[i] * factor, mask,
                               rows[ROW_OF(i)].mask + head + (step.column + COLUMN_OF(i)) * MASK_STRIDE(*g));
        factor = 1;
    }
    UNROLL for (int i = 0; i < SCORES; i++) {
        const float shift = BY_PASS(rows[ROW_OF(i)].shift, statistic_of(of_columns, SHIFTS, i));
        rows[ROW_OF(i)].total += scores[i] = weight_of(fma(scores[i], factor, -shift));
        if (ADDS_MASK && !GIVES_DQ)
            scores[i] *= statistic_of(of_columns, RECIPROCALS, i);
    }
}

INLINE void emit_rows(global S *to, long stride, local const uchar *block, const struct task *task, int size)
{
    const uint item = get_local_id(0);
    UNROLL for (int i = 0; i < ROWS; i += GROUP / 8) {
        const int row = i + item / 8;
        FOR_EACH(panel, PANELS, size) {
            const uint chunk = 8 * panel + item % 8;
            if (row < task->rows && 8 * chunk < size)
                ((global uint4 *)(to + row * stride))[chunk] =
                    row < task->live ? *(local const uint4 *)(block + chunk_at(row, chunk, ROWS)) : (uint4)0;
        }
    }
}

#if ROWS_STAY_IN_BLOCK
#define START_SCORES(results, words, offset, columns, size) \
    start_scores_of_block(results, start + ROWS_AT + (offset), columns, size)
#else
#define START_SCORES(results, words, offset, columns, size) start_scores(results, words, columns, size)
#endif

KERNEL differentiate(PARAMETERS)
{
    local uchar memory[LOCAL_BYTES] __attribute__((aligned(1024)));
    local float of_columns[2][BY_PASS(2, STATISTICS)] __attribute__((aligned(8)));
    asm volatile("//resident %0" ::"n"(RESIDENT));
    BEGIN();
    const uint start = (uint)(size_t)memory;
    const struct task task = task_at(&g, lengths, get_group_id(0));
    fetch_pairs(start + ROWS_AT, ROWS, TASK_ROWS, task.live);
    struct source source = SOURCE_OF(first_step(&g, &task));
    fetch_tile(start, of_columns[0], &source, g.queries, task.end - task.begin);

    struct row rows[2];
    UNROLL for (int r = 0; r < 2; r++) {
        rows[r] = (struct row){0, 0, 0, seen_by(&g, &task, own_row(r)), mask_row_at(&g, &task, own_row(r))};
        if (GIVES_DQ) {
            const float2 query = start_query(logsumexp, &more, &task, own_row(r));
            rows[r].shift = query.x * UNIT;
            rows[r].mean_slope =
                query.y + row_sum(seed_dot_result(seed, result, &more, &task, own_row(r), get_local_id(0) % 4, 4));
        }
    }
    float weights[SCORES], slopes[SCORES], first_sums[SUMS(SIZE)], second_sums[SUMS(VALUE_SIZE)];
    CLEAR(weights, SCORES);
    CLEAR(slopes, SCORES);
    CLEAR(first_sums, SUMS(SIZE));
    CLEAR(second_sums, SUMS(VALUE_SIZE));
    await_copies();
#if !ROWS_STAY_IN_BLOCK
    uint first_rows[4 * STEPS(SIZE)], second_rows[4 * STEPS(VALUE_SIZE)];
    read_rows(first_rows, start + ROWS_AT, SIZE);
    read_rows(second_rows, start + ROWS_AT + FIRST_BYTES(ROWS), VALUE_SIZE);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif

    uint stage = 0;
    FOR_STEPS(step) {
        const uint first = start + stage * PAIR_BYTES(COLUMNS), second = first + FIRST_BYTES(COLUMNS);
        START_SCORES(weights, first_rows, 0, first, SIZE);
        if (NEEDS_SLOPES)
            START_SCORES(slopes, second_rows, FIRST_BYTES(ROWS), second, VALUE_SIZE);
        const struct step next = next_step(&task, step);
        if (is_within(&g, &task, next)) {
            move_on(&source);
            if (!GIVES_DQ && next.head != step.head)
                source = SOURCE_OF(next);
            fetch_tile(start + (stage ^ 1) * PAIR_BYTES(COLUMNS), of_columns[stage ^ 1], &source, g.queries,
                       task.end - next.column);
        }
        AWAIT(weights, SCORES, NEEDS_SLOPES);
        weigh(weights, rows, of_columns[stage], &g, &task, step, scale, mask);
        uint rounded_weights[SCORES / 2], gradients[SCORES / 2];
        round_weights(rounded_weights, weights);
        if (NEEDS_SLOPES) {
            AWAIT(slopes, SCORES, 0);
            UNROLL for (int i = 0; i < SCORES; i++)
                weights[i] *=
                    slopes[i] - BY_PASS(rows[ROW_OF(i)].mean_slope, statistic_of(of_columns[stage], MEAN_SLOPES, i));
            round_weights(gradients, weights);
        }
        if (GIVES_DV)
            start_sums(second_sums, rounded_weights, second, VALUE_SIZE);
        if (NEEDS_SLOPES)
            start_sums(first_sums, gradients, first, SIZE);
        AWAIT(first_sums, SUMS(SIZE), 0);
        AWAIT(second_sums, SUMS(VALUE_SIZE), 0);
        await_copies();
        stage ^= 1;
    }

    float factors[2], ones[2] = {1, 1};
    UNROLL for (int r = 0; r < 2; r++) {
        const float reciprocal = ADDS_MASK && GIVES_DQ ? reciprocal_of(row_sum(rows[r].total)) : 1;
        factors[r] = scale * reciprocal;
        if (GIVES_DQ && get_local_id(0) % 4 == 0 && own_row(r) < task.rows)
            leave_statistics(statistics, &g, &task, own_row(r), rows[r].shift, rows[r].mean_slope, reciprocal);
    }
    if (NEEDS_SLOPES)
        write_rows(memory, first_sums, factors, SIZE);
    if (GIVES_DV)
        write_rows(memory + FIRST_BYTES(ROWS), second_sums, ones, VALUE_SIZE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (NEEDS_SLOPES)
        emit_rows(FIRST_GRADIENT(0), more.BY_PASS(dq, dk).line, memory, &task, SIZE);
    if (GIVES_DV)
        emit_rows(SECOND_GRADIENT(0), more.dv.line, memory + FIRST_BYTES(ROWS), &task, VALUE_SIZE);
}
