/* Host memory that a device reads and writes directly. */
#ifndef CLT_DEVICE_PINNED_H
#define CLT_DEVICE_PINNED_H

#include "device/driver.h"

struct pinned {
    cl_mem handle; /* NULL on a device that shares the host's memory, where any memory will do */
    char *host;
    size_t bytes;
    struct pinned *prev, *next; /* in `driver->pinned`, if it is the caller's */
};

/* These two are slow, and touch nothing of the driver that needs its lock. */
cl_int clt__pin(const struct driver *driver, struct pinned *pinned, size_t bytes);
void clt__unpin(const struct driver *driver, const struct pinned *pinned);

/* Whether the range lies in the caller's pinned memory. */
bool clt__is_pinned(const struct driver *driver, const void *host, size_t bytes);

#endif
