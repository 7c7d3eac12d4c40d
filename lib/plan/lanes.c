/* Choosing how wide a kernel's vectors are, and where they start. */
#include "plan/schedule.h"

void clt__count_work(struct plan *plan)
{
    struct description *description = &plan->description;
    struct axis_range lanes = group_axes(plan, description->lanes_on_rows);
    int64_t all = clt__range_size(plan, lanes),
            run = description->flat ? all : plan->axes.sizes[lanes.end - 1];
    int64_t vectors = all / run * vectors_in_run(plan, run);
    description->ragged = plan->pacer || run % description->width != 0;
    plan->items = description->lanes_on_rows ? clt__range_size(plan, group_axes(plan, false)) : vectors;
    plan->steps = description->lanes_on_rows ? vectors : clt__range_size(plan, group_axes(plan, true));
}

static int cpu_width(const struct plan *plan)
{
    const struct draft *draft = plan->draft;
    for (int t = 0; t < draft->term_count; t++)
        if (computed_size(draft->terms[t].value->dtype) > 4 &&
            has_kind(draft->terms[t].value->dtype, KIND_INEXACT))
            return parameter(plan, TUNE_CPU_VECTOR_BYTES) / 8;
    return parameter(plan, TUNE_CPU_VECTOR_BYTES) / 4;
}

/* The width at which the leader, and any larger operand like it, moves in whole accesses. */
static int gpu_width(const struct plan *plan, const struct term *leader)
{
    const struct draft *draft = plan->draft;
    int64_t least = clt__dtypes[leader->value->dtype].size, most = least,
            reach = elements_reached(draft, leader);
    for (int i = 0; i < plan->operand_count; i++) {
        const struct term *term = plan->operands[i];
        if (term->memory && elements_reached(draft, term) >= reach) {
            least = smaller(least, clt__dtypes[term->memory->dtype].size);
            most = larger(most, clt__dtypes[term->memory->dtype].size);
        }
    }
    int bytes = parameter(plan, TUNE_GPU_VECTOR_BYTES);
    int64_t width = larger(1, smaller(bytes / least, (most > 4 ? 2 : 1) * bytes / most));
    return (int)(draft->serial_count || draft->cost > 64 ? smaller(width, 4) : width);
}

/* Tries a short vector at the head of each run, after which the leader is aligned. */
static bool takes_pacer(struct plan *plan, const struct term *leader)
{
    struct description *description = &plan->description;
    if (description->form == FORM_TILED || (description->form == FORM_ROWS && !description->lanes_on_rows) ||
        clt__moves_on(plan->draft, &leader->access, ROLE_SERIAL))
        return false;
    bool was_flat = description->flat;
    description->flat = false;
    plan->pacer = leader;
    if (clt__layout_of(plan, leader) != LAYOUT_ALIGNED) {
        plan->pacer = NULL;
        description->flat = was_flat;
    }
    return plan->pacer;
}

/* Lanes that run on from row to row compute an address each in a slice of those rows. Narrow lanes are so
 * many that this takes longer than their memory does. */
static bool gathers_narrow_lanes(const struct plan *plan)
{
    if (!plan->description.flat || plan->description.form != FORM_MAP || plan->draft->has_guards)
        return false;
    for (int i = 0; i < plan->operand_count; i++) {
        const struct term *term = plan->operands[i];
        if (term->op == NODE_LOAD && is_smaller_than_word(term->memory->dtype) &&
            stride_on(plan, term, plan->axes.outer_rank - 1) == 1 &&
            clt__layout_of(plan, term) == LAYOUT_STRIDED)
            return true;
    }
    return false;
}

/* Whether the leader stores whole vectors at offsets, which are aligned if the rows that they stand for are.
 */
static bool scatters_rows(const struct plan *plan, const struct term *leader)
{
    return leader->op == NODE_STORE && leader->input_count > 1 && !plan->description.flat &&
           clt__layout_of(plan, leader) == LAYOUT_CONTIGUOUS &&
           clt__layout_of(plan, &plan->draft->terms[leader->inputs[1]]) == LAYOUT_UNIFORM;
}

void clt__choose_lanes(struct plan *plan, const struct term *leader, int widest)
{
    struct description *description = &plan->description;
    struct axis_range lanes = group_axes(plan, description->lanes_on_rows);
    int64_t run = plan->axes.sizes[lanes.end - 1];
    bool several = lanes.end - lanes.first > 1;
    if (!description->gpu) {
        int width = clt__range_size(plan, lanes) > 1 ? cpu_width(plan) : 1;
        description->width = (uint8_t)width;
        description->flat = several && run % width != 0 && run < (int64_t)cpu.shortest_run * width;
    } else {
        for (int width = (int)smaller(widest, gpu_width(plan, leader)); width >= 1; width /= 2) {
            description->width = (uint8_t)width;
            description->flat = several && run % width != 0;
            if (run >= (int64_t)gpu.long_run * width && gathers_narrow_lanes(plan) &&
                takes_pacer(plan, leader))
                break;
            if (clt__layout_of(plan, leader) == LAYOUT_ALIGNED || scatters_rows(plan, leader) ||
                (run >= (int64_t)gpu.paced_run * width && takes_pacer(plan, leader)))
                break;
        }
    }
    clt__count_work(plan);
}
