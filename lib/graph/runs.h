/* The commonest exact operations on runs of elements of the host, as loops that a compiler vectorises. */
#ifndef CLT_GRAPH_RUNS_H
#define CLT_GRAPH_RUNS_H

#include "base/properties.h"
#include "graph/operation.h"

/* Consecutive elements, or one that `repeats`. */
struct run_of_elements {
    const void *at;
    bool repeats;
};

/* `out` may be the elements of `a`. An operation of one operand ignores `b`. */
typedef void host_loop(int64_t count, void *out, struct run_of_elements a, struct run_of_elements b);

/* NULL if there is no loop, or if the device would round otherwise. Only a NaN's bits may differ. */
host_loop *clt__host_loop(const struct properties *device, enum operation op, clt_dtype dtype);

/* Joins the elements in pairs, and the pairs in pairs, until the first is the result. */
void clt__fold_run(host_loop *loop, void *elements, int64_t count, const struct scalar *identity);

#endif
