/* Divide and conquer for symmetric tridiagonal matrices: kernels/linalg/tridiagonal.cl, and products. */
#include "routines/linalg/kernels.h"

#define GROUP 128

/* A root has a work-item for this many terms, and at most MOST_LANES. */
#define LANE_TERMS 16
#define MOST_LANES 32

/* The size of the kernel's struct entry, in real numbers of either type, rounded up. */
#define ENTRY_NUMBERS 7

/* kernels/linalg/tridiagonal.cl mirrors this. */
struct level {
    int64_t count;
    int32_t n, side, lanes, unused;
};

struct solver {
    struct work work;
    struct linalg_kernel made;
    struct level level;
    struct buffer *coefficients, *values, *terms, *entries;
};

/* With `lanes` work-items for each row. */
static void launch(struct solver *solver, const char *entry, int lanes, struct argument vectors)
{
    struct job_kernel *kernel = &solver->made.kernel;
    kernel->entry = entry;
    solver->level.lanes = lanes;
    LAUNCH(solver->work.job, kernel, divide_up(solver->level.count * solver->level.n * lanes, kernel->group),
           READS(solver->coefficients), WRITES(solver->values), WRITES(solver->terms),
           WRITES(solver->entries), vectors, PASSES(struct level, solver->level));
}

/* For `pairs` like pairs of blocks from row `first` on: each block's vectors times its rows of the pair's. */
static void change_basis(const struct solver *solver, struct submatrix from, struct submatrix joined,
                         struct submatrix to, int64_t first, int64_t pairs, int64_t size)
{
    int64_t side = solver->level.side;
    from.batch_strides[1] = joined.batch_strides[1] = to.batch_strides[1] = 2 * side * (from.rows + 1);
    for (int64_t row = first; row < first + size; row += side) {
        int64_t rows = smaller(side, first + size - row);
        struct block_product product = {.dtype = solver->work.dtype,
                                        .batch_sizes = {solver->work.count, pairs},
                                        .a = part_of_matrix(from, row, row, rows, rows),
                                        .b = part_of_matrix(joined, row, first, rows, size),
                                        .c = part_of_matrix(to, row, first, rows, size),
                                        .alpha = 1};
        clt__multiply_blocks(solver->work.job, &product);
    }
}

static void run_tridiagonal(struct job *job)
{
    struct work work = work_of(job);
    int64_t n = job->inputs[0].view.axes[2].size;
    struct solver solver = {.work = work,
                            .level = {.count = work.count, .n = (int32_t)n, .side = 1},
                            .coefficients = clt__job_copy(job, &job->inputs[0], work.dtype).buffer,
                            .values = job->outputs[1].buffer,
                            .terms = clt__column_major(&work, NULL, n, 2).buffer,
                            .entries = clt__column_major(&work, NULL, n, ENTRY_NUMBERS).buffer};
    clt__linalg_kernel(&solver.made, &work, "linalg/tridiagonal.cl", clt__linalg_group(job, GROUP), "PLAIN",
                       1);

    /* Only the blocks on their diagonals are written. The levels use two in turns, and end on the output. */
    struct submatrix vectors[] = {transposed(clt__column_major(&work, job->output.buffer, n, n)),
                                  transposed(clt__column_major(&work, NULL, n, n))};
    struct submatrix joined = transposed(clt__column_major(&work, NULL, n, n));
    int turn = log2_up(n) % 2;
    solver.made.kernel.reports = true;
    launch(&solver, "tear", 1, WRITES(vectors[turn].buffer));
    solver.made.kernel.reports = false;

    for (int64_t side = 1; side < n; side *= 2, turn = !turn) {
        solver.level.side = (int32_t)side;
        int64_t lanes =
            smaller(larger(2 * side / LANE_TERMS, 1), smaller(MOST_LANES, solver.made.kernel.group));
        launch(&solver, "sort_terms", 1, READS(vectors[turn].buffer));
        launch(&solver, "deflate", 1, READS(NULL));
        launch(&solver, "find_roots", (int)lanes, READS(NULL));
        launch(&solver, "refine", 1, READS(NULL));
        launch(&solver, "write_vectors", 1, WRITES(joined.buffer));
        int64_t rest = n % (2 * side);
        change_basis(&solver, vectors[turn], joined, vectors[!turn], 0, n / (2 * side), 2 * side);
        change_basis(&solver, vectors[turn], joined, vectors[!turn], n - rest, 1, rest);
    }
}

const struct routine clt__tridiagonal_routine = {
    .name = "tridiagonal", .run = run_tridiagonal, .streams = true};
