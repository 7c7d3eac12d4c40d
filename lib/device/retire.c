/* Host memory that the library is done with, but the device may not be yet. */
#include "device/retire.h"

#include <stdlib.h>

void clt__retire(struct driver *driver, void *memory, size_t bytes, const struct usage *usage)
{
    if (!memory)
        return;
    struct retired *entry = is_unused(usage) ? NULL : malloc(sizeof *entry);
    if (entry) {
        *entry = (struct retired){*usage, free, memory, bytes, driver->retired};
        driver->retired = entry;
        driver->retired_bytes += bytes;
    } else {
        clt__await_usage(*usage, NULL, IGNORED_ERROR);
        free(memory);
    }
}

void clt__free_retired(struct driver *driver)
{
    /* The host may never wait for the queue that used the memory, but only for one that follows it. */
    for (struct queue *queue = driver->queues; queue && driver->retired; queue = queue->next)
        clt__poll(queue);
    for (struct retired **link = &driver->retired; *link;) {
        struct retired *entry = *link;
        if (!is_unused(&entry->usage)) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        driver->retired_bytes -= entry->bytes;
        entry->release(entry->user);
        free(entry);
    }
}

void clt__return_borrowed(struct driver *driver, pthread_mutex_t *lock)
{
    while (driver->returning) {
        struct retired *entry = driver->returning;
        driver->returning = entry->next;
        clt__await_usage(entry->usage, lock, IGNORED_ERROR);
        pthread_mutex_unlock(lock);
        if (entry->release)
            entry->release(entry->user);
        free(entry);
        pthread_mutex_lock(lock);
    }
}
