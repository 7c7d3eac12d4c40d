/* A mask's storage remembers the positions of its true elements, since finding them takes a wait. That of a
 * sparse matrix's values remembers them in the order of the transpose. Both go when the storage gets another
 * value, or ends. */
#include <stdlib.h>

#include "scope/irregular.h"
#include "scope/retyped.h"
#include "scope/tape.h"

/* Tells a storage's present elements from all that it has had. A kernel of the caller's, a replay or a map
 * may write a buffer in place, and leave the storage its value. */
static struct mask_key key_of(const clt_tensor *mask)
{
    const struct buffer *buffer = mask->storage->value->buffer;
    struct mask_key key = {0};
    if (!buffer || is_retyped(mask) || is_external_storage(mask->storage))
        return key;
    key.buffer = buffer->serial;
    key.version = buffer->version;
    clt__view_of(mask, &key.view);
    clt__collapse_view(&key.view);
    key.known = true;
    return key;
}

static bool is_same_mask(const struct mask_key *a, const struct mask_key *b)
{
    bool same = a->known && b->known && a->permutes == b->permutes && a->buffer == b->buffer &&
                a->version == b->version && a->view.offset == b->view.offset && a->view.rank == b->view.rank;
    for (int axis = 0; same && axis < a->view.rank; axis++)
        same = a->view.axes[axis].size == b->view.axes[axis].size &&
               a->view.axes[axis].stride == b->view.axes[axis].stride;
    return same;
}

static void remember(clt_scope *s, struct storage *storage, const struct mask_key *key,
                     const clt_tensor *positions)
{
    struct known_positions *known = malloc(sizeof *known);
    if (!known) {
        clt__fail_to_allocate(s);
        return;
    }
    lock_context(context_of(s));
    forget_positions(&context_of(s)->graph, storage);
    *known = (struct known_positions){*key, value_retain(positions->storage->value)};
    storage->positions = known;
    unlock_context(context_of(s));
}

clt_tensor *clt__positions_once(clt_scope *s, clt_tensor *mask,
                                clt_tensor *(*find)(clt_scope *, clt_tensor *))
{
    /* A capture must refuse to look at a mask, which a replay may change. */
    if (has_failed(s) || worker_of(s)->recording)
        return find(s, mask);
    /* Only what is stored has a key, and a mask of bools would be stored in any case. */
    if (mask->dtype == CLT_BOOL && clt_eval(s, mask) != CLT_OK)
        return NULL;

    lock_context(context_of(s));
    struct mask_key key = key_of(mask);
    const struct known_positions *known = mask->storage->positions;
    if (known && is_same_mask(&known->key, &key)) {
        /* Without elements there is nothing to copy, and nothing that a write could change. */
        struct operand whole;
        clt__whole_operand(known->value, &whole);
        struct value *value = known->value->size
                                  ? clt__value_copy(&context_of(s)->graph, &whole, &worker_of(s)->error)
                                  : value_retain(known->value);
        return clt__tensor_of(s, value, &whole.view);
    }
    unlock_context(context_of(s));

    /* While they are pending, the positions would be a reader of the mask, which a write would have to spare.
     */
    clt_tensor *positions = find(s, mask);
    if (key.known && clt_eval(s, positions) == CLT_OK)
        remember(s, mask->storage, &key, positions);
    return has_failed(s) ? NULL : positions;
}

clt_tensor *clt__permute(clt_scope *s, clt_tensor *x, clt_tensor *order)
{
    struct view anywhere = {.rank = 1, .axes = {{order->size, 0}}};
    return clt__gather(s, x, &anywhere, clt__convert(s, order, CLT_I64));
}

clt_tensor *clt__permute_once(clt_scope *s, clt_tensor *x, clt_tensor *order)
{
    /* A replay must permute the elements that it finds, and a tape must see that. */
    if (worker_of(s)->recording || is_taped(s, 1, &x) || clt_eval(s, x) != CLT_OK)
        return clt__permute(s, x, order);

    lock_context(context_of(s));
    struct mask_key key = key_of(x);
    key.permutes = true;
    const struct known_positions *known = x->storage->positions;
    if (known && is_same_mask(&known->key, &key)) {
        struct operand whole;
        clt__whole_operand(known->value, &whole);
        return clt__tensor_of(s, value_retain(known->value), &whole.view);
    }
    unlock_context(context_of(s));

    clt_tensor *permuted = clt__permute(s, x, order);
    if (key.known && clt_eval(s, permuted) == CLT_OK)
        remember(s, x->storage, &key, permuted);
    return has_failed(s) ? NULL : permuted;
}
