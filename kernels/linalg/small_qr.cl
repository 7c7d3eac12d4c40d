/* Householder QR of small matrices. A member takes whole columns, so it needs no one else's sums.
 *
 * Each column is first divided by a power of two, which changes no reflector and keeps its squares in range.
 * Below the matrix the room has four spare rows. Q is formed in the columns to its right. */
#include "linalg/small.cl"

#define UNITS (m)
#define TAUS (m + 1)
#define SCALES (m + 2)
#define BETAS (m + 3)

/* Column j becomes (I - tau v v*) times itself. Column k has what v is made of. */
INLINE void reflect(const struct batch batch, const struct team team, int k, int j, T tau, T scale)
{
    local const T *restrict vector = &AT(0, k);
    local T *restrict column = &AT(0, j);
    const int head = k * batch.pitch, end = batch.rows * batch.pitch;
    T sum = ZERO;
    IN_EIGHTS for (int i = head + batch.pitch; i < end; i += batch.pitch)
        sum = plus_product(sum, conjugate(vector[i]), column[i]);
    const T weight = times(tau, plus_product(column[head], conjugate(scale), sum)), factor = times(weight, scale);
    column[head] = minus(column[head], weight);
    IN_EIGHTS for (int i = head + batch.pitch; i < end; i += batch.pitch)
        column[i] = minus_product(column[i], factor, vector[i]);
}

/* Q has `q_columns`, and R has `r_rows`; either may be 0. With `positive`, Q is that of an R with no negative
 * element on its diagonal. */
KERNEL qr(global const S *matrices, struct strides at, global E *q, global E *r, int q_columns, int r_rows,
          int positive, SMALL_PARAMETERS)
{
    const int m = batch.rows, n = batch.columns, steps = min(m, n);
    FOR_TEAMS(get_group_id(0)) {
        FOR_CELLS(cell, m, n)
            IN_ROOM(cell, cell.i, cell.j) = fetch(matrices, &at, &batch, cell);
        SYNC();
        SHARE(j, 0, n) {
            I bits = 0;
            for (int i = 0; i < m; i++)
                bits = larger_bits(bits, AT(i, j));
            const R unit = binade_of(bits), factor = 1 / unit;
            for (int i = 0; i < m; i++)
                AT(i, j) = scaled(AT(i, j), factor);
            AT(UNITS, j) = number(unit);
        }
        SYNC();

        for (int k = 0; k < steps; k++) {
            R below = 0;
            IN_EIGHTS for (int i = k + 1; i < m; i++)
                below = plus_square(below, AT(i, k));
            const struct reflector h = reflector_for(AT(k, k), below);
            SHARE(j, k + 1, n)
                reflect(batch, team, k, j, conjugate(h.tau), h.scale);
            if (team.member == 0) {
                AT(TAUS, k) = h.tau;
                AT(SCALES, k) = h.scale;
                AT(BETAS, k) = number(h.beta);
            }
            SYNC();
        }

        SHARE(j, 0, q_columns) {
            const R sign = positive && j < steps ? (real_of(AT(BETAS, j)) < 0 ? (R)-1 : (R)1) : (R)1;
            for (int i = 0; i < m; i++)
                AT(i, n + j) = i == j ? number(sign) : ZERO;
            for (int k = min(j, steps - 1); k >= 0; k--)
                reflect(batch, team, k, n + j, AT(TAUS, k), AT(SCALES, k));
        }
        SYNC();

        FOR_CELLS(cell, m, q_columns)
            put(q, &batch, cell, m, q_columns, IN_ROOM(cell, cell.i, n + cell.j));
        FOR_CELLS(cell, r_rows, n) {
            const T element = cell.i > cell.j ? ZERO : IN_ROOM(cell, cell.i < cell.j ? cell.i : BETAS, cell.j);
            put(r, &batch, cell, r_rows, n, scaled(element, real_of(IN_ROOM(cell, UNITS, cell.j))));
        }
    }
}
