/* Making values, and reading their recipes. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "graph/value.h"

/* A value starts as one allocation. The trailer has the inputs, and then the shape and strides, or the call.
 */
struct pending {
    struct value value;
    struct recipe recipe;
    max_align_t trailer[];
};

static size_t input_bytes(int count)
{
    return (size_t)divide_up(count * (int64_t)sizeof(struct input), sizeof(max_align_t)) *
           sizeof(max_align_t);
}

static void *after_inputs(const struct recipe *recipe)
{
    return (char *)recipe->inputs + input_bytes(recipe->input_count);
}

static struct pending *allocate(size_t trailer_bytes, struct error *error)
{
    struct pending *pending = malloc(sizeof *pending + trailer_bytes);
    if (!pending)
        clt__out_of_host_memory(error);
    return pending;
}

/* With room for `count` inputs, and `extra_bytes` after them. */
static struct value *start(struct graph *graph, enum operation op, clt_dtype dtype, int64_t size, int count,
                           size_t extra_bytes, struct error *error)
{
    size_t trailer_bytes = input_bytes(count) + extra_bytes;
    struct pending *pending = allocate(trailer_bytes, error);
    if (!pending)
        return NULL;
    pending->value = (struct value){.references = 1,
                                    .dtype = dtype,
                                    .size = size,
                                    .serial = graph->serial += 2,
                                    .recipe = &pending->recipe};
    pending->recipe = (struct recipe){
        .op = op, .input_count = count, .trailer_bytes = trailer_bytes, .inputs = (void *)pending->trailer};
    return &pending->value;
}

void clt__free_recipe(struct value *value)
{
    if (value->recipe && value->recipe != &((struct pending *)value)->recipe)
        free((char *)value->recipe - offsetof(struct pending, recipe));
    value->recipe = NULL;
}

void clt__value_estimate(struct value *value)
{
    const struct recipe *recipe = value->recipe;
    int64_t depth = 0, links = FAR, size = 0, bytes = 0;
    value->needed_bytes = value_is(value, TRAIT_OWN_KERNEL) ? value_bytes(value) : 0;
    value->largest_size = value->size;
    for (int i = 0; i < recipe->input_count; i++) {
        const struct value *input = recipe->inputs[i].value;
        if (!input)
            continue;
        bool is_gathered = value_is(value, TRAIT_GATHERS) && i == 0;
        int64_t reached = 1;
        for (int axis = 0; axis < recipe->rank; axis++)
            reached *= is_gathered || recipe->inputs[i].strides[axis] ? recipe->shape[axis] : 1;
        reached = smaller(reached, input->size);
        int64_t reached_bytes = reached * clt__dtypes[input->dtype].size;
        if (!input->buffer) {
            bool is_loaded = recipe->op == OP_ROUTINE || is_gathered;
            int64_t needed = larger(input->needed_bytes, is_loaded ? value_bytes(input) : 0);
            value->needed_bytes = larger(value->needed_bytes, needed);
            value->largest_size = larger(value->largest_size, input->largest_size);
            depth = larger(depth, input->depth);
            links = smaller(links, input->links + 1);
            reached = smaller(reached, input->source_size);
            reached_bytes = smaller(reached_bytes, input->source_bytes);
        }
        size = larger(size, reached);
        bytes = larger(bytes, reached_bytes);
    }
    bool broadcasts = recipe->input_count > 0 && !value_is(value, TRAIT_OWN_KERNEL | TRAIT_GUARDS);
    value->depth = (int)depth + (recipe->input_count > 0);
    value->links = value_is(value, TRAIT_ELEMENTWISE) ? (int)links : FAR;
    if (value_is(value, TRAIT_REDUCES) || recipe->op == OP_ROUTINE)
        value->links = 0;
    value->source_size = broadcasts ? size : value->size;
    value->source_bytes = broadcasts ? bytes : value_bytes(value);
}

static bool continues_previous(int count, const struct operand *operands, int axis, int previous)
{
    for (int i = 0; i < count; i++) {
        const struct axis *axes = operands[i].view.axes;
        if (axes[previous].stride != axes[axis].stride * axes[axis].size)
            return false;
    }
    return true;
}

struct value *clt__value_new(struct graph *graph, enum operation op, clt_dtype dtype, int64_t size, int count,
                             const struct operand *operands, struct error *error)
{
    int64_t sizes[CLT_MAX_RANK];
    int innermost[CLT_MAX_RANK], rank = 0;
    for (int axis = 0; count && axis < operands[0].view.rank; axis++) {
        int64_t length = operands[0].view.axes[axis].size;
        if (length == 1)
            continue;
        if (rank && continues_previous(count, operands, axis, innermost[rank - 1]))
            sizes[rank - 1] *= length;
        else
            sizes[rank++] = length;
        innermost[rank - 1] = axis;
    }

    struct value *value =
        start(graph, op, dtype, size, count, (size_t)(rank * (count + 1)) * sizeof(int64_t), error);
    if (!value)
        return NULL;
    struct recipe *recipe = value->recipe;
    int64_t *numbers = after_inputs(recipe);
    recipe->rank = rank;
    recipe->shape = numbers;
    for (int axis = 0; axis < rank; axis++)
        *numbers++ = sizes[axis];
    for (int i = 0; i < count; i++) {
        struct input *input = &recipe->inputs[i];
        clt__link_input(input, value, operands[i].value);
        input->offset = operands[i].view.offset;
        input->strides = numbers;
        for (int axis = 0; axis < rank; axis++)
            *numbers++ = operands[i].view.axes[innermost[axis]].stride;
    }
    clt__value_estimate(value);
    return value;
}

struct value *clt__value_of_routine(struct graph *graph, const struct routine *routine, clt_dtype dtype,
                                    const struct view *output, int count, const struct operand *operands,
                                    const void *parameters, size_t parameter_bytes, struct error *error)
{
    struct value *value = start(graph, OP_ROUTINE, dtype, clt__view_size(output), count,
                                sizeof(struct routine_call) + parameter_bytes, error);
    if (!value)
        return NULL;
    struct routine_call *call = value->recipe->call = after_inputs(value->recipe);
    call->routine = routine;
    call->output_count = 1;
    call->output = *output;
    if (parameter_bytes)
        memcpy(call->parameters, parameters, parameter_bytes);
    for (int i = 0; i < count; i++) {
        clt__link_input(&value->recipe->inputs[i], value, operands[i].value);
        value->recipe->inputs[i].offset = 0;
        value->recipe->inputs[i].strides = NULL;
        call->inputs[i] = operands[i].view;
    }
    clt__value_estimate(value);
    return value;
}

struct value *clt__value_sibling(struct graph *graph, struct value *leader, struct sibling sibling,
                                 struct error *error)
{
    struct operand whole;
    clt__whole_operand(leader, &whole);
    struct value *value = clt__value_new(graph, OP_SIBLING, sibling.dtype, sibling.size, 1, &whole, error);
    if (value) {
        struct routine_call *call = leader->recipe->call;
        value->recipe->place = call->output_count++;
        call->siblings[value->recipe->place - 1] = sibling;
    }
    return value;
}

struct value *clt__value_stored(struct graph *graph, clt_dtype dtype, int64_t size, struct buffer *buffer,
                                struct error *error)
{
    struct value *value = buffer ? start(graph, OP_CONSTANT, dtype, size, 0, 0, error) : NULL;
    if (!value) {
        clt__buffer_release(graph->driver, buffer);
        return NULL;
    }
    value->recipe = NULL;
    value->buffer = buffer;
    return value;
}

struct value *clt__value_copy(struct graph *graph, const struct operand *operand, struct error *error)
{
    return clt__value_new(graph, OP_CAST, operand->value->dtype, clt__view_size(&operand->view), 1, operand,
                          error);
}

struct value *clt__value_clone(const struct value *value, struct error *error)
{
    const struct recipe *recipe = value->recipe;
    struct pending *pending = allocate(recipe ? recipe->trailer_bytes : 0, error);
    if (!pending)
        return NULL;
    struct value *clone = &pending->value;
    *clone = *value;
    clone->references = 1;
    clone->readers = 0;
    clone->uses = NULL;
    clone->original = clone->next_alias = NULL;
    clone->prev = clone->next = NULL;
    if (!recipe) {
        clone->buffer->references++;
        return clone;
    }
    struct recipe *copy = clone->recipe = &pending->recipe;
    *copy = *recipe;
    copy->inputs = memcpy(pending->trailer, recipe->inputs, recipe->trailer_bytes);
    if (recipe->op == OP_ROUTINE)
        copy->call = after_inputs(copy);
    else
        copy->shape = after_inputs(copy);
    for (int i = 0; i < recipe->input_count; i++) {
        const struct value *input = recipe->inputs[i].value;
        clt__link_input(&copy->inputs[i], clone, input ? input->link : NULL);
        if (copy->shape)
            copy->inputs[i].strides = copy->shape + (i + 1) * (ptrdiff_t)recipe->rank;
    }
    return clone;
}

int64_t clt__region_size(const struct value *patch)
{
    int64_t size = 1;
    for (int axis = 0; axis < patch->recipe->rank; axis++)
        size *= patch->recipe->shape[axis];
    return size;
}

void clt__whole_operand(struct value *value, struct operand *operand)
{
    operand->value = value;
    clt__row_major(&operand->view, 1, &value->size);
}

void clt__input_operand(const struct input *input, struct operand *operand)
{
    const struct recipe *recipe = input->reader->recipe;
    operand->value = input->value;
    if (recipe->op == OP_ROUTINE) {
        operand->view = recipe->call->inputs[input - recipe->inputs];
        return;
    }
    operand->view.rank = recipe->rank;
    operand->view.offset = input->offset;
    for (int axis = 0; axis < recipe->rank; axis++)
        operand->view.axes[axis] = (struct axis){recipe->shape[axis], input->strides[axis]};
}
