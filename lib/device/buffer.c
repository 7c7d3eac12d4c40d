/* Stored bytes: a host copy, a device copy, and which of them is current. */
#include "device/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "device/pressure.h"
#include "device/transfer.h"

struct buffer *clt__buffer_new(struct driver *driver, size_t bytes, struct error *error)
{
    struct buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) {
        clt__out_of_host_memory(error);
        return NULL;
    }
    *buffer = (struct buffer){.references = 1, .bytes = bytes, .serial = ++driver->buffers_made};
    return buffer;
}

static bool allocate_host(struct driver *driver, struct buffer *buffer, struct error *error)
{
    if (!buffer->host && buffer->block)
        buffer->host = buffer->block->host;
    if (!buffer->host)
        buffer->host = clt__host_allocate(driver, buffer->bytes);
    return buffer->host ||
           clt__error(error, CLT_MEMORY_ERROR, "the host has no room for %zu bytes", buffer->bytes);
}

struct buffer *clt__buffer_on_host(struct driver *driver, size_t bytes, struct error *error)
{
    struct buffer *buffer = clt__buffer_new(driver, bytes, error);
    if (buffer && !allocate_host(driver, buffer, error)) {
        clt__buffer_release(driver, buffer);
        return NULL;
    }
    if (buffer) {
        buffer->residency = CLT_ON_HOST;
        buffer->at_hand = true;
    }
    return buffer;
}

struct buffer *clt__buffer_borrow(struct driver *driver, void *host, size_t bytes, struct error *error)
{
    struct retired *lender = calloc(1, sizeof *lender);
    struct buffer *buffer = lender ? clt__buffer_new(driver, bytes, error) : NULL;
    if (!buffer) {
        clt__out_of_host_memory(error);
        free(lender);
        return NULL;
    }
    buffer->lender = lender;
    buffer->callers_address = clt__adopts_host_memory(driver, bytes) ? (uintptr_t)host : 0;
    buffer->host = host;
    buffer->at_hand = true;
    buffer->residency = CLT_ON_HOST;
    return buffer;
}

static void drop_host(struct driver *driver, struct buffer *buffer)
{
    if (!buffer->block)
        free(buffer->host);
    else if (buffer->host != buffer->block->host)
        clt__retire(driver, buffer->host, buffer->bytes, &buffer->block->usage);
    buffer->host = NULL;
}

static void drop_block(struct driver *driver, struct buffer *buffer)
{
    if (buffer->prev)
        DL_DELETE(driver->resident, buffer);
    buffer->prev = NULL;
    if (buffer->block)
        clt__block_release(driver, buffer->block);
    buffer->block = NULL;
}

bool clt__take_back(struct buffer *buffer, bool writes, struct error *error)
{
    if (!buffer->lent_to || !(writes || buffer->lent_for_writing))
        return true;
    if (!clt__use_unseen(buffer->lent_to, &buffer->block->usage, buffer->lent_for_writing, error))
        return false;
    buffer->lent_to = NULL;
    return true;
}

void clt__buffer_release(struct driver *driver, struct buffer *buffer)
{
    if (!buffer || --buffer->references)
        return;
    clt__take_back(buffer, true, IGNORED_ERROR);
    if (buffer->lender) {
        /* Writes that the caller never asked for with a sync still land in its memory. */
        if (buffer->block) {
            clt__buffer_to_host(buffer->block->usage.write.queue, buffer, NULL, IGNORED_ERROR);
            buffer->lender->usage = buffer->block->usage;
        }
        LL_PREPEND(driver->returning, buffer->lender);
    } else {
        drop_host(driver, buffer);
    }
    if (buffer->block && buffer->owner && buffer->owner->release) {
        buffer->owner->usage = buffer->block->usage;
        LL_PREPEND(driver->returning, buffer->owner);
    } else {
        free(buffer->owner);
    }
    drop_block(driver, buffer);
    if (buffer->doubted_prev)
        DL_DELETE2(driver->doubted, buffer, doubted_prev, doubted_next);

    free(buffer);
}

bool clt__buffer_to_host(struct queue *queue, struct buffer *buffer, pthread_mutex_t *lock,
                         struct error *error)
{
    /* Another thread may write while the lock is released: hence the loop, and the map, which keeps `host`.
     */
    while (!(buffer->residency & CLT_ON_HOST)) {
        if (!allocate_host(queue->driver, buffer, error))
            return false;
        uint64_t version = buffer->version;
        buffer->maps++;
        enum download outcome = clt__download(queue, buffer, 0, buffer->bytes, buffer->host, lock, error);
        buffer->maps--;
        if (outcome == DOWNLOAD_FAILED)
            return false;
        if (outcome == DOWNLOAD_DONE && version == buffer->version)
            buffer->residency |= CLT_ON_HOST;
    }
    return true;
}

void clt__buffer_in_hand(const struct driver *driver, struct buffer *buffer)
{
    buffer->at_hand = true;
    buffer->peeks = 0;
    if (clt__lives_on_host(driver, buffer->bytes))
        buffer->hosts_turn = buffer->command;
}

bool clt__buffer_evict(struct queue *queue, struct buffer *buffer)
{
    struct block *block = buffer->block;
    if (!clt__buffer_to_host(queue, buffer, NULL, IGNORED_ERROR) ||
        !clt__await_usage(block->usage, NULL, IGNORED_ERROR))
        return false;
    /* The host copy takes over the memory that the block lives in. */
    block->borrowed = block->host == buffer->host;
    drop_block(queue->driver, buffer);
    buffer->residency = CLT_ON_HOST;
    return true;
}

bool clt__fits_one_buffer(const struct driver *driver, size_t bytes, struct error *error)
{
    int64_t largest = driver->device->properties.largest_buffer;
    return bytes <= (uint64_t)largest ||
           clt__error(error, CLT_MEMORY_ERROR,
                      "a tensor of %zu bytes does not fit the device's largest buffer, %" PRId64 " bytes",
                      bytes, largest);
}

/* OpenCL leaves all commands on two buffers undefined if they live in the same host memory, even reads. Only
 * memory that the caller can reach may have a second tensor over it. */
static bool has_tenant(const struct driver *driver, const struct buffer *buffer)
{
    uintptr_t start = (uintptr_t)buffer->host;
    for (const struct buffer *other = driver->resident; other && is_external(buffer); other = other->next) {
        uintptr_t theirs = other->block ? (uintptr_t)other->block->host : 0;
        if (theirs && theirs < start + buffer->bytes && start < theirs + other->block->bytes)
            return true;
    }
    return false;
}

static bool allocate_block(struct queue *queue, struct buffer *buffer, struct error *error)
{
    struct driver *driver = queue->driver;
    if (!clt__fits_one_buffer(driver, buffer->bytes, error))
        return false;
    void *home =
        clt__adopts_host_memory(driver, buffer->bytes) && !has_tenant(driver, buffer) ? buffer->host : NULL;
    cl_int status;
    do {
        buffer->block = clt__block_acquire(driver, buffer->bytes, home, home && buffer->lender, &status);
        /* A driver that pins the caller's pages for writing refuses those that are read-only. */
        if (!buffer->block && home && buffer->lender && status != CL_SUCCESS)
            buffer->block = clt__block_acquire(driver, buffer->bytes, NULL, false, &status);
    } while (!buffer->block && buffer->bytes <= driver->memory_limit && clt__evict_one(queue));
    if (!buffer->block && (driver->lost || (status != CL_SUCCESS && !is_out_of_memory(status))))
        clt__report_refusal(driver, status, "create a buffer", buffer->bytes, error);
    else if (!buffer->block)
        clt__error(error, CLT_MEMORY_ERROR,
                   "the device has no room for %zu bytes: %" PRIu64 " are in use, and the limit is %" PRIu64,
                   buffer->bytes, driver->counters[CLT_DEVICE_BYTES], driver->memory_limit);
    return buffer->block;
}

bool clt__buffer_to_device(struct queue *queue, struct buffer *buffer, struct error *error)
{
    struct driver *driver = queue->driver;
    buffer->command = driver->command;
    bool fresh = !buffer->block;
    if (fresh && !allocate_block(queue, buffer, error))
        return false;
    if (buffer->prev)
        DL_DELETE(driver->resident, buffer);
    DL_APPEND(driver->resident, buffer);
    /* This upload has its own destination for a source: it moves nothing, and only tells the driver. */
    if (buffer->patched && buffer->residency != CLT_ON_HOST && !clt__upload(queue, buffer, error))
        return false;
    buffer->patched = false;
    if (buffer->residency != CLT_ON_HOST)
        return true;
    bool adopted = fresh && buffer->block->host == buffer->host;
    if (!adopted && !clt__upload(queue, buffer, error))
        return false;
    driver->counters[CLT_UPLOADS]++;
    driver->counters[CLT_UPLOAD_BYTES] += buffer->bytes;
    buffer->residency |= CLT_ON_DEVICE;
    return true;
}

void clt__doubt(struct driver *driver, struct buffer *buffer, uint64_t doubts)
{
    buffer->doubts |= doubts;
    if (doubts && !buffer->doubted_prev)
        DL_APPEND2(driver->doubted, buffer, doubted_prev, doubted_next);
}

void clt__inherit_faults(struct driver *driver, struct buffer *buffer, const struct buffer *source)
{
    clt__doubt(driver, buffer, source->doubts);
    buffer->checked |= source->checked;
    if (!buffer->fault.found)
        buffer->fault = source->fault;
}

struct buffer *clt__next_doubted(struct driver *driver)
{
    struct buffer *buffer = driver->doubted;
    if (buffer) {
        DL_DELETE2(driver->doubted, buffer, doubted_prev, doubted_next);
        buffer->doubted_prev = NULL;
    }
    return buffer;
}

void clt__buffer_written_on_device(struct driver *driver, struct buffer *buffer)
{
    buffer->version++;
    buffer->residency = CLT_ON_DEVICE;
    buffer->at_hand = false;
    buffer->peeks = 0;
    if (buffer->host && !buffer->lender && !buffer->maps)
        drop_host(driver, buffer);
}

void clt__buffer_written_on_host(struct driver *driver, struct buffer *buffer)
{
    buffer->version++;
    buffer->residency = CLT_ON_HOST;
    buffer->at_hand = true;
    buffer->hosts_turn = buffer->command;
    /* Adopting the memory again is free, while an upload would write to memory that may be read-only. */
    if (buffer->block && buffer->block->borrowed && !buffer->exported && is_unused(&buffer->block->usage))
        drop_block(driver, buffer);
}

void clt__buffer_patched_on_host(struct driver *driver, struct buffer *buffer)
{
    if ((buffer->residency & CLT_ON_DEVICE) && buffer->block->host == buffer->host) {
        buffer->version++;
        buffer->patched = true;
    } else {
        clt__buffer_written_on_host(driver, buffer);
    }
}
