/* Launches kernels/scatter/runs.cl, once for each level of a tree of chunks. */
#include "routines/scatter.h"

#include <stdio.h>

#include "routines/shapes.h"

#define CHUNK 32
#define CPU_LANES 16
#define GPU_LANES 4

/* One work-item can add up this many carries in about the time of the launches that a tree would take. */
#define MOST_FINAL_CARRIES 2048

/* What a level hands on to the next: a place and a row for each of its chunks. */
struct carries {
    struct buffer *places, *sums;
    int64_t length;
};

static struct carries carries_of(struct job *job, int64_t length, int64_t width)
{
    int64_t chunks = divide_up(length, CHUNK);
    return (struct carries){clt__job_scratch(job, chunks * (int64_t)sizeof(int64_t)),
                            clt__job_scratch(job, chunks * width * clt__dtypes[job->output.dtype].size),
                            chunks};
}

static void sum_carries(struct job *job, struct job_kernel *kernel, struct carries from, int64_t width)
{
    int64_t vectors = width / kernel->width;
    kernel->entry = "sum_carries";
    while (from.length > MOST_FINAL_CARRIES) {
        struct carries to = carries_of(job, from.length, width);
        LAUNCH(job, kernel, divide_up(to.length * vectors, kernel->group), WRITES(job->output.buffer),
               PASSES(int64_t, from.length), PASSES(int64_t, width), WRITES(to.places), WRITES(to.sums),
               READS(from.places), READS(from.sums));
        from = to;
    }
    kernel->entry = "finish_carries";
    if (from.length > 1)
        LAUNCH(job, kernel, divide_up(from.length * vectors, kernel->group), WRITES(job->output.buffer),
               PASSES(int64_t, from.length), PASSES(int64_t, width), READS(from.places), READS(from.sums));
}

static void run_sums(struct job *job)
{
    const struct run_sums *parameters = job->parameters;
    struct job_array places = contiguous_input(job, 0), order = contiguous_input(job, 1);
    struct job_array rows = contiguous_input(job, 2), base = {0};
    if (job->input_count > 3)
        base = contiguous_input(job, 3);
    int64_t length = clt__view_size(&places.view), width = rows.view.axes[1].size;
    int group = group_size(job), lanes = group == 1                          ? CPU_LANES
                                         : clt__dtypes[rows.dtype].size <= 4 ? GPU_LANES
                                                                             : 1;
    char defines[64];
    (void)snprintf(defines, sizeof defines, "#define CHUNK %d\n#define HALF %d\n#define INEXACT %d\n", CHUNK,
                   is_half(rows.dtype), has_kind(rows.dtype, KIND_INEXACT));
    struct job_kernel kernel = {.file = "scatter/runs.cl",
                                .entry = "start_sums",
                                .dtype = rows.dtype,
                                .width = width % lanes == 0 ? lanes : 1,
                                .group = group,
                                .defines = defines};

    int64_t parts = has_kind(rows.dtype, KIND_COMPLEX) ? 2 : 1,
            scalars = parts * clt__view_size(&job->output.view);
    int64_t run = group > 1 ? 8 * group : 1 << 16;
    LAUNCH(job, &kernel, divide_up(scalars, run), WRITES(job->output.buffer), PASSES(int64_t, scalars),
           PASSES(int64_t, run), READS(base.buffer), PASSES(int64_t, parts * base.view.offset));

    struct carries carries = carries_of(job, length, width);
    kernel.entry = "sum_rows";
    LAUNCH(job, &kernel, divide_up(carries.length * (width / kernel.width), group),
           WRITES(job->output.buffer), PASSES(int64_t, length), PASSES(int64_t, width),
           WRITES(carries.places), WRITES(carries.sums), READS(places.buffer),
           PASSES(int64_t, places.view.offset), PASSES(int32_t, parameters->places_by_row),
           READS(order.buffer), PASSES(int64_t, order.view.offset), READS(rows.buffer),
           PASSES(int64_t, rows.view.offset), READS(base.buffer), PASSES(int64_t, parts * base.view.offset));
    sum_carries(job, &kernel, carries, width);
}

const struct routine clt__run_sums_routine = {.name = "run sums", .run = run_sums};
