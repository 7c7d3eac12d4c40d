/* Writing one element of a storage on the host. */
#include <string.h>

#include "exec/elements.h"
#include "plan/overwrite.h"

/* Every write looks at every reader, so with more than this many the planner takes over and thins them out.
 */
#define MOST_READERS 16

/* A new value on the host with the elements of a small pending one, if no kernel has had a use for them yet:
 * it is a constant, or a copy of what only the host has. NULL otherwise, and after a failure. */
static struct value *make_on_host(struct worker *worker, const struct value *value)
{
    const struct recipe *recipe = value->recipe;
    const struct value *source = recipe->op == OP_CAST ? recipe->inputs[0].value : NULL;
    bool copies = source && source->dtype == value->dtype && source->buffer && is_hosts_turn(source->buffer);
    if (value_bytes(value) > SMALL_COPY_BYTES || !(copies || recipe->op == OP_CONSTANT))
        return NULL;
    struct context *context = worker->context;
    struct buffer *buffer = clt__buffer_on_host(&context->driver, (size_t)value_bytes(value), &worker->error);
    if (buffer && copies) {
        struct operand read;
        clt__input_operand(recipe->inputs, &read);
        clt__copy_view(buffer->host, source->buffer->host, &read.view, clt_dtype_size(value->dtype));
    } else if (buffer) {
        clt__scalar_fill(buffer->host, &recipe->constant, value->size);
    }
    return clt__value_stored(&context->graph, value->dtype, value->size, buffer, &worker->error);
}

/* Whether no pending value could tell that the region has changed. */
static bool spares_readers(const struct value *value, const struct view *region)
{
    if (value->readers > MOST_READERS)
        return false;
    for (const struct input *use = value->uses; use; use = use->next)
        if (clt__may_read_region(use, region))
            return false;
    return true;
}

bool clt__write_on_host(struct worker *worker, struct storage *storage, const struct view *region,
                        struct scalar element)
{
    struct context *context = worker->context;
    if (!storage->value->buffer) {
        struct value *made = make_on_host(worker, storage->value);
        if (!made)
            return false;
        made->label = storage->value->label;
        clt__set_value(&context->graph, storage, made);
    }
    struct value *value = storage->value;
    struct buffer *buffer = value->buffer;
    if (!is_hosts_turn(buffer) || !spares_readers(value, region))
        return false;
    /* No kernel has the buffer now, but a read in the background may still be at work on it. */
    if (buffer->block && !clt__await_usage(buffer->block->usage, NULL, &worker->error))
        return false;
    if (!may_be_overwritten(value, value->readers + 1) && !clt__free_readers_on_host(worker, storage))
        return false;

    size_t size = (size_t)clt__dtypes[element.dtype].size;
    memcpy((char *)buffer->host + (size_t)region->offset * size, element.bytes, size);
    clt__buffer_patched_on_host(&context->driver, buffer);
    /* Another thread's write tells by the serial whether the region that it has saved is still current. */
    storage->value->serial = context->graph.serial += 2;
    forget_positions(&context->graph, storage);
    return true;
}
