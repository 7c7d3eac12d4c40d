/* Reading the host's clocks. */
#ifndef CLT_BASE_CLOCK_H
#define CLT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define SECOND 1000000000
#define MILLISECOND 1000000

static inline int64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

#endif
