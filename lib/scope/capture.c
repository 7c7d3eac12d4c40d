/* Capturing calls as a graph, and replaying it. */
#include "exec/recording.h"
#include "scope/scope.h"

struct clt_graph {
    struct context *context; /* with a reference */
    struct recording *recording;
};

bool clt__capture_operands(clt_scope *s, int count, clt_tensor *const *operands)
{
    lock_context(context_of(s));
    bool sound = true;
    for (int i = 0; sound && i < count; i++)
        sound = clt__record_use(worker_of(s), operands[i]->storage);
    unlock_context(context_of(s));
    return sound;
}

static void begin(clt_scope *s)
{
    if (worker_of(s)->recording) {
        clt__fail(s, CLT_VALUE_ERROR, "the scope is capturing already");
        return;
    }
    lock_context(context_of(s));
    clt__start_recording(worker_of(s));
    unlock_context(context_of(s));
}

clt_status clt_begin_capture(clt_scope *s)
{
    return BARE_COMMAND(s, begin(s));
}

void clt__abandon_capture(clt_scope *s)
{
    struct worker *worker = worker_of(s);
    if (!worker->recording || clt__forked)
        return;
    lock_context(worker->context);
    clt__free_recording(worker->context, worker->recording);
    unlock_context(worker->context);
    worker->recording = NULL;
}

static clt_graph *end(clt_scope *s, int count, clt_tensor *const *outputs)
{
    struct worker *worker = worker_of(s);
    if (!worker->recording)
        return clt__fail(s, CLT_VALUE_ERROR, "the scope is not capturing");
    clt_graph *graph = malloc(sizeof *graph);
    bool sound = graph || clt__out_of_host_memory(&worker->error);
    lock_context(worker->context);
    for (int i = 0; sound && i < count; i++)
        sound = clt__record_output(worker, outputs[i]->storage);
    if (graph && sound && clt__finish_recording(worker) && clt__seal_recording(worker, worker->recording)) {
        *graph = (clt_graph){worker->context, worker->recording};
        worker->context->references++;
        worker->recording = NULL;
    } else {
        free(graph);
        graph = NULL;
    }
    unlock_context(worker->context);
    return graph;
}

clt_graph *clt_end_capture(clt_scope *s, int count, clt_tensor *const *outputs)
{
    clt_graph *graph = NULL;
    if (clt__enter(s, __func__, count, outputs)) {
        graph = end(s, count, outputs);
        clt__leave_many(s, 0, NULL);
    }
    if (s)
        clt__abandon_capture(s);
    return graph;
}

static bool uses_watched(const struct recording *recording)
{
    for (const struct port *port = recording->ports; port; port = port->hh.next)
        if (port->storage->marks)
            return true;
    return false;
}

static void replay(clt_scope *s, clt_graph *graph)
{
    struct worker *worker = worker_of(s);
    if (!graph || graph->context != worker->context) {
        clt__fail(s, CLT_VALUE_ERROR, "the graph %s", graph ? "belongs to another context" : "is NULL");
    } else if (worker->recording) {
        clt__fail(s, CLT_VALUE_ERROR, "a replay cannot be captured");
    } else if (uses_watched(graph->recording)) {
        clt__fail(s, CLT_UNSUPPORTED_ERROR,
                  "a replay has no gradient, and a tape follows one of its tensors");
    } else {
        lock_context(worker->context);
        clt__replay(worker, graph->recording);
        unlock_context(worker->context);
        clt__flush(worker->queue);
    }
}

clt_status clt_replay(clt_scope *s, clt_graph *graph)
{
    return BARE_COMMAND(s, replay(s, graph));
}

void clt_graph_release(clt_graph *graph)
{
    if (!graph || clt__forked)
        return;
    lock_context(graph->context);
    clt__free_recording(graph->context, graph->recording);
    clt__context_leave(graph->context);
    free(graph);
}
