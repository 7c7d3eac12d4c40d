/* Scheduling a kernel that reduces rows. */
#include "plan/schedule.h"

int64_t clt__accumulator_bytes(const struct plan *plan)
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

static int64_t resident_threads(const struct plan *plan)
{
    return (int64_t)plan->draft->target->device.compute_units * parameter(plan, TUNE_GPU_THREADS_PER_UNIT);
}

static bool wants_lanes_on_rows(const struct plan *plan, const struct term *leader)
{
    struct axis_range outer = group_axes(plan, false), rows = group_axes(plan, true);
    int64_t items = clt__range_size(plan, outer), extent = clt__range_size(plan, rows);
    bool on_gpu = plan->description.gpu;
    if (items < (on_gpu ? 2 : smaller(8, extent)))
        return true;
    if (is_shared(plan, leader))
        return items < (on_gpu ? parameter(plan, TUNE_GPU_GROUP) : 16);
    if (!on_gpu && extent < 16)
        return false;
    /* Neighbouring small windows share their lines of the cache, and a team would mostly add up its members.
     */
    if (on_gpu && rows.end - rows.first > 1 && extent <= gpu.small_window &&
        items >= resident_threads(plan) / 4 &&
        magnitude(stride_on(plan, leader, outer.end - 1)) <= gpu.short_axis)
        return false;
    uint64_t along = UINT64_MAX;
    for (int axis = rows.first; axis < rows.end; axis++)
        if ((uint64_t)magnitude(stride_on(plan, leader, axis)) - 1 < along)
            along = (uint64_t)magnitude(stride_on(plan, leader, axis)) - 1;
    return along <= (uint64_t)magnitude(stride_on(plan, leader, outer.end - 1)) - 1;
}

/* The least team with which the items keep the device busy. */
static int64_t filling_team(const struct plan *plan)
{
    return power_of_two_up(divide_up(resident_threads(plan) / 2, plan->items));
}

/* The largest group up to `wanted` that the device can run, with its accumulators in local memory. */
static int64_t fitting_group(const struct plan *plan, int64_t wanted)
{
    const struct description *description = &plan->description;
    int64_t lane_bytes = clt__accumulator_bytes(plan) * (description->lanes_on_rows ? 1 : description->width);
    int64_t group = smaller(wanted, power_of_two_down(plan->largest_group));
    while (group > 1 && group * lane_bytes > plan->draft->target->device.local_memory)
        group /= 2;
    return group;
}

/* The steps of a member that are written out, with all their loads under way at once. */
static int64_t unrolled_steps(const struct plan *plan)
{
    return plan->draft->feeds_back ? gpu.most_kept / plan->description.width
                                   : 2 * parameter(plan, TUNE_GPU_STEPS_PER_MEMBER);
}

/* The steps that a team is sized for. A row that stays in registers may need a step more for its edges. With
 * wide vectors, a fifth for each member then costs less than twice the members. */
static int64_t sizing_steps(const struct plan *plan)
{
    int width = plan->description.width;
    bool stretches = plan->draft->feeds_back && plan->pacer &&
                     width * parameter(plan, TUNE_GPU_STEPS_PER_MEMBER) >= gpu.most_kept &&
                     plan->steps * width <= (int64_t)gpu.largest_team * gpu.most_kept;
    return stretches ? divide_up(4 * plan->steps, 5) : plan->steps;
}

static void choose_team(struct plan *plan)
{
    struct description *description = &plan->description;
    int64_t threads = resident_threads(plan), group = description->group, filling = filling_team(plan), team;
    if (description->lanes_on_rows) {
        team =
            larger(power_of_two_up(divide_up(sizing_steps(plan), parameter(plan, TUNE_GPU_STEPS_PER_MEMBER))),
                   filling);
        bool loops = !plan->draft->feeds_back && plan->steps > group * unrolled_steps(plan);
        /* A larger group is worth it if it lets the row stay in registers. */
        int64_t keeping = power_of_two_up(divide_up(sizing_steps(plan) * description->width, gpu.most_kept));
        if (plan->draft->feeds_back && keeping <= smaller(gpu.largest_team, plan->largest_group))
            group = larger(group, keeping);
        /* With under two waves of long rows, the last wave would leave most of the device idle. And members
         * that loop have fewer loads under way. */
        else if (team > group && plan->items * group > threads / 4 &&
                 (plan->items * group < 2 * threads || loops))
            group *= 2;
    } else {
        team = smaller(filling,
                       larger(1, group >> log2_up(smaller(parameter(plan, TUNE_GPU_COLUMNS), plan->items))));
    }
    group = fitting_group(plan, group);
    description->group = (uint16_t)group;
    description->team = (uint16_t)larger(1, smaller(smaller(team, group), power_of_two_up(plan->steps)));
}

/* Where arithmetic is the limit, one work-item takes all of a short last axis, such as a point's coordinates.
 * What does not change along it is then computed once. */
static void widen_over_short_axis(struct plan *plan, const struct term *leader)
{
    int64_t run = plan->axes.sizes[plan->axes.outer_rank - 1];
    if (run > gpu.short_axis ||
        elements_reached(plan->draft, leader) / plan->steps > plan->items / parameter(plan, TUNE_GPU_COLUMNS))
        return;
    plan->description.width = (uint8_t)power_of_two_up(run);
    plan->description.flat = false;
    clt__count_work(plan);
}

/* The next two serve work that takes about as long as a launch. Idle members cost nothing there, so their
 * teams do not follow the length of the rows, and a row that grows needs few programs. */
static void fix_team(struct plan *plan, int64_t group, int64_t team)
{
    plan->description.group = (uint16_t)group;
    plan->description.team = (uint16_t)team;
    int64_t each = power_of_two_up(divide_up(plan->steps, team));
    plan->description.step_bound = each <= gpu.narrow_steps ? (uint16_t)each : 0;
}

/* With a compute unit for each row, the largest team goes over it soonest, in single elements. */
static bool spread_few_rows(struct plan *plan, const struct term *leader)
{
    const struct draft *draft = plan->draft;
    int64_t group = fitting_group(plan, gpu.largest_team);
    if (!draft->feeds_back || !plan->description.lanes_on_rows || draft->serial_count ||
        clt__role_size(draft, ROLE_OUTER) > draft->target->device.compute_units ||
        clt__role_size(draft, ROLE_ROW) > group * gpu.spread_steps)
        return false;
    clt__choose_lanes(plan, leader, 1);
    fix_team(plan, group, group);
    return true;
}

/* Few columns would have to be split, and joined by a second kernel. If they are short, it is quicker to make
 * enough groups by giving each only the narrowest slice that memory delivers. */
static bool narrow_few_columns(struct plan *plan, const struct term *leader)
{
    const struct draft *draft = plan->draft;
    const struct description *description = &plan->description;
    if (description->lanes_on_rows || draft->serial_count || is_shared(plan, leader))
        return false;
    int64_t vector_bytes = description->width * clt__dtypes[leader->value->dtype].size;
    int64_t columns = power_of_two_up(smaller(plan->items, divide_up(gpu.narrow_bytes, vector_bytes)));
    int64_t group = fitting_group(plan, gpu.narrow_group),
            team = smaller(filling_team(plan), group / columns);
    /* Several passes cannot be split at all. */
    if (team <= group / parameter(plan, TUNE_GPU_COLUMNS) ||
        (plan->steps > team * gpu.narrow_steps && !draft->feeds_back))
        return false;
    fix_team(plan, group, team);
    return true;
}

/* A bound on a member's steps where each takes registers, so that fewer groups run at a time. It is a power
 * of two, which keeps the programs few, until the registers run short. Then it may be 5/8 or 3/4 of that. */
static int64_t kept_steps(const struct plan *plan)
{
    int64_t steps = divide_up(plan->steps, plan->description.team), whole = power_of_two_up(steps);
    int64_t eighths = divide_up(8 * steps, whole);
    return whole * plan->description.width >= gpu.most_kept && eighths <= 6 ? whole * eighths / 8 : whole;
}

static void schedule_gpu_rows(struct plan *plan, const struct term *leader)
{
    struct description *description = &plan->description;
    if (spread_few_rows(plan, leader))
        return;
    clt__choose_lanes(plan, leader, is_shared(plan, leader) ? 1 : 16);
    if (!description->lanes_on_rows && clt__accumulator_bytes(plan) * description->width > 64)
        clt__choose_lanes(plan, leader, (int)power_of_two_down(larger(1, 64 / clt__accumulator_bytes(plan))));
    else if (!description->lanes_on_rows && description->width == 1)
        widen_over_short_axis(plan, leader);
    if (narrow_few_columns(plan, leader))
        return;
    choose_team(plan);

    int64_t each = power_of_two_up(divide_up(sizing_steps(plan), description->team));
    if (each <= unrolled_steps(plan) && !plan->draft->serial_count &&
        (plan->draft->feeds_back || !plan->pacer)) {
        description->step_bound = (uint16_t)(plan->draft->feeds_back ? kept_steps(plan) : each);
    } else if (!plan->draft->feeds_back) {
        /* Down columns each part writes a whole row of results, so take fewer where memory is the limit. */
        bool streams_columns = !description->lanes_on_rows && !is_shared(plan, leader) &&
                               !plan->draft->serial_count && plan->draft->cost <= gpu.light_cost;
        int64_t resident = resident_threads(plan);
        int64_t wanted = streams_columns ? resident / 2 : resident * gpu.waves;
        int64_t threads = larger(1, plan->items * description->team);
        if (threads <= resident / 4)
            plan->parts =
                larger(1, smaller(wanted / threads,
                                  each / (2 * (int64_t)parameter(plan, TUNE_GPU_STEPS_PER_MEMBER))));
    }
}

static void schedule_cpu_rows(struct plan *plan, const struct term *leader, int64_t points)
{
    struct description *description = &plan->description;
    clt__choose_lanes(plan, leader, 16);
    if (plan->draft->feeds_back) {
        int kept = private_length(plan, cpu.kept_steps);
        description->step_bound = plan->steps <= kept ? (uint16_t)kept : 0;
        return;
    }
    /* Going down one column of vectors would touch a new page at every step. */
    if (!description->lanes_on_rows && !is_shared(plan, leader) && plan->items > 1 && plan->steps > 16 &&
        !plan->draft->serial_count)
        description->strip = (uint8_t)private_length(plan, parameter(plan, TUNE_CPU_STRIP));
    int64_t wanted = cpu_work_items(plan, INT64_MAX, points);
    /* Intel's cores read memory fastest in about four runs at once, and AMD's at half speed in so many. */
    int streams = parameter(plan, TUNE_CPU_STREAMS);
    if (description->lanes_on_rows && streams > 1 && plan->items >= streams * wanted &&
        plan->steps >= cpu.streamed_steps && !plan->draft->serial_count &&
        elements_reached(plan->draft, leader) >= cpu.streamed_bytes / clt__dtypes[leader->value->dtype].size)
        description->strip = (uint8_t)streams;
    int64_t units = divide_up(plan->items, larger(1, description->strip));
    if (units < wanted / 4)
        plan->parts = larger(1, smaller(wanted / units, plan->steps / 64));
}

void clt__schedule_rows(struct plan *plan, const struct term *leader, int64_t points)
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
                              clt__accumulator_bytes(plan) *
                              (description->lanes_on_rows ? 1 : description->width);
}
