/* Freeing the stored values that only pending ones keep alive. */
#ifndef CLT_PLAN_ORPHANS_H
#define CLT_PLAN_ORPHANS_H

#include <math.h>

#include "graph/list.h"
#include "plan/cost.h"

/* Orphans may take as much as the program's own arrays, or a few times the largest of them. Those that could
 * not be freed at the last try are excused, and make the next try come later. */
static inline bool has_many_orphans(const struct graph *graph)
{
    double fresh = (double)(graph->orphan_bytes - graph->excused_bytes);
    return fresh > (double)graph->driver->memory_limit / 4 ||
           (fresh > SMALL_BYTES && fresh > graph->held_bytes && 2 * fresh > (double)graph->excused_bytes &&
            fresh > LAGGING_ARRAYS * (double)graph->largest_orphan);
}

/* An *heir* is a pending value that is stored to free orphans. */
#define HEIR_REASON "it keeps arrays alive that no tensor holds"

/* Adds to `chosen`, oldest first, the pending values from `origin` that something refers to, and that keep at
 * least `gain` times their own bytes of orphans alive. Excuses all orphans that there are now. */
bool clt__choose_heirs(struct graph *graph, struct origin origin, double gain, struct value_list *chosen,
                       struct error *error);

#endif
