/* Running a routine: once, into a list of steps, which are taken if nothing had to be compiled meanwhile. */
#include "device/pressure.h"
#include "exec/faults.h"
#include "exec/generic.h"
#include "exec/run_state.h"

/* A routine that streams has its steps taken whenever their list is this long, which is about ten. */
#define STREAMED_BYTES 8192

void clt__queue_step(struct run_state *state, performer *perform, const struct command *command, int launches)
{
    struct worker *worker = state->worker;
    state->asked += (uint64_t)launches;
    if (state->outcome != RUN_DONE || !will_launch(state))
        return;
    note(state, clt__add_step(worker, perform, command));
    if (state->streams && worker->steps.length >= STREAMED_BYTES)
        state->outcome = clt__take_steps(worker, state, state->outcome);
}

/* A sibling that nothing refers to any more is written all the same. */
static void bind_siblings(struct run_state *state, const struct routine_call *call)
{
    for (int i = 1; i < call->output_count; i++) {
        struct job_array *output = &state->job.outputs[i];
        struct sibling sibling = call->siblings[i - 1];
        output->dtype = sibling.dtype;
        clt__row_major(&output->view, 1, &sibling.size);
        output->buffer = state->outputs[i]
                             ? state->outputs[i]
                             : clt__job_scratch(&state->job, sibling.size * clt__dtypes[sibling.dtype].size);
    }
}

/* Other tensors may be unable to leave the device, and work that fits must not fail for the scratch memory of
 * a stand-in, or for the results that a deferred epilogue reads. A draft's bytes include those. */
static bool lacks_memory(const struct run_state *state, const struct routine_call *call)
{
    if (state->outcome != RUN_DONE || !(state->has_stand_in || state->defers) || !state->epilogue)
        return false;
    double bytes = state->epilogue->bytes + state->scratch_bytes;
    for (int i = 1; i < call->output_count; i++)
        bytes += state->outputs[i] ? (double)state->outputs[i]->bytes : 0;
    return !clt__has_free_memory(&state->worker->context->driver, bytes);
}

static void run_once(struct run_state *state, const struct routine_call *call)
{
    state->outcome = RUN_DONE;
    state->repeats = state->has_stand_in = false;
    state->scratch_bytes = 0;
    state->asked = 0;
    bind_siblings(state, call);
    state->routine->run(&state->job);
    if (lacks_memory(state, call)) {
        state->outcome = RUN_STALE;
        state->repeats = state->must_compile = true;
        state->may_defer = state->defers = false;
    }
    clt__job_free_since(&state->job, 0);
    /* A routine without outputs writes in place, so it could not be run again after only some of its steps.
     */
    if (!call->output_count && state->outcome == RUN_DONE)
        note(state, clt__steps_fit(state->worker));
    enum run taken = clt__take_steps(state->worker, state, state->defers ? RUN_STALE : state->outcome);
    if (!state->defers)
        state->outcome = taken;
}

/* A kernel that works in place passes nothing on, so each output gets what any input or kernel may be at
 * fault for. */
static void share_faults(const struct run_state *state, int output_count)
{
    struct driver *driver = &state->worker->context->driver;
    for (int i = 0; i < output_count; i++) {
        struct buffer *output = state->outputs[i];
        for (int input = 0; output && input < state->job.input_count; input++)
            clt__inherit_faults(driver, output, state->job.inputs[input].buffer);
        if (output && state->report >= 0) {
            clt__doubt(driver, output, (uint64_t)1 << state->report);
            output->checked = true;
        }
    }
}

static struct run_state new_state(struct worker *worker, const struct routine *routine,
                                  const void *parameters)
{
    struct context *context = worker->context;
    return (struct run_state){.job = {.target = &context->target,
                                      .settings = &context->settings,
                                      .largest_group = context->target.device.largest_group,
                                      .parameters = parameters},
                              .worker = worker,
                              .routine = routine,
                              .launches = true,
                              .report = -1};
}

enum run clt__run_bare_routine(struct worker *worker, const struct routine *routine, const void *parameters)
{
    static const struct routine_call no_outputs;
    struct run_state state = new_state(worker, routine, parameters);
    do
        run_once(&state, &no_outputs);
    while (state.repeats);
    free(state.scratch.at);
    return state.outcome;
}

/* If it defers the epilogue, it launches nothing, and `deferred` is how many launches the fused form has. */
static enum run run_routine(struct worker *worker, const struct draft *epilogue,
                            struct buffer *const *outputs, bool launches, uint64_t *deferred)
{
    struct context *context = worker->context;
    /* Its parameters must outlast a release of the lock. */
    struct value *value = value_retain(epilogue->product);
    const struct recipe *recipe = value->recipe;
    const struct routine_call *call = recipe->call;
    int output_count = call->output_count;
    bool plain = epilogue->root_count == 1 && epilogue->roots[0] == value;
    struct run_state state = new_state(worker, call->routine, call->parameters);
    state.job.input_count = recipe->input_count;
    state.epilogue = epilogue;
    state.outputs = outputs;
    state.launches = launches;
    state.streams = call->routine->streams && !worker->has_compiled && !worker->recording;
    state.may_defer = !plain;
    for (int i = 0; i < recipe->input_count; i++) {
        const struct value *input = recipe->inputs[i].value;
        state.job.inputs[i] = (struct job_array){input->buffer, input->dtype, call->inputs[i]};
    }
    state.job.output = (struct job_array){plain ? outputs[0] : NULL, value->dtype, call->output};
    do
        run_once(&state, call);
    while (state.repeats);
    worker->has_compiled = state.outcome == RUN_STALE;
    *deferred = state.defers ? state.asked : 0;
    if (state.outcome == RUN_DONE && launches && plain)
        share_faults(&state, output_count);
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
