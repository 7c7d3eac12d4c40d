/* What a scope is, for the files of this folder. */
#ifndef CLT_SCOPE_SCOPE_H
#define CLT_SCOPE_SCOPE_H

#include "exec/storage.h"
#include "scope/call.h"

#define FORK_MESSAGE                                                                                         \
    "this process was forked after OpenCL was in use, and drivers do not survive that; start a new process " \
    "(in Python, with the 'spawn' method)"

#define CLEARED_MESSAGE                                                                                \
    "was released when its scope was cleared or closed; list it in clt_clear_except, or hold it with " \
    "clt_keep"

/* The memory of the handles that were cleared last, whose `context` is NULL. Freed at once, it would become
 * the next tensor's, and a handle that a loop forgot to keep would crash it or silently mean that tensor. */
struct quarantine {
    void *memory[256];
    unsigned next;
};

/* What a scope shares with those nested in it. */
struct family {
    atomic_int references;
    int frames;              /* open now */
    size_t frame_start;      /* how many tensors the scope held when the outermost opened */
    bool muted;              /* no tape records its calls: scope/rule.h */
    const char *pulled_back; /* the call whose rule is running */
    struct worker worker;
    struct quarantine quarantine;
};

struct clt_scope {
    struct family *family;
    clt_tensor **tensors;
    size_t count, capacity;
};

static inline struct worker *worker_of(const clt_scope *s)
{
    return &s->family->worker;
}

static inline struct context *context_of(const clt_scope *s)
{
    return s->family->worker.context;
}

static inline bool has_failed(const clt_scope *s)
{
    return s->family->worker.error.status != CLT_OK;
}

/* What clt_open does, with the context of the caller's `queue` unless that is NULL. */
clt_scope *clt__open_scope(const char *call, const char *const *settings, cl_command_queue queue);

/* A new scope whose error cannot be cleared. */
clt_scope *clt__failed_scope(const char *call, clt_status status, const char *message);

/* A new scope on a context, with `queue` or, if that is NULL, one of its own. Never NULL. */
clt_scope *clt__scope_on(struct context *context, struct queue *queue);

/* Gives the scope the caller's reference to `x`, and returns `x`. On failure releases it and returns NULL. */
clt_tensor *clt__hold(clt_scope *s, clt_tensor *x);

/* Releases the scope's tensors from position `start` on. */
void clt__release_from(clt_scope *s, size_t start);

/* scope/capture.c */

/* During a capture: notes that a call uses these tensors. */
bool clt__capture_operands(clt_scope *s, int count, clt_tensor *const *operands);

/* Ends the scope's capture, if it has one, with no graph. */
void clt__abandon_capture(clt_scope *s);

/* scope/sharing.c */

bool clt__check_access(clt_scope *s, clt_access access);

/* Makes the view of the caller's memory, from its lowest element on. Returns how many it spans, or -1. */
int64_t clt__wrapped_view(clt_scope *s, clt_dtype dtype, const clt_dims *shape, const clt_dims *strides,
                          struct view *view);

/* scope/shapes.c */

/* Whether `bytes` is the size of the elements of `x`; else a failure. */
bool clt__check_bytes(clt_scope *s, const clt_tensor *x, size_t bytes);

/* The view of `x` in the sizes of `shape`, or a failure if it does not broadcast to them. */
bool clt__broadcast_view(clt_scope *s, const clt_tensor *x, int rank, const struct axis *shape,
                         struct view *view);

/* scope/tensor.c */

/* As clt_release, but what that would free takes the oldest place in the quarantine, unless that is NULL. */
void clt__release_tensor(clt_tensor *x, struct quarantine *quarantine);

/* A tensor on `storage`, to which it adds a reference. */
clt_tensor *clt__tensor_on(clt_scope *s, struct storage *storage, clt_dtype dtype, const struct view *view);

/* Takes the lock, which it releases, and a reference to a value. Returns a tensor on a new storage. */
clt_tensor *clt__tensor_on_value(clt_scope *s, struct value *value, clt_dtype dtype, const struct view *view);

/* Drops a reference to a storage that no tensor has. Call it without the lock. */
void clt__release_storage(struct context *context, struct storage *storage);

/* Takes the lock, which it releases, and a new value, which may be NULL after a failure. Returns a tensor on
 * a new storage. */
clt_tensor *clt__tensor_of(clt_scope *s, struct value *value, const struct view *view);

#endif
