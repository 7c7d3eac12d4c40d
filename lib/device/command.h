/* Enqueueing work that reads and writes buffers. */
#ifndef CLT_DEVICE_COMMAND_H
#define CLT_DEVICE_COMMAND_H

#include "device/buffer.h"

/* A kernel's argument: a buffer, or else `size` bytes at `data` or of local memory, or else a null pointer.
 */
struct argument {
    struct buffer *buffer;
    bool written;
    const void *data;
    size_t size;
};

#define READS(b) ((struct argument){.buffer = (b)})
#define WRITES(b) ((struct argument){.buffer = (b), .written = true})
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot stand in parentheses */
#define PASSES(type, value) ((struct argument){.data = (type[]){value}, .size = sizeof(type)})

/* A command of any kind. `enqueue` passes `event`, which may be NULL, to the last thing that it enqueues. */
struct command {
    const char *name;
    cl_int (*enqueue)(const struct command *command, cl_command_queue queue, cl_event *event);
    const void *data;
    int count;
    const struct argument *arguments;
};

/* Brings the command's buffers to the device, orders it after their other uses, and enqueues it. Buffers
 * that it writes inherit the faults and doubts of those that it reads. */
bool clt__submit(struct queue *queue, const struct command *command, struct error *error);

/* A kernel and its work-items. Local sizes of 0 leave the work-groups to the driver. */
struct range {
    cl_kernel kernel;
    cl_uint dimensions;
    size_t global[3], local[3];
};

bool clt__launch_range(struct queue *queue, const struct range *range, const char *name, int count,
                       const struct argument *arguments, struct error *error);

/* Submits `groups` work-groups of a kernel, in one dimension. */
bool clt__launch(struct queue *queue, cl_kernel kernel, const char *name, int64_t groups, int group,
                 int count, const struct argument *arguments, struct error *error);

#endif
