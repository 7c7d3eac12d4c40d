/* The blocked Cholesky factorization: kernels/linalg/cholesky.cl for each panel, and products for the rest.
 */
#include "routines/linalg/kernels.h"

#define GROUP 128

static void run_cholesky(struct job *job)
{
    struct work work = work_of(job);
    struct submatrix a = clt__copy_by_columns(&work, 0, NULL);
    int64_t n = a.rows;
    struct submatrix l = clt__column_major(&work, job->output.buffer, n, n);
    int group = clt__linalg_group(job, GROUP), side = (int)smaller(register_side(&work), group / 2);
    struct linalg_kernel panel;
    clt__linalg_kernel(&panel, &work, "linalg/cholesky.cl", group, "SIDE", side);
    panel.kernel.entry = "factor_panel";
    panel.kernel.reports = true;

    for (int64_t first = 0; first < n; first += side) {
        struct advance next = clt__advance(smaller(first + side, n), n, n);
        int64_t width = next.end - first, parts = larger(divide_up(n - width, group - side), 1);
        LAUNCH(job, &panel.kernel, work.count * parts, READS(a.buffer), WRITES(l.buffer), PASSES(int32_t, n),
               PASSES(int32_t, first), PASSES(int32_t, width), PASSES(int32_t, parts));
        int64_t rows = n - next.end, columns = next.reach - next.end;
        struct submatrix below = part_of_matrix(l, next.end, next.first, rows, next.end - next.first);
        struct block_product update = {.dtype = work.dtype,
                                       .batch_sizes = {work.count, 1},
                                       .a = below,
                                       .b = adjoint(part_of_matrix(below, 0, 0, columns, below.columns)),
                                       .c = part_of_matrix(a, next.end, next.end, rows, columns),
                                       .alpha = -1,
                                       .beta = 1,
                                       .lower = true};
        clt__multiply_blocks(job, &update);
    }
}

const struct routine clt__cholesky_routine = {.name = "cholesky", .run = run_cholesky, .streams = true};
