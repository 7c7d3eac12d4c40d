/* The disk cache of program binaries. Nothing here fails: any trouble is a miss. Safe on any thread. */
#ifndef CLT_CACHE_DISK_H
#define CLT_CACHE_DISK_H

#include <stddef.h>
#include <stdint.h>

struct disk_key {
    uint64_t high, low;
};

/* Hashes the format version and `count` strings: the source, the options, and what names the compiler. */
struct disk_key clt__disk_key(int count, const char *const *parts);

/* The verified binary, which the caller frees; NULL on a miss or if `directory` is NULL. */
unsigned char *clt__disk_load(const char *directory, struct disk_key key, size_t *size);

/* Stores a binary, and keeps the directory's entries within `limit` bytes. */
void clt__disk_store(const char *directory, uint64_t limit, struct disk_key key, const unsigned char *binary,
                     size_t size);

#endif
