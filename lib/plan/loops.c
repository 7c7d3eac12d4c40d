/* Cutting a draft that has unrolled a loop, or that is too long, so that the same few programs come back.
 *
 * A kernel takes 1, 4, 16 or 64 whole turns, and every cut is at the same place in a turn. So a loop of any
 * length has at most four programs, and one more for what comes before it and after it. */
#include "base/numbers.h"
#include "plan/period.h"

#define MOST_TURNS 64

static bool add_frontier(struct draft *draft, int place, int reach, uint32_t loop, struct value_list *groups,
                         struct error *error)
{
    size_t before = groups->count;
    for (int at = place; at < draft->fusion_count && at <= place + reach; at++) {
        if (!clt__is_on_frontier(draft, place, at, reach))
            continue;
        struct value *value = draft->fusions[at].value;
        if ((groups->count == before && !list_push(groups, NULL, error)) || !list_push(groups, value, error))
            return false;
        value->loop = loop;
        value->reason = loop ? "it ends a turn of a loop" : "its reader's kernel would be too long";
    }
    return true;
}

/* Whether the loop's earlier turns were cut, so that this is what is left of them. */
static bool continues_cut_loop(const struct draft *draft, const struct loop *loop)
{
    for (int t = 0; t < draft->term_count; t++)
        if (draft->terms[t].value->loop == loop->hash)
            return true;
    return false;
}

/* Whether the oldest turn reads a stored value where the next one reads a value of the same kind from it. So
 * does a loop that goes on after a read, and a polynomial or a long sum mostly does not. */
static bool follows_like_turn(const struct draft *draft, const struct loop *loop)
{
    for (int at = loop->end - loop->period; at < loop->end; at++) {
        const struct recipe *oldest = draft->fusions[at].value->recipe,
                            *next = draft->fusions[at - loop->period].value->recipe;
        for (int i = 0; i < oldest->input_count && i < next->input_count; i++) {
            const struct value *before = oldest->inputs[i].value, *after = next->inputs[i].value;
            if (before && before->buffer && fusion_of(draft, after) != NOT_FUSED &&
                before->kind == after->kind)
                return true;
        }
    }
    return false;
}

/* A loop that is read at odd times, or whose turns differ in what they find stored, would have ever more
 * programs of several turns. Only the first few of each sort are allowed. This goes by the calls, not by what
 * a cache has. */
static bool is_allowed_variant(const struct draft *draft, const struct loop *loop, bool is_whole)
{
    struct loop_memory *memory = &draft->graph->loops[loop->hash / 2 % REMEMBERED_LOOPS];
    if (memory->hash != loop->hash)
        *memory = (struct loop_memory){.hash = loop->hash};
    uint32_t *known = is_whole ? memory->whole : memory->cut, variant = (uint32_t)turns_of(loop);
    /* The kernel that reads a loop's result and the one that stores it count as one. */
    if (!is_whole)
        variant += (uint32_t)(draft->term_count << 10 | draft->buffer_count << 20 | draft->store_count << 27);
    for (int i = 0; i < (is_whole ? WHOLE_VARIANTS : CUT_VARIANTS); i++) {
        known[i] = known[i] ? known[i] : variant;
        if (known[i] == variant)
            return true;
    }
    return false;
}

static bool may_stay_whole(const struct draft *draft, const struct loop *loop)
{
    return turns_of(loop) < 3 || !follows_like_turn(draft, loop) || is_allowed_variant(draft, loop, true);
}

/* A *tap* is a value inside the loop that is wanted for its own sake, now or later. Unless a cut is next to
 * it, it needs a program that depends on where it falls between two. */
static bool is_tap(const struct draft *draft, const struct fusion *fusion)
{
    const struct value *value = fusion->value;
    return fusion->survives ? has_outer_readers(fusion) || value->computed > 1 ||
                                  value->references > value->readers + value->holders
                            : fusion->opener != NOT_FUSED && is_root(draft, value);
}

static bool has_tap(const struct draft *draft, int first, int end)
{
    while (first < end && !is_tap(draft, &draft->fusions[first]))
        first++;
    return first < end;
}

/* A short sum may have a part that something else reads, and is no loop for that. */
static bool is_tapped(const struct draft *draft, const struct loop *loop)
{
    int tapped = 0;
    for (int turn = 1; turn < turns_of(loop); turn++)
        tapped += has_tap(draft, loop->first + turn * loop->period, loop->first + (turn + 1) * loop->period);
    return tapped >= (turns_of(loop) > 2 * REPEAT_STEP ? 1 : 2);
}

static int code_between(const struct draft *draft, int first, int end)
{
    return draft->fusions[end - 1].code - (first ? draft->fusions[first - 1].code : 0);
}

static bool has_much_code(const struct draft *draft, const struct loop *loop)
{
    int code = code_between(draft, loop->first, loop->end);
    return code > LARGE_CODE ||
           (draft->code > LARGE_CODE && code > PROGRAM_CODE && turns_of(loop) > REPEAT_STEP);
}

/* The most turns that one kernel should take, or 0 if the loop should stay whole. */
static int turns_per_kernel(struct draft *draft, const struct loop *loop, enum cutting cutting)
{
    clt__find_survivors(draft, NULL);
    if (cutting == CUT_IF_IT_PAYS && !draft->full && !has_much_code(draft, loop) && !is_tapped(draft, loop) &&
        !continues_cut_loop(draft, loop) && may_stay_whole(draft, loop))
        return 0;
    /* The loads that all turns share count for the oldest. */
    int turn_code = code_between(draft, loop->end - 2 * loop->period, loop->end - loop->period);
    int most = (int)larger(1, smaller(MOST_TURNS, PROGRAM_CODE / turn_code));
    bool would_run = cutting == CUT_IF_IT_PAYS && !draft->need_count && turns_of(loop) <= most &&
                     turns_of(loop) == step_up_to(turns_of(loop));
    return would_run && !is_allowed_variant(draft, loop, false) ? 1 : most;
}

static bool cut_turns(struct draft *draft, const struct loop *loop, int most, enum cutting cutting,
                      struct value_list *groups, struct error *error)
{
    int period = loop->period, reach = 2 * period;
    /* Among equal places, take the one at which the loop began or was last cut. */
    int from = loop->first + (turns_of(loop) - 1) / 2 * period + 1;
    int preferred = draft->full ? 0 : from + (loop->end - from) % period;
    int place = clt__best_place(draft, from, from + period, reach, preferred);
    if (!place)
        return true;
    int newest = loop->first + (place - loop->first) % period;
    /* The newest value of a backlog is not to be stored. */
    newest += cutting == CUT_BACKLOG && !newest ? period : 0;
    /* The oldest turn of a full draft may lack some of its values. */
    int turns = (loop->end - newest) / period - draft->full;
    if (turns < 1)
        return true;

    /* From the oldest turn on, each kernel takes as many as it can without passing a tap. Edge k is after the
     * newest k turns. A backlog leaves the last few to go with those that are still to come. */
    int edges[MAX_NODES + 1], count = 0, largest = step_up_to((int)smaller(most, turns));
    for (int edge = turns, run;; edge -= step_up_to(run)) {
        edges[count++] = edge;
        for (run = 1; run < edge && run < largest; run++)
            if (has_tap(draft, newest + (edge - run) * period, newest + (edge - run + 1) * period))
                break;
        if (!edge || (cutting == CUT_BACKLOG && run == edge && run < largest))
            break;
    }
    while (count--)
        if (!add_frontier(draft, newest + edges[count] * period, reach, loop->hash, groups, error))
            return false;
    return true;
}

bool clt__cut_draft(struct draft *draft, enum cutting cutting, struct value_list *groups, struct error *error)
{
    /* Such a draft has been cut already, and its oldest need must go first. */
    if (draft->is_revised && clt__has_many_needs(draft, 0))
        return true;
    size_t before = groups->count;
    struct loop loop;
    int count = draft->fusion_count;
    int most = count > 1 && clt__find_loop(draft, &loop) ? turns_per_kernel(draft, &loop, cutting) : 0;
    if (most && !cut_turns(draft, &loop, most, cutting, groups, error))
        return false;
    if (groups->count > before || count < 2 || (cutting == CUT_IF_IT_PAYS && !draft->full))
        return true;
    /* The turns, if any, are longer than the draft shows. Cuts by content fall into step with them too. */
    int place = cutting == CUT_BACKLOG ? clt__best_place(draft, 1, count / 2 + 1, count, 0)
                                       : clt__best_place(draft, count / 2, count - count / 8, count, 0);
    return !place || add_frontier(draft, place, count, 0, groups, error);
}
