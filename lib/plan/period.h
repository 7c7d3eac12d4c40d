/* Finding the turns of a loop among a draft's fusions, and the best place in a turn for a cut.
 *
 * A *place* is an index into the fusions, which are newest first. A cut there stores the *frontier*: the
 * values from that place on that the ones before it read. */
#ifndef CLT_PLAN_PERIOD_H
#define CLT_PLAN_PERIOD_H

#include "plan/draft.h"

/* The fusions [first, end) repeat every `period`. */
struct loop {
    int first, end, period;
    uint32_t hash; /* of a turn, wherever it is taken to start; never 0 */
};

static inline int turns_of(const struct loop *loop)
{
    return (loop->end - loop->first) / loop->period;
}

/* The longest stretch of two or more turns around the middle or the oldest part of the draft. False if none.
 */
bool clt__find_loop(const struct draft *draft, struct loop *loop);

/* Whether a cut at the place stores the fusion `at`. A value that was recorded over `reach` places before its
 * newest reader is no variable of a loop but a constant of it, and is left to the kernels that read it. */
bool clt__is_on_frontier(const struct draft *draft, int place, int at, int reach);

/* The place in [first, end) with the cheapest frontier, or 0 if there is none that can be stored. Among
 * equals it takes `preferred`, or else chooses by the operations there, so that it is the same in every turn.
 */
int clt__best_place(const struct draft *draft, int first, int end, int reach, int preferred);

#endif
