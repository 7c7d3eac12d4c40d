/* Gaussian elimination of small matrices with partial pivoting: their LU factors if FACTORS is 1, and otherwise
 * solutions. Further columns of the room ride along: the right sides, or the rows' numbers. */
#include "linalg/small.cl"

/* Leaves U, and below it the columns of L times their pivots. Returns the sign of the permutation. A multiplier is
 * a true quotient, so that a repeated row cancels exactly. */
INLINE R eliminate(const struct batch batch, const struct team team, int width)
{
    R sign = 1;
    for (int k = 0; k < min(batch.rows - 1, batch.columns); k++) {
        I best = size_bits(size_of(AT(k, k))), pivot_row = k;
        IN_EIGHTS for (int i = k + 1; i < batch.rows; i++) {
            const I size = size_bits(size_of(AT(i, k)));
            pivot_row = size > best ? (I)i : pivot_row;
            best = max(size, best);
        }
        sign = pivot_row != k ? -sign : sign;
        SYNC();

#if WIDTH == 1
        const int i = pivot_row;
#else
        for (int i = k + 1; i < batch.rows; i++)
#endif
        if (i > k && anywhere(pivot_row == i)) {
            SHARE(j, FACTORS ? 0 : k, width) {
                const T upper = AT(k, j), lower = AT(i, j);
                AT(k, j) = choose(pivot_row == i, lower, upper);
                AT(i, j) = choose(pivot_row == i, upper, lower);
            }
        }
        SYNC();

        const T pivot = choose(best == 0, ONE, AT(k, k));
        SHARE_ROWS(i, k + 1, batch.rows) {
            const T multiplier = over(AT(i, k), pivot);
            local const T *restrict from = &AT(k, 0);
            local T *restrict to = &AT(i, 0);
            SHARE_COLUMNS(j, k + 1, FACTORS ? batch.columns : width)
                to[j] = minus_product(to[j], multiplier, from[j]);
        }
        SYNC();
    }
    return sign;
}

#if FACTORS

/* L and U share one matrix. Row i of their product is row order[i] of the original. */
KERNEL factor(global const S *matrices, struct strides at, global E *factors, global int *order, global E *signs,
              SMALL_PARAMETERS)
{
    const int m = batch.rows, n = batch.columns;
    FOR_TEAMS(get_group_id(0)) {
        FOR_CELLS(cell, m, n)
            IN_ROOM(cell, cell.i, cell.j) = fetch(matrices, &at, &batch, cell);
        SHARE(i, 0, m)
            AT(i, n) = number((R)i);
        SYNC();

        const R sign = eliminate(batch, team, n + 1);
        if (team.member == 0)
            put_real(signs, &batch, OWN_MATRIX, 1, 0, (I)0, sign);
        FOR_CELLS(cell, m, n) {
            T element = IN_ROOM(cell, cell.i, cell.j);
            if (cell.i > cell.j) {
                const T pivot = IN_ROOM(cell, cell.j, cell.j);
                element = over(element, choose(size_of(pivot) == 0, ONE, pivot));
            }
            put(factors, &batch, cell, m, n, element);
        }
        FOR_CELLS(cell, m, 1) {
            BY_LANE(E) rows = {real_of(IN_ROOM(cell, cell.i, n))};
            UNROLL for (int lane = 0; lane < WIDTH; lane++)
                if (cell.matrix + lane < batch.count)
                    order[(cell.matrix + lane) * m + cell.i] = rows.lane[lane];
        }
    }
}

#else

/* Mirrors lib/routines/linalg/small.c. */
struct system {
    long sides;      /* columns of the right side. A work-group takes `chunk` of them */
    int chunk, chunks;
    int eliminates;  /* or else the matrix is upper triangular, */
    int unit;        /* perhaps with ones on its diagonal */
    int flips;       /* the rows of the solution are stored in reverse */
    int tolerant;    /* a singular matrix is not reported */
};

KERNEL solve(global const S *matrices, struct strides at, global const S *sides, struct strides sides_at,
             global E *solutions, struct system system, SMALL_PARAMETERS)
{
    const int n = batch.rows;
    const long start = (long)(get_group_id(0) % system.chunks) * system.chunk;
    const int count = min((long)system.chunk, system.sides - start), width = n + count;
    /* Not in place: on PoCL the work-items would share the argument. */
    const struct strides chunk_at = {sides_at.offset + start * sides_at.column, sides_at.batch, sides_at.row, sides_at.column};
    FOR_TEAMS(get_group_id(0) / system.chunks) {
        FOR_CELLS(cell, n, n)
            IN_ROOM(cell, cell.i, cell.j) = system.unit && cell.i == cell.j ? ONE : fetch(matrices, &at, &batch, cell);
        FOR_CELLS(cell, n, count)
            IN_ROOM(cell, cell.i, n + cell.j) = fetch(sides, &chunk_at, &batch, cell);
        SYNC();
        if (system.eliminates)
            eliminate(batch, team, width);

        /* Row k keeps its unknowns times the pivot, since each member divides for itself. */
        I singular = 0;
        for (int k = n - 1; k >= 0; k--) {
            singular |= size_of(AT(k, k)) == 0;
            SHARE_COLUMNS(j, n, k ? width : n) {
                const T unknown = over(AT(k, j), AT(k, k));
                SHARE_ROWS(i, 0, k)
                    AT(i, j) = minus_product(AT(i, j), AT(i, k), unknown);
            }
            SYNC();
        }
        if (!system.tolerant)
            REPORT_WHERE(singular, FAULT_SINGULAR);

        FOR_CELLS(cell, n, count)
            put_shifted(solutions, &batch, cell.matrix, n * system.sides,
                        (system.flips ? n - 1 - cell.i : cell.i) * system.sides + start + cell.j, (I)0,
                        over(IN_ROOM(cell, cell.i, n + cell.j), IN_ROOM(cell, cell.i, cell.i)));
    }
}

#endif
