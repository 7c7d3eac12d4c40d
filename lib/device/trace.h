/* A timeline of the device's commands, in the JSON that Perfetto opens. */
#ifndef CLT_DEVICE_TRACE_H
#define CLT_DEVICE_TRACE_H

#include <CL/cl.h>

#include "base/error.h"

struct trace *clt__trace_open(const char *path, struct error *error);

/* Adds the command of `event`, which comes from a profiling queue, once it has run. */
void clt__trace_add(struct trace *trace, cl_event event, int queue, const char *name);

/* Every command must have run. NULL is ignored. */
void clt__trace_close(struct trace *trace);

#endif
