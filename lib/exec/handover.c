/* Handing a storage's memory to the caller, on the host or on the device. */
#include "base/crew.h"
#include "device/foreign.h"
#include "device/transfer.h"
#include "exec/elements.h"
#include "exec/faults.h"

bool clt__free_readers_on_host(struct worker *worker, struct storage *storage)
{
    struct context *context = worker->context;
    const struct value *value = storage->value;
    struct buffer *copy = clt__buffer_on_host(&context->driver, value->buffer->bytes, &worker->error);
    if (copy)
        clt__crew_copy(clt__crew_for(&context->driver, copy->bytes), copy->host, value->buffer->host,
                       copy->bytes);
    struct value *twin = clt__value_stored(&context->graph, value->dtype, value->size, copy, &worker->error);
    if (twin)
        clt__swap_with_twin(worker, storage, twin);
    return twin;
}

static bool is_idle_on_host(const struct buffer *buffer)
{
    return (buffer->residency & CLT_ON_HOST) && !buffer->lent_to &&
           (!buffer->block || is_unused(&buffer->block->usage));
}

struct buffer *clt__hand_to_host(struct worker *worker, struct storage *storage, bool will_write)
{
    if (!clt__may_read(worker) || !clt__store_at_hand(worker, storage->value))
        return NULL;
    struct context *context = worker->context;
    struct buffer *buffer;
    while ((buffer = clt__stored_buffer(worker, storage)) && !is_idle_on_host(buffer)) {
        buffer->references++;
        bool sound =
            clt__take_back(buffer, true, &worker->error) &&
            clt__buffer_to_host(worker->queue, buffer, &context->lock, &worker->error) &&
            (!buffer->block || clt__await_usage(buffer->block->usage, &context->lock, &worker->error)) &&
            clt__worker_wait(worker, (struct moment){0});
        clt__buffer_release(&context->driver, buffer);
        if (!sound)
            return NULL;
    }
    if (!buffer || !clt__verify(worker, buffer))
        return NULL;
    clt__buffer_in_hand(&context->driver, buffer);
    if (will_write && storage->size && !may_be_overwritten(storage->value, 1) &&
        !clt__free_readers_on_host(worker, storage))
        return NULL;
    if (will_write)
        clt__buffer_written_on_host(&context->driver, buffer);
    return buffer;
}

struct buffer *clt__hand_to_device(struct worker *worker, struct storage *storage, bool will_write)
{
    struct buffer *buffer =
        will_write && storage->size ? clt__own_buffer(worker, storage) : clt__stored_buffer(worker, storage);
    if (!buffer || !clt__verify(worker, buffer))
        return NULL;
    bool lent = clt__buffer_lend(worker->queue, buffer, will_write, &worker->error);
    storage->exported = buffer->exported;
    return lent ? buffer : NULL;
}
