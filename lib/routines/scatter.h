/* Scatters whose results do not depend on timing, though their places may repeat.
 *
 * *Keys* are a vector of fewer than 2^31 i32. Each is a place in the result, or negative to leave its value
 * out. The routines that take them cost as much as their result is large, and need no sort. */
#ifndef CLT_ROUTINES_SCATTER_H
#define CLT_ROUTINES_SCATTER_H

#include "base/properties.h"
#include "graph/routine.h"

/* Takes keys, a vector with a value for each, and a base. Gives the base with the last value for each key. */
extern const struct routine clt__put_routine;

/* Takes keys. Gives for each place the i32 position of its last key plus 1, or 0 if it has none. */
extern const struct routine clt__last_key_routine;

/* Takes keys, and a vector with a value for each, of an integer type, f32 or f64. Gives sums of shape
 * (parts, places), to be summed over the parts. Their number must be clt__scatter_parts. */
extern const struct routine clt__keyed_sums_routine;

int64_t clt__scatter_parts(const struct target *target, clt_dtype dtype, int64_t keys, int64_t places);

/* The most scratch memory that clt__keyed_sums_routine takes for a place. */
int clt__keyed_sum_bytes(clt_dtype dtype);

struct run_sums {
    bool places_by_row; /* the places are listed as the rows are, not in their order */
};

/* Takes a vector of i64 places; the i64 numbers of the rows, in an order that makes equal places neighbours;
 * a matrix of the rows; perhaps a base; and a struct run_sums. Gives the base, or else zeros, with the sum of
 * each place's rows added from that place on. Those sums must not overlap. Negative places are left out. For
 * rows of a half type, the base and the result are f32. */
extern const struct routine clt__run_sums_routine;

#endif
