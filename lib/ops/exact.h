/* Comparing and subtracting operands of different types, without first rounding an integer to a float or
 * wrapping it to another signedness. None of this needs fp64. The calls pass an earlier failure along. */
#ifndef CLT_OPS_EXACT_H
#define CLT_OPS_EXACT_H

#include "scope/record.h"

/* A type that holds every value of both, and is no half type; CLT_AUTO if promotion gives none. */
clt_dtype clt__exact_type(clt_dtype a, clt_dtype b);

/* `x`, but a weak integer or bool as an ordinary tensor, which no other operand's type can round. */
clt_tensor *clt__firm_integer(clt_scope *s, clt_tensor *x);

/* As clt__apply, for one of the six comparisons. */
clt_tensor *clt__compare(clt_scope *s, enum operation op, clt_tensor *const *operands);

/* a - b in `dtype`, which is a type that floats compute in, and is as wide as any float among the two. The
 * error is a rounding or two of the result, however large the operands are. */
clt_tensor *clt__difference(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype);

#endif
