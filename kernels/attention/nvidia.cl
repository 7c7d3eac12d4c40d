/* Attention on NVIDIA's tensor cores, given the two products of mma.cl or wgmma.cl.
 *
 * The queries stay in registers, and blocks of keys and of values alternate between two places each. The values
 * run one block behind: while they are being summed, the next scores become weights. */

#define KEY_BYTES BLOCK_BYTES(KEYS, SIZE)
#define VALUE_BYTES BLOCK_BYTES(KEYS, VALUE_SIZE)

/* At the start the queries lie behind the first keys, and at the end the results take the place of all. */
#define LOCAL_BYTES LARGER(2 * (KEY_BYTES + VALUE_BYTES), KEY_BYTES + BLOCK_BYTES(ROWS, LARGER(SIZE, VALUE_SIZE)))

/* The upper or lower of a lane's two rows. Four neighbouring lanes share it, each with a part of the total. */
struct row {
    float peak, total, factor;
    int2 seen;
    long mask;
};

INLINE void read_queries(uint *queries, uint block, global const S *q, const struct geometry *g,
                         const struct task *task)
{
    const uint item = get_local_id(0);
    UNROLL for (int i = 0; i < ROWS; i += GROUP / 8) {
        global const S *line = q + row_at(&g->q, g, task, i + item / 8);
        UNROLL for (int panel = 0; panel < PANELS(SIZE); panel++) {
            const uint chunk = 8 * panel + item % 8;
            copy_chunk(block + chunk_at(i + item / 8, chunk, ROWS), line + 8 * chunk, 8 * chunk < SIZE);
        }
    }
    await_copies();
    read_rows(queries, block, SIZE);
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Turns the products of the keys from `key` on into weights. */
INLINE void weigh(float *scores, struct row *rows, const struct geometry *g, const struct task *task, float scale,
                  global const uchar *mask, int key)
{
    UNROLL for (int i = 0; i < SCORES; i++)
        scores[i] *= scale * UNIT;
    if (is_edge(task->common, key)) {
        UNROLL for (int i = 0; i < SCORES; i++)
            scores[i] =
                visible(scores[i], rows[ROW_OF(i)].seen, mask, rows[ROW_OF(i)].mask, g->mask_key, key + COLUMN_OF(i));
    } else {
        UNROLL for (int i = 0; i < SCORES; i++)
            scores[i] = masked(scores[i], mask, rows[ROW_OF(i)].mask + (key + COLUMN_OF(i)) * g->mask_key);
    }

    float peaks[2] = {rows[0].peak, rows[1].peak}, shifts[2];
    UNROLL for (int i = 0; i < SCORES; i++)
        peaks[ROW_OF(i)] = fmax(peaks[ROW_OF(i)], scores[i]);
    UNROLL for (int r = 0; r < 2; r++) {
        peaks[r] = fmax(peaks[r], from_lane(peaks[r], 1));
        peaks[r] = fmax(peaks[r], from_lane(peaks[r], 2));
        shifts[r] = SHIFT(float, peaks[r]);
        rows[r].factor = weight_of(rows[r].peak - shifts[r]);
        rows[r].peak = peaks[r];
        rows[r].total *= rows[r].factor;
    }
    UNROLL for (int i = 0; i < SCORES; i++)
        rows[ROW_OF(i)].total += scores[i] = weight_of(scores[i] - shifts[ROW_OF(i)]);
}

INLINE void emit_rows(global S *result, local uchar *block, const float *sums, const struct row *rows,
                      const struct geometry *g, const struct task *task)
{
    const uint item = get_local_id(0);
    const float reciprocals[2] = {reciprocal_of(rows[0].total), reciprocal_of(rows[1].total)};
    barrier(CLK_LOCAL_MEM_FENCE);
    write_rows(block, sums, reciprocals, VALUE_SIZE);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < ROWS; i += GROUP / 8) {
        const int row = i + item / 8;
        global uint4 *line = (global uint4 *)(result + row_number(g, task, row) * VALUE_SIZE);
        UNROLL for (int panel = 0; panel < PANELS(VALUE_SIZE); panel++) {
            const uint chunk = 8 * panel + item % 8;
            if (row < task->rows && 8 * chunk < VALUE_SIZE)
                line[chunk] = *(local const uint4 *)(block + chunk_at(row, chunk, ROWS));
        }
    }
}

#define KEYS_AT(turn) (start + (turn) % 2 * KEY_BYTES)
#define VALUES_AT(turn) (start + 2 * KEY_BYTES + (turn) % 2 * VALUE_BYTES)
#define FETCH_KEYS(turn, key) fetch_block(KEYS_AT(turn), KEYS, k + (key) * g.k.line, g.k.line, task.end - (key), SIZE)
#define FETCH_VALUES(turn, key) \
    fetch_block(VALUES_AT(turn), KEYS, v + (key) * g.v.line, g.v.line, task.end - (key), VALUE_SIZE)

KERNEL attend(PARAMETERS)
{
    local uchar memory[LOCAL_BYTES] __attribute__((aligned(1024)));
    BEGIN();
    const uint start = (uint)(size_t)memory;
    const struct task task = task_at(&g, lengths, get_group_id(0));
    k += head_at(&g.k, &task);
    v += head_at(&g.v, &task);

    uint queries[4 * STEPS(SIZE)], weights[SCORES / 2];
    FETCH_KEYS(0, task.begin);
    read_queries(queries, KEYS_AT(1), q, &g, &task);
    struct row rows[2];
    UNROLL for (int r = 0; r < 2; r++)
        rows[r] = (struct row){-INFINITY, 0, 0, seen_by(&g, &task, own_row(r)), row_at(&g.mask, &g, &task, own_row(r))};
    float scores[SCORES], sums[SUMS(VALUE_SIZE)];
    CLEAR(scores, SCORES);
    CLEAR(sums, SUMS(VALUE_SIZE));

    if (task.begin < task.end) {
        start_scores(scores, queries, KEYS_AT(0), SIZE);
        FETCH_KEYS(1, task.begin + KEYS);
        FETCH_VALUES(0, task.begin);
        AWAIT(scores, SCORES, 0);
        weigh(scores, rows, &g, &task, scale, mask, task.begin);
        round_weights(weights, scores);

        uint turn = 1;
        for (int key = task.begin + KEYS; key < task.end; key += KEYS, turn++) {
            await_copies();
            start_scores(scores, queries, KEYS_AT(turn), SIZE);
            start_sums(sums, weights, VALUES_AT(turn - 1), VALUE_SIZE);
            FETCH_KEYS(turn + 1, key + KEYS);
            FETCH_VALUES(turn, key);
            AWAIT(scores, SCORES, 1);
            weigh(scores, rows, &g, &task, scale, mask, key);
            AWAIT(sums, SUMS(VALUE_SIZE), 0);
            UNROLL for (int i = 0; i < SUMS(VALUE_SIZE); i++)
                sums[i] *= rows[ROW_OF(i)].factor;
            round_weights(weights, scores);
        }
        await_copies();
        start_sums(sums, weights, VALUES_AT(turn - 1), VALUE_SIZE);
        AWAIT(sums, SUMS(VALUE_SIZE), 0);
    }

    UNROLL for (int r = 0; r < 2; r++) {
        rows[r].total = row_sum(rows[r].total);
        if (own_row(r) < task.rows) {
            const struct outlet to = OUTLET(task, own_row(r));
            if (get_local_id(0) % 4 == 0)
                emit_total(&to, rows[r].peak / UNIT, rows[r].total);
            UNROLL for (int i = 0; i < VALUE_SIZE / 2; i++)
                if (partials && ROW_OF(i) == r)
                    to.partial[COLUMN_OF(i)] = sums[i];
        }
    }
    if (!partials)
        emit_rows(result, memory, sums, rows, &g, &task);
}
