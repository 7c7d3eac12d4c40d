/* Running a conditional write. */
#include "exec/conditions.h"

#include "exec/evaluate.h"
#include "exec/faults.h"
#include "exec/launch.h"

/* Together, so that those of one size share a kernel. */
static enum run evaluate_inputs(struct worker *worker, const struct conditional_write *write)
{
    struct value_list pending = {0};
    bool sound = true;
    for (int i = 0; sound && i < write->count; i++) {
        struct value *value = write->extents[i].value;
        sound = !value || value->buffer || list_push(&pending, value, &worker->error);
    }
    sound = sound && clt__evaluate(worker, pending.count, pending.at);
    free(pending.at);
    return !sound ? RUN_FAILED : pending.count ? RUN_STALE : RUN_DONE;
}

/* One at a time. New state is zeros, and kernels that filled 2, 12 or 32 arrays would each be a program. */
static enum run own_targets(struct worker *worker, const struct conditional_write *write)
{
    enum run run = RUN_DONE;
    for (int i = 0; run != RUN_FAILED && i < write->count; i++) {
        struct storage *storage = write->extents[i].storage;
        if (storage && !(storage->value->buffer && may_be_overwritten(storage->value, 1)))
            run = clt__own_buffer(worker, storage) ? RUN_STALE : RUN_FAILED;
    }
    return run;
}

/* Evaluating and compiling let other threads in, and end in RUN_STALE. */
static enum run try_write(struct worker *worker, struct conditional_write *write)
{
    enum run run = evaluate_inputs(worker, write);
    if (run != RUN_DONE || (run = own_targets(worker, write)) != RUN_DONE)
        return run;
    struct condition condition = {0};
    struct buffer *witness = NULL;
    for (struct extent *extent = write->extents; extent < write->extents + write->count; extent++) {
        extent->buffer = (extent->storage ? extent->storage->value : extent->value)->buffer;
        /* Such a target would hold back every write from now on, and nothing would say why. */
        if (extent->storage && extent->buffer->fault.found && !clt__verify(worker, extent->buffer))
            return RUN_FAILED;
        add_to_condition(&condition, extent->buffer);
        witness = witness || !extent->storage ? witness : extent->buffer;
    }
    uint64_t version = witness ? witness->version : 0;
    if (witness)
        witness->references++;
    /* They count as written, so that the host clears none before the kernel has seen it. */
    write->reports = WRITES(clt__reports(worker));
    write->condition = (struct argument){.is_condition = true, .data = &condition, .size = sizeof condition};
    run = write->reports.buffer ? clt__run_bare_routine(worker, write->routine, write) : RUN_FAILED;
    write->condition.data = NULL;
    if (run == RUN_FAILED && witness && witness->version != version)
        clt__mark_half_written(&worker->context->driver, witness);
    clt__buffer_release(&worker->context->driver, witness);
    return run;
}

bool clt__write_conditionally(struct worker *worker, struct conditional_write *write)
{
    enum run run = RUN_STALE;
    while (run == RUN_STALE)
        run = try_write(worker, write);
    for (const struct extent *extent = write->extents; extent < write->extents + write->count; extent++)
        if (run == RUN_DONE && extent->storage)
            worker->context->driver.counters[CLT_WRITTEN_BYTES] +=
                (uint64_t)extent->size * clt__dtypes[extent->dtype].size;
    return run == RUN_DONE && clt__worker_pace(worker);
}
