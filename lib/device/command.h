/* Enqueueing work that reads and writes buffers. */
#ifndef CLT_DEVICE_COMMAND_H
#define CLT_DEVICE_COMMAND_H

#include "device/buffer.h"

/* A kernel's argument: a buffer, or else `size` bytes at `data`, or else `size` bytes of local memory, or
 * else a null pointer. */
struct argument {
    struct buffer *buffer;
    bool written;
    bool conditional;  /* it is written only if all that the command reads is sound: exec/conditions.h */
    bool is_condition; /* `data` is a struct condition, which changes with each replay */
    bool is_report; /* the int at `data` says where a bad index is reported, which changes with each replay */
    const void *data;
    size_t size;
};

#define READS(b) ((struct argument){.buffer = (b)})
#define WRITES(b) ((struct argument){.buffer = (b), .written = true})
#define MAY_WRITE(b) ((struct argument){.buffer = (b), .written = true, .conditional = true})
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot stand in parentheses */
#define PASSES(type, value) ((struct argument){.data = (type[]){value}, .size = sizeof(type)})

/* The work-items of a launch, and those of one group. Local sizes of 0 leave the groups to the driver. */
struct range {
    cl_uint dimensions;
    size_t global[3], local[3];
    size_t piece; /* if not 0, the most work-items to enqueue at a time: see kernels/pieces.cl */
};

/* For one of the library's own kernels. */
static inline struct range range_of_groups(const struct properties *device, int64_t groups, int group)
{
    size_t piece = (size_t)(device->largest_launch / group * group);
    return (struct range){1, {(size_t)groups * (size_t)group}, {(size_t)group}, piece};
}

/* A launch of `kernel`, or else whatever `enqueue` does with `data`. That passes `event`, which may be NULL,
 * to the last thing that it enqueues. */
struct command {
    const char *name;
    int count;
    const struct argument *arguments;

    cl_kernel kernel;
    struct range range;

    cl_int (*enqueue)(const struct command *command, cl_command_queue queue, cl_event *event);
    const void *data;
    size_t data_bytes; /* which a capture copies */
    int more_launches; /* that it makes after its first */
    uint64_t classes;  /* a bit for each class of the kernels that it launches */
};

/* Brings the command's buffers to the device, orders it after their other uses, and enqueues it. Buffers
 * that it writes, unless conditionally, inherit the faults and doubts of those that it reads. */
bool clt__submit(struct queue *queue, const struct command *command, struct error *error);

/* Whether the command's buffers fit the device together. If that is in doubt, it brings them there. */
bool clt__check_room(struct queue *queue, const struct command *command, struct error *error);

/* The inheritance of clt__submit alone, for work that has been done by several commands. */
void clt__note_writes(struct driver *driver, int count, const struct argument *arguments);

/* Submits a copy of a range of the buffer, and returns the new buffer; or NULL. It needs no program. */
struct buffer *clt__copy_on_device(struct queue *queue, struct buffer *buffer, size_t offset, size_t bytes,
                                   struct error *error);

/* The two halves of a launch. A buffer must be on the device. */
cl_int clt__set_argument(cl_kernel kernel, int index, const struct argument *argument);
cl_int clt__enqueue_kernel(cl_command_queue queue, cl_kernel kernel, const struct range *range,
                           cl_event *event);

#endif
