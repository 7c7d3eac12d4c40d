/* One OpenCL context with its queues and its memory. The caller serialises all use of it. */
#ifndef CLT_DEVICE_DRIVER_H
#define CLT_DEVICE_DRIVER_H

#include <cltensor/scope.h>

#include "device/devices.h"

#define COUNTER_COUNT (CLT_GENERIC_LAUNCHES + 1)
#define PAGE ((size_t)4096)
#define SIZE_CLASSES 512

struct driver {
    const struct clt_device *device;
    cl_context handle;
    cl_int lost; /* the status of a command that failed on the device, after which no result is trusted */
    struct queue *queues;
    int streams;         /* how many of them are not a reader's */
    bool may_be_held;    /* the caller can hold one of them back, with its own events or commands */
    struct trace *trace; /* or NULL */
    uint64_t counters[COUNTER_COUNT];

    /* device/foreign.c: where `device` points if the context is the caller's */
    struct clt_device callers_device;

    /* device/transfer.c */
    struct pinned *pinned; /* the caller's */
    struct staging *stages;
    int stages_tried[2][2]; /* by direction and size */
    struct crew *crew;

    /* device/blas.c: a bit for each kind of CLBlast's kernels */
    unsigned blas_tried, blas_sound;

    /* device/pool.c */
    uint64_t memory_limit, blocks_destroyed;
    struct block *idle[SIZE_CLASSES], *idle_by_age;

    /* device/retire.c */
    struct retired *retired, *returning;
    uint64_t retired_bytes;

    /* device/buffer.c */
    struct buffer *resident; /* those with a block that has been used, least recently used first */
    struct buffer *doubted;  /* all that have doubts, and some that no longer do */
    uint64_t buffers_made;
    uint64_t command; /* counts the commands that were prepared */
};

/* `memory_limit` is 0 for the device's memory; `trace` is a path or NULL. Close it even after a failure. */
bool clt__driver_open(struct driver *driver, const struct clt_device *device, uint64_t memory_limit,
                      const char *trace, struct error *error);

/* No buffer may be left. */
void clt__driver_close(struct driver *driver);

/* Whether `status` is success. Otherwise records that the driver failed to do `what`. */
bool clt__check_status(cl_int status, const char *what, struct error *error);

/* Takes the context for lost, unless `status` is success. */
void clt__lose(struct driver *driver, cl_int status);

static inline bool is_out_of_memory(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

/* The statuses that any call may give, though nothing is wrong with it. */
static inline bool is_shortage(cl_int status)
{
    return is_out_of_memory(status) || status == CL_OUT_OF_RESOURCES;
}

#endif
