/* What the routines ask before they choose a kernel's shape. */
#ifndef CLT_ROUTINES_SHAPES_H
#define CLT_ROUTINES_SHAPES_H

#include "base/numbers.h"
#include "device/pressure.h"
#include "exec/job.h"

/* A line for a kernel's `defines`, from a macro that stands for a number. */
#define DEFINE_AS(name, macro) "#define " #name " " SPELLING(macro) "\n"
#define SPELLING(number) #number

/* The size of a group in a GPU's shape: 64, 128 or 256. Or 1, for a CPU's shape, which also serves a device
 * with less local memory than the tables of a sort or a histogram take. */
static inline int group_size(const struct job *job)
{
    if (!job->target->gpu_schedule || job->largest_group < 64 || job->target->device.local_memory < 16 << 10)
        return 1;
    return (int)power_of_two_down(smaller(job->largest_group, 256));
}

/* Whether kernels/group/group.cl uses NVIDIA's warps. */
static inline bool has_warps(const struct job *job)
{
    return job->target->device.nvidia >= 70;
}

/* Enough tasks for a CPU's cores to even out their loads. */
static inline int64_t cpu_workers(const struct job *job)
{
    return 8 * (int64_t)job->target->device.compute_units;
}

/* How many of `items` work-items to launch, if each takes `bytes` of scratch memory. All together get a
 * quarter of the memory that can be had. */
static inline int64_t items_with_scratch(struct job *job, int64_t items, int64_t bytes)
{
    const struct target *target = job->target;
    int64_t room = smaller((int64_t)(target->memory_limit / 4), target->device.largest_buffer);
    items = larger(smaller(items, room / bytes), 1);
    while (items > 1 && !clt__could_hold(clt__job_driver(job), 4 * (double)(items * bytes)))
        items /= 2;
    return items;
}

/* Shares `total` units of simple work among work-items: each takes `run` of them. */
struct spread {
    int group;
    int64_t groups, run;
};

static inline struct spread spread_of(const struct job *job, int64_t total)
{
    if (job->target->gpu_schedule) {
        int group = (int)smaller(128, job->largest_group);
        return (struct spread){group, divide_up(total, group), 1};
    }
    int64_t run = larger(divide_up(total, 4 * (int64_t)job->target->device.compute_units), 1024);
    return (struct spread){1, divide_up(total, run), run};
}

/* An input whose elements follow each other from its view's offset: itself, or a copy. */
static inline struct job_array contiguous_input(struct job *job, int index)
{
    const struct job_array *input = &job->inputs[index];
    return clt__is_contiguous(&input->view) ? *input : clt__job_copy(job, input, input->dtype);
}

/* The unsigned type with the size of a real one. Kernels that only move or count bits share its programs. */
static inline clt_dtype bits_of(clt_dtype dtype)
{
    return (clt_dtype)(CLT_U8 + log2_up(clt__dtypes[dtype].size));
}

#endif
