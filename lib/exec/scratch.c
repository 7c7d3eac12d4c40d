/* A routine's scratch memory, and the copies that generated kernels make for it. */
#include "exec/run_state.h"

struct buffer *clt__job_scratch(struct job *job, int64_t bytes)
{
    struct run_state *state = state_of(job);
    if (state->outcome != RUN_DONE)
        return NULL;
    struct worker *worker = state->worker;
    struct graph *graph = &worker->context->graph;
    struct value *value = clt__value_stored(
        graph, CLT_U8, bytes, clt__buffer_new(graph->driver, (size_t)bytes, &worker->error), &worker->error);
    if (value && !list_push(&state->scratch, value, &worker->error)) {
        clt__value_release(graph, value);
        value = NULL;
    }
    note(state, value);
    state->scratch_bytes += (double)bytes;
    return value ? value->buffer : NULL;
}

size_t clt__job_mark(struct job *job)
{
    return state_of(job)->scratch.count;
}

void clt__job_free_since(struct job *job, size_t mark)
{
    struct run_state *state = state_of(job);
    while (state->scratch.count > mark)
        clt__value_release(&state->worker->context->graph, state->scratch.at[--state->scratch.count]);
}

struct copy {
    struct job_array from;
    clt_dtype dtype;
};

/* With no `target`, only gets the programs ready. */
static enum run run_copy(struct run_state *state, const struct copy *copy, struct buffer *target)
{
    struct worker *worker = state->worker;
    struct graph *graph = &worker->context->graph;
    const struct job_array *from = &copy->from;
    int64_t stored = (int64_t)from->buffer->bytes / clt__dtypes[from->dtype].size;
    from->buffer->references++;
    struct operand source = {clt__value_stored(graph, from->dtype, stored, from->buffer, &worker->error),
                             from->view};
    struct value *cast = source.value
                             ? clt__value_new(graph, OP_CAST, copy->dtype, clt__view_size(&from->view), 1,
                                              &source, &worker->error)
                             : NULL;
    struct draft *draft = &worker->draft[COPY_DRAFT];
    if (cast)
        clt__draft_values(draft, 1, &cast);
    state->planned_group = 0;
    enum run run = cast ? clt__run_draft(worker, draft, target ? &target : NULL, false) : RUN_FAILED;
    clt__value_release(graph, cast);
    clt__value_release(graph, source.value);
    return run;
}

static enum run perform_copy(void *state, const struct command *command)
{
    return run_copy(state, command->data, command->arguments[1].buffer);
}

void clt__job_copy_to(struct job *job, const struct job_array *array, clt_dtype dtype, struct buffer *target)
{
    struct run_state *state = state_of(job);
    struct copy copy = {*array, dtype};
    if (state->outcome == RUN_DONE)
        state->outcome = run_copy(state, &copy, NULL);
    struct argument buffers[] = {READS(array->buffer), WRITES(target)};
    clt__queue_step(
        state, perform_copy,
        &(struct command){.count = 2, .arguments = buffers, .data = &copy, .data_bytes = sizeof copy}, 1);
}

struct job_array clt__job_copy(struct job *job, const struct job_array *array, clt_dtype dtype)
{
    struct job_array copy = {
        clt__job_scratch(job, clt__view_size(&array->view) * clt__dtypes[dtype].size), dtype, {0}};
    clt__row_major(&copy.view, array->view.rank, clt__view_shape(&array->view).at);
    clt__job_copy_to(job, array, dtype, copy.buffer);
    return copy;
}
