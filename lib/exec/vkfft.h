/* A routine's use of VkFFT. Its kernels are programs like any other, and its launches are the job's. */
#ifndef CLT_EXEC_VKFFT_H
#define CLT_EXEC_VKFFT_H

#include "device/vkfft.h"
#include "exec/job.h"

struct context;

/* The context's plan for the problem, which has got a known transform right. It lasts until the routine asks
 * for another or returns. NULL if there is none, which is no failure, or if the run cannot go on. */
struct vkfft_plan *clt__job_vkfft_plan(struct job *job, const struct vkfft_problem *problem);

/* Transforms the start of one buffer into the start of another. */
void clt__job_launch_vkfft(struct job *job, struct vkfft_plan *plan, int64_t batches, struct buffer *from,
                           struct buffer *to);

void clt__free_vkfft_plans(struct context *context);

#endif
