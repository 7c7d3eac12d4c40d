/* Recording a worker's commands, and the storages that they read and write. */
#include "exec/recording.h"

#include <string.h>
#include <utlist.h>

#include "device/program.h"
#include "exec/evaluate.h"

bool clt__start_recording(struct worker *worker)
{
    worker->recording = calloc(1, sizeof *worker->recording);
    if (!worker->recording)
        return clt__out_of_host_memory(&worker->error);
    worker->recording->number = ++worker->context->graph.marks;
    return true;
}

static struct slot *find_slot(const struct recording *recording, const struct buffer *buffer)
{
    struct slot *slot;
    HASH_FIND(hh, recording->slots, &buffer->serial, sizeof buffer->serial, slot);
    return slot;
}

static struct slot *add_slot(struct worker *worker, struct buffer *buffer, enum slot_kind kind)
{
    struct slot *slot = malloc(sizeof *slot);
    if (slot) {
        *slot = (struct slot){
            .serial = buffer->serial, .version = buffer->version, .kind = kind, .bytes = buffer->bytes};
        HASH_ADD(hh, worker->recording->slots, serial, sizeof slot->serial, slot);
    }
    if (!slot || !slot->hh.tbl) {
        free(slot);
        clt__out_of_host_memory(&worker->error);
        return NULL;
    }
    if (kind == SLOT_CONSTANT) {
        slot->buffer = buffer;
        buffer->references++;
    }
    return slot;
}

/* Refuses contents that a command outside the recording has made: a replay would not make them again. */
static struct slot *slot_for(struct worker *worker, struct buffer *buffer)
{
    struct slot *slot = find_slot(worker->recording, buffer);
    if (buffer == worker->context->reports)
        return slot ? slot : add_slot(worker, buffer, SLOT_REPORTS);
    if (slot && slot->version == buffer->version)
        return slot;
    if (!slot && buffer->version == 0)
        return add_slot(worker, buffer, buffer->residency ? SLOT_CONSTANT : SLOT_SCRATCH);
    clt__error(&worker->error, CLT_VALUE_ERROR,
               "the capture uses elements that were written outside it, by another stream");
    return NULL;
}

void clt__free_step(struct step *step)
{
    if (step->command.kernel)
        clt__kernel_release(step->command.kernel);
    free((void *)step->command.data);
    free(step->links);
    free(step);
}

/* With a kernel of its own, a step keeps its arguments from one replay to the next. */
static bool copy_kernel(struct step *step, const struct command *command, struct error *error)
{
    step->command.kernel = clt__kernel_copy(command->kernel, error);
    bool sound = step->command.kernel;
    for (int i = 0; sound && i < command->count; i++)
        if (!command->arguments[i].buffer)
            sound = clt__check_status(clt__set_argument(step->command.kernel, i, &command->arguments[i]),
                                      "set a kernel's argument", error);
    return sound;
}

static bool fill_step(struct worker *worker, struct step *step, const struct command *command)
{
    void *data = command->data_bytes ? malloc(command->data_bytes) : NULL;
    step->command = *command;
    step->command.name = NULL;
    step->command.kernel = NULL;
    step->command.data = data ? memcpy(data, command->data, command->data_bytes) : NULL;
    step->command.arguments = step->arguments;
    step->links = calloc((size_t)command->count + 1, sizeof *step->links);
    if (!step->links || (command->data_bytes && !data))
        return clt__out_of_host_memory(&worker->error);
    for (int i = 0; i < command->count; i++) {
        const struct argument *argument = &command->arguments[i];
        step->arguments[i] = (struct argument){.written = argument->written,
                                               .conditional = argument->conditional,
                                               .is_condition = argument->is_condition,
                                               .is_report = argument->is_report};
        worker->recording->has_conditions |= argument->is_condition;
        if (argument->buffer && !(step->links[i].slot = slot_for(worker, argument->buffer)))
            return false;
    }
    return !command->kernel || copy_kernel(step, command, &worker->error);
}

bool clt__record_command(struct worker *worker, const struct command *command)
{
    struct recording *recording = worker->recording;
    if (recording->paused)
        return clt__submit(worker->queue, command, &worker->error);
    struct step *step = calloc(1, sizeof *step + (size_t)command->count * sizeof(struct argument));
    if (!step)
        return clt__out_of_host_memory(&worker->error);
    if (!fill_step(worker, step, command) || !clt__submit(worker->queue, command, &worker->error)) {
        clt__free_step(step);
        return false;
    }
    for (int i = 0; i < command->count; i++)
        if (step->links[i].slot)
            step->links[i].slot->version = command->arguments[i].buffer->version;
    DL_APPEND(recording->steps, step);
    return true;
}

static struct port *find_port(const struct recording *recording, const struct storage *storage)
{
    struct port *port;
    HASH_FIND_PTR(recording->ports, &storage, port);
    return port;
}

static bool add_port(struct worker *worker, struct storage *storage, struct slot *before)
{
    struct port *port = malloc(sizeof *port);
    if (port) {
        *port = (struct port){.storage = storage, .before = before};
        HASH_ADD_PTR(worker->recording->ports, storage, port);
    }
    if (!port || !port->hh.tbl) {
        free(port);
        return clt__out_of_host_memory(&worker->error);
    }
    storage->references++;
    return true;
}

/* What is pending from before the capture is computed once, outside it. */
static bool add_input(struct worker *worker, struct storage *storage)
{
    worker->recording->paused = true;
    struct buffer *buffer = clt__stored_buffer(worker, storage);
    worker->recording->paused = false;
    if (!buffer)
        return false;
    struct slot *slot = find_slot(worker->recording, buffer);
    if (!slot) {
        buffer->checked = false;
        slot = add_slot(worker, buffer, SLOT_INPUT);
    }
    return slot && add_port(worker, storage, slot);
}

/* Every replay needs data from the host as it first was, so no storage may own it and write over it. */
static bool protect_constant(struct worker *worker, struct storage *storage)
{
    struct graph *graph = &worker->context->graph;
    struct value *value = storage->value;
    if (!value->buffer || find_slot(worker->recording, value->buffer))
        return true;
    struct operand whole;
    clt__whole_operand(value, &whole);
    struct value *copy = clt__value_copy(graph, &whole, &worker->error);
    if (copy)
        clt__set_value(graph, storage, copy);
    return copy;
}

bool clt__record_use(struct worker *worker, struct storage *storage)
{
    bool is_weak_scalar = storage->read_only && !storage->wrapped;
    if (storage->size == 0 || is_weak_scalar)
        return true;
    bool made_here = storage->capture == worker->recording->number && !storage->wrapped;
    return made_here || find_port(worker->recording, storage) ? protect_constant(worker, storage)
                                                              : add_input(worker, storage);
}

bool clt__record_output(struct worker *worker, struct storage *storage)
{
    return storage->size == 0 || storage->read_only || find_port(worker->recording, storage) ||
           add_port(worker, storage, NULL);
}

/* Together, so that those of one size share a kernel. */
static bool evaluate_ports(struct worker *worker)
{
    struct value_list values = {0};
    bool sound = true;
    for (struct port *port = worker->recording->ports; sound && port; port = port->hh.next) {
        sound = protect_constant(worker, port->storage) &&
                list_push(&values, port->storage->value, &worker->error);
        if (sound)
            value_retain(port->storage->value);
    }
    sound = sound && clt__evaluate(worker, values.count, values.at);
    while (values.count)
        clt__value_release(&worker->context->graph, values.at[--values.count]);
    free(values.at);
    return sound;
}

bool clt__finish_recording(struct worker *worker)
{
    if (!evaluate_ports(worker))
        return false;
    for (struct port *port = worker->recording->ports; port; port = port->hh.next) {
        struct buffer *buffer = clt__stored_buffer(worker, port->storage);
        port->after = buffer ? slot_for(worker, buffer) : NULL;
        if (!port->after)
            return false;
        port->shares_report = buffer->checked || !worker->recording->has_conditions;
        if (is_swapped(port))
            port->after->kind = SLOT_RESULT;
    }
    return true;
}

void clt__free_recording(struct context *context, struct recording *recording)
{
    while (recording->steps) {
        struct step *step = recording->steps;
        recording->steps = step->next;
        clt__free_step(step);
    }
    struct slot *slot = recording->slots;
    HASH_CLEAR(hh, recording->slots);
    for (struct slot *next; slot; slot = next) {
        next = slot->hh.next;
        clt__buffer_release(&context->driver, slot->buffer);
        free(slot);
    }
    struct port *port = recording->ports;
    HASH_CLEAR(hh, recording->ports);
    for (struct port *next; port; port = next) {
        next = port->hh.next;
        clt__value_release(&context->graph, port->spare);
        if (--port->storage->references == 0) {
            clt__set_value(&context->graph, port->storage, NULL);
            free(port->storage);
            context->references--;
        }
        free(port);
    }
    free(recording->arguments);
    free(recording);
}
