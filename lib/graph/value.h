/* Values: flat arrays whose elements never change. One is stored in a buffer, or pending, with a recipe. */
#ifndef CLT_GRAPH_VALUE_H
#define CLT_GRAPH_VALUE_H

#include "base/view.h"
#include "device/buffer.h"
#include "graph/function.h"
#include "graph/routine.h"

/* A value, and the view through which an operation sees it. */
struct operand {
    struct value *value;
    struct view view;
};

/* The same inside a recipe, whose shape it has. Without a value, only the view counts. */
struct input {
    struct value *value;
    int64_t offset;
    int64_t *strides;
    struct value *reader;      /* whose recipe this is part of */
    struct input *prev, *next; /* among the value's `uses` */
};

struct sibling {
    clt_dtype dtype;
    int64_t size;
};

struct routine_call {
    const struct routine *routine;
    int output_count;
    struct sibling siblings[MAX_ROUTINE_OUTPUTS - 1];
    struct view output, inputs[MAX_ROUTINE_INPUTS];
    max_align_t parameters[];
};

/* An operation over a domain, which is as collapsed as its inputs allow. The domain's row-major order is that
 * of the value's elements; for a reduction each element stands for `extent` consecutive points, and for a
 * patch the domain is the region. */
struct recipe {
    enum operation op;
    int input_count, rank;
    size_t trailer_bytes; /* of what the pointers here lead to, which follows the recipe */
    int64_t *shape;
    struct input *inputs;
    union {
        struct scalar constant;
        int64_t extent;
        int undos; /* of a restore: how many writes it and the restores that read it undo */
        int place; /* of a sibling, among the outputs */
        struct routine_call *call;
        const struct function *function;
    };
};

static inline int cost_of(const struct recipe *recipe)
{
    return recipe->op == OP_CUSTOM ? recipe->function->cost : clt__operations[recipe->op].cost;
}

/* Where a value was recorded. The library computes a value that no one has asked for only there: another
 * stream could be held up by it, and a capture must see all of its own work and no other. */
struct origin {
    const struct queue *queue;
    uint64_t capture; /* the number of the recording, or 0 */
};

#define LABEL_RANK 5

/* How to name a value to the user. A shape of higher rank has its first axes merged. */
struct label {
    const char *call; /* NULL for a value of the library's own making */
    int rank;
    int64_t shape[LABEL_RANK];
};

/* What is known of a value's later use, beyond its references. */
enum need_of_value {
    UNKNOWN_NEED,
    MAY_BE_WANTED, /* a tape has saved it */
    WILL_BE_WANTED
};

struct value {
    int references;
    int readers; /* how many of those are inputs of recipes */
    int holders; /* and how many are storages */
    clt_dtype dtype;
    int64_t size;
    uint64_t serial;       /* greater than that of any pending input. Two apart, to leave room between */
    struct buffer *buffer; /* NULL while pending */
    struct recipe *recipe; /* NULL once stored */
    struct input *uses;    /* by its readers, oldest first */
    struct value *original, *next_alias; /* graph/alias.h: an original heads the list of its aliases */
    struct origin origin;
    struct label label;
    enum need_of_value need;

    /* Estimates of what is pending behind it, which go stale as inputs are stored. */
    int depth;
    int links;                         /* elementwise operations back to a reduction or routine, or FAR */
    int64_t source_size, source_bytes; /* of its largest operand before any broadcast or widening */
    int64_t needed_bytes;              /* of the largest array that must be stored on the way to it */
    int64_t largest_size;              /* of the pending values behind it, and its own */

    /* What the planner has done with it. */
    int computed;             /* how many kernels have computed it without storing it */
    uint32_t kind;            /* a hash of its operation, type and size, once it has been in a draft */
    uint32_t loop;            /* if not 0, it ends a turn of the loop that has this hash */
    bool has_lasting_readers; /* plan/overwrite.c: a write to its storage should not count on their ending */
    bool is_ranked;      /* a sum that a maximum or a minimum reads, and that must be computed only once */
    uint64_t evaluation; /* the last in which a kernel computed it */
    uint64_t shared;     /* the last in which several kernels were found to want it */
    uint64_t group;      /* the last that it was put in to be stored: exec/walk.h */
    size_t slot;         /* its place on that worker's stack */
    const char *reason;  /* why it was put there, unless it was asked for */

    int64_t charge;            /* its part of the graph's `held_bytes` */
    struct value *prev, *next; /* among the graph's orphans; `prev` is NULL if it is none */

    /* For the draft that has set `visit`. */
    uint64_t visit;
    int newest_term, fusion;

    /* For any other walk, which sets `mark`. */
    uint64_t mark;
    union {
        struct value *link;
        double share;
    };
};

#define FAR 1000

/* A restore becomes the input of values that are older, and takes a serial below theirs. This leaves it room.
 */
#define FIRST_SERIAL 1024

#define REMEMBERED_LOOPS 16
#define WHOLE_VARIANTS 1
#define CUT_VARIANTS 4

/* All values of a context. */
struct graph {
    struct driver *driver;
    uint64_t serial, evaluation;
    uint64_t marks; /* counts visits, marks, groups and captures */

    /* A language binding is at work, which releases each temporary once it is used. A C scope holds them all
     * until it is cleared, so there it means little that a value is held. Set without the lock. */
    _Atomic bool has_binding;

    /* Roughly what the storages' values would take if each were stored at once. */
    double held_bytes;

    /* Orphans are the stored values that no storage holds, so that mostly pending ones keep them alive. */
    struct value *orphans;
    int64_t orphan_bytes;
    int64_t largest_orphan; /* since they were last looked at */
    int64_t excused_bytes;  /* the least that `orphan_bytes` has been since then */

    /* plan/loops.c: hashes of a loop's kernels of several turns, which took all of it or a part. */
    struct loop_memory {
        uint32_t hash, whole[WHOLE_VARIANTS], cut[CUT_VARIANTS];
    } loops[REMEMBERED_LOOPS];
};

static inline int64_t value_bytes(const struct value *value)
{
    return value->size * clt__dtypes[value->dtype].size;
}

static inline struct value *value_retain(struct value *value)
{
    value->references++;
    return value;
}

/* Whether the value may be written over in place, once it is stored, since nothing could tell: its only
 * references are the `known` ones of the writer. */
static inline bool may_be_overwritten(const struct value *value, int known)
{
    return value->references == known;
}

/* Whether the value is pending, and its operation has the trait. */
static inline bool value_is(const struct value *value, enum trait trait)
{
    return value->recipe && (clt__operations[value->recipe->op].traits & trait);
}

/* The value whose kernels store this one: itself, unless it is a pending sibling. */
static inline struct value *leader_of(struct value *value)
{
    return value->recipe && value->recipe->op == OP_SIBLING ? value->recipe->inputs[0].value : value;
}

static inline bool is_constant(const struct value *value)
{
    return !value->buffer && value->recipe->op == OP_CONSTANT;
}

/* Broadcasting has given it more elements than anything that it is computed from. */
static inline bool is_expanded(const struct value *value)
{
    return value->size > value->source_size;
}

/* That or a wider type has given it more bytes. */
static inline bool is_inflated(const struct value *value)
{
    return value_bytes(value) > value->source_bytes;
}

static inline bool comes_from(const struct value *value, struct origin origin)
{
    return value->origin.queue == origin.queue && value->origin.capture == origin.capture;
}

/* graph/recipe.c: making values, and reading recipes */

/* A pending value. The operands' views have one shape, the domain; an operand's value may be NULL. The caller
 * fills in the recipe's union. */
struct value *clt__value_new(struct graph *graph, enum operation op, clt_dtype dtype, int64_t size, int count,
                             const struct operand *operands, struct error *error);

/* A pending result of a routine, whose operands each have their own shape. */
struct value *clt__value_of_routine(struct graph *graph, const struct routine *routine, clt_dtype dtype,
                                    const struct view *output, int count, const struct operand *operands,
                                    const void *parameters, size_t parameter_bytes, struct error *error);

/* The next output of the routine that computes `leader`, which nothing has had the chance to evaluate. */
struct value *clt__value_sibling(struct graph *graph, struct value *leader, struct sibling sibling,
                                 struct error *error);

/* A stored value, which takes over the reference to `buffer`, also when it fails. */
struct value *clt__value_stored(struct graph *graph, clt_dtype dtype, int64_t size, struct buffer *buffer,
                                struct error *error);

/* A pending, row-major copy of what an operand shows. */
struct value *clt__value_copy(struct graph *graph, const struct operand *operand, struct error *error);

/* A value like this one in all but its references, with the `link` of each input in place of that input. */
struct value *clt__value_clone(const struct value *value, struct error *error);

/* Frees a recipe that is no longer in use, unless it lies in its value's own allocation. */
void clt__free_recipe(struct value *value);

/* Refreshes the estimates from those of the inputs. */
void clt__value_estimate(struct value *value);

/* The number of elements that a patch writes. */
int64_t clt__region_size(const struct value *patch);

void clt__whole_operand(struct value *value, struct operand *operand);

/* What a reader sees of an input. A gather may see more. */
void clt__input_operand(const struct input *input, struct operand *operand);

/* graph/value.c: who refers to a value, and its end */

/* Fills in a new input of `reader`, with a reference to the value, which may be NULL. */
void clt__link_input(struct input *input, struct value *reader, struct value *value);

/* Gives an input another value with the same elements, and takes over the reference to it. */
void clt__replace_input(struct graph *graph, struct input *input, struct value *other);

/* Makes an input read a new pending value, which it takes over, and gives that its place in the order. */
void clt__interpose(struct graph *graph, struct input *input, struct value *between);

/* Ends a value's time as pending: it takes over the reference to `buffer` and drops its inputs. */
void clt__value_store(struct graph *graph, struct value *value, struct buffer *buffer);

/* Gives a pending value the recipe of another with the same elements, which it consumes. */
void clt__value_redefine(struct graph *graph, struct value *value, struct value *other);

/* Notes that one more of its references, or one fewer, is a storage's. */
void clt__value_hold(struct graph *graph, struct value *value);
void clt__value_let_go(struct graph *graph, struct value *value);

/* NULL is ignored. */
void clt__value_release(struct graph *graph, struct value *value);

#endif
