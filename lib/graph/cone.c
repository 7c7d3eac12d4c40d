/* Walks over pending values. */
#include "graph/cone.h"

static uint64_t mark_all(struct graph *graph, const struct value_list *list)
{
    uint64_t mark = ++graph->marks;
    for (size_t i = 0; i < list->count; i++)
        list->at[i]->mark = mark;
    return mark;
}

static bool add_once(struct value_list *list, struct value *value, uint64_t mark, struct error *error)
{
    if (value->mark == mark)
        return true;
    value->mark = mark;
    return list_push(list, value, error);
}

bool clt__add_cone(struct graph *graph, struct value_list *list, bool stored_too, struct error *error)
{
    uint64_t mark = mark_all(graph, list);
    for (size_t next = 0; next < list->count; next++) {
        const struct recipe *recipe = list->at[next]->recipe;
        for (int i = 0; recipe && i < recipe->input_count; i++) {
            struct value *input = recipe->inputs[i].value;
            if (input && (stored_too || !input->buffer) && !add_once(list, input, mark, error))
                return false;
        }
    }
    sort_newest_first(list, 0);
    return true;
}

bool clt__add_readers(struct graph *graph, struct value_list *list, bool (*goes_on)(const struct value *),
                      size_t most, struct error *error)
{
    uint64_t mark = mark_all(graph, list);
    size_t starts = list->count;
    for (size_t next = 0; next < list->count; next++) {
        if (next >= starts && goes_on && !goes_on(list->at[next]))
            continue;
        for (const struct input *use = list->at[next]->uses; use && list->count < most; use = use->next)
            if (!add_once(list, use->reader, mark, error))
                return false;
    }
    return true;
}
