/* The shape of the kernels that serve several arrays in one launch: kernels/training/slots.cl. */
#ifndef CLT_ROUTINES_SLOTS_H
#define CLT_ROUTINES_SLOTS_H

#include "routines/shapes.h"

/* With five buffers each, they stay within the 1,024 bytes of arguments that every device takes. */
#define ARRAY_SLOTS 8

/* A slot that is not in use starts after every group. */
#define UNUSED_SLOT INT64_MAX

#define GPU_VECTOR_BYTES 16

/* Whether an array that starts there allows ALIGNED. A CPU gains nothing by it, and so has one program for
 * all. */
static inline bool starts_aligned(const struct job *job, const struct buffer *buffer, clt_dtype dtype,
                                  int64_t offset)
{
    int width = GPU_VECTOR_BYTES / clt__dtypes[clt__dtypes[dtype].computed].size;
    return job->target->gpu_schedule && offset % width == 0 && buffer_alignment(buffer) >= GPU_VECTOR_BYTES;
}

/* The caller's `defines` must give CHUNK, HALVES and ALIGNED. */
static inline struct job_kernel slot_kernel(const struct job *job, const char *file, const char *entry,
                                            clt_dtype dtype)
{
    bool gpu = job->target->gpu_schedule;
    return (struct job_kernel){.file = file,
                               .entry = entry,
                               .dtype = dtype,
                               .width = (gpu ? GPU_VECTOR_BYTES : 64) /
                                        clt__dtypes[clt__dtypes[dtype].computed].size,
                               .group = gpu ? (int)power_of_two_down(smaller(job->largest_group, 256)) : 1};
}

#endif
