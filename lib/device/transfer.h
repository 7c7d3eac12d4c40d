/* Moving a buffer's bytes between the host and the device. */
#ifndef CLT_DEVICE_TRANSFER_H
#define CLT_DEVICE_TRANSFER_H

#include "device/buffer.h"

enum download {
    DOWNLOAD_DONE,
    DOWNLOAD_FAILED,
    DOWNLOAD_OVERTAKEN /* the lock was released, and another thread wrote or moved the buffer */
};

/* Starts copying the host copy over the device copy. Keeps the lock. */
bool clt__upload(struct queue *queue, struct buffer *buffer, struct error *error);

/* Copies a range of the device copy to `out` and waits, with `lock` released meanwhile unless it is NULL. */
enum download clt__download(struct queue *queue, struct buffer *buffer, size_t offset, size_t bytes,
                            void *out, pthread_mutex_t *lock, struct error *error);

/* The crew for a copy of `bytes` on the host, which needs no lock; or NULL. */
struct crew *clt__crew_for(struct driver *driver, size_t bytes);

/* The queues must be idle. */
void clt__free_stages(struct driver *driver);

#endif
