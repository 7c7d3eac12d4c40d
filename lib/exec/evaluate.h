/* Turning pending values into stored ones. */
#ifndef CLT_EXEC_EVALUATE_H
#define CLT_EXEC_EVALUATE_H

#include "exec/context.h"

/* Launches all that the values need; the caller holds references to them. After a failure, whatever was not
 * stored is still pending. On success they were all stored at some point since the lock was last taken. */
bool clt__evaluate(struct worker *worker, size_t count, struct value *const *values);

/* Describes what clt__evaluate would do. */
bool clt__describe_evaluation(struct worker *worker, struct value *value, struct text *text);

/* Evaluates part of what is pending behind a new value, if that has grown too large. */
bool clt__trim_backlog(struct worker *worker, struct value *value);

#endif
