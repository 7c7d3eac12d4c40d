/* Which value a storage has, and whose its buffer is. */
#include "exec/storage.h"

#include "exec/evaluate.h"
#include "graph/alias.h"

void clt__set_value(struct graph *graph, struct storage *storage, struct value *value)
{
    struct value *old = storage->value;
    storage->value = value;
    forget_positions(graph, storage);
    if (value)
        clt__value_hold(graph, value);
    for (struct mark *mark = value ? NULL : storage->marks; mark; mark = mark->next)
        mark->storage = NULL;
    if (old)
        clt__value_let_go(graph, old);
    clt__value_release(graph, old);
}

void clt__label_value(const struct worker *worker, struct value *value, const struct view *view)
{
    struct label *label = &value->label;
    int merged = view->rank > LABEL_RANK ? view->rank - LABEL_RANK : 0;
    value->origin = clt__origin(worker);
    label->call = worker->error.call;
    label->rank = view->rank - merged;
    for (int axis = 0; axis < label->rank; axis++)
        label->shape[axis] = view->axes[merged + axis].size;
    for (int axis = 0; axis < merged && value->size; axis++)
        label->shape[0] *= view->axes[axis].size;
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

void clt__swap_with_twin(struct worker *worker, struct storage *storage, struct value *twin)
{
    struct buffer *copy = twin->buffer;
    twin->buffer = storage->value->buffer;
    storage->value->buffer = copy;
    clt__move_aliases(&worker->context->graph, storage->value);
    clt__set_value(&worker->context->graph, storage, twin);
}

/* Evaluating lets other threads in, so each turn looks at the storage anew. */
struct buffer *clt__own_buffer(struct worker *worker, struct storage *storage)
{
    struct graph *graph = &worker->context->graph;
    struct buffer *buffer;
    while ((buffer = clt__stored_buffer(worker, storage)) && !may_be_overwritten(storage->value, 1)) {
        struct value *old = value_retain(storage->value), *twin = clt__copy_bits(graph, old, &worker->error);
        if (twin)
            twin->reason = "a write would change what is still to be read";
        bool copied = twin && clt__evaluate(worker, 1, &twin);
        if (copied && storage->value == old) {
            twin->dtype = old->dtype;
            clt__swap_with_twin(worker, storage, value_retain(twin));
        }
        clt__value_release(graph, twin);
        clt__value_release(graph, old);
        if (!copied)
            return NULL;
    }
    return buffer;
}

bool clt__borrow_buffer(struct worker *worker, struct storage *borrower)
{
    struct graph *graph = &worker->context->graph;
    struct buffer *buffer = clt__own_buffer(worker, borrower->lender);
    if (!buffer || (borrower->value && borrower->value->buffer == buffer))
        return buffer;
    clt__set_value(graph, borrower, clt__value_on_buffer(graph, buffer, borrower->dtype, &worker->error));
    return borrower->value;
}
