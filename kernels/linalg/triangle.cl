/* Forward substitution with a lower triangle of at most SIDE rows, in place. A work-item takes one right side.
 *
 * Its unknowns move up a place at each step, so that they stay in registers although the loop is not unrolled.
 * The triangle is stored to match: line j has column j from its diagonal on. */
#include "linalg/numbers.cl"
#include "report.cl"

/* Mirrors lib/routines/linalg/kernels.h. */
#define DIAGONAL_CHECKED 0
#define DIAGONAL_UNCHECKED 1
#define DIAGONAL_UNIT 2
#define DIAGONAL_INVERSES 3
#define DIAGONAL_CONJUGATE_INVERSES 4

/* Each matrix has `parts` work-groups, and each of those `share` right sides. */
KERNEL substitute(global const T *triangles, struct strides at, global const T *inverses, struct strides inverses_at,
                  global T *sides, struct strides sides_at, int rows, int columns, int diagonal, int parts, int share,
                  REPORT_PARAMETERS)
{
    local T lines[SIDE][SIDE] __attribute__((aligned(16)));
    const int item = get_local_id(0), part = get_group_id(0) % parts, column = part * share + item;
    const long matrix = get_group_id(0) / parts;
    const bool takes_part = item < share && column < columns;
    sides += sides_at.offset + matrix * sides_at.batch + column * sides_at.column;
    T x[SIDE];
    UNROLL_ON_GPU for (int i = 0; i < SIDE; i++)
        x[i] = takes_part && i < rows ? sides[i * sides_at.row] : ZERO;

    triangles += at.offset + matrix * at.batch;
    const bool by_rows = abs(at.column) < abs(at.row);
    IN_EIGHTS for (int index = item; index < SIDE * SIDE; index += GROUP) {
        const int i = by_rows ? index / SIDE : index % SIDE, j = by_rows ? index % SIDE : index / SIDE;
        lines[j][(i - j) & (SIDE - 1)] = j <= i && i < rows ? triangles[i * at.row + j * at.column] : ZERO;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = item; j < rows; j += GROUP) {
        if (diagonal >= DIAGONAL_INVERSES) {
            const T inverse = inverses[inverses_at.offset + matrix * inverses_at.batch + j * inverses_at.row];
            lines[j][0] = diagonal == DIAGONAL_INVERSES ? inverse : conjugate(inverse);
        } else if (diagonal == DIAGONAL_CHECKED && part == 0 && size_of(lines[j][0]) == 0) {
            REPORT(FAULT_SINGULAR, matrix, get_num_groups(0) / parts);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    _Pragma("unroll 1") for (int j = 0; j < (takes_part ? rows : 0); j++) {
        const T unknown = diagonal < DIAGONAL_UNIT    ? over(x[0], lines[j][0])
                          : diagonal == DIAGONAL_UNIT ? x[0]
                                                      : times(x[0], lines[j][0]);
        sides[j * sides_at.row] = unknown;
        UNROLL_ON_GPU for (int i = 1; i < SIDE; i++)
            x[i - 1] = minus_product(x[i], lines[j][i], unknown);
    }
}
