/* What a pending value does, and the table of facts about each operation. */
#ifndef CLT_GRAPH_OPERATION_H
#define CLT_GRAPH_OPERATION_H

#include "base/scalar.h"

#define MAX_ARITY 8
#define MAX_ROUTINE_INPUTS 4

enum operation {
    OP_CONSTANT,     /* every element is one scalar */
    OP_IOTA,         /* each element is its own flat index, an i64 */
    OP_CAST,         /* its input in the value's type; a copy when the types agree */
    OP_INDEX_OFFSET, /* (index, length, stride): the checked index times the stride */
    OP_GATHER,       /* (source, offsets): the source's element, moved by an offset */
    OP_PATCH,        /* (base, piece[, offsets]): the base with a region replaced */
    OP_ROUTINE,      /* computed by hand-written kernels */
    OP_CUSTOM,       /* an elementwise function of the caller's */
    OP_SUM,
    OP_PROD,
    OP_MAX,
    OP_MIN,
    OP_ARGMAX,
    OP_ARGMIN,
#define INTERNAL(NAME, name, arity, kinds, rule, cost) OP_##NAME,
#define ELEMENTWISE INTERNAL
#include "graph/elementwise.def"
#undef ELEMENTWISE
#undef INTERNAL
    OPERATION_COUNT
};

/* How an elementwise result's type follows from the operands' common type. The kernel function is
 * instantiated for the first operand's type under RULE_BOOL and RULE_REAL, else for the result's. */
enum type_rule {
    RULE_SAME,
    RULE_FLOAT, /* the same, once bools and integers have become f32 */
    RULE_BOOL,
    RULE_REAL /* the type of a complex number's parts; otherwise the same */
};

struct operation_info {
    const char *name;
    int arity;
    unsigned kinds;
    enum type_rule rule;
    int cost;
    enum operation combine; /* of a reduction: the elementwise operation that joins two partial results */
    double identity;        /* of a reduction */
};

extern const struct operation_info clt__operations[OPERATION_COUNT];

/* What a reduction of elements of `dtype` starts from. */
struct scalar clt__identity(enum operation op, clt_dtype dtype);

static inline bool is_reduction(enum operation op)
{
    return op >= OP_SUM && op <= OP_ARGMIN;
}

static inline bool is_arg_reduction(enum operation op)
{
    return op == OP_ARGMAX || op == OP_ARGMIN;
}

#endif
