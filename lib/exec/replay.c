/* Running a sealed recording on its storages' present values. */
#include "exec/evaluate.h"
#include "exec/faults.h"
#include "exec/recording.h"
#include "exec/small_work.h"

static bool is_read(const struct port *port)
{
    return port->before && port->before->place;
}

static bool is_unshared(const struct value *value)
{
    return may_be_overwritten(value, 1) && value->buffer && value->buffer->references == 1;
}

bool clt__prepare_spare(struct worker *worker, struct port *port)
{
    struct context *context = worker->context;
    if (port->spare && is_unshared(port->spare) && !is_external(port->spare->buffer)) {
        port->spare->buffer->doubts = 0;
        port->spare->buffer->fault = (struct fault){0};
        return true;
    }
    const struct value *like = port->storage->value;
    clt__value_release(&context->graph, port->spare);
    port->spare = clt__value_stored(&context->graph, like->dtype, like->size,
                                    clt__buffer_new(&context->driver, port->after->bytes, &worker->error),
                                    &worker->error);
    return port->spare;
}

static bool is_ready(const struct port *port)
{
    const struct value *value = port->storage->value;
    return !is_read(port) || (value->buffer && (!port->before->written || may_be_overwritten(value, 1)));
}

/* Evaluating lets other threads in, so this ends only after a pass that has nothing to do. */
static bool prepare_inputs(struct worker *worker, const struct recording *recording)
{
    for (bool again = true; again;) {
        again = false;
        for (const struct port *port = recording->ports; port; port = port->hh.next) {
            if (is_ready(port))
                continue;
            again = true;
            if (!(port->before->written ? clt__own_buffer(worker, port->storage)
                                        : clt__stored_buffer(worker, port->storage)))
                return false;
        }
    }
    return true;
}

static bool bind(struct worker *worker, struct recording *recording)
{
    struct context *context = worker->context;
    for (struct port *port = recording->ports; port; port = port->hh.next) {
        if (is_read(port))
            for (int listing = 0; listing <= port->before->written; listing++)
                port->before->place[listing].buffer = port->storage->value->buffer;
        if (!is_swapped(port))
            continue;
        if (!clt__prepare_spare(worker, port))
            return false;
        port->after->place->buffer = port->spare->buffer;
    }
    recording->report = recording->reports ? clt__claim_report(worker) : 0;
    if (recording->reports)
        recording->reports->buffer = context->reports;
    return recording->report >= 0;
}

static uint64_t own_doubt(const struct recording *recording)
{
    return recording->reports ? (uint64_t)1 << recording->report : 0;
}

/* A replay does not know which of its inputs and checks lead to a conditional write, so all of them count. */
static struct condition condition_of(const struct recording *recording)
{
    struct condition condition = {own_doubt(recording), false};
    for (const struct port *port = recording->ports; port; port = port->hh.next)
        if (is_read(port))
            add_to_condition(&condition, port->storage->value->buffer);
    return condition;
}

static cl_int enqueue_step(const struct recording *recording, struct step *step, bool rebind,
                           cl_command_queue queue, cl_event *event)
{
    const struct command *command = &step->command;
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < command->count && status == CL_SUCCESS; i++) {
        struct link *link = &step->links[i];
        if (step->arguments[i].is_report)
            status = clt__set_argument(command->kernel, i, &PASSES(int, recording->report));
        if (step->arguments[i].is_condition)
            status = clt__set_argument(command->kernel, i, &PASSES(struct condition, recording->condition));
        if (!link->slot)
            continue;
        struct buffer *buffer = step->arguments[i].buffer = link->slot->place->buffer;
        if (command->kernel && (rebind || link->bound != buffer->block->handle)) {
            status = clt__set_argument(command->kernel, i, &READS(buffer));
            link->bound = status == CL_SUCCESS ? buffer->block->handle : NULL;
        }
    }
    if (status != CL_SUCCESS)
        return status;
    return command->kernel ? clt__enqueue_kernel(queue, command->kernel, &command->range, event)
                           : command->enqueue(command, queue, event);
}

/* The steps that are not yet enqueued. A refusal for want of memory is retried from where it came. */
struct progress {
    struct recording *recording;
    struct queue *queue;
    struct step *next;
};

static cl_int enqueue_steps(const struct command *command, cl_command_queue queue, cl_event *event)
{
    struct progress *progress = *(struct progress *const *)command->data;
    struct recording *recording = progress->recording;
    const struct driver *driver = progress->queue->driver;
    /* A new cl_mem may have the address of one that has gone. */
    bool rebind = recording->blocks_destroyed != driver->blocks_destroyed;
    for (; progress->next; progress->next = progress->next->next) {
        cl_event part = NULL, *wanted = !progress->next->next ? event : needs_outcomes(driver) ? &part : NULL;
        cl_int status = enqueue_step(recording, progress->next, rebind, queue, wanted);
        if (status != CL_SUCCESS)
            return status;
        clt__expect_part(progress->queue, part);
    }
    return CL_SUCCESS;
}

static bool submit(struct worker *worker, struct recording *recording)
{
    struct driver *driver = &worker->context->driver;
    struct progress progress = {recording, worker->queue, recording->steps};
    struct command command = recording->command;
    command.name = "replay";
    command.arguments = recording->arguments;
    command.enqueue = enqueue_steps;
    command.data = &(struct progress *){&progress};
    if (recording->has_conditions)
        recording->condition = condition_of(recording);
    clt__end_stint(worker);
    bool done = clt__submit(worker->queue, &command, &worker->error);
    if (done)
        recording->blocks_destroyed = driver->blocks_destroyed;

    for (const struct port *port = recording->ports; port; port = port->hh.next) {
        uint64_t doubt = port->shares_report ? own_doubt(recording) : 0;
        if (is_swapped(port))
            clt__doubt(driver, port->spare->buffer, doubt);
        if (!is_read(port) || !port->before->written)
            continue;
        struct buffer *buffer = port->storage->value->buffer;
        clt__doubt(driver, buffer, doubt);
        if (!done && progress.next != recording->steps)
            clt__mark_half_written(driver, buffer);
    }
    return done;
}

/* The storage's old value is the next spare. Its readers, if it has any, have usually gone by then. */
static bool hand_over(struct worker *worker, struct port *port)
{
    struct storage *storage = port->storage;
    struct value *result = port->spare;
    if (is_external_storage(storage)) {
        struct operand whole;
        clt__whole_operand(result, &whole);
        return clt__write(worker, storage, &whole.view, &whole, NULL);
    }
    port->spare = storage->value->buffer ? value_retain(storage->value) : NULL;
    clt__set_value(&worker->context->graph, storage, result);
    return true;
}

bool clt__replay(struct worker *worker, struct recording *recording)
{
    if (!recording->steps)
        return true;
    bool sound = prepare_inputs(worker, recording) && bind(worker, recording) && submit(worker, recording);
    for (struct port *port = recording->ports; sound && port; port = port->hh.next)
        sound = !is_swapped(port) || hand_over(worker, port);
    return sound && clt__worker_pace(worker);
}
