/* Launching new kernels to no effect, since PoCL compiles much of a kernel only at its first launch. */
#ifndef CLT_DEVICE_PRIMER_H
#define CLT_DEVICE_PRIMER_H

#include "device/driver.h"

#define MOST_PRIMED_ARGUMENTS 136
#define LARGEST_PRIMED_ARGUMENT 4096

/* Kernels with the same parameters, which touch no memory if all of those are zeros and null pointers. */
struct primer {
    const char *entries[2]; /* names that last; the second may be NULL */
    int group;
    int count;
    uint16_t sizes[MOST_PRIMED_ARGUMENTS]; /* 0 for a pointer */
};

/* Runs one group of each kernel on a queue of its own, and waits. Needs no lock. */
bool clt__prime(const struct driver *driver, cl_program program, int member, const struct primer *primer);

#endif
