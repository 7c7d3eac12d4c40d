/* Explaining an evaluation: the walk that describes its kernels.
 *
 * The planner's choices depend on what earlier kernels have stored and freed. So the walk goes over a copy of
 * the pending values, in which it can store and free them as a run would. */
#include <utlist.h>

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

static bool is_pending(const struct value *value)
{
    return !value->buffer;
}

/* Lists all that an evaluation of the list's value could touch: that, the orphans, and whatever reads or is
 * read by any of those. */
static bool add_connected(struct graph *graph, struct value_list *list, struct error *error)
{
    for (struct value *orphan = graph->orphans; orphan; orphan = orphan->next)
        if (!list_push(list, orphan, error))
            return false;
    for (size_t before = 0; before < list->count;) {
        before = list->count;
        if (!clt__add_readers(graph, list, is_pending, SIZE_MAX, error) ||
            !clt__add_cone(graph, list, true, error))
            return false;
    }
    return true;
}

/* Gives each value a clone, in its `link`. Inputs come first: the stored ones, then the pending by age. */
static bool clone_all(const struct value_list *list, struct error *error)
{
    for (size_t i = 0; i < list->count; i++)
        list->at[i]->link = NULL;
    for (int stored = 1; stored >= 0; stored--)
        for (size_t i = list->count; i--;)
            if ((list->at[i]->buffer != NULL) == stored &&
                !(list->at[i]->link = clt__value_clone(list->at[i], error)))
                return false;
    return true;
}

/* Returns the clone of `top`, or NULL. Leaves in the list the clones that the caller must release: those
 * whose originals more than recipes refer to, so that they last as long. */
static struct value *copy_graph(const struct graph *graph, struct graph *copy, struct value_list *list,
                                struct value *top, struct error *error)
{
    struct value *clone_of_top = clone_all(list, error) ? top->link : NULL;
    *copy = *graph;
    copy->orphans = NULL;
    for (const struct value *orphan = graph->orphans; clone_of_top && orphan; orphan = orphan->next)
        DL_APPEND(copy->orphans, orphan->link);
    size_t held = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct value *original = list->at[i];
        if (original->link && (!clone_of_top || original->references > original->readers))
            list->at[held++] = original->link;
        else
            clt__value_release(copy, original->link);
    }
    list->count = held;
    return clone_of_top;
}

bool clt__explain(struct worker *worker, struct value *value, struct text *text)
{
    if (value->buffer) {
        clt__append(text, "stored: no kernel is needed\n");
        return !text->failed || clt__out_of_host_memory(&worker->error);
    }
    struct graph *graph = &worker->context->graph, copy;
    struct value_list list = {0};
    bool sound = list_push(&list, value, &worker->error) && add_connected(graph, &list, &worker->error);
    list.count = sound ? list.count : 0;
    struct walk walk = {.worker = worker, .graph = &copy, .visit = describe, .text = text};
    struct value *top = sound ? copy_graph(graph, &copy, &list, value, &worker->error) : NULL;
    sound = top && clt__start_walk(&walk) && clt__finish_walk(&walk, clt__push_group(&walk, 1, &top));
    for (size_t i = 0; i < list.count; i++)
        clt__value_release(&copy, list.at[i]);
    free(list.at);
    return sound && (!text->failed || clt__out_of_host_memory(&worker->error));
}
