/* The routines' part of clt_warm. */
#ifndef CLT_OPS_WARM_ROUTINES_H
#define CLT_OPS_WARM_ROUTINES_H

#include <cltensor.h>

int clt__routine_steps(void);

/* Starts the work of one step, on a worker that is warming. Leaves its tensors in the scope. */
void clt__warm_routines(clt_scope *s, int step);

#endif
