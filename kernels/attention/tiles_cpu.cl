/* Attention of many queries on a CPU.
 *
 * Each lane of a vector is a row. So the softmax needs nothing from other lanes, and both products multiply
 * vectors by single elements of the keys or values, which need no transposition. A vector is one cache line. */
#include "attention/cpu.cl"

#define VECTORS (ROWS / WIDTH)

/* LINES by AT_ONCE vectors of sums fill three quarters of the registers. */
#ifdef __AVX512F__
#define AT_ONCE 4
#define WIDE __attribute__((min_vector_width(512)))
#else
#define AT_ONCE 1
#define WIDE
#endif

#define PITCH(size) (DIVIDE_UP((size) + LINES, WIDTH) * WIDTH)
#define SUM_LINES (DIVIDE_UP(VALUE_SIZE, LINES) * LINES)

/* For `count` lines, rounded up to LINES: to[line] = to[line] * factors + the sum over i < depth of
 * elements[line * across + i * along] * vectors[i]. Without factors, `to` is only written. */
INLINE void multiply(global T *to, const T *factors, global const E *elements, int across, int along,
                     global const T *vectors, int count, int depth)
{
    for (int line = 0; line < count; line += LINES) {
        for (int first = 0; first < VECTORS; first += AT_ONCE) {
            T sums[LINES][AT_ONCE];
            UNROLL for (int l = 0; l < LINES; l++)
                UNROLL for (int j = 0; j < AT_ONCE; j++)
                    sums[l][j] = factors ? to[(line + l) * VECTORS + first + j] * factors[first + j] : (T)0;
            global const E *element = elements + line * across;
            global const T *vector = vectors + first;
            _Pragma("unroll 2") for (int i = 0; i < depth; i++, element += along, vector += VECTORS)
                UNROLL for (int l = 0; l < LINES; l++)
                    UNROLL for (int j = 0; j < AT_ONCE; j++)
                        sums[l][j] += element[l * across] * vector[j];
            UNROLL for (int l = 0; l < LINES; l++)
                UNROLL for (int j = 0; j < AT_ONCE; j++)
                    to[(line + l) * VECTORS + first + j] = sums[l][j];
        }
    }
}

/* Copies `count` keys or values, and pads them with zeros. That widens half types, and keeps lines that lie a
 * power of two apart out of each other's sets in the cache. */
INLINE void pack(global E *to, global const S *from, long stride, int count, int size)
{
    for (int line = 0; line < DIVIDE_UP(count, LINES) * LINES; line++) {
        for (int i = 0; i < PITCH(size); i += WIDTH) {
            if (i < size)
                READ_SOON(from + (line + 2 * LINES) * stride + i);
            *(global T *)(to + line * PITCH(size) + i) = line < count ? features(from + line * stride, i, size) : 0;
        }
    }
}

struct rows {
    T peak[VECTORS], total[VECTORS], factor[VECTORS];
    BY_LANE(BY_BITS(int, long)) begin[VECTORS], end[VECTORS];
    long mask[ROWS];
};

APART WIDE void hide(global T *scores, const struct rows *rows, int key, int count)
{
    for (int i = 0; i < count; i++) {
        const I own = (I)(key + i);
        for (int j = 0; j < VECTORS; j++)
            scores[i * VECTORS + j] =
                (own >= rows->begin[j].all) & (own < rows->end[j].all) ? scores[i * VECTORS + j] : (T)-INFINITY;
    }
}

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
    T queries[SIZE * VECTORS], scores[KEYS * VECTORS], sums[SUM_LINES * VECTORS];
    E packed[KEYS * PITCH(SIZE > VALUE_SIZE ? SIZE : VALUE_SIZE)];
};

APART WIDE void start(struct rows *rows, global struct room *room, const struct geometry *g, const struct task *task,
                  global const S *q, E scale)
{
    for (int row = 0; row < ROWS; row++) {
        const int2 seen = seen_by(g, task, row);
        rows->begin[row / WIDTH].lane[row % WIDTH] = seen.x;
        rows->end[row / WIDTH].lane[row % WIDTH] = seen.y;
        rows->mask[row] = MASK == NO_MASK ? 0 : row_at(&g->mask, g, task, row);
        global const S *query = q + row_at(&g->q, g, task, row);
        for (int first = 0; first < SIZE; first += WIDTH) {
            BY_LANE(E) part = {features(query, first, SIZE) * scale};
            for (int i = 0; i < min(WIDTH, SIZE - first); i++)
                ((global E *)room->queries)[(first + i) * ROWS + row] = part.lane[i];
        }
    }
    for (int j = 0; j < VECTORS; j++) {
        rows->peak[j] = -INFINITY;
        rows->total[j] = 0;
    }
    for (int i = 0; i < SUM_LINES * VECTORS; i++)
        room->sums[i] = 0;
}

APART WIDE void finish(const struct outlet *to, const struct rows *rows, global const E *sums, int row)
{
    const E total = ((const E *)rows->total)[row];
    emit_total(to, ((const E *)rows->peak)[row], total);
    for (int first = 0; first < VALUE_SIZE; first += WIDTH) {
        BY_LANE(E) part;
        UNROLL for (int i = 0; i < WIDTH; i++)
            part.lane[i] = sums[min(first + i, VALUE_SIZE - 1) * ROWS + row];
        emit_sums(to, first, part.all, total);
    }
}

APART WIDE void add_block(struct rows *rows, global struct room *room, const struct geometry *g,
                          const struct task *task, global const S *k, global const S *v, global const uchar *mask,
                          int key)
{
    const int count = min(KEYS, task->end - key);
    global E *scores = (global E *)room->scores;
    pack(room->packed, k + head_at(&g->k, task) + key * g->k.line, g->k.line, count, SIZE);
    multiply(room->scores, 0, room->packed, PITCH(SIZE), 1, room->queries, count, SIZE);
    for (int row = 0; MASK != NO_MASK && row < task->rows; row++)
        for (int i = 0; i < count; i++)
            scores[i * ROWS + row] = masked(scores[i * ROWS + row], mask, rows->mask[row] + (key + i) * g->mask_key);
    if (is_edge(task, key))
        hide(room->scores, rows, key, count);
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
            finish(&to, &rows, (global const E *)room->sums, row);
        }
    }
}
