/* The disk cache of program binaries. Nothing here fails: any trouble is a miss. Safe on any thread. */
#ifndef CLT_CACHE_DISK_H
#define CLT_CACHE_DISK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "base/settings.h"

/* The user's own cache must belong to the user. A shipped one may also belong to root, and is only read.
 * Neither is used if its group or others may write to it. */
enum disk_role {
    DISK_OWN,
    DISK_SHIPPED
};

struct disk_key {
    uint64_t high, low;
};

/* Hashes the format version and `count` strings: the source, the options, and what names the compiler. */
struct disk_key clt__disk_key(int count, const char *const *parts);

/* The verified binary from `cache_dir`, or else from `shipped_cache`, which the caller frees; or NULL. */
unsigned char *clt__disk_load(const struct settings *settings, struct disk_key key, size_t *size);

bool clt__disk_has(const struct settings *settings, struct disk_key key);

/* Stores a binary, and keeps the directory's entries within `limit` bytes. */
void clt__disk_store(const char *directory, uint64_t limit, struct disk_key key, const unsigned char *binary,
                     size_t size);

/* An entry, or a temporary file that was to become one. */
struct disk_file {
    char name[64];
    uint64_t bytes;
    struct timespec used;
    bool temporary;
};

/* The cache's own files, least recently used first, which the caller frees. NULL sets errno: EPERM if the
 * directory is not trusted in that role. */
struct disk_file *clt__disk_list(const char *directory, enum disk_role role, size_t *count);

/* Removes the cache's own files and no others. False sets errno likewise. */
bool clt__disk_clear(const char *directory);

#endif
