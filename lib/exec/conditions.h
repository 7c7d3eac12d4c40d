/* Conditional writes: kernels that change storages in place, unless something that they read has failed.
 *
 * The host does not know yet whether it has, and must not wait. So the first kernel looks up the reports that
 * the inputs depend on (exec/faults.h), and leaves its verdict for the others. Either way the targets stay
 * sound, so they inherit no fault and no doubt. */
#ifndef CLT_EXEC_CONDITIONS_H
#define CLT_EXEC_CONDITIONS_H

#include "device/command.h"
#include "exec/storage.h"

/* kernels/report.cl mirrors this. It holds unless `has_failed`, or one of those reports has a fault. */
struct condition {
    uint64_t doubts, has_failed;
};

static inline void add_to_condition(struct condition *condition, const struct buffer *buffer)
{
    condition->doubts |= buffer->doubts;
    condition->has_failed |= buffer->fault.found != NO_FAULT;
}

/* Elements that follow each other in a value that is read, or in a storage that is written. */
struct extent {
    struct value *value; /* with a reference, so that a target of which it is part leaves it a copy */
    struct storage *storage;
    struct buffer *buffer; /* for the routine */
    clt_dtype dtype;
    int64_t offset, size;
};

/* This is what the routine gets as its job's parameters. It passes targets as MAY_WRITE. */
struct conditional_write {
    const struct routine *routine;
    const void *parameters;
    int count;
    struct extent *extents;

    /* The arguments for CONDITION_PARAMETERS of kernels/report.cl. */
    struct argument reports, condition;
};

/* Evaluates all extents, and runs the routine. Fails if a target is known to have failed before.
 *
 * The first target is a witness: the first launch that writes anything writes it. If a later one cannot be
 * made, the witness fails, and the others stay readable. */
bool clt__write_conditionally(struct worker *worker, struct conditional_write *write);

#endif
