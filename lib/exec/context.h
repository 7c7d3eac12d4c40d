/* A context, and the workers that use it.
 *
 * One lock covers all of a context. Everything in exec/ is called with it held, and releases it to compile or
 * wait; after that, any pending value may have been stored, and any stored one overwritten and made pending.
 */
#ifndef CLT_EXEC_CONTEXT_H
#define CLT_EXEC_CONTEXT_H

#include "base/tuning_file.h"
#include "cache/programs.h"
#include "graph/list.h"
#include "plan/sequence.h"

struct context {
    pthread_mutex_t lock;
    int references; /* workers and storages */
    struct settings settings;
    struct target target;
    struct log log;
    struct driver driver;
    struct graph graph;
    struct programs programs;
    struct function *functions; /* exec/custom.c */

    /* exec/generic.c */
    uint32_t generic_programs; /* that have been used */
    int needless_builds; /* awaited for want of generic programs, and not yet matched by building those */

    struct reader *readers;         /* exec/reader.c */
    struct vkfft_plan *vkfft_plans; /* exec/vkfft.c */

    /* scope/tape.h. A call may look without the lock, to see that there are none. */
    struct scout *_Atomic scouts;

    /* exec/faults.c */
    struct buffer *reports;
    int checks;
};

/* A kernel's own, one for a copy inside a routine, and one for a routine that runs without its epilogue. */
enum {
    MAIN_DRAFT,
    COPY_DRAFT,
    PLAIN_DRAFT,
    DRAFTS
};

/* exec/small_work.h */
struct stint {
    bool is_due, is_on;
    int streak;         /* of small launches, up to the last */
    int doublings;      /* of the streak that the next stint needs */
    int64_t operations; /* that the host has done in this one */
    uint64_t since;     /* the graph's serial at its start */
    void *scratch;
};

/* What one thread at a time works with: a queue, an error, and room to plan in. */
struct worker {
    struct context *context;
    struct queue *queue;
    struct draft *draft;      /* DRAFTS of them */
    struct plan *plan;        /* like the drafts, made at the first evaluation */
    struct value_list stack;  /* exec/walk.h */
    struct value_list groups; /* on their way to the stack */
    struct sequence sequence;
    struct text key;
    struct text steps; /* exec/steps.h */
    struct stint stint;
    bool is_precompiling;
    bool has_compiled; /* for the routine that it is about to run again, which may lack further programs */
    bool is_warming;   /* its routines launch their stand-ins, whatever programs there are */
    struct recording *recording; /* during a capture */
    uint64_t last_read;          /* its number among those of the queue's reader */
    struct error error;
    struct text long_message; /* the error's, if that has a build log, which may be of any length */
};

/* Returns with one reference and the lock held, or NULL. With the caller's `queue`, it is on that context. */
struct context *clt__context_open(const char *const *settings, cl_command_queue queue, struct error *error);

struct tuning_owner clt__tuning_owner(const struct context *context);

static inline void lock_context(struct context *context)
{
    pthread_mutex_lock(&context->lock);
}

/* Also gives back the callers' memory that has fallen out of use. */
static inline void unlock_context(struct context *context)
{
    if (context->driver.returning)
        clt__return_borrowed(&context->driver, &context->lock);
    pthread_mutex_unlock(&context->lock);
}

/* Unlocks, and drops a reference. */
void clt__context_leave(struct context *context);

/* Gives a zeroed worker a reference to the context, and `queue` or, if that is NULL, one of its own. */
bool clt__worker_start(struct worker *worker, struct context *context, struct queue *queue);

/* Takes the lock itself. */
void clt__worker_end(struct worker *worker);

/* That of the values that the worker records now. */
struct origin clt__origin(const struct worker *worker);

/* Waits for a moment, then does the chores that finished work allows. */
bool clt__worker_wait(struct worker *worker, struct moment moment);

/* Waits if the host has run too far ahead of the device. */
bool clt__worker_pace(struct worker *worker);

#endif
