/* The first and the last step of a write through indices that is computed as a new value. */
#include "scope/irregular.h"

#include "exec/faults.h"
#include "scope/scope.h"

bool clt__await_checks(clt_scope *s, clt_tensor *x)
{
    if (has_failed(s))
        return false;
    lock_context(context_of(s));
    const struct buffer *buffer = clt__stored_buffer(worker_of(s), x->storage);
    bool sound = buffer && clt__verify(worker_of(s), buffer);
    unlock_context(context_of(s));
    return sound;
}

static bool is_replaceable(const clt_tensor *x)
{
    struct view view;
    clt__view_of(x, &view);
    return !x->storage->read_only && may_replace_value(x->storage, &view);
}

bool clt__move(clt_scope *s, clt_tensor *target, clt_tensor *source)
{
    if (clt_eval(s, source) != CLT_OK)
        return false;
    lock_context(context_of(s));
    bool swaps = is_replaceable(target) && is_replaceable(source);
    if (swaps) {
        struct graph *graph = &context_of(s)->graph;
        struct value *old = value_retain(target->storage->value);
        clt__set_value(graph, target->storage, value_retain(source->storage->value));
        clt__set_value(graph, source->storage, old);
    }
    unlock_context(context_of(s));
    return swaps || clt_assign(s, target, source) == CLT_OK;
}
