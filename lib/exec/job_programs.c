/* Finding the programs of a routine's kernels. */
#include <string.h>

#include "codegen/generate.h"
#include "exec/generic.h"
#include "exec/run_state.h"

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

void clt__plan_epilogue(struct run_state *state, int group, int width)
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
        clt__plan_epilogue(state, kernel->group, kernel->width);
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

struct program *clt__program_for_launch(struct run_state *state, const struct job_kernel *kernel, int count,
                                        const struct argument *arguments)
{
    struct program *program;
    enum lookup lookup =
        find_program(state, (struct source){kernel, NULL, count, arguments}, false, &program);
    return lookup == PROGRAM_READY ? program : NULL;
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
    if (state->must_compile || clt__must_compile(worker) || !make_request(state, &source, &request))
        return true;
    request.optional = kernel->trial;
    struct program *program;
    enum lookup lookup = job->settings->compile == COMPILE_NEVER
                             ? PROGRAM_ABSENT
                             : clt__peek_program(programs, &request, &program);
    if (lookup == PROGRAM_ABSENT)
        lookup = clt__find_hot_program(programs, &request, lost, &program, &worker->error);
    if (lookup == PROGRAM_ABSENT && will_launch(state))
        clt__charge_program(programs, &request, lost);
    note_lookup(state, lookup);
    state->has_stand_in |= lookup == PROGRAM_ABSENT;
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
