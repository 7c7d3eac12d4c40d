/* A routine's programs, and its launches. */
#include <string.h>

#include "codegen/generate.h"
#include "device/pressure.h"
#include "exec/faults.h"
#include "exec/generic.h"
#include "exec/run_state.h"

#define MOST_OWN_ARGUMENTS 32

struct source {
    const struct job_kernel *kernel;
    const struct description *epilogue;
    int count; /* the arguments of its launch, if they are known */
    const struct argument *arguments;
};

static void write_source(struct library *library, const void *data)
{
    const struct source *source = data;
    const struct job_kernel *kernel = source->kernel;
    if (source->epilogue)
        clt__generate(library, source->epilogue);
    clt__append(&library->source, "#define GROUP %d\n%s\n", kernel->group,
                kernel->defines ? kernel->defines : "");
    if (kernel->preface)
        clt__library_file(library, kernel->preface, kernel->dtype, kernel->width);
    if (kernel->source)
        clt__append(&library->source, "#pragma OPENCL FP_CONTRACT ON\n%s", kernel->source);
    else
        clt__library_file(library, kernel->file, kernel->dtype, kernel->width);
}

static bool prime(struct primer *primer, const void *data)
{
    const struct source *source = data;
    *primer = (struct primer){.entries = {source->kernel->entry}, .group = source->kernel->group};
    for (; primer->count < source->count; primer->count++)
        primer->sizes[primer->count] = (uint16_t)source->arguments[primer->count].size;
    if (source->epilogue)
        clt__prime_parameters(primer, source->epilogue);
    return source->kernel->idles_on_zeros && source->arguments;
}

static void plan_epilogue(struct run_state *state, int group, int width)
{
    if (state->planned_group != group || state->planned_width != width)
        clt__plan(state->worker->plan, state->epilogue, group, width);
    state->planned_group = group;
    state->planned_width = width;
}

/* False if the run cannot go on. Plans the epilogue if there is one. */
static bool make_request(struct run_state *state, struct source *source, struct program_request *request)
{
    struct worker *worker = state->worker;
    const struct job_kernel *kernel = source->kernel;
    if (state->outcome != RUN_DONE)
        return false;
    source->epilogue = kernel->epilogue ? &worker->plan->description : NULL;
    int numbers[] = {kernel->dtype, kernel->width, kernel->group};
    struct text *key = &worker->key;
    key->length = 0;
    /* No description starts with a letter. */
    clt__append_bytes(key, kernel->file, strlen(kernel->file) + 1);
    clt__append_bytes(key, (const char *)numbers, sizeof numbers);
    if (kernel->defines)
        clt__append_bytes(key, kernel->defines, strlen(kernel->defines) + 1);
    if (source->epilogue) {
        plan_epilogue(state, kernel->group, kernel->width);
        clt__append_bytes(key, (const char *)source->epilogue, description_bytes(source->epilogue));
    }
    if (key->failed) {
        clt__text_free(key);
        note(state, clt__out_of_host_memory(&worker->error));
        return false;
    }
    *request = (struct program_request){.key = key->data,
                                        .key_bytes = key->length,
                                        .write = write_source,
                                        .data = source,
                                        .rewrite = kernel->rewrite,
                                        .prime = prime};
    return true;
}

static void note_lookup(struct run_state *state, enum lookup lookup)
{
    if (lookup == PROGRAM_AGAIN || lookup == PROGRAM_FAILED)
        state->outcome = lookup == PROGRAM_AGAIN ? RUN_STALE : RUN_FAILED;
}

/* The program is absent if the run cannot go on, or defers its epilogue. */
static enum lookup find_program(struct run_state *state, struct source source, bool optional,
                                struct program **program)
{
    struct worker *worker = state->worker;
    struct program_request request;
    if (!make_request(state, &source, &request))
        return PROGRAM_ABSENT;
    request.optional = optional;
    enum lookup lookup =
        source.epilogue && state->may_defer ? clt__choose_form(worker, &request, program) : PROGRAM_DUE;
    if (lookup == PROGRAM_ABSENT && source.arguments) {
        state->defers = true;
        request.optional = source.kernel->trial;
        clt__charge_sequence(worker, &request);
    } else if (lookup == PROGRAM_DUE) {
        lookup = clt__find_program(&worker->context->programs, &request, program, &worker->error);
    }
    note_lookup(state, lookup);
    return lookup;
}

bool clt__job_has_own(struct job *job, const struct job_kernel *kernel, double lost)
{
    struct run_state *state = state_of(job);
    struct worker *worker = state->worker;
    struct programs *programs = &worker->context->programs;
    struct program_request request;
    struct source source = {.kernel = kernel};
    if (worker->is_warming)
        return false;
    if (clt__must_compile(worker) || !make_request(state, &source, &request))
        return true;
    request.optional = kernel->trial;
    if (job->settings->compile == COMPILE_NEVER)
        return false;
    struct program *program;
    enum lookup lookup = clt__peek_program(programs, &request, &program);
    if (lookup == PROGRAM_ABSENT)
        lookup = clt__find_hot_program(programs, &request, lost, &program, &worker->error);
    if (lookup == PROGRAM_ABSENT && will_launch(state))
        clt__charge_program(programs, &request, lost);
    note_lookup(state, lookup);
    return lookup != PROGRAM_ABSENT;
}

bool clt__job_builds(struct job *job, const struct job_kernel *kernel)
{
    struct run_state *state = state_of(job);
    struct worker *worker = state->worker;
    struct program *program;
    enum lookup lookup = find_program(state, (struct source){.kernel = kernel}, true, &program);
    if (lookup != PROGRAM_READY)
        return lookup != PROGRAM_REFUSED;
    const struct entry *entry =
        clt__program_entry(&worker->context->programs, program, kernel->entry, NULL, &worker->error);
    note(state, entry);
    return !entry || entry->verdict != REJECTED;
}

cl_kernel clt__kernel_for_trial(struct run_state *state, const struct job_kernel *kernel)
{
    struct worker *worker = state->worker;
    struct program *program;
    if (find_program(state, (struct source){.kernel = kernel}, true, &program) != PROGRAM_READY)
        return NULL;
    const struct entry *entry =
        clt__program_entry(&worker->context->programs, program, kernel->entry, NULL, &worker->error);
    note(state, entry);
    return entry && kernel->group <= entry->largest_group ? entry->kernel : NULL;
}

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

    plan_epilogue(state, (int)command->range.local[0], launch->width);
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
    state->too_large = kernel->group <= state->job.largest_group && kernel->group > 1;
    state->outcome = RUN_STALE;
    if (!state->too_large)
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
    struct launch launch = {NULL,           kernel->file, kernel->width, kernel->epilogue, kernel->reports,
                            kernel->generic};
    if (find_program(state, (struct source){kernel, NULL, count, arguments}, false, &launch.program) !=
        PROGRAM_READY) {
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
