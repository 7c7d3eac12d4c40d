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

/* The same inside a recipe, whose shape it has. */
struct input {
    struct value *value;
    int64_t offset;
    const int64_t *strides;
};

struct routine_call {
    const struct routine *routine;
    struct view output, inputs[MAX_ROUTINE_INPUTS];
    max_align_t parameters[];
};

/* An operation over a domain, which is as collapsed as its inputs allow. The domain's row-major order is that
 * of the value's elements; for a reduction each element stands for `extent` consecutive points, and for a
 * patch the domain is the region, which is inputs[0]'s view. */
struct recipe {
    enum operation op;
    int input_count, rank;
    const int64_t *shape;
    struct input inputs[MAX_ARITY];
    union {
        struct scalar constant;
        int64_t extent;
        bool restores; /* a patch that undoes a write in place */
        struct routine_call *call;
        const struct function *function;
    };
};

static inline int cost_of(const struct recipe *recipe)
{
    return recipe->op == OP_CUSTOM ? recipe->function->cost : clt__operations[recipe->op].cost;
}

struct value {
    int references;
    clt_dtype dtype;
    int64_t size;
    uint64_t serial;       /* greater than that of any input that it can fuse */
    struct buffer *buffer; /* NULL while pending */
    struct recipe *recipe; /* NULL once stored */

    /* Estimates of what is pending behind it, which go stale as inputs are stored. */
    int depth;
    int64_t held_bytes;  /* of the stored values that it keeps alive */
    int64_t source_size; /* the size of its largest operand before any broadcast */

    int readers;         /* how many inputs of recipes it is */
    int computed;        /* how many kernels have computed it without storing it */
    uint64_t evaluation; /* the last in which one did */
    uint64_t assumed;    /* the dry run that takes it for stored */

    /* For the walk that has set `visit`. */
    uint64_t visit;
    int note;
    struct value *link;
};

/* All values of a context. */
struct graph {
    struct driver *driver;
    uint64_t serial, visit, evaluation;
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

/* Broadcasting has made it larger than anything that it is computed from. */
static inline bool is_expanded(const struct value *value)
{
    return value->size > value->source_size;
}

/* A pending value. The operands' views have one shape, the domain; an operand's value may be NULL. The caller
 * fills in the recipe's union. */
struct value *clt__value_new(struct graph *graph, enum operation op, clt_dtype dtype, int64_t size, int count,
                             const struct operand *operands, struct error *error);

/* A pending result of a routine, whose operands each have their own shape. */
struct value *clt__value_of_routine(struct graph *graph, const struct routine *routine, clt_dtype dtype,
                                    const struct view *output, int count, const struct operand *operands,
                                    const void *parameters, size_t parameter_bytes, struct error *error);

/* A stored value, which takes over the reference to `buffer`, also when it fails. */
struct value *clt__value_stored(struct graph *graph, clt_dtype dtype, int64_t size, struct buffer *buffer,
                                struct error *error);

/* A pending, row-major copy of what an operand shows. */
struct value *clt__value_copy(struct graph *graph, const struct operand *operand, struct error *error);

/* Ends a value's time as pending: it takes over the reference to `buffer` and drops its inputs. */
void clt__value_store(struct graph *graph, struct value *value, struct buffer *buffer);

/* Makes a value whose buffer has been taken pending again, with the recipe of `pending`, which it consumes.
 */
void clt__value_redefine(struct value *value, struct value *pending);

/* Gives a pending value another input with the same elements, and takes over the reference to it. */
void clt__value_replace_input(struct graph *graph, struct value *value, int input, struct value *other);

/* NULL is ignored. */
void clt__value_release(struct graph *graph, struct value *value);

/* Refreshes the estimates from those of the inputs. */
void clt__value_estimate(struct value *value);

void clt__whole_operand(struct value *value, struct operand *operand);
void clt__input_operand(const struct recipe *recipe, int input, struct operand *operand);

#endif
