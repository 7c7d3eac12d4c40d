/* Choosing a kernel's form, vector width and division of work from its structure and the device. */
#include <string.h>

#include "base/numbers.h"
#include "plan/plan.h"

/* Up to this many points, compiling a tuned kernel would cost more than it ever saves. */
#define SMALL_KERNEL 2048

static const struct {
    int group, largest_team;
    int vector_bytes;
    int steps_per_member; /* what an inner reduction aims at */
    int most_kept;        /* elements of a row that a work-item keeps in registers */
    int columns;          /* neighbouring items in a group of an outer reduction */
    int threads_per_unit; /* that keep a compute unit busy */
    int waves;            /* of groups that a split reduction aims at */
    int tile, tile_bytes;
    int serial_bound;
    int short_axis;
    int paced_run; /* in vectors: the least that is worth a short head and tail */
} gpu = {
    .group = 256,
    .largest_team = 1024,
    .vector_bytes = 16,
    .steps_per_member = 4,
    .most_kept = 32,
    .columns = 32,
    .threads_per_unit = 2048,
    .waves = 2,
    .tile = 64,
    .tile_bytes = 40 << 10,
    .serial_bound = 64,
    .short_axis = 4,
    .paced_run = 32,
};

static const struct {
    int vector_bytes;
    int items_per_unit; /* work-items, so that cores which start late still share the work */
    int least_work;     /* elements that are worth a work-item */
    int kept_steps;
    int strip;
    int shortest_run; /* in vectors; below it, a ragged run is mostly its tail */
    int tile, tile_bytes;
    int serial_bound;
} cpu = {
    .vector_bytes = 64,
    .items_per_unit = 16,
    .least_work = 16384,
    .kept_steps = 1024,
    .strip = 64,
    .shortest_run = 4,
    .tile = 64,
    .tile_bytes = 128 << 10,
    .serial_bound = 256,
};

#define SHORTEST_TILE_SIDE 16

static int64_t elements_reached(const struct draft *draft, const struct term *term)
{
    int64_t count = 1;
    for (int axis = 0; axis < draft->axis_count; axis++)
        if (term->access.strides[axis])
            count *= draft->sizes[axis];
    return count;
}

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

/* Counts the items and steps, once the lanes are settled. */
static void count_work(struct plan *plan)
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

static int cpu_width(const struct draft *draft)
{
    for (int t = 0; t < draft->term_count; t++)
        if (computed_size(draft->terms[t].value->dtype) > 4 &&
            has_kind(draft->terms[t].value->dtype, KIND_INEXACT))
            return cpu.vector_bytes / 8;
    return cpu.vector_bytes / 4;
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
    int64_t width = smaller(gpu.vector_bytes / least, (most > 4 ? 2 : 1) * gpu.vector_bytes / most);
    return (int)(draft->serial_count || draft->cost > 64 ? smaller(width, 4) : width);
}

/* Tries a short vector at the head of each run, after which the leader is aligned. */
static bool takes_pacer(struct plan *plan, const struct term *leader)
{
    struct description *description = &plan->description;
    if (description->form == FORM_TILED || (description->form == FORM_ROWS && !description->lanes_on_rows) ||
        clt__moves_on(plan->draft, &leader->access, ROLE_SERIAL))
        return false;
    description->flat = false;
    plan->pacer = leader;
    if (clt__layout_of(plan, leader) != LAYOUT_ALIGNED)
        plan->pacer = NULL;
    return plan->pacer;
}

static void choose_lanes(struct plan *plan, const struct term *leader, int widest)
{
    struct description *description = &plan->description;
    struct axis_range lanes = group_axes(plan, description->lanes_on_rows);
    int64_t run = plan->axes.sizes[lanes.end - 1];
    bool several = lanes.end - lanes.first > 1;
    if (!description->gpu) {
        int width = clt__range_size(plan, lanes) > 1 ? cpu_width(plan->draft) : 1;
        description->width = (uint8_t)width;
        description->flat = several && run % width != 0 && run < (int64_t)cpu.shortest_run * width;
    } else {
        for (int width = (int)smaller(widest, gpu_width(plan, leader)); width >= 1; width /= 2) {
            description->width = (uint8_t)width;
            description->flat = several && run % width != 0;
            if (clt__layout_of(plan, leader) == LAYOUT_ALIGNED ||
                (run >= (int64_t)gpu.paced_run * width && takes_pacer(plan, leader)))
                break;
        }
    }
    count_work(plan);
}

/* Shares `units` of work among few work-items. */
static int64_t cpu_work_items(const struct plan *plan, int64_t units, int64_t elements)
{
    int64_t most = (int64_t)plan->draft->target->device.compute_units * cpu.items_per_unit;
    return smaller(smaller(units, most), divide_up(elements, cpu.least_work));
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
        int64_t tile = smaller(description->gpu ? gpu.tile : cpu.tile, power_of_two_up(side));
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
    choose_lanes(plan, leader, 16);
    if (description->flat && description->gpu)
        description->width = 1;
    description->flat = false;
    count_work(plan);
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
        plan->groups = cpu_work_items(plan, plan->units * plan->parts, points);
        plan->finish_groups =
            cpu_work_items(plan, plan->items, plan->items * plan->parts * description->width);
    }
}

/* The bytes that one lane of the row reductions' accumulators takes. */
static int64_t accumulator_bytes(const struct plan *plan)
{
    int64_t bytes = 0;
    for (int t = 0; t < plan->draft->term_count; t++) {
        const struct term *term = &plan->draft->terms[t];
        if (is_reduction((enum operation)term->op) && !term->serial)
            bytes += computed_size(plan->draft->terms[term->inputs[0]].value->dtype) +
                     (is_arg_reduction((enum operation)term->op) ? (int)sizeof(int64_t) : 0);
    }
    return bytes;
}

/* Whether the leader is the same for all items or steps, so that it comes from the cache, not from memory. */
static bool is_shared(const struct plan *plan, const struct term *leader)
{
    const struct draft *draft = plan->draft;
    return !clt__moves_on(draft, &leader->access, ROLE_ROW) ||
           (!clt__moves_on(draft, &leader->access, ROLE_OUTER) && clt__role_size(draft, ROLE_OUTER) > 1);
}

static bool wants_lanes_on_rows(const struct plan *plan, const struct term *leader)
{
    struct axis_range outer = group_axes(plan, false), rows = group_axes(plan, true);
    int64_t items = clt__range_size(plan, outer), extent = clt__range_size(plan, rows);
    bool on_gpu = plan->description.gpu;
    if (items < (on_gpu ? 2 : smaller(8, extent)))
        return true;
    if (is_shared(plan, leader))
        return items < (on_gpu ? gpu.group : 16);
    if (!on_gpu && extent < 16)
        return false;
    uint64_t along = UINT64_MAX;
    for (int axis = rows.first; axis < rows.end; axis++)
        if ((uint64_t)magnitude(stride_on(plan, leader, axis)) - 1 < along)
            along = (uint64_t)magnitude(stride_on(plan, leader, axis)) - 1;
    return along <= (uint64_t)magnitude(stride_on(plan, leader, outer.end - 1)) - 1;
}

static void choose_team(struct plan *plan)
{
    struct description *description = &plan->description;
    int64_t threads = (int64_t)plan->draft->target->device.compute_units * gpu.threads_per_unit;
    int64_t group = description->group, filling = power_of_two_up(divide_up(threads / 2, plan->items)), team;
    if (description->lanes_on_rows) {
        team = larger(power_of_two_up(divide_up(plan->steps, gpu.steps_per_member)), filling);
        /* A larger group is worth it if it lets the row stay in registers. */
        int64_t keeping = power_of_two_up(divide_up(plan->steps * description->width, gpu.most_kept));
        if (plan->draft->feeds_back && keeping <= smaller(gpu.largest_team, plan->largest_group))
            group = larger(group, keeping);
        /* With under two waves of long rows, the last wave would leave most of the device idle. */
        else if (team > group && plan->items * group > threads / 4 && plan->items * group < 2 * threads)
            group = smaller(2 * group, plan->largest_group);
    } else {
        team = smaller(filling, group / smaller(group, smaller(gpu.columns, power_of_two_up(plan->items))));
    }
    int64_t lane_bytes = accumulator_bytes(plan) * (description->lanes_on_rows ? 1 : description->width);
    while (group > 1 && group * lane_bytes > plan->draft->target->device.local_memory)
        group /= 2;
    description->group = (uint16_t)group;
    description->team = (uint16_t)smaller(smaller(team, group), power_of_two_up(plan->steps));
}

/* Where arithmetic is the limit, one work-item takes all of a short last axis, such as a point's coordinates.
 * What does not change along it is then computed once. */
static void widen_over_short_axis(struct plan *plan, const struct term *leader)
{
    int64_t run = plan->axes.sizes[plan->axes.outer_rank - 1];
    if (run > gpu.short_axis ||
        elements_reached(plan->draft, leader) / plan->steps > plan->items / gpu.columns)
        return;
    plan->description.width = (uint8_t)power_of_two_up(run);
    plan->description.flat = false;
    count_work(plan);
}

static void schedule_gpu_rows(struct plan *plan, const struct term *leader)
{
    struct description *description = &plan->description;
    choose_lanes(plan, leader, is_shared(plan, leader) ? 1 : 16);
    if (!description->lanes_on_rows && accumulator_bytes(plan) * description->width > 64)
        choose_lanes(plan, leader, (int)power_of_two_down(larger(1, 64 / accumulator_bytes(plan))));
    else if (!description->lanes_on_rows && description->width == 1)
        widen_over_short_axis(plan, leader);
    choose_team(plan);

    int64_t each = power_of_two_up(divide_up(plan->steps, description->team));
    int64_t kept = plan->draft->feeds_back ? gpu.most_kept / description->width : 2 * gpu.steps_per_member;
    if (each <= kept && !plan->draft->serial_count && (plan->draft->feeds_back || !plan->pacer)) {
        description->step_bound = (uint16_t)each;
    } else if (!plan->draft->feeds_back) {
        int64_t wanted =
            (int64_t)plan->draft->target->device.compute_units * gpu.threads_per_unit * gpu.waves;
        int64_t threads = divide_up(plan->items * description->team, description->group) * description->group;
        if (threads <= wanted / (4 * (int64_t)gpu.waves))
            plan->parts = larger(1, smaller(wanted / threads, each / (2 * (int64_t)gpu.steps_per_member)));
    }
}

static void schedule_cpu_rows(struct plan *plan, const struct term *leader, int64_t points)
{
    struct description *description = &plan->description;
    choose_lanes(plan, leader, 16);
    if (plan->draft->feeds_back) {
        description->step_bound = plan->steps <= cpu.kept_steps ? (uint16_t)cpu.kept_steps : 0;
        return;
    }
    /* Going down one column of vectors would touch a new page at every step. */
    if (!description->lanes_on_rows && !is_shared(plan, leader) && plan->items > 1 && plan->steps > 16 &&
        !plan->draft->serial_count)
        description->strip = (uint8_t)cpu.strip;
    int64_t units = divide_up(plan->items, larger(1, description->strip));
    int64_t wanted = cpu_work_items(plan, INT64_MAX, points);
    if (units < wanted / 4)
        plan->parts = larger(1, smaller(wanted / units, plan->steps / 64));
}

static void schedule_rows(struct plan *plan, const struct term *leader, int64_t points)
{
    struct description *description = &plan->description;
    description->lanes_on_rows = wants_lanes_on_rows(plan, leader);
    if (description->gpu)
        schedule_gpu_rows(plan, leader);
    else
        schedule_cpu_rows(plan, leader, points);
    description->split = plan->parts > 1;
    if (description->split)
        plan->partial_bytes = divide_up(plan->items * plan->parts, PARTIALS_ALIGNMENT) * PARTIALS_ALIGNMENT *
                              accumulator_bytes(plan) * (description->lanes_on_rows ? 1 : description->width);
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
               description->group * accumulator_bytes(plan) > plan->draft->target->device.local_memory)
            description->group /= 2;
        description->team = rows ? description->group : 1;
    }
    count_work(plan);
}

static void bound_serial_loops(struct plan *plan)
{
    struct description *description = &plan->description;
    for (int loop = 0; loop < description->serial_count; loop++) {
        int64_t length = plan->axes.sizes[plan->axes.count - description->serial_count + loop];
        int64_t bound = power_of_two_up(length);
        if (bound <= (description->gpu ? gpu.serial_bound : cpu.serial_bound)) {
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
    description->group = (uint16_t)(description->gpu ? smaller(gpu.group, plan->largest_group) : 1);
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
        schedule_rows(plan, leader, points);
    else if (choose_tile(plan))
        schedule_tiles(plan, leader, points);
    else
        choose_lanes(plan, leader, 16);
    if (description->form != FORM_TILED)
        share_items(plan, points);
    description->outer_rank = (uint8_t)plan->axes.outer_rank;
    description->row_rank = (uint8_t)plan->axes.row_rank;
}
