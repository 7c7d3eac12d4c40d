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

/* The same as an update (scope/irregular.h) of a vector, for one part. Adds each sum that is not zero. */
extern const struct routine clt__add_keyed_sums_routine;

int64_t clt__scatter_parts(const struct target *target, clt_dtype dtype, int64_t keys, int64_t places);

/* The most scratch memory that clt__keyed_sums_routine takes for a place. */
int clt__keyed_sum_bytes(clt_dtype dtype);

/* From this width on, summing slices as rows beats giving each element a key. */
#define NARROWEST_ROW 8

struct run_sums {
    bool places_by_row; /* the places are listed as the rows are, not in their order */
    bool updates;       /* the routine is an update (scope/irregular.h), and adds to its output */
};

/* Takes a vector of i64 places; the i64 numbers of the rows, in an order that makes equal places neighbours;
 * a matrix of the rows; and a struct run_sums. Gives zeros with the sum of each place's rows from that place
 * on. Those sums must not overlap. Negative places are left out. Rows of a half type are summed in f32, which
 * the result may have too. */
extern const struct routine clt__run_sums_routine;

/* An update that takes such places, all different, and the matrix. Adds each row from its place on. */
extern const struct routine clt__add_rows_routine;

#endif
