/* How the generic kernels' instructions are shared out among programs, so that none is slow to compile. */
#include "plan/instructions.h"

#include "base/error.h"

/* After a program for each type come the functions that many use, then the others: each for these types. */
#define FUNCTION_TYPES (CLT_C128 - CLT_F32 + 1)

enum {
    COMMON_FUNCTIONS = DTYPE_COUNT,
    OTHER_FUNCTIONS = COMMON_FUNCTIONS + FUNCTION_TYPES,
    RANDOM = OTHER_FUNCTIONS + FUNCTION_TYPES,
    RANDOM_F64
};

_Static_assert(RANDOM_F64 + 1 == GENERIC_PROGRAMS, "every program is counted");

/* An operation on floats that costs more than this is a function. */
#define ARITHMETIC_COST 8

static const enum operation common_functions[] = {OP_EXP,  OP_LOG, OP_SIN,     OP_COS,
                                                  OP_TANH, OP_POW, OP_SIGMOID, OP_GELU};

/* Functions are seldom alone, so their programs have these too. That saves a launch on either side. */
static const enum operation connectives[] = {OP_ADD,   OP_SUBTRACT, OP_MULTIPLY,
                                             OP_CHAIN, OP_DIVIDE,   OP_NEGATIVE};

/* Masks, indices and guards come with every type, so every type's program has these. */
static const struct typed_operation helpers[] = {
    {OP_BITWISE_AND, CLT_BOOL, CLT_BOOL},    {OP_BITWISE_OR, CLT_BOOL, CLT_BOOL},
    {OP_BITWISE_INVERT, CLT_BOOL, CLT_BOOL}, {OP_CAST, CLT_BOOL, CLT_U8},
    {OP_INDEX_OFFSET, CLT_I64, CLT_I64},     {OP_ADD, CLT_I64, CLT_I64},
    {OP_SIGNBIT, CLT_I64, CLT_I64}};

static bool is_among(enum operation op, const enum operation *list, int count)
{
    while (count && list[count - 1] != op)
        count--;
    return count;
}

static bool is_random(enum operation op)
{
    return op == OP_RANDOM_BITS || op == OP_RANDOM_UNIFORM || op == OP_RANDOM_NORMAL;
}

clt_dtype clt__operand_dtype(struct typed_operation operation, int operand)
{
    if (is_random(operation.op))
        return operand ? CLT_U64 : CLT_I64;
    return operation.op == OP_WHERE && operand == 0 ? CLT_BOOL : operation.from;
}

clt_dtype clt__result_dtype(struct typed_operation operation)
{
    enum type_rule rule = clt__operations[operation.op].rule;
    return rule == RULE_BOOL   ? CLT_BOOL
           : rule == RULE_REAL ? clt__dtypes[operation.dtype].real
                               : operation.dtype;
}

static bool exists(struct typed_operation operation)
{
    const struct operation_info *info = &clt__operations[operation.op];
    clt_dtype dtype = operation.dtype;
    if (operation.op == OP_CAST)
        return dtype != operation.from && (!is_half(operation.from) || dtype == CLT_F32);
    if (operation.op == OP_INDEX_OFFSET)
        return dtype == CLT_I64;
    if (operation.op == OP_MULTIPLY_HIGH || operation.op == OP_RANDOM_BITS)
        return dtype == CLT_U64 || (dtype == CLT_U32 && operation.op == OP_RANDOM_BITS);
    return (info->traits & TRAIT_ELEMENTWISE) && has_kind(dtype, info->kinds) &&
           (info->rule != RULE_FLOAT || has_kind(dtype, KIND_INEXACT)) &&
           (!is_half(dtype) || operation.op == OP_NEXTAFTER);
}

static int home_of(struct typed_operation operation)
{
    clt_dtype dtype = operation.dtype;
    if (is_random(operation.op))
        return dtype == CLT_F64 ? RANDOM_F64 : RANDOM;
    if (dtype < CLT_F32 || clt__operations[operation.op].cost <= ARITHMETIC_COST)
        return (int)dtype;
    bool common = is_among(operation.op, common_functions, COUNT_OF(common_functions));
    return (common ? COMMON_FUNCTIONS : OTHER_FUNCTIONS) + (int)dtype - CLT_F32;
}

uint32_t clt__programs_with(struct typed_operation operation)
{
    if (!exists(operation))
        return 0;
    clt_dtype dtype = operation.dtype;
    uint32_t programs = 1u << home_of(operation);
    if (dtype >= CLT_F32 && is_among(operation.op, connectives, COUNT_OF(connectives))) {
        programs |= (1u << COMMON_FUNCTIONS | 1u << OTHER_FUNCTIONS) << (dtype - CLT_F32);
        programs |= dtype == CLT_F32 ? 1u << RANDOM : dtype == CLT_F64 ? 1u << RANDOM_F64 : 0;
    }
    if (operation.op == OP_CAST && is_half(dtype) && operation.from == CLT_F32)
        programs |= 1u << CLT_F32;
    for (int i = 0; i < COUNT_OF(helpers) && (dtype == CLT_BOOL || dtype == CLT_I64); i++)
        if (opcode_of(helpers[i]) == opcode_of(operation))
            programs |= (1u << DTYPE_COUNT) - 1;
    return programs;
}

bool clt__device_has_program(const struct properties *device, int program)
{
    clt_dtype dtype = program < COMMON_FUNCTIONS ? (clt_dtype)program
                      : program < RANDOM
                          ? (clt_dtype)(CLT_F32 + (program - COMMON_FUNCTIONS) % FUNCTION_TYPES)
                      : program == RANDOM ? CLT_F32
                                          : CLT_F64;
    return device->argument_bytes >= GENERIC_ARGUMENT_BYTES && (device->fp64 || !needs_fp64(dtype));
}
