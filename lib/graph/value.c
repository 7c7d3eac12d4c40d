/* Values: making, storing and freeing them. */
#include "graph/value.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

/* A pending value starts as one allocation. */
struct pending {
    struct value value;
    struct recipe recipe;
    max_align_t trailer[];
};

static struct pending *allocate(struct graph *graph, enum operation op, clt_dtype dtype, int64_t size,
                                size_t trailer_bytes, struct error *error)
{
    struct pending *pending = malloc(sizeof *pending + trailer_bytes);
    if (!pending) {
        clt__out_of_host_memory(error);
        return NULL;
    }
    pending->value = (struct value){
        .references = 1, .dtype = dtype, .size = size, .serial = ++graph->serial, .recipe = &pending->recipe};
    pending->recipe.op = op;
    pending->recipe.rank = 0;
    pending->recipe.constant = (struct scalar){0};
    return pending;
}

static int64_t capped_sum(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

void clt__value_estimate(struct value *value)
{
    const struct recipe *recipe = value->recipe;
    int64_t depth = 0, behind = 0, direct = 0, source = 0;
    for (int i = 0; i < recipe->input_count; i++) {
        const struct value *input = recipe->inputs[i].value;
        if (!input)
            continue;
        if (input->buffer) {
            direct = capped_sum(direct, value_bytes(input));
        } else {
            depth = larger(depth, input->depth);
            behind = larger(behind, input->held_bytes);
        }
        int64_t reached = 1;
        for (int axis = 0; axis < recipe->rank; axis++)
            reached *= recipe->inputs[i].strides[axis] ? recipe->shape[axis] : 1;
        source = larger(source, smaller(reached, input->buffer ? input->size : input->source_size));
    }
    bool broadcasts = recipe->input_count > 0 && recipe->op != OP_PATCH && recipe->op != OP_ROUTINE;
    value->depth = (int)depth + (recipe->input_count > 0);
    value->held_bytes = capped_sum(behind, direct);
    value->source_size = broadcasts ? source : value->size;
}

static struct value *as_input(struct value *value)
{
    if (value)
        value_retain(value)->readers++;
    return value;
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

    struct pending *pending =
        allocate(graph, op, dtype, size, (size_t)(rank * (count + 1)) * sizeof(int64_t), error);
    if (!pending)
        return NULL;
    struct recipe *recipe = &pending->recipe;
    int64_t *numbers = (int64_t *)pending->trailer;
    recipe->input_count = count;
    recipe->rank = rank;
    recipe->shape = numbers;
    for (int axis = 0; axis < rank; axis++)
        *numbers++ = sizes[axis];
    for (int i = 0; i < count; i++) {
        recipe->inputs[i] = (struct input){as_input(operands[i].value), operands[i].view.offset, numbers};
        for (int axis = 0; axis < rank; axis++)
            *numbers++ = operands[i].view.axes[innermost[axis]].stride;
    }
    clt__value_estimate(&pending->value);
    return &pending->value;
}

struct value *clt__value_of_routine(struct graph *graph, const struct routine *routine, clt_dtype dtype,
                                    const struct view *output, int count, const struct operand *operands,
                                    const void *parameters, size_t parameter_bytes, struct error *error)
{
    struct pending *pending = allocate(graph, OP_ROUTINE, dtype, clt__view_size(output),
                                       sizeof(struct routine_call) + parameter_bytes, error);
    if (!pending)
        return NULL;
    struct routine_call *call = (struct routine_call *)pending->trailer;
    call->routine = routine;
    call->output = *output;
    if (parameter_bytes)
        memcpy(call->parameters, parameters, parameter_bytes);
    pending->recipe.call = call;
    pending->recipe.input_count = count;
    for (int i = 0; i < count; i++) {
        pending->recipe.inputs[i] = (struct input){.value = as_input(operands[i].value)};
        call->inputs[i] = operands[i].view;
    }
    clt__value_estimate(&pending->value);
    return &pending->value;
}

struct value *clt__value_stored(struct graph *graph, clt_dtype dtype, int64_t size, struct buffer *buffer,
                                struct error *error)
{
    struct pending *pending = buffer ? allocate(graph, OP_CONSTANT, dtype, size, 0, error) : NULL;
    if (!pending) {
        clt__buffer_release(graph->driver, buffer);
        return NULL;
    }
    pending->value.recipe = NULL;
    pending->value.buffer = buffer;
    return &pending->value;
}

struct value *clt__value_copy(struct graph *graph, const struct operand *operand, struct error *error)
{
    return clt__value_new(graph, OP_CAST, operand->value->dtype, clt__view_size(&operand->view), 1, operand,
                          error);
}

/* Drops the recipe, and adds the inputs that lose their last reference to the list `*dead`. */
static void drop_recipe(struct value *value, struct value **dead)
{
    struct recipe *recipe = value->recipe;
    for (int i = 0; recipe && i < recipe->input_count; i++) {
        struct value *input = recipe->inputs[i].value;
        if (!input)
            continue;
        input->readers--;
        if (--input->references == 0) {
            input->link = *dead;
            *dead = input;
        }
    }
    /* A value that was redefined has its recipe in another's allocation. */
    if (recipe && recipe != &((struct pending *)value)->recipe)
        free((char *)recipe - offsetof(struct pending, recipe));
    value->recipe = NULL;
}

static void free_values(struct graph *graph, struct value *dead)
{
    while (dead) {
        struct value *value = dead;
        dead = value->link;
        drop_recipe(value, &dead);
        clt__buffer_release(graph->driver, value->buffer);
        free(value);
    }
}

void clt__value_store(struct graph *graph, struct value *value, struct buffer *buffer)
{
    struct value *dead = NULL;
    value->buffer = buffer;
    drop_recipe(value, &dead);
    free_values(graph, dead);
}

void clt__value_redefine(struct value *value, struct value *pending)
{
    value->recipe = pending->recipe;
    value->depth = 0;
    value->held_bytes = 0;
    value->source_size = value->size;
}

void clt__value_replace_input(struct graph *graph, struct value *value, int input, struct value *other)
{
    struct value *old = value->recipe->inputs[input].value;
    value->recipe->inputs[input].value = other;
    other->readers++;
    old->readers--;
    clt__value_release(graph, old);
}

void clt__value_release(struct graph *graph, struct value *value)
{
    if (!value || --value->references)
        return;
    value->link = NULL;
    free_values(graph, value);
}

void clt__whole_operand(struct value *value, struct operand *operand)
{
    operand->value = value;
    clt__row_major(&operand->view, 1, &value->size);
}

void clt__input_operand(const struct recipe *recipe, int input, struct operand *operand)
{
    operand->value = recipe->inputs[input].value;
    operand->view.rank = recipe->rank;
    operand->view.offset = recipe->inputs[input].offset;
    for (int axis = 0; axis < recipe->rank; axis++)
        operand->view.axes[axis] = (struct axis){recipe->shape[axis], recipe->inputs[input].strides[axis]};
}
