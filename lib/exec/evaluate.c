/* Turning pending values into stored ones: the walk that launches its kernels. */
#include "exec/evaluate.h"

#include "exec/small_work.h"

static int64_t written_bytes(const struct value *value)
{
    return (value_is(value, TRAIT_PATCHES) ? clt__region_size(value) : value->size) *
           clt__dtypes[value->dtype].size;
}

static void log_cuts(const struct log *log, const struct draft *draft)
{
    for (int i = 0; i < draft->store_count; i++) {
        const struct value *value = draft->terms[draft->stores[i]].value;
        struct text name = {0};
        if (value->reason)
            clt__name_value(value, &name);
        if (name.data)
            clt__log(log, LOG_DECISIONS, "cut at %s: %s", name.data, value->reason);
        clt__text_free(&name);
    }
}

static enum run launch(struct walk *walk, const struct draft *draft, struct buffer *const *outputs)
{
    struct worker *worker = walk->worker;
    struct driver *driver = &worker->context->driver;
    uint64_t bytes = 0;
    for (int i = 0; i < draft->store_count; i++) {
        /* What could not be stored is refused before it is compiled. */
        if (!clt__fits_one_buffer(driver, outputs[i]->bytes, &worker->error))
            return RUN_FAILED;
        bytes += (uint64_t)written_bytes(draft->terms[draft->stores[i]].value);
    }
    const struct routine_call *call = draft->product ? draft->product->recipe->call : NULL;
    for (int i = 0; call && i + 1 < call->output_count; i++)
        bytes += (uint64_t)call->siblings[i].size * clt__dtypes[call->siblings[i].dtype].size;
    int streak = worker->stint.streak;
    enum run run = draft->product ? clt__run_routine(worker, draft, outputs, true)
                                  : clt__run_draft(worker, draft, outputs, true);
    if (run != RUN_DONE)
        return run;
    clt__extend_streak(worker, draft, streak);
    driver->counters[CLT_WRITTEN_BYTES] += bytes;
    if (worker->context->log.level)
        log_cuts(&worker->context->log, draft);
    return run;
}

bool clt__start_evaluation(struct worker *worker, struct walk *walk)
{
    *walk = (struct walk){.worker = worker, .graph = &worker->context->graph, .visit = launch};
    return clt__start_walk(walk);
}

bool clt__evaluate(struct worker *worker, size_t count, struct value *const *values)
{
    size_t stored = 0;
    while (stored < count && values[stored]->buffer)
        stored++;
    struct walk walk;
    return stored == count || (clt__start_evaluation(worker, &walk) &&
                               clt__finish_walk(&walk, clt__push_group(&walk, count, values)));
}

static bool trim_backlog(struct walk *walk, struct value *value)
{
    struct worker *worker = walk->worker;
    worker->groups.count = 0;
    bool sound = clt__cut_backlog(worker->draft, value, clt__origin(worker), &worker->groups, &worker->error);
    /* What cannot be stored anywhere stays pending, and is not looked at again for a while. */
    if (sound && !worker->groups.count && may_need_cut(value))
        value->depth = 0;
    return clt__finish_walk(walk, sound && clt__push_groups(walk, &worker->groups));
}

bool clt__catch_up_now(struct worker *worker, struct value *value)
{
    if (worker->stint.is_due && !clt__consider_stint(worker))
        return false;
    if (is_in_stint(worker) && value->recipe && value->recipe->input_count &&
        !clt__compute_on_host(worker, value) && worker->error.status != CLT_OK)
        return false;
    if (!is_behind(worker, value))
        return true;
    struct walk walk;
    bool sound =
        clt__start_evaluation(worker, &walk) &&
        (!has_many_orphans(walk.graph) || clt__finish_walk(&walk, clt__push_heirs(&walk, BETWEEN_CALLS)));
    while (sound && may_need_cut(value))
        sound = trim_backlog(&walk, value);
    return sound;
}
