/* Cholesky factors of small matrices, a column at a time from those to its left.
 *
 * The room has only the lower triangle. Each row has one more place, for the factor's diagonal element, since other
 * members still read the matrix's own. */
#include "linalg/small.cl"

#define ROW(room, i) ((room) + (i) * ((i) + 3) / 2)

KERNEL cholesky(global const S *matrices, struct strides at, global E *factors, SMALL_PARAMETERS)
{
    const int n = batch.rows;
    FOR_TEAMS(get_group_id(0)) {
        FOR_CELLS(cell, n, n)
            if (cell.j <= cell.i)
                ROW(cell.a, cell.i)[cell.j] = fetch(matrices, &at, &batch, cell);
        SYNC();

        I failed = 0;
        for (int j = 0; j < n; j++) {
            local T *above = ROW(team.a, j);
            R root = 0;
            SHARE(i, j, n) {
                local T *row = ROW(team.a, i);
                const bool is_first = GROUP > 1 || i == j;
                R squares = 0;
                T sum = ZERO;
                _Pragma("unroll 4") for (int k = 0; k < j; k++) {
                    squares = is_first ? plus_square(squares, above[k]) : squares;
                    sum = plus_product(sum, row[k], conjugate(above[k]));
                }
                if (is_first) {
                    const R pivot = real_of(above[j]) - squares;
                    root = sqrt(pivot);
                    failed |= !((pivot > 0) & (pivot < INFINITY));
                }
                if (i == j)
                    row[j + 1] = number(root);
                else
                    row[j] = shrunk(minus(row[j], sum), root);
            }
            SYNC();
        }
        REPORT_WHERE(failed, FAULT_INDEFINITE);

        FOR_CELLS(cell, n, n)
            put(factors, &batch, cell, n, n, cell.j > cell.i ? ZERO : ROW(cell.a, cell.i)[cell.j + (cell.j == cell.i)]);
    }
}
