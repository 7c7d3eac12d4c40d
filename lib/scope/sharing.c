/* Sharing memory with the caller: wrapping theirs, mapping ours, and handing either back. */
#include "scope/record.h"
#include "scope/rule.h"
#include "scope/scope.h"

bool clt__check_access(clt_scope *s, clt_access access)
{
    return access == CLT_READ || access == CLT_READ_WRITE ||
           clt__fail(s, CLT_VALUE_ERROR, "%d is not a clt_access", (int)access);
}

int64_t clt__wrapped_view(clt_scope *s, clt_dtype dtype, const clt_dims *shape, const clt_dims *strides,
                          struct view *view)
{
    int64_t size = clt__checked_size(s, dtype, *shape);
    if (size >= 0 && strides->count && strides->count != shape->count)
        clt__fail(s, CLT_SHAPE_ERROR, "shape %s has %d axes, but there are %d strides",
                  clt__shape_text(*shape).text, shape->count, strides->count);
    if (has_failed(s))
        return -1;
    clt__row_major(view, shape->count, shape->at);
    if (size == 0)
        return 0;
    for (int axis = 0; axis < strides->count; axis++)
        view->axes[axis].stride = strides->at[axis];
    struct span span;
    int64_t limit = INT64_MAX / 4 / clt__dtypes[dtype].size;
    if (!clt__view_span(view, &span) || span.first < -limit || span.last > limit) {
        clt__fail(s, CLT_SHAPE_ERROR, "the strides reach further than memory does");
        return -1;
    }
    view->offset = -span.first;
    return span.last - span.first + 1;
}

static clt_tensor *wrap(clt_scope *s, clt_dtype dtype, const clt_dims *shape, const clt_dims *strides,
                        char *data, clt_access access, clt_release_callback *release, void *user)
{
    struct view view;
    int64_t size = clt__check_access(s, access) ? clt__wrapped_view(s, dtype, shape, strides, &view) : -1;
    if (size < 0)
        return NULL;
    int element = clt__dtypes[dtype].size, alignment = clt__dtypes[clt__dtypes[dtype].real].size;
    if (size && !data)
        return clt__fail(s, CLT_VALUE_ERROR, "the data is NULL");
    if (size && (uintptr_t)data % (uintptr_t)alignment)
        return clt__fail(s, CLT_VALUE_ERROR, "the data is not aligned to %d bytes, as %s needs", alignment,
                         clt__dtypes[dtype].name);

    struct context *context = context_of(s);
    struct error *error = &worker_of(s)->error;
    lock_context(context);
    struct buffer *buffer = clt__buffer_borrow(&context->driver, size ? data - view.offset * element : data,
                                               (size_t)(size * element), error);
    clt_tensor *x = clt__tensor_of(s, clt__value_stored(&context->graph, dtype, size, buffer, error), &view);
    if (x) {
        x->storage->wrapped = true;
        x->storage->read_only = access == CLT_READ;
        buffer->lender->release = release;
        buffer->lender->user = user;
    }
    return x;
}

clt_tensor *clt_wrap_host(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_dims strides, void *data,
                          clt_access access, clt_release_callback *release, void *user)
{
    return CREATION(s, wrap(s, dtype, &shape, &strides, data, access, release, user));
}

static void sync_storage(clt_scope *s, struct storage *storage)
{
    struct worker *worker = worker_of(s);
    lock_context(worker->context);
    bool wraps_host = storage->wrapped && !storage->adopted;
    if (storage->maps || wraps_host) {
        clt__hand_to_host(worker, storage, wraps_host || storage->mapped_for_writing);
    } else if (storage->exported) {
        if (clt__may_read(worker) && clt__hand_to_device(worker, storage, caller_may_write(storage)))
            clt__worker_wait(worker, queue_now(worker->queue));
    } else {
        const struct buffer *buffer = clt__stored_buffer(worker, storage);
        if (buffer && buffer->block)
            clt__worker_wait(worker, buffer->block->usage.write);
    }
    unlock_context(worker->context);
}

clt_status clt_sync(clt_scope *s, clt_tensor *x)
{
    return COMMAND(s, sync_storage(s, x->storage), x);
}

static void *map(clt_scope *s, clt_tensor *x, clt_access access)
{
    struct storage *storage = x->storage;
    bool writes = access == CLT_READ_WRITE;
    if (!clt__check_access(s, access) || (writes && !clt__refuse_watched(s, x)))
        return NULL;
    if (writes && storage->read_only)
        return clt__fail(s, CLT_VALUE_ERROR, "the tensor is read-only");
    /* Uploading the storage would write over the rest of the caller's buffer too. */
    if (writes && storage->adopted)
        return clt__fail(s, CLT_VALUE_ERROR, "a wrapped cl_mem can be mapped for reading only");
    lock_context(context_of(s));
    struct buffer *buffer = clt__hand_to_host(worker_of(s), storage, writes);
    void *address = NULL;
    if (buffer) {
        buffer->maps++;
        storage->maps++;
        storage->mapped_for_writing |= writes;
        /* An empty tensor has no element to point to, but NULL would mean failure. */
        address = x->size ? (char *)buffer->host + x->offset * clt__dtypes[x->dtype].size : (void *)storage;
    }
    unlock_context(context_of(s));
    return address;
}

void *clt_map(clt_scope *s, clt_tensor *x, clt_access access)
{
    void *address = NULL;
    COMMAND(s, address = map(s, x, access), x);
    return address;
}

/* Does not disturb the scope's error, nor mind it. */
static bool unmap(struct context *context, struct storage *storage)
{
    if (!storage->maps)
        return false;
    /* While another thread compiles a write to the storage, its buffer is with the base of that write. */
    const struct value *value = storage->value;
    while (!value->buffer)
        value = value->recipe->inputs[0].value;
    struct buffer *buffer = value->buffer;
    if (storage->mapped_for_writing && (buffer->residency & CLT_ON_HOST))
        clt__buffer_written_on_host(&context->driver, buffer);
    buffer->maps--;
    storage->mapped_for_writing &= --storage->maps > 0;
    return true;
}

clt_status clt_unmap(clt_scope *s, clt_tensor *x)
{
    if (!s)
        return CLT_VALUE_ERROR;
    if (clt__forked)
        return CLT_DEVICE_ERROR;
    bool mapped = false;
    if (x && x->context) {
        lock_context(x->context);
        mapped = unmap(x->context, x->storage);
        unlock_context(x->context);
    }
    if (!mapped)
        clt__fail(s, CLT_VALUE_ERROR, "clt_unmap: the tensor is %s", x ? "not mapped" : "NULL");
    return mapped ? CLT_OK : CLT_VALUE_ERROR;
}
