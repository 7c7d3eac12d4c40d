/* Moving a buffer's bytes between the host and the device.
 *
 * A device reaches only pinned memory at full speed. Other memory goes through a stage, a ring of pinned
 * slots: the bus carries one chunk while the crew copies the next. */
#include "device/transfer.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/crew.h"
#include "base/numbers.h"
#include "device/command.h"
#include "device/patience.h"
#include "device/pinned.h"
#include "device/pressure.h"

#define SLOTS 8

/* Long chunks are faster, but a program that only reads a number should not pin much memory for it. */
#define SHORT_SLOT_BYTES (1 << 20)
#define LONG_SLOT_BYTES (8 << 20)

/* The driver does as well with less. Downloads are always staged: with NVIDIA's driver, one into pageable
 * memory takes 35 microseconds longer. */
#define SMALLEST_STAGED_UPLOAD (32 << 10)

/* Of each kind, one for each transfer that is under way. Further ones are left to the driver. */
#define MOST_STAGES 4

/* A stage. It serves one direction, or a read could wait for an upload that is queued behind later kernels.
 */
struct staging {
    struct pinned memory;
    struct moment uses[SLOTS]; /* the last command on each slot */
    size_t turn;               /* counts the chunks that it has carried */
    bool uploads, busy;
    struct staging *next;
};

struct transfer {
    struct queue *queue;
    struct buffer *buffer;
    bool uploads;
    size_t offset, bytes; /* in the device copy */
    char *host;
    pthread_mutex_t *lock;
    struct error *error;
};

struct crew *clt__crew_for(struct driver *driver, size_t bytes)
{
    if (!driver->crew && bytes >= SMALLEST_CREW_COPY)
        driver->crew = clt__crew_new();
    return driver->crew;
}

static bool is_long(const struct transfer *transfer)
{
    return transfer->bytes > (size_t)SLOTS * SHORT_SLOT_BYTES;
}

/* NULL if the transfer needs none, or none is to be had. */
static struct staging *take_stage(const struct transfer *transfer)
{
    struct driver *driver = transfer->queue->driver;
    if ((transfer->uploads && transfer->bytes < SMALLEST_STAGED_UPLOAD) ||
        driver->device->properties.shares_memory || clt__is_pinned(driver, transfer->host, transfer->bytes))
        return NULL;
    size_t bytes = (size_t)SLOTS * (is_long(transfer) ? LONG_SLOT_BYTES : SHORT_SLOT_BYTES);
    struct staging *stage = driver->stages;
    while (stage && (stage->busy || stage->uploads != transfer->uploads || stage->memory.bytes != bytes))
        stage = stage->next;
    int *tried = &driver->stages_tried[transfer->uploads][is_long(transfer)];
    if (!stage && *tried < MOST_STAGES && (int64_t)bytes <= driver->device->properties.largest_buffer) {
        ++*tried;
        stage = calloc(1, sizeof *stage);
        if (!stage || clt__pin(driver, &stage->memory, bytes) != CL_SUCCESS) {
            free(stage);
            return NULL;
        }
        stage->uploads = transfer->uploads;
        LL_APPEND(driver->stages, stage);
    }
    if (stage)
        stage->busy = true;
    return stage;
}

void clt__free_stages(struct driver *driver)
{
    while (driver->stages) {
        struct staging *stage = driver->stages;
        driver->stages = stage->next;
        clt__unpin(driver, &stage->memory);
        free(stage);
    }
    clt__crew_free(driver->crew);
}

/* One command, for `bytes` from `start` in the transfer. */
static bool enqueue(const struct transfer *transfer, size_t start, size_t bytes, void *host, bool awaited)
{
    struct queue *queue = transfer->queue;
    struct block *block = transfer->buffer->block;
    size_t offset = transfer->offset + start;
    for (int refusals = 0;; refusals++) {
        if (!clt__use(queue, &block->usage, transfer->uploads, transfer->error))
            return false;
        cl_event *event = clt__next_event(queue, awaited);
        cl_int status = transfer->uploads ? clEnqueueWriteBuffer(queue->handle, block->handle, CL_FALSE,
                                                                 offset, bytes, host, 0, NULL, event)
                                          : clEnqueueReadBuffer(queue->handle, block->handle, CL_FALSE,
                                                                offset, bytes, host, 0, NULL, event);
        if (clt__enqueued(queue, status, transfer->uploads ? "upload" : "download", IGNORED_ERROR))
            return true;
        /* Evicting is downloading, so a download must do without. */
        if (!(transfer->uploads || refusals == 0) || !clt__make_room(queue, status, refusals))
            return clt__report_refusal(queue->driver, status,
                                       transfer->uploads ? "start an upload" : "start a download",
                                       transfer->bytes, transfer->error);
    }
}

/* The part of a transfer that one slot carries. */
struct chunk {
    size_t start, bytes;
    char *slot;
    struct moment *use;
};

/* A long transfer has at least three, so that they overlap. */
static size_t chunk_bytes(const struct transfer *transfer)
{
    if (!is_long(transfer))
        return SHORT_SLOT_BYTES;
    return (size_t)smaller(LONG_SLOT_BYTES, power_of_two_up((int64_t)transfer->bytes) / 4);
}

static size_t chunk_count(const struct transfer *transfer)
{
    return (size_t)divide_up((int64_t)transfer->bytes, (int64_t)chunk_bytes(transfer));
}

static struct chunk chunk_at(const struct transfer *transfer, struct staging *stage, size_t index)
{
    size_t start = index * chunk_bytes(transfer), slot = (stage->turn + index) % SLOTS;
    int64_t bytes = smaller((int64_t)chunk_bytes(transfer), (int64_t)(transfer->bytes - start));
    return (struct chunk){start, (size_t)bytes, stage->memory.host + stage->memory.bytes / SLOTS * slot,
                          &stage->uses[slot]};
}

static bool send_chunk(const struct transfer *transfer, struct chunk chunk)
{
    if (!clt__order_after(transfer->queue, *chunk.use, transfer->error) ||
        !enqueue(transfer, chunk.start, chunk.bytes, chunk.slot, true))
        return false;
    *chunk.use = queue_now(transfer->queue);
    clt__flush(transfer->queue);
    return true;
}

static void return_stage(const struct transfer *transfer, struct staging *stage)
{
    stage->turn += chunk_count(transfer);
    stage->busy = false;
}

bool clt__upload(struct queue *queue, struct buffer *buffer, struct error *error)
{
    struct transfer transfer = {queue, buffer, true, 0, buffer->bytes, buffer->host, NULL, error};
    struct staging *stage = take_stage(&transfer);
    if (!stage)
        return !buffer->bytes || enqueue(&transfer, 0, buffer->bytes, buffer->host, false);
    struct crew *crew = clt__crew_for(queue->driver, transfer.bytes);
    bool sound = true;
    for (size_t i = 0; sound && i < chunk_count(&transfer); i++) {
        struct chunk chunk = chunk_at(&transfer, stage, i);
        sound = clt__await(*chunk.use, NULL, error);
        if (sound)
            clt__crew_copy(crew, chunk.slot, transfer.host + chunk.start, chunk.bytes);
        sound = sound && send_chunk(&transfer, chunk);
    }
    return_stage(&transfer, stage);
    return sound;
}

static enum download download_in_chunks(const struct transfer *transfer, struct staging *stage)
{
    const struct buffer *buffer = transfer->buffer;
    struct crew *crew = clt__crew_for(transfer->queue->driver, transfer->bytes);
    uint64_t version = buffer->version;
    /* Other threads can reach the buffer's own host copy: it is written under the lock, and never stale. */
    bool contested = transfer->host == buffer->host;
    pthread_mutex_t *lock = contested ? NULL : transfer->lock;
    size_t count = chunk_count(transfer), sent = 0;
    for (size_t i = 0; i < count; i++) {
        for (; sent < count && sent < i + SLOTS; sent++) {
            if (buffer->version != version || !(buffer->residency & CLT_ON_DEVICE))
                return DOWNLOAD_OVERTAKEN;
            if (!send_chunk(transfer, chunk_at(transfer, stage, sent)))
                return DOWNLOAD_FAILED;
        }
        struct chunk chunk = chunk_at(transfer, stage, i);
        if (!clt__await_patiently(*chunk.use, transfer->lock, transfer->error))
            return DOWNLOAD_FAILED;
        if (contested && (buffer->version != version || (buffer->residency & CLT_ON_HOST)))
            return DOWNLOAD_OVERTAKEN;
        if (lock)
            pthread_mutex_unlock(lock);
        clt__crew_copy(crew, transfer->host + chunk.start, chunk.slot, chunk.bytes);
        if (lock)
            pthread_mutex_lock(lock);
    }
    return DOWNLOAD_DONE;
}

static enum download download(const struct transfer *transfer)
{
    struct queue *queue = transfer->queue;
    queue->driver->counters[CLT_DOWNLOADS]++;
    queue->driver->counters[CLT_DOWNLOAD_BYTES] += transfer->bytes;
    struct staging *stage = take_stage(transfer);
    if (stage) {
        enum download outcome = download_in_chunks(transfer, stage);
        return_stage(transfer, stage);
        return outcome;
    }
    bool contested = transfer->host == transfer->buffer->host;
    /* A command that writes the caller's memory must be waited for to its end, so it starts on an idle
     * queue. */
    if (!contested && transfer->lock && may_be_interrupted(transfer->error)) {
        const struct buffer *buffer = transfer->buffer;
        uint64_t version = buffer->version;
        if (!clt__await_patiently(buffer->block->usage.write, transfer->lock, transfer->error) ||
            !clt__await_patiently(queue_now(queue), transfer->lock, transfer->error))
            return DOWNLOAD_FAILED;
        if (buffer->version != version || !(buffer->residency & CLT_ON_DEVICE))
            return DOWNLOAD_OVERTAKEN;
    }
    /* Counting as a write makes two threads' downloads into the host copy take turns. */
    bool done =
        (!contested || clt__use(queue, &transfer->buffer->block->usage, true, transfer->error)) &&
        enqueue(transfer, 0, transfer->bytes, transfer->host, true) &&
        (contested ? clt__await_patiently : clt__await)(queue_now(queue), transfer->lock, transfer->error);
    return done ? DOWNLOAD_DONE : DOWNLOAD_FAILED;
}

enum download clt__download(struct queue *queue, struct buffer *buffer, size_t offset, size_t bytes,
                            void *out, pthread_mutex_t *lock, struct error *error)
{
    if (!bytes)
        return DOWNLOAD_DONE;
    if (!clt__take_back(buffer, false, error))
        return DOWNLOAD_FAILED;
    if (!buffer->block->hidden)
        return download(&(struct transfer){queue, buffer, false, offset, bytes, out, lock, error});

    struct buffer *copy = clt__copy_on_device(queue, buffer, offset, bytes, error);
    if (!copy)
        return DOWNLOAD_FAILED;
    enum download outcome = download(
        &(struct transfer){queue, copy, false, 0, bytes, out, out == buffer->host ? NULL : lock, error});
    clt__buffer_release(queue->driver, copy);
    return outcome;
}
