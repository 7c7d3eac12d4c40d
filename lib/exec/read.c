/* Bringing a storage's elements to the host. */
#include <string.h>

#include "device/transfer.h"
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

/* A host copy of an exported buffer would hide what the caller writes next. */
static bool is_read_whole(const struct value *value, enum manner manner)
{
    const struct buffer *buffer = value->buffer;
    return (buffer && (buffer->residency & CLT_ON_HOST)) ||
           (manner == READ_AT_ONCE && value_bytes(value) <= SMALL_READ_BYTES &&
            !(buffer && buffer->exported));
}

/* Sets `*done` unless a write to the buffer came between. */
static bool copy_out(struct worker *worker, const struct operand *source, void *out, enum manner manner,
                     bool *done)
{
    struct context *context = worker->context;
    const struct view *view = &source->view;
    struct buffer *buffer = source->value->buffer;
    size_t element = (size_t)clt__dtypes[source->value->dtype].size;
    bool sound;
    buffer->references++;
    if (is_read_whole(source->value, manner)) {
        sound = clt__buffer_to_host(worker->queue, buffer, &context->lock, &worker->error);
        *done = sound && source->value->buffer == buffer;
        if (*done)
            clt__copy_view(out, buffer->host, view, element);
    } else {
        enum download outcome =
            clt__download(worker->queue, buffer, (size_t)view->offset * element,
                          (size_t)clt__view_size(view) * element, out, &context->lock, &worker->error);
        sound = outcome != DOWNLOAD_FAILED;
        *done = outcome == DOWNLOAD_DONE;
    }
    sound = sound && (!*done || manner == READ_IN_BACKGROUND || clt__verify(worker, buffer));
    clt__buffer_release(&context->driver, buffer);
    return sound;
}

/* Whether a kernel should first gather what the view shows. */
static bool needs_copy(const struct operand *source, enum manner manner)
{
    const struct value *value = source->value;
    bool is_part =
        !value->buffer && clt__view_size(&source->view) < value->size && value->recipe->op != OP_ROUTINE;
    return !is_read_whole(value, manner) && (is_part || !clt__is_contiguous(&source->view));
}

static bool is_constant(const struct value *value)
{
    return !value->buffer && value->recipe->op == OP_CONSTANT;
}

static void fill(void *out, const struct scalar *scalar, int64_t count)
{
    size_t element = (size_t)clt__dtypes[scalar->dtype].size;
    for (int64_t i = 0; i < count; i++)
        memcpy((char *)out + (size_t)i * element, scalar->bytes, element);
}

bool clt__prepare_read(struct worker *worker, struct operand *source, enum manner manner)
{
    struct graph *graph = &worker->context->graph;
    if (is_constant(source->value))
        return true;
    do {
        if (needs_copy(source, manner)) {
            struct value *copy = clt__value_copy(graph, source, &worker->error);
            if (!copy)
                return false;
            clt__value_release(graph, source->value);
            clt__whole_operand(copy, source);
        }
        if (!clt__evaluate(worker, 1, &source->value))
            return false;
    } while (needs_copy(source, manner));
    return true;
}

bool clt__read_operand(struct worker *worker, struct operand *source, void *out, enum manner manner)
{
    bool sound = true, done = is_constant(source->value);
    if (done)
        fill(out, &source->value->recipe->constant, clt__view_size(&source->view));
    while (sound && !done)
        sound = clt__prepare_read(worker, source, manner) && copy_out(worker, source, out, manner, &done);
    return sound && clt__worker_wait(worker, (struct moment){0});
}

bool clt__read(struct worker *worker, struct storage *storage, const struct view *view, void *out)
{
    struct operand source = {value_retain(storage->value), *view};
    bool done = clt__may_read(worker) && clt__read_operand(worker, &source, out, READ_AT_ONCE);
    clt__value_release(&worker->context->graph, source.value);
    return done;
}
