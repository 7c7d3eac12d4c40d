/* Enqueueing work that reads and writes buffers. */
#include "device/command.h"

static void note_writes(struct driver *driver, const struct command *command)
{
    uint64_t doubts = 0;
    const struct bad_index *fault = NULL;
    for (int i = 0; i < command->count; i++) {
        const struct buffer *buffer = command->arguments[i].buffer;
        if (buffer && !command->arguments[i].written) {
            doubts |= buffer->doubts;
            fault = buffer->fault.found ? &buffer->fault : fault;
        }
    }
    for (int i = 0; i < command->count; i++) {
        struct buffer *buffer = command->arguments[i].buffer;
        if (buffer && command->arguments[i].written) {
            clt__buffer_written_on_device(driver, buffer);
            buffer->doubts |= doubts;
            buffer->fault = fault ? *fault : buffer->fault;
        }
    }
}

static bool prepare_buffers(struct queue *queue, const struct command *command, struct error *error)
{
    const struct argument *arguments = command->arguments;
    uint64_t number = ++queue->driver->command;
    for (int i = 0; i < command->count; i++)
        if (arguments[i].buffer)
            arguments[i].buffer->command = number;
    for (int i = 0; i < command->count; i++)
        if (arguments[i].buffer && !clt__buffer_to_device(queue, arguments[i].buffer, error))
            return false;
    return true;
}

bool clt__submit(struct queue *queue, const struct command *command, struct error *error)
{
    struct driver *driver = queue->driver;
    if (!clt__check_status(driver->lost, "finish earlier work, and the context is lost", error) ||
        !prepare_buffers(queue, command, error))
        return false;
    for (;;) {
        for (int i = 0; i < command->count; i++) {
            const struct argument *argument = &command->arguments[i];
            if (argument->buffer &&
                !clt__use(queue, &argument->buffer->block->usage, argument->written, error))
                return false;
        }
        cl_int status = command->enqueue(command, queue->handle, clt__next_event(queue, false));
        if (clt__enqueued(queue, status, command->name, IGNORED_ERROR))
            break;
        /* A driver may allocate as late as this. */
        if (!is_out_of_memory(status) || !(driver->idle_by_age || clt__evict_one(queue)))
            return clt__check_status(status, "launch a kernel", error);
        clt__trim_pool(driver, 0);
    }
    driver->counters[CLT_LAUNCHES]++;
    note_writes(driver, command);
    return true;
}

static cl_int enqueue_range(const struct command *command, cl_command_queue queue, cl_event *event)
{
    const struct range *range = command->data;
    for (int i = 0; i < command->count; i++) {
        const struct argument *argument = &command->arguments[i];
        cl_mem memory = argument->buffer ? argument->buffer->block->handle : NULL;
        cl_int status = argument->size
                            ? clSetKernelArg(range->kernel, (cl_uint)i, argument->size, argument->data)
                            : clSetKernelArg(range->kernel, (cl_uint)i, sizeof(cl_mem), &memory);
        if (status != CL_SUCCESS)
            return status;
    }
    return clEnqueueNDRangeKernel(queue, range->kernel, range->dimensions, NULL, range->global,
                                  range->local[0] ? range->local : NULL, 0, NULL, event);
}

bool clt__launch_range(struct queue *queue, const struct range *range, const char *name, int count,
                       const struct argument *arguments, struct error *error)
{
    /* PoCL 3 may abort if two launches of one kernel overlap and differ in size, so they take turns. */
    size_t class = (uintptr_t)range->kernel % KERNEL_CLASSES;
    for (struct queue *other = queue->driver->queues; other && queue->driver->device->pocl;
         other = other->next)
        if (!clt__order_after(queue, (struct moment){other, other->launched[class]}, error))
            return false;

    bool submitted =
        clt__submit(queue, &(struct command){name, enqueue_range, range, count, arguments}, error);
    queue->launched[class] = queue->clock;
    return submitted;
}

bool clt__launch(struct queue *queue, cl_kernel kernel, const char *name, int64_t groups, int group,
                 int count, const struct argument *arguments, struct error *error)
{
    struct range range = {kernel, 1, {(size_t)groups * (size_t)group}, {(size_t)group}};
    return clt__launch_range(queue, &range, name, count, arguments, error);
}
