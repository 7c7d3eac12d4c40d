/* A primitive with hand-written kernels, as the graph knows it. exec/job.h says what `run` may do. */
#ifndef CLT_GRAPH_ROUTINE_H
#define CLT_GRAPH_ROUTINE_H

#include <stdbool.h>

struct job;

struct routine {
    const char *name;
    void (*run)(struct job *job);
    bool takes_epilogue; /* elementwise work on its results can run inside its kernels */
};

#endif
