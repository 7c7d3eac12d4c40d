/* A walk that launches nothing.
 *
 * The planner's choices depend on what earlier kernels have stored and freed. So the walk goes over a copy of
 * the pending values, in which it can store and free them as a run would. */
#include <utlist.h>

#include "exec/walk.h"
#include "graph/cone.h"

/* Lists all that an evaluation of the values could touch: those, the orphans, and whatever reads or is
 * read by any of those. */
static bool add_connected(struct graph *graph, struct value_list *list, size_t count,
                          struct value *const *values, struct error *error)
{
    uint64_t mark = ++graph->marks;
    for (size_t i = 0; i < count; i++) {
        if (!values[i])
            continue;
        if (values[i]->mark != mark && !list_push(list, values[i], error))
            return false;
        values[i]->mark = mark;
    }
    for (struct value *orphan = graph->orphans; orphan; orphan = orphan->next)
        if (!list_push(list, orphan, error))
            return false;
    for (size_t before = 0; before < list->count;) {
        before = list->count;
        if (!clt__add_readers(graph, list, NULL, SIZE_MAX, error) || !clt__add_cone(graph, list, true, error))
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

/* Replaces the values by their clones. Leaves in the list the clones that the caller must release: those
 * whose originals more than recipes refer to, so that they last as long. */
static bool copy_graph(const struct graph *graph, struct graph *copy, struct value_list *list, size_t count,
                       struct value **values, struct error *error)
{
    bool sound = clone_all(list, error);
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] ? values[i]->link : NULL;
    *copy = *graph;
    copy->orphans = NULL;
    for (const struct value *orphan = graph->orphans; sound && orphan; orphan = orphan->next)
        DL_APPEND(copy->orphans, orphan->link);
    size_t held = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct value *original = list->at[i];
        if (original->link && (!sound || original->references > original->readers))
            list->at[held++] = original->link;
        else
            clt__value_release(copy, original->link);
    }
    list->count = held;
    return sound;
}

bool clt__dry_run(struct walk *walk, size_t count, struct value **values)
{
    struct error *error = &walk->worker->error;
    struct graph *graph = &walk->worker->context->graph, copy;
    struct value_list list = {0};
    bool sound = add_connected(graph, &list, count, values, error);
    list.count = sound ? list.count : 0;
    sound = sound && copy_graph(graph, &copy, &list, count, values, error);
    walk->graph = &copy;
    sound = sound && clt__start_walk(walk) &&
            clt__finish_walk(walk, clt__push_groups(walk, &(struct value_list){values, count, count}));
    for (size_t i = 0; i < list.count; i++)
        clt__value_release(&copy, list.at[i]);
    free(list.at);
    walk->graph = NULL;
    return sound;
}
