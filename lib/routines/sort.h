/* Stable sorts along the last axis. */
#ifndef CLT_ROUTINES_SORT_H
#define CLT_ROUTINES_SORT_H

#include <cltensor/types.h>

#include "graph/routine.h"

/* Places within a row have 32 bits, with room to round them up to a tile. */
#define LONGEST_SORT INT32_MAX

struct sort {
    int bits; /* the elements differ only in this many low bits */
    bool descending;
    bool indexed; /* the result is the i64 indices, not the elements */
};

/* Takes one input that is not complex, and a struct sort. An indexed one may have a second output, for the
 * elements. */
extern const struct routine clt__sort_routine;

#endif
