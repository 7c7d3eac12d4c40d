/* Reading in the background. */
#include "exec/reader.h"

#include <string.h>
#include <utlist.h>

#include "base/thread.h"
#include "device/exit.h"
#include "device/patience.h"
#include "exec/faults.h"
#include "exec/waits.h"

struct request {
    struct clt_event *event;
    struct operand source;
    void *out;
    size_t bytes;
    struct deferred_check check;
    struct request *prev, *next;
};

/* The context's lock covers it. */
struct reader {
    const struct queue *stream;
    struct worker worker;
    pthread_t thread;
    pthread_cond_t changed;
    struct request *requests;
    uint64_t started;
    _Atomic uint64_t ended;
    bool dismissed;
    bool orphaned; /* dismissed by a thread that it waits for, or by itself, so that no one joins it */
    struct reader *next;
};

/* A driver must not destroy itself while a reader is inside it. */
static pthread_once_t watching = PTHREAD_ONCE_INIT;

static void free_request(struct context *context, struct request *request)
{
    clt__value_release(&context->graph, request->source.value);
    clt__buffer_release(&context->driver, request->check.reports);
    free(request);
}

/* Takes the lock itself. */
static void free_reader(struct reader *reader)
{
    clt__worker_end(&reader->worker);
    pthread_cond_destroy(&reader->changed);
    free(reader);
}

static void serve(struct worker *worker, struct request *request)
{
    struct clt_event *event = request->event;
    void *out = request->out;
    size_t bytes = request->bytes;
    bool sound = !bytes || (clt__finish_check(worker, &request->check) &&
                            clt__read_operand(worker, &request->source, out, READ_IN_BACKGROUND));
    free_request(worker->context, request);
    unlock_context(worker->context);
    clt__end_delay();
    if (!sound) {
        memset(out, 0, bytes);
        event->error = worker->error;
        worker->error.status = CLT_OK;
    }
    clt__event_end(event);
    clt__event_release(event);
    lock_context(worker->context);
}

static void *run_reader(void *argument)
{
    struct reader *reader = argument;
    struct context *context = reader->worker.context;
    lock_context(context);
    while (reader->requests || !reader->dismissed) {
        struct request *request = reader->requests;
        if (!request) {
            pthread_cond_wait(&reader->changed, &context->lock);
            continue;
        }
        DL_DELETE(reader->requests, request);
        serve(&reader->worker, request);
        reader->ended++;
        pthread_cond_broadcast(&reader->changed);
    }
    unlock_context(context);
    if (reader->orphaned)
        free_reader(reader);
    return NULL;
}

static struct reader *reader_of(const struct worker *worker)
{
    struct reader *reader;
    LL_SEARCH_SCALAR(worker->context->readers, reader, stream, worker->queue);
    return reader;
}

static struct reader *start_reader(struct worker *worker)
{
    struct context *context = worker->context;
    struct queue *queue = clt__spare_queue(&context->driver, QUEUE_OF_READER, &worker->error);
    if (!queue)
        return NULL;
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        clt__out_of_host_memory(&worker->error);
        return NULL;
    }
    reader->stream = worker->queue;
    reader->worker.error.call = "clt_read_async";
    pthread_cond_init(&reader->changed, NULL);
    clt__worker_start(&reader->worker, context, queue);
    if (clt__start_thread(&reader->thread, run_reader, reader)) {
        LL_PREPEND(context->readers, reader);
        return reader;
    }
    clt__error(&worker->error, CLT_MEMORY_ERROR, "the host has no room for another thread");
    unlock_context(context);
    free_reader(reader);
    lock_context(context);
    return NULL;
}

/* Gives the last write an event now, or the reader would wait for all that the stream has enqueued by then.
 */
static bool mark_write(struct worker *worker, struct buffer *buffer)
{
    return !buffer || !buffer->block ||
           (clt__take_back(buffer, false, &worker->error) &&
            clt__mark(buffer->block->usage.write, &worker->error));
}

static bool prepare(struct worker *worker, struct request *request)
{
    if (!clt__prepare_read(worker, &request->source, READ_IN_BACKGROUND))
        return false;
    struct buffer *buffer = request->source.value->buffer;
    return !buffer || (mark_write(worker, buffer) && clt__defer_check(worker, buffer, &request->check) &&
                       mark_write(worker, request->check.reports));
}

struct clt_event *clt__start_read(struct worker *worker, struct storage *storage, const struct view *view,
                                  void *out)
{
    if (!clt__may_read(worker))
        return NULL;
    struct request *request = calloc(1, sizeof *request);
    if (!request) {
        clt__out_of_host_memory(&worker->error);
        return NULL;
    }
    request->source = (struct operand){value_retain(storage->value), *view};
    request->out = out;
    request->bytes = (size_t)(clt__view_size(view) * clt__dtypes[storage->value->dtype].size);
    struct reader *reader = NULL;
    if (!request->bytes || prepare(worker, request))
        reader = reader_of(worker) ? reader_of(worker) : start_reader(worker);
    struct clt_event *event = reader ? clt__event_new(reader->thread, &worker->error) : NULL;
    if (!event) {
        free_request(worker->context, request);
        return NULL;
    }
    event->references++;
    request->event = event;
    clt__watch_for_exit(&watching);
    clt__delay_exit();
    DL_APPEND(reader->requests, request);
    worker->last_read = ++reader->started;
    pthread_cond_broadcast(&reader->changed);
    return event;
}

static void await_read(struct reader *reader, uint64_t number, struct error *error)
{
    struct wait wait = {.reader = reader->thread, .progress = &reader->ended, .goal = number};
    if (!clt__begin_wait(&wait))
        return;
    pthread_mutex_t *lock = &reader->worker.context->lock;
    while (clt__keep_going(lock, error) && reader->ended < number)
        clt__wait_briefly(&reader->changed, lock);
    clt__end_wait(&wait);
}

void clt__await_reads(struct worker *worker)
{
    struct reader *reader = reader_of(worker);
    if (reader)
        await_read(reader, reader->started, &worker->error);
}

void clt__leave_reader(struct worker *worker)
{
    struct context *context = worker->context;
    struct reader *reader = reader_of(worker);
    if (!reader)
        return;
    await_read(reader, worker->last_read, IGNORED_ERROR);
    if (worker->queue->users > 1)
        return;
    LL_DELETE(context->readers, reader);
    reader->dismissed = true;
    pthread_cond_broadcast(&reader->changed);
    struct wait wait = {.reader = reader->thread, .progress = &reader->ended, .goal = UINT64_MAX};
    if (!clt__begin_wait(&wait)) {
        reader->orphaned = true;
        pthread_detach(reader->thread);
        return;
    }
    unlock_context(context);
    pthread_join(reader->thread, NULL);
    clt__end_wait(&wait);
    free_reader(reader);
    lock_context(context);
}
