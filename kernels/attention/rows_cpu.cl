/* Attention of few queries on a CPU, with WIDTH 8. Vectors run along the features, and the keys and values are
 * read once, where they lie. A task's rows are heads of one query, so all of them see the same keys. */
#include "attention/task.cl"
#include "attention/cpu.cl"

#define PARTS DIVIDE_UP(SIZE, WIDTH)
#define VALUE_PARTS DIVIDE_UP(VALUE_SIZE, WIDTH)

/* How many keys ahead the cache is asked for a line. */
#define AHEAD 8

INLINE E sum_of_lanes(T x)
{
    return ((x.s0 + x.s4) + (x.s2 + x.s6)) + ((x.s1 + x.s5) + (x.s3 + x.s7));
}

struct row {
    T query[PARTS], sums[VALUE_PARTS];
    union {
        T all[KEYS / WIDTH];
        E lane[KEYS];
    } scores;
    E peak, total;
    long mask;
};

/* Turns a row's scores into weights, and brings its sums to the new peak. */
INLINE void weigh(struct row *row, int count)
{
    E peak = row->peak;
    for (int i = 0; i < count; i++)
        peak = row->scores.lane[i] > peak ? row->scores.lane[i] : peak;
    for (int i = count; i % WIDTH; i++)
        row->scores.lane[i] = -INFINITY;
    const T shift = SHIFT(E, peak), factor = weight_of(row->peak - shift);
    T total = 0;
    for (int i = 0; i * WIDTH < count; i++)
        total += row->scores.all[i] = weight_of(row->scores.all[i] - shift);
    for (int i = 0; i < VALUE_PARTS; i++)
        row->sums[i] *= factor;
    row->total = row->total * factor.s0 + sum_of_lanes(total);
    row->peak = peak;
}

INLINE T features_in_turn(global const S *line, long stride, int part, int size)
{
    if (part * sizeof(VECTOR(S)) % 64 == 0)
        READ_SOON(line + AHEAD * stride + part * WIDTH);
    return features(line, part * WIDTH, size);
}

KERNEL attend(PARAMETERS)
{
    FOR_OWN_TASKS(number) {
        const struct task task = task_at(&g, lengths, number);
        struct row rows[ROWS];
        for (int r = 0; r < ROWS; r++) {
            for (int i = 0; i < PARTS; i++)
                rows[r].query[i] = features(q + row_at(&g.q, &g, &task, r), i * WIDTH, SIZE) * scale;
            for (int i = 0; i < VALUE_PARTS; i++)
                rows[r].sums[i] = 0;
            rows[r].peak = -INFINITY;
            rows[r].total = 0;
            rows[r].mask = row_at(&g.mask, &g, &task, r);
        }

        for (int key = task.begin; key < task.end; key += KEYS) {
            const int count = min(KEYS, task.end - key);
            global const S *line = k + head_at(&g.k, &task) + key * g.k.line;
            for (int j = 0; j < count; j++, line += g.k.line) {
                T dots[ROWS];
                UNROLL for (int r = 0; r < ROWS; r++)
                    dots[r] = 0;
                UNROLL for (int i = 0; i < PARTS; i++) {
                    const T part = features_in_turn(line, g.k.line, i, SIZE);
                    UNROLL for (int r = 0; r < ROWS; r++)
                        dots[r] += rows[r].query[i] * part;
                }
                UNROLL for (int r = 0; r < ROWS; r++)
                    rows[r].scores.lane[j] =
                        masked(sum_of_lanes(dots[r]), mask, rows[r].mask + (key + j) * g.mask_key);
            }
            for (int r = 0; r < ROWS; r++)
                weigh(&rows[r], count);
            line = v + head_at(&g.v, &task) + key * g.v.line;
            for (int j = 0; j < count; j++, line += g.v.line) {
                UNROLL for (int i = 0; i < VALUE_PARTS; i++) {
                    const T part = features_in_turn(line, g.v.line, i, VALUE_SIZE);
                    UNROLL for (int r = 0; r < ROWS; r++)
                        rows[r].sums[i] += rows[r].scores.lane[j] * part;
                }
            }
        }

        for (int r = 0; r < ROWS; r++) {
            const struct outlet to = OUTLET(task, r);
            emit_total(&to, rows[r].peak, rows[r].total);
            for (int i = 0; i < VALUE_PARTS; i++)
                emit_sums(&to, i * WIDTH, rows[r].sums[i], rows[r].total);
        }
    }
}
