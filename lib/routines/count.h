/* Counting: the true elements of a mask and where they are, and the occurrences of small integers. */
#ifndef CLT_ROUTINES_COUNT_H
#define CLT_ROUTINES_COUNT_H

#include "base/properties.h"
#include "graph/routine.h"

#define MASK_CHUNK 16384

/* Takes a bool mask, and gives the i64 number of true elements in each MASK_CHUNK of them. */
extern const struct routine clt__count_true_routine;

/* Takes the mask and the running sums of those counts after an initial 0. Gives the i64 positions. */
extern const struct routine clt__list_true_routine;

/* Takes bools or non-negative integers, and gives u32 counts of shape (parts, bins), to be summed over the
 * parts. Their number must be clt__histogram_parts. */
extern const struct routine clt__histogram_routine;

int64_t clt__histogram_parts(const struct target *target, int64_t size, int64_t bins);

#endif
