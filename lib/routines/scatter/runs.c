/* Launches the sums of rows: kernels/scatter/runs.cl, once for each level of a tree of chunks, and apart.cl.
 * kernels/any_type/runs.cl stands in for both. */
#include "routines/scatter.h"

#include <stdio.h>

#include "routines/stand_in.h"

/* The rows that a work-item takes. On a GPU, neighbours share few cache lines unless narrow rows come in
 * short chunks. */
#define LONG_CHUNK 32
#define SHORT_CHUNK 8

#define CPU_LANES 16
#define GPU_LANES 4

/* One work-item can add up this many carries in about the time of the launches that a tree would take. */
#define MOST_FINAL_CARRIES 2048

/* The elements that are worth a CPU's work-item. */
#define SHORTEST_SHARE 16384

/* The stand-in finds the row and the place anew for each scalar. */
#define STAND_IN_STEPS 4

/* What a level hands on to the next: a place and a row for each of its chunks. */
struct carries {
    struct buffer *places, *sums;
    int64_t length;
};

static int chunk_for(const struct job *job, int64_t width)
{
    return group_size(job) > 1 && width < NARROWEST_ROW ? SHORT_CHUNK : LONG_CHUNK;
}

static struct buffer *rows_of_sums(struct job *job, int64_t count, int64_t width)
{
    return clt__job_scratch(job, count * width * clt__dtypes[clt__dtypes[job->output.dtype].computed].size);
}

static struct carries carries_of(struct job *job, int64_t length, int64_t width)
{
    int64_t chunks = divide_up(length, chunk_for(job, width));
    return (struct carries){clt__job_scratch(job, chunks * (int64_t)sizeof(int64_t)),
                            rows_of_sums(job, chunks, width), chunks};
}

static void sum_carries(struct job *job, struct job_kernel *kernel, struct carries from, int64_t width,
                        struct buffer *sums)
{
    int64_t vectors = width / kernel->width;
    kernel->entry = "sum_carries";
    while (from.length > MOST_FINAL_CARRIES) {
        struct carries to = carries_of(job, from.length, width);
        LAUNCH(job, kernel, divide_up(to.length * vectors, kernel->group), WRITES(sums),
               PASSES(int64_t, from.length), PASSES(int64_t, width), WRITES(to.places), WRITES(to.sums),
               READS(from.places), READS(from.sums));
        from = to;
    }
    kernel->entry = "finish_carries";
    LAUNCH(job, kernel, divide_up(from.length * vectors, kernel->group), WRITES(sums),
           PASSES(int64_t, from.length), PASSES(int64_t, width), READS(from.places), READS(from.sums));
}

static void clear_output(struct job *job, struct job_kernel *kernel)
{
    int64_t scalars = parts_of(job->output.dtype) * clt__view_size(&job->output.view);
    int64_t run = kernel->group > 1 ? 8 * kernel->group : 1 << 16;
    kernel->entry = "clear_result";
    LAUNCH(job, kernel, divide_up(scalars, run), WRITES(job->output.buffer), PASSES(int64_t, scalars),
           PASSES(int64_t, run));
}

static int lanes_for(const struct job *job, const struct job_array *rows)
{
    int lanes = group_size(job) == 1 ? CPU_LANES : clt__dtypes[rows->dtype].size <= 4 ? GPU_LANES : 1;
    return rows->view.axes[1].size % lanes == 0 ? lanes : 1;
}

#define ARRAY(array) READS((array).buffer), PASSES(int64_t, (array).view.offset)

/* Whether it has served. Without an `order`, whose buffer is then NULL, all places differ. */
static bool stand_in(struct job *job, const struct job_kernel *own, struct run_sums parameters,
                     const struct job_array *places, const struct job_array *order,
                     const struct job_array *rows)
{
    int parts = parts_of(rows->dtype), chunk = chunk_for(job, rows->view.axes[1].size);
    int64_t length = rows->view.axes[0].size, width = parts * rows->view.axes[1].size;
    int64_t cleared =
        parameters.updates ? 0 : clt__view_size(&job->output.view) * clt__dtypes[job->output.dtype].size;
    struct price price = {.steps = STAND_IN_STEPS * (double)(length * width) + (double)cleared / 8,
                          .serial_steps = order->buffer ? (double)length : 0};
    if ((order->buffer && divide_up(length, chunk) > MOST_FINAL_CARRIES) || !clt__stands_in(job, own, price))
        return false;

    struct spread_kernel kernel = {"any_type/runs.cl", "clear_bytes", rows->dtype};
    if (cleared)
        LAUNCH_SPREAD(job, kernel, cleared, WRITES(job->output.buffer));
    kernel.entry = "add_runs";
    LAUNCH_SPREAD(job, kernel, length * width, WRITES(job->output.buffer),
                  PASSES(int64_t, parts * job->output.view.offset),
                  PASSES(struct stored, clt__stored_as(job->output.dtype)), PASSES(int64_t, length),
                  PASSES(int64_t, width), ARRAY(*places), PASSES(int32_t, parameters.places_by_row),
                  ARRAY(*order), READS(rows->buffer), PASSES(int64_t, parts * rows->view.offset),
                  PASSES(struct stored, clt__stored_as(rows->dtype)), PASSES(int32_t, parts),
                  PASSES(int32_t, chunk));
    return true;
}

static void run_sums(struct job *job)
{
    const struct run_sums *parameters = job->parameters;
    struct job_array places = contiguous_input(job, 0), order = contiguous_input(job, 1);
    struct job_array rows = contiguous_input(job, 2);
    int64_t length = clt__view_size(&places.view), width = rows.view.axes[1].size;
    int group = group_size(job);
    char defines[128];
    (void)snprintf(defines, sizeof defines,
                   "#define CHUNK %d\n#define HALF %d\n#define WIDENS %d\n#define INEXACT %d\n",
                   chunk_for(job, width), is_half(rows.dtype), rows.dtype != job->output.dtype,
                   has_kind(rows.dtype, KIND_INEXACT));
    struct job_kernel kernel = {.file = "scatter/runs.cl",
                                .dtype = rows.dtype,
                                .width = lanes_for(job, &rows),
                                .group = group,
                                .defines = defines};
    if (stand_in(job, &kernel, *parameters, &places, &order, &rows))
        return;
    int64_t chunks = divide_up(length, chunk_for(job, width)), vectors = width / kernel.width;

    struct buffer *arriving = NULL;
    if (chunks > 1) {
        struct carries carries = carries_of(job, length, width);
        arriving = rows_of_sums(job, chunks, width);
        kernel.entry = "carry_rows";
        LAUNCH(job, &kernel, divide_up(chunks * vectors, group), PASSES(int64_t, length),
               PASSES(int64_t, width), ARRAY(places), PASSES(int32_t, parameters->places_by_row),
               ARRAY(order), ARRAY(rows), WRITES(arriving), WRITES(carries.places), WRITES(carries.sums));
        sum_carries(job, &kernel, carries, width, arriving);
    }
    if (!parameters->updates)
        clear_output(job, &kernel);
    kernel.entry = "sum_rows";
    LAUNCH(job, &kernel, divide_up(chunks * vectors, group), PASSES(int64_t, length), PASSES(int64_t, width),
           ARRAY(places), PASSES(int32_t, parameters->places_by_row), ARRAY(order), ARRAY(rows),
           READS(arriving), WRITES(job->output.buffer), PASSES(int64_t, job->output.view.offset),
           PASSES(int32_t, parameters->updates));
}

static void add_rows(struct job *job)
{
    struct job_array places = contiguous_input(job, 0), rows = contiguous_input(job, 1);
    int64_t length = rows.view.axes[0].size, width = rows.view.axes[1].size;
    int group = group_size(job), lanes = lanes_for(job, &rows);
    int64_t wide = group == 1 ? width : lanes;
    int64_t tall = group == 1 ? larger(divide_up(length, cpu_workers(job)), SHORTEST_SHARE / width) : 1;
    struct job_kernel kernel = {.file = "scatter/apart.cl",
                                .entry = "add_apart",
                                .dtype = rows.dtype,
                                .width = lanes,
                                .group = group,
                                .defines = wide == lanes ? "#define SINGLE 1\n" : "#define SINGLE 0\n"};
    if (stand_in(job, &kernel, (struct run_sums){.updates = true}, &places, &(struct job_array){0}, &rows))
        return;
    LAUNCH(job, &kernel, divide_up(divide_up(length, tall) * (width / wide), group),
           WRITES(job->output.buffer), PASSES(int64_t, job->output.view.offset), PASSES(int64_t, length),
           PASSES(int64_t, width), PASSES(int64_t, tall), PASSES(int64_t, wide), ARRAY(places), ARRAY(rows));
}

const struct routine clt__add_rows_routine = {.name = "add rows", .run = add_rows};
const struct routine clt__run_sums_routine = {.name = "run sums", .run = run_sums};
