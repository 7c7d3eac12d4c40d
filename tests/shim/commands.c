/* The calls that enqueue commands and wait for them. */
#include "parts.h"

struct command {
    const char *name;
    cl_command_queue queue;
    cl_uint waits;
    const cl_event *list;
    cl_event *event;
    cl_int status;
    bool failed, skipped;
    bool has_no_buffer; /* so its failure leaves no rubbish behind */
};

#define EVENTS cl_uint waits, const cl_event *list, cl_event *event
#define BEGIN begin((struct command){__func__, queue, waits, list, event, CL_SUCCESS, false, false, false})

static struct command begin(struct command command)
{
    command.status = shim_enter(command.name, command.queue);
    for (cl_uint i = 0; i < command.waits && !command.status; i++)
        if (!shim_is_held(command.name, command.list[i]))
            command.status = CL_INVALID_EVENT_WAIT_LIST;
    command.failed = shim_health(command.queue) == COMMANDS_FAIL;
    return command;
}

/* Drivers may find a buffer its memory only when a command needs it. */
static void need(struct command *command, cl_mem buffer)
{
    if (!command->status && !shim_is_held(command->name, buffer))
        command->status = CL_INVALID_MEM_OBJECT;
    struct object *object = shim_object(buffer);
    if (command->status || !object->bytes || object->resident)
        return;
    if (shim_strikes(FAIL_ROOM, command->name) ||
        (shim_pose.room && shim_resident_bytes() + object->bytes > shim_pose.room))
        command->status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    else
        object->resident = true;
}

/* Whether to hand the command to the driver. One that fails leaves its output as it was. */
static bool runs(struct command *command)
{
    if (command->status)
        return false;
    if (shim_strikes(FAIL_COMMAND, command->name)) {
        command->failed = true;
        if (!command->has_no_buffer)
            shim_harm(command->queue, COMMAND_FAILED);
    } else if (shim_strikes(FAIL_COMMANDS, command->name)) {
        command->failed = true;
        shim_harm(command->queue, COMMANDS_FAIL);
    }
    command->skipped |= command->failed;
    return !command->skipped;
}

static cl_int end(struct command *command, cl_bool blocking)
{
    if (!command->status && command->failed && blocking)
        command->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (!command->status && command->skipped)
        command->status =
            REAL(clEnqueueMarkerWithWaitList)(command->queue, command->waits, command->list, command->event);
    if (!command->status && command->event) {
        shim_add_object(*command->event, command->queue);
        shim_object(*command->event)->failed = command->failed;
    }
    return shim_leave(command->status);
}

static _Atomic long launches;

long shim_launches(void)
{
    return launches;
}

EXPORTED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                       const size_t *offset, const size_t *global, const size_t *local,
                                       EVENTS)
{
    struct command command = BEGIN;
    if (!command.status)
        command.status = shim_is_held(__func__, kernel) ? shim_check_launch(queue, kernel, rank, local)
                                                        : CL_INVALID_KERNEL;
    const struct kernel_argument *arguments = shim_object(kernel)->arguments;
    command.has_no_buffer = true;
    for (int i = 0; arguments && i < MOST_ARGUMENTS && arguments[i].bytes; i++) {
        need(&command, arguments[i].buffer);
        command.has_no_buffer &= !arguments[i].buffer;
    }
    launches += !command.status;
    /* After a failure, kernels seem to succeed and give rubbish. Run on rubbish, they could crash. */
    command.skipped = shim_pose.idle || shim_health(queue) == COMMAND_FAILED;
    if (runs(&command))
        command.status =
            REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, waits, list, event);
    return end(&command, CL_FALSE);
}

EXPORTED cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                    size_t bytes, void *host, EVENTS)
{
    struct command command = BEGIN;
    need(&command, buffer);
    if (runs(&command))
        command.status =
            REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, bytes, host, waits, list, event);
    return end(&command, blocking);
}

EXPORTED cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                     size_t bytes, const void *host, EVENTS)
{
    struct command command = BEGIN;
    need(&command, buffer);
    if (runs(&command))
        command.status =
            REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, bytes, host, waits, list, event);
    return end(&command, blocking);
}

EXPORTED cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                    size_t to_offset, size_t bytes, EVENTS)
{
    struct command command = BEGIN;
    need(&command, from);
    need(&command, to);
    if (runs(&command))
        command.status =
            REAL(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, bytes, waits, list, event);
    return end(&command, CL_FALSE);
}

EXPORTED cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                    size_t pattern_bytes, size_t offset, size_t bytes, EVENTS)
{
    struct command command = BEGIN;
    need(&command, buffer);
    if (runs(&command))
        command.status = REAL(clEnqueueFillBuffer)(queue, buffer, pattern, pattern_bytes, offset, bytes,
                                                   waits, list, event);
    return end(&command, CL_FALSE);
}

EXPORTED void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                  size_t offset, size_t bytes, EVENTS, cl_int *out)
{
    struct command command = BEGIN;
    need(&command, buffer);
    void *host = NULL;
    if (!command.status && !(command.failed && blocking))
        host = REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, bytes, waits, list, event,
                                        &command.status);
    cl_int status = end(&command, blocking);
    if (out)
        *out = status;
    return host;
}

EXPORTED cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *host, EVENTS)
{
    struct command command = BEGIN;
    if (!command.status)
        command.status = REAL(clEnqueueUnmapMemObject)(queue, buffer, host, waits, list, event);
    return end(&command, CL_FALSE);
}

EXPORTED cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, EVENTS)
{
    struct command command = BEGIN;
    if (!command.status)
        command.status = REAL(clEnqueueMarkerWithWaitList)(queue, waits, list, event);
    return end(&command, CL_FALSE);
}

EXPORTED cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, EVENTS)
{
    struct command command = BEGIN;
    if (!command.status)
        command.status = REAL(clEnqueueBarrierWithWaitList)(queue, waits, list, event);
    return end(&command, CL_FALSE);
}

/* A wait that fails has not waited. But a lost device touches no memory, so its commands must have ended. */
EXPORTED cl_int clFinish(cl_command_queue queue)
{
    cl_int status = shim_enter(__func__, queue);
    if (!status || shim_health(queue) == LOST) {
        cl_int waited = REAL(clFinish)(queue);
        status = shim_health(queue) >= COMMANDS_FAIL ? CL_OUT_OF_RESOURCES : waited;
    }
    return shim_leave(status);
}

EXPORTED cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_event first = count && events ? events[0] : NULL;
    cl_int status = shim_enter(__func__, first);
    if (!status || shim_health(first) == LOST) {
        cl_int waited =
            shim_is_held(__func__, first) ? REAL(clWaitForEvents)(count, events) : CL_INVALID_EVENT;
        status = status ? status : waited;
    }
    for (cl_uint i = 0; first && i < count && !status; i++)
        if (shim_object(events[i])->failed)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return shim_leave(status);
}

EXPORTED cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t size, void *value, size_t *size_out)
{
    cl_int status = shim_enter(__func__, event);
    if (!status)
        status = shim_is_held(__func__, event) ? REAL(clGetEventInfo)(event, what, size, value, size_out)
                                               : CL_INVALID_EVENT;
    if (!status && value && what == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value == CL_COMPLETE &&
        shim_object(event)->failed)
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return shim_leave(status);
}
