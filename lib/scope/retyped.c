/* Reading and writing through views in another type than their storage's. */
#include "scope/retyped.h"

#include <string.h>

#include "exec/evaluate.h"
#include "graph/alias.h"
#include "scope/arguments.h"
#include "scope/record.h"

clt_tensor *clt__retype(clt_scope *s, clt_tensor *x, clt_dtype dtype, const struct view *view)
{
    if (has_failed(s) || clt__checked_size(s, dtype, clt__view_shape(view)) < 0)
        return NULL;
    int alignment = clt__dtypes[clt__dtypes[dtype].real].size;
    lock_context(context_of(s));
    const struct buffer *buffer = x->storage->value->buffer;
    uintptr_t address = !buffer ? 0 : buffer->lender ? (uintptr_t)buffer->host : buffer->callers_address;
    unlock_context(context_of(s));
    if (address % (uintptr_t)alignment)
        return clt__fail(s, CLT_VALUE_ERROR, "the wrapped memory is not aligned to %d bytes, as %s needs",
                         alignment, clt__dtypes[dtype].name);
    return clt__tensor_on(s, x->storage, dtype, view);
}

/* The parts of a complex storage as pending work, so that they fuse with what computes it and with what
 * reads them. A view that reaches only one part of each number gets that part in both places. */
static clt_tensor *parts_of(clt_scope *s, const clt_tensor *x)
{
    bool reaches_both = false;
    for (int axis = 0; axis < x->rank; axis++)
        reaches_both |= x->axes[axis].size > 1 && x->axes[axis].stride % 2;
    int64_t size = x->storage->size;
    struct view pairs = {2, 0, {{size, 1}, {reaches_both ? 1 : 2, 0}}};
    clt_tensor *numbers = clt__tensor_on(s, x->storage, x->storage->dtype, &pairs);
    if (!reaches_both)
        return clt__elementwise(s, x->offset % 2 ? OP_IMAG : OP_REAL, x->dtype, &numbers);
    clt_tensor *parts[] = {clt__elementwise(s, OP_REAL, x->dtype, &numbers),
                           clt__elementwise(s, OP_IMAG, x->dtype, &numbers)};
    return clt__join(s, x->dtype, CLT_DIMS(size, 2), 1, 2, parts);
}

static clt_tensor *stand_in(clt_scope *s, clt_tensor *x, enum reading reading)
{
    if (has_failed(s))
        return NULL;
    struct worker *worker = worker_of(s);
    struct storage *storage = x->storage;
    struct view view;
    clt__view_of(x, &view);
    lock_context(worker->context);
    bool shows_parts = x->dtype == clt__dtypes[storage->dtype].real;
    if (shows_parts && (reading == FUSED_READING || !storage->value->buffer)) {
        unlock_context(worker->context);
        return clt__view(s, parts_of(s, x), &view);
    }
    struct value *alias = clt__stored_buffer(worker, storage)
                              ? clt__alias(&worker->context->graph, storage->value, x->dtype, &worker->error)
                              : NULL;
    return clt__tensor_of(s, alias, &view);
}

clt_tensor *clt__readable(clt_scope *s, clt_tensor *x, enum reading reading)
{
    return x && is_retyped(x) ? stand_in(s, x, reading) : x;
}

/* A piece that is still to read the storage would make the write copy all of that. */
static bool store_if_smaller(struct worker *worker, const struct storage *storage, struct value *value)
{
    return may_be_overwritten(storage->value, 1) || value->buffer ||
           value_bytes(value) > value_bytes(storage->value) || clt__evaluate(worker, 1, &value);
}

bool clt__write_retyped(struct worker *worker, const clt_tensor *x, const struct view *region,
                        const struct operand *piece, const struct operand *offsets)
{
    struct graph *graph = &worker->context->graph;
    struct storage borrower = {
        .references = 1, .dtype = x->dtype, .size = capacity_of(x), .wrapped = true, .lender = x->storage};
    /* Evaluating lets other threads in, which may give the storages of the operands other values. */
    value_retain(piece->value);
    struct value *places = offsets ? value_retain(offsets->value) : NULL;
    bool written =
        clt__stored_buffer(worker, x->storage) && store_if_smaller(worker, x->storage, piece->value) &&
        clt__borrow_buffer(worker, &borrower) && clt__write(worker, &borrower, region, piece, offsets);
    clt__set_value(graph, &borrower, NULL);
    clt__value_release(graph, piece->value);
    clt__value_release(graph, places);
    return written;
}

/* A tensor that cannot be the argument is left to the check that names its parameter. */
static bool needs_copy(const clt_scope *s, const clt_argument *argument)
{
    const clt_tensor *x = is_tensor_argument(argument) ? argument->as.tensor : NULL;
    if (!x || x->context != context_of(s) || !is_retyped(x))
        return false;
    struct view view;
    clt__view_of(x, &view);
    return argument->kind == ARGUMENT_IN || !(x->storage->read_only || (x->size && clt__may_repeat(&view)));
}

clt_argument *clt__copy_retyped(clt_scope *s, int count, const clt_argument *arguments)
{
    clt_argument *copies = NULL;
    for (int i = 0; arguments && i < count; i++) {
        if (!needs_copy(s, &arguments[i]))
            continue;
        if (!copies) {
            copies = malloc((size_t)count * sizeof *copies);
            if (!copies)
                return clt__fail_to_allocate(s);
            memcpy(copies, arguments, (size_t)count * sizeof *copies);
        }
        copies[i].as.tensor = clt__copy(s, arguments[i].as.tensor);
    }
    return copies;
}

void clt__write_back_retyped(clt_scope *s, int count, const clt_argument *arguments, clt_argument *copies)
{
    for (int i = 0; copies && i < count; i++)
        if (arguments[i].kind != ARGUMENT_IN && needs_copy(s, &arguments[i]))
            clt_assign(s, arguments[i].as.tensor, copies[i].as.tensor);
    free(copies);
}
