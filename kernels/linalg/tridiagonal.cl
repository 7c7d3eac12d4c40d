/* Eigenvalues and eigenvectors of real symmetric tridiagonal matrices whose norm is near 1, by Cuppen's divide and
 * conquer, from blocks of one row upwards.
 *
 * Two neighbouring blocks whose vectors are known become D + rho z z' in that basis. A level's kernels sort D,
 * deflate, find the roots of the secular equation, recompute z from those as Gu and Eisenstat do, so that the vectors
 * are orthogonal, and write the vectors. A product then takes them back to the first basis. What is deflated keeps its
 * place, with z = 0, so every launch is known beforehand and the host never waits. */
#include "linalg/numbers.cl"
#include "report.cl"

/* Mirrors lib/routines/linalg/tridiagonal.c. */
struct level {
    long count; /* of matrices */
    int n, side; /* the blocks to join have `side` rows, but for the last */
    int lanes, unused;
};

struct term {
    E pole, z;
};

/* What else is known of a term. A kept one has a root, base + offset, between its pole and that of the `next` kept
 * term. Its base is the nearer of the two, so that its distance from every pole is known to full precision. */
struct entry {
    E cosine, sine; /* if it was rotated into the next term that is not negligible */
    E base, offset, refined_z;
    int origin, next;
};

#define ROTATED (-2)
#define LAST (-1)

/* A row of a matrix, and the two blocks that it is joined in. */
struct place {
    long matrix, start; /* `start` counts the rows of the whole batch */
    int i, first, size;
    E coupling;
};

INLINE struct place place_of(const struct level *l, global const E *coefficients, long row)
{
    struct place p = {row / l->n};
    p.first = (row - p.matrix * l->n) & -(2 * l->side);
    p.start = p.matrix * l->n + p.first;
    p.i = row - p.start;
    p.size = min(2 * l->side, l->n - p.first);
    p.coupling = p.size > l->side ? coefficients[(2 * p.matrix + 1) * l->n + p.first + l->side - 1] : 0;
    return p;
}

#define FOR_OWN_ROW(p)                                \
    if (get_global_id(0) >= l.count * l.n)            \
        return;                                       \
    const struct place p = place_of(&l, coefficients, get_global_id(0))

#define PARAMETERS \
    global const E *coefficients, global E *values, global struct term *terms, global struct entry *entries, \
    global E *vectors, struct level l

/* Tears each matrix into single rows. */
KERNEL tear(PARAMETERS, REPORT_PARAMETERS)
{
    FOR_OWN_ROW(p);
    const int i = p.first + p.i;
    global const E *diagonal = coefficients + 2 * p.matrix * l.n, *beside = diagonal + l.n;
    const E value = diagonal[i] - (i ? fabs(beside[i - 1]) : 0) - (i + 1 < l.n ? fabs(beside[i]) : 0);
    if (!isfinite(value))
        REPORT(FAULT_NOT_FINITE, p.matrix, l.count);
    values[p.start + p.i] = value;
    vectors[(p.start + p.i) * l.n + i] = 1;
}

/* Orders NaN too, so that the places are a permutation whatever happens. */
INLINE I key_of(E x) { return signbit(x) ? -1 - size_bits(x) : size_bits(x); }

KERNEL sort_terms(PARAMETERS)
{
    FOR_OWN_ROW(p);
    const E value = values[p.start + p.i];
    int place = 0;
    IN_EIGHTS for (int k = 0; k < p.size; k++) {
        const I other = key_of(values[p.start + k]);
        place += (other < key_of(value)) | ((other == key_of(value)) & (k < p.i));
    }
    const bool upper = p.i < l.side;
    const E z = p.size > l.side ? vectors[(p.start + l.side - upper) * l.n + p.first + p.i] : 0;
    terms[p.start + place] = (struct term){value, (upper || p.coupling > 0 ? z : -z) * PRECISE(0.70710678118654752)};
    entries[p.start + place].origin = p.i;
}

/* One work-item goes through a pair of blocks. It drops a term whose z is negligible, and rotates one whose pole is
 * too near the next into that. */
KERNEL deflate(PARAMETERS)
{
    FOR_OWN_ROW(p);
    if (p.i > 0)
        return;
    terms += p.start;
    entries += p.start;
    const E rho = 2 * fabs(p.coupling), reach = fmax(fabs(terms[0].pole), fabs(terms[p.size - 1].pole));
    const E tolerance = 2 * EPSILON * fmax(fmax(reach, rho), EPSILON);
    int held = LAST, kept = LAST;
    struct term before = {0, 0}, coming = terms[0];
    for (int i = 0; i < p.size; i++) {
        struct term term = coming;
        coming = terms[min(i + 1, p.size - 1)];
        entries[i].next = LAST;
        if (!(rho * fabs(term.z) > tolerance)) {
            terms[i].z = 0;
            continue;
        }
        const E gap = term.pole - before.pole, square = term.z * term.z + before.z * before.z;
        if (held != LAST && fabs(gap * term.z * before.z) <= tolerance * square) {
            const E length = sqrt(square), sine = before.z / length;
            entries[held].cosine = term.z / length;
            entries[held].sine = sine;
            entries[held].next = ROTATED;
            terms[held] = (struct term){before.pole + gap * sine * sine, 0};
            terms[i] = term = (struct term){term.pole - gap * sine * sine, length};
        } else {
            kept = held;
        }
        if (kept != LAST)
            entries[kept].next = i;
        held = i;
        before = term;
    }
}

/* `lanes` work-items share the sum for one root. They bisect on the bits of its offset, which takes the same number of
 * steps for every root and gives it to the last place. */
KERNEL find_roots(PARAMETERS)
{
    local E room[2][GROUP];
    const int item = get_local_id(0), lane = item & (l.lanes - 1);
    const long row = get_global_id(0) >> (31 - clz(l.lanes));
    const struct place p = place_of(&l, coefficients, min(row, l.count * l.n - 1));
    terms += p.start;
    const struct term own = terms[p.i];
    const int next = entries[p.start + p.i].next, size = own.z == 0 ? 0 : p.size;
    const E rho = 2 * fabs(p.coupling);

    E base = own.pole, direction = 1;
    I low = size_bits(LEAST_NORMAL), high = size_bits(next < 0 ? 2 * rho : (terms[next].pole - own.pole) / 2);
    for (int step = 0; step < BITS; step++) {
        const I middle = step ? low + (high - low) / 2 : high;
        const E offset = direction * AS(E, middle);
        E sum = 0;
        _Pragma("unroll 4") for (int k = lane; k < size; k += l.lanes) {
            const struct term term = terms[k];
            sum += term.z * term.z / (term.z == 0 ? 1 : term.pole - base - offset);
        }
        room[step % 2][item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = 0;
        IN_EIGHTS for (int other = item - lane; other < item - lane + l.lanes; other++)
            sum += room[step % 2][other];
        const bool is_beyond = direction * (1 + rho * sum) < 0;
        if (step) {
            low = is_beyond ? middle : low;
            high = is_beyond ? high : middle;
        } else if (is_beyond && next >= 0) {
            base = terms[next].pole;
            direction = -1;
        }
    }
    if (lane == 0 && row < l.count * l.n) {
        const E offset = own.z == 0 ? 0 : direction * AS(E, high);
        entries[row].base = base;
        entries[row].offset = offset;
        values[row] = base + offset;
    }
}

/* The z of which the computed roots are the exact ones, times the root of rho. */
KERNEL refine(PARAMETERS)
{
    FOR_OWN_ROW(p);
    terms += p.start;
    entries += p.start;
    const struct term own = terms[p.i];
    E product = 1;
    IN_EIGHTS for (int k = 0; k < (own.z == 0 ? 0 : p.size); k++) {
        const bool counts = terms[k].z != 0 && k != p.i;
        product *= (counts ? entries[k].base - own.pole + entries[k].offset : 1) / (counts ? terms[k].pole - own.pole : 1);
    }
    const E distance = entries[p.i].base - own.pole + entries[p.i].offset;
    entries[p.i].refined_z = own.z == 0 ? 0 : copysign(sqrt(fabs(product)) * sqrt(fabs(distance / (2 * p.coupling))), own.z);
}

/* A work-item writes one vector, in the basis of the two blocks' own. It goes back through the terms, and undoes each
 * rotation on an element that it still carries. The elements are scaled by the root's offset, so none overflows. */
KERNEL write_vectors(PARAMETERS)
{
    FOR_OWN_ROW(p);
    global const struct term *restrict term = terms + p.start;
    global const struct entry *restrict entry = entries + p.start;
    global E *restrict column = vectors + p.start * l.n + p.first + p.i;
    const bool is_root = term[p.i].z != 0;
    const E base = entry[p.i].base, offset = entry[p.i].offset;
#define ELEMENT(k) (entry[k].refined_z * (offset / (is_root && term[k].z != 0 ? term[k].pole - base - offset : 1)))

    E squares = 0, lost = 0;
    IN_EIGHTS for (int k = 0; k < (is_root ? p.size : 0); k++) {
        const E element = ELEMENT(k), square = element * element - lost, sum = squares + square;
        lost = sum - squares - square;
        squares = sum;
    }
    const E length = sqrt(squares);

    E carried = 0;
    int home = LAST;
    _Pragma("unroll 4") for (int k = p.size - 1; k >= 0; k--) {
        const E element = is_root ? ELEMENT(k) / length : k == p.i;
        const int origin = entry[k].origin;
        if (entry[k].next == ROTATED) {
            column[(long)home * l.n] = entry[k].cosine * carried - entry[k].sine * element;
            carried = entry[k].sine * carried + entry[k].cosine * element;
            home = origin;
        } else if (term[k].z != 0) {
            if (home != LAST)
                column[(long)home * l.n] = carried;
            carried = element;
            home = origin;
        } else {
            column[(long)origin * l.n] = element;
        }
    }
    if (home != LAST)
        column[(long)home * l.n] = carried;
}
