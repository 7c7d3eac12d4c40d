/* Sums of squares of several arrays in one launch. */
#ifndef CLT_ROUTINES_SQUARES_H
#define CLT_ROUTINES_SQUARES_H

#include "graph/routine.h"

#define SQUARES_PER_SUM 16384

/* Inputs: arrays of one real float type. Gives a vector in the type that this computes in: for each input in
 * turn, a sum for every SQUARES_PER_SUM elements, and one for any rest. */
extern const struct routine clt__squares_routine;

#endif
