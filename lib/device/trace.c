/* A timeline of the device's commands. */
#include "device/trace.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BACKLOG 4096

struct entry {
    cl_event event;
    int queue;
    char name[96];
};

struct trace {
    FILE *file;
    uint64_t added, written;
    cl_ulong origin;
    struct entry backlog[BACKLOG];
};

struct trace *clt__trace_open(const char *path, struct error *error)
{
    struct trace *trace = calloc(1, sizeof *trace);
    if (!trace) {
        clt__out_of_host_memory(error);
        return NULL;
    }
    trace->file = fopen(path, "we");
    if (!trace->file) {
        clt__error(error, errno == ENOMEM ? CLT_MEMORY_ERROR : CLT_IO_ERROR, "cannot write the trace %s: %s",
                   path, strerror(errno));
        free(trace);
        return NULL;
    }
    fputc('[', trace->file);
    return trace;
}

static cl_ulong time_of(cl_event event, cl_profiling_info moment)
{
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
    return nanoseconds;
}

static void write_oldest(struct trace *trace)
{
    const struct entry *entry = &trace->backlog[trace->written % BACKLOG];
    clWaitForEvents(1, &entry->event);
    cl_ulong start = time_of(entry->event, CL_PROFILING_COMMAND_START);
    cl_ulong end = time_of(entry->event, CL_PROFILING_COMMAND_END);
    if (trace->written == 0)
        trace->origin = time_of(entry->event, CL_PROFILING_COMMAND_QUEUED);
    clReleaseEvent(entry->event);

    json_t *slice =
        json_pack("{ss ss si si sf sf}", "name", entry->name, "ph", "X", "pid", 0, "tid", entry->queue, "ts",
                  (double)(int64_t)(start - trace->origin) / 1e3, "dur", (double)(end - start) / 1e3);
    fputs(trace->written++ ? ",\n" : "\n", trace->file);
    json_dumpf(slice, trace->file, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(slice);
}

void clt__trace_add(struct trace *trace, cl_event event, int queue, const char *name)
{
    if (trace->added - trace->written == BACKLOG)
        write_oldest(trace);
    struct entry *entry = &trace->backlog[trace->added++ % BACKLOG];
    clRetainEvent(event);
    entry->event = event;
    entry->queue = queue;
    snprintf(entry->name, sizeof entry->name, "%s", name);
}

void clt__trace_close(struct trace *trace)
{
    if (!trace)
        return;
    while (trace->written < trace->added)
        write_oldest(trace);
    fputs("\n]\n", trace->file);
    fclose(trace->file);
    free(trace);
}
