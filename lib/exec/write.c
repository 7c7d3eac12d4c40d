/* Writing to a storage, while operations recorded earlier still see what it held. */
#include "exec/evaluate.h"
#include "exec/faults.h"
#include "exec/storage.h"

/* Up to this size, copying the whole value takes fewer launches than saving the region, and no longer. */
#define SMALL_VALUE_BYTES 16384

/* What a saved region costs besides its elements. */
#define SAVED_OVERHEAD 1024

struct write {
    struct worker *worker;
    struct graph *graph;
    struct storage *storage;
    int count;
    struct operand operands[3]; /* the region, the piece and the offsets; the last two hold references */
    int64_t size, bytes;
};

void clt__set_value(struct graph *graph, struct storage *storage, struct value *value)
{
    struct value *old = storage->value;
    storage->value = value;
    clt__value_release(graph, old);
}

void clt__swap_with_twin(struct worker *worker, struct storage *storage, struct value *twin)
{
    struct buffer *copy = twin->buffer;
    twin->buffer = storage->value->buffer;
    storage->value->buffer = copy;
    clt__set_value(&worker->context->graph, storage, twin);
}

/* Takes a new value, which may be NULL, and returns it stored; or NULL. */
static struct value *evaluated(struct worker *worker, struct value *value)
{
    if (!value || clt__evaluate(worker, 1, &value))
        return value;
    clt__value_release(&worker->context->graph, value);
    return NULL;
}

struct buffer *clt__own_buffer(struct worker *worker, struct storage *storage)
{
    struct graph *graph = &worker->context->graph;
    struct buffer *buffer;
    while ((buffer = clt__stored_buffer(worker, storage)) && storage->value->references > 1) {
        struct operand whole;
        clt__whole_operand(value_retain(storage->value), &whole);
        struct value *twin = evaluated(worker, clt__value_copy(graph, &whole, &worker->error));
        if (twin && storage->value == whole.value)
            clt__swap_with_twin(worker, storage, value_retain(twin));
        clt__value_release(graph, twin);
        clt__value_release(graph, whole.value);
        if (!twin)
            return NULL;
    }
    return buffer;
}

static void replace_piece(struct write *write, struct value *value)
{
    struct operand *piece = &write->operands[1];
    clt__value_release(write->graph, piece->value);
    piece->value = value;
    clt__row_major(&piece->view, piece->view.rank, clt__view_shape(&piece->view).at);
}

/* Makes the piece a stored value other than the one that is written over. */
static bool isolate_piece(struct write *write)
{
    struct operand *piece = &write->operands[1];
    if (piece->value != write->storage->value && piece->value->size <= write->size &&
        piece->value->recipe->op != OP_PATCH)
        return clt__evaluate(write->worker, 1, &piece->value);
    struct value *copy =
        evaluated(write->worker, clt__value_copy(write->graph, piece, &write->worker->error));
    if (copy)
        replace_piece(write, copy);
    return copy;
}

static struct value *new_patch(struct write *write, struct value *base, const struct operand *piece)
{
    struct operand operands[3] = {{base, write->operands[0].view}, *piece, write->operands[2]};
    return clt__value_new(write->graph, OP_PATCH, base->dtype, base->size, write->count, operands,
                          &write->worker->error);
}

/* The region's present elements, stored. */
static struct value *save_region(struct write *write)
{
    struct operand operands[2] = {{write->storage->value, write->operands[0].view}, write->operands[2]};
    return evaluated(write->worker, clt__value_new(write->graph, write->count == 3 ? OP_GATHER : OP_CAST,
                                                   write->storage->value->dtype, write->size,
                                                   write->count - 1, operands, &write->worker->error));
}

/* Hands the buffer on to the storage's next value, and makes the old one "that, with the region restored". */
static bool write_over_readers(struct write *write, struct value *saved)
{
    struct value *old = write->storage->value;
    struct operand restored = {.value = saved};
    clt__row_major(&restored.view, write->operands[0].view.rank,
                   clt__view_shape(&write->operands[0].view).at);
    old->buffer->references++;
    struct value *moved =
        clt__value_stored(write->graph, old->dtype, old->size, old->buffer, &write->worker->error);
    struct value *next = moved ? new_patch(write, moved, &write->operands[1]) : NULL;
    struct value *undo = next ? new_patch(write, next, &restored) : NULL;
    clt__value_release(write->graph, moved);
    if (!undo) {
        clt__value_release(write->graph, next);
        return false;
    }
    undo->recipe->restores = true;
    clt__buffer_release(write->graph->driver, old->buffer);
    old->buffer = NULL;
    clt__value_redefine(old, undo);
    write->storage->saved_bytes += write->bytes + SAVED_OVERHEAD;
    clt__set_value(write->graph, write->storage, next);
    return true;
}

/* The patch takes its base's buffer if the base has no other reader, and else copies it. */
static bool write_as_patch(struct write *write)
{
    struct value *next = new_patch(write, write->storage->value, &write->operands[1]);
    if (next) {
        write->storage->saved_bytes = 0;
        clt__set_value(write->graph, write->storage, next);
    }
    return next;
}

static bool is_small_region(const struct write *write)
{
    int64_t whole = value_bytes(write->storage->value);
    return whole > SMALL_VALUE_BYTES && write->bytes < whole / 3 && write->storage->saved_bytes / 2 < whole;
}

/* Whether using the value evaluates no other. */
static bool reads_nothing(const struct value *value)
{
    return value->buffer || value->recipe->input_count == 0;
}

enum progress {
    WRITTEN,
    FAILED,
    AGAIN
};

/* Anything that evaluates may let other threads in, so each turn looks at the storage anew. */
static enum progress advance(struct write *write)
{
    struct storage *storage = write->storage;
    if (!clt__stored_buffer(write->worker, storage))
        return FAILED;
    struct value *old = storage->value, *piece = write->operands[1].value;
    bool small = is_small_region(write);
    if (old->references == 1 || (!small && !is_external_storage(storage)))
        return write_as_patch(write) ? WRITTEN : FAILED;
    if (!small)
        return clt__own_buffer(write->worker, storage) ? AGAIN : FAILED;
    if (piece == old || !reads_nothing(piece))
        return isolate_piece(write) ? AGAIN : FAILED;

    value_retain(old);
    struct value *kept = save_region(write);
    enum progress progress = kept ? AGAIN : FAILED;
    if (kept && storage->value == old && reads_nothing(piece))
        progress = write_over_readers(write, kept) ? WRITTEN : FAILED;
    clt__value_release(write->graph, kept);
    clt__value_release(write->graph, old);
    return progress;
}

/* A write with a bad index must leave the storage as it was, so this check cannot be put off. A replay could
 * not wait for it, so a captured write makes it in its own kernel, unless the offsets may read the target. */
static bool check_offsets(struct write *write)
{
    const struct value *target = write->storage->value;
    if (write->worker->recording && target->buffer && target->references == 1)
        return true;
    struct operand *offsets = &write->operands[2];
    return clt__evaluate(write->worker, 1, &offsets->value) &&
           clt__verify(write->worker, offsets->value->buffer);
}

static bool write_whole(struct worker *worker, struct storage *storage, const struct operand *piece)
{
    struct value *copy = clt__value_copy(&worker->context->graph, piece, &worker->error);
    if (!copy)
        return false;
    bool sound = clt__trim_backlog(worker, copy);
    if (sound) {
        storage->saved_bytes = 0;
        clt__set_value(&worker->context->graph, storage, value_retain(copy));
    }
    clt__value_release(&worker->context->graph, copy);
    return sound;
}

/* Launches the patch that has just become the storage's value. If that fails, the storage goes back to the
 * patch's base: a caller who tries `x += 1` again must not add 2. */
static bool launch_patch(struct worker *worker, struct storage *storage)
{
    struct graph *graph = &worker->context->graph;
    struct value *patch = value_retain(storage->value);
    bool launched = clt__evaluate(worker, 1, &patch);
    if (!launched && storage->value == patch && !patch->buffer)
        clt__set_value(graph, storage, value_retain(patch->recipe->inputs[0].value));
    clt__value_release(graph, patch);
    return launched;
}

bool clt__write(struct worker *worker, struct storage *storage, const struct view *region,
                const struct operand *piece, const struct operand *offsets)
{
    if (!offsets && may_replace_value(storage, region))
        return write_whole(worker, storage, piece);

    int64_t size = clt__view_size(region);
    struct write write = {.worker = worker,
                          .graph = &worker->context->graph,
                          .storage = storage,
                          .count = offsets ? 3 : 2,
                          .operands = {{NULL, *region}, *piece},
                          .size = size,
                          .bytes = size * clt__dtypes[piece->value->dtype].size};
    value_retain(piece->value);
    if (offsets) {
        write.operands[2] = *offsets;
        value_retain(offsets->value);
    }
    enum progress progress = !offsets || check_offsets(&write) ? AGAIN : FAILED;
    while (progress == AGAIN)
        progress = advance(&write);
    clt__value_release(write.graph, write.operands[1].value);
    clt__value_release(write.graph, write.operands[2].value);
    return progress == WRITTEN && launch_patch(worker, storage);
}
