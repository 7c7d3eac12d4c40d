/* Running sums and products. */
#ifndef CLT_ROUTINES_SCAN_H
#define CLT_ROUTINES_SCAN_H

#include "exec/job.h"
#include "graph/routine.h"

/* A scan along the middle axis of (outer, length, inner). With `initial`, the result's axis is one longer. */
struct scan {
    int64_t outer, length, inner;
    bool product, initial;
};

/* Takes one input and a struct scan. The result has the input's type, or is a wider integer. */
extern const struct routine clt__scan_routine;

/* The same as a step of another routine, between contiguous buffers of one type. */
void clt__scan_buffer(struct job *job, struct scan scan, clt_dtype dtype, struct buffer *input,
                      struct buffer *output);

#endif
