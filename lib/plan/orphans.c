/* Freeing the stored values that only pending ones keep alive. */
#include "plan/orphans.h"

#include <utlist.h>

#include "graph/cone.h"

/* Whether only recipes refer to the value, so that it ends with them. */
static bool is_only_read(const struct value *value)
{
    return value->references == value->readers;
}

/* Each reader takes an equal part of what its input keeps alive. */
static void inherit_shares(struct value *value, uint64_t mark)
{
    value->share = value->buffer ? (double)value_bytes(value) : 0;
    for (int i = 0; value->recipe && i < value->recipe->input_count; i++) {
        const struct value *input = value->recipe->inputs[i].value;
        if (input && input->mark == mark && is_only_read(input))
            value->share += input->share / input->readers;
    }
}

bool clt__choose_heirs(struct graph *graph, struct origin origin, double gain, struct value_list *chosen,
                       struct error *error)
{
    graph->excused_bytes = graph->orphan_bytes;
    graph->largest_orphan = 0;
    struct value_list reached = {0};
    struct value *orphan;
    bool sound = true;
    DL_FOREACH(graph->orphans, orphan)
        sound = sound && (!is_only_read(orphan) || list_push(&reached, orphan, error));
    size_t orphans = reached.count;
    sound = sound && clt__add_readers(graph, &reached, is_only_read, SIZE_MAX, error);
    sort_newest_first(&reached, orphans);
    for (size_t i = 0; sound && i < orphans; i++)
        inherit_shares(reached.at[i], graph->marks);
    for (size_t i = reached.count; sound && i-- > orphans;) {
        struct value *value = reached.at[i];
        inherit_shares(value, graph->marks);
        /* The margin is for the rounding of shares. */
        if (!is_only_read(value) && comes_from(value, origin) &&
            value->share * 1.001 >= gain * (double)value_bytes(value)) {
            value->reason = value->reason ? value->reason : HEIR_REASON;
            sound = list_push(chosen, value, error);
        }
    }
    free(reached.at);
    return sound;
}
