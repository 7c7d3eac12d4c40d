/* Freeing the stored values that only pending ones keep alive. */
#include "plan/orphans.h"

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

static bool is_read_after(const struct value *value, uint64_t serial)
{
    for (const struct input *use = value->uses; use; use = use->next)
        if (use->reader->serial > serial)
            return true;
    return false;
}

/* `horizon` is the serial of the newest value that may be stored. */
static bool is_heir(const struct value *value, uint64_t horizon, double gain)
{
    /* The margin is for the rounding of shares. */
    return value->serial <= horizon && (!is_only_read(value) || is_read_after(value, horizon)) &&
           value->share * 1.001 >= gain * (double)value_bytes(value);
}

bool clt__choose_heirs(struct graph *graph, struct origin origin, enum occasion occasion,
                       struct value_list *chosen, struct error *error)
{
    graph->excused_bytes = graph->orphan_bytes;
    graph->largest_orphan = 0;
    struct value_list reached = {0};
    uint64_t horizon = occasion == BETWEEN_KERNELS ? 0 : UINT64_MAX;
    bool sound = true;
    for (struct value *orphan = graph->orphans; sound && orphan; orphan = orphan->next) {
        sound = !is_only_read(orphan) || list_push(&reached, orphan, error);
        horizon = orphan->serial > horizon ? orphan->serial : horizon;
    }
    size_t orphans = reached.count;
    sound = sound && clt__add_readers(graph, &reached, is_only_read, SIZE_MAX, error);
    sort_newest_first(&reached, orphans);
    for (size_t i = 0; sound && i < orphans; i++)
        inherit_shares(reached.at[i], graph->marks);
    for (size_t i = reached.count; sound && i-- > orphans;) {
        struct value *value = reached.at[i];
        inherit_shares(value, graph->marks);
        if (comes_from(value, origin) && is_heir(value, horizon, occasion == BETWEEN_KERNELS ? 2 : 1)) {
            /* One that is on a stack has its reason already, or has been asked for. */
            if (value->references == value->readers + value->holders)
                value->reason = HEIR_REASON;
            sound = list_push(chosen, value, error);
        }
    }
    free(reached.at);
    return sound;
}
