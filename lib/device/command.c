/* Enqueueing work that reads and writes buffers. */
#include "device/command.h"

#include "device/pressure.h"

void clt__note_writes(struct driver *driver, int count, const struct argument *arguments)
{
    uint64_t doubts = 0;
    const struct fault *fault = NULL;
    bool checked = false;
    for (int i = 0; i < count; i++) {
        const struct buffer *buffer = arguments[i].buffer;
        if (buffer && !arguments[i].written) {
            doubts |= buffer->doubts;
            checked |= buffer->checked;
            fault = buffer->fault.found ? &buffer->fault : fault;
        }
    }
    for (int i = 0; i < count; i++) {
        struct buffer *buffer = arguments[i].buffer;
        if (buffer && arguments[i].written)
            clt__buffer_written_on_device(driver, buffer);
        if (buffer && arguments[i].written && !arguments[i].conditional) {
            clt__doubt(driver, buffer, doubts);
            buffer->checked |= checked;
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
        if (arguments[i].buffer && !(clt__take_back(arguments[i].buffer, arguments[i].written, error) &&
                                     clt__buffer_to_device(queue, arguments[i].buffer, error)))
            return false;
    return true;
}

cl_int clt__set_argument(cl_kernel kernel, int index, const struct argument *argument)
{
    if (argument->size)
        return clSetKernelArg(kernel, (cl_uint)index, argument->size, argument->data);
    cl_mem memory = argument->buffer ? argument->buffer->block->handle : NULL;
    return clSetKernelArg(kernel, (cl_uint)index, sizeof(cl_mem), &memory);
}

/* After a refusal for want of memory a launch is made again. That would repeat the pieces that have run, so
 * the refusal of a later piece is given as one that is final. */
static cl_int enqueue_in_pieces(cl_command_queue queue, cl_kernel kernel, const struct range *range,
                                cl_event *event)
{
    for (size_t start = 0; start < range->global[0]; start += range->piece) {
        size_t left = range->global[0] - start, size = left < range->piece ? left : range->piece;
        cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, &start, &size, range->local, 0, NULL,
                                               size == left ? event : NULL);
        if (status != CL_SUCCESS)
            return start && is_shortage(status) ? CL_INVALID_OPERATION : status;
    }
    return CL_SUCCESS;
}

cl_int clt__enqueue_kernel(cl_command_queue queue, cl_kernel kernel, const struct range *range,
                           cl_event *event)
{
    if (range->piece && range->global[0] > range->piece)
        return enqueue_in_pieces(queue, kernel, range, event);
    return clEnqueueNDRangeKernel(queue, kernel, range->dimensions, NULL, range->global,
                                  range->local[0] ? range->local : NULL, 0, NULL, event);
}

static cl_int enqueue(const struct command *command, cl_command_queue queue, cl_event *event)
{
    if (!command->kernel)
        return command->enqueue(command, queue, event);
    for (int i = 0; i < command->count; i++) {
        cl_int status = clt__set_argument(command->kernel, i, &command->arguments[i]);
        if (status != CL_SUCCESS)
            return status;
    }
    return clt__enqueue_kernel(queue, command->kernel, &command->range, event);
}

/* PoCL 3 may abort if two launches of one kernel overlap and differ in size, so they take turns. */
static bool take_turns(struct queue *queue, const struct command *command, struct error *error)
{
    uint64_t classes = command->classes;
    for (; classes && queue->driver->device->pocl; classes &= classes - 1) {
        int class = __builtin_ctzll(classes);
        for (struct queue *other = queue->driver->queues; other; other = other->next)
            if (!clt__order_after(queue, (struct moment){other, other->launched[class]}, error)) {
                queue->clock++; /* other classes name it already */
                return false;
            }
        queue->launched[class] = queue->clock + 1;
    }
    return true;
}

static bool order(struct queue *queue, const struct command *command, struct error *error)
{
    queue->clock += (uint64_t)command->more_launches;
    if (!take_turns(queue, command, error))
        return false;
    for (int i = 0; i < command->count; i++) {
        const struct argument *argument = &command->arguments[i];
        if (argument->buffer && !clt__use(queue, &argument->buffer->block->usage, argument->written, error))
            return false;
    }
    return true;
}

static size_t bytes_of(const struct command *command)
{
    size_t bytes = 0;
    for (int i = 0; i < command->count; i++)
        bytes += command->arguments[i].buffer ? command->arguments[i].buffer->bytes : 0;
    return bytes;
}

bool clt__check_room(struct queue *queue, const struct command *command, struct error *error)
{
    double most = with_rounding((double)bytes_of(command)) + (double)command->count * SMALLEST_BLOCK;
    return clt__could_hold(queue->driver, most) || prepare_buffers(queue, command, error);
}

bool clt__submit(struct queue *queue, const struct command *command, struct error *error)
{
    struct driver *driver = queue->driver;
    if (!clt__check_status(driver->lost, "finish earlier work, and the context is lost", error) ||
        !prepare_buffers(queue, command, error))
        return false;
    for (int refusals = 0;; refusals++) {
        if (!order(queue, command, error))
            return false;
        cl_int status = enqueue(command, queue->handle, clt__next_event(queue, false));
        if (clt__enqueued(queue, status, command->name, IGNORED_ERROR))
            break;
        if (!clt__make_room(queue, status, refusals))
            return clt__report_refusal(driver, status, "launch a kernel", bytes_of(command), error);
    }
    driver->counters[CLT_LAUNCHES] += 1 + (uint64_t)command->more_launches;
    clt__note_writes(driver, command->count, command->arguments);
    return true;
}

static cl_int enqueue_copy(const struct command *command, cl_command_queue queue, cl_event *event)
{
    const struct buffer *from = command->arguments[0].buffer, *to = command->arguments[1].buffer;
    return clEnqueueCopyBuffer(queue, from->block->handle, to->block->handle, *(const size_t *)command->data,
                               0, to->bytes, 0, NULL, event);
}

struct buffer *clt__copy_on_device(struct queue *queue, struct buffer *buffer, size_t offset, size_t bytes,
                                   struct error *error)
{
    struct buffer *copy = clt__buffer_new(queue->driver, bytes, error);
    struct argument arguments[] = {READS(buffer), WRITES(copy)};
    struct command command = {
        .name = "copy", .count = 2, .arguments = arguments, .enqueue = enqueue_copy, .data = &offset};
    if (copy && clt__submit(queue, &command, error))
        return copy;
    clt__buffer_release(queue->driver, copy);
    return NULL;
}
