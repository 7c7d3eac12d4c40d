/* Householder reduction of column-major n by n matrices: a Hermitian one to tridiagonal form, and any other to
 * bidiagonal form.
 *
 * The second alternates between two *sides*, the matrix and its adjoint, and on each does what the first does: it
 * takes a column x, and reflects the rows from `first` on. That subtracts v w* from the side's matrix, or in the
 * Hermitian case v w* + w v*. Such updates wait as P Q*, where P has this side's vectors and Q the other's, until
 * a product makes many at once. So a step reads the matrix but does not write it. It is two launches. */
#include "linalg/numbers.cl"

/* These mirror lib/routines/linalg/condense.c. */
#define BUNDLE 4

struct step {
    int n, sides, side;
    int column, first; /* of x */
    int number;        /* among all steps */
    int waiting;       /* columns of P, out of WAITING */
    int parts;         /* work-groups for each matrix */
};

/* The sums over the work-group of BUNDLE values each. Work-item c gets that of value c. */
INLINE T sum_bundle(local T (*room)[GROUP + 1], const T *values)
{
    const int item = get_local_id(0), c = item % BUNDLE, stride = GROUP / BUNDLE;
    UNROLL for (int k = 0; k < BUNDLE; k++)
        room[k][item] = values[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    T sum = room[c][item / BUNDLE];
    UNROLL for (int k = 1; k < BUNDLE; k++)
        sum = plus(sum, room[c][item / BUNDLE + k * stride]);
    room[c][item / BUNDLE] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    IN_EIGHTS for (int k = 1; k < (item < BUNDLE ? stride : 0); k++)
        sum = plus(sum, room[c][k]);
    return sum;
}

/* The product of a column's adjoint with v is head + scale * tail, once the reflector's scale is known. */
struct dot {
    T head, tail;
};

/* A matrix has a dot for each of its columns, then for each of P, then for x. */
#define DOTS (s.n + WAITING + 1)

/* A work-group makes BUNDLE dots: of the matrix's columns after `column`, then of the waiting ones, then of x. */
KERNEL take_dots(global const T *matrices, global const T *own, global const T *x, global struct dot *dots,
                 struct step s)
{
    local T room[BUNDLE][GROUP + 1];
    const int item = get_local_id(0), start = s.column + 1 + get_group_id(0) % s.parts * BUNDLE;
    const long matrix = get_group_id(0) / s.parts;
    x += matrix * s.n;

    global const T *columns[BUNDLE], *mine = x;
    T sums[BUNDLE];
    UNROLL for (int k = 0; k < BUNDLE; k++) {
        const long c = start + k;
        columns[k] = c < s.n               ? matrices + (matrix * s.n + c) * s.n
                     : c < s.n + s.waiting ? own + (matrix * WAITING + c - s.n) * s.n
                                           : x;
        mine = k == item ? columns[k] : mine;
        sums[k] = ZERO;
    }
    const T head = item < BUNDLE && s.first < s.n ? mine[s.first] : ZERO;
    _Pragma("unroll 4") for (int i = (s.first & -32) + item; i < s.n; i += GROUP)
        UNROLL for (int k = 0; k < BUNDLE; k++)
            sums[k] = i > s.first ? plus_product(sums[k], conjugate(columns[k][i]), x[i]) : sums[k];
    const T tail = sum_bundle(room, sums);
    if (item < BUNDLE && start + item <= s.n + s.waiting)
        dots[matrix * DOTS + start + item] = (struct dot){conjugate(head), tail};
}

/* A work-item makes one element of v and of w, and of the next step's x, which is column `first` of the other side.
 * `coefficients` has the diagonal of a tridiagonal matrix and then the elements beside it, one of each for each step.
 * For a bidiagonal matrix B that is (0 B*; B 0) with its rows and columns interleaved. */
KERNEL advance(global const T *other_matrices, global T *own, global T *other, global const T *x, global T *next_x,
               global const struct dot *dots, global T *vectors, global T *taus, global E *coefficients,
               struct step s)
{
    local T room[BUNDLE][GROUP + 1], heads[WAITING], weights[WAITING];
    const int item = get_local_id(0), i = get_group_id(0) % s.parts * GROUP + item;
    const long matrix = get_group_id(0) / s.parts, slot = (matrix * s.sides + s.side) * s.n + s.column;
    const bool hermitian = s.sides == 1;
    x += matrix * s.n;
    dots += matrix * DOTS;
    own += matrix * WAITING * s.n;
    other += matrix * WAITING * s.n;

    const struct dot of_x = dots[s.n + s.waiting];
    const struct reflector h = reflector_for(conjugate(of_x.head), real_of(of_x.tail));
#define DOT(c) plus_product(dots[c].head, h.scale, dots[c].tail)
#define VECTOR_AT(i) ((i) < s.first ? ZERO : (i) == s.first ? ONE : times(x[i], h.scale))
    for (int k = item; k < s.waiting; k += GROUP) {
        heads[k] = dots[s.n + k].head;
        weights[k] = DOT(s.n + k);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* A Hermitian w needs v* A v, and the next x needs w at `first`. There column k of Q is column k ^ 1 of P. */
    T sums[BUNDLE] = {ZERO, ZERO};
    IN_EIGHTS for (int c = s.first + item; c < (hermitian ? s.n : 0); c += GROUP)
        sums[0] = plus_product(sums[0], conjugate(VECTOR_AT(c)), DOT(c));
    for (int k = item; k < (hermitian ? s.waiting : 0); k += GROUP) {
        sums[0] = minus_product(sums[0], conjugate(weights[k ^ 1]), weights[k]);
        sums[1] = plus_product(sums[1], conjugate(heads[k ^ 1]), weights[k]);
    }
    const T sum = sum_bundle(room, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 2)
        room[item][0] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    const E half_form = plus_square((E)0, h.tau) * real_of(room[0][0]) / 2;

    if (i == 0) {
        const long steps = (long)s.sides * s.n;
        taus[slot] = h.tau;
        coefficients[2 * matrix * steps + s.number] = hermitian ? real_of(x[s.column]) : 0;
        coefficients[(2 * matrix + 1) * steps + s.number] = h.beta;
    }
    if (i >= s.n)
        return;
    const T v = VECTOR_AT(i);
    vectors[slot * s.n + i] = own[(long)s.waiting * s.n + i] = v;
    T w = ZERO;
    if (i > s.column && s.first < s.n) {
        T y = ZERO, pending = ZERO;
        IN_EIGHTS for (int k = 0; k < s.waiting; k++) {
            const T element = other[(long)k * s.n + i];
            y = plus_product(y, element, weights[k]);
            pending = plus_product(pending, element, heads[k]);
        }
        w = minus(times(h.tau, minus(DOT(i), y)), scaled(v, half_form));
        pending = plus(pending, w);
        if (hermitian) {
            const T first_w = minus(times(h.tau, minus(DOT(s.first), room[1][0])), number(half_form));
            pending = plus_product(pending, v, conjugate(first_w));
        }
        next_x[matrix * s.n + i] = minus(other_matrices[(matrix * s.n + s.first) * s.n + i], pending);
    }
    other[(long)s.waiting * s.n + i] = w;
    if (hermitian) {
        own[(s.waiting + 1L) * s.n + i] = w;
        other[(s.waiting + 1L) * s.n + i] = v;
    }
}
