/* Householder reflectors in blocks: those of a QR factorization, from kernels/linalg/householder.cl, and the
 * product of any with a matrix. */
#include "routines/linalg/kernels.h"

#define GROUP 128
#define WIDEST_PANEL 32

/* Each step goes through the panel, so one that would not stay in the cache is narrower. */
#define CACHED_BYTES (16 << 20)
#define NARROW_PANEL 16

/* One work-group takes all of a panel if it has no more rows than this for each work-item: it then needs no
 * launch for each step. */
#define LONE_ROWS 4
#define GROUPS_PER_UNIT 4

/* kernels/linalg/householder.cl mirrors this. */
struct panel {
    int32_t m, n, reflectors;
    int32_t first, width;
    int32_t parts, share;
    int32_t step, end, unused;
};

/* The product of reflectors is I - V inverse(S) V*, where S has V* V above its diagonal and the inverses of
 * the taus on it. Multiplies `z` by that, or by its adjoint. It has zeros below its first `height` rows. */
static void reflect_block(const struct work *work, struct submatrix vectors, struct submatrix taus,
                          bool adjoins, int64_t height, struct submatrix z)
{
    if (!z.columns || !z.rows)
        return;
    size_t mark = clt__job_mark(work->job);
    int64_t width = vectors.columns;
    struct triangle gram = {clt__column_major(work, NULL, width, width), !adjoins,
                            adjoins ? DIAGONAL_CONJUGATE_INVERSES : DIAGONAL_INVERSES, taus};
    /* Row-major, so that neighbouring work-items of the substitution read neighbouring elements. */
    struct submatrix weights = transposed(clt__column_major(work, NULL, z.columns, width));
    clt__blend_product(work, 1, adjoint(vectors), vectors, 0, gram.at);
    clt__blend_product(work, 1, adjoint(part_of_matrix(vectors, 0, 0, height, width)),
                       part_of_matrix(z, 0, 0, height, z.columns), 0, weights);
    clt__substitute(work, &gram, weights);
    clt__blend_product(work, -1, vectors, weights, 1, z);
    clt__job_free_since(work->job, mark);
}

static struct panel share_rows(const struct work *work, int64_t m, int group)
{
    int64_t groups =
        divide_up(GROUPS_PER_UNIT * (int64_t)work->job->target->device.compute_units, work->count);
    int64_t rows_each = divide_up(m, groups * group);
    int64_t share = m <= (int64_t)LONE_ROWS * group ? m : rows_each * group;
    return (struct panel){.m = (int32_t)m, .parts = (int32_t)divide_up(m, share), .share = (int32_t)share};
}

static void run_householder(struct job *job)
{
    struct work work = work_of(job);
    struct submatrix a = clt__copy_by_columns(&work, 0, job->output.buffer);
    int64_t m = a.rows, n = a.columns, reflectors = smaller(m, n);
    struct submatrix vectors = clt__column_major(&work, job->outputs[1].buffer, m, reflectors);
    struct submatrix taus = clt__column_major(&work, job->outputs[2].buffer, reflectors, 1);

    int group = clt__linalg_group(job, GROUP);
    bool is_cached = work.count * m * WIDEST_PANEL * element_bytes(&work) <= CACHED_BYTES;
    int most =
        (int)smaller(smaller(is_cached ? WIDEST_PANEL : NARROW_PANEL, register_side(&work) / 2), group);
    int side = clt__side_within(&work, most, group + 1);
    struct linalg_kernel made;
    clt__linalg_kernel(&made, &work, "linalg/householder.cl", group, "SIDE", side);
    made.kernel.entry = "factor_panel";
    struct panel panel = share_rows(&work, m, group);
    panel.n = (int32_t)n;
    panel.reflectors = (int32_t)reflectors;
    struct buffer *exchange =
        clt__job_scratch(job, work.count * 2 * (panel.parts + 1) * side * element_bytes(&work));

    for (; panel.first < reflectors; panel.first += side) {
        struct advance next = clt__advance(smaller(panel.first + side, reflectors), reflectors, n);
        panel.width = (int32_t)next.end - panel.first;
        for (panel.step = 0; panel.step <= panel.width; panel.step = panel.end) {
            panel.end = (panel.parts == 1 ? panel.width : panel.step) + 1;
            LAUNCH(job, &made.kernel, work.count * panel.parts, WRITES(a.buffer), WRITES(vectors.buffer),
                   WRITES(taus.buffer), WRITES(exchange), PASSES(struct panel, panel));
        }
        int64_t rows = m - next.first, width = next.end - next.first;
        reflect_block(&work, part_of_matrix(vectors, next.first, next.first, rows, width),
                      part_of_matrix(taus, next.first, 0, width, 1), true, rows,
                      part_of_matrix(a, next.first, next.end, rows, next.reach - next.end));
    }
}

static void run_reflect(struct job *job)
{
    const struct reflected *shape = job->parameters;
    struct work work = work_of(job);
    struct submatrix vectors = clt__input_matrices(job, 0), taus = transposed(clt__input_matrices(job, 1));
    struct submatrix z = clt__copy_by_columns(&work, 2, job->output.buffer);
    for (int64_t end = vectors.columns, first; end > 0; end = first) {
        first = (end - 1) / WIDEST_BLOCK * WIDEST_BLOCK;
        int64_t rows = z.rows - first, column = shape->is_diagonal ? smaller(first, z.columns) : 0;
        int64_t height = end == vectors.columns ? shape->height - first : rows;
        reflect_block(&work, part_of_matrix(vectors, first, first, rows, end - first),
                      part_of_matrix(taus, first, 0, end - first, 1), false, height,
                      part_of_matrix(z, first, column, rows, z.columns - column));
    }
}

const struct routine clt__householder_routine = {
    .name = "householder", .run = run_householder, .streams = true};
const struct routine clt__reflect_routine = {.name = "reflect", .run = run_reflect, .streams = true};
