/* Launching a routine's kernels. */
#include <string.h>

#include "device/pressure.h"
#include "exec/faults.h"
#include "exec/run_state.h"

/* Of a kernel that takes an epilogue. Any other may also fill the room of a binding. */
#define MOST_OWN_ARGUMENTS 32

/* A lack of memory says nothing of the kernel, so that fails the run and leaves it untried. */
enum verdict clt__hold_trial(struct worker *worker, const struct job_kernel *kernel,
                             const struct command *launch)
{
    struct context *context = worker->context;
    bool passed;
    cl_int status;
    int refusals = 0;
    do
        status = kernel->trial(kernel->candidate, launch, &passed);
    while (!context->driver.lost && clt__make_room(worker->queue, status, refusals++));
    if (context->driver.lost || is_out_of_memory(status)) {
        clt__check_status(context->driver.lost ? context->driver.lost : status, "try a new kernel",
                          &worker->error);
        return UNTRIED;
    }
    clt__log(&context->log, LOG_DECISIONS, "a kernel from %s %s", kernel->file,
             passed                 ? "passes its trial"
             : status == CL_SUCCESS ? "gets its trial wrong"
                                    : "is refused at its launch");
    return passed ? TRUSTED : REJECTED;
}

static enum run try_kernel(struct worker *worker, const struct job_kernel *kernel, struct entry *entry,
                           int count, const struct argument *arguments)
{
    struct command launch = {.count = count,
                             .arguments = arguments,
                             .kernel = entry->kernel,
                             .range = {.dimensions = 1, .local = {(size_t)kernel->group}}};
    entry->verdict = clt__hold_trial(worker, kernel, &launch);
    return entry->verdict == TRUSTED ? RUN_DONE : entry->verdict == REJECTED ? RUN_STALE : RUN_FAILED;
}

/* What a step has of its kernel, beside its command. */
struct launch {
    struct program *program;
    const char *file;
    int width;
    bool epilogue, reports, generic;
};

/* Appends the two parameters of kernels/report.cl. */
static bool add_report(struct run_state *state, struct argument *arguments, int *count)
{
    if (state->report < 0 && (state->report = clt__claim_report(state->worker)) < 0)
        return false;
    arguments[(*count)++] = WRITES(state->worker->context->reports);
    arguments[(*count)++] = (struct argument){.is_report = true, .data = &state->report, .size = sizeof(int)};
    return true;
}

static bool submit(struct run_state *state, const struct launch *launch, struct command command)
{
    struct worker *worker = state->worker;
    struct context *context = worker->context;
    if (!clt__program_entry(&context->programs, launch->program, command.name, worker->queue, &worker->error))
        return false;
    clt__log(&context->log, LOG_DECISIONS, "launch %s of %s", command.name, launch->file);
    command.data = NULL;
    command.data_bytes = 0;
    bool done = clt__worker_submit(worker, &command);
    context->driver.counters[CLT_GENERIC_LAUNCHES] += launch->generic && done;
    return done;
}

static enum run perform_launch(void *owner, const struct command *command)
{
    struct run_state *state = owner;
    struct worker *worker = state->worker;
    const struct launch *launch = command->data;
    struct binding binding;
    struct argument all[MOST_OWN_ARGUMENTS + COUNT_OF(binding.arguments)];
    struct command whole = *command;
    whole.arguments = memcpy(all, command->arguments, (size_t)command->count * sizeof *all);
    if (!launch->epilogue)
        return (!launch->reports || add_report(state, all, &whole.count)) && submit(state, launch, whole)
                   ? RUN_DONE
                   : RUN_FAILED;

    clt__plan_epilogue(state, (int)command->range.local[0], launch->width);
    bool done = clt__bind(worker, worker->plan, state->outputs, &binding);
    memcpy(all + whole.count, binding.arguments, (size_t)binding.count * sizeof *all);
    whole.count += binding.count;
    done = done && submit(state, launch, whole);
    if (done)
        clt__pass_on_faults(worker->plan, state->outputs, binding.report);
    clt__unbind(worker, &binding);
    return done ? RUN_DONE : RUN_FAILED;
}

/* The trial sets every argument, so it is given the epilogue's too. */
static void try_launch(struct run_state *state, const struct job_kernel *kernel, struct entry *entry,
                       int count, const struct argument *arguments)
{
    struct worker *worker = state->worker;
    struct binding binding;
    struct argument all[MOST_OWN_ARGUMENTS + COUNT_OF(binding.arguments)];
    memcpy(all, arguments, (size_t)count * sizeof *all);
    if (kernel->epilogue) {
        note(state, clt__bind(worker, worker->plan, state->outputs, &binding));
        memcpy(all + count, binding.arguments, (size_t)binding.count * sizeof *all);
        count += binding.count;
    }
    if (state->outcome == RUN_DONE)
        state->outcome = try_kernel(worker, kernel, entry, count, all);
    if (kernel->epilogue)
        clt__unbind(worker, &binding);
}

static void refuse_group(struct run_state *state, const struct job_kernel *kernel, const struct entry *entry)
{
    state->repeats = kernel->group <= state->job.largest_group && kernel->group > 1;
    state->outcome = RUN_STALE;
    if (!state->repeats)
        note(state, clt__error(&state->worker->error, CLT_UNSUPPORTED_ERROR,
                               "%s needs work-groups of %d, and the device runs %d", state->routine->name,
                               kernel->group, entry->largest_group));
    state->job.largest_group = kernel->group / 2;
}

void clt__job_launch(struct job *job, const struct job_kernel *kernel, int64_t groups, int count,
                     const struct argument *arguments)
{
    struct run_state *state = state_of(job);
    struct worker *worker = state->worker;
    struct launch launch = {.program = clt__program_for_launch(state, kernel, count, arguments),
                            .file = kernel->file,
                            .width = kernel->width,
                            .epilogue = kernel->epilogue,
                            .reports = kernel->reports,
                            .generic = kernel->generic};
    if (!launch.program) {
        state->asked++;
        return;
    }
    struct entry *entry =
        clt__program_entry(&worker->context->programs, launch.program, kernel->entry, NULL, &worker->error);
    note(state, entry);
    if (!entry)
        return;
    if (kernel->group > entry->largest_group)
        refuse_group(state, kernel, entry);
    else if (kernel->trial && entry->verdict != TRUSTED && will_launch(state))
        try_launch(state, kernel, entry, count, arguments);
    struct range range = range_of_groups(&job->target->device, groups, kernel->group);
    clt__queue_step(state, perform_launch,
                    &(struct command){.name = entry->name,
                                      .count = count,
                                      .arguments = arguments,
                                      .kernel = entry->kernel,
                                      .range = kernel->range ? *kernel->range : range,
                                      .data = &launch,
                                      .data_bytes = sizeof launch,
                                      .classes = entry->class},
                    1);
}

static enum run perform_command(void *owner, const struct command *command)
{
    struct worker *worker = ((struct run_state *)owner)->worker;
    clt__log(&worker->context->log, LOG_DECISIONS, "launch %s", command->name);
    return clt__worker_submit(worker, command) ? RUN_DONE : RUN_FAILED;
}

void clt__job_enqueue(struct job *job, const struct command *command)
{
    clt__queue_step(state_of(job), perform_command, command, 1 + command->more_launches);
}

const struct log *clt__job_log(struct job *job)
{
    static const struct log silent = {0};
    const struct run_state *state = state_of(job);
    return will_launch(state) ? &state->worker->context->log : &silent;
}

struct driver *clt__job_driver(struct job *job)
{
    return &state_of(job)->worker->context->driver;
}
