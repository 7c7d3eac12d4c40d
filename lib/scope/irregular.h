/* The primitives that gathers, scatters and masks need besides those of scope/record.h, in the same manner.
 */
#ifndef CLT_SCOPE_IRREGULAR_H
#define CLT_SCOPE_IRREGULAR_H

#include "scope/record.h"

/* Evaluates `x`, waits for the checks of the indices that it depends on, and fails if one was bad. */
bool clt__await_checks(clt_scope *s, clt_tensor *x);

/* Evaluates `source`, which has the type and shape of `target`, and assigns it. If both are all of their
 * storages, nothing is copied: so `source` is a temporary, and has other elements afterwards. */
bool clt__move(clt_scope *s, clt_tensor *target, clt_tensor *source);

#endif
