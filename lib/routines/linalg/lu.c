/* The blocked LU factorization: kernels/linalg/lu.cl for each panel, and substitution and products for the
 * rest. */
#include <stdio.h>
#include <string.h>

#include "routines/linalg/kernels.h"

#define WIDEST_PANEL 32

/* A panel's work-group is large if a small one could not hold its rows in registers. */
#define SMALL_GROUP 128
#define LARGE_GROUP 512

/* The rows that a work-item keeps in registers. */
#define HELD_IN_SMALL_GROUP 4
#define HELD_IN_LARGE_GROUP 8

#define SWAPPING_GROUP 256
#define SWAPPED 8 /* as in the kernel */

static void lu_kernel(struct linalg_kernel *made, const struct work *work, const char *entry, int group,
                      int side, int64_t rows)
{
    bool is_cpu = work->job->target->device.cpu;
    int held = is_cpu ? 1 : group >= LARGE_GROUP ? HELD_IN_LARGE_GROUP : HELD_IN_SMALL_GROUP;
    clt__linalg_kernel(made, work, "linalg/lu.cl", group, "SIDE", side);
    size_t used = strlen(made->defines);
    (void)snprintf(made->defines + used, sizeof made->defines - used,
                   "#define HELD %d\n#define HAS_OTHER_ROWS %d\n", held,
                   is_cpu || rows > (int64_t)held * group);
    made->kernel.entry = entry;
}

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
    lu_kernel(&swap, &work, "swap_rows", (int)smaller(group, SWAPPING_GROUP), side, 0);
    struct buffer *pivots = clt__job_scratch(job, work.count * side * 4);
    struct buffer *order = solves ? clt__job_scratch(job, work.count * m * 4) : job->outputs[1].buffer;
    struct buffer *signs =
        solves ? clt__job_scratch(job, work.count * element_bytes(&work)) : job->outputs[2].buffer;

    for (int64_t first = 0; first < steps; first += side) {
        struct advance next = clt__advance(smaller(first + side, steps), steps, n);
        int64_t width = next.end - first;
        lu_kernel(&panel, &work, "factor_panel", group, side, m - first);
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
