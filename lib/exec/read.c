/* Bringing a storage's elements to the host. */
#include <string.h>

#include "device/transfer.h"
#include "exec/elements.h"
#include "exec/evaluate.h"
#include "exec/faults.h"

bool clt__may_read(struct worker *worker)
{
    return !worker->recording ||
           clt__error(&worker->error, CLT_VALUE_ERROR,
                      "the host cannot read elements during a capture, since a replay would not; read after "
                      "clt_end_capture");
}

/* Whether a read leaves the program a host copy of all of the value. A large one is brought over once reads
 * of single elements have waited as long as that takes, which is no time if the device shares the memory. */
static bool keeps_host_copy(const struct driver *driver, const struct operand *source, enum manner manner)
{
    const struct value *value = source->value;
    const struct buffer *buffer = value->buffer;
    /* A host copy of an exported buffer would hide what the caller writes next. */
    if (manner != READ_AT_ONCE || (buffer && buffer->exported))
        return false;
    int64_t peeks = buffer && clt__view_size(&source->view) == 1 ? buffer->peeks : 0;
    return value_bytes(value) <= SMALL_COPY_BYTES * (peeks + 1) ||
           (peeks && clt__lives_on_host(driver, buffer->bytes));
}

static bool is_read_whole(const struct worker *worker, const struct operand *source, enum manner manner)
{
    const struct buffer *buffer = source->value->buffer;
    return (buffer && (buffer->residency & CLT_ON_HOST)) ||
           keeps_host_copy(&worker->context->driver, source, manner);
}

/* Sets `*done` unless a write to the buffer came between. */
static bool copy_out(struct worker *worker, const struct operand *source, void *out, enum manner manner,
                     bool *done)
{
    struct context *context = worker->context;
    const struct view *view = &source->view;
    struct buffer *buffer = source->value->buffer;
    size_t element = (size_t)clt__dtypes[source->value->dtype].size;
    bool sound, keeps = !buffer->at_hand && keeps_host_copy(&context->driver, source, manner);
    buffer->references++;
    if (is_read_whole(worker, source, manner)) {
        sound = clt__buffer_to_host(worker->queue, buffer, &context->lock, &worker->error);
        *done = sound && source->value->buffer == buffer;
        if (*done)
            clt__copy_view(out, buffer->host, view, element);
        /* Unless an eviction made the host copy, the download has waited for all other uses. */
        if (*done && keeps)
            clt__buffer_in_hand(&context->driver, buffer);
    } else {
        enum download outcome =
            clt__download(worker->queue, buffer, (size_t)view->offset * element,
                          (size_t)clt__view_size(view) * element, out, &context->lock, &worker->error);
        sound = outcome != DOWNLOAD_FAILED;
        *done = outcome == DOWNLOAD_DONE;
    }
    buffer->peeks += !buffer->at_hand && manner == READ_AT_ONCE && clt__view_size(view) == 1;
    sound = sound && (!*done || manner == READ_IN_BACKGROUND || clt__verify(worker, buffer));
    clt__buffer_release(&context->driver, buffer);
    return sound;
}

/* Whether a kernel should first gather what the view shows. */
static bool needs_copy(const struct worker *worker, const struct operand *source, enum manner manner)
{
    struct value *value = source->value;
    bool is_part = !value->buffer && clt__view_size(&source->view) < value->size &&
                   leader_of(value)->recipe->op != OP_ROUTINE;
    return !is_read_whole(worker, source, manner) && (is_part || !clt__is_contiguous(&source->view));
}

bool clt__prepare_read(struct worker *worker, struct operand *source, enum manner manner)
{
    struct graph *graph = &worker->context->graph;
    if (is_constant(source->value))
        return true;
    do {
        if (needs_copy(worker, source, manner)) {
            struct value *copy = clt__value_copy(graph, source, &worker->error);
            if (!copy)
                return false;
            clt__value_release(graph, source->value);
            clt__whole_operand(copy, source);
        }
        if (!clt__evaluate(worker, 1, &source->value))
            return false;
    } while (needs_copy(worker, source, manner));
    return true;
}

bool clt__read_operand(struct worker *worker, struct operand *source, void *out, enum manner manner)
{
    bool sound = true, done = is_constant(source->value);
    if (done)
        clt__scalar_fill(out, &source->value->recipe->constant, clt__view_size(&source->view));
    while (sound && !done)
        sound = clt__prepare_read(worker, source, manner) && copy_out(worker, source, out, manner, &done);
    return sound && clt__worker_wait(worker, (struct moment){0});
}

bool clt__read(struct worker *worker, struct storage *storage, const struct view *view, void *out)
{
    if (!clt__may_read(worker))
        return false;
    struct operand source = {value_retain(storage->value), *view};
    struct scalar element;
    bool done =
        clt__view_size(view) == 1 && !source.value->buffer && clt__fetch_element(worker, &source, &element);
    if (done)
        clt__scalar_fill(out, &element, 1);
    else if (worker->error.status == CLT_OK)
        done = clt__read_operand(worker, &source, out, READ_AT_ONCE);
    clt__value_release(&worker->context->graph, source.value);
    return done;
}
