/* The table of facts about each operation. */
#include "graph/operation.h"

#include <math.h>

#define REDUCTION(name, combine, identity)                 \
    {                                                      \
        name, 1, KIND_ANY, RULE_SAME, 4, combine, identity \
    }

const struct operation_info clt__operations[OPERATION_COUNT] = {
    [OP_CONSTANT] = {.name = "constant"},
    [OP_IOTA] = {.name = "iota"},
    [OP_CAST] = {.name = "cast", .arity = 1, .cost = 1},
    [OP_INDEX_OFFSET] = {.name = "index_offset", .arity = 3, .cost = 3},
    [OP_GATHER] = {.name = "gather", .arity = 2, .cost = 4},
    [OP_PATCH] = {.name = "write"},
    [OP_ROUTINE] = {.name = "routine"},
    [OP_CUSTOM] = {.name = "custom", .cost = 1},
    [OP_SUM] = REDUCTION("sum", OP_ADD, 0),
    [OP_PROD] = REDUCTION("prod", OP_MULTIPLY, 1),
    [OP_MAX] = REDUCTION("max", OP_MAXIMUM, -INFINITY),
    [OP_MIN] = REDUCTION("min", OP_MINIMUM, INFINITY),
    [OP_ARGMAX] = REDUCTION("argmax", OP_MAXIMUM, -INFINITY),
    [OP_ARGMIN] = REDUCTION("argmin", OP_MINIMUM, INFINITY),
#define INTERNAL(NAME, name, arity, kinds, rule, cost) \
    [OP_##NAME] = {#name, arity, kinds, rule, cost, OP_##NAME, 0},
#define ELEMENTWISE INTERNAL
#include "graph/elementwise.def"
};

struct scalar clt__identity(enum operation op, clt_dtype dtype)
{
    double identity = clt__operations[op].identity;
    return scalar_of(dtype, dtype == CLT_BOOL ? identity > 0 : identity);
}
