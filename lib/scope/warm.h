/* The primitives of clt_warm. */
#ifndef CLT_SCOPE_WARM_H
#define CLT_SCOPE_WARM_H

#include "scope/call.h"

/* Fails during a capture, or if there is plainly no disk cache to fill. */
bool clt__check_may_warm(clt_scope *s);

/* Each step builds one of the programs that interpret generated kernels. */
int clt__interpreter_steps(void);
void clt__warm_interpreter(clt_scope *s, int step);

/* While a scope is warming, its routines launch their stand-ins, whatever programs they have. */
void clt__set_warming(clt_scope *s, bool warming);

/* Waits until the new programs have gone to the disk cache. If it `verifies`, fails unless all are there. */
void clt__store_programs(clt_scope *s, bool verifies);

#endif
