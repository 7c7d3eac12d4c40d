/* The driver's own copy between two buffers, on a scope's queue: the yardstick for bandwidth. */
#ifndef CLT_TOOLS_PLAIN_COPY_H
#define CLT_TOOLS_PLAIN_COPY_H

#include <cltensor/opencl.h>

struct plain_copy {
    clt_scope *s;
    size_t bytes;
    cl_mem from, to;
    cl_int status;
};

struct plain_copy start_copying(clt_scope *s, size_t bytes);

/* Waits for them. Any failure so far becomes the scope's error. */
void run_copies(struct plain_copy *copy, int count);

void stop_copying(struct plain_copy *copy);

#endif
