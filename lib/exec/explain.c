/* The dry runs of an evaluation, which describe its kernels or build their programs. */
#include "exec/evaluate.h"

/* How many kernels ahead to look for programs that are missing. */
#define HORIZON 1024

static enum run describe(struct walk *walk, const struct draft *draft, struct buffer *const *outputs)
{
    (void)outputs;
    struct text *text = walk->text;
    bool has_epilogue = draft->product && draft->roots[0] != draft->product;
    clt__append(text, "kernel %d: ", walk->kernels + 1);
    if (draft->product) {
        clt__name_routine(draft->product, text);
        clt__append(text, has_epilogue ? ", and its " : "");
    }
    if (!draft->product || has_epilogue) {
        clt__plan(walk->worker->plan, draft, draft->target->device.largest_group, 1);
        clt__summarise(walk->worker->plan, text);
    }
    for (int i = 0; i < draft->store_count; i++) {
        const struct value *value = draft->terms[draft->stores[i]].value;
        clt__append(text, "\n    stores ");
        clt__name_value(value, text);
        clt__append(text, "%s%s", value->reason ? ": " : "", value->reason ? value->reason : "");
    }
    clt__append(text, "\n");
    return RUN_DONE;
}

bool clt__explain(struct worker *worker, struct value *value, struct text *text)
{
    struct walk walk = {.worker = worker, .visit = describe, .text = text};
    if (value->buffer)
        clt__append(text, "stored: no kernel is needed\n");
    else if (!clt__dry_run(&walk, 1, &value))
        return false;
    return !text->failed || clt__out_of_host_memory(&worker->error);
}

static enum run build(struct walk *walk, const struct draft *draft, struct buffer *const *outputs)
{
    if (draft->product)
        return clt__run_routine(walk->worker, draft, outputs, false);
    clt__foresee_draft(walk->worker, draft);
    return RUN_DONE;
}

bool clt__precompile(struct worker *worker, size_t count, struct value *const *values)
{
    struct value_list clones = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++)
        sound = list_push(&clones, values[i], &worker->error);
    struct walk walk = {.worker = worker, .visit = build};
    worker->is_precompiling = true;
    sound = sound && (!count || clt__dry_run(&walk, count, clones.at));
    worker->is_precompiling = false;
    free(clones.at);
    return sound && clt__flush_programs(&worker->context->programs, &worker->error);
}

static enum run foresee(struct walk *walk, const struct draft *draft, struct buffer *const *outputs)
{
    (void)outputs;
    if (!draft->product)
        clt__foresee_draft(walk->worker, draft);
    bool goes_on = walk->kernels < HORIZON && !clt__has_full_bundle(&walk->worker->context->programs);
    return goes_on ? RUN_DONE : RUN_FAILED;
}

/* A failure only ends the search. The walk itself meets its cause again, if it matters. */
void clt__look_ahead(struct worker *worker)
{
    struct value_list stack = worker->stack, groups = {0};
    clt_status status = worker->error.status;
    bool sound = true;
    for (size_t i = 0; sound && i < stack.count; i++)
        if (!stack.at[i] || !stack.at[i]->buffer)
            sound = list_push(&groups, stack.at[i], IGNORED_ERROR);
    worker->stack = (struct value_list){0};
    if (sound && groups.count)
        clt__dry_run(&(struct walk){.worker = worker, .visit = foresee}, groups.count, groups.at);
    free(groups.at);
    free(worker->stack.at);
    worker->stack = stack;
    worker->error.status = status;
    for (int i = 0; i < DRAFTS; i++)
        worker->draft[i].graph = &worker->context->graph;
}
