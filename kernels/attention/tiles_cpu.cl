/* Attention of many queries on a CPU. */
#include "attention/task.cl"
#include "attention/products_cpu.cl"

struct rows {
    T peak[VECTORS], total[VECTORS], factor[VECTORS];
    struct sight sight;
};

/* Turns scores into weights, and leaves the factors that bring earlier sums to the new peaks. */
APART WIDE void weigh(global T *scores, struct rows *rows, int count)
{
    for (int first = 0; first < VECTORS; first += AT_ONCE) {
        T peak[AT_ONCE], shift[AT_ONCE], total[AT_ONCE];
        UNROLL for (int j = 0; j < AT_ONCE; j++)
            peak[j] = rows->peak[first + j];
        for (int i = 0; i < count; i++)
            UNROLL for (int j = 0; j < AT_ONCE; j++)
                peak[j] = scores[i * VECTORS + first + j] > peak[j] ? scores[i * VECTORS + first + j] : peak[j];
        UNROLL for (int j = 0; j < AT_ONCE; j++) {
            shift[j] = SHIFT(T, peak[j]);
            total[j] = 0;
        }
        for (int i = 0; i < count; i++)
            UNROLL for (int j = 0; j < AT_ONCE; j++)
                total[j] += scores[i * VECTORS + first + j] = weight_of(scores[i * VECTORS + first + j] - shift[j]);
        UNROLL for (int j = 0; j < AT_ONCE; j++) {
            rows->factor[first + j] = weight_of(rows->peak[first + j] - shift[j]);
            rows->total[first + j] = rows->total[first + j] * rows->factor[first + j] + total[j];
            rows->peak[first + j] = peak[j];
        }
    }
}

/* A work-item's scratch memory, which lib/routines/attention/portable.c sizes. */
struct room {
    T queries[SIZE * VECTORS], scores[KEYS * VECTORS], sums[WHOLE_LINES(VALUE_SIZE) * VECTORS];
    E packed[KEYS * PITCH(LARGER(SIZE, VALUE_SIZE))];
};

APART WIDE void start(struct rows *rows, global struct room *room, const struct geometry *g, const struct task *task,
                      global const S *q, E scale)
{
    for (int row = 0; row < ROWS; row++) {
        set_sight(&rows->sight, row, seen_by(g, task, row), MASK == NO_MASK ? 0 : row_at(&g->mask, g, task, row));
        put_row(room->queries, row, q + row_at(&g->q, g, task, row), SIZE, scale);
    }
    for (int j = 0; j < VECTORS; j++) {
        rows->peak[j] = -INFINITY;
        rows->total[j] = 0;
    }
    for (int i = 0; i < WHOLE_LINES(VALUE_SIZE) * VECTORS; i++)
        room->sums[i] = 0;
}

APART WIDE void finish(const struct outlet *to, const struct rows *rows, global const T *sums, int row)
{
    const E total = ((const E *)rows->total)[row];
    emit_total(to, ((const E *)rows->peak)[row], total);
    for (int first = 0; first < VALUE_SIZE; first += WIDTH)
        emit_sums(to, first, row_of(sums, row, first, VALUE_SIZE), total);
}

APART WIDE void add_block(struct rows *rows, global struct room *room, const struct geometry *g,
                          const struct task *task, global const S *k, global const S *v, global const uchar *mask,
                          int key)
{
    const int count = min(KEYS, task->end - key);
    pack(room->packed, k + head_at(&g->k, task) + key * g->k.line, g->k.line, count, SIZE);
    multiply(room->scores, 0, room->packed, PITCH(SIZE), 1, room->queries, count, SIZE);
    apply_mask(room->scores, &rows->sight, mask, key * g->mask_key, g->mask_key, task->rows, count);
    if (is_edge(task->common, key))
        hide(room->scores, &rows->sight, key, count);
    weigh(room->scores, rows, count);
    pack(room->packed, v + head_at(&g->v, task) + key * g->v.line, g->v.line, count, VALUE_SIZE);
    multiply(room->sums, rows->factor, room->packed, 1, PITCH(VALUE_SIZE), room->scores, VALUE_SIZE, count);
}

KERNEL attend(PARAMETERS)
{
    global struct room *room = (global struct room *)scratch + get_group_id(0);
    FOR_OWN_TASKS(number) {
        const struct task task = task_at(&g, lengths, number);
        struct rows rows;
        start(&rows, room, &g, &task, q, scale);
        for (int key = task.begin; key < task.end; key += KEYS)
            add_block(&rows, room, &g, &task, k, v, mask, key);
        for (int row = 0; row < task.rows; row++) {
            const struct outlet to = OUTLET(task, row);
            finish(&to, &rows, room->sums, row);
        }
    }
}
