/* The failures that kernels can report. */
#ifndef CLT_BASE_FAULT_H
#define CLT_BASE_FAULT_H

#include <stdint.h>

/* kernels/report.cl mirrors these two. */
enum fault_kind {
    NO_FAULT,
    FAULT_INDEX,
    FAULT_HALF_WRITTEN,
    FAULT_SINGULAR,
    FAULT_INDEFINITE,
    FAULT_NOT_FINITE,
    FAULT_UNCONVERGED
};

/* Why a buffer's elements are wrong, as a kernel has reported it. */
struct fault {
    int32_t found;     /* an enum fault_kind */
    uint32_t earliest; /* of the matrices that have failed so: the complement of its number */
    int64_t index,
        length; /* a bad index and the length of its axis; or, in `length`, the size of the batch */
};

#endif
