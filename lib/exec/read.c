/* Bringing a storage's elements to the host. */
#include <string.h>

#include "exec/evaluate.h"
#include "exec/faults.h"
#include "exec/storage.h"

/* A read keeps a host copy of a value up to this size. */
#define SMALL_READ_BYTES 65536

bool clt__may_read(struct worker *worker)
{
    return !worker->recording ||
           clt__error(&worker->error, CLT_VALUE_ERROR,
                      "the host cannot read elements during a capture, since a replay would not; read after "
                      "clt_end_capture");
}

struct buffer *clt__stored_buffer(struct worker *worker, struct storage *storage)
{
    while (!storage->value->buffer) {
        struct value *value = value_retain(storage->value);
        bool stored = clt__evaluate(worker, 1, &value);
        clt__value_release(&worker->context->graph, value);
        if (!stored)
            return NULL;
    }
    return storage->value->buffer;
}

/* Sets `*done` unless a write to the buffer came between. */
static bool copy_out(struct worker *worker, const struct value *value, const struct view *view, void *out,
                     bool *done)
{
    struct context *context = worker->context;
    struct buffer *buffer = value->buffer;
    size_t element = (size_t)clt__dtypes[value->dtype].size;
    bool whole = (buffer->residency & CLT_ON_HOST) || buffer->bytes <= SMALL_READ_BYTES;
    buffer->references++;
    bool sound = whole ? clt__buffer_to_host(worker->queue, buffer, &context->lock, &worker->error)
                       : clt__buffer_download(worker->queue, buffer, (size_t)view->offset * element,
                                              (size_t)clt__view_size(view) * element, out, &context->lock,
                                              &worker->error);
    *done = sound && (!whole || value->buffer == buffer);
    if (*done && whole)
        clt__copy_view(out, buffer->host, view, element);
    sound = sound && (!*done || clt__verify(worker, buffer));
    clt__buffer_release(&context->driver, buffer);
    return sound;
}

/* Whether a kernel should first gather what the view shows. */
static bool needs_copy(const struct value *value, const struct view *view)
{
    if (!value->buffer && clt__view_size(view) < value->size && value->recipe->op != OP_ROUTINE)
        return value_bytes(value) > SMALL_READ_BYTES;
    bool on_host = value->buffer && (value->buffer->residency & CLT_ON_HOST);
    return !on_host && value_bytes(value) > SMALL_READ_BYTES && !clt__is_contiguous(view);
}

static void fill(void *out, const struct scalar *scalar, int64_t count)
{
    size_t element = (size_t)clt__dtypes[scalar->dtype].size;
    for (int64_t i = 0; i < count; i++)
        memcpy((char *)out + (size_t)i * element, scalar->bytes, element);
}

bool clt__read(struct worker *worker, struct storage *storage, const struct view *view, void *out)
{
    if (!clt__may_read(worker))
        return false;
    struct graph *graph = &worker->context->graph;
    struct operand source = {value_retain(storage->value), *view};
    bool sound = true, done = !source.value->buffer && source.value->recipe->op == OP_CONSTANT;
    if (done)
        fill(out, &source.value->recipe->constant, clt__view_size(view));
    while (sound && !done) {
        if (needs_copy(source.value, &source.view)) {
            struct value *copy = clt__value_copy(graph, &source, &worker->error);
            clt__value_release(graph, source.value);
            if (!copy)
                return false;
            clt__whole_operand(copy, &source);
        }
        sound = clt__evaluate(worker, 1, &source.value) &&
                (needs_copy(source.value, &source.view) ||
                 copy_out(worker, source.value, &source.view, out, &done));
    }
    clt__value_release(graph, source.value);
    return sound && clt__worker_wait(worker, (struct moment){0});
}

static bool free_readers(struct worker *worker, struct storage *storage)
{
    struct context *context = worker->context;
    const struct value *value = storage->value;
    struct buffer *copy = clt__buffer_on_host(&context->driver, value->buffer->bytes, &worker->error);
    if (copy)
        memcpy(copy->host, value->buffer->host, copy->bytes);
    struct value *twin = clt__value_stored(&context->graph, value->dtype, value->size, copy, &worker->error);
    if (twin)
        clt__swap_with_twin(worker, storage, twin);
    return twin;
}

static bool is_idle_on_host(const struct buffer *buffer)
{
    return (buffer->residency & CLT_ON_HOST) && (!buffer->block || is_unused(&buffer->block->usage));
}

struct buffer *clt__hand_to_host(struct worker *worker, struct storage *storage, bool will_write)
{
    if (!clt__may_read(worker))
        return NULL;
    struct context *context = worker->context;
    struct buffer *buffer;
    while ((buffer = clt__stored_buffer(worker, storage)) && !is_idle_on_host(buffer)) {
        buffer->references++;
        bool sound =
            clt__buffer_to_host(worker->queue, buffer, &context->lock, &worker->error) &&
            (!buffer->block || clt__await_usage(buffer->block->usage, &context->lock, &worker->error)) &&
            clt__worker_wait(worker, (struct moment){0});
        clt__buffer_release(&context->driver, buffer);
        if (!sound)
            return NULL;
    }
    if (!buffer || !clt__verify(worker, buffer))
        return NULL;
    if (will_write && storage->value->references > 1 && !free_readers(worker, storage))
        return NULL;
    if (will_write)
        clt__buffer_written_on_host(&context->driver, buffer);
    return buffer;
}
