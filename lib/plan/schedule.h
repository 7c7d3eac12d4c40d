/* What the parts of the scheduler share. */
#ifndef CLT_PLAN_SCHEDULE_H
#define CLT_PLAN_SCHEDULE_H

#include "base/numbers.h"
#include "plan/plan.h"
#include "plan/tuning.h"

static inline int parameter(const struct plan *plan, enum tunable_id id)
{
    return tuned(&plan->draft->target->tuning, id);
}

static inline int64_t elements_reached(const struct draft *draft, const struct term *term)
{
    int64_t count = 1;
    for (int axis = 0; axis < draft->axis_count; axis++)
        if (term->access.strides[axis])
            count *= draft->sizes[axis];
    return count;
}

/* Shares `units` of work among few work-items. */
static inline int64_t cpu_work_items(const struct plan *plan, int64_t units, int64_t elements)
{
    int64_t most =
        (int64_t)plan->draft->target->device.compute_units * parameter(plan, TUNE_CPU_ITEMS_PER_UNIT);
    return smaller(smaller(units, most), divide_up(elements, cpu.least_work));
}

/* The length of an array in a work-item of the CPU schedule. A GPU that is made to run that schedule sets the
 * array aside for each of its many thousand threads, so there it stays short. */
static inline int private_length(const struct plan *plan, int wanted)
{
    return plan->draft->target->device.cpu ? wanted : (int)smaller(wanted, SHORTEST_TILE_SIDE);
}

/* plan/lanes.c */

/* Sets the vectors' width, at most `widest` on a GPU, and how they lie on their axes. Then counts the work.
 */
void clt__choose_lanes(struct plan *plan, const struct term *leader, int widest);

/* Counts the items and steps, once the lanes are settled. */
void clt__count_work(struct plan *plan);

/* plan/reductions.c */

/* The bytes that one lane of the row reductions' accumulators takes. */
int64_t clt__accumulator_bytes(const struct plan *plan);

/* Chooses lanes, teams and parts for a kernel with row axes and that many points in all. */
void clt__schedule_rows(struct plan *plan, const struct term *leader, int64_t points);

#endif
