/* From a kernel's nodes to the instructions of its stages. */
#include <string.h>

#include "plan/stage.h"

#define GPU_GROUP 64

int clt__generic_group(const struct target *target)
{
    return target->gpu_schedule ? (int)power_of_two_down(smaller(GPU_GROUP, target->device.largest_group))
                                : 1;
}

static const struct node *node_at(const struct stage *stage, int n)
{
    return &stage->plan->description.nodes[n];
}

static int add(struct stage *stage, struct instruction instruction)
{
    stage->instructions[stage->count] = instruction;
    return stage->count++;
}

/* An operation that does not exist has no programs, and fails its stage. */
static int add_operation(struct stage *stage, struct typed_operation operation, const int *inputs)
{
    const struct operation_info *info = &clt__operations[operation.op];
    struct instruction instruction = {.opcode = opcode_of(operation),
                                      .programs = clt__programs_with(operation),
                                      .dtype = clt__result_dtype(operation),
                                      .cost = info->cost,
                                      .inputs = {NONE, NONE, NONE}};
    memcpy(instruction.inputs, inputs, (size_t)info->arity * sizeof *inputs);
    return add(stage, instruction);
}

static int add_cast(struct stage *stage, int value, clt_dtype dtype)
{
    clt_dtype from = stage->instructions[value].dtype;
    return from == dtype ? value
                         : add_operation(stage, (struct typed_operation){OP_CAST, dtype, from}, &value);
}

static int add_move(struct stage *stage, enum move move, struct array array, int value, int offsets)
{
    return add(stage, (struct instruction){.opcode = (int)move,
                                           .programs = ALL_PROGRAMS,
                                           .dtype = array.dtype,
                                           .inputs = {value, offsets, NONE},
                                           .array = array});
}

/* The node in the type that kernels compute it in. */
static int computed(struct stage *stage, int n)
{
    if (stage->widened[n] == NONE)
        stage->widened[n] = add_cast(stage, stage->values[n], clt__dtypes[node_at(stage, n)->dtype].computed);
    return stage->widened[n];
}

static struct array array_of(const struct stage *stage, int n)
{
    const struct term *term = stage->plan->terms[n];
    const struct node *node = node_at(stage, n);
    if (!term->memory)
        return (struct array){SCRATCH_BUFFER, CLT_I64, term->access.offset, .term = term};
    return (struct array){node->buffer, (clt_dtype)node->dtype, term->access.offset, term->memory->size - 1,
                          .term = term};
}

/* Any byte but 0 is true, in memory that a caller has filled. */
static int add_load(struct stage *stage, enum move move, struct array array, int offsets)
{
    clt_dtype dtype = array.dtype;
    array.dtype = dtype == CLT_BOOL ? CLT_U8 : dtype;
    return add_cast(stage, add_move(stage, move, array, NONE, offsets), dtype);
}

/* Both sides have been computed, as they may be on any elements. */
static int add_guard(struct stage *stage, int n)
{
    const struct node *node = node_at(stage, n);
    clt_dtype dtype = clt__dtypes[node->dtype].computed;
    int position = add_move(stage, MOVE_IOTA, array_of(stage, n), NONE, NONE);
    int inputs[] = {add_operation(stage, (struct typed_operation){OP_SIGNBIT, CLT_I64, CLT_I64}, &position),
                    computed(stage, node->inputs[0]), computed(stage, node->inputs[1])};
    return add_operation(stage, (struct typed_operation){OP_WHERE, dtype, dtype}, inputs);
}

static int add_function(struct stage *stage, const struct node *node)
{
    enum type_rule rule = clt__operations[node->op].rule;
    int dtype = rule == RULE_BOOL || rule == RULE_REAL ? node_at(stage, node->inputs[0])->dtype : node->dtype;
    bool widens = node->op != OP_NEXTAFTER;
    dtype = widens ? (int)clt__dtypes[dtype].computed : dtype;
    int inputs[3] = {NONE, NONE, NONE};
    for (int i = 0; i < node->input_count; i++)
        inputs[i] = widens ? computed(stage, node->inputs[i]) : stage->values[node->inputs[i]];
    return add_operation(
        stage, (struct typed_operation){(enum operation)node->op, (clt_dtype)dtype, (clt_dtype)dtype},
        inputs);
}

static int64_t size_of_product(const struct draft *draft)
{
    return draft->product ? draft->product->size : 0;
}

/* The instruction that gives the node, or a wider type's value that rounds to it. */
static int add_node(struct stage *stage, int n)
{
    const struct plan *plan = stage->plan;
    const struct node *node = node_at(stage, n);
    clt_dtype dtype = (clt_dtype)node->dtype;
    if (is_reduction((enum operation)node->op))
        return add_move(stage, MOVE_LOAD, stage->results[n], NONE, NONE);
    switch (node->op) {
    case OP_CONSTANT:
        return add(stage, (struct instruction){.opcode = FILL,
                                               .programs = ALL_PROGRAMS,
                                               .dtype = dtype,
                                               .inputs = {NONE, NONE, NONE},
                                               .constant = &plan->terms[n]->value->recipe->constant});
    case OP_IOTA:
        return add_move(stage, MOVE_IOTA, array_of(stage, n), NONE, NONE);
    case OP_CAST:
        return computed(stage, node->inputs[0]);
    case OP_GUARD:
        return add_guard(stage, n);
    case OP_ROUTINE:
        return add_move(stage, MOVE_LOAD,
                        (struct array){PRODUCT_BUFFER, dtype, 0, size_of_product(plan->draft) - 1,
                                       .axes = axis_set(group_axes(plan, false))},
                        NONE, NONE);
    case OP_GATHER:
        return add_load(stage, MOVE_GATHER, array_of(stage, n), stage->values[node->inputs[0]]);
    case NODE_LOAD:
        return add_load(stage, MOVE_LOAD, array_of(stage, n), NONE);
    default:
        return add_function(stage, node);
    }
}

static void add_store(struct stage *stage, int n)
{
    const struct node *node = node_at(stage, n);
    bool scatters = node->input_count > 1;
    add_move(stage, scatters ? MOVE_SCATTER : MOVE_STORE, array_of(stage, n), stage->values[node->inputs[0]],
             scatters ? stage->values[node->inputs[1]] : NONE);
}

/* Starts a stage with the `wanted` nodes, and all that they need. A store in place comes after every load. */
static void begin_stage(struct stage *stage, uint64_t axes, bool *wanted)
{
    const struct plan *plan = stage->plan;
    int count = plan->description.node_count, last_store = NONE;
    stage->axes = axes;
    stage->count = 0;
    for (int n = count - 1; n >= 0; n--) {
        const struct node *node = node_at(stage, n);
        for (int i = 0; wanted[n] && !is_reduction((enum operation)node->op) && i < node->input_count; i++)
            wanted[node->inputs[i]] = true;
    }
    for (int n = 0; n < count; n++) {
        const struct node *node = node_at(stage, n);
        stage->widened[n] = NONE;
        if (wanted[n] && node->op != NODE_STORE)
            stage->values[n] = add_cast(stage, add_node(stage, n), (clt_dtype)node->dtype);
        else if (wanted[n] && plan->draft->base && node->buffer == 0)
            last_store = n;
        else if (wanted[n])
            add_store(stage, n);
    }
    if (last_store != NONE)
        add_store(stage, last_store);
}

struct array clt__new_array(struct stage *stage, clt_dtype dtype, uint64_t axes)
{
    int size = clt__dtypes[dtype].size;
    int64_t points = clt__points_on(stage->plan, axes);
    int64_t offset = clt__take_scratch(stage, (double)points * size) / size;
    return (struct array){SCRATCH_BUFFER, dtype, offset, offset + points - 1, .axes = axes};
}

static bool store_in_scratch(struct stage *stage, int value, struct array *array)
{
    *array = clt__new_array(stage, stage->instructions[value].dtype, stage->axes);
    add_move(stage, MOVE_STORE, *array, value, NONE);
    return clt__end_stage(stage, false);
}

static bool find_skews(struct stage *stage, struct array *skews)
{
    const struct plan *plan = stage->plan;
    stage->axes = axis_set((struct axis_range){0, group_axes(plan, true).end - 1});
    stage->count = 0;
    struct array pacer = {SCRATCH_BUFFER, CLT_I64, plan->pacer->access.offset, .term = plan->pacer};
    return store_in_scratch(stage, add_move(stage, MOVE_IOTA, pacer, NONE, NONE), skews);
}

/* Whether a reduce can read the node where it is. */
static bool is_ready(const struct stage *stage, int n, uint64_t outer, uint64_t inner)
{
    const struct node *node = node_at(stage, n);
    if (node->op != NODE_LOAD || node->clamped || is_half((clt_dtype)node->dtype))
        return false;
    struct array array = array_of(stage, n);
    int64_t pairs[2 * MAX_AXES];
    return clt__list_axes(stage->plan, &array, outer, pairs) == 1 &&
           clt__list_axes(stage->plan, &array, inner, pairs) == 1;
}

static bool add_reduction(struct stage *stage, int n)
{
    const struct plan *plan = stage->plan;
    const struct node *node = node_at(stage, n);
    int source = node->inputs[0],
        serial_axis = plan->axes.outer_rank + plan->axes.row_rank + node->serial - 1;
    uint64_t rows = axis_set(group_axes(plan, true));
    uint64_t outer = axis_set(group_axes(plan, false)) | (stage->on_rows[n] ? rows : 0);
    uint64_t inner = node->serial ? (uint64_t)1 << serial_axis : rows;
    struct array input, skews;
    if (is_ready(stage, source, outer, inner)) {
        input = array_of(stage, source);
    } else {
        bool wanted[MAX_NODES] = {0};
        wanted[source] = true;
        begin_stage(stage, outer | inner, wanted);
        if (!store_in_scratch(stage, computed(stage, source), &input))
            return false;
    }
    return (!has_skews(plan, node) || find_skews(stage, &skews)) &&
           clt__add_reduce(stage, n, &input, outer, inner, &skews);
}

static bool add_stages(struct stage *stage)
{
    const struct plan *plan = stage->plan;
    bool stores[MAX_NODES] = {0}, stores_on_rows = false;
    for (int n = 0; n < plan->description.node_count; n++) {
        const struct node *node = node_at(stage, n);
        const struct term *term = plan->terms[n];
        bool on_rows = has_address(term) && clt__moves_on(plan->draft, &term->access, ROLE_ROW);
        for (int i = 0; i < node->input_count; i++)
            on_rows |= stage->on_rows[node->inputs[i]];
        bool reduces = is_reduction((enum operation)node->op);
        stage->on_rows[n] = on_rows && (!reduces || node->serial);
        if (node->op == OP_CUSTOM || (reduces && !add_reduction(stage, n)))
            return false;
        stores[n] = node->op == NODE_STORE;
        stores_on_rows |= stores[n] && on_rows;
    }
    begin_stage(stage, axis_set((struct axis_range){0, group_axes(plan, stores_on_rows).end}), stores);
    return clt__end_stage(stage, plan->draft->base);
}

bool clt__write_sequence(struct sequence *sequence, const struct plan *plan)
{
    const struct draft *draft = plan->draft;
    const struct target *target = draft->target;
    if (!clt__device_has_program(&target->device, CLT_BOOL) ||
        (!sequence->stage && !(sequence->stage = malloc(sizeof *sequence->stage))))
        return false;
    struct stage *stage = sequence->stage;
    double room = (double)target->memory_limit - draft->bytes -
                  (draft->product ? (double)value_bytes(draft->product) : 0);
    stage->sequence = sequence;
    stage->plan = plan;
    stage->most_scratch = clt__most_generic_scratch(target);
    stage->most_scratch = room < (double)stage->most_scratch ? (int64_t)room : stage->most_scratch;
    sequence->count = 0;
    sequence->scratch_bytes = 0;
    sequence->time = 0;
    sequence->group = clt__generic_group(target);
    return add_stages(stage) && sequence->scratch_bytes <= stage->most_scratch;
}

void clt__free_sequence(struct sequence *sequence)
{
    free(sequence->segments);
    free(sequence->stage);
}
