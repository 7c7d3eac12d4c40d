/* Writing to a storage, while operations recorded earlier still see what it held. */
#include "exec/elements.h"
#include "exec/evaluate.h"
#include "exec/faults.h"
#include "exec/small_work.h"
#include "plan/overwrite.h"

#define RESCUE_REASON "a write would change what it reads"

struct write {
    struct walk walk;
    struct storage *storage;
    const struct view *region;
    struct value
        *patch; /* the storage's next value. It does not refer to the present one, which may change */
    struct value *saved; /* the region as the value with the serial `saved_from` has it, or NULL */
    uint64_t saved_from;
};

/* Makes an input read a pending copy of its elements, which it returns; or NULL. */
static struct value *copy_input(struct write *write, struct input *use)
{
    struct operand read;
    clt__input_operand(use, &read);
    clt__drop_repeats(&read.view);
    struct value *copy = clt__value_copy(write->walk.graph, &read, &write->walk.worker->error);
    if (!copy)
        return NULL;
    struct view dense;
    clt__row_major(&dense, read.view.rank, clt__view_shape(&read.view).at);
    use->offset = 0;
    for (int axis = 0; axis < dense.rank; axis++)
        use->strides[axis] = use->strides[axis] ? dense.axes[axis].stride : 0;
    clt__interpose(write->walk.graph, use, copy);
    return copy;
}

static bool rescue_readers(struct write *write, const struct overwrite *overwrite)
{
    struct value *values[MOST_RESCUES];
    for (int i = 0; i < overwrite->rescue_count; i++) {
        const struct rescue *rescue = &overwrite->rescues[i];
        values[i] = rescue->value ? rescue->value : copy_input(write, rescue->use);
        if (!values[i])
            return false;
        values[i]->reason = RESCUE_REASON;
    }
    return clt__finish_walk(&write->walk,
                            clt__push_group(&write->walk, (size_t)overwrite->rescue_count, values));
}

static int write_operands(const struct write *write, struct operand *operands)
{
    const struct recipe *recipe = write->patch->recipe;
    clt__input_operand(&recipe->inputs[0], &operands[0]);
    for (int i = 1; i < recipe->input_count; i++)
        clt__input_operand(&recipe->inputs[i], &operands[i]);
    return recipe->input_count;
}

static bool save_region(struct write *write)
{
    struct value *old = write->storage->value;
    struct operand operands[3];
    bool gathers = write_operands(write, operands) == 3;
    operands[0].value = old;
    if (gathers)
        operands[1] = operands[2];
    clt__value_release(write->walk.graph, write->saved);
    write->saved_from = old->serial;
    write->saved =
        clt__value_new(write->walk.graph, gathers ? OP_GATHER : OP_CAST, old->dtype,
                       clt__region_size(write->patch), 1 + gathers, operands, &write->walk.worker->error);
    if (write->saved)
        write->saved->reason = RESCUE_REASON;
    return write->saved && clt__evaluate(write->walk.worker, 1, &write->saved);
}

/* The old value, as the new one with the saved region put back. */
static struct value *new_restore(const struct write *write, int undos)
{
    struct operand operands[3];
    int count = write_operands(write, operands);
    operands[0].value = write->patch;
    operands[1].value = write->saved;
    clt__row_major(&operands[1].view, operands[0].view.rank, clt__view_shape(&operands[0].view).at);
    struct value *restore = clt__value_new(write->walk.graph, OP_RESTORE, write->patch->dtype,
                                           write->patch->size, count, operands, &write->walk.worker->error);
    if (!restore)
        return NULL;
    restore->recipe->undos = undos;
    restore->origin = clt__origin(write->walk.worker);
    /* An input must be older than its readers. */
    for (const struct input *use = write->storage->value->uses; use; use = use->next)
        if (use->reader->serial < restore->serial + 2)
            restore->serial = use->reader->serial - 2;
    return restore;
}

/* Moves the old value's remaining readers on, and the storage. */
static void hand_over(struct write *write, struct value *restore)
{
    struct graph *graph = write->walk.graph;
    for (struct input *use; (use = write->storage->value->uses);)
        clt__replace_input(
            graph, use, value_retain(restore && clt__may_meet_region(restore, use) ? restore : write->patch));
    clt__set_value(graph, write->storage, value_retain(write->patch));
}

/* Launches the drafted write. All that can fail comes before that. */
static enum run overwrite_in_place(struct write *write, const struct overwrite *overwrite)
{
    struct graph *graph = write->walk.graph;
    struct value *absorbed = overwrite->absorbed ? value_retain(overwrite->absorbed) : NULL;
    struct value *copy = absorbed ? clt__value_copy(graph, &(struct operand){write->patch, *write->region},
                                                    &write->walk.worker->error)
                                  : NULL;
    struct value *restore = overwrite->undos ? new_restore(write, overwrite->undos) : NULL;
    enum run run =
        (absorbed && !copy) || (overwrite->undos && !restore) ? RUN_FAILED : clt__visit_draft(&write->walk);
    if (run == RUN_DONE && absorbed)
        clt__value_redefine(graph, absorbed, copy);
    else
        clt__value_release(graph, copy);
    clt__value_release(graph, absorbed);
    if (run == RUN_DONE)
        hand_over(write, restore);
    clt__value_release(graph, restore);
    return run;
}

/* Anything that evaluates may let other threads in, and ends in RUN_STALE: the next turn starts anew. */
static enum run advance(struct write *write)
{
    struct worker *worker = write->walk.worker;
    if (write->storage->lender ? !clt__borrow_buffer(worker, write->storage)
                               : !clt__stored_buffer(worker, write->storage))
        return RUN_FAILED;
    clt__draft_patch(worker->draft, write->patch, write->storage->value);
    bool waits, sound = clt__push_needs(&write->walk, &waits);
    if (!sound || waits)
        return clt__finish_walk(&write->walk, sound) ? RUN_STALE : RUN_FAILED;

    struct overwrite overwrite;
    clt__plan_overwrite(worker->draft, clt__origin(worker), &overwrite);
    if (overwrite.copies_whole)
        return clt__own_buffer(worker, write->storage) ? RUN_STALE : RUN_FAILED;
    if (overwrite.rescue_count)
        return rescue_readers(write, &overwrite) ? RUN_STALE : RUN_FAILED;
    if (overwrite.undos && !(write->saved && write->saved_from == write->storage->value->serial))
        return save_region(write) ? RUN_STALE : RUN_FAILED;
    return overwrite_in_place(write, &overwrite);
}

/* A write with a bad index must leave the storage as it was, so this check cannot be put off. A replay could
 * not wait for it, so a captured write makes it in its own kernel, unless the offsets may read the target. */
static bool check_offsets(struct worker *worker, const struct storage *storage, struct value *offsets)
{
    if (worker->recording && storage->value->buffer && may_be_overwritten(storage->value, 1))
        return true;
    value_retain(offsets);
    bool sound = clt__evaluate(worker, 1, &offsets) && clt__verify(worker, offsets->buffer);
    clt__value_release(&worker->context->graph, offsets);
    return sound;
}

static bool write_whole(struct worker *worker, struct storage *storage, const struct operand *piece)
{
    struct value *copy = clt__record_value(worker, OP_CAST, storage->dtype, storage->size, 1, piece);
    bool sound = copy && clt__catch_up(worker, copy);
    if (sound) {
        clt__label_value(worker, copy, &piece->view);
        clt__set_value(&worker->context->graph, storage, value_retain(copy));
    }
    clt__value_release(&worker->context->graph, copy);
    return sound;
}

static bool write_on_device(struct worker *worker, struct storage *storage, const struct view *region,
                            const struct operand *piece, const struct operand *offsets)
{
    struct graph *graph = &worker->context->graph;
    struct operand operands[3] = {{NULL, *region}, *piece};
    if (offsets)
        operands[2] = *offsets;
    struct write write = {.storage = storage, .region = region};
    write.patch = clt__value_new(graph, OP_WRITE, storage->value->dtype, storage->size, offsets ? 3 : 2,
                                 operands, &worker->error);
    bool sound = write.patch && (!offsets || check_offsets(worker, storage, offsets->value)) &&
                 clt__start_evaluation(worker, &write.walk);
    enum run run = sound ? RUN_STALE : RUN_FAILED;
    while (run == RUN_STALE)
        run = advance(&write);
    clt__value_release(graph, write.patch);
    clt__value_release(graph, write.saved);
    return run == RUN_DONE && clt__worker_pace(worker);
}

/* Where the host cannot write an element without causing a transfer, a kernel does. If the program then reads
 * the buffer back before any other kernel uses it, the next such kernel would cause a transfer just as well.
 * So from then on it is the host's turn. */
static bool write_element(struct worker *worker, struct storage *storage, const struct view *region,
                          const struct operand *piece, struct scalar element)
{
    if (clt__write_on_host(worker, storage, region, element))
        return true;
    int64_t peeks = storage->value->buffer ? storage->value->buffer->peeks : 0;
    if (worker->error.status != CLT_OK || !write_on_device(worker, storage, region, piece, NULL))
        return false;
    struct buffer *buffer = storage->value->buffer;
    if (buffer && !buffer->at_hand) {
        buffer->hosts_turn = buffer->command;
        buffer->peeks = peeks;
    }
    return true;
}

bool clt__write(struct worker *worker, struct storage *storage, const struct view *region,
                const struct operand *piece, const struct operand *offsets)
{
    if (!offsets && may_replace_value(storage, region))
        return write_whole(worker, storage, piece);
    if (!offsets && is_in_stint(worker)) {
        bool done = clt__write_in_stint(worker, storage, region, piece);
        if (done || worker->error.status != CLT_OK)
            return done;
    }
    struct scalar element = {.dtype = storage->dtype};
    if (!offsets && !storage->lender && clt__view_size(region) == 1 &&
        clt__compute_at_hand(worker, OP_CAST, 1, piece, &element))
        return write_element(worker, storage, region, piece, element);
    return write_on_device(worker, storage, region, piece, offsets);
}
