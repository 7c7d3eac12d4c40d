/* The two dry runs of an evaluation: one describes its kernels, and one builds their programs. */
#include "exec/evaluate.h"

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
    return draft->product ? clt__run_routine(walk->worker, draft, outputs, false)
                          : clt__run_draft(walk->worker, draft, NULL);
}

bool clt__precompile(struct worker *worker, size_t count, struct value *const *values)
{
    struct value_list clones = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++)
        sound = list_push(&clones, values[i], &worker->error);
    struct walk walk = {.worker = worker, .visit = build};
    sound = sound && (!count || clt__dry_run(&walk, count, clones.at));
    free(clones.at);
    return sound;
}
