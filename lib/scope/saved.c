/* Keeping a tensor's present elements for the backward pass. */
#include "plan/overwrite.h"
#include "scope/retyped.h"
#include "scope/tape.h"

/* A snapshot that shares a value keeps all of it, and makes the next write copy all of it. That is allowed
 * for up to this many times the elements that it shows. */
#define MOST_WASTE 4

static bool is_small_part(const clt_tensor *x, struct view *distinct)
{
    clt__view_of(x, distinct);
    clt__drop_repeats(distinct);
    return x->size && clt__view_size(distinct) < capacity_of(x) / MOST_WASTE;
}

/* Unlike clt__tensor_of, this leaves the value its origin and its label. */
static clt_tensor *share_value(clt_scope *s, const clt_tensor *x)
{
    struct view view;
    clt__view_of(x, &view);
    lock_context(context_of(s));
    struct value *value = x->storage->value;
    value->need = value->need > MAY_BE_WANTED ? value->need : MAY_BE_WANTED;
    clt_tensor *shared = clt__tensor_on_value(s, value_retain(value), x->dtype, &view);
    if (shared)
        shared->storage->read_only = true;
    return shared;
}

clt_tensor *clt__snapshot(clt_scope *s, clt_tensor *x, bool may_copy)
{
    if (has_failed(s))
        return NULL;
    if (x->storage->read_only && !x->storage->wrapped)
        return x;
    struct view distinct;
    if (!may_copy || !is_small_part(x, &distinct))
        return share_value(s, x);
    clt_tensor *part = clt__broadcast(s, clt__copy(s, clt__view(s, x, &distinct)), clt_shape_of(x));
    if (part)
        part->storage->read_only = true;
    return part;
}

clt_tensor *clt__keep_when_computed(clt_scope *s, clt_tensor *x)
{
    if (!x)
        return NULL;
    lock_context(context_of(s));
    x->storage->value->need = WILL_BE_WANTED;
    unlock_context(context_of(s));
    return x;
}
