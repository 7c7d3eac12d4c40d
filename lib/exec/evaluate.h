/* Turning pending values into stored ones. */
#ifndef CLT_EXEC_EVALUATE_H
#define CLT_EXEC_EVALUATE_H

#include "exec/walk.h"
#include "plan/backlog.h"

/* exec/evaluate.c */

/* Starts a walk that launches its kernels. */
bool clt__start_evaluation(struct worker *worker, struct walk *walk);

/* Launches all that the values need; the caller holds references to them. After a failure, whatever was not
 * stored is still pending. */
bool clt__evaluate(struct worker *worker, size_t count, struct value *const *values);

/* After a call has recorded `value`, to which the caller holds a reference, and before it has an origin:
 * evaluates what has been put off for too long, or keeps too much memory alive. In a stint, the host
 * may compute the value at once. */
bool clt__catch_up_now(struct worker *worker, struct value *value);

static inline bool is_behind(const struct worker *worker, const struct value *value)
{
    return may_need_cut(value) || has_many_orphans(&worker->context->graph);
}

static inline bool clt__catch_up(struct worker *worker, struct value *value)
{
    return !(worker->stint.is_due || worker->stint.is_on || is_behind(worker, value)) ||
           clt__catch_up_now(worker, value);
}

/* exec/explain.c */

/* Describes the kernels that clt__evaluate would launch for the value. */
bool clt__explain(struct worker *worker, struct value *value, struct text *text);

/* Builds the programs that clt__evaluate would need for pending values. */
bool clt__precompile(struct worker *worker, size_t count, struct value *const *values);

#endif
