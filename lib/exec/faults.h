/* Failures that kernels find: indices out of range, and matrices that cannot be factored.
 *
 * Waiting for each check would stall the queue. So a launch or a routine that checks gets one of 64 reports,
 * and every buffer that depends on it has that bit among its `doubts`. The reports are read only when a
 * doubtful buffer is, or when all are taken. */
#ifndef CLT_EXEC_FAULTS_H
#define CLT_EXEC_FAULTS_H

#include "exec/context.h"

/* `context->reports`, which the first call makes; NULL on failure. */
struct buffer *clt__reports(struct worker *worker);

/* The number of a report in `context->reports`, or -1 on failure. Keeps the lock. */
int clt__claim_report(struct worker *worker);

/* After a planned kernel's launch: gives each output the doubts and faults of just what it depends on.
 * `report` is the launch's own, or -1. */
void clt__pass_on_faults(const struct plan *plan, struct buffer *const *outputs, int report);

/* While some buffer has doubts: turns every doubt into a fault, or into nothing. Keeps the lock. */
bool clt__settle_doubts(struct worker *worker);

/* Whether the buffer's contents are sound. If not, records why. Keeps the lock. */
bool clt__verify(struct worker *worker, const struct buffer *buffer);

/* The same for a later time, without waiting for the checks that come in between. */
struct deferred_check {
    uint64_t doubts;
    struct fault fault;
    struct buffer *reports; /* a copy, which the caller releases; NULL without doubts */
};
bool clt__defer_check(struct worker *worker, const struct buffer *buffer, struct deferred_check *check);
bool clt__finish_check(struct worker *worker, struct deferred_check *check);

/* Fails a buffer that only some of the commands of a replay have written. */
void clt__mark_half_written(struct driver *driver, struct buffer *buffer);

/* A negative `length` stands for its opposite, with an unsigned index. */
bool clt__report_bad_index(struct error *error, int64_t index, int64_t length);

#endif
