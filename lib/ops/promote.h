/* Type promotion, and elementwise operations under it. */
#ifndef CLT_OPS_PROMOTE_H
#define CLT_OPS_PROMOTE_H

#include "scope/record.h"

/* The operands' common type, with weak scalars giving way; CLT_AUTO after a failure, now or earlier. */
clt_dtype clt__common_type(clt_scope *s, int count, clt_tensor *const *operands);

/* Whether `dtype` is a type of one of the `kinds`. If not, fails the scope with a message that names both. */
bool clt__require_kind(clt_scope *s, clt_dtype dtype, unsigned kinds);

/* Promotes, checks and converts the operands as the operation's table row says, and records it. */
clt_tensor *clt__apply(clt_scope *s, enum operation op, clt_tensor *const *operands);

#endif
