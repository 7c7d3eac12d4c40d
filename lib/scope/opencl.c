/* The calls of <cltensor/opencl.h>. */
#include <cltensor/opencl.h>
#include <inttypes.h>

#include "device/foreign.h"
#include "scope/record.h"
#include "scope/rule.h"
#include "scope/scope.h"

clt_scope *clt_cl_open(const char *const *settings, cl_command_queue queue)
{
    return queue ? clt__open_scope(__func__, settings, queue)
                 : clt__failed_scope(__func__, CLT_VALUE_ERROR, "the queue is NULL");
}

static bool is_open(const clt_scope *s)
{
    return s && context_of(s) && !clt__forked;
}

cl_command_queue clt_cl_queue(const clt_scope *s)
{
    if (!is_open(s))
        return NULL;
    lock_context(context_of(s));
    worker_of(s)->queue->shared = context_of(s)->driver.may_be_held = true;
    unlock_context(context_of(s));
    return worker_of(s)->queue->handle;
}

cl_context clt_cl_context(const clt_scope *s)
{
    return is_open(s) ? context_of(s)->driver.handle : NULL;
}

cl_device_id clt_cl_device(const clt_scope *s)
{
    return is_open(s) ? context_of(s)->driver.device->handle : NULL;
}

static clt_tensor *wrap(clt_scope *s, clt_dtype dtype, const clt_dims *shape, const clt_dims *strides,
                        cl_mem memory, int64_t offset, clt_access access, clt_release_callback *release,
                        void *user)
{
    struct view view;
    int64_t size = clt__check_access(s, access) ? clt__wrapped_view(s, dtype, shape, strides, &view) : -1;
    if (size < 0)
        return NULL;
    if (!memory)
        return clt__fail(s, CLT_VALUE_ERROR, "the cl_mem is NULL");
    int element = clt__dtypes[dtype].size;
    if (offset < view.offset || offset > INT64_MAX / 4 / element)
        return clt__fail(s, CLT_INDEX_ERROR, "from offset %" PRId64 " the elements reach %s the buffer",
                         offset, offset < view.offset ? "before" : "beyond");
    if (size) {
        size += offset - view.offset;
        view.offset = offset;
    }

    struct worker *worker = worker_of(s);
    lock_context(worker->context);
    struct buffer *buffer = clt__buffer_adopt(worker->queue, memory, (size_t)size * (size_t)element,
                                              access == CLT_READ_WRITE, &worker->error);
    if (buffer && buffer_alignment(buffer) < clt__dtypes[clt__dtypes[dtype].real].size) {
        clt__fail(s, CLT_VALUE_ERROR, "the buffer's host memory is not aligned as %s needs",
                  clt__dtypes[dtype].name);
        clt__buffer_release(&worker->context->driver, buffer);
        buffer = NULL;
    }
    clt_tensor *x = clt__tensor_of(
        s, clt__value_stored(&worker->context->graph, dtype, size, buffer, &worker->error), &view);
    if (buffer && x) {
        x->storage->wrapped = x->storage->exported = x->storage->adopted = true;
        x->storage->read_only = access == CLT_READ;
        buffer->owner->release = release;
        buffer->owner->user = user;
    }
    return x;
}

clt_tensor *clt_cl_wrap(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_dims strides, cl_mem memory,
                        int64_t offset, clt_access access, clt_release_callback *release, void *user)
{
    return CREATION(s, wrap(s, dtype, &shape, &strides, memory, offset, access, release, user));
}

static bool check_no_capture(clt_scope *s)
{
    return !worker_of(s)->recording ||
           clt__fail(
               s, CLT_VALUE_ERROR,
               "a capture cannot include the caller's commands or events; call this after clt_end_capture");
}

static cl_mem export(clt_scope *s, clt_tensor *x, clt_access access, int64_t *offset)
{
    if (!clt__check_access(s, access) || !check_no_capture(s) ||
        (access == CLT_READ_WRITE && !clt__refuse_watched(s, x)))
        return NULL;
    if (access == CLT_READ_WRITE && !caller_may_write(x->storage))
        return clt__fail(s, CLT_VALUE_ERROR, "the tensor is read-only");
    struct view view;
    clt__view_of(x, &view);
    if (!offset && x->size && (view.offset || !clt__is_contiguous(&view)))
        return clt__fail(s, CLT_VALUE_ERROR,
                         "`offset` is NULL, but the tensor is a view with offset %" PRId64 " and strides %s",
                         view.offset, clt__shape_text(clt_strides_of(x)).text);
    lock_context(context_of(s));
    const struct buffer *buffer = clt__hand_to_device(worker_of(s), x->storage, access == CLT_READ_WRITE);
    cl_mem memory = buffer ? buffer->block->handle : NULL;
    unlock_context(context_of(s));
    if (memory && offset)
        *offset = view.offset;
    return memory;
}

cl_mem clt_cl_export(clt_scope *s, clt_tensor *x, clt_access access, int64_t *offset)
{
    cl_mem memory = NULL;
    if (offset)
        *offset = 0;
    COMMAND(s, memory = export(s, x, access, offset), x);
    return memory;
}

static void wait_for(clt_scope *s, int count, const cl_event *events)
{
    if (count < 0 || (count && !events)) {
        clt__fail(s, CLT_VALUE_ERROR, "the list of %d events is %s", count, events ? "impossible" : "NULL");
    } else if (check_no_capture(s)) {
        lock_context(context_of(s));
        context_of(s)->driver.may_be_held = true;
        clt__wait_for_events(worker_of(s)->queue, count, events, &worker_of(s)->error);
        unlock_context(context_of(s));
    }
}

clt_status clt_cl_wait_for(clt_scope *s, int count, const cl_event *events)
{
    return BARE_COMMAND(s, wait_for(s, count, events));
}

/* Another stream may have computed it. */
static bool follow(struct worker *worker, struct storage *storage)
{
    struct buffer *buffer = clt__stored_buffer(worker, storage);
    return buffer &&
           (!buffer->block || (clt__take_back(buffer, false, &worker->error) &&
                               clt__order_after(worker->queue, buffer->block->usage.write, &worker->error)));
}

cl_event clt_cl_event(clt_scope *s, clt_tensor *x)
{
    if (!clt__enter(s, __func__, x != NULL, &x))
        return NULL;
    struct worker *worker = worker_of(s);
    lock_context(worker->context);
    cl_event event = check_no_capture(s) && (!x || follow(worker, x->storage))
                         ? clt__hand_out_event(worker->queue, &worker->error)
                         : NULL;
    unlock_context(worker->context);
    clt__leave_many(s, 0, NULL);
    return event;
}
