/* Tensors as the extents of a conditional write. */
#include "scope/conditional.h"

#include "base/overlap.h"
#include "exec/conditions.h"
#include "scope/retyped.h"

bool clt__check_target(clt_scope *s, const clt_tensor *x, const char *name)
{
    struct view view;
    clt__view_of(x, &view);
    if (x->storage->read_only)
        return clt__fail(s, CLT_VALUE_ERROR, "%s is read-only", name);
    return !clt__may_repeat(&view) ||
           clt__fail(s, CLT_VALUE_ERROR, "%s is a broadcast or overlapping view: it repeats elements", name);
}

bool clt__may_alias(const clt_tensor *a, const clt_tensor *b)
{
    if (a->storage != b->storage || !a->size || !b->size)
        return false;
    struct view first, second;
    clt__view_of(a, &first);
    clt__view_of(b, &second);
    return a->dtype != b->dtype || clt__may_overlap(&first, &second);
}

static bool is_extent(const clt_tensor *x)
{
    struct view view;
    clt__view_of(x, &view);
    return !is_retyped(x) && clt__is_contiguous(&view);
}

static bool run(clt_scope *s, const struct conditional_use *use, clt_tensor *const *dense,
                struct extent *extents)
{
    lock_context(context_of(s));
    for (int i = 0; i < use->count; i++) {
        const clt_tensor *x = dense[i];
        extents[i] = (struct extent){.dtype = x->dtype, .offset = x->offset, .size = x->size};
        if (i < use->read_count)
            extents[i].value = value_retain(x->storage->value);
        else
            extents[i].storage = x->storage;
    }
    struct conditional_write write = {
        .routine = use->routine, .parameters = use->parameters, .count = use->count, .extents = extents};
    bool done = clt__write_conditionally(worker_of(s), &write);
    for (int i = 0; i < use->read_count; i++)
        clt__value_release(&context_of(s)->graph, extents[i].value);
    unlock_context(context_of(s));
    clt__flush(worker_of(s)->queue);
    return done;
}

/* A target with other strides goes through a copy. That is as sound as the target was, whatever the verdict,
 * so an ordinary write takes it back. */
bool clt__write_if_sound(clt_scope *s, const struct conditional_use *use)
{
    if (has_failed(s))
        return false;
    clt_tensor **dense = calloc((size_t)use->count, sizeof(clt_tensor *));
    struct extent *extents = calloc((size_t)use->count, sizeof *extents);
    bool sound = (dense && extents) || clt__fail_to_allocate(s);
    for (int i = 0; dense && sound && i < use->count; i++)
        sound = (dense[i] = is_extent(use->tensors[i])
                                ? use->tensors[i]
                                : clt__elementwise(s, OP_CAST, use->tensors[i]->dtype, &use->tensors[i]));
    sound = sound && dense && extents && run(s, use, dense, extents);
    for (int i = use->read_count; sound && i < use->count; i++)
        sound = dense[i] == use->tensors[i] || clt_assign(s, use->tensors[i], dense[i]) == CLT_OK;
    free(dense);
    free(extents);
    return sound;
}
