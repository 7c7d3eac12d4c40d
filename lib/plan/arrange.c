/* The order of a kernel's axes, and how each operand lies along them. */
#include "base/numbers.h"
#include "plan/plan.h"

static bool has_arg_row_reduction(const struct draft *draft)
{
    for (int t = 0; t < draft->term_count; t++)
        if (is_arg_reduction((enum operation)draft->terms[t].op) && !draft->terms[t].serial)
            return true;
    return false;
}

/* Axes that the leader does not move along go outermost. */
static uint64_t sort_key(const struct term *leader, int axis)
{
    return (uint64_t)magnitude(leader->access.strides[axis]) - 1;
}

static bool walks_as_one(const struct plan *plan, int outer, int inner)
{
    for (int i = 0; i < plan->operand_count; i++) {
        const int64_t *strides = plan->operands[i]->access.strides;
        if (strides[outer] != strides[inner] * plan->draft->sizes[inner])
            return false;
    }
    return true;
}

/* Returns how many axes it adds. */
static int add_group(struct plan *plan, enum role role, const struct term *leader)
{
    const struct draft *draft = plan->draft;
    int order[MAX_AXES], count = 0;
    for (int axis = 0; axis < draft->axis_count; axis++) {
        if (draft->roles[axis] != role)
            continue;
        int at = count++;
        for (; leader && at > 0 && sort_key(leader, order[at - 1]) < sort_key(leader, axis); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }

    struct arrangement *axes = &plan->axes;
    int before = axes->count;
    for (int i = 0; i < count; i++) {
        if (i == 0 || role == ROLE_SERIAL || !walks_as_one(plan, order[i - 1], order[i]))
            axes->sizes[axes->count++] = 1;
        axes->source[axes->count - 1] = order[i];
        axes->sizes[axes->count - 1] *= draft->sizes[order[i]];
    }
    return axes->count - before;
}

void clt__arrange(struct plan *plan, const struct term *leader)
{
    const struct draft *draft = plan->draft;
    struct arrangement *axes = &plan->axes;
    axes->count = 0;
    axes->outer_rank = add_group(plan, ROLE_OUTER, leader);
    axes->row_rank =
        draft->has_rows ? add_group(plan, ROLE_ROW, has_arg_row_reduction(draft) ? NULL : leader) : 0;
    if (draft->serial_count)
        add_group(plan, ROLE_SERIAL, NULL);
}

static void insert_axis(struct arrangement *axes, int at)
{
    for (int axis = axes->count++; axis > at; axis--) {
        axes->source[axis] = axes->source[axis - 1];
        axes->sizes[axis] = axes->sizes[axis - 1];
    }
    axes->source[at] = NO_AXIS;
    axes->sizes[at] = 1;
}

void clt__pad_axes(struct plan *plan, int outer_rank, int row_rank)
{
    struct arrangement *axes = &plan->axes;
    for (; axes->outer_rank < outer_rank; axes->outer_rank++)
        insert_axis(axes, 0);
    for (; axes->row_rank < row_rank; axes->row_rank++)
        insert_axis(axes, axes->outer_rank);
}

void clt__pair_with_last(struct plan *plan, int axis)
{
    struct arrangement *axes = &plan->axes;
    int source = axes->source[axis];
    int64_t size = axes->sizes[axis];
    for (; axis < axes->outer_rank - 2; axis++) {
        axes->source[axis] = axes->source[axis + 1];
        axes->sizes[axis] = axes->sizes[axis + 1];
    }
    axes->source[axis] = source;
    axes->sizes[axis] = size;
}

int64_t clt__range_size(const struct plan *plan, struct axis_range range)
{
    int64_t size = 1;
    for (int axis = range.first; axis < range.end; axis++)
        size *= plan->axes.sizes[axis];
    return size;
}

/* NULL for one that is still to be made. */
static const struct buffer *buffer_of(const struct plan *plan, const struct term *term)
{
    return term->op == NODE_STORE && plan->draft->base ? plan->draft->base->buffer : term->memory->buffer;
}

static bool starts_aligned(const struct plan *plan, const struct term *term, struct axis_range lanes)
{
    int width = plan->description.width;
    const struct term *pacer = plan->pacer;
    int64_t bits = term->access.offset - (pacer ? pacer->access.offset : 0);
    for (int axis = 0; axis < plan->axes.count; axis++)
        if (axis < lanes.first || axis >= lanes.end)
            bits |= stride_on(plan, term, axis) - (pacer ? stride_on(plan, pacer, axis) : 0);
    return (bits & (width - 1)) == 0 &&
           (!term->memory || buffer_alignment(buffer_of(plan, term)) >=
                                 (int64_t)width * clt__dtypes[term->memory->dtype].size);
}

enum layout clt__layout_of(const struct plan *plan, const struct term *term)
{
    const struct description *description = &plan->description;
    struct axis_range lanes = group_axes(plan, description->lanes_on_rows);
    if (!description->flat)
        lanes.first = lanes.end - 1;
    bool uniform = true, dense = true;
    int64_t run = 1;
    for (int axis = lanes.end - 1; axis >= lanes.first; axis--) {
        uniform &= stride_on(plan, term, axis) == 0;
        dense &= stride_on(plan, term, axis) == run;
        run *= plan->axes.sizes[axis];
    }
    if (!dense)
        return uniform ? LAYOUT_UNIFORM : LAYOUT_STRIDED;
    bool plain =
        term->op == NODE_LOAD || (term->op == NODE_STORE && term->input_count == 1) ||
        (has_trait(term->op, TRAIT_GUARDS) && description->width > 1 && description->form != FORM_EPILOGUE);
    return description->gpu && plain && starts_aligned(plan, term, lanes) ? LAYOUT_ALIGNED
                                                                          : LAYOUT_CONTIGUOUS;
}

bool clt__is_transposed(const struct plan *plan, const struct term *term, int axis)
{
    return term->op == NODE_LOAD && magnitude(stride_on(plan, term, axis)) == 1 &&
           magnitude(stride_on(plan, term, plan->axes.outer_rank - 1)) > 1 &&
           !clt__moves_on(plan->draft, &term->access, ROLE_SERIAL) && !is_clamped(plan->draft, term);
}
