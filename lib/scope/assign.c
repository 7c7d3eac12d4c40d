/* Writing through a view. */
#include "exec/small_work.h"
#include "scope/record.h"
#include "scope/retyped.h"
#include "scope/tape.h"

bool clt__scatter(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                  clt_tensor *value)
{
    if (has_failed(s))
        return false;
    if (x->storage->read_only)
        return clt__fail(s, CLT_VALUE_ERROR, "the target is %s",
                         x->storage->wrapped ? "read-only" : "a weak scalar, which is read-only");
    struct operand piece, places;
    if (!clt__broadcast_view(s, value, view->rank, view->axes, &piece.view) ||
        (offsets && !clt__broadcast_view(s, offsets, view->rank, view->axes, &places.view)))
        return false;
    if (clt__view_size(view) == 0)
        return true;
    /* Every index into an empty storage is bad, and reading them reports it. */
    if (capacity_of(x) == 0)
        return clt_to_host(s, offsets) == CLT_OK;
    const clt_tensor *source = clt__readable(s, value, FUSED_READING);
    offsets = clt__readable(s, offsets, FUSED_READING);
    if (!source || has_failed(s))
        return false;
    lock_context(context_of(s));
    if (worker_of(s)->stint.is_due && !clt__consider_stint(worker_of(s))) {
        unlock_context(context_of(s));
        return false;
    }
    clt__note_write(s, x);
    piece.value = source->storage->value;
    places.value = offsets ? offsets->storage->value : NULL;
    const struct operand *moves = offsets ? &places : NULL;
    bool written = is_retyped(x) ? clt__write_retyped(worker_of(s), x, view, &piece, moves)
                                 : clt__write(worker_of(s), x->storage, view, &piece, moves);
    unlock_context(context_of(s));
    if (!is_taped(s, 2, (clt_tensor *[]){x, value}))
        return written;
    clt__tape_write(s, x, &(struct region_use){.view = *view}, offsets, value);
    return !has_failed(s);
}

clt_tensor *clt__assignable(clt_scope *s, clt_tensor *value, clt_dtype dtype)
{
    if (value && has_kind(value->dtype, KIND_COMPLEX) && !has_kind(dtype, KIND_COMPLEX))
        return clt__fail(s, CLT_TYPE_ERROR, "a %s value would lose its imaginary part as %s",
                         clt__dtypes[value->dtype].name, clt__dtypes[dtype].name);
    return clt__convert(s, value, dtype);
}

clt_tensor *clt__without_extra_axes(clt_scope *s, clt_tensor *value, int rank)
{
    struct view view = {.offset = value->offset};
    for (int axis = 0; axis < value->rank; axis++)
        if (view.rank || axis >= value->rank - rank || value->axes[axis].size != 1)
            view.axes[view.rank++] = value->axes[axis];
    return view.rank == value->rank ? value : clt__view(s, value, &view);
}

static bool is_same_view(const clt_tensor *a, const clt_tensor *b)
{
    bool same =
        a->storage == b->storage && a->dtype == b->dtype && a->offset == b->offset && a->rank == b->rank;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->axes[axis].size == b->axes[axis].size && a->axes[axis].stride == b->axes[axis].stride;
    return same;
}

static bool assign(clt_scope *s, clt_tensor *target, clt_tensor *value)
{
    struct view view;
    clt__view_of(target, &view);
    if (clt__may_repeat(&view))
        return clt__fail(s, CLT_VALUE_ERROR,
                         "the target, of shape %s, is a broadcast or overlapping view: it repeats elements",
                         SHAPE_TEXT(target));
    /* Python's `x[i] += y` ends with such a write. */
    if (is_same_view(target, value) && !target->storage->read_only)
        return true;
    return clt__scatter(s, target, &view, NULL,
                        clt__assignable(s, clt__without_extra_axes(s, value, target->rank), target->dtype));
}

clt_status clt_assign(clt_scope *s, clt_tensor *target, clt_tensor *value)
{
    return COMMAND(s, assign(s, target, value), target, value);
}

static bool write_elements(clt_scope *s, clt_tensor *x, const void *data, size_t bytes)
{
    clt_tensor *source =
        clt__check_bytes(s, x, bytes) ? clt_from_host(s, x->dtype, clt_shape_of(x), data) : NULL;
    if (!source)
        return false;
    struct storage *storage = x->storage;
    struct view view;
    clt__view_of(x, &view);
    lock_context(context_of(s));
    bool swaps = !storage->read_only && !is_marked(x) && !is_retyped(x) && may_replace_value(storage, &view);
    if (swaps) {
        struct value *fresh = value_retain(source->storage->value);
        clt__set_value(&context_of(s)->graph, source->storage, value_retain(storage->value));
        clt__set_value(&context_of(s)->graph, storage, fresh);
    }
    unlock_context(context_of(s));
    return swaps || clt_assign(s, x, source) == CLT_OK;
}

clt_status clt_write(clt_scope *s, clt_tensor *x, const void *data, size_t bytes)
{
    return COMMAND(s, write_elements(s, x, data, bytes), x);
}
