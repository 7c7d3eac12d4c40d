/* Counting: the true elements of a mask and where they are, and the elements in the bins of a histogram. */
#ifndef CLT_ROUTINES_COUNT_H
#define CLT_ROUTINES_COUNT_H

#include "base/properties.h"
#include "graph/routine.h"

#define MASK_CHUNK 16384

/* Takes a bool mask, and gives the i64 number of true elements in each MASK_CHUNK of them. */
extern const struct routine clt__count_true_routine;

/* Takes the mask and the running sums of those counts after an initial 0. Gives the i64 positions. */
extern const struct routine clt__list_true_routine;

/* Takes bools or integers, leaves out those that are no bin's number, and gives u32 counts of shape (parts,
 * bins), to be summed over the parts. Their number must be clt__histogram_parts. Or it takes elements of an
 * integer type, f32 or f64, and fewer than 2^31 ascending edges of that type, and counts as clt_histogram
 * does. */
extern const struct routine clt__histogram_routine;

/* Takes such elements and edges, and gives each element's i32 bin, or -1 if it has none. */
extern const struct routine clt__bins_routine;

int64_t clt__histogram_parts(const struct target *target, int64_t size, int64_t bins);

#endif
