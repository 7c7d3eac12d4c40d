/* The files on disk that tensors are read from, and noticing when one has changed since it was listed. */
#ifndef CLT_IO_SOURCE_H
#define CLT_IO_SOURCE_H

#include <sys/types.h>
#include <time.h>

#include "base/error.h"

/* A regular file, as it was when it was opened. */
struct source {
    int descriptor; /* -1 for a shard that is opened again at each load */
    uint64_t size;
    dev_t device;
    ino_t inode;
    struct timespec modified;
};

/* `path` may be relative to the descriptor `folder`, or to AT_FDCWD. The caller closes the source. */
bool clt__open_source(int folder, const char *path, struct source *source, struct error *error);

bool clt__read_source(struct source source, void *data, size_t size, uint64_t offset, struct error *error);

/* Whether the descriptor still leads to the file that was opened, and nothing has written to that. Renaming
 * or deleting it is no change. */
bool clt__check_unchanged(struct source source, struct error *error);

/* A write in the same tick of the kernel's clock as the last one may leave the same time. So if the source is
 * that new, waits for the next tick, which is at most 10 ms away. */
void clt__outlast_tick(struct source source);

/* Whether the process would still have half of its descriptors if this one stayed open. */
bool clt__can_keep_open(struct source source);

#endif
