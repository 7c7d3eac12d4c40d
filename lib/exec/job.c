/* Running a routine: its scratch memory, its programs and its launches. */
#include "exec/job.h"

#include <string.h>

#include "codegen/generate.h"
#include "device/pressure.h"
#include "exec/faults.h"
#include "exec/generic.h"

#define MOST_OWN_ARGUMENTS 32

struct run_state {
    struct job job;
    struct worker *worker;
    const struct routine *routine;
    const struct draft *epilogue;
    struct buffer *const *outputs;
    enum run outcome;
    bool rehearsal; /* programs are built, and nothing is launched */
    bool too_large; /* a kernel's groups were, so the routine runs again with smaller ones */
    bool may_defer; /* the epilogue may run apart, on generic kernels, while its fused program is missing */
    bool defers;    /* the rehearsal has found that it should */
    uint64_t launches; /* that it has asked for */
    struct value_list scratch;
};

static struct run_state *state_of(struct job *job)
{
    return (struct run_state *)job;
}

static void note(struct run_state *state, bool done)
{
    if (!done)
        state->outcome = RUN_FAILED;
}

/* A value that holds a reference to the buffer until the run ends. */
static struct value *hold(struct run_state *state, clt_dtype dtype, struct buffer *buffer)
{
    struct worker *worker = state->worker;
    int64_t size = buffer ? (int64_t)buffer->bytes / clt__dtypes[dtype].size : 0;
    struct value *value = clt__value_stored(&worker->context->graph, dtype, size, buffer, &worker->error);
    if (value && !list_push(&state->scratch, value, &worker->error)) {
        clt__value_release(&worker->context->graph, value);
        value = NULL;
    }
    note(state, value);
    return value;
}

struct buffer *clt__job_scratch(struct job *job, int64_t bytes)
{
    struct run_state *state = state_of(job);
    if (state->outcome != RUN_DONE)
        return NULL;
    struct value *value =
        hold(state, CLT_U8,
             clt__buffer_new(&state->worker->context->driver, (size_t)bytes, &state->worker->error));
    return value ? value->buffer : NULL;
}

struct job_array clt__job_copy(struct job *job, const struct job_array *array, clt_dtype dtype)
{
    struct run_state *state = state_of(job);
    struct worker *worker = state->worker;
    struct graph *graph = &worker->context->graph;
    int64_t size = clt__view_size(&array->view);
    struct job_array copy = {clt__job_scratch(job, size * clt__dtypes[dtype].size), dtype, {0}};
    clt__row_major(&copy.view, array->view.rank, clt__view_shape(&array->view).at);
    if (state->outcome != RUN_DONE)
        return copy;

    state->launches++;
    array->buffer->references++;
    struct operand source = {hold(state, array->dtype, array->buffer), array->view};
    struct value *cast =
        source.value ? clt__value_new(graph, OP_CAST, dtype, size, 1, &source, &worker->error) : NULL;
    struct draft *draft = &worker->draft[COPY_DRAFT];
    if (cast)
        clt__draft_values(draft, 1, &cast);
    state->outcome =
        cast ? clt__run_draft(worker, draft, state->rehearsal ? NULL : &copy.buffer, false) : RUN_FAILED;
    clt__value_release(graph, cast);
    return copy;
}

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
        clt__plan(worker->plan, state->epilogue, kernel->group, kernel->width);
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
    if (lookup == PROGRAM_ABSENT && !state->rehearsal)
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

/* A lack of memory says nothing of the kernel, so that fails the run and leaves it untried. */
static enum run try_kernel(struct worker *worker, const struct job_kernel *kernel, struct entry *entry,
                           int count, const struct argument *arguments)
{
    struct context *context = worker->context;
    struct command launch = {.count = count,
                             .arguments = arguments,
                             .kernel = entry->kernel,
                             .range = {.dimensions = 1, .local = {(size_t)kernel->group}}};
    bool passed;
    cl_int status;
    int refusals = 0;
    do
        status = kernel->trial(kernel->candidate, &launch, &passed);
    while (!context->driver.lost && clt__make_room(worker->queue, status, refusals++));
    if (context->driver.lost || is_out_of_memory(status)) {
        clt__check_status(context->driver.lost ? context->driver.lost : status, "try a new kernel",
                          &worker->error);
        return RUN_FAILED;
    }
    entry->verdict = passed ? TRUSTED : REJECTED;
    clt__log(&context->log, LOG_DECISIONS, "a kernel from %s %s", kernel->file,
             passed                 ? "passes its trial"
             : status == CL_SUCCESS ? "gets its trial wrong"
                                    : "is refused at its launch");
    return passed ? RUN_DONE : RUN_STALE;
}

static bool launch(struct run_state *state, const struct job_kernel *kernel, struct entry *entry,
                   int64_t groups, int count, const struct argument *arguments)
{
    struct worker *worker = state->worker;
    if (kernel->trial && entry->verdict != TRUSTED)
        state->outcome = try_kernel(worker, kernel, entry, count, arguments);
    if (state->outcome != RUN_DONE)
        return false;
    clt__log(&worker->context->log, LOG_DECISIONS, "launch %s of %s", kernel->entry, kernel->file);
    note(state, clt__launch(worker, entry, entry->name, groups, kernel->group, count, arguments));
    worker->context->driver.counters[CLT_GENERIC_LAUNCHES] += kernel->generic && state->outcome == RUN_DONE;
    return state->outcome == RUN_DONE;
}

static void launch_with_epilogue(struct run_state *state, const struct job_kernel *kernel,
                                 struct entry *entry, int64_t groups, int count,
                                 const struct argument *arguments)
{
    struct worker *worker = state->worker;
    struct binding binding;
    struct argument all[MOST_OWN_ARGUMENTS + COUNT_OF(binding.arguments)];
    note(state, clt__bind(worker, worker->plan, state->outputs, &binding));
    memcpy(all, arguments, (size_t)count * sizeof *all);
    memcpy(all + count, binding.arguments, (size_t)binding.count * sizeof *all);
    if (state->outcome == RUN_DONE && launch(state, kernel, entry, groups, count + binding.count, all))
        clt__pass_on_faults(worker->plan, state->outputs, binding.report);
    clt__unbind(worker, &binding);
}

void clt__job_launch(struct job *job, const struct job_kernel *kernel, int64_t groups, int count,
                     const struct argument *arguments)
{
    struct run_state *state = state_of(job);
    struct worker *worker = state->worker;
    struct program *program;
    state->launches++;
    if (find_program(state, (struct source){kernel, NULL, count, arguments}, false, &program) !=
        PROGRAM_READY)
        return;
    struct entry *entry = clt__program_entry(&worker->context->programs, program, kernel->entry,
                                             state->rehearsal ? NULL : worker->queue, &worker->error);
    if (entry && kernel->group > entry->largest_group) {
        state->too_large = kernel->group <= job->largest_group && kernel->group > 1;
        state->outcome = RUN_STALE;
        if (!state->too_large)
            note(state, clt__error(&worker->error, CLT_UNSUPPORTED_ERROR,
                                   "%s needs work-groups of %d, and the device runs %d", state->routine->name,
                                   kernel->group, entry->largest_group));
        job->largest_group = kernel->group / 2;
        return;
    }
    note(state, entry);
    if (!entry || state->rehearsal)
        return;
    if (kernel->epilogue)
        launch_with_epilogue(state, kernel, entry, groups, count, arguments);
    else
        launch(state, kernel, entry, groups, count, arguments);
}

void clt__job_enqueue(struct job *job, const struct command *command)
{
    struct run_state *state = state_of(job);
    state->launches += 1 + (uint64_t)command->more_launches;
    if (state->outcome == RUN_DONE && !state->rehearsal)
        note(state, clt__worker_submit(state->worker, command));
}

const struct log *clt__job_log(const struct job *job)
{
    static const struct log silent = {0};
    const struct run_state *state = (const struct run_state *)job;
    return state->rehearsal ? &silent : &state->worker->context->log;
}

struct driver *clt__job_driver(struct job *job)
{
    return &state_of(job)->worker->context->driver;
}

static void run_once(struct run_state *state, bool rehearsal)
{
    state->outcome = RUN_DONE;
    state->rehearsal = rehearsal;
    state->too_large = false;
    state->launches = 0;
    state->routine->run(&state->job);
    while (state->scratch.count)
        clt__value_release(&state->worker->context->graph, state->scratch.at[--state->scratch.count]);
}

/* If it defers the epilogue, it launches nothing, and `deferred` is how many launches the fused form has. */
static enum run run_routine(struct worker *worker, const struct draft *epilogue,
                            struct buffer *const *outputs, bool launches, uint64_t *deferred)
{
    struct context *context = worker->context;
    /* Its parameters must outlast a release of the lock. */
    struct value *value = value_retain(epilogue->product);
    const struct recipe *recipe = value->recipe;
    struct run_state state = {.job = {.target = &context->target,
                                      .settings = &context->settings,
                                      .largest_group = context->target.device.largest_group,
                                      .parameters = recipe->call->parameters,
                                      .input_count = recipe->input_count},
                              .worker = worker,
                              .routine = recipe->call->routine,
                              .epilogue = epilogue,
                              .outputs = outputs};
    for (int i = 0; i < recipe->input_count; i++) {
        const struct value *input = recipe->inputs[i].value;
        state.job.inputs[i] = (struct job_array){input->buffer, input->dtype, recipe->call->inputs[i]};
    }
    bool plain = epilogue->root_count == 1 && epilogue->roots[0] == value;
    state.job.output = (struct job_array){plain ? outputs[0] : NULL, value->dtype, recipe->call->output};
    state.may_defer = !plain;
    /* Building a program releases the lock, and all that was launched before would have to be again. */
    do
        run_once(&state, true);
    while (state.too_large);
    *deferred = state.defers ? state.launches : 0;
    state.may_defer = false;
    if (state.outcome == RUN_DONE && launches && !state.defers)
        run_once(&state, false);
    free(state.scratch.at);
    clt__value_release(&context->graph, value);
    return state.outcome;
}

enum run clt__run_routine(struct worker *worker, const struct draft *epilogue, struct buffer *const *outputs,
                          bool launches)
{
    uint64_t deferred;
    enum run run = run_routine(worker, epilogue, outputs, launches, &deferred);
    if (run != RUN_DONE || !deferred)
        return run;

    struct driver *driver = &worker->context->driver;
    uint64_t fused_count = driver->counters[CLT_LAUNCHES] + deferred;
    struct buffer *results = clt__buffer_new(driver, (size_t)value_bytes(epilogue->product), &worker->error);
    if (!results)
        return RUN_FAILED;
    clt__draft_values(&worker->draft[PLAIN_DRAFT], 1, &epilogue->product);
    run = run_routine(worker, &worker->draft[PLAIN_DRAFT], &results, true, &deferred);
    if (run == RUN_DONE) {
        clt__plan(worker->plan, epilogue, epilogue->target->device.largest_group, 1);
        run = clt__write_sequence(&worker->sequence, worker->plan)
                  ? clt__run_sequence(worker, outputs, results, "epilogue")
                  : RUN_STALE;
    }
    if (run == RUN_DONE)
        driver->counters[CLT_LAUNCHES] = fused_count;
    clt__buffer_release(driver, results);
    return run;
}
