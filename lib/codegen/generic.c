/* A generic program: a case for each of its operations, around the kernels of kernels/generic/. */
#include "codegen/generic.h"

#include "plan/instructions.h"

_Static_assert(SLOTS == 12, "as in kernels/generic/code.cl");
_Static_assert(OP_PROD == OP_SUM + 1 && OP_MAX == OP_SUM + 2 && OP_MIN == OP_SUM + 3 &&
                   OP_ARGMAX == OP_SUM + 4 && OP_ARGMIN == OP_SUM + 5,
               "as in kernels/generic/reduce.cl");

#define SPELT(name) #name ", "

/* Opens a call of load or store on a register. */
static void open_access(struct library *library, struct text *cases, const char *access, clt_dtype dtype,
                        int lanes, const char *name)
{
    clt__append(cases, "%s((global %s *)%s, i", clt__library_function(library, access, dtype, lanes).text,
                clt__dtypes[dtype].stored_as, name);
}

static void add_case(struct library *library, struct text *cases, struct typed_operation operation, int lanes)
{
    const struct operation_info *info = &clt__operations[operation.op];
    struct name function = operation.op == OP_CAST
                               ? clt__library_cast(library, operation.from, operation.dtype, lanes)
                               : clt__library_function(library, info->name, operation.dtype, lanes);
    clt__append(cases, " \\\n    case %d: EACH_VECTOR ", opcode_of(operation));
    open_access(library, cases, "store", clt__result_dtype(operation), lanes, "to");
    clt__append(cases, ", %s(", function.text);
    for (int i = 0; i < info->arity; i++) {
        clt__append(cases, i ? ", " : "");
        open_access(library, cases, "load", clt__operand_dtype(operation, i), lanes,
                    (char[]){(char)('a' + i), 0});
        clt__append(cases, ")");
    }
    clt__append(cases, "%s)); break;", info->traits & TRAIT_CHECKS ? ", report" : "");
}

void clt__generate_generic(struct library *library, int program, bool gpu)
{
    int lanes = gpu ? 1 : CPU_LANES;
    struct text *source = &library->source, cases = {0};
    clt__append(source,
                "#define INDEX long\n#define BLOCK %d\n#define LANES %d\n#define CODE_WORDS %d\n"
                "#define OPCODE_BITS %d\n#define FIELD_BITS %d\n#define IS_COMPLEX_MOVE %d\n"
                "enum { %s };\nenum { %s };\nenum { %s };\n",
                gpu ? 1 : CPU_BLOCK, lanes, CODE_WORDS, OPCODE_BITS, FIELD_BITS, IS_COMPLEX_MOVE,
                MAP_WORDS(SPELT), MOVES(SPELT), REDUCE_WORDS(SPELT));
    for (enum operation op = 0; op < OPERATION_COUNT; op++) {
        for (int pair = 0; pair < DTYPE_COUNT * DTYPE_COUNT; pair++) {
            struct typed_operation operation = {op, pair / DTYPE_COUNT, pair % DTYPE_COUNT};
            if ((op == OP_CAST || operation.from == operation.dtype) &&
                (library->device.fp64 || !needs_fp64(operation.from)) &&
                clt__programs_with(operation) >> program & 1)
                add_case(library, &cases, operation, lanes);
        }
    }
    clt__append(source, "#define OPERATIONS%s\n", cases.data ? cases.data : "");
    source->failed |= cases.failed;
    clt__text_free(&cases);

    /* Runs of memory are copied as vectors of this type. */
    clt__library_file(library, "generic/map.cl", CLT_U32, lanes);
    if (!has_reduce(program))
        return;
    clt_dtype dtype = (clt_dtype)program;
    clt__append(source, "#define IS_ORDERED %d\n#define IS_INEXACT %d\n", has_kind(dtype, KIND_ORDERED),
                has_kind(dtype, KIND_INEXACT));
    clt__library_file(library, "generic/reduce.cl", dtype, 1);
}
