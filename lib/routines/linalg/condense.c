/* The blocked reductions to tridiagonal and bidiagonal form: kernels/linalg/condense.cl, and products. */
#include "routines/linalg/kernels.h"

#define GROUP 256
#define SHORT_GROUP 64 /* for columns of no more than GROUP */
#define BUNDLE 4
#define WAITING 64

/* kernels/linalg/condense.cl mirrors this. */
struct step {
    int32_t n, sides, side;
    int32_t column, first;
    int32_t number, waiting, parts;
};

struct side {
    struct submatrix matrix, waiting;
};

/* Makes the waiting updates of the columns that later steps read. They start on whole vectors. */
static void catch_up(const struct work *work, const struct side *own, const struct side *other, int64_t first)
{
    first -= first % 4;
    int64_t left = own->matrix.rows - first;
    clt__blend_product(work, -1, part_of_matrix(own->waiting, first, 0, left, WAITING),
                       adjoint(part_of_matrix(other->waiting, first, 0, left, WAITING)), 1,
                       part_of_matrix(own->matrix, first, first, left, left));
}

static void run_condense(struct job *job)
{
    struct work work = work_of(job);
    int64_t n = job->inputs[0].view.axes[1].size;
    bool hermitian = job->input_count == 1;
    struct side sides[2] = {
        {clt__copy_by_columns(&work, 0, NULL), clt__column_major(&work, NULL, n, WAITING)}};
    sides[1] = (struct side){sides[0].matrix, clt__column_major(&work, NULL, n, WAITING)};
    if (!hermitian)
        sides[1].matrix.buffer = clt__job_copy(job, &job->inputs[1], work.dtype).buffer;
    struct job_array first_column = job->inputs[0];
    first_column.view.axes[2].size = 1;
    struct buffer *columns[] = {clt__job_copy(job, &first_column, work.dtype).buffer,
                                clt__column_major(&work, NULL, n, 1).buffer};
    struct buffer *dots = clt__column_major(&work, NULL, n + WAITING + 1, 2).buffer;

    int group = clt__side_within(&work, clt__linalg_group(job, n > GROUP ? GROUP : SHORT_GROUP), BUNDLE + 1);
    struct linalg_kernel made;
    clt__linalg_kernel(&made, &work, "linalg/condense.cl", group, "WAITING", WAITING);
    for (struct step step = {.n = (int32_t)n, .sides = job->input_count}; step.number < step.sides * n;
         step.number++) {
        step.side = step.number % step.sides;
        step.column = step.number / step.sides;
        step.first = step.column + (hermitian || step.side);
        const struct side *own = &sides[step.side], *other = &sides[!step.side];
        struct buffer *x = columns[step.number % 2];

        made.kernel.entry = "take_dots";
        step.parts = (int32_t)divide_up(n - step.column + step.waiting, BUNDLE);
        LAUNCH(job, &made.kernel, work.count * step.parts, READS(own->matrix.buffer),
               READS(own->waiting.buffer), READS(x), WRITES(dots), PASSES(struct step, step));
        made.kernel.entry = "advance";
        step.parts = (int32_t)divide_up(n, group);
        LAUNCH(job, &made.kernel, work.count * step.parts, READS(other->matrix.buffer),
               WRITES(own->waiting.buffer), WRITES(other->waiting.buffer), READS(x),
               WRITES(columns[1 - step.number % 2]), READS(dots), WRITES(job->outputs[0].buffer),
               WRITES(job->outputs[1].buffer), WRITES(job->outputs[2].buffer), PASSES(struct step, step));

        step.waiting = (step.waiting + 1 + hermitian) % WAITING;
        for (int side = 0; !step.waiting && side < step.sides; side++)
            catch_up(&work, &sides[side], &sides[!side], step.column + 1);
    }
}

const struct routine clt__condense_routine = {.name = "condense", .run = run_condense, .streams = true};
