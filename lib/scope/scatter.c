/* The first and the last step of a write through indices that a routine computes. */
#include "scope/irregular.h"

#include "exec/evaluate.h"
#include "exec/faults.h"
#include "scope/retyped.h"
#include "scope/tape.h"

/* A write that spares the readers of the old value takes about this many passes over what it changes. */
#define SPARING_PASSES 3

size_t clt__mark_temporaries(const clt_scope *s)
{
    return s->count;
}

clt_tensor *clt__release_temporaries(clt_scope *s, size_t mark, clt_tensor *kept)
{
    clt_retain(kept);
    clt__release_from(s, mark);
    return kept ? clt__hold(s, kept) : NULL;
}

bool clt__await_checks(clt_scope *s, clt_tensor *x)
{
    if (has_failed(s))
        return false;
    lock_context(context_of(s));
    const struct buffer *buffer = clt__stored_buffer(worker_of(s), x->storage);
    bool sound = buffer && clt__verify(worker_of(s), buffer);
    unlock_context(context_of(s));
    return sound;
}

static bool is_replaceable(const clt_tensor *x)
{
    struct view view;
    clt__view_of(x, &view);
    return !x->storage->read_only && !is_retyped(x) && may_replace_value(x->storage, &view);
}

bool clt__move(clt_scope *s, clt_tensor *target, clt_tensor *source)
{
    if (clt_eval(s, source) != CLT_OK)
        return false;
    lock_context(context_of(s));
    clt__note_write(s, target);
    bool swaps = is_replaceable(target) && is_replaceable(source);
    if (swaps) {
        struct graph *graph = &context_of(s)->graph;
        struct value *old = value_retain(target->storage->value);
        clt__set_value(graph, target->storage, value_retain(source->storage->value));
        clt__set_value(graph, source->storage, old);
    }
    unlock_context(context_of(s));
    return swaps || clt_assign(s, target, source) == CLT_OK;
}

bool clt__suits_update(clt_scope *s, const clt_tensor *x, int64_t size)
{
    const struct storage *storage = x->storage;
    lock_context(context_of(s));
    bool suits = storage->size / SPARING_PASSES <= size || may_be_overwritten(storage->value, 1);
    unlock_context(context_of(s));
    return suits && !storage->read_only && !is_retyped(x);
}

/* The routine's value only carries its arguments to the launch. Evaluating and compiling let other threads
 * in, and end in RUN_STALE. */
static enum run try_update(struct worker *worker, clt_tensor *x, const struct update *update)
{
    struct graph *graph = &worker->context->graph;
    struct operand operands[MAX_ROUTINE_INPUTS];
    for (int i = 0; i < update->input_count; i++) {
        struct storage *storage = update->inputs[i]->storage;
        if (!storage->value->buffer)
            return clt__stored_buffer(worker, storage) ? RUN_STALE : RUN_FAILED;
        operands[i].value = storage->value;
        clt__view_of(update->inputs[i], &operands[i].view);
    }
    struct buffer *buffer = x->storage->value->buffer;
    if (!buffer || !may_be_overwritten(x->storage->value, 1))
        return clt__own_buffer(worker, x->storage) ? RUN_STALE : RUN_FAILED;

    struct view output;
    struct walk walk;
    clt__view_of(x, &output);
    struct value *value =
        clt__value_of_routine(graph, update->routine, x->dtype, &output, update->input_count, operands,
                              update->parameters, update->parameter_bytes, &worker->error);
    enum run run = RUN_FAILED;
    if (value && clt__start_evaluation(worker, &walk)) {
        clt__draft_values(worker->draft, 1, &value);
        run = clt__run_routine(worker, worker->draft, &buffer, true);
    }
    clt__value_release(graph, value);
    return run;
}

bool clt__update(clt_scope *s, clt_tensor *x, const struct update *update)
{
    if (has_failed(s))
        return false;
    /* An input that is part of the target's storage must keep its elements. */
    clt_tensor *inputs[MAX_ROUTINE_INPUTS];
    struct update apart = *update;
    apart.inputs = inputs;
    for (int i = 0; i < apart.input_count; i++)
        inputs[i] = update->inputs[i]->storage == x->storage
                        ? clt__copy(s, update->inputs[i])
                        : clt__readable(s, update->inputs[i], STORED_READING);
    if (has_failed(s))
        return false;
    lock_context(context_of(s));
    clt__note_write(s, x);
    enum run run = RUN_STALE;
    while (run == RUN_STALE)
        run = try_update(worker_of(s), x, &apart);
    if (run == RUN_DONE)
        context_of(s)->driver.counters[CLT_WRITTEN_BYTES] +=
            (uint64_t)update->size * clt__dtypes[x->dtype].size;
    bool done = run == RUN_DONE && clt__worker_pace(worker_of(s));
    unlock_context(context_of(s));
    return done;
}
