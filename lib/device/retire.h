/* Host memory that the library is done with, but the device may not be yet. */
#ifndef CLT_DEVICE_RETIRE_H
#define CLT_DEVICE_RETIRE_H

#include <cltensor/memory.h>

#include "device/queue.h"

/* Calls `release(user)` after the uses have ended. For memory of our own, that is `free`. */
struct retired {
    struct usage usage;
    clt_release_callback *release;
    void *user;
    size_t bytes;
    struct retired *next;
};

/* Frees memory from malloc, now or once its uses have ended. */
void clt__retire(struct driver *driver, void *memory, size_t bytes, const struct usage *usage);

/* Frees the retired memory whose uses have ended. */
void clt__free_retired(struct driver *driver);

/* Waits for and returns the callers' memory in `driver->returning`, with `lock` released meanwhile. */
void clt__return_borrowed(struct driver *driver, pthread_mutex_t *lock);

#endif
