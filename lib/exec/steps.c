/* A worker's list of waiting commands, packed into one block of bytes that it keeps between routines. */
#include "exec/steps.h"

#include <stdalign.h>

/* The command's data follows the arguments, and then the data of each of those. */
struct waiting {
    performer *perform;
    struct command command;
    alignas(max_align_t) struct argument arguments[];
};

static size_t padded(size_t bytes)
{
    return (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

static void append_padded(struct text *steps, const void *data, size_t bytes)
{
    static const char padding[alignof(max_align_t)] = {0};
    clt__append_bytes(steps, data, bytes);
    clt__append_bytes(steps, padding, padded(bytes) - bytes);
}

bool clt__add_step(struct worker *worker, performer *perform, const struct command *command)
{
    struct text *steps = &worker->steps;
    size_t before = steps->length;
    append_padded(steps, &(struct waiting){perform, *command}, sizeof(struct waiting));
    append_padded(steps, command->arguments, (size_t)command->count * sizeof(struct argument));
    append_padded(steps, command->data, command->data_bytes);
    for (int i = 0; i < command->count; i++)
        if (command->arguments[i].data)
            append_padded(steps, command->arguments[i].data, command->arguments[i].size);
    if (steps->failed) {
        steps->length = before;
        steps->failed = false;
        return clt__out_of_host_memory(&worker->error);
    }
    for (int i = 0; i < command->count; i++)
        if (command->arguments[i].buffer)
            command->arguments[i].buffer->references++;
    return true;
}

/* Points the step at its own copies, which may have moved as the list grew. Returns where it ends. */
static char *unpack(struct waiting *step)
{
    struct command *command = &step->command;
    char *at = (char *)step->arguments + padded((size_t)command->count * sizeof(struct argument));
    command->arguments = step->arguments;
    if (command->data_bytes)
        command->data = at;
    at += padded(command->data_bytes);
    for (int i = 0; i < command->count; i++) {
        if (step->arguments[i].data) {
            step->arguments[i].data = at;
            at += padded(step->arguments[i].size);
        }
    }
    return at;
}

bool clt__steps_fit(struct worker *worker)
{
    struct text *steps = &worker->steps;
    for (size_t done = 0; done < steps->length;) {
        struct waiting *step = (struct waiting *)(steps->data + done);
        done = (size_t)(unpack(step) - steps->data);
        if (!clt__check_room(worker->queue, &step->command, &worker->error))
            return false;
    }
    return true;
}

enum run clt__take_steps(struct worker *worker, void *owner, enum run so_far)
{
    struct text *steps = &worker->steps;
    for (size_t done = 0; done < steps->length;) {
        struct waiting *step = (struct waiting *)(steps->data + done);
        done = (size_t)(unpack(step) - steps->data);
        if (so_far == RUN_DONE)
            so_far = step->perform(owner, &step->command);
        for (int i = 0; i < step->command.count; i++)
            clt__buffer_release(&worker->context->driver, step->arguments[i].buffer);
    }
    steps->length = 0;
    return so_far;
}
