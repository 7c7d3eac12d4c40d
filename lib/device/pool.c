/* Device memory. */
#include "device/pool.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <utlist.h>

#include "base/numbers.h"
#include "device/retire.h"

#define SMALLEST_SHARED_BLOCK (64 << 10)
#define HUGE_PAGE (2 << 20)

/* Held memory stays within twice the peak in use, or this much. */
#define POOL_FLOOR (64 << 20)

/* Eight sizes per power of two: at most an eighth is wasted. */
static int size_class(size_t bytes)
{
    int64_t size = larger((int64_t)bytes, SMALLEST_BLOCK);
    int shift = log2_up(size) - 4;
    return 8 * shift + (int)((size - 1) >> shift) - 8;
}

static size_t class_bytes(const struct driver *driver, size_t bytes)
{
    int64_t largest = driver->device->properties.largest_buffer;
    if (bytes >= (uint64_t)largest)
        return bytes;
    int class = size_class(bytes);
    return (size_t)smaller((int64_t)(9 + class % 8) << (class / 8), largest);
}

bool clt__adopts_host_memory(const struct driver *driver, size_t bytes)
{
    return driver->device->properties.shares_memory && bytes >= SMALLEST_SHARED_BLOCK;
}

bool clt__lives_on_host(const struct driver *driver, size_t bytes)
{
    return !driver->device->gpu && clt__adopts_host_memory(driver, bytes);
}

void *clt__host_allocate(const struct driver *driver, size_t bytes)
{
    if (bytes < SMALLEST_SHARED_BLOCK)
        return malloc(bytes ? bytes : 1);
    if (clt__adopts_host_memory(driver, bytes))
        bytes = class_bytes(driver, bytes);
    bool huge = bytes >= 2 * (size_t)HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : PAGE, bytes) != 0)
        return NULL;
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void destroy(struct driver *driver, struct block *block)
{
    clReleaseMemObject(block->handle);
    driver->blocks_destroyed++;
    if (!block->borrowed)
        clt__retire(driver, block->host, block->bytes, &block->usage);
    free(block);
}

static void take_from_pool(struct driver *driver, struct block *block)
{
    struct block **peers = &driver->idle[size_class(block->bytes)];
    DL_DELETE(*peers, block);
    DL_DELETE2(driver->idle_by_age, block, older, newer);
    driver->counters[CLT_POOL_BYTES] -= block->bytes;
}

void clt__trim_pool(struct driver *driver, uint64_t bytes)
{
    while (driver->idle_by_age && driver->counters[CLT_POOL_BYTES] > bytes) {
        struct block *block = driver->idle_by_age;
        take_from_pool(driver, block);
        destroy(driver, block);
    }
}

void clt__empty_pool(struct driver *driver)
{
    clt__trim_pool(driver, 0);
    for (struct queue *queue = driver->queues; queue; queue = queue->next)
        clt__await(queue_now(queue), NULL, IGNORED_ERROR);
    clt__free_retired(driver);
}

static struct block *create(struct driver *driver, size_t bytes, void *host, bool borrowed, cl_int *status)
{
    *status = CL_OUT_OF_HOST_MEMORY;
    struct block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    bool allocates = !host && clt__lives_on_host(driver, bytes);
    *block = (struct block){
        .bytes = bytes, .host = allocates ? clt__host_allocate(driver, bytes) : host, .borrowed = borrowed};
    if (block->host || !allocates)
        block->handle =
            clCreateBuffer(driver->handle, CL_MEM_READ_WRITE | (block->host ? CL_MEM_USE_HOST_PTR : 0), bytes,
                           block->host, status);
    if (block->handle)
        return block;
    if (allocates)
        free(block->host);
    free(block);
    return NULL;
}

struct block *clt__block_acquire(struct driver *driver, size_t bytes, void *host, bool borrowed,
                                 cl_int *status)
{
    *status = CL_SUCCESS;
    uint64_t *counters = driver->counters;
    if (!borrowed)
        bytes = class_bytes(driver, bytes);
    struct block *block = host ? NULL : driver->idle[size_class(bytes)];
    uint64_t in_use = counters[CLT_DEVICE_BYTES] + bytes;
    if (block) {
        take_from_pool(driver, block);
    } else if (in_use <= driver->memory_limit) {
        uint64_t ceiling =
            (uint64_t)larger(POOL_FLOOR, 2 * larger((int64_t)counters[CLT_DEVICE_PEAK], (int64_t)in_use));
        clt__trim_pool(driver, (ceiling < driver->memory_limit ? ceiling : driver->memory_limit) - in_use);
        block = create(driver, bytes, host, borrowed, status);
        if (!block) {
            clt__empty_pool(driver);
            block = create(driver, bytes, host, borrowed, status);
        }
    }
    if (block) {
        counters[CLT_DEVICE_BYTES] = in_use;
        if (in_use > counters[CLT_DEVICE_PEAK])
            counters[CLT_DEVICE_PEAK] = in_use;
    }
    return block;
}

void clt__block_release(struct driver *driver, struct block *block)
{
    driver->counters[CLT_DEVICE_BYTES] -= block->bytes;
    if (block->borrowed || (block->host && driver->device->gpu)) {
        destroy(driver, block);
        return;
    }
    struct block **peers = &driver->idle[size_class(block->bytes)];
    DL_PREPEND(*peers, block);
    DL_APPEND2(driver->idle_by_age, block, older, newer);
    driver->counters[CLT_POOL_BYTES] += block->bytes;
}
