/* Freeing device memory, at the limit or when the driver refuses. */
#ifndef CLT_DEVICE_PRESSURE_H
#define CLT_DEVICE_PRESSURE_H

#include "device/buffer.h"

/* Whether a few more buffers, of so many bytes in all, fit the limit without an eviction. */
bool clt__has_free_memory(const struct driver *driver, double bytes);

/* Whether so many bytes fit the limit beside the buffers that cannot move. */
bool clt__could_hold(const struct driver *driver, double bytes);

/* Moves the least recently used buffer to the host, and its block to the pool. False if there is none to
 * move: those prepared since `driver->command` last changed stay, as do mapped and exported ones. */
bool clt__evict_one(struct queue *queue);

/* After an enqueue has failed with `status`, for a driver may allocate as late as that: frees memory, and
 * says whether to try again. `refusals` counts the tries before. Only the first call evicts nothing. */
bool clt__make_room(struct queue *queue, cl_int status, int refusals);

/* Records that the driver failed to do `what` with `bytes`, and the sizes if it lacked memory. Returns false.
 */
bool clt__report_refusal(const struct driver *driver, cl_int status, const char *what, size_t bytes,
                         struct error *error);

#endif
