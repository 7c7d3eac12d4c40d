/* The two parts of log-sum-exp, in one read of rows that are too long for a GPU's registers. */
#include "routines/long_rows.h"

#include "plan/tuning.h"
#include "routines/shapes.h"

#define VECTOR_BYTES 16

/* A row gets one work-group, so a few would leave most of the device idle. The planner splits those. */
bool clt__suits_long_rows(const struct target *target, int64_t rows, int64_t length)
{
    return target->gpu_schedule && length > (int64_t)gpu.most_kept * gpu.largest_team &&
           rows >= target->device.compute_units;
}

static void run_long_rows(struct job *job)
{
    struct job_array x = job->inputs[0];
    if (x.view.axes[1].stride != 1 || buffer_alignment(x.buffer) < VECTOR_BYTES)
        x = clt__job_copy(job, &x, x.dtype);
    struct job_kernel kernel = {.file = "training/long_rows.cl",
                                .entry = "measure_rows",
                                .dtype = x.dtype,
                                .width = VECTOR_BYTES / clt__dtypes[x.dtype].size,
                                .group = (int)power_of_two_down(smaller(job->largest_group, 256))};
    LAUNCH(job, &kernel, x.view.axes[0].size, READS(x.buffer), PASSES(int64_t, x.view.offset),
           PASSES(int64_t, x.view.axes[0].stride), PASSES(int64_t, x.view.axes[1].size),
           WRITES(job->outputs[0].buffer), WRITES(job->outputs[1].buffer));
}

const struct routine clt__long_rows_routine = {.name = "long rows", .run = run_long_rows};
