/* A primitive with hand-written kernels, as the graph knows it. exec/job.h says what `run` may do. */
#ifndef CLT_GRAPH_ROUTINE_H
#define CLT_GRAPH_ROUTINE_H

#include <stdbool.h>

struct job;
struct routine_call;
struct text;

struct routine {
    const char *name;
    void (*run)(struct job *job);
    bool takes_epilogue; /* elementwise work on its results can run inside its kernels */

    /* It makes so many launches that the first should start before it has asked for the last. A compile then
     * wastes those, so it must not update an output in place. It takes no epilogue. */
    bool streams;

    /* If not NULL, appends the sizes that matter to a reader of clt_explain. */
    void (*describe)(const struct routine_call *call, struct text *text);
};

#endif
