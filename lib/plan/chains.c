/* The order in which a compiled kernel joins a reduction's elements, as the words of a generic reduce. */
#include <string.h>

#include "plan/order.h"
#include "plan/stage.h"

/* Groups for each compute unit. */
#define GROUPS 16

/* In the instructions of the cost model: a step of a chain, and a chain's start and its place in the tree. */
#define STEP_COST 120
#define CHAIN_COST 200

/* A GPU's work-item waits this many seconds for each element of its chains. */
#define LATENCY 4e-7

/* `words` has the rows and the input. The results go to a new array with `parts` for each row. */
static bool add_launch(struct stage *stage, const int64_t *words, const struct array *input,
                       const struct array *results)
{
    struct sequence *sequence = stage->sequence;
    const struct target *target = stage->plan->draft->target;
    struct segment *segment = clt__add_segment(stage, 1u << input->dtype);
    if (!segment)
        return false;
    memcpy(segment->words, words, (REDUCE_IDENTITY + 2) * sizeof *words);
    segment->reduces = true;
    segment->points = segment->chunk = 1;
    segment->slots[segment->slot_count++] = (uint8_t)input->buffer;

    int64_t chains = words[REDUCE_WIDTH] * words[REDUCE_TEAM],
            units = words[REDUCE_ROWS] * words[REDUCE_PARTS];
    int64_t sharers = smaller(chains, sequence->group), seats = sequence->group / sharers;
    double steps = (double)chains * (double)divide_up(words[REDUCE_PART], words[REDUCE_TEAM]);
    double cost = (double)units * (steps * STEP_COST + (double)chains * CHAIN_COST);
    double launches = clt__arithmetic_time(target, cost) / clt__launch_time(target);
    segment->groups = smaller(divide_up(units, seats), (int64_t)target->device.compute_units * GROUPS);
    segment->groups = target->gpu_schedule || launches > 1 ? segment->groups : 1;

    double entries = (double)segment->groups * (double)seats * (double)chains;
    segment->words[REDUCE_CHAINS] = clt__take_scratch(stage, entries * clt__dtypes[input->dtype].size);
    if (is_arg_reduction((enum operation)(OP_SUM + words[REDUCE_OPERATION])))
        segment->words[REDUCE_PLACES] = clt__take_scratch(stage, entries * sizeof(int64_t));
    segment->words[REDUCE_RESULTS] = results->offset;

    double turns = (double)divide_up(units, segment->groups * seats);
    sequence->time += (1 + launches) * clt__launch_time(target) +
                      (target->gpu_schedule ? turns * steps / (double)sharers * LATENCY : 0);
    return true;
}

/* One chain takes each element in turn. */
static void set_plain_order(int64_t *words, int64_t length)
{
    words[REDUCE_RUN] = words[REDUCE_RUN_STEPS] = words[REDUCE_STEPS] = words[REDUCE_PART] = length;
    words[REDUCE_PARTS] = words[REDUCE_WIDTH] = words[REDUCE_TEAM] = words[REDUCE_WARP] = 1;
    words[REDUCE_HEAD] = words[REDUCE_TAIL] = words[REDUCE_EDGE_MEMBER] = words[REDUCE_BLOCK] = 0;
    words[REDUCE_SKEWS] = NONE;
}

static void set_team(int64_t *words, const struct plan *plan)
{
    const struct description *description = &plan->description;
    words[REDUCE_TEAM] = description->team;
    words[REDUCE_WARP] = joins_in_warps(description, &plan->draft->target->device)
                             ? smaller(description->team, WARP)
                             : description->team;
}

static void set_row_order(int64_t *words, const struct plan *plan, const struct array *skews)
{
    const struct description *description = &plan->description;
    set_team(words, plan);
    words[REDUCE_STEPS] = words[REDUCE_RUN_STEPS] = plan->steps;
    words[REDUCE_PARTS] = plan->parts;
    words[REDUCE_PART] = steps_in_part(plan);
    if (!description->lanes_on_rows)
        return;
    if (!description->flat)
        words[REDUCE_RUN] = plan->axes.sizes[group_axes(plan, true).end - 1];
    words[REDUCE_RUN_STEPS] = vectors_in_run(plan, words[REDUCE_RUN]);
    words[REDUCE_WIDTH] = description->width;
    words[REDUCE_SKEWS] = plan->pacer ? skews->offset : NONE;

    enum edges edges = edges_of(description);
    if (edges == EDGES_IN_TURN)
        return;
    words[REDUCE_HEAD] = head_steps(description);
    words[REDUCE_TAIL] = head_steps(description) + 1;
    words[REDUCE_EDGE_MEMBER] = edges == EDGES_IN_LAST_SLOT ? description->team - PACED_EDGES : 0;
}

bool clt__add_reduce(struct stage *stage, int n, const struct array *input, uint64_t outer, uint64_t inner,
                     const struct array *skews)
{
    const struct plan *plan = stage->plan;
    const struct description *description = &plan->description;
    const struct node *node = &description->nodes[n];
    enum operation op = (enum operation)node->op;
    int64_t words[REDUCE_IDENTITY + 2] = {[REDUCE_OPERATION] = op - OP_SUM, [REDUCE_OFFSET] = input->offset};
    memcpy(&words[REDUCE_IDENTITY], clt__identity(op, input->dtype).bytes, 2 * sizeof *words);
    int64_t pairs[2 * MAX_AXES];
    clt__list_axes(plan, input, outer, pairs);
    words[REDUCE_ROWS] = pairs[0];
    words[REDUCE_ROW_STRIDE] = pairs[1];
    clt__list_axes(plan, input, inner, pairs);
    words[REDUCE_STRIDE] = pairs[1];
    set_plain_order(words, pairs[0]);

    /* Every order finds the same index. */
    bool carries = sums_in_blocks(description, node);
    if (is_arg_reduction(op)) {
        words[REDUCE_TEAM] = words[REDUCE_WARP] =
            smaller(power_of_two_down(pairs[0]), stage->sequence->group);
    } else if (node->serial) {
        words[REDUCE_BLOCK] = carries ? SERIAL_BLOCK : 0;
        words[REDUCE_TAIL] = pairs[0] % SERIAL_BLOCK;
    } else {
        words[REDUCE_BLOCK] = carries ? block_steps(description) : 0;
        set_row_order(words, plan, skews);
    }

    stage->results[n] = clt__new_array(stage, is_arg_reduction(op) ? CLT_I64 : input->dtype, outer);
    int64_t parts = words[REDUCE_PARTS];
    if (parts == 1)
        return add_launch(stage, words, input, &stage->results[n]);

    int size = clt__dtypes[input->dtype].size;
    struct array partials = {.buffer = SCRATCH_BUFFER, .dtype = input->dtype};
    partials.offset = clt__take_scratch(stage, (double)words[REDUCE_ROWS] * (double)parts * size) / size;
    if (!add_launch(stage, words, input, &partials))
        return false;
    set_plain_order(words, parts);
    set_team(words, plan);
    words[REDUCE_BLOCK] = carries ? ROW_BLOCK : 0;
    words[REDUCE_OFFSET] = partials.offset;
    words[REDUCE_ROW_STRIDE] = parts;
    words[REDUCE_STRIDE] = 1;
    return add_launch(stage, words, &partials, &stage->results[n]);
}
