/* What the parts of plan/sequence.h share. */
#ifndef CLT_PLAN_STAGE_H
#define CLT_PLAN_STAGE_H

#include "base/numbers.h"
#include "plan/sequence.h"

/* A node takes at most an operation, a cast on either side of it, and the position of a guard. */
#define MOST_INSTRUCTIONS (4 * MAX_NODES)
#define NONE (-1)

/* Elements in memory, as a move or a reduce finds them. A set of the plan's axes has a bit for each. */
struct array {
    int buffer;
    clt_dtype dtype;
    int64_t offset, last;
    const struct term *term; /* whose strides it has; or NULL, and it is row-major */
    uint64_t axes;           /* that a row-major one has */
};

/* An instruction's result is known by its number, until it gets a register. */
struct instruction {
    int opcode;
    uint32_t programs;
    clt_dtype dtype; /* of its result, or of what it stores */
    int cost;
    int inputs[3]; /* of a move: what it stores, and its offsets */
    int last_reader, place;
    union {
        struct array array;
        const struct scalar *constant;
    };
};

struct stage {
    struct sequence *sequence;
    const struct plan *plan;
    int64_t most_scratch;

    /* Of each node. */
    bool on_rows[MAX_NODES];
    struct array results[MAX_NODES]; /* of a reduction that has been done */
    int values[MAX_NODES],
        widened[MAX_NODES]; /* its instruction in this stage; and one that gives it as f32 */

    uint64_t axes;
    int count;
    struct instruction instructions[MOST_INSTRUCTIONS];
};

static inline uint64_t axis_set(struct axis_range range)
{
    return ((uint64_t)1 << range.end) - ((uint64_t)1 << range.first);
}

/* plan/segments.c */

int64_t clt__points_on(const struct plan *plan, uint64_t axes);

/* Writes a size and a stride for each of the axes, innermost first, once those that can be are merged.
 * Returns how many there are, which is at least one. */
int clt__list_axes(const struct plan *plan, const struct array *array, uint64_t axes, int64_t *pairs);

/* The offset of some more scratch memory, in bytes. */
int64_t clt__take_scratch(struct stage *stage, double bytes);

/* A new segment that has only the scratch memory's slot; NULL without memory. */
struct segment *clt__add_segment(struct stage *stage, uint32_t programs);

/* Turns the stage's instructions into segments. If the stage writes `in_place`, it does so in one launch, so
 * that a failure leaves the buffer as it was. */
bool clt__end_stage(struct stage *stage, bool in_place);

/* plan/chains.c */

/* Where the runs of a row are, if that decides its vectors. */
static inline bool has_skews(const struct plan *plan, const struct node *reduction)
{
    return plan->pacer && !reduction->serial;
}

/* Adds the launches of a reduction of `input` over `inner`, for each point of `outer`. Each of those sets
 * must merge into one axis. `skews`, if the reduction has them, is the pacer's address at the start of each
 * run. */
bool clt__add_reduce(struct stage *stage, int n, const struct array *input, uint64_t outer, uint64_t inner,
                     const struct array *skews);

/* plan/stages.c */

struct array clt__new_array(struct stage *stage, clt_dtype dtype, uint64_t axes);

#endif
