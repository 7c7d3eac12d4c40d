/* The blocked LU factorization: kernels/linalg/lu.cl for each panel, and substitution and products for the
 * rest. */
#include "routines/linalg/kernels.h"

#define WIDEST_PANEL 32

/* A panel's work-group is large if a small one could not hold its rows in registers. */
#define SMALL_GROUP 128
#define LARGE_GROUP 512

#define SWAPPING_GROUP 256
#define SWAPPED 8 /* as in the kernel */

static void run_lu(struct job *job)
{
    const struct system *system = job->parameters;
    bool solves = !job->outputs[1].buffer;
    struct work work = work_of(job);
    struct submatrix a = clt__copy_by_columns(&work, 0, job->output.buffer);
    int64_t m = a.rows, n = a.columns, steps = smaller(m, n);

    int group = clt__linalg_group(job, m > LARGE_GROUP ? LARGE_GROUP : SMALL_GROUP);
    /* Half of local memory may go to the candidates for a pivot, which take at most 16 bytes each. */
    group = (int)smaller(group, power_of_two_down(job->target->device.local_memory / 32));
    int side = (int)smaller(WIDEST_PANEL, group / 2);
    struct linalg_kernel panel, swap;
    clt__linalg_kernel(&panel, &work, "linalg/lu.cl", group, "SIDE", side);
    clt__linalg_kernel(&swap, &work, "linalg/lu.cl", (int)smaller(group, SWAPPING_GROUP), "SIDE", side);
    panel.kernel.entry = "factor_panel";
    swap.kernel.entry = "swap_rows";
    struct buffer *pivots = clt__job_scratch(job, work.count * side * 4);
    struct buffer *order = solves ? clt__job_scratch(job, work.count * m * 4) : job->outputs[1].buffer;
    struct buffer *signs =
        solves ? clt__job_scratch(job, work.count * element_bytes(&work)) : job->outputs[2].buffer;

    for (int64_t first = 0; first < steps; first += side) {
        struct advance next = clt__advance(smaller(first + side, steps), steps, n);
        int64_t width = next.end - first;
        LAUNCH(job, &panel.kernel, work.count, WRITES(a.buffer), WRITES(pivots), WRITES(order), WRITES(signs),
               PASSES(int32_t, m), PASSES(int32_t, n), PASSES(int32_t, first), PASSES(int32_t, width));
        /* A solution has no use for the columns of L that have made all their updates. */
        int64_t start = solves ? first / WIDEST_BLOCK * WIDEST_BLOCK : 0;
        int64_t parts = divide_up(n - start - width, (int64_t)swap.kernel.group / (2 * side) * SWAPPED);
        if (parts)
            LAUNCH(job, &swap.kernel, work.count * parts, WRITES(a.buffer), READS(pivots), PASSES(int32_t, m),
                   PASSES(int32_t, n), PASSES(int32_t, first), PASSES(int32_t, width), PASSES(int32_t, start),
                   PASSES(int32_t, parts));

        int64_t depth = next.end - next.first, rows = m - next.end, columns = next.reach - next.end;
        struct triangle l = {
            part_of_matrix(a, next.first, next.first, depth, depth), false, DIAGONAL_UNIT, {0}};
        struct submatrix u = part_of_matrix(a, next.first, next.end, depth, columns);
        clt__substitute(&work, &l, u);
        clt__blend_product(&work, -1, part_of_matrix(a, next.end, next.first, rows, depth), u, 1,
                           part_of_matrix(a, next.end, next.end, rows, columns));
    }
    if (solves)
        clt__substitute(&work,
                        &(struct triangle){part_of_matrix(a, 0, 0, m, m), true, diagonal_for(system), {0}},
                        part_of_matrix(a, 0, m, m, n - m));
}

const struct routine clt__lu_routine = {.name = "lu", .run = run_lu, .streams = true};
