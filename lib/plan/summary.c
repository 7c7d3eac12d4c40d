/* Kernels and values in words. */
#include <inttypes.h>

#include "plan/plan.h"

#define MOST_NAMES 12

void clt__name_routine(const struct value *value, struct text *text)
{
    const struct routine_call *call = value->recipe->call;
    clt__append(text, "%s", call->routine->name);
    if (call->routine->describe)
        call->routine->describe(call, text);
    else
        clt__append(text, " of %s", clt__shape_text(clt__view_shape(&call->inputs[0])).text);
}

void clt__name_value(const struct value *value, struct text *text)
{
    const struct recipe *recipe = value->recipe;
    const char *name = recipe->op == OP_ROUTINE  ? recipe->call->routine->name
                       : recipe->op == OP_CUSTOM ? recipe->function->name
                                                 : clt__operations[recipe->op].name;
    const struct label *label = &value->label;
    clt_dims shape = {.count = label->call ? label->rank : 1, .at = {value->size}};
    for (int axis = 0; label->call && axis < label->rank; axis++)
        shape.at[axis] = label->shape[axis];
    clt__append(text, "%s %s %s", name, clt__shape_text(shape).text, clt__dtypes[value->dtype].name);
    if (label->call)
        clt__append(text, " from %s", label->call);
}

static const char *form_name(const struct plan *plan)
{
    const struct description *description = &plan->description;
    if (description->form == FORM_EPILOGUE)
        return "epilogue";
    if (description->form != FORM_ROWS)
        return description->tile ? "tiled map" : "map";
    if (plan->draft->feeds_back)
        return "row";
    return description->lanes_on_rows ? "inner reduce" : "outer reduce";
}

static void append_sizes(const struct plan *plan, struct axis_range range, struct text *text)
{
    int written = 0;
    for (int axis = range.first; axis < range.end; axis++)
        if (plan->axes.sizes[axis] > 1 || (axis == range.end - 1 && !written))
            clt__append(text, "%s%" PRId64, written++ ? " x " : "", plan->axes.sizes[axis]);
}

void clt__summarise(const struct plan *plan, struct text *text)
{
    const struct description *description = &plan->description;
    clt__append(text, "%s%s [", description->split ? "split " : "", form_name(plan));
    int names = 0;
    for (int n = 0; n < description->node_count; n++) {
        const struct node *node = &description->nodes[n];
        if (node->op < OPERATION_COUNT && node->input_count && names++ < MOST_NAMES)
            clt__append(text, "%s%s", names > 1 ? " " : "",
                        node->function ? node->function->name : clt__operations[node->op].name);
    }
    if (names > MOST_NAMES)
        clt__append(text, " and %d more", names - MOST_NAMES);
    clt__append(text, "%s] over ", names ? "" : "copy");
    append_sizes(plan, group_axes(plan, false), text);
    if (description->row_rank) {
        clt__append(text, " rows of ");
        append_sizes(plan, group_axes(plan, true), text);
    }
    int stores = plan->draft->store_count;
    clt__append(text, "; reads %d, stores %d; ", description->buffer_count - stores, stores);
    if (plan->general)
        clt__append(text, "general layout");
    else
        clt__append(text, "%s schedule, width %d", description->gpu ? "GPU" : "CPU", description->width);
    if (description->team > 1)
        clt__append(text, ", teams of %d", description->team);
    if (description->split)
        clt__append(text, ", %" PRId64 " parts", plan->parts);
}
