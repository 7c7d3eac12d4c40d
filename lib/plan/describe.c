/* Listing a scheduled draft as nodes, and its sizes, strides and scalars as parameters. */
#include <string.h>

#include "base/numbers.h"
#include "plan/plan.h"

/* Leaves room for loops that count past their end by a block of steps. */
#define NARROW_LIMIT (INT32_MAX - (1 << 20))

struct listing {
    struct plan *plan;
    int16_t node_of[MAX_NODES];
    uint32_t words[4 * MAX_NODES];
};

static void set_number(struct plan *plan, int place, int64_t number)
{
    if (plan->description.wide)
        plan->parameters.wide[place] = number;
    else
        plan->parameters.narrow[place] = (int32_t)number;
}

static void add_number(struct plan *plan, int64_t number)
{
    set_number(plan, plan->description.number_count++, number);
}

static bool needs_wide_indices(const struct plan *plan)
{
    int64_t most =
        larger(clt__range_size(plan, group_axes(plan, false)), clt__range_size(plan, group_axes(plan, true)));
    for (int i = 0; i < plan->operand_count; i++) {
        const struct term *term = plan->operands[i];
        most = larger(most, term->memory ? term->memory->size : term->value->size);
        if (plan->draft->has_guards) {
            struct span span = clt__access_span(plan->draft, &term->access);
            most = larger(most, larger(span.last, 0) - smaller(span.first, 0));
        }
    }
    return most > NARROW_LIMIT;
}

static void add_divisor(struct plan *plan, int64_t divisor)
{
    add_number(plan, divisor);
    add_number(plan, (int64_t)multiplier_for(divisor, plan->description.wide ? 64 : 32));
    add_number(plan, log2_up(divisor));
}

static void add_work_numbers(struct plan *plan)
{
    const struct description *description = &plan->description;
    const struct arrangement *axes = &plan->axes;
    struct axis_range lanes = group_axes(plan, description->lanes_on_rows);
    int last = lanes.end - 1;
    int64_t numbers[NUMBER_AXES] = {
        [NUMBER_ITEMS] = plan->items,
        [NUMBER_STEPS] = plan->steps,
        [NUMBER_UNITS] = plan->units,
        [NUMBER_PARTS] = plan->parts,
        [NUMBER_PART] = steps_in_part(plan),
        [NUMBER_LENGTH] = description->flat ? clt__range_size(plan, lanes) : axes->sizes[last],
        [NUMBER_ACROSS] = description->tile ? axes->sizes[last - 1] : 0,
    };
    for (int i = 0; i < NUMBER_AXES; i++)
        add_number(plan, numbers[i]);
    for (int axis = 0; axis < axes->count; axis++) {
        int64_t length = axes->sizes[axis];
        if (description->tile && (axis == last || axis == last - 1))
            length = divide_up(length, description->tile);
        else if (axis == last && !description->flat && description->form != FORM_EPILOGUE)
            length = vectors_in_run(plan, length);
        add_divisor(plan, length);
    }
}

/* A write in place loads through the pointer that it stores through, since no two may alias. */
static int buffer_index(struct plan *plan, struct value *value)
{
    int count = plan->description.buffer_count;
    for (int i = 0; i < count; i++)
        if (plan->buffers[i] == value)
            return i;
    plan->buffers[count] = value;
    return plan->description.buffer_count++;
}

static void add_address(struct plan *plan, const struct term *term, struct node *node)
{
    const struct description *description = &plan->description;
    struct axis_range lanes = group_axes(plan, description->lanes_on_rows), rows = group_axes(plan, true);
    node->layout = (uint8_t)(plan->general ? LAYOUT_UNIFORM : clt__layout_of(plan, term));
    if (description->tile && clt__is_transposed(plan, term, lanes.end - 2))
        node->layout = LAYOUT_STAGED;
    bool contiguous = node->layout == LAYOUT_CONTIGUOUS || node->layout == LAYOUT_ALIGNED;
    if (!description->flat)
        lanes.first = lanes.end - 1;

    /* A general kernel has every stride, but still tells what changes along a row from what does not. */
    int general_end = 0;
    if (plan->general)
        general_end = clt__moves_on(plan->draft, &term->access, ROLE_ROW) ? rows.end : rows.first;
    node->place = description->number_count;
    add_number(plan, term->access.offset);
    for (int axis = 0; axis < plan->axes.count; axis++) {
        int64_t stride = stride_on(plan, term, axis);
        if ((stride || axis < general_end) && !(contiguous && axis >= lanes.first && axis < lanes.end)) {
            node->moves |= (uint64_t)1 << axis;
            add_number(plan, stride);
        }
    }
    node->clamped = is_clamped(plan->draft, term);
    if (!node->clamped)
        return;
    add_number(plan, term->memory->size);
    node->whole = description->gpu && node->layout == LAYOUT_ALIGNED && !description->ragged &&
                  term->memory->size % description->width == 0;
}

static void add_constant(struct listing *listing, struct scalar scalar, struct node *node)
{
    struct description *description = &listing->plan->description;
    if (is_half(scalar.dtype))
        scalar = clt__scalar_convert(scalar, CLT_F32);
    node->place = description->word_count;
    memcpy(&listing->words[description->word_count], scalar.bytes, sizeof scalar.bytes);
    description->word_count += (uint16_t)divide_up(clt__dtypes[scalar.dtype].size, 4);
}

static void add_node(struct listing *listing, int index)
{
    struct plan *plan = listing->plan;
    const struct term *term = &plan->draft->terms[index];
    /* A plain copy is no node, so that `x += y` and `x = x + y` are one program. */
    if (term->op == OP_CAST && plan->draft->terms[term->inputs[0]].value->dtype == term->value->dtype) {
        listing->node_of[index] = listing->node_of[term->inputs[0]];
        return;
    }
    struct node *node = &plan->description.nodes[plan->description.node_count];
    *node = (struct node){.op = (uint8_t)term->op,
                          .dtype = (uint8_t)term->value->dtype,
                          .input_count = (uint8_t)term->input_count,
                          .serial = (uint8_t)term->serial};
    for (int i = 0; i < term->input_count; i++)
        node->inputs[i] = (uint16_t)listing->node_of[term->inputs[i]];
    if (has_address(term))
        add_address(plan, term, node);
    if (term->memory && term->op != NODE_STORE)
        node->buffer = (uint8_t)buffer_index(plan, term->memory);
    if (term->op == OP_CONSTANT)
        add_constant(listing, term->value->recipe->constant, node);
    if (term->op == OP_CUSTOM)
        node->function = term->value->recipe->function;
    plan->description.checks |= has_trait(term->op, TRAIT_CHECKS);
    plan->terms[plan->description.node_count] = term;
    listing->node_of[index] = (int16_t)plan->description.node_count++;
}

/* Depth first, so that the order follows from the structure alone. Returns the term's node. */
static int list_term(struct listing *listing, int root)
{
    int16_t path[MAX_NODES];
    path[0] = (int16_t)root;
    for (int depth = 0; depth >= 0 && listing->node_of[root] < 0;) {
        const struct term *term = &listing->plan->draft->terms[path[depth]];
        int next = 0;
        while (next < term->input_count && listing->node_of[term->inputs[next]] >= 0)
            next++;
        if (next < term->input_count)
            path[++depth] = (int16_t)term->inputs[next];
        else
            add_node(listing, path[depth--]);
    }
    return listing->node_of[root];
}

static void pack_parameters(struct listing *listing)
{
    struct plan *plan = listing->plan;
    struct description *description = &plan->description;
    /* An even count of words, and at least two: the struct then has no padding and no empty array. */
    do
        listing->words[description->word_count++] = 0;
    while (description->word_count % 2);
    size_t word_bytes = description->word_count * sizeof(uint32_t);
    plan->parameter_bytes = parameter_bytes(description);
    memcpy((char *)&plan->parameters + plan->parameter_bytes - word_bytes, listing->words, word_bytes);

    /* A routine's kernel has arguments of its own. Past 4 KB some drivers fail, whatever they report. */
    size_t others = 8 * ((size_t)description->buffer_count + 2) + (plan->draft->product ? 448 : 0);
    description->parameters_in_buffer =
        plan->parameter_bytes + others > (size_t)smaller(4096, plan->draft->target->device.argument_bytes);
}

void clt__plan(struct plan *plan, const struct draft *draft, int largest_group, int epilogue_width)
{
    plan->draft = draft;
    plan->largest_group = largest_group;
    plan->operand_count = 0;
    struct listing listing;
    listing.plan = plan;
    for (int t = 0; t < draft->term_count; t++) {
        listing.node_of[t] = -1;
        if (has_address(&draft->terms[t]))
            plan->operands[plan->operand_count++] = &draft->terms[t];
    }
    clt__schedule(plan, epilogue_width);

    plan->description.wide = needs_wide_indices(plan);
    add_work_numbers(plan);
    for (int i = 0; i < draft->store_count; i++)
        buffer_index(plan, draft->base ? draft->base : draft->terms[draft->stores[i]].value);
    for (int i = 0; i < draft->store_count; i++)
        plan->description.nodes[list_term(&listing, draft->stores[i])].buffer = (uint8_t)i;
    if (plan->pacer)
        plan->description.pacer = (uint16_t)(listing.node_of[plan->pacer - draft->terms] + 1);
    pack_parameters(&listing);
}
