/* The panels of a blocked LU factorization with partial pivoting, on column-major matrices of m rows and n columns.
 * A panel has at most SIDE columns, from `first` on. A work-group has at least 2 SIDE work-items.
 * HAS_OTHER_ROWS says whether there are more than HELD rows for each: the code for those takes registers too. */
#include "linalg/numbers.cl"

#define BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

struct candidate {
    I size;
    int row;
};

INLINE struct candidate better(struct candidate a, struct candidate b)
{
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
}

/* Every work-item gets the best of all. */
#if NVIDIA >= 80 && GROUP >= 32
#include "linalg/nvidia.cl"
#else

INLINE struct candidate best_in_group(local struct candidate *candidates, local struct candidate *finalists,
                                      struct candidate own)
{
    const int item = get_local_id(0);
    candidates[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < SIDE) {
        IN_EIGHTS for (int other = item + SIDE; other < GROUP; other += SIDE)
            own = better(own, candidates[other]);
        finalists[item] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    IN_EIGHTS for (int other = 0; other < SIDE; other++)
        own = better(own, finalists[other]);
    return own;
}

#endif

/* Exchanges of rows, each of row j with row exchanges[j], can all be made at once: a row that they may change is traced
 * back through them to where its elements come from. */
struct move {
    int to, from; /* `to` is negative if there is no such row, or an earlier slot has it */
};

/* For the `count` exchanges from `start` on. The first `most` slots are their own rows, and as many more the others. */
INLINE struct move move_for(local const int *exchanges, int start, int count, int most, int slot)
{
    const int own = start + slot % most, end = start + count;
    const int to = own >= end ? -1 : slot < most ? own : exchanges[own];
    bool is_taken = slot >= most && to < end;
    int from = to;
    for (int j = end - 1; j >= start; j--) {
        from = from == j ? exchanges[j] : from == exchanges[j] ? j : from;
        is_taken |= slot >= most && j < own && exchanges[j] == to;
    }
    return (struct move){is_taken ? -1 : to, from};
}

/* A panel is factored a strip of columns at a time. A work-item keeps its first HELD rows of that in registers. Each
 * step *turns* them a place to the left, so that the pivot's column is always the first and no index varies. */
#define STRIP (32 / (int)sizeof(T) < SIDE ? 32 / (int)sizeof(T) : SIDE)

struct strip {
    global T *at;
    int m, rows; /* of the matrix, and of the panel */
    int count;   /* of columns */
};

/* For a row that is not held. Places beyond the strip's columns repeat its last, and are not stored. */
INLINE void load_row(const struct strip *s, T *x, int i, uint turns)
{
    UNROLL for (int c = 0; c < STRIP; c++)
        x[c] = s->at[(long)min((int)((c + turns) % STRIP), s->count - 1) * s->m + i];
}

INLINE void store_row(const struct strip *s, const T *x, int i, uint turns)
{
    UNROLL for (int c = 0; c < STRIP; c++)
        if ((c + turns) % STRIP < s->count)
            s->at[(long)((c + turns) % STRIP) * s->m + i] = x[c];
}

#define FOR_HELD_ROWS(r, i) UNROLL for (int r = 0, i = item; r < HELD; r++, i += GROUP)
#define FOR_OTHER_ROWS(i) _Pragma("unroll 1") for (int i = item + HELD * GROUP; HAS_OTHER_ROWS && i < s.rows; i += GROUP)

/* A work-item meets its rows in order, so the first of equals stays. */
INLINE struct candidate consider(struct candidate best, const struct strip *s, T element, int i, int j)
{
    const I size = size_bits(size_of(element));
    return i >= j && i < s->rows && size > best.size ? (struct candidate){size, i} : best;
}

INLINE void publish(local T *line, const T *x)
{
    UNROLL for (int c = 0; c < STRIP; c++)
        line[c] = x[c];
}

/* Row i at the step for row j. `upper` is the pivot's row, with 1 for a zero pivot and zeros for L. */
INLINE void eliminate(T *x, int i, int j, const T *upper)
{
    const T first = i > j ? over(x[0], upper[0]) : x[0], multiplier = i > j ? first : ZERO;
    UNROLL for (int c = 1; c < STRIP; c++)
        x[c - 1] = minus_product(x[c], multiplier, upper[c]);
    x[STRIP - 1] = first;
}

INLINE void take(T *x, local const T *line)
{
    UNROLL for (int c = 0; c < STRIP; c++)
        x[c] = line[c];
}

INLINE T updated(T value, const T *x, local const T *upper)
{
    UNROLL for (int k = 0; k < STRIP; k++)
        value = minus_product(value, x[k], upper[k]);
    return value;
}

/* One work-group takes a matrix's panel, since each pivot needs all of its rows. */
KERNEL factor_panel(global T *work, global int *pivots, global int *order, global E *signs, int m, int n, int first,
                    int width)
{
    local T lines[STRIP][STRIP] __attribute__((aligned(16))), displaced[STRIP];
    local T moved[SIDE][2 * STRIP] __attribute__((aligned(16)));
    local int exchanges[SIDE];
    local struct candidate candidates[GROUP], finalists[SIDE];
    const int item = get_local_id(0);
    const long matrix = get_group_id(0);
    global T *panel = work + (matrix * n + first) * m + first;
    order += matrix * m;
    for (int i = item; first == 0 && i < m; i += GROUP)
        order[i] = i;

    for (int start = 0; start < width; start += STRIP) {
        const struct strip s = {panel + (long)start * m, m, m - first, min(STRIP, width - start)};
        T held[HELD][STRIP], x[STRIP] = {ZERO};
        struct candidate best = {-1, start};
        UNROLL for (int c = 0; c < STRIP; c++) {
            global const T *own = s.at + (long)min(c, s.count - 1) * m + item;
            FOR_HELD_ROWS(r, i)
                held[r][c] = i < s.rows ? own[r * GROUP] : ZERO;
        }
        FOR_HELD_ROWS(r, i)
            best = consider(best, &s, held[r][0], i, start);
        FOR_OTHER_ROWS(i)
            best = consider(best, &s, s.at[i], i, start);

        _Pragma("unroll 1") for (int k = 0; k < s.count; k++) {
            const int j = start + k, pivot_row = best_in_group(candidates, finalists, best).row;
            if (item == j) {
                publish(displaced, held[0]);
                exchanges[j] = pivot_row;
            }
            if (item == (uint)pivot_row % GROUP) {
                if (HAS_OTHER_ROWS && pivot_row >= HELD * GROUP)
                    load_row(&s, x, pivot_row, k);
                FOR_HELD_ROWS(r, i)
                    UNROLL for (int c = 0; c < STRIP; c++)
                        x[c] = choose(i == pivot_row, held[r][c], x[c]);
                publish(lines[k], x);
            }
            barrier(CLK_LOCAL_MEM_FENCE);

            if (item == (uint)pivot_row % GROUP) {
                take(x, displaced);
                if (HAS_OTHER_ROWS && pivot_row >= HELD * GROUP)
                    store_row(&s, x, pivot_row, k);
                FOR_HELD_ROWS(r, i)
                    UNROLL for (int c = 0; c < STRIP; c++)
                        held[r][c] = choose(i == pivot_row, x[c], held[r][c]);
            }
            if (item == j)
                take(held[0], lines[k]);
            T upper[STRIP];
            UNROLL for (int c = 0; c < STRIP; c++)
                upper[c] = choose(c < STRIP - k, lines[k][c], ZERO);
            upper[0] = choose(size_of(upper[0]) == 0, ONE, upper[0]);
            best = (struct candidate){-1, j + 1};
            FOR_HELD_ROWS(r, i) {
                if (i < s.rows)
                    eliminate(held[r], i, j, upper);
                best = consider(best, &s, held[r][0], i, j + 1);
            }
            FOR_OTHER_ROWS(i) {
                load_row(&s, x, i, k);
                eliminate(x, i, j, upper);
                store_row(&s, x, i, k + 1);
                best = consider(best, &s, x[0], i, j + 1);
            }
        }
        UNROLL for (uint c = 0; c < STRIP; c++) {
            global T *own = s.at + (long)((c + s.count) % STRIP) * m + item;
            FOR_HELD_ROWS(r, i)
                if (c + s.count >= STRIP && (r > 0 || i >= start) && i < s.rows)
                    own[r * GROUP] = held[r][c];
        }

        /* The panel's other columns make the same exchanges, and those to the right get their rows of U meanwhile. */
        const struct move move = move_for(exchanges, start, s.count, STRIP, item % (2 * STRIP));
#define FOR_OTHER_COLUMNS(c)                                                 \
    for (int c = item / (2 * STRIP); c < width; c += GROUP / (2 * STRIP)) \
        if (move.to >= 0 && (c < start || c >= start + STRIP))
        FOR_OTHER_COLUMNS(c)
            moved[c][item % (2 * STRIP)] = panel[(long)c * m + move.from];
        barrier(BOTH_FENCES);
        if (item >= start + STRIP && item < width) {
            UNROLL for (int k = 0; k < STRIP; k++) {
                x[k] = moved[item][k];
                UNROLL for (int c = 0; c < k; c++)
                    x[k] = minus_product(x[k], lines[k][STRIP - k + c], x[c]);
            }
            publish(moved[item], x);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_OTHER_COLUMNS(c)
            panel[(long)c * m + move.to] = moved[c][item % (2 * STRIP)];
        barrier(BOTH_FENCES);

#define FOR_ROWS_BELOW(r, i) FOR_HELD_ROWS(r, i) if ((r > 0 || i >= start + STRIP) && i < s.rows)
        _Pragma("unroll 1") for (int c = start + STRIP; c < width; c++) {
            global T *column = panel + (long)c * m + item;
            T values[HELD] = {ZERO};
            FOR_ROWS_BELOW(r, i)
                values[r] = column[r * GROUP];
            FOR_ROWS_BELOW(r, i)
                column[r * GROUP] = updated(values[r], held[r], moved[c]);
        }
        FOR_OTHER_ROWS(i) {
            load_row(&s, x, i, 0);
            for (int c = start + STRIP; c < width; c++)
                panel[(long)c * m + i] = updated(panel[(long)c * m + i], x, moved[c]);
        }
        barrier(BOTH_FENCES);
    }

    const struct move move = move_for(exchanges, 0, item < 2 * SIDE ? width : 0, SIDE, item % (2 * SIDE));
    const int number = move.to >= 0 ? order[first + move.from] : 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (move.to >= 0)
        order[first + move.to] = number;
    if (item < width)
        pivots[matrix * SIDE + item] = exchanges[item];
    if (item == 0) {
        E sign = first ? signs[matrix] : 1;
        for (int j = 0; j < width; j++)
            sign = exchanges[j] == j ? sign : -sign;
        signs[matrix] = sign;
    }
}

/* A work-item that swaps rows takes one of the 2 SIDE rows that may change, in this many columns. */
#define SWAPPED 8

/* Makes a panel's exchanges of rows in the columns from `start` on, other than its own. */
KERNEL swap_rows(global T *work, global const int *pivots, int m, int n, int first, int width, int start, int parts)
{
    local int exchanges[SIDE];
    const int item = get_local_id(0);
    const long matrix = get_group_id(0) / parts;
    if (item < width)
        exchanges[item] = pivots[matrix * SIDE + item];
    barrier(CLK_LOCAL_MEM_FENCE);
    const struct move move = move_for(exchanges, 0, width, SIDE, item % (2 * SIDE));
    const bool moves = move.to >= 0 && move.from != move.to;

    start += (get_group_id(0) % parts * (GROUP / (2 * SIDE)) + item / (2 * SIDE)) * SWAPPED;
    work += matrix * n * m + first;
    T held[SWAPPED];
    UNROLL for (int k = 0; k < SWAPPED; k++) {
        const long column = start + k + (start + k < first ? 0 : width);
        held[k] = moves && column < n ? work[column * m + move.from] : ZERO;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    UNROLL for (int k = 0; k < SWAPPED; k++) {
        const long column = start + k + (start + k < first ? 0 : width);
        if (moves && column < n)
            work[column * m + move.to] = held[k];
    }
}
