/* Jacobi's method for small matrices. If HERMITIAN is 1, rotations on both sides make the matrix diagonal. Otherwise
 * rotations on the right make its columns orthogonal, and their lengths are its singular values.
 *
 * The room has the matrix, a spare row, and then the product of the rotations if that is wanted. A sweep pairs each
 * column with every other, in rounds in which each is in one pair. */
#include "linalg/small.cl"

/* About ten are needed. */
#define MOST_SWEEPS 60

/* An element this small is left alone even beside a diagonal of zeros. The matrix's largest is near 1. */
#define FLOOR_SQUARE (EPSILON * EPSILON * EPSILON * EPSILON * EPSILON)

#define SPARE (batch.rows + HERMITIAN * (batch.rows % 2))
#define VECTORS (SPARE + 1)

/* It takes columns p and q to c p - s* q and s p + c q. The cosine is kept as 1 - c, since a c that was rounded to 1
 * would lengthen both. `shift` moves from the first diagonal element to the second. */
struct rotation {
    T sine;
    R versine, shift;
};

/* Makes (a g; g* b) diagonal where it is `active`, and elsewhere does nothing. Its tangent is |g| / side. Roots and
 * quotients take most of the time, so one quotient serves for all. */
INLINE struct rotation rotation_for(R a, R b, T g, I active)
{
    const R half_gap = (b - a) / 2, square = plus_square((R)0, g), radius = sqrt(half_gap * half_gap + square);
    const R side = fabs(half_gap) + radius, length = sqrt(side * side + square);
    const R inverse = active ? 1 / (length * (length + side)) : (R)0;
    const T sine = scaled(g, copysign(inverse * (length + side), half_gap));
    return (struct rotation){sine, square * inverse, copysign(2 * radius * plus_square((R)0, sine), half_gap)};
}

INLINE void rotate(T *x, T *y, T sine, R versine)
{
    const T first = minus(*x, plus_product(scaled(*x, versine), conjugate(sine), *y));
    *y = minus(*y, minus_product(scaled(*y, versine), sine, *x));
    *x = first;
}

/* Rows `first`, `first + step` and so on, below `end`. */
INLINE void rotate_columns(local T *restrict p, local T *restrict q, int first, int step, int end, int pitch, T sine,
                           R versine)
{
    _Pragma("unroll 4") for (int i = first * pitch; i < end * pitch; i += step * pitch) {
        T x = p[i], y = q[i];
        rotate(&x, &y, sine, versine);
        p[i] = x;
        q[i] = y;
    }
}

INLINE I needs_rotation(R a, R b, T g, E tolerance)
{
    const R square = plus_square((R)0, g);
    return (square > tolerance * fabs(a * b)) & (square > FLOOR_SQUARE);
}

/* Two columns in rising order. The last of an even number stays in its seat, and the others move round. Of an odd
 * number, one is paired with a column that does not exist. */
INLINE int2 pair_at(int pairs, int round, int pair)
{
    const int seats = 2 * pairs - 1, ahead = round + pair, behind = round - pair;
    const int one = pair == 0 ? seats : ahead < seats ? ahead : ahead - seats;
    const int other = behind < 0 ? behind + seats : behind;
    return (int2)(min(one, other), max(one, other));
}

#if HERMITIAN

/* Only the lower triangle is kept, and the room has zeros for a column that does not exist. */
INLINE T element_at(const struct batch batch, const struct team team, int i, int j)
{
    const T kept = AT(max(i, j), min(i, j));
    return i > j ? kept : conjugate(kept);
}

INLINE void set_element(const struct batch batch, const struct team team, int i, int j, T value)
{
    AT(max(i, j), min(i, j)) = i > j ? value : conjugate(value);
}

/* The four elements where the rows of one pair meet the columns of another take both rotations at once. */
INLINE void rotate_crossing(const struct batch batch, const struct team team, int2 rows, int2 columns, T row_sine,
                            R row_versine)
{
    const T sine = AT(SPARE, columns.x);
    const R versine = real_of(AT(SPARE, columns.y));
    if (!anywhere((size_of(sine) != 0) | (size_of(row_sine) != 0)))
        return;
    T x[2][2];
    UNROLL for (int i = 0; i < 4; i++)
        x[i / 2][i % 2] = element_at(batch, team, i / 2 ? rows.y : rows.x, i % 2 ? columns.y : columns.x);
    UNROLL for (int i = 0; i < 2; i++)
        rotate(&x[i][0], &x[i][1], sine, versine);
    UNROLL for (int j = 0; j < 2; j++)
        rotate(&x[0][j], &x[1][j], conjugate(row_sine), row_versine);
    UNROLL for (int i = 0; i < 4; i++)
        set_element(batch, team, i / 2 ? rows.y : rows.x, i % 2 ? columns.y : columns.x, x[i / 2][i % 2]);
}

/* Returns where it rotated. The spare row has each pair's sine and versine, in its two columns. */
INLINE I play_round(const struct batch batch, const struct team team, int pairs, int round, bool with_vectors)
{
    I rotated = 0;
    SHARE(pair, 0, pairs) {
        const int2 own = pair_at(pairs, round, pair);
        const R a = real_of(AT(own.x, own.x)), b = real_of(AT(own.y, own.y));
        const T g = conjugate(AT(own.y, own.x));
        const I active = needs_rotation(a, b, g, EPSILON * EPSILON / 4);
        struct rotation r = {ZERO, (R)0, (R)0};
        if (anywhere(active)) {
            r = rotation_for(a, b, g, active);
            AT(own.x, own.x) = number(a - r.shift);
            AT(own.y, own.y) = number(b + r.shift);
            AT(own.y, own.x) = choose(active, ZERO, conjugate(g));
        }
        AT(SPARE, own.x) = r.sine;
        AT(SPARE, own.y) = number(r.versine);
        rotated |= active;
    }
    SYNC();

    /* Each pair sees to its crossings with the half of the others that follow it in a ring. */
    SHARE_ROWS(pair, 0, pairs) {
        const int2 own = pair_at(pairs, round, pair);
        const T sine = AT(SPARE, own.x);
        const R versine = real_of(AT(SPARE, own.y));
        for (int ahead = 1 + RANK; 2 * ahead < pairs + (2 * pair < pairs); ahead += RANKS)
            rotate_crossing(batch, team, own, pair_at(pairs, round, pair + ahead - (pair + ahead < pairs ? 0 : pairs)),
                            sine, versine);
        if (with_vectors && anywhere(size_of(sine) != 0))
            rotate_columns(&AT(VECTORS, own.x), &AT(VECTORS, own.y), RANK, RANKS, batch.columns, batch.pitch, sine,
                           versine);
    }
    SYNC();
    return rotated;
}

#else

INLINE I play_round(const struct batch batch, const struct team team, int pairs, int round, bool with_vectors)
{
    const int m = batch.rows, n = batch.columns;
    I rotated = 0;
    SHARE(pair, n % 2, pairs) {
        const int2 own = pair_at(pairs, round, pair);
        R a = 0, b = 0;
        T g = ZERO;
        IN_EIGHTS for (int i = 0; i < m; i++) {
            a = plus_square(a, AT(i, own.x));
            b = plus_square(b, AT(i, own.y));
            g = plus_product(g, conjugate(AT(i, own.x)), AT(i, own.y));
        }
        const I active = needs_rotation(a, b, g, EPSILON * EPSILON * (m + 4));
        if (anywhere(active)) {
            const struct rotation r = rotation_for(a, b, g, active);
            rotate_columns(&AT(0, own.x), &AT(0, own.y), 0, 1, m, batch.pitch, r.sine, r.versine);
            rotate_columns(&AT(VECTORS, own.x), &AT(VECTORS, own.y), 0, 1, with_vectors ? n : 0, batch.pitch, r.sine,
                           r.versine);
        }
        rotated |= active;
    }
    SYNC();
    return rotated;
}

#endif

/* Returns the power of two that it has divided the matrix by. One that is not finite becomes zeros. */
INLINE R normalise(const struct batch batch, const struct team team, I *broken)
{
    const int m = batch.rows, n = batch.columns;
    SHARE(j, 0, n) {
        I bits = 0;
        for (int i = 0; i < m; i++)
            bits = larger_bits(bits, AT(i, j));
        AT(SPARE, j) = number(bits < INFINITE_BITS ? binade_of(bits) : (R)INFINITY);
    }
    SYNC();
    I bits = 0;
    for (int j = 0; j < n; j++)
        bits = larger_bits(bits, AT(SPARE, j));
    *broken = bits >= INFINITE_BITS;
    const R unit = binade_of(bits), factor = 1 / unit;
    SHARE(j, 0, n)
        for (int i = 0; i < m; i++)
            AT(i, j) = choose(*broken, ZERO, scaled(AT(i, j), factor));
    SYNC();
    return unit;
}

/* A Hermitian matrix is read from its lower triangle, and gives ascending `values` and the `vectors` as columns.
 * Any other gives descending values, the adjoint of its right vectors, and as `columns` multiples of its left ones.
 * Those that are not wanted are null. */
KERNEL diagonalise(global const S *matrices, struct strides at, global E *values, global E *vectors, global E *columns,
                   SMALL_PARAMETERS)
{
    local int flag;
    const int m = batch.rows, n = batch.columns;
    FOR_TEAMS(get_group_id(0)) {
        FOR_CELLS(cell, m, n) {
            const T element = !HERMITIAN || cell.j <= cell.i ? fetch(matrices, &at, &batch, cell) : ZERO;
            IN_ROOM(cell, cell.i, cell.j) = HERMITIAN && cell.i == cell.j ? number(real_of(element)) : element;
            if (vectors && cell.i < n)
                IN_ROOM(cell, VECTORS + cell.i, cell.j) = cell.i == cell.j ? ONE : ZERO;
        }
        SHARE(j, 0, HERMITIAN && n % 2 ? n + 1 : 0)
            AT(n, j) = ZERO;
        SYNC();
        I broken, rotated;
        const R unit = normalise(batch, team, &broken);
        REPORT_WHERE(broken, FAULT_NOT_FINITE);

        const int pairs = (n + 1) / 2;
        int sweeps = 0;
        do {
            rotated = 0;
            for (int round = 0; round < 2 * pairs - 1; round++)
                rotated |= play_round(batch, team, pairs, round, vectors != 0);
        } while (IN_GROUP(flag, anywhere(rotated)) && ++sweeps < MOST_SWEEPS);
        report_lanes(reports + report, &batch, OWN_MATRIX, 0, rotated, FAULT_UNCONVERGED);

        SHARE(j, 0, n) {
            R squares = 0;
            for (int i = 0; !HERMITIAN && i < m; i++)
                squares = plus_square(squares, AT(i, j));
            AT(SPARE, j) = HERMITIAN ? AT(j, j) : number(sqrt(squares));
        }
        SYNC();
        SHARE(j, 0, n) {
            const R value = real_of(AT(SPARE, j));
            I place = 0;
            for (int k = 0; k < n; k++) {
                const R other = real_of(AT(SPARE, k));
                const I tie = k < j ? other == value : (I)0;
                place += (HERMITIAN ? other < value : other > value) | tie ? (I)1 : (I)0;
            }
            put_real(values, &batch, OWN_MATRIX, n, 0, place, value * unit);
            for (int i = 0; vectors && i < n; i++)
                put_shifted(vectors, &batch, OWN_MATRIX, n * n, HERMITIAN ? i * n : i, HERMITIAN ? place : place * n,
                            HERMITIAN ? AT(VECTORS + i, j) : conjugate(AT(VECTORS + i, j)));
            for (int i = 0; !HERMITIAN && columns && i < m; i++)
                put_shifted(columns, &batch, OWN_MATRIX, m * n, i * n, place, AT(i, j));
        }
    }
}
