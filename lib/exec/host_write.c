/* Writing to a storage on the host: one element, or in a stint a small region. */
#include <string.h>

#include "exec/elements.h"
#include "exec/small_work.h"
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

static bool give_host_copy(struct worker *worker, struct storage *storage)
{
    struct value *made = make_on_host(worker, storage->value);
    if (!made)
        return false;
    made->label = storage->value->label;
    clt__set_value(&worker->context->graph, storage, made);
    return true;
}

/* Inlined for each common size, so that an element is one move. */
static inline void place_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                             size_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

static void place(void *storage, const struct view *region, struct run_of_elements elements, int64_t size)
{
    struct axis row = region->rank ? region->axes[region->rank - 1] : (struct axis){1, 1};
    int64_t rows = clt__view_size(region) / row.size, step = elements.repeats ? 0 : size;
    for (int64_t number = 0; number < rows; number++) {
        int64_t offset = region->offset, rest = number;
        for (int axis = region->rank - 2; axis >= 0; rest /= region->axes[axis--].size)
            offset += rest % region->axes[axis].size * region->axes[axis].stride;
        char *to = (char *)storage + offset * size;
        const char *from = (const char *)elements.at + number * row.size * step;
        if (step && row.stride == 1)
            memcpy(to, from, (size_t)(row.size * size));
        else if (size == 4)
            place_row(to, row.stride * size, from, step, row.size, 4);
        else if (size == 8)
            place_row(to, row.stride * size, from, step, row.size, 8);
        else
            place_row(to, row.stride * size, from, step, row.size, (size_t)size);
    }
}

static bool write_region(struct worker *worker, struct storage *storage, const struct view *region,
                         struct run_of_elements elements)
{
    struct context *context = worker->context;
    struct value *value = storage->value;
    struct buffer *buffer = value->buffer;
    if (!is_hosts_turn(buffer) || !spares_readers(value, region))
        return false;
    /* A read in the background may still be at work on the buffer, or a kernel if an eviction made the host
     * copy. If the caller can hold a queue back, a wait for those might never end. */
    if (buffer->block && context->driver.may_be_held && !is_unused(&buffer->block->usage))
        return false;
    if (buffer->block && !clt__await_usage(buffer->block->usage, NULL, &worker->error))
        return false;
    if (!may_be_overwritten(value, value->readers + 1) && !clt__free_readers_on_host(worker, storage))
        return false;

    place(buffer->host, region, elements, clt__dtypes[storage->dtype].size);
    clt__buffer_patched_on_host(&context->driver, buffer);
    /* Another thread's write tells by the serial whether the region that it has saved is still current. */
    storage->value->serial = context->graph.serial += 2;
    forget_positions(&context->graph, storage);
    return true;
}

bool clt__write_on_host(struct worker *worker, struct storage *storage, const struct view *region,
                        struct scalar element)
{
    return (storage->value->buffer || give_host_copy(worker, storage)) &&
           write_region(worker, storage, region, (struct run_of_elements){element.bytes, true});
}

/* Computes the pending values that are in the write's way or too many, such as those from before the stint.
 */
static bool finish_readers(struct worker *worker, struct value *value, const struct view *region)
{
    for (struct input *use = value->uses; use;) {
        if (value->readers <= MOST_READERS && !clt__may_read_region(use, region)) {
            use = use->next;
            continue;
        }
        if (!clt__compute_on_host(worker, use->reader))
            return false;
        use = value->uses;
    }
    return true;
}

bool clt__write_in_stint(struct worker *worker, struct storage *storage, const struct view *region,
                         const struct operand *piece)
{
    int64_t count = clt__view_size(region);
    if (count > SMALL_WORK_BYTES / clt__dtypes[storage->dtype].size || storage->lender ||
        piece->value->dtype != storage->dtype || !is_copied_bytewise(storage->dtype))
        return false;
    if (!storage->value->buffer && !clt__compute_on_host(worker, storage->value))
        return false;
    struct buffer *buffer = storage->value->buffer;
    struct run_of_elements elements;
    /* The readers come first, since computing them takes the scratch memory that `elements` may be in. */
    bool done = clt__take_in_hand(worker, buffer, true) && finish_readers(worker, storage->value, region) &&
                clt__elements_on_host(worker, piece, buffer, &elements) &&
                write_region(worker, storage, region, elements);
    worker->stint.operations += done;
    return done;
}
