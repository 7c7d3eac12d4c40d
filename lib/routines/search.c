/* Binary search. The stand-in for integers searches their u64 keys. */
#include "routines/search.h"

#include <cltensor/searching.h>

#include "routines/stand_in.h"

static void run_search(struct job *job)
{
    struct job_array sorted = contiguous_input(job, 0), values = contiguous_input(job, 1);
    bool gpu = job->target->gpu_schedule;
    struct job_kernel kernel = {.file = "search.cl",
                                .entry = "search",
                                .dtype = sorted.dtype,
                                .width = gpu ? 4 : 16,
                                .group = gpu ? (int)smaller(128, job->largest_group) : 1};
    int64_t count = clt__view_size(&values.view), tile = gpu ? kernel.width * kernel.group : 4096;
    clt__compare_by_keys(job, &kernel, &sorted, &values);
    LAUNCH(job, &kernel, divide_up(count, tile), WRITES(job->output.buffer), READS(sorted.buffer),
           PASSES(int64_t, sorted.view.offset), PASSES(int64_t, clt__view_size(&sorted.view)),
           READS(values.buffer), PASSES(int64_t, values.view.offset), PASSES(int64_t, count),
           PASSES(int64_t, tile), PASSES(int32_t, *(const clt_side *)job->parameters == CLT_SIDE_RIGHT));
}

const struct routine clt__search_routine = {.name = "search", .run = run_search};
