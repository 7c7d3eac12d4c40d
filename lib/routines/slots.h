/* The shape of the kernels that serve several arrays in one launch: kernels/training/slots.cl. */
#ifndef CLT_ROUTINES_SLOTS_H
#define CLT_ROUTINES_SLOTS_H

#include "routines/shapes.h"

/* With five buffers each, they stay within the 1,024 bytes of arguments that every device takes. */
#define ARRAY_SLOTS 8

/* A slot that is not in use starts after every group. */
#define UNUSED_SLOT INT64_MAX

/* The caller's `defines` must give CHUNK and HALVES. */
static inline struct job_kernel slot_kernel(const struct job *job, const char *file, const char *entry,
                                            clt_dtype dtype)
{
    bool gpu = job->target->gpu_schedule;
    return (struct job_kernel){.file = file,
                               .entry = entry,
                               .dtype = dtype,
                               .width = (gpu ? 16 : 64) / clt__dtypes[clt__dtypes[dtype].computed].size,
                               .group = gpu ? (int)power_of_two_down(smaller(job->largest_group, 256)) : 1};
}

#endif
