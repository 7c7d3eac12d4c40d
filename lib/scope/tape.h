/* Tapes: what was done to the storages that depend on watched ones. grad/ reads them backwards.
 *
 * A *version* is what one storage holds between two writes. A storage has a *mark* for each tape that follows
 * it, which names its present version there. A call that uses a marked storage adds an entry to each such
 * tape. The context's lock covers the marks, and a tape until it stops. */
#ifndef CLT_SCOPE_TAPE_H
#define CLT_SCOPE_TAPE_H

#include "scope/record.h"
#include "scope/rule.h"
#include "scope/scope.h"

struct version {
    clt_dtype dtype;
    int64_t size;
    const char *hidden_by; /* the call whose rule has saved it, and cannot say what it depends on */
    bool is_parameter;
    bool is_read; /* it is an input of an entry */
    uint64_t visit;

    /* Its gradient so far: grad/sums.h. */
    clt_tensor *sum;
    bool owns_sum;
    int passes;
    struct version *next_changed;
    bool has_changed;
};

/* How an entry sees a version, which is NULL for a tensor that the tape does not follow. */
struct edge {
    struct version *version;
    clt_dtype dtype;
    int rank;
    int64_t offset;
    struct axis *axes;
};

/* One allocation holds an entry and all that it points to, but for its inputs' versions. */
struct tape_entry {
    struct tape_entry *older;
    const struct rule *rule; /* NULL for a primitive */
    enum operation op;
    const char *call;
    bool is_of_gradient; /* the rule of `call` has recorded it */
    int input_count, output_count, saved_count, mark_count;
    struct edge *inputs, *outputs;
    clt_tensor **saved; /* with references */
    struct mark *marks;
    void *parameters;
};

struct clt_tape {
    struct context *context; /* with a reference */
    uint64_t serial;
    bool is_recording, is_spent, is_broken;

    /* The outputs of the first entry are the parameters. The inputs of `results`, the last, are the results.
     */
    struct tape_entry *first, *newest, *results;

    uint64_t visit;
    struct clt_tape *next_visited;
};

/* A set of storages, with references. */
struct storages {
    struct storage **at;
    int count, capacity;
};

static inline bool has_storage(const struct storages *set, const struct storage *storage)
{
    for (int i = 0; i < set->count; i++)
        if (set->at[i] == storage)
            return true;
    return false;
}

/* While a thread runs a checkpoint's function, older tapes record nothing of it. A scout lists what the
 * function uses of the storages that are older than the call, other than its inputs. */
struct scout {
    struct scout *_Atomic next;
    pthread_t thread;
    uint64_t serial;
    struct storages captured; /* those through which a gradient flows */
    struct storages operands, written;
    struct tensors inputs;
    bool has_written_outside; /* to floats that are older than the call, and are not among its inputs */
};

/* Under the lock: the innermost scout of this thread, or NULL. */
static inline struct scout *present_scout(const struct context *context)
{
    struct scout *scout = context->scouts;
    while (scout && !pthread_equal(scout->thread, pthread_self()))
        scout = scout->next;
    return scout;
}

static inline bool is_among(const struct storage *storage, struct tensors tensors)
{
    for (int i = 0; i < tensors.count; i++)
        if (tensors.at[i] && tensors.at[i]->storage == storage)
            return true;
    return false;
}

static inline bool is_outside(const struct scout *scout, const struct storage *storage)
{
    return pthread_equal(scout->thread, pthread_self()) && storage->birth < scout->serial &&
           !is_among(storage, scout->inputs);
}

/* The parameters of the primitives' entries. A routine's entry, or a caller's function's, has no rule. */

struct reduction_use {
    uint32_t axes;
    bool keepdims;
};

/* OP_GATHER and OP_WRITE have a region_use, and save their offsets. A write's inputs are its target and its
 * value. OP_GUARD has the stretches of clt__rearrange, and OP_ASSEMBLE the axis of clt__join. */

static inline bool is_marked(const clt_tensor *x)
{
    return x && atomic_load_explicit(&x->storage->marks, memory_order_relaxed);
}

static inline bool is_taped(const clt_scope *s, int count, clt_tensor *const *inputs)
{
    for (int i = 0; i < count; i++)
        if (is_marked(inputs[i]))
            return !s->family->muted && !has_failed(s);
    return false;
}

/* scope/tape.c */

enum saving {
    SAVES_TRACED, /* the tapes have seen how the saved tensors were made */
    SAVES_HIDDEN
};

/* Adds an entry to each tape that follows an input, and gives the outputs' storages new versions there. */
void clt__record_entry(clt_scope *s, enum operation op, const struct rule_use *use, enum saving saving);

/* Under the lock: the same for one tape, whatever it follows. The entry holds the inputs themselves. */
struct tape_entry *clt__add_bare_entry(clt_scope *s, clt_tape *tape, struct tensors inputs,
                                       struct tensors outputs);

/* Takes the lock, and tells this thread's scouts of a call's operands. */
void clt__note_operands(clt_scope *s, int count, clt_tensor *const *operands);

/* Under the lock: tells them that `x` is being written. */
void clt__note_write(clt_scope *s, const clt_tensor *x);

/* Takes the lock, and removes the tape's marks. */
void clt__stop_tape(clt_tape *tape);

/* Without the lock. */
void clt__drop_saved(struct tape_entry *entry);

/* scope/saved.c */

/* A tensor with the present elements of `x`, which no write changes. It is on the same value, or is a pending
 * copy if `x` is a small part of that and `may_copy`. */
clt_tensor *clt__snapshot(clt_scope *s, clt_tensor *x, bool may_copy);

/* scope/taped.c: the primitives' entries. Each is for a call that is_taped, and returns its result. */

clt_tensor *clt__tape_elementwise(clt_scope *s, enum operation op, clt_tensor *const *operands,
                                  clt_tensor *result);
clt_tensor *clt__tape_reduction(clt_scope *s, enum operation op, clt_tensor *x, struct reduction_use use,
                                clt_tensor *result);
clt_tensor *clt__tape_gather(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                             clt_tensor *result);
clt_tensor *clt__tape_plain(clt_scope *s, enum operation op, struct tensors inputs, const void *parameters,
                            size_t parameter_bytes, clt_tensor *result);

/* After the write. `value` is NULL if it is a constant. */
void clt__tape_write(clt_scope *s, clt_tensor *x, const struct region_use *use, clt_tensor *offsets,
                     clt_tensor *value);

/* A gradient that reaches the storage of an output will fail. */
void clt__tape_without_rule(clt_scope *s, struct tensors inputs, struct tensors outputs);

#endif
