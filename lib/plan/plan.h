/* From a draft with no needs to a description and its arguments. */
#ifndef CLT_PLAN_PLAN_H
#define CLT_PLAN_PLAN_H

#include "base/numbers.h"
#include "base/text.h"
#include "plan/draft.h"

/* The kernel's axes in order: outer, row, serial. Each names an axis of the draft, into which the axes that
 * it merged with are folded; an axis that only pads the rank is NO_AXIS. */
struct arrangement {
    int outer_rank, row_rank, count;
    int source[MAX_AXES];
    int64_t sizes[MAX_AXES];
};

#define NO_AXIS (-1)
#define MAX_NUMBERS (NUMBER_AXES + 3 * MAX_AXES + MAX_NODES * (MAX_AXES + 2))

struct plan {
    const struct draft *draft;
    int largest_group;
    bool general; /* the kernel is small, and one program serves all its layouts */
    struct arrangement axes;
    const struct term *pacer; /* as in the description, or NULL */
    int operand_count;
    const struct term *operands[MAX_NODES]; /* the terms with an address */
    const struct term *terms[MAX_NODES];    /* of each node */

    int64_t items, steps, units, parts;
    int64_t groups, finish_groups;
    int64_t partial_bytes;

    struct value *buffers[MAX_BUFFERS]; /* those of the stores first */
    size_t parameter_bytes;
    struct description description;
    union {
        int32_t narrow[2 * MAX_NUMBERS];
        int64_t wide[MAX_NUMBERS + 2 * MAX_NODES];
    } parameters;
};

static inline int64_t stride_on(const struct plan *plan, const struct term *term, int axis)
{
    int source = plan->axes.source[axis];
    return source == NO_AXIS ? 0 : term->access.strides[source];
}

/* Whether a load may reach beyond its buffer, at points where a guard throws its result away. */
static inline bool is_clamped(const struct draft *draft, const struct term *term)
{
    return term->op == NODE_LOAD && term->branch.side &&
           clt__is_out_of_range(draft, &term->access, term->memory);
}

/* The axes [first, end) of the group that the lanes run along. */
struct axis_range {
    int first, end;
};

static inline struct axis_range group_axes(const struct plan *plan, bool rows)
{
    const struct arrangement *axes = &plan->axes;
    return rows ? (struct axis_range){axes->outer_rank, axes->outer_rank + axes->row_rank}
                : (struct axis_range){0, axes->outer_rank};
}

/* How many vectors a run takes. One that starts off the pacer's alignment has a short first vector. */
static inline int64_t vectors_in_run(const struct plan *plan, int64_t length)
{
    int width = plan->description.width;
    return (length + (plan->pacer ? 2 : 1) * (int64_t)(width - 1)) / width;
}

/* Every member of a team has as many steps in a part as the others. */
static inline int64_t steps_in_part(const struct plan *plan)
{
    return divide_up(divide_up(plan->steps, plan->parts), plan->description.team) * plan->description.team;
}

/* plan/arrange.c */

/* Orders the axes as `leader` has them in memory, where the order is free, and merges those that all
 * operands walk as one. */
void clt__arrange(struct plan *plan, const struct term *leader);

/* Adds axes of one point, until the groups have at least these ranks. */
void clt__pad_axes(struct plan *plan, int outer_rank, int row_rank);

/* Moves an outer axis to just before the last. */
void clt__pair_with_last(struct plan *plan, int axis);

int64_t clt__range_size(const struct plan *plan, struct axis_range range);

/* Under the description's present width and lanes. Never LAYOUT_STAGED. */
enum layout clt__layout_of(const struct plan *plan, const struct term *term);

/* Whether a tiled kernel would gain from staging the term, whose fastest axis must be `axis`. */
bool clt__is_transposed(const struct plan *plan, const struct term *term, int axis);

/* plan/schedule.c */

/* Fills in the description but for its nodes, and the counts of work. `epilogue_width` is the width of the
 * routine that the draft is the epilogue of, if it is one. */
void clt__schedule(struct plan *plan, int epilogue_width);

/* plan/describe.c */

/* Schedules the draft for work-groups of at most `largest_group`, and lists its nodes and parameters. */
void clt__plan(struct plan *plan, const struct draft *draft, int largest_group, int epilogue_width);

/* plan/summary.c */

/* One line on a planned kernel, for logs, timelines and explanations. */
void clt__summarise(const struct plan *plan, struct text *text);

/* A few words on a pending value: its operation, shape and type, and the call that made it. */
void clt__name_value(const struct value *value, struct text *text);

/* A pending routine's name, and its sizes. */
void clt__name_routine(const struct value *value, struct text *text);

#endif
