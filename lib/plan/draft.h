/* A kernel in the making: an iteration space, and the values that are computed or read at each point. */
#ifndef CLT_PLAN_DRAFT_H
#define CLT_PLAN_DRAFT_H

#include "base/properties.h"
#include "graph/value.h"
#include "plan/description.h"

#define MAX_ROOTS 32
#define NO_TERM (-1)

enum role {
    ROLE_OUTER, /* its points are independent */
    ROLE_ROW,   /* reductions run over all such axes together, in parallel */
    ROLE_SERIAL /* one short reduction loops over it */
};

/* The flat index into a value at each point of the space. */
struct access {
    int64_t offset;
    int64_t strides[MAX_AXES];
};

/* A value at one access. */
struct term {
    struct value *value;
    struct value *memory; /* what a load, gather or store addresses through `access` */
    int op;               /* an enum operation or enum node_op; NODE_LOAD until it is fused */
    int input_count, inputs[MAX_ARITY];
    int next;    /* another term of the same value */
    int serial;  /* of a serial reduction: its loop, counted from 1 */
    bool in_row; /* a row reduction depends on it */
    struct access access;
};

/* A value that must be stored before the kernel can run. */
struct need {
    struct value *value;
    const char *reason;
};

struct draft {
    const struct target *target;
    struct graph *graph;
    uint64_t assumed; /* in a dry run: values with this mark count as stored */
    uint64_t visit;

    int axis_count;
    int64_t sizes[MAX_AXES];
    enum role roles[MAX_AXES];
    int serial_count;
    bool has_rows;
    bool feeds_back;       /* a row reduction's result is used along the row */
    struct value *product; /* a routine whose kernel runs this one as its epilogue */

    int root_count, store_count;
    struct value *roots[MAX_ROOTS];
    int stores[MAX_ROOTS];
    int root_computed; /* the greatest `computed` among the roots */

    int open_count, need_count, buffer_count, cost;
    double bytes; /* of its buffers, which must be on the device together */
    struct value *open[MAX_BUFFERS];
    struct need needs[MAX_BUFFERS];

    int term_count;
    struct term terms[MAX_NODES];
};

static inline bool counts_as_stored(const struct draft *draft, const struct value *value)
{
    return value->buffer || (draft->assumed && value->assumed == draft->assumed);
}

static inline bool is_elementwise(const struct value *value)
{
    enum operation op = value->recipe->op;
    return op != OP_PATCH && op != OP_ROUTINE && op != OP_GATHER && !is_reduction(op);
}

static inline bool has_address(const struct term *term)
{
    return term->memory || term->op == OP_IOTA;
}

/* plan/space.c */

/* The new axis, on which every access so far has stride 0. */
int clt__add_axis(struct draft *draft, int64_t size, enum role role);

int64_t clt__role_size(const struct draft *draft, enum role role);

/* The number of points of a role's axes along which the access does not move. */
int64_t clt__repeats(const struct draft *draft, const struct access *access, enum role role);

bool clt__moves_on(const struct draft *draft, const struct access *access, enum role role);

/* Turns `domain`, an index into a recipe's domain, into an access for each input. Splits axes where the
 * recipe's shape calls for it. Fails if the result would not be linear in the space's coordinates. */
bool clt__access_inputs(struct draft *draft, const struct recipe *recipe, struct access *domain,
                        struct access *inputs);

/* plan/restore.c */

/* What to read instead of a value that a write has made pending, if the access lies wholly outside or inside
 * the written region; else the value itself. May change the access. */
struct value *clt__look_through_writes(const struct draft *draft, struct value *value, struct access *access);

/* plan/policy.c */

/* Why a pending value with the terms that start at `first` should be stored, not fused; or NULL. */
const char *clt__reason_to_store(const struct draft *draft, const struct value *value, int first);

/* Those of the reasons that hold for a root too, unless it is the newest: the value should be left to the
 * kernel of its reduction or product. */
const char *clt__reason_to_store_epilogue(const struct draft *draft, const struct term *term);

enum placement {
    PLACE_NOWHERE,
    PLACE_NEW_ROWS,       /* it adds the row axes */
    PLACE_BROADCAST_ROWS, /* the outer axes that it is broadcast along become the row axes */
    PLACE_SAME_ROWS,
    PLACE_SERIAL
};

enum placement clt__place_reduction(const struct draft *draft, const struct term *term);

/* Whether a pending routine can compute the term and run the rest of the kernel on its results. */
bool clt__takes_epilogue(const struct draft *draft, const struct term *term);

/* plan/fuse.c */

/* Drafts one kernel that stores `count` pending values of one size. If it has needs, it cannot run yet; a
 * root may be among them, but never the newest. */
void clt__draft_values(struct draft *draft, int count, struct value *const *roots);

/* Drafts the kernel that writes a patch's piece over its base. */
void clt__draft_patch(struct draft *draft, struct value *patch);

#endif
