/* The two parts of log-sum-exp, in one read of rows that are too long for a GPU's registers. */
#ifndef CLT_ROUTINES_LONG_ROWS_H
#define CLT_ROUTINES_LONG_ROWS_H

#include "base/properties.h"
#include "graph/routine.h"

/* Whether it beats the planner's kernel, which reads such rows twice. */
bool clt__suits_long_rows(const struct target *target, int64_t rows, int64_t length);

/* Input: a matrix of real floats that suits it. Gives two vectors, in the type that those compute in: each
 * row's largest element, and the logarithm of the sum of exp(element - largest). */
extern const struct routine clt__long_rows_routine;

#endif
