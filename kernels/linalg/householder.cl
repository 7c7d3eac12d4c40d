/* The panels of a blocked Householder QR, on column-major matrices. A panel has at most SIDE columns.
 *
 * Work-groups share a panel's rows, and a reflector needs sums over all of them. So a step applies one reflector,
 * and in the same pass adds up what the next will need: the products of its column with itself and with each later
 * one. The groups leave their parts of those, and the next step joins them. Steps are launches, unless one group
 * has all the rows. Slot c always stands for the c-th column from the reflector's own. */
#include "linalg/numbers.cl"

#define SPLITS (GROUP / SIDE)

/* Mirrors lib/routines/linalg/householder.c. */
struct panel {
    int m, n, reflectors;
    int first, width;
    int parts, share; /* a matrix's work-groups, and the rows of each */
    int step, end;    /* the steps of this launch. Step 0 applies nothing, and step `width` adds nothing up */
    int unused;
};

/* The sum of the values of the SPLITS work-items that have this one's slot. */
INLINE T join(local T *room, T value)
{
    const int item = get_local_id(0);
    room[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    T sum = room[item % SIDE];
    UNROLL for (int split = 1; split < SPLITS; split++)
        sum = plus(sum, room[split * SIDE + item % SIDE]);
    return sum;
}

/* `exchange` has two sets of lines for each matrix, which the steps use in turns: one line for each group's sums, and
 * one for the reflector's first row. `vectors` gets each whole vector. `work` keeps R on and above its diagonal. */
KERNEL factor_panel(global T *work, global T *vectors, global T *taus, global T *exchange, struct panel p)
{
    local T columns[SIDE][GROUP + 1], room[GROUP], weights[SIDE];
    local struct reflector shared;
    const int item = get_local_id(0), slot = item % SIDE, part = get_group_id(0) % p.parts;
    const long matrix = get_group_id(0) / p.parts;
    work += matrix * p.n * p.m;
    exchange += matrix * 2 * (p.parts + 1) * SIDE;

    for (int step = p.step; step < p.end; step++) {
        global const T *old = exchange + step % 2 * (p.parts + 1) * SIDE;
        global T *fresh = exchange + (step + 1) % 2 * (p.parts + 1) * SIDE;
        const int j = p.first + step - 1, left = p.width - step;

        T sum = ZERO;
        const T head = step ? old[p.parts * SIDE + slot] : ZERO;
        IN_EIGHTS for (int other = item / SIDE; other < (step ? p.parts : 0); other += SPLITS)
            sum = plus(sum, old[other * SIDE + slot]);
        sum = join(room, sum);
        if (item == 0)
            shared = reflector_for(head, real_of(sum));
        barrier(CLK_LOCAL_MEM_FENCE);
        const struct reflector h = shared;
        if (item < SIDE)
            weights[(item - 1) & (SIDE - 1)] = times(conjugate(h.tau), plus_product(head, conjugate(h.scale), sum));
        if (step && item == 0 && part == 0)
            taus[matrix * p.reflectors + j] = h.tau;
        barrier(CLK_LOCAL_MEM_FENCE);

        T sums[SIDE];
        UNROLL_ON_GPU for (int c = 0; c < SIDE; c++)
            sums[c] = ZERO;
        for (int i = part * p.share + item; i < min((part + 1) * p.share, p.m); i += GROUP) {
            global T *row = work + (long)j * p.m + i;
            T x[SIDE];
            UNROLL_ON_GPU for (int c = 0; c < SIDE; c++)
                x[c] = c < left && i >= j ? row[(c + 1L) * p.m] : ZERO;
            if (step) {
                const T v = i < j ? ZERO : i == j ? ONE : times(*row, h.scale);
                vectors[(matrix * p.reflectors + j) * p.m + i] = v;
                if (i == j)
                    *row = number(h.beta);
                UNROLL_ON_GPU for (int c = 0; c < SIDE; c++)
                    if (c < left && i >= j)
                        row[(c + 1L) * p.m] = x[c] = minus_product(x[c], v, weights[c]);
            }
            if (i > j + 1) {
                UNROLL_ON_GPU for (int c = 0; c < SIDE; c++)
                    sums[c] = plus_product(sums[c], conjugate(x[0]), x[c]);
            } else if (i == j + 1) {
                UNROLL_ON_GPU for (int c = 0; c < SIDE; c++)
                    fresh[p.parts * SIDE + c] = x[c];
            }
        }

        UNROLL_ON_GPU for (int c = 0; c < SIDE; c++)
            columns[c][item] = sums[c];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = ZERO;
        IN_EIGHTS for (int other = 0; other < SIDE; other++)
            sum = plus(sum, columns[slot][item - slot + other]);
        sum = join(room, sum);
        if (item < SIDE)
            fresh[part * SIDE + item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}
