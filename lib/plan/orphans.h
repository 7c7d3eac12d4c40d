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

enum occasion {
    /* Heirs are values that something refers to, and that keep at least their own bytes of orphans alive. */
    BETWEEN_CALLS,

    /* Most orphans are about to be read, so heirs must free twice their bytes. And they only catch up with
     * the newest orphan: one that ran ahead of the evaluation would leave that to keep orphans in its turn.
     */
    BETWEEN_KERNELS
};

/* Lists the heirs from `origin` in `chosen`, oldest first. Excuses all orphans that there are now. */
bool clt__choose_heirs(struct graph *graph, struct origin origin, enum occasion occasion,
                       struct value_list *chosen, struct error *error);

#endif
