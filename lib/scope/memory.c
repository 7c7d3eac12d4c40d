/* Moving tensors between the host, the device and other contexts. */
#include "base/crew.h"
#include "device/transfer.h"
#include "scope/record.h"
#include "scope/rule.h"
#include "scope/scope.h"

static clt_tensor *from_host(clt_scope *s, clt_dtype dtype, clt_dims shape, const void *data)
{
    int64_t size = clt__checked_size(s, dtype, shape);
    if (size > 0 && !data)
        return clt__fail(s, CLT_VALUE_ERROR, "the data is NULL");
    void *copy;
    clt_tensor *x = clt__host_tensor(s, dtype, shape, &copy);
    if (!x || !size)
        return x;
    size_t bytes = (size_t)(size * clt__dtypes[dtype].size);
    lock_context(context_of(s));
    struct crew *crew = clt__crew_for(&context_of(s)->driver, bytes);
    unlock_context(context_of(s));
    clt__crew_copy(crew, copy, data, bytes);
    return x;
}

clt_tensor *clt_from_host(clt_scope *s, clt_dtype dtype, clt_dims shape, const void *data)
{
    return CREATION(s, from_host(s, dtype, shape, data));
}

static void to_host(clt_scope *s, clt_tensor *x, bool will_write)
{
    lock_context(context_of(s));
    clt__hand_to_host(worker_of(s), x->storage, will_write);
    unlock_context(context_of(s));
}

clt_status clt_to_host(clt_scope *s, clt_tensor *x)
{
    return COMMAND(s, to_host(s, x, false), x);
}

static void prefetch(clt_scope *s, clt_tensor *x)
{
    struct worker *worker = worker_of(s);
    lock_context(worker->context);
    struct buffer *buffer = x->size ? clt__stored_buffer(worker, x->storage) : NULL;
    worker->context->driver.command++;
    if (buffer)
        clt__buffer_to_device(worker->queue, buffer, &worker->error);
    unlock_context(worker->context);
    clt__flush(worker->queue);
}

clt_status clt_prefetch(clt_scope *s, clt_tensor *x)
{
    return COMMAND(s, prefetch(s, x), x);
}

static clt_tensor *to_device(clt_scope *s, clt_tensor *x)
{
    if (!x || !x->context)
        return clt__fail(s, CLT_VALUE_ERROR, "tensor 1 %s", x ? CLEARED_MESSAGE : "is NULL");
    if (x->weak)
        return clt__weak(s, x->exact);
    if (x->context == context_of(s))
        return clt__check_operands(s, 1, &x) ? clt__copy(s, x) : NULL;
    void *data;
    clt_tensor *copy =
        clt__refuse_watched(s, x) ? clt__host_tensor(s, x->dtype, clt_shape_of(x), &data) : NULL;
    if (!copy)
        return NULL;
    lock_context(x->context);
    struct queue *queue = x->context->driver.queues;
    unlock_context(x->context);
    clt_scope *source = clt__scope_on(x->context, queue);
    if (clt_read(source, x, data, (size_t)(x->size * clt__dtypes[x->dtype].size)) != CLT_OK)
        clt__fail(s, clt_error(source), "%s", clt_error_message(source));
    clt_close(source);
    return copy;
}

clt_tensor *clt_to_device(clt_scope *s, clt_tensor *x)
{
    return CREATION(s, to_device(s, x));
}
