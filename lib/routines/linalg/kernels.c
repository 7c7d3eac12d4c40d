/* What the launchers of kernels/linalg/ share. */
#include "routines/linalg/kernels.h"

#include <stdio.h>

/* NVIDIA's limit on what a kernel may declare, whatever else it reports. */
#define MOST_LOCAL_BYTES (48 << 10)

struct submatrix clt__input_matrices(const struct job *job, int index)
{
    const struct job_array *input = &job->inputs[index];
    const struct axis *axes = input->view.axes;
    return (struct submatrix){input->buffer, input->view.offset, {axes[0].stride, 0}, axes[1].size,
                              axes[2].size,  axes[1].stride,     axes[2].stride,      false};
}

struct submatrix clt__column_major(const struct work *work, struct buffer *buffer, int64_t rows,
                                   int64_t columns)
{
    if (!buffer)
        buffer = clt__job_scratch(work->job, work->count * rows * columns * element_bytes(work));
    return (struct submatrix){buffer, 0, {rows * columns, 0}, rows, columns, 1, rows, false};
}

struct submatrix clt__copy_by_columns(const struct work *work, int index, struct buffer *buffer)
{
    struct job_array turned = work->job->inputs[index];
    struct axis rows = turned.view.axes[1], columns = turned.view.axes[2];
    turned.view.axes[1] = columns;
    turned.view.axes[2] = rows;
    struct submatrix copy = clt__column_major(work, buffer, rows.size, columns.size);
    clt__job_copy_to(work->job, &turned, work->dtype, copy.buffer);
    return copy;
}

void clt__blend_product(const struct work *work, double alpha, struct submatrix a, struct submatrix b,
                        double beta, struct submatrix c)
{
    clt__multiply_blocks(work->job,
                         &(struct block_product){{work->count, 1}, a, b, c, alpha, beta, work->dtype, false});
}

void clt__linalg_kernel(struct linalg_kernel *made, const struct work *work, const char *file, int group,
                        const char *name, int value)
{
    (void)snprintf(made->defines, sizeof made->defines, "#define COMPLEX %d\n#define %s %d\n",
                   has_kind(work->dtype, KIND_COMPLEX), name, value);
    made->kernel = (struct job_kernel){
        .file = file, .dtype = work->dtype, .width = 1, .group = group, .defines = made->defines};
}

/* A CPU runs a group's work-items in turn, and keeps the private arrays of all on one stack. */
int clt__linalg_group(const struct job *job, int wanted)
{
    return (int)power_of_two_down(
        smaller(smaller(wanted, job->largest_group), job->target->device.cpu ? 64 : wanted));
}

int clt__side_within(const struct work *work, int most, int64_t each)
{
    int64_t room =
        smaller(work->job->target->device.local_memory, MOST_LOCAL_BYTES) * 3 / 4 / element_bytes(work);
    return (int)power_of_two_down(larger(smaller(most, room / each), 1));
}

struct advance clt__advance(int64_t end, int64_t length, int64_t total)
{
    if (end == length || end % WIDEST_BLOCK == 0)
        return (struct advance){(end - 1) / WIDEST_BLOCK * WIDEST_BLOCK, end, total};
    int64_t width = end & -end;
    return (struct advance){end - width, end, smaller(end + width, length)};
}
