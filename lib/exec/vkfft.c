/* A context's plans of VkFFT: writing one, trying it, launching it, and forgetting the least recently used.
 */
#include "exec/vkfft.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

#include "base/numbers.h"
#include "cache/disk.h"
#include "exec/run_state.h"

/* The plans that a context keeps, and the bytes of their tables. The newest stays whatever its size. */
#define MOST_PLANS 64
#define MOST_TABLE_BYTES (256 << 20)
#define TABLE_SHARE 16 /* of the memory limit */

/* Far above the rounding errors of a transform, and far below what a wrong index or root does. */
#define F32_TOLERANCE 1e-4
#define F64_TOLERANCE 1e-12

struct vkfft_plan {
    struct vkfft_problem problem;
    enum verdict verdict;
    int users; /* the context's list, and each routine that may release the lock to build its programs */
    struct script script;
    char keys[MOST_SCRIPT_ITEMS][48];         /* of its programs: a hash of the source, as a comment */
    struct buffer *tables[MOST_SCRIPT_ITEMS]; /* by memory, once it is trusted */
    struct vkfft_plan *prev, *next;           /* most recently used first */
};

static void release_plan(struct context *context, struct vkfft_plan *plan)
{
    if (--plan->users)
        return;
    for (int i = 0; i < MOST_SCRIPT_ITEMS; i++)
        clt__buffer_release(&context->driver, plan->tables[i]);
    clt__free_script(&plan->script);
    free(plan);
}

static void drop_plan(struct context *context, struct vkfft_plan *plan)
{
    DL_DELETE(context->vkfft_plans, plan);
    release_plan(context, plan);
}

void clt__free_vkfft_plans(struct context *context)
{
    while (context->vkfft_plans)
        drop_plan(context, context->vkfft_plans);
}

static void trim_plans(struct context *context)
{
    int64_t room = smaller(MOST_TABLE_BYTES, (int64_t)(context->target.memory_limit / TABLE_SHARE));
    int count = 0;
    for (struct vkfft_plan *plan = context->vkfft_plans, *next; plan; plan = next, count++) {
        next = plan->next;
        int64_t bytes = 0;
        for (int i = 0; i < plan->script.memory_count; i++)
            bytes += is_table(&plan->script, i) ? (int64_t)plan->script.memories[i].bytes : 0;
        room -= bytes;
        if (count >= MOST_PLANS || (count && bytes && room < 0))
            drop_plan(context, plan);
    }
}

static void reject(struct run_state *state, struct vkfft_plan *plan, const char *why)
{
    plan->verdict = REJECTED;
    if (plan->users == 1)
        clt__free_script(&plan->script);
    clt__log(&state->worker->context->log, LOG_DECISIONS, "doing without VkFFT for length %" PRId64 ": %s",
             plan->problem.length, why);
}

static struct vkfft_plan *new_plan(struct run_state *state, const struct vkfft_problem *problem)
{
    struct worker *worker = state->worker;
    struct vkfft_plan *plan = calloc(1, sizeof *plan);
    struct clt_device device = *worker->context->driver.device;
    device.properties = worker->context->target.device;
    cl_int status = plan ? clt__write_vkfft_script(&device, problem, &plan->script) : CL_OUT_OF_HOST_MEMORY;
    if (status != CL_SUCCESS && status != CL_INVALID_OPERATION) {
        free(plan);
        note(state, clt__check_status(status, "plan a transform", &worker->error));
        return NULL;
    }
    plan->problem = *problem;
    plan->users = 1;
    for (int i = 0; i < plan->script.program_count; i++) {
        if (!plan->script.programs[i].source)
            continue;
        struct disk_key hash = clt__disk_key(1, (const char *const *)&plan->script.programs[i].source);
        (void)snprintf(plan->keys[i], sizeof plan->keys[i], "/* %016" PRIx64 "%016" PRIx64 " */", hash.high,
                       hash.low);
    }
    if (status != CL_SUCCESS)
        reject(state, plan, "it has no plan");
    return plan;
}

static bool is_same(const struct vkfft_problem *a, const struct vkfft_problem *b)
{
    return a->length == b->length && a->inner == b->inner && a->dtype == b->dtype &&
           a->batched == b->batched && a->inverse == b->inverse && a->divides == b->divides;
}

static struct vkfft_plan *find_plan(struct run_state *state, const struct vkfft_problem *problem)
{
    struct context *context = state->worker->context;
    struct vkfft_plan *plan = context->vkfft_plans;
    while (plan && !is_same(&plan->problem, problem))
        plan = plan->next;
    if (plan)
        DL_DELETE(context->vkfft_plans, plan);
    else if (!(plan = new_plan(state, problem)))
        return NULL;
    DL_PREPEND(context->vkfft_plans, plan);
    if (plan->verdict != TRUSTED)
        trim_plans(context);
    return plan;
}

static struct job_kernel kernel_of(const struct vkfft_plan *plan, const struct script_launch *launch)
{
    const struct script_program *program = &plan->script.programs[launch->program];
    const size_t *local = launch->range.local;
    return (struct job_kernel){.file = "VkFFT",
                               .entry = program->entry,
                               .dtype = plan->problem.dtype,
                               .width = 1,
                               .group = (int)(local[0] * local[1] * local[2]),
                               .defines = plan->keys[launch->program],
                               .source = program->source,
                               .range = &launch->range};
}

/* ---- The trial */

struct plan_trial {
    struct driver *driver;
    struct vkfft_plan *plan;
    cl_kernel judge;
    int group;
    cl_kernel kernels[MOST_SCRIPT_ITEMS];
};

/* Two batches show that the second is found. kernels/fft/known.cl has the question and the answer. */
static cl_int run_trial(const void *data, const struct command *launch, bool *passed)
{
    (void)launch;
    const struct plan_trial *trial = data;
    const struct vkfft_problem *problem = &trial->plan->problem;
    int batches = problem->batched ? 2 : 1;
    int64_t total = batches * problem->length * problem->inner;
    double n = (double)problem->length, gain = problem->inverse && !problem->divides ? n : 1;
    double size = problem->inverse ? gain : sqrt(n);
    bool wide = problem->dtype == CLT_F64;
    struct scalar factor = scalar_of(problem->dtype, gain),
                  tolerance = scalar_of(problem->dtype, size * (wide ? F64_TOLERANCE : F32_TOLERANCE));
    struct argument arguments[] = {
        PASSES(int32_t, problem->inverse), PASSES(uint32_t, (uint32_t)problem->length),
        PASSES(int64_t, problem->inner),   PASSES(int64_t, total),
        scalar_argument(&factor),          scalar_argument(&tolerance)};
    size_t group = (size_t)trial->group,
           groups = 16 * (size_t)trial->driver->device->properties.compute_units;
    struct judge judge = {trial->judge, {1, {groups * group}, {group}, 0}, COUNT_OF(arguments), arguments};
    return clt__try_script(trial->driver, &trial->plan->script, trial->kernels, batches, &judge, passed);
}

/* They are constants from the host, which a capture can hold and the pool can evict. */
static bool make_tables(struct run_state *state, struct vkfft_plan *plan)
{
    struct worker *worker = state->worker;
    struct script *script = &plan->script;
    for (int i = script->set_up_count; i < script->launch_count; i++) {
        for (int k = 0; k < script->launches[i].count; k++) {
            int memory = script->launches[i].memories[k];
            const struct script_memory *table = &script->memories[memory];
            if (!table->contents || plan->tables[memory])
                continue;
            plan->tables[memory] =
                clt__buffer_on_host(&worker->context->driver, table->bytes, &worker->error);
            if (!plan->tables[memory])
                return false;
            memcpy(plan->tables[memory]->host, table->contents, table->bytes);
        }
    }
    for (int i = 0; i < script->memory_count; i++) {
        free(script->memories[i].contents);
        script->memories[i].contents = NULL;
    }
    return true;
}

/* Each program that has to be built ends the run, and may end the plan: the lock is released meanwhile. */
static void try_plan(struct run_state *state, struct vkfft_plan *plan)
{
    struct job *job = &state->job;
    struct plan_trial trial = {clt__job_driver(job), plan, .group = (int)smaller(64, job->largest_group)};
    struct job_kernel judge = {.file = "fft/known.cl",
                               .entry = "try_transform",
                               .dtype = plan->problem.dtype,
                               .width = 1,
                               .group = trial.group};
    const struct script *script = &plan->script;
    plan->users++;
    bool builds = (trial.judge = clt__kernel_for_trial(state, &judge));
    for (int i = 0; builds && i < script->launch_count; i++) {
        struct job_kernel kernel = kernel_of(plan, &script->launches[i]);
        builds = (trial.kernels[script->launches[i].program] = clt__kernel_for_trial(state, &kernel));
    }
    if (state->outcome != RUN_DONE) {
        release_plan(state->worker->context, plan);
        return;
    }
    plan->users--;
    if (!builds) {
        reject(state, plan, "the device does not take its kernels");
        return;
    }
    struct job_kernel all = {.file = "VkFFT", .trial = run_trial, .candidate = &trial};
    plan->verdict = clt__hold_trial(state->worker, &all, NULL);
    if (plan->verdict == REJECTED) {
        reject(state, plan, "it fails its trial");
    } else if (plan->verdict == UNTRIED || !make_tables(state, plan)) {
        state->outcome = RUN_FAILED;
        drop_plan(state->worker->context, plan);
    }
}

struct vkfft_plan *clt__job_vkfft_plan(struct job *job, const struct vkfft_problem *problem)
{
    struct run_state *state = state_of(job);
    struct vkfft_plan *plan = state->outcome == RUN_DONE ? find_plan(state, problem) : NULL;
    if (plan && plan->verdict == UNTRIED)
        try_plan(state, plan);
    return plan && state->outcome == RUN_DONE && plan->verdict == TRUSTED ? plan : NULL;
}

void clt__job_launch_vkfft(struct job *job, struct vkfft_plan *plan, int64_t batches, struct buffer *from,
                           struct buffer *to)
{
    struct run_state *state = state_of(job);
    struct buffer *buffers[MOST_SCRIPT_ITEMS] = {[SCRIPT_INPUT] = from, [SCRIPT_OUTPUT] = to};
    if (state->outcome != RUN_DONE)
        return;
    const struct script *script = &plan->script;
    for (int i = SCRIPT_OUTPUT + 1; i < script->memory_count; i++)
        buffers[i] = is_table(script, i)
                         ? plan->tables[i]
                         : clt__job_scratch(job, batches * (int64_t)script->memories[i].bytes);
    plan->users++;
    for (int i = script->set_up_count; state->outcome == RUN_DONE && i < script->launch_count; i++) {
        struct script_launch launch = script->launches[i];
        launch.range.global[2] *= (size_t)batches;
        struct argument arguments[MOST_SCRIPT_ARGUMENTS];
        for (int k = 0; k < launch.count; k++)
            arguments[k] = (struct argument){buffers[launch.memories[k]], .written = k == WRITTEN_ARGUMENT};
        struct job_kernel kernel = kernel_of(plan, &launch);
        clt__job_launch(job, &kernel, 0, launch.count, arguments);
    }
    release_plan(state->worker->context, plan);
}
