/* Explaining an evaluation: the walk that describes its kernels.
 *
 * The planner's choices depend on what earlier kernels have stored and freed. So the walk goes over a copy of
 * the pending values, in which it can store and free them as a run would. */
#include "exec/evaluate.h"
#include "graph/cone.h"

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

/* Gives each value a clone, in its `link`. Inputs come first: the stored ones, then the pending by age. */
static bool clone_all(const struct value_list *cone, struct error *error)
{
    for (size_t i = 0; i < cone->count; i++)
        cone->at[i]->link = NULL;
    for (int stored = 1; stored >= 0; stored--)
        for (size_t i = cone->count; i--;)
            if ((cone->at[i]->buffer != NULL) == stored &&
                !(cone->at[i]->link = clt__value_clone(cone->at[i], error)))
                return false;
    return true;
}

/* Returns the clone of `top`, or NULL. Leaves in the list the clones that the caller must release: those
 * whose originals something outside the cone refers to, so that they last as long. */
static struct value *copy_cone(struct graph *copy, struct value_list *cone, struct value *top,
                               struct error *error)
{
    struct value *clone_of_top = clone_all(cone, error) ? top->link : NULL;
    size_t held = 0;
    for (size_t i = 0; i < cone->count; i++) {
        const struct value *original = cone->at[i];
        struct value *clone = original->link;
        if (!clone)
            continue;
        bool is_held = !clone_of_top || original->references > clone->readers;
        clone->readers = original->readers;
        if (is_held)
            cone->at[held++] = clone;
        else
            clt__value_release(copy, clone);
    }
    cone->count = held;
    return clone_of_top;
}

bool clt__explain(struct worker *worker, struct value *value, struct text *text)
{
    struct graph *graph = &worker->context->graph;
    struct value_list cone = {0};
    bool sound = list_push(&cone, value, &worker->error) && clt__add_cone(graph, &cone, true, &worker->error);
    cone.count = sound ? cone.count : 0;

    struct graph copy = *graph;
    copy.orphans = NULL;
    struct walk walk = {.worker = worker, .graph = &copy, .visit = describe, .text = text};
    struct value *top = sound ? copy_cone(&copy, &cone, value, &worker->error) : NULL;
    sound = top && clt__start_walk(&walk) && clt__finish_walk(&walk, clt__push_group(&walk, 1, &top));
    for (size_t i = 0; i < cone.count; i++)
        clt__value_release(&copy, cone.at[i]);
    free(cone.at);
    if (!walk.kernels)
        clt__append(text, "stored: no kernel is needed\n");
    return sound && (!text->failed || clt__out_of_host_memory(&worker->error));
}
