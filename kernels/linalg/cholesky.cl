/* One panel of at most SIDE columns of a blocked Cholesky factorization, on column-major matrices.
 *
 * A work-item holds one row of the panel, and moves it along as triangle.cl does. The first SIDE work-items of every
 * group have the rows of the diagonal block, so each group factors that for itself, and none waits for another. */
#include "linalg/numbers.cl"
#include "report.cl"

/* Writes the whole of the panel's columns of the factor. Each matrix has `parts` work-groups. */
KERNEL factor_panel(global const T *restrict work, global T *restrict factors, int n, int first, int width, int parts,
                    REPORT_PARAMETERS)
{
    local T lines[2][SIDE] __attribute__((aligned(16)));
    const int item = get_local_id(0), part = get_group_id(0) % parts;
    const long matrix = get_group_id(0) / parts;
    const bool leads = item < SIDE;

    /* The other rows start below the block, and go on with those above it. */
    const int other = part * (GROUP - SIDE) + item - SIDE, below = n - first - width;
    const int row = leads ? first + item : other < below ? first + width + other : other - below;
    const bool exists = leads ? item < width : other < n - width, writes = exists && (!leads || part == 0);
    const long start = (matrix * n + first) * n + row;
    T x[SIDE];
    UNROLL_ON_GPU for (int j = 0; j < SIDE; j++)
        x[j] = exists && j < width && row >= first + j ? work[start + (long)j * n] : ZERO;

    bool failed = false;
    _Pragma("unroll 1") for (int j = 0; j < width; j++) {
        local T *line = lines[j % 2];
        if (leads)
            line[(item - j) & (SIDE - 1)] = x[0];
        barrier(CLK_LOCAL_MEM_FENCE);
        const E pivot = real_of(line[0]), root = sqrt(pivot);
        failed |= !(pivot > 0 && pivot < INFINITY);
        const T multiplier = shrunk(x[0], pivot);
        if (writes)
            factors[start + (long)j * n] = row < first + j ? ZERO : row == first + j ? number(root) : shrunk(x[0], root);
        UNROLL_ON_GPU for (int k = 1; k < SIDE; k++)
            x[k - 1] = minus_product(x[k], multiplier, conjugate(line[k]));
    }
    if (failed && item == 0 && part == 0)
        REPORT(FAULT_INDEFINITE, matrix, get_num_groups(0) / parts);
}
