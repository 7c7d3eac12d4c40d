/* What a pending value does, and the table of facts about each operation. */
#ifndef CLT_GRAPH_OPERATION_H
#define CLT_GRAPH_OPERATION_H

#include "base/scalar.h"

#define MAX_ARITY 8
#define MAX_ROUTINE_INPUTS 8
#define MAX_ROUTINE_OUTPUTS 4
#define MOST_SLOPES 3

enum operation {
    OP_CONSTANT,     /* every element is one scalar */
    OP_IOTA,         /* each element is its own flat index, an i64 */
    OP_CAST,         /* its input in the value's type; a copy when the types agree */
    OP_INDEX_OFFSET, /* (index, length, stride): the checked index times the stride */
    OP_GATHER,       /* (source, offsets): the source's element, moved by an offset */
    OP_GUARD,    /* (before, after, position): the first where the position is negative, else the second */
    OP_WRITE,    /* (region, piece[, offsets]): a storage's elements, with a region replaced in place */
    OP_RESTORE,  /* (base, piece[, offsets]): what a storage held before a write, from what it held after */
    OP_ASSEMBLE, /* (base, piece): the pieces so far, which nothing else reads, and one more in its region */
    OP_ROUTINE,  /* computed by hand-written kernels */
    OP_SIBLING,  /* (leader): a further output of the routine that computes the leader, and stored with it */
    OP_CUSTOM,   /* an elementwise function of the caller's */
    OP_SUM,
    OP_PROD,
    OP_MAX,
    OP_MIN,
    OP_ARGMAX,
    OP_ARGMIN,
#define INTERNAL(NAME, name, arity, kinds, rule, cost, ...) OP_##NAME,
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

/* What the planner needs to know of an operation. */
enum trait {
    TRAIT_ELEMENTWISE = 1, /* an element comes from one element of each input, or from none */
    TRAIT_TOTAL = 2,       /* it may run on any elements at all, and have its result thrown away */
    TRAIT_REDUCES = 4,     /* an element comes from `extent` points */
    TRAIT_FINDS_INDEX = 8, /* a reduction that tells where, not what */
    TRAIT_OWN_KERNEL = 16, /* it is never computed inside the kernel of a reader */
    TRAIT_PATCHES = 32,    /* it writes a region, the view of input 0, of a buffer that it takes over */
    TRAIT_POSITIONED = 64, /* it needs to know a position, as a load needs its address */
    TRAIT_GATHERS = 128,   /* it may read any element of input 0, which must be stored */
    TRAIT_CHECKS = 256,    /* it may report a bad index */
    TRAIT_GUARDS = 512     /* it takes only one of its inputs at a point, and the other may be out of range */
};

struct operation_info {
    const char *name;
    unsigned traits;
    int arity;
    unsigned kinds;
    enum type_rule rule;
    int cost;
    enum operation combine; /* of a reduction: the elementwise operation that joins two partial results */
    double identity;        /* of a reduction */
    const char *slopes[MOST_SLOPES]; /* of an elementwise operation, as its row spells them */
};

extern const struct operation_info clt__operations[OPERATION_COUNT];

/* What a reduction of elements of `dtype` starts from. */
struct scalar clt__identity(enum operation op, clt_dtype dtype);

/* `op` may also be one of plan/description.h's node_op, which have no traits. */
static inline bool has_trait(int op, enum trait trait)
{
    return op < OPERATION_COUNT && (clt__operations[op].traits & trait);
}

static inline bool is_reduction(enum operation op)
{
    return has_trait((int)op, TRAIT_REDUCES);
}

static inline bool is_arg_reduction(enum operation op)
{
    return has_trait((int)op, TRAIT_FINDS_INDEX);
}

#endif
