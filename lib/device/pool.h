/* Device memory. A new cl_mem costs more than the kernel that fills it, so blocks are reused. */
#ifndef CLT_DEVICE_POOL_H
#define CLT_DEVICE_POOL_H

#include "device/queue.h"

struct block {
    cl_mem handle;
    size_t bytes;  /* that count against the limit: none of the caller's own cl_mem */
    void *host;    /* the host memory that it lives in, on a device that shares it; else NULL */
    bool borrowed; /* it does not own `host`, and is never reused */
    bool hidden;   /* the host may not read it */
    struct usage usage;
    struct block *prev, *next, *older, *newer;
};

#define SMALLEST_BLOCK 512

/* The most that blocks for so many bytes may take, unless they are tiny: sizes are rounded up by an eighth.
 */
static inline double with_rounding(double bytes)
{
    return bytes * 1.125;
}

/* Host memory, for `free`, that a block of `bytes` could live in. */
void *clt__host_allocate(const struct driver *driver, size_t bytes);

/* Whether elements of this size that the host has are used where they are, which spares an upload. */
bool clt__adopts_host_memory(const struct driver *driver, size_t bytes);

/* Whether all blocks of this size live in host memory, results too. A GPU's do not, even if it shares that
 * memory: its driver would pin their pages, and may copy them or cache them less well. */
bool clt__lives_on_host(const struct driver *driver, size_t bytes);

/* A block of at least `bytes`, or NULL if the limit or the driver forbids it even with an empty pool.
 * `*status` is success unless it was the driver or the host. With `host`, it lives there, and owns that
 * memory unless it is `borrowed`. */
struct block *clt__block_acquire(struct driver *driver, size_t bytes, void *host, bool borrowed,
                                 cl_int *status);
void clt__block_release(struct driver *driver, struct block *block);

/* Gives idle blocks back to the driver, oldest first, until at most `bytes` are left. */
void clt__trim_pool(struct driver *driver, uint64_t bytes);

/* After a refusal: gives back all that is idle, and waits, since a driver frees memory only after its uses.
 */
void clt__empty_pool(struct driver *driver);

#endif
