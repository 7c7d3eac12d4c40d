/* Choosing which members of a group share a kernel.
 *
 * Sharing saves a launch, and perhaps reads and arithmetic, but makes a program longer. So members that have
 * nothing in common share one only while it stays quick to compile. Taking them in the order of their calls
 * gives like parts of a group, such as an optimizer's parameters, the same program. */
#include <math.h>

#include "base/numbers.h"
#include "plan/draft.h"

/* How many readers to look at for the members that are computed from one. */
#define READER_REACH 32

struct batch {
    int count, room;
    struct value *roots[MAX_ROOTS];
};

static bool is_among(struct value *const *values, int count, const struct value *value)
{
    for (int i = 0; i < count; i++)
        if (values[i] == value)
            return true;
    return false;
}

static bool may_join(const struct value *value, const struct value *first)
{
    return !value->buffer && value->size == first->size && !value_is(value, TRAIT_OWN_KERNEL);
}

static void add_root(struct batch *batch, struct value *value)
{
    if (batch->count < batch->room && !is_among(batch->roots, batch->count, value))
        batch->roots[batch->count++] = value;
}

/* Adds a member, and the members that a few elementwise operations make of it. */
static void add_with_descendants(struct batch *batch, struct value *member)
{
    struct value *reached[READER_REACH] = {member};
    int count = 1, looked_at = 1;
    for (int next = 0; next < count; next++) {
        if (reached[next]->group == member->group)
            add_root(batch, reached[next]);
        for (const struct input *use = reached[next]->uses; use && looked_at < READER_REACH;
             use = use->next) {
            looked_at++;
            if (may_join(use->reader, member) && value_is(use->reader, TRAIT_ELEMENTWISE) &&
                !is_among(reached, count, use->reader))
                reached[count++] = use->reader;
        }
    }
}

/* A root takes a buffer to store, and one until it is fused. Outputs take at most a quarter of the memory. */
static int room_for_roots(const struct target *target, const struct value *first)
{
    uint64_t fitting = target->memory_limit / 4 / (uint64_t)value_bytes(first);
    int64_t room = smaller(MAX_ROOTS, (most_buffers(target) - MAX_ARITY) / 2);
    return (int)larger(1, fitting < (uint64_t)room ? (int64_t)fitting : room);
}

static void choose_roots(struct draft *draft, size_t count, struct value *const *members, struct batch *batch)
{
    struct value *first = members[count - 1];
    uint64_t since = draft->graph->marks;
    int code = 0, parts = 0, ends[MAX_ROOTS];
    batch->count = 0;
    batch->room = room_for_roots(draft->target, first);
    for (size_t back = 1; back <= count && batch->count < batch->room; back++) {
        if (!may_join(members[count - back], first))
            continue;
        int before = batch->count;
        add_with_descendants(batch, members[count - back]);
        bool shares = false;
        double time = 0;
        for (int i = before; i < batch->count; i++) {
            struct survey survey;
            clt__survey(draft->graph, batch->roots[i], since, &survey);
            code += survey.seen_code;
            shares |= survey.shares && i == before;
            time += fmax(clt__memory_time(draft->target, survey.bytes),
                         clt__arithmetic_time(draft->target, survey.instructions));
        }
        /* What the planner stores of its own accord is joined only for a launch that matters, and only to its
         * like. */
        bool may_be_joined = !first->reason || (members[count - back]->recipe->op == first->recipe->op &&
                                                time < clt__kernel_time(draft->target));
        if (before && (code > (shares ? LARGE_CODE : PROGRAM_CODE) || !(shares || may_be_joined))) {
            batch->count = before;
            break;
        }
        if (batch->count > before)
            ends[parts++] = batch->count;
    }
    /* The planner's own groups come in any size, and each would be a program. */
    if (first->reason && parts > REPEAT_STEP)
        batch->count = ends[step_up_to(parts) - 1];
}

static bool has_company(size_t count, struct value *const *members)
{
    for (size_t back = 2; back <= count; back++)
        if (may_join(members[count - back], members[count - 1]))
            return true;
    return false;
}

/* Rather fewer roots than a cut through the work of each, or more needs than memory should have at once. */
static bool is_good_batch(const struct draft *draft)
{
    return !(draft->full && draft->fusion_count < MAX_NODES / 4) &&
           clt__stores_share_checks(draft, NO_TERM) && !clt__has_many_needs(draft, 1);
}

void clt__draft_group(struct draft *draft, size_t count, struct value *const *members)
{
    struct value *first = members[count - 1];
    if (value_is(first, TRAIT_PATCHES)) {
        clt__draft_patch(draft, first, first->recipe->inputs[0].value);
        return;
    }
    if (!draft->target->fusion || value_is(first, TRAIT_OWN_KERNEL) || !has_company(count, members)) {
        clt__draft_values(draft, 1, &first);
        return;
    }
    struct batch batch;
    choose_roots(draft, count, members, &batch);

    do {
        clt__draft_values(draft, batch.count, batch.roots);
        batch.count /= 2;
    } while (batch.count && !is_good_batch(draft));
}
