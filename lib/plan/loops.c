/* Cutting a draft that has unrolled a loop, or that is too long, so that the same few programs come back.
 *
 * A kernel takes 1, 4, 16 or 64 whole turns, and every cut is at the same place in a turn. So a loop of any
 * length has at most four programs, and one more for what comes before it and after it. */
#include <math.h>

#include "base/numbers.h"
#include "plan/period.h"

#define TURNS_STEP 4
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

/* A loop that is read at odd times would have a program for each number of turns. Only the first few get one.
 */
static bool has_had_many_lengths(struct graph *graph, const struct loop *loop)
{
    if (turns_of(loop) <= TURNS_STEP)
        return false;
    struct loop_memory *memory = &graph->loops[loop->hash / 2 % REMEMBERED_LOOPS];
    if (memory->hash != loop->hash)
        *memory = (struct loop_memory){.hash = loop->hash};
    for (int i = 0; i < WHOLE_VARIANTS; i++) {
        if (!memory->turns[i])
            memory->turns[i] = (uint16_t)turns_of(loop);
        if (memory->turns[i] == turns_of(loop))
            return false;
    }
    return true;
}

/* Whether most turns have a value that is wanted after this kernel. Each of those would need a program that
 * starts at the last cut and ends at its own turn. */
static bool is_tapped(struct draft *draft, const struct loop *loop)
{
    if (turns_of(loop) < 3)
        return false;
    clt__find_survivors(draft, NULL);
    int tapped = 0, last_turn = -1;
    for (int at = loop->first; at < loop->end; at++) {
        const struct fusion *fusion = &draft->fusions[at];
        int turn = (at - loop->first) / loop->period;
        if (turn != last_turn && fusion->survives &&
            (has_outer_readers(fusion) || fusion->value->computed > 1)) {
            tapped++;
            last_turn = turn;
        }
    }
    return tapped >= 3 && 2 * tapped > turns_of(loop);
}

/* How many turns' needs may be stored side by side, when a kernel for each turn would free them in turn. */
static double turns_in_memory(const struct draft *draft, const struct loop *loop)
{
    double all = 0, largest = 0;
    for (int i = 0; i < draft->need_count; i++) {
        const struct value *value = draft->needs[i].value;
        bool is_in_loop = draft->needs[i].opener >= loop->first && draft->needs[i].opener < loop->end;
        double bytes = is_in_loop && !value->holders ? (double)value_bytes(value) : 0;
        all += bytes;
        largest = fmax(largest, bytes);
    }
    double allowed = fmax(SMALL_BYTES, LAGGING_ARRAYS * largest);
    return all > allowed && turns_of(loop) > TURNS_STEP ? turns_of(loop) * allowed / all : INFINITY;
}

static int code_between(const struct draft *draft, int first, int end)
{
    return draft->fusions[end - 1].code - (first ? draft->fusions[first - 1].code : 0);
}

/* The most turns that one kernel should take, or 0 if the loop should stay whole. */
static int turns_per_kernel(struct draft *draft, const struct loop *loop, enum cutting cutting)
{
    if (is_tapped(draft, loop))
        return 1;
    int code = code_between(draft, loop->first, loop->end);
    double in_memory = turns_in_memory(draft, loop);
    if (cutting == CUT_IF_IT_PAYS && !draft->full && code <= LARGE_CODE && in_memory >= turns_of(loop) - 1 &&
        !continues_cut_loop(draft, loop) && !has_had_many_lengths(draft->graph, loop))
        return 0;
    /* The first turn of a stretch has the loads that all of them share. */
    int turn_code = code_between(draft, loop->end - 2 * loop->period, loop->end - loop->period);
    return (int)fmax(1, fmin(fmin(in_memory, MOST_TURNS), (double)PROGRAM_CODE / turn_code));
}

static int step_up_to(int turns)
{
    int step = 1;
    while (step * TURNS_STEP <= turns)
        step *= TURNS_STEP;
    return step;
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

    /* The largest kernels run first, and the smaller ones take what is left over. A backlog leaves that to
     * the turns that are still to come. */
    int largest = step_up_to((int)smaller(most, turns));
    int left = cutting == CUT_BACKLOG ? turns - turns % largest : turns;
    for (int step = 1;; left -= step) {
        if (!add_frontier(draft, newest + (turns - left) * period, reach, loop->hash, groups, error))
            return false;
        if (!left)
            return true;
        while (step < largest && left % (step * TURNS_STEP) == 0)
            step *= TURNS_STEP;
    }
}

bool clt__cut_draft(struct draft *draft, enum cutting cutting, struct value_list *groups, struct error *error)
{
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
