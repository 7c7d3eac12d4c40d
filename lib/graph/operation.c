/* The table of facts about each operation. */
#include "graph/operation.h"

#include <math.h>

#define PLAIN (TRAIT_ELEMENTWISE | TRAIT_TOTAL)

#define REDUCTION(name, traits, combine, identity)                                    \
    {                                                                                 \
        name, TRAIT_REDUCES | (traits), 1, KIND_ANY, RULE_SAME, 4, combine, identity, \
        {                                                                             \
            0                                                                         \
        }                                                                             \
    }

const struct operation_info clt__operations[OPERATION_COUNT] = {
    [OP_CONSTANT] = {.name = "constant", .traits = PLAIN},
    [OP_IOTA] = {.name = "iota", .traits = PLAIN | TRAIT_POSITIONED},
    [OP_CAST] = {.name = "cast", .traits = PLAIN, .arity = 1, .cost = 1, .slopes = {"1"}},
    [OP_INDEX_OFFSET] = {.name = "index_offset",
                         .traits = TRAIT_ELEMENTWISE | TRAIT_CHECKS,
                         .arity = 3,
                         .cost = 3},
    [OP_GATHER] = {.name = "gather", .traits = TRAIT_GATHERS, .arity = 2, .cost = 4},
    [OP_GUARD] = {.name = "guard",
                  .traits = TRAIT_GUARDS | TRAIT_TOTAL | TRAIT_POSITIONED,
                  .arity = 3,
                  .cost = 1},
    [OP_WRITE] = {.name = "write", .traits = TRAIT_OWN_KERNEL | TRAIT_PATCHES},
    [OP_RESTORE] = {.name = "restore", .traits = TRAIT_OWN_KERNEL | TRAIT_PATCHES},
    [OP_ASSEMBLE] = {.name = "assemble", .traits = TRAIT_OWN_KERNEL | TRAIT_PATCHES},
    [OP_ROUTINE] = {.name = "routine", .traits = TRAIT_OWN_KERNEL},
    [OP_SIBLING] = {.name = "sibling", .traits = TRAIT_OWN_KERNEL},
    [OP_CUSTOM] = {.name = "custom", .traits = TRAIT_ELEMENTWISE, .cost = 1},
    [OP_SUM] = REDUCTION("sum", 0, OP_ADD, 0),
    [OP_PROD] = REDUCTION("prod", 0, OP_MULTIPLY, 1),
    [OP_MAX] = REDUCTION("max", 0, OP_MAXIMUM, -INFINITY),
    [OP_MIN] = REDUCTION("min", 0, OP_MINIMUM, INFINITY),
    [OP_ARGMAX] = REDUCTION("argmax", TRAIT_FINDS_INDEX, OP_MAXIMUM, -INFINITY),
    [OP_ARGMIN] = REDUCTION("argmin", TRAIT_FINDS_INDEX, OP_MINIMUM, INFINITY),
#define SPELL(first, second, third, ...) #first, #second, #third
#define INTERNAL(NAME, name, arity, kinds, rule, cost, ...) \
    [OP_##NAME] = {#name, PLAIN, arity, kinds, rule, cost, OP_##NAME, 0, {SPELL(__VA_ARGS__, 0, 0, 0)}},
#define ELEMENTWISE INTERNAL
#include "graph/elementwise.def"
};

struct scalar clt__identity(enum operation op, clt_dtype dtype)
{
    double identity = clt__operations[op].identity;
    return scalar_of(dtype, dtype == CLT_BOOL ? identity > 0 : identity);
}
