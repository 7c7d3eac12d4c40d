/* Opening and closing scopes, what they hold, and their error. */
#include "scope/scope.h"

#include "routines/matmul.h"

/* Stands in for a scope that there was no memory for. Nothing ever writes to it. */
static struct family no_family = {
    .worker.error = {.status = CLT_MEMORY_ERROR, .message = "the host is out of memory for a new scope"}};
static clt_scope no_scope = {.family = &no_family};

static clt_scope *new_family(void)
{
    clt_scope *s = calloc(1, sizeof *s);
    struct family *family = s ? calloc(1, sizeof *family) : NULL;
    if (!family) {
        free(s);
        return &no_scope;
    }
    family->references = 1;
    s->family = family;
    return s;
}

clt_scope *clt__failed_scope(const char *call, clt_status status, const char *message)
{
    clt_scope *s = new_family();
    clt__error(&worker_of(s)->error, status, "%s: %s", call, message);
    return s;
}

clt_scope *clt__open_scope(const char *call, const char *const *settings, cl_command_queue queue)
{
    if (clt__forked)
        return clt__failed_scope(call, CLT_DEVICE_ERROR, FORK_MESSAGE);
    clt_scope *s = new_family();
    if (s == &no_scope)
        return s;
    struct worker *worker = worker_of(s);
    worker->error.call = call;
    struct context *context = clt__context_open(settings, queue, &worker->error);
    if (context) {
        /* The only queue that a new context can have is the caller's. */
        if (clt__check_matmul_name(&context->settings, &worker->error))
            clt__worker_start(worker, context, context->driver.queues);
        clt__context_leave(context);
    }
    worker->error.call = NULL;
    return s;
}

clt_scope *clt_open(const char *const *settings)
{
    return clt__open_scope(__func__, settings, NULL);
}

clt_scope *clt__scope_on(struct context *context, struct queue *queue)
{
    clt_scope *s = new_family();
    if (s == &no_scope)
        return s;
    lock_context(context);
    clt__worker_start(worker_of(s), context, queue);
    unlock_context(context);
    return s;
}

static clt_scope *sibling(const char *call, const clt_scope *s, bool same_queue)
{
    if (!s)
        return clt__failed_scope(call, CLT_VALUE_ERROR, "the scope is NULL");
    if (!context_of(s))
        return clt__failed_scope(call, clt_error(s), clt_error_message(s));
    if (clt__forked)
        return clt__failed_scope(call, CLT_DEVICE_ERROR, FORK_MESSAGE);
    return clt__scope_on(context_of(s), same_queue ? worker_of(s)->queue : NULL);
}

clt_scope *clt_stream(clt_scope *s)
{
    return sibling(__func__, s, false);
}

clt_scope *clt_branch(clt_scope *s)
{
    return sibling(__func__, s, true);
}

clt_scope *clt_nest(clt_scope *parent)
{
    if (!parent)
        return clt__failed_scope(__func__, CLT_VALUE_ERROR, "the scope is NULL");
    clt_scope *s = parent == &no_scope ? NULL : calloc(1, sizeof *s);
    if (!s) {
        clt__out_of_host_memory(&worker_of(parent)->error);
        return &no_scope;
    }
    s->family = parent->family;
    s->family->references++;
    return s;
}

void clt_close(clt_scope *s)
{
    if (!s || s == &no_scope)
        return;
    clt_clear(s);
    if (--s->family->references == 0) {
        clt__abandon_capture(s);
        clt__worker_end(worker_of(s));
        for (int i = 0; i < COUNT_OF(s->family->quarantine.memory); i++)
            free(s->family->quarantine.memory[i]);
        free(s->family);
    }
    free(s->tensors);
    free(s);
}

clt_tensor *clt__hold(clt_scope *s, clt_tensor *x)
{
    if (s->count == s->capacity) {
        size_t capacity = 2 * s->capacity + 16;
        clt_tensor **grown = s == &no_scope ? NULL : realloc(s->tensors, capacity * sizeof(clt_tensor *));
        if (!grown) {
            clt__out_of_host_memory(&worker_of(s)->error);
            clt_release(x);
            return NULL;
        }
        s->tensors = grown;
        s->capacity = capacity;
    }
    s->tensors[s->count++] = x;
    return x;
}

void clt__release_from(clt_scope *s, size_t start)
{
    while (s->count > start)
        clt_release(s->tensors[--s->count]);
}

void clt_clear(clt_scope *s)
{
    while (s && s->count)
        clt__release_tensor(s->tensors[--s->count], &s->family->quarantine);
}

static bool check_not_cleared(clt_scope *s, const char *call, int count, clt_tensor *const *tensors)
{
    for (int i = 0; i < count; i++)
        if (tensors[i] && !tensors[i]->context)
            return clt__error(&worker_of(s)->error, CLT_VALUE_ERROR, "%s: tensor %d " CLEARED_MESSAGE, call,
                              i + 1);
    return true;
}

void clt_clear_except(clt_scope *s, int count, clt_tensor *const *kept)
{
    if (!s)
        return;
    if (count < 0 || (count && !kept)) {
        clt__error(&worker_of(s)->error, CLT_VALUE_ERROR, "%s: the list of %d tensors is %s", __func__, count,
                   kept ? "impossible" : "NULL");
        return;
    }
    if (!check_not_cleared(s, __func__, count, kept))
        return;
    for (int i = 0; i < count; i++)
        clt_retain(kept[i]);
    clt_clear(s);
    for (int i = 0; i < count; i++)
        if (kept[i])
            clt__hold(s, kept[i]);
}

clt_tensor *clt_keep(clt_scope *s, clt_tensor *x)
{
    if (s && !x)
        clt__error(&worker_of(s)->error, CLT_VALUE_ERROR, "%s: the tensor is NULL", __func__);
    return s && x && check_not_cleared(s, __func__, 1, &x) ? clt__hold(s, clt_retain(x)) : NULL;
}

clt_tensor *clt_detach(clt_scope *s, clt_tensor *x)
{
    clt_retain(x);
    if (s && context_of(s) && !context_of(s)->graph.has_binding)
        context_of(s)->graph.has_binding = true;
    if (s)
        clt__release_from(s, 0);
    return x;
}

clt_status clt_error(const clt_scope *s)
{
    return s ? worker_of(s)->error.status : CLT_VALUE_ERROR;
}

const char *clt_error_message(const clt_scope *s)
{
    if (!s)
        return "the scope is NULL";
    const struct text *whole = &worker_of(s)->long_message;
    return whole->data ? whole->data : worker_of(s)->error.message;
}

void clt_clear_error(clt_scope *s)
{
    if (!s || !context_of(s))
        return;
    worker_of(s)->error.status = CLT_OK;
    worker_of(s)->error.message[0] = '\0';
    clt__text_free(&worker_of(s)->long_message);
}

void clt_fail(clt_scope *s, clt_status status, const char *message)
{
    if (s && status != CLT_OK)
        clt__error(&worker_of(s)->error, status, "%s", message ? message : "");
}

uint64_t clt_counter(const clt_scope *s, clt_counter_id id)
{
    if (!s || !context_of(s) || clt__forked || (unsigned)id >= COUNTER_COUNT)
        return 0;
    lock_context(context_of(s));
    uint64_t count = context_of(s)->driver.counters[id];
    unlock_context(context_of(s));
    return count;
}

void clt_log_to(clt_scope *s, clt_log_callback *callback, void *user)
{
    if (!s || !context_of(s) || clt__forked)
        return;
    lock_context(context_of(s));
    context_of(s)->log.callback = callback;
    context_of(s)->log.user = user;
    unlock_context(context_of(s));
}

void clt_while_waiting(clt_scope *s, clt_wait_callback *callback, void *user)
{
    if (s && context_of(s))
        worker_of(s)->error.watch = (struct watch){.callback = callback, .user = user};
}
