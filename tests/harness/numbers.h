/* Inputs and error measures for the tests of elementwise functions. */
#ifndef CLT_TESTS_HARNESS_NUMBERS_H
#define CLT_TESTS_HARNESS_NUMBERS_H

#include "../harness.h"

/* `value` as a real float type holds it. */
double rounded_to(clt_dtype dtype, double value);

/* Zeros, ones, infinities, NaN, the type's limits and other places where functions change course. */
#define SPECIAL_FLOATS 34
double special_float(clt_dtype dtype, int index);

/* A value of a real float type, from a mix of sizes, so that huge and tiny ones end up side by side. */
double random_float(uint64_t *state, clt_dtype dtype);

/* The distance between two values, in units of the last place that `size` has in the type. */
double ulps_between(clt_dtype dtype, double actual, long double exact, long double size);

/* The same at the size of `exact`; infinite if they disagree on NaN or on the sign of zero. */
double ulp_error(clt_dtype dtype, double actual, long double exact);

/* The elements of a vector, as every second one of another. The GPU schedule reads that one lane at a time.
 */
clt_tensor *spread_out(clt_scope *s, clt_tensor *x);

/* Whether a nonzero `value` may be taken for zero on the scope's device. */
bool may_flush(clt_scope *s, clt_dtype dtype, long double value);

#endif
