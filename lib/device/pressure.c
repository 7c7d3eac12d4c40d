/* Freeing device memory, at the limit or when the driver refuses. */
#include "device/pressure.h"

#include <inttypes.h>
#include <stdio.h>

/* For the tiny buffers of a kernel, each of which takes a whole block. */
#define SPARE_BYTES 8192

static bool may_move(const struct buffer *buffer)
{
    return !buffer->maps && !buffer->exported;
}

bool clt__has_free_memory(const struct driver *driver, double bytes)
{
    double in_use = (double)driver->counters[CLT_DEVICE_BYTES];
    return in_use + with_rounding(bytes) + SPARE_BYTES <= (double)driver->memory_limit;
}

bool clt__could_hold(const struct driver *driver, double bytes)
{
    /* A shortcut. The answer does not depend on which of the other buffers are on the device. */
    if (clt__has_free_memory(driver, bytes))
        return true;
    for (const struct buffer *buffer = driver->resident; buffer; buffer = buffer->next)
        bytes += may_move(buffer) ? 0 : (double)buffer->block->bytes;
    return bytes <= (double)driver->memory_limit;
}

bool clt__evict_one(struct queue *queue)
{
    for (struct buffer *buffer = queue->driver->resident; buffer; buffer = buffer->next)
        if (buffer->residency && may_move(buffer) && buffer->command != queue->driver->command)
            return clt__buffer_evict(queue, buffer);
    return false;
}

bool clt__make_room(struct queue *queue, cl_int status, int refusals)
{
    /* CL_OUT_OF_RESOURCES may mean memory, but also a kernel that can never run, which is worth no eviction.
     */
    if (!is_shortage(status) || (refusals && !(is_out_of_memory(status) && clt__evict_one(queue))))
        return false;
    clt__empty_pool(queue->driver);
    return !queue->driver->lost;
}

bool clt__report_refusal(const struct driver *driver, cl_int status, const char *what, size_t bytes,
                         struct error *error)
{
    if (driver->lost)
        return clt__check_status(driver->lost, "finish earlier work, and the context is lost", error);
    char sized[160];
    snprintf(sized, sizeof sized,
             "%s, which needs %zu bytes, with %" PRIu64 " in use and a limit of %" PRIu64, what, bytes,
             driver->counters[CLT_DEVICE_BYTES], driver->memory_limit);
    return clt__check_status(status, is_shortage(status) ? sized : what, error);
}
