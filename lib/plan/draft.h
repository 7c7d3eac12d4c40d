/* A kernel in the making: an iteration space, and the values that are computed or read at each point. */
#ifndef CLT_PLAN_DRAFT_H
#define CLT_PLAN_DRAFT_H

#include "graph/list.h"
#include "plan/cost.h"
#include "plan/description.h"

#define MAX_ROOTS 32
#define NO_TERM (-1)
#define NOT_FUSED (-1)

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

/* Where in the space a term is wanted. */
struct branch {
    int side; /* 0: everywhere. Else a number for one side of one guard; there its access may be out of range
               */
    bool several; /* it is wanted on other sides too, and its code would stand once for each */
    float share;  /* of the points */
};

#define EVERYWHERE ((struct branch){.share = 1})

/* A value at one access. */
struct term {
    struct value *value;
    struct value *memory; /* what a load, gather or store addresses through `access` */
    int op;               /* an enum operation or enum node_op; NODE_LOAD until it is fused */
    int input_count, inputs[MAX_ARITY];
    int next;      /* another term of the same value */
    int serial;    /* of a serial reduction: its loop, counted from 1 */
    int reduction; /* a row reduction that depends on it, or NO_TERM */
    struct branch branch;
    struct access access; /* of a guard: its position */
};

/* A value that the kernel computes. */
struct fusion {
    struct value *value;
    int opener;    /* the fusion of its newest reader, or NOT_FUSED */
    int code;      /* of the draft, up to and with this one */
    uint32_t kind; /* a hash of its operation, type and size */

    /* plan/survivors.c */
    int inner_readers, ending_readers;
    bool survives; /* something refers to it, still pending, after the kernel has run */
};

/* A value that must be stored before the kernel can run. */
struct need {
    struct value *value;
    const char *reason;
};

struct draft {
    const struct target *target;
    struct graph *graph;
    uint64_t visit;

    int axis_count;
    int64_t sizes[MAX_AXES];
    enum role roles[MAX_AXES];
    int serial_count;
    bool has_rows, has_guards, has_checks;
    bool feeds_back;       /* a row reduction's result is used along the row */
    bool full;             /* some of its needs are only for want of room */
    bool is_revised;       /* this is the second try for its roots */
    struct value *product; /* a routine whose kernel runs this one as its epilogue */
    struct value *base;    /* the stored value into whose buffer a patch goes */

    int root_count, store_count;
    struct value *roots[MAX_ROOTS];
    int stores[MAX_ROOTS];
    int root_computed; /* the greatest `computed` among the roots */

    int open_count, need_count, buffer_count;
    int cost, code, guarded_code;    /* the arithmetic at one point; the code in all, and under guards */
    double bytes;                    /* of its buffers, which must be on the device together */
    double need_bytes, largest_need; /* of the needs that no storage holds, which wait for it side by side */
    struct fusion open[MAX_BUFFERS];
    struct need needs[MAX_BUFFERS];

    int fusion_count, term_count;
    struct fusion fusions[MAX_NODES]; /* newest first */
    struct term terms[MAX_NODES];
};

static inline bool has_address(const struct term *term)
{
    return term->memory || has_trait(term->op, TRAIT_POSITIONED);
}

/* The value's place among the draft's fusions, or NOT_FUSED. */
static inline int fusion_of(const struct draft *draft, const struct value *value)
{
    return value && value->visit == draft->visit ? value->fusion : NOT_FUSED;
}

static inline bool is_root(const struct draft *draft, const struct value *value)
{
    for (int i = 0; i < draft->root_count; i++)
        if (draft->roots[i] == value)
            return true;
    return false;
}

/* Whether earlier kernels have computed a value other than along with a root or with its reader here, whose
 * own place in this kernel has been weighed with all that is behind it. */
static inline bool is_computed_apart(const struct draft *draft, const struct fusion *fusion)
{
    int computed = fusion->value->computed;
    return computed > draft->root_computed &&
           (fusion->opener == NOT_FUSED || computed > draft->fusions[fusion->opener].value->computed);
}

/* Each pointer takes 8 bytes. The rest is for the parameters' pointer, index checks and partial results. */
static inline int most_buffers(const struct target *target)
{
    int room = target->device.argument_bytes / 8 - 16;
    return room < MAX_BUFFERS ? room : MAX_BUFFERS;
}

/* plan/space.c */

/* The new axis, on which every access so far has stride 0. */
int clt__add_axis(struct draft *draft, int64_t size, enum role role);

int64_t clt__role_size(const struct draft *draft, enum role role);

/* The number of points of a role's axes along which the access does not move. */
int64_t clt__repeats(const struct draft *draft, const struct access *access, enum role role);

bool clt__moves_on(const struct draft *draft, const struct access *access, enum role role);
bool clt__same_access(const struct draft *draft, const struct access *a, const struct access *b);

/* The least and the greatest index that the access reaches. */
struct span clt__access_span(const struct draft *draft, const struct access *access);

/* Whether it reaches beyond the elements of a value, as under a guard it may. */
bool clt__is_out_of_range(const struct draft *draft, const struct access *access, const struct value *value);

/* How often the kernel would compute a term. */
double clt__evaluations(const struct draft *draft, const struct term *term);

/* Turns `domain`, an index into a recipe's domain, into an access for each input. Splits axes where the
 * recipe's shape calls for it. Fails if the result would not be linear in the space's coordinates. */
bool clt__access_inputs(struct draft *draft, const struct recipe *recipe, struct access *domain,
                        struct access *inputs);

/* plan/terms.c */

/* The term for a value at an access, which it adds unless it is there. A pending value becomes open. */
int clt__use_value(struct draft *draft, struct value *value, const struct access *access,
                   struct branch branch);

/* Adds a term that stores the value, and returns it. */
struct term *clt__add_store(struct draft *draft, struct value *value, const struct access *access);

void clt__add_need(struct draft *draft, struct value *value, const char *reason);

/* Whether the needs, all but `spared` of them, take as much memory as should lie waiting for one kernel. */
bool clt__has_many_needs(const struct draft *draft, int spared);

/* Appends the needs as a group, as clt__cut_draft does. */
bool clt__list_needs(const struct draft *draft, struct value_list *groups, struct error *error);

/* The bytes that reading a value takes. One that is expanded will be fused, and stands for its sources. */
double clt__footprint(const struct value *value);

/* Makes a term compute its value instead of loading it. Returns why it cannot, or NULL. A draft that has
 * needs never runs, so a failure may leave axes behind. */
const char *clt__fuse_term(struct draft *draft, int index);

/* plan/policy.c */

/* Why an open value should be stored, not fused; or NULL. */
const char *clt__reason_to_store(const struct draft *draft, const struct fusion *open);

/* plan/placement.c */

enum placement {
    PLACE_NOWHERE,
    PLACE_NEW_ROWS,       /* it adds the row axes */
    PLACE_BROADCAST_ROWS, /* the outer axes that it is broadcast along become the row axes */
    PLACE_SAME_ROWS,
    PLACE_SERIAL
};

/* Reductions of up to this many elements can be a loop inside one work-item, anywhere. */
#define SHORT_LOOP 16

/* How often such a loop may run for one result, if its value is expanded. */
#define SERIAL_REPEATS 8

/* Where a reduction, or a pending routine, could be computed if it had the access of `term`. */
enum placement clt__place_reduction(const struct draft *draft, const struct term *term,
                                    struct value *reduction);
bool clt__takes_epilogue(const struct draft *draft, const struct term *term, const struct value *routine);

/* Whether a surveyed value, which `term` broadcasts, comes from reductions that the kernel can do in passing.
 */
bool clt__reduces_in_passing(const struct draft *draft, const struct term *term, const struct survey *survey);

/* Makes a need of a row reduction that goes through memory across the grain of a newer one. */
void clt__part_crossed_reductions(struct draft *draft);

/* plan/fuse.c */

/* Drafts one kernel that stores `count` pending values of one size. If it has needs, it cannot run yet; a
 * root may be among them, but never the newest. */
void clt__draft_values(struct draft *draft, int count, struct value *const *roots);

/* Drafts the kernel that writes a patch's piece into the buffer of `base`, or a new one if that is NULL. */
void clt__draft_patch(struct draft *draft, struct value *patch, struct value *base);

/* plan/batch.c */

/* How far into a group to look for members of the same size. */
#define GROUP_REACH 256

/* Drafts a kernel for the last of a group's `count` members, which is its oldest and pending, and for those
 * of the others that gain from sharing it. */
void clt__draft_group(struct draft *draft, size_t count, struct value *const *members);

/* plan/survivors.c */

/* Fills in the last fields of the fusions. `redefined`, unless NULL, will drop its recipe as a root does. */
void clt__find_survivors(struct draft *draft, const struct value *redefined);

static inline bool has_outer_readers(const struct fusion *fusion)
{
    return fusion->value->readers > fusion->inner_readers;
}

/* Marks as `shared` the work on a draft's needs that other kernels would have to do again. Says whether there
 * was any. */
bool clt__mark_shared_work(struct draft *draft);

/* Marks the float sums that feed a maximum or a minimum and would be computed again. Says whether any is new.
 */
bool clt__mark_ranked_sums(struct draft *draft);

/* Whether the term has each element of its value at the point where the roots' are stored, and there is room.
 */
bool clt__can_store_too(const struct draft *draft, const struct term *term);

/* A kernel has one report of bad indices, which fails every store that depends on any of its checks. So those
 * stores must all depend on the same ones. Says whether they would, with `extra` too unless it is NO_TERM. */
bool clt__stores_share_checks(const struct draft *draft, int extra);

/* Makes a draft with no needs store the survivors that are worth it as well. Those in groups after the mark
 * `since` are wanted. */
void clt__keep_survivors(struct draft *draft, uint64_t since);

/* plan/loops.c */

enum cutting {
    CUT_IF_IT_PAYS, /* the roots are to be stored */
    CUT_BACKLOG     /* they are not; store some of what is behind them, in any case */
};

/* Appends groups of values that should be stored before the draft's roots, each after a NULL and the oldest
 * last. Often there are none. */
bool clt__cut_draft(struct draft *draft, enum cutting cutting, struct value_list *groups,
                    struct error *error);

#endif
