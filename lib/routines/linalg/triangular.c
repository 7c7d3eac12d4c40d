/* Blocked substitution with a triangular matrix: kernels/linalg/triangle.cl on the diagonal, and products
 * below. */
#include "routines/linalg/kernels.h"

#define GROUP 128
#define WARP 32

/* An upper triangle is solved from its other end, so its rows and columns are counted from there. */
static struct submatrix block_of(const struct triangle *triangle, struct submatrix x, int64_t row,
                                 int64_t rows)
{
    return part_of_matrix(x, triangle->upper ? x.rows - row - rows : row, 0, rows, x.columns);
}

static struct submatrix square_of(const struct triangle *triangle, int64_t row, int64_t rows, int64_t column,
                                  int64_t columns)
{
    struct submatrix band = transposed(block_of(triangle, triangle->at, row, rows));
    return transposed(block_of(triangle, band, column, columns));
}

static void substitute_block(const struct work *work, const struct job_kernel *kernel,
                             const struct triangle *triangle, struct submatrix sides, int64_t first,
                             int64_t rows)
{
    struct submatrix square = square_of(triangle, first, rows, first, rows);
    struct submatrix inverses = block_of(triangle, triangle->inverses, first, rows);
    sides = block_of(triangle, sides, first, rows);
    if (triangle->upper) {
        square = reversed(square);
        inverses = upside_down(inverses);
        sides = upside_down(sides);
    }
    /* Few right sides are spread over the device, and the rest of each group only helps to load the triangle.
     */
    int64_t each = work->count * sides.columns / (2 * (int64_t)work->job->target->device.compute_units);
    int64_t share = smaller(power_of_two_up(larger(each, WARP)), kernel->group),
            parts = divide_up(sides.columns, share);
    LAUNCH(work->job, kernel, work->count * parts, MATRICES(square), MATRICES(inverses), WRITES(sides.buffer),
           PASSES(struct strides, strides_of(sides)), PASSES(int32_t, rows), PASSES(int32_t, sides.columns),
           PASSES(int32_t, triangle->diagonal), PASSES(int32_t, parts), PASSES(int32_t, share));
}

void clt__substitute(const struct work *work, const struct triangle *triangle, struct submatrix sides)
{
    int side = register_side(work);
    while (clt__side_within(work, side, side) < side)
        side /= 2;
    struct linalg_kernel made;
    clt__linalg_kernel(&made, work, "linalg/triangle.cl", clt__linalg_group(work->job, GROUP), "SIDE", side);
    made.kernel.entry = "substitute";
    made.kernel.reports = true;
    for (int64_t first = 0, n = sides.columns ? sides.rows : 0; first < n; first += side) {
        struct advance next = clt__advance(smaller(first + side, n), n, n);
        int64_t width = next.end - next.first, height = next.reach - next.end;
        substitute_block(work, &made.kernel, triangle, sides, first, next.end - first);
        clt__blend_product(work, -1, square_of(triangle, next.end, height, next.first, width),
                           block_of(triangle, sides, next.first, width), 1,
                           block_of(triangle, sides, next.end, height));
    }
}

static void run_triangular(struct job *job)
{
    const struct system *system = job->parameters;
    struct work work = work_of(job);
    struct triangle triangle = {
        clt__input_matrices(job, 0), system->kind == UPPER_SYSTEM, diagonal_for(system), {0}};
    clt__substitute(&work, &triangle, clt__copy_by_columns(&work, 1, job->output.buffer));
}

const struct routine clt__triangular_routine = {
    .name = "solve_triangular", .run = run_triangular, .streams = true};
