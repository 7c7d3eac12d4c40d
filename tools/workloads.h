/* The large computations that `check` and `tune` time, each with the host's formula for its result. They run
 * in an isolated child, and give up when anything fails. */
#ifndef CLT_TOOLS_WORKLOADS_H
#define CLT_TOOLS_WORKLOADS_H

#include "isolate.h"

enum workload_id {
    WORK_MAP,
    WORK_TRANSPOSE,
    WORK_SUM,
    WORK_ROW_SUMS,
    WORK_COLUMN_SUMS,
    WORK_SOFTMAX,
    WORK_SCAN,
    WORK_SORT,
    WORK_F32_SQUARE,
    WORK_F32_LINEAR,
    WORK_F64_SQUARE,
    WORK_F64_LINEAR,
    WORKLOAD_COUNT
};

const char *workload_name(enum workload_id id);

/* A workload at the size that suits a device, with some elements of its result. */
struct workload {
    enum workload_id id;
    int64_t rows, columns; /* of its input; a product has two such matrices */
    double bytes;          /* that it must read and write; or 0 for a product */
    double operations;     /* of a product */
    int64_t spacing, count;
    double *expected;
};

/* Returns false if the device lacks its type. */
bool prepare_workload(struct workload *workload, enum workload_id id, const clt_device *device);
void free_workload(struct workload *workload);

/* A workload in one context. */
struct runner {
    const struct workload *workload;
    clt_scope *s;
    clt_tensor *input;
};

/* Makes the input, runs the workload once and checks its result. */
struct runner start_runner(const struct workload *workload, clt_scope *s);

/* The seconds for each of `count` runs in a row. */
double time_runs(const struct runner *runner, int count);

/* How many runs in a row take long enough to be timed. */
int runs_per_sample(const struct runner *runner);

void stop_runner(struct runner *runner);

#endif
