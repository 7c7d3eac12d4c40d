/* Tensor handles: making, releasing and describing them. */
#include <string.h>

#include "exec/evaluate.h"
#include "scope/record.h"
#include "scope/scope.h"

/* Whether that was the last reference. A sole owner needs no atomic write, which is slow on some processors.
 */
static bool drop_reference(atomic_int *references)
{
    return atomic_load_explicit(references, memory_order_acquire) == 1 || --*references == 0;
}

static size_t tensor_bytes(const struct view *view)
{
    return sizeof(clt_tensor) + (size_t)view->rank * sizeof(struct axis);
}

/* A storage's first tensor lies in the storage's own allocation, and is freed with it. */
static clt_tensor *first_tensor(struct storage *storage)
{
    _Static_assert(sizeof *storage % _Alignof(clt_tensor) == 0, "a tensor can follow a storage");
    return (clt_tensor *)(storage + 1);
}

/* Fills in `x`, which takes over a reference to the storage. */
static clt_tensor *set_up(clt_scope *s, clt_tensor *x, struct storage *storage, clt_dtype dtype,
                          const struct view *view)
{
    atomic_init(&x->references, 1);
    x->context = context_of(s);
    x->storage = storage;
    x->dtype = dtype;
    x->weak = false;
    x->size = clt__view_size(view);
    x->offset = view->offset;
    x->rank = view->rank;
    for (int axis = 0; axis < view->rank; axis++)
        x->axes[axis] = view->axes[axis];
    return clt__hold(s, x);
}

clt_tensor *clt__tensor_on(clt_scope *s, struct storage *storage, clt_dtype dtype, const struct view *view)
{
    clt_tensor *x = malloc(tensor_bytes(view));
    if (!x) {
        clt__out_of_host_memory(&worker_of(s)->error);
        return NULL;
    }
    storage->references++;
    return set_up(s, x, storage, dtype, view);
}

/* Releases the lock and the value, which may be NULL. An earlier failure stays the scope's error. */
static clt_tensor *give_up(clt_scope *s, struct value *value)
{
    clt__out_of_host_memory(&worker_of(s)->error);
    clt__value_release(&context_of(s)->graph, value);
    unlock_context(context_of(s));
    return NULL;
}

clt_tensor *clt__tensor_on_value(clt_scope *s, struct value *value, clt_dtype dtype, const struct view *view)
{
    struct context *context = context_of(s);
    struct storage *storage = malloc(sizeof *storage + tensor_bytes(view));
    if (!storage)
        return give_up(s, value);
    *storage = (struct storage){
        .references = 1, .dtype = value->dtype, .size = value->size, .birth = context->graph.marks};
    clt__set_value(&context->graph, storage, value);
    storage->capture = worker_of(s)->recording ? clt__origin(worker_of(s)).capture : 0;
    context->references++;
    unlock_context(context);
    return set_up(s, first_tensor(storage), storage, dtype, view);
}

clt_tensor *clt__tensor_of(clt_scope *s, struct value *value, const struct view *view)
{
    if (!value || (!value->buffer && !clt__catch_up(worker_of(s), value)))
        return give_up(s, value);
    clt__label_value(worker_of(s), value, view);
    return clt__tensor_on_value(s, value, value->dtype, view);
}

clt_tensor *clt_retain(clt_tensor *x)
{
    if (x)
        x->references++;
    return x;
}

static void discard(void *memory, struct quarantine *quarantine)
{
    if (!quarantine) {
        free(memory);
        return;
    }
    void **place = &quarantine->memory[quarantine->next++ % COUNT_OF(quarantine->memory)];
    free(*place);
    *place = memory;
}

static void release_storage(struct context *context, struct storage *storage, struct quarantine *quarantine)
{
    if (!drop_reference(&storage->references) || clt__forked)
        return;
    lock_context(context);
    clt__set_value(&context->graph, storage, NULL);
    clt__context_leave(context);
    discard(storage, quarantine);
}

void clt__release_storage(struct context *context, struct storage *storage)
{
    release_storage(context, storage, NULL);
}

void clt__release_tensor(clt_tensor *x, struct quarantine *quarantine)
{
    if (!x || !drop_reference(&x->references))
        return;
    struct context *context = x->context;
    struct storage *storage = x->storage;
    x->context = NULL;
    if (x != first_tensor(storage))
        discard(x, quarantine);
    release_storage(context, storage, quarantine);
}

void clt_release(clt_tensor *x)
{
    clt__release_tensor(x, NULL);
}

void clt__view_of(const clt_tensor *x, struct view *view)
{
    view->rank = x->rank;
    view->offset = x->offset;
    for (int axis = 0; axis < x->rank; axis++)
        view->axes[axis] = x->axes[axis];
}

clt_dtype clt_dtype_of(const clt_tensor *x)
{
    return x ? x->dtype : CLT_AUTO;
}

int clt_rank_of(const clt_tensor *x)
{
    return x ? x->rank : 0;
}

clt_dims clt_shape_of(const clt_tensor *x)
{
    clt_dims shape = {.count = clt_rank_of(x)};
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] = x->axes[axis].size;
    return shape;
}

clt_dims clt_strides_of(const clt_tensor *x)
{
    clt_dims strides = {.count = clt_rank_of(x)};
    for (int axis = 0; axis < strides.count; axis++)
        strides.at[axis] = x->axes[axis].stride;
    return strides;
}

int64_t clt_size_of(const clt_tensor *x)
{
    return x ? x->size : 0;
}

int64_t clt_length_of(const clt_tensor *x, int axis)
{
    int rank = clt_rank_of(x);
    return axis >= -rank && axis < rank ? x->axes[axis < 0 ? axis + rank : axis].size : 0;
}

unsigned clt_residency(const clt_tensor *x)
{
    if (!x || !x->context || clt__forked)
        return 0;
    lock_context(x->context);
    const struct buffer *buffer = x->storage->value->buffer;
    unsigned residency = buffer ? buffer->residency : 0;
    unlock_context(x->context);
    return residency;
}
