/* Cutting a pending graph that grows without being evaluated.
 *
 * Cutting after a count of operations would land on a new place in a loop's body each time, and compile a new
 * program each time. So the cut goes where the operations that lead up to it have the least hash: that is the
 * same place in every turn of the loop. */
#include "plan/backlog.h"

#include "base/numbers.h"

/* A body up to this deep has one such place. */
#define WINDOW (DEEPEST_BACKLOG / 2)

/* An overwritten value leads to newer values, not to a backlog. */
static bool is_backlog(const struct value *value)
{
    return value && !value->buffer && !(value->recipe->op == OP_PATCH && value->recipe->restores);
}

static int older_first(const void *a, const void *b)
{
    uint64_t left = (*(struct value *const *)a)->serial, right = (*(struct value *const *)b)->serial;
    return (left > right) - (left < right);
}

/* Lists what is pending behind `top`, oldest first, and makes its estimates exact. */
static bool measure(struct graph *graph, struct value *top, struct value_list *cone, struct error *error)
{
    uint64_t visit = ++graph->visit;
    int64_t held = 0;
    if (!list_push(cone, top, error))
        return false;
    for (size_t next = 0; next < cone->count; next++) {
        const struct recipe *recipe = cone->at[next]->recipe;
        for (int i = 0; i < recipe->input_count; i++) {
            struct value *input = recipe->inputs[i].value;
            if (!input || input->visit == visit)
                continue;
            input->visit = visit;
            held += input->buffer ? value_bytes(input) : 0;
            if (is_backlog(input) && !list_push(cone, input, error))
                return false;
        }
    }
    qsort(cone->at, cone->count, sizeof(struct value *), older_first);
    for (size_t i = 0; i < cone->count; i++) {
        clt__value_estimate(cone->at[i]);
        cone->at[i]->held_bytes = smaller(cone->at[i]->held_bytes, held);
    }
    return true;
}

static struct value *deepest_input(const struct value *value)
{
    struct value *deepest = NULL;
    for (int i = 0; i < value->recipe->input_count; i++) {
        struct value *input = value->recipe->inputs[i].value;
        if (is_backlog(input) && (!deepest || input->depth > deepest->depth))
            deepest = input;
    }
    return deepest;
}

static uint64_t mix(uint64_t hash, uint64_t item)
{
    hash = (hash ^ item) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static struct value *choose_place(struct value *top)
{
    struct value *path[DEEPEST_BACKLOG];
    uint64_t marks[DEEPEST_BACKLOG] = {0};
    int length = 0;
    for (struct value *value = top; value && length < DEEPEST_BACKLOG; value = deepest_input(value)) {
        marks[length] = (uint64_t)value->recipe->op << 8 | (uint64_t)value->dtype;
        path[length++] = value;
    }
    struct value *place = NULL;
    uint64_t least = 0;
    for (int start = 0; start < WINDOW && start < length; start++) {
        uint64_t hash = 0;
        for (int i = 0; i < WINDOW; i++)
            hash = mix(hash, marks[start + i]);
        /* An expanded value comes last: it is taken only if the loop's own state is one. */
        hash = hash >> 1 | (uint64_t)is_expanded(path[start]) << 63;
        if (!place || hash < least) {
            place = path[start];
            least = hash;
        }
    }
    return place;
}

/* Besides `place`, the cut takes every deep value from before it that is used after it: the other variables
 * of the loop. They are then stored by one kernel. */
static bool list_cut(struct graph *graph, const struct value_list *cone, struct value *place,
                     struct value_list *cut, struct error *error)
{
    uint64_t visit = ++graph->visit;
    if (!list_push(cut, place, error))
        return false;
    for (size_t at = 0; at < cone->count; at++) {
        const struct recipe *recipe = cone->at[at]->recipe;
        for (int i = 0; i < recipe->input_count && cone->at[at]->serial > place->serial; i++) {
            struct value *input = recipe->inputs[i].value;
            if (!is_backlog(input) || input->serial >= place->serial || input->visit == visit ||
                input->depth < WINDOW / 2 || input->size > place->size)
                continue;
            input->visit = visit;
            if (!list_push(cut, input, error))
                return false;
        }
    }
    return true;
}

bool clt__choose_cut(struct graph *graph, struct value *top, struct value_list *cut, struct error *error)
{
    struct value_list cone = {0};
    bool sound = measure(graph, top, &cone, error);
    if (sound && may_need_cut(top, graph->driver->memory_limit)) {
        struct value *place = top->depth >= DEEPEST_BACKLOG ? choose_place(top) : top;
        if (value_bytes(place) <= graph->driver->device->properties.largest_buffer)
            sound = list_cut(graph, &cone, place, cut, error);
        else
            top->depth = 0;
    }
    free(cone.at);
    return sound;
}
