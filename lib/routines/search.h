/* Binary search. */
#ifndef CLT_ROUTINES_SEARCH_H
#define CLT_ROUTINES_SEARCH_H

#include "graph/routine.h"

/* Inputs: a sorted vector, and values of its type, which is real and no half type. The parameter is a
 * clt_side. Gives an i64 position for each value. */
extern const struct routine clt__search_routine;

#endif
