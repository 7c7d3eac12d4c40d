/* Choosing a kernel's form and division of work from its structure and the device. */
#include "plan/schedule.h"

#include <string.h>

/* The operand that moves the most bytes; for a map, what it stores. */
static const struct term *find_leader(const struct plan *plan)
{
    const struct draft *draft = plan->draft;
    const struct term *leader = &draft->terms[draft->stores[0]];
    int64_t most = 0;
    for (int i = 0; draft->has_rows && i < plan->operand_count; i++) {
        const struct term *term = plan->operands[i];
        if (!term->memory || !clt__moves_on(draft, &term->access, ROLE_ROW))
            continue;
        int64_t bytes = elements_reached(draft, term) * clt__dtypes[term->memory->dtype].size;
        if (bytes > most) {
            most = bytes;
            leader = term;
        }
    }
    return leader;
}

static bool choose_tile(struct plan *plan)
{
    struct description *description = &plan->description;
    const struct arrangement *axes = &plan->axes;
    int64_t room =
        description->gpu ? smaller(gpu.tile_bytes, plan->draft->target->device.local_memory) : cpu.tile_bytes;
    for (int axis = axes->outer_rank - 2; axis >= 0; axis--) {
        int64_t bytes = 0, side = smaller(axes->sizes[axis], axes->sizes[axes->outer_rank - 1]);
        for (int i = 0; i < plan->operand_count && side >= SHORTEST_TILE_SIDE; i++)
            if (clt__is_transposed(plan, plan->operands[i], axis))
                bytes += clt__dtypes[plan->operands[i]->value->dtype].size;
        int64_t tile = smaller(description->gpu ? parameter(plan, TUNE_GPU_TILE)
                                                : private_length(plan, parameter(plan, TUNE_CPU_TILE)),
                               power_of_two_up(side));
        while (tile >= SHORTEST_TILE_SIDE && tile * (tile + (description->gpu ? 1 : 8)) * bytes > room)
            tile /= 2;
        if (bytes && tile >= SHORTEST_TILE_SIDE) {
            description->tile = (uint8_t)tile;
            clt__pair_with_last(plan, axis);
            return true;
        }
    }
    return false;
}

static void schedule_tiles(struct plan *plan, const struct term *leader, int64_t points)
{
    struct description *description = &plan->description;
    int last = plan->axes.outer_rank - 1;
    description->form = FORM_TILED;
    /* Each work-item stages a whole number of the tile's cells. */
    description->group = (uint16_t)smaller(description->group, description->tile * description->tile);
    clt__choose_lanes(plan, leader, 16);
    if (description->flat && description->gpu)
        description->width = 1;
    description->flat = false;
    clt__count_work(plan);
    plan->items = clt__range_size(plan, (struct axis_range){0, last - 1}) *
                  divide_up(plan->axes.sizes[last - 1], description->tile) *
                  divide_up(plan->axes.sizes[last], description->tile);
    plan->units = plan->items;
    plan->groups = description->gpu ? plan->items : cpu_work_items(plan, plan->items, points);
}

static void share_items(struct plan *plan, int64_t points)
{
    const struct description *description = &plan->description;
    if (description->gpu) {
        plan->units = divide_up(plan->items, description->group / description->team);
        plan->groups = plan->units * plan->parts;
        plan->finish_groups = plan->units;
    } else {
        plan->units = divide_up(plan->items, larger(1, description->strip));
        /* Shares are rounded up. Work-items that this leaves without one would all fall to the last core. */
        int64_t units = plan->units * plan->parts;
        plan->groups = divide_up(units, divide_up(units, cpu_work_items(plan, units, points)));
        plan->finish_groups =
            cpu_work_items(plan, plan->items, plan->items * plan->parts * description->width);
    }
}

static void schedule_general(struct plan *plan)
{
    struct description *description = &plan->description;
    bool rows = plan->draft->has_rows;
    clt__pad_axes(plan, rows ? 2 : 3, rows ? 2 : 0);
    description->lanes_on_rows = rows;
    if (description->gpu) {
        description->group = (uint16_t)smaller(64, description->group);
        while (rows &&
               description->group * clt__accumulator_bytes(plan) > plan->draft->target->device.local_memory)
            description->group /= 2;
        description->team = rows ? description->group : 1;
    }
    clt__count_work(plan);
}

static void bound_serial_loops(struct plan *plan)
{
    struct description *description = &plan->description;
    for (int loop = 0; loop < description->serial_count; loop++) {
        int64_t length = plan->axes.sizes[plan->axes.count - description->serial_count + loop];
        int64_t bound = power_of_two_up(length);
        if (bound <= (description->gpu ? gpu.serial_bound : private_length(plan, cpu.serial_bound))) {
            description->serial_bounds[loop] = (uint16_t)bound;
            description->serial_exact |= (uint16_t)((bound == length) << loop);
        }
    }
}

/* The routine's results come in runs of `width` that may cross a row of this kernel's space. */
static void schedule_epilogue(struct plan *plan, int width)
{
    struct description *description = &plan->description;
    description->form = FORM_EPILOGUE;
    description->width = (uint8_t)width;
    description->flat = plan->axes.outer_rank > 1 && plan->axes.sizes[plan->axes.outer_rank - 1] % width != 0;
}

void clt__schedule(struct plan *plan, int epilogue_width)
{
    const struct draft *draft = plan->draft;
    struct description *description = &plan->description;
    memset(description, 0, offsetof(struct description, nodes));
    description->form = draft->has_rows ? FORM_ROWS : FORM_MAP;
    description->gpu = draft->target->gpu_schedule;
    description->group =
        (uint16_t)(description->gpu ? smaller(parameter(plan, TUNE_GPU_GROUP), plan->largest_group) : 1);
    description->width = 1;
    description->team = 1;
    description->serial_count = (uint8_t)draft->serial_count;
    plan->items = plan->steps = plan->parts = 1;
    plan->partial_bytes = 0;
    plan->pacer = NULL;

    const struct term *leader = find_leader(plan);
    clt__arrange(plan, leader);
    clt__pad_axes(plan, 1, 0);
    double all = 1;
    for (int axis = 0; axis < plan->axes.count; axis++)
        all *= (double)plan->axes.sizes[axis];
    int64_t points = all < 1e18 ? (int64_t)all : (int64_t)1e18;
    plan->general = !draft->target->always_tuned && points <= SMALL_KERNEL && !draft->product;
    if (!plan->general)
        bound_serial_loops(plan);

    if (draft->product)
        schedule_epilogue(plan, epilogue_width);
    else if (plan->general)
        schedule_general(plan);
    else if (draft->has_rows)
        clt__schedule_rows(plan, leader, points);
    else if (choose_tile(plan))
        schedule_tiles(plan, leader, points);
    else
        clt__choose_lanes(plan, leader, 16);
    if (description->form != FORM_TILED)
        share_items(plan, points);
    description->outer_rank = (uint8_t)plan->axes.outer_rank;
    description->row_rank = (uint8_t)plan->axes.row_rank;
}
