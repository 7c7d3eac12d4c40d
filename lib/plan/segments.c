/* Giving a stage's instructions registers, cutting them into launches, and sharing out its points. */
#include <string.h>

#include "plan/stage.h"

#define SCRATCH_ALIGNMENT 128

/* Work-items for each compute unit, and the points that are worth a work-item on a CPU. */
#define CPU_ITEMS 64
#define GPU_ITEMS 2048
#define CPU_LEAST_POINTS 4096

/* In the instructions of the cost model, for an element of four bytes. */
static const struct costs {
    double operation; /* besides the function's own cost: its operands are in memory */
    double element;   /* of a move that is not a plain copy */
    double axis;      /* for each run of a move: the division that finds a coordinate */
} cpu_costs = {4, 30, 300}, gpu_costs = {100, 100, 200};

int64_t clt__points_on(const struct plan *plan, uint64_t axes)
{
    int64_t points = 1;
    for (; axes; axes &= axes - 1)
        points *= plan->axes.sizes[__builtin_ctzll(axes)];
    return points;
}

int clt__list_axes(const struct plan *plan, const struct array *array, uint64_t axes, int64_t *pairs)
{
    int64_t *pair = pairs, dense = 1;
    pair[0] = pair[1] = 1;
    for (int axis = plan->axes.count - 1; axis >= 0; axis--) {
        int64_t size = plan->axes.sizes[axis], stride = array->axes >> axis & 1 ? dense : 0;
        dense *= stride ? size : 1;
        stride = array->term ? stride_on(plan, array->term, axis) : stride;
        if (!(axes >> axis & 1) || size == 1)
            continue;
        if (pair[0] > 1 && stride == pair[0] * pair[1]) {
            pair[0] *= size;
            continue;
        }
        pair += pair[0] > 1 ? 2 : 0;
        pair[0] = size;
        pair[1] = stride;
    }
    return (int)(pair - pairs) / 2 + 1;
}

int64_t clt__take_scratch(struct stage *stage, double bytes)
{
    int64_t offset = stage->sequence->scratch_bytes;
    int64_t taken = bytes > (double)stage->most_scratch ? larger(stage->most_scratch, 0) + 1 : (int64_t)bytes;
    stage->sequence->scratch_bytes += divide_up(taken, SCRATCH_ALIGNMENT) * SCRATCH_ALIGNMENT;
    return offset;
}

struct segment *clt__add_segment(struct stage *stage, uint32_t programs)
{
    struct sequence *sequence = stage->sequence;
    if (sequence->count == sequence->capacity) {
        int capacity = 2 * sequence->capacity + 8;
        struct segment *grown = realloc(sequence->segments, (size_t)capacity * sizeof *grown);
        if (!grown)
            return NULL;
        sequence->segments = grown;
        sequence->capacity = capacity;
    }
    struct segment *segment = &sequence->segments[sequence->count++];
    *segment = (struct segment){
        .programs = programs, .program = __builtin_ctz(programs), .slot_count = 1, .slots = {SCRATCH_BUFFER}};
    return segment;
}

static bool is_store(const struct instruction *instruction)
{
    return instruction->opcode == MOVE_STORE || instruction->opcode == MOVE_SCATTER;
}

/* Returns how many there are. A result never shares one with an operand, whose elements may be smaller. */
static int assign_registers(struct stage *stage)
{
    struct instruction *all = stage->instructions;
    for (int at = 0; at < stage->count; at++)
        for (int i = 0; i < COUNT_OF(all->inputs); i++)
            if (all[at].inputs[i] != NONE)
                all[all[at].inputs[i]].last_reader = at;
    int idle[MOST_INSTRUCTIONS], idle_count = 0, count = 0;
    for (int at = 0; at < stage->count; at++) {
        if (is_store(&all[at]))
            all[at].place = all[all[at].inputs[0]].place;
        else
            all[at].place = idle_count ? idle[--idle_count] : count++;
        for (int i = 0; i < COUNT_OF(all->inputs); i++) {
            struct instruction *input = all[at].inputs[i] == NONE ? NULL : &all[all[at].inputs[i]];
            if (input && input->last_reader == at) {
                input->last_reader = NONE;
                idle[idle_count++] = input->place;
            }
        }
    }
    return count;
}

static int64_t register_of(const struct stage *stage, int value)
{
    return value == NONE ? 0 : stage->instructions[value].place;
}

static int64_t word_of(const struct instruction *instruction, int64_t a, int64_t b, int64_t c)
{
    uint64_t fields =
        (uint64_t)(((c << FIELD_BITS | b) << FIELD_BITS | a) << FIELD_BITS | instruction->place);
    return (int64_t)(fields << OPCODE_BITS | (uint64_t)instruction->opcode);
}

/* An instruction's words but for a move's slot, and its cost at one point. */
struct code {
    int length;
    int64_t words[3 + 2 * MAX_AXES];
    double cost;
};

static void encode(const struct stage *stage, const struct instruction *instruction, struct code *code)
{
    bool gpu = stage->plan->description.gpu;
    const struct costs *costs = gpu ? &gpu_costs : &cpu_costs;
    const int *inputs = instruction->inputs;
    int size = clt__dtypes[instruction->dtype].size;
    code->length = 1;
    code->cost = (costs->operation + instruction->cost) * (double)larger(1, size / 4);
    int element = has_kind(instruction->dtype, KIND_COMPLEX) ? IS_COMPLEX_MOVE + 8 * size : 16 * size;
    if (instruction->opcode > FILL) {
        code->words[0] = word_of(instruction, register_of(stage, inputs[0]), register_of(stage, inputs[1]),
                                 register_of(stage, inputs[2]));
    } else if (instruction->opcode == FILL) {
        code->words[0] = word_of(instruction, 0, element, 0);
        for (int at = 0; at < 2 * (int)sizeof *code->words; at += size)
            memcpy((char *)&code->words[1] + at, instruction->constant->bytes, (size_t)size);
        code->length = 3;
    } else {
        const struct array *array = &instruction->array;
        int rank = clt__list_axes(stage->plan, array, stage->axes, &code->words[3]);
        code->words[0] = word_of(instruction, register_of(stage, inputs[1]), element, rank);
        code->words[1] = array->offset;
        code->words[2] = array->last;
        code->length = 3 + 2 * rank;
        bool copies = code->words[4] == 1 && inputs[1] == NONE && instruction->opcode != MOVE_IOTA;
        code->cost += (copies ? 0 : costs->element) +
                      costs->axis * (rank - 1) / (double)(gpu ? 1 : smaller(code->words[3], CPU_BLOCK));
    }
}

/* The buffer's slot, which may be the next that is free. */
static int slot_of(const struct segment *segment, const struct instruction *instruction)
{
    int slot = 0;
    while (instruction->opcode < FILL && slot < segment->slot_count &&
           segment->slots[slot] != instruction->array.buffer)
        slot++;
    return slot;
}

static bool append(struct segment *segment, const struct instruction *instruction, const struct code *code)
{
    int slot = slot_of(segment, instruction);
    int64_t *length = &segment->words[MAP_LENGTH];
    if (!(segment->programs & instruction->programs) || slot == SLOTS || *length + code->length > CODE_WORDS)
        return false;
    if (slot == segment->slot_count)
        segment->slots[segment->slot_count++] = (uint8_t)instruction->array.buffer;
    memcpy(&segment->words[*length], code->words, (size_t)code->length * sizeof *code->words);
    segment->words[*length] += (int64_t)slot << (OPCODE_BITS + 2 * FIELD_BITS);
    *length += code->length;

    segment->programs &= instruction->programs;
    int own = (int)clt__dtypes[instruction->dtype].computed;
    if (segment->programs >> own & 1)
        segment->program = own;
    else if (!(segment->programs >> segment->program & 1))
        segment->program = __builtin_ctz(segment->programs);
    return true;
}

/* Returns the cost at one point, or 0 on failure. */
static double cut_into_segments(struct stage *stage)
{
    struct segment *segment = NULL;
    double cost = 0;
    for (int at = 0; at < stage->count; at++) {
        const struct instruction *instruction = &stage->instructions[at];
        struct code code;
        encode(stage, instruction, &code);
        cost += code.cost;
        if (segment && append(segment, instruction, &code))
            continue;
        if (!(segment = clt__add_segment(stage, ALL_PROGRAMS)))
            return 0;
        segment->continues = at > 0;
        segment->words[MAP_LENGTH] = MAP_CODE;
        if (!append(segment, instruction, &code))
            return 0;
    }
    return cost;
}

bool clt__end_stage(struct stage *stage, bool in_place)
{
    struct sequence *sequence = stage->sequence;
    const struct target *target = stage->plan->draft->target;
    int first = sequence->count, registers = (int)larger(assign_registers(stage), 1);
    double cost = cut_into_segments(stage);
    if (cost == 0)
        return false;

    bool gpu = target->gpu_schedule, is_alone = sequence->count == first + 1;
    int64_t lane = sizeof(int64_t), block = gpu ? 1 : CPU_BLOCK;
    for (int at = 0; at < stage->count; at++)
        lane = larger(lane, clt__dtypes[stage->instructions[at].dtype].size);
    int64_t points = clt__points_on(stage->plan, stage->axes), item_bytes = registers * lane * block;

    /* Registers outlast a launch only if each work-item has one block. */
    int64_t items = divide_up(points, is_alone && !gpu ? CPU_LEAST_POINTS : block);
    if (is_alone || !in_place)
        items = smaller(smaller(items, (int64_t)target->device.compute_units * (gpu ? GPU_ITEMS : CPU_ITEMS)),
                        larger(1, (stage->most_scratch - sequence->scratch_bytes) / 2 / item_bytes));
    int64_t groups = divide_up(items, sequence->group);
    items = groups * sequence->group;
    int64_t chunk = is_alone ? points : items * block;
    int64_t share = divide_up(divide_up(chunk, block), items) * block;
    int64_t start = clt__take_scratch(stage, (double)items * (double)item_bytes);

    for (struct segment *segment = sequence->segments + first; segment < sequence->segments + sequence->count;
         segment++) {
        segment->groups = groups;
        segment->points = points;
        segment->chunk = chunk;
        segment->words[MAP_SPACING] = gpu ? 1 : share;
        segment->words[MAP_STEP] = gpu ? items : block;
        segment->words[MAP_REACH] = gpu ? chunk : share;
        segment->words[MAP_REGISTERS] = start;
        segment->words[MAP_ITEM_PITCH] = gpu ? lane : item_bytes;
        segment->words[MAP_PITCH] = lane * (gpu ? items : block);
        sequence->time += (double)divide_up(points, chunk) * clt__launch_time(target);
    }
    sequence->time += clt__arithmetic_time(target, cost * (double)points);
    return true;
}
