/* The disk cache of program binaries: one checksummed file each, shared between processes with no lock.
 *
 * An entry's modification time is its last use. To bound the total without listing the directory at every
 * store, a ledger file is one byte long for each KiB stored: appending is atomic, so writers need no lock.
 * The directory is swept only when the ledger passes the limit, after a pause, and now and then to correct
 * it. */
#include "cache/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/descriptor.h"

#define FORMAT_VERSION 1
#define LEDGER "cltensor.ledger"
#define LEDGER_UNIT 1024
#define ENTRY_SUFFIX ".clt"
#define TEMPORARY_SUFFIX ".clt-part"
#define ENTRY_DIGITS 32
#define TEMPORARY_DIGITS 48

/* A writer needs milliseconds, so a temporary file of this age has lost its own. */
#define ABANDONED_SECONDS 600
#define STORES_PER_SWEEP 64

/* The open must not follow a link or wait on a pipe that has taken one of our names. */
#define SAFELY (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

struct header {
    char magic[8];
    struct disk_key key;
    uint64_t size;
    XXH128_hash_t checksum;
};

struct disk_key clt__disk_key(int count, const char *const *parts)
{
    XXH128_hash_t chain[2] = {{FORMAT_VERSION, 0}};
    for (int i = 0; i < count; i++) {
        chain[1] = XXH3_128bits(parts[i], parts[i] ? strlen(parts[i]) : 0);
        chain[0] = XXH3_128bits(chain, sizeof chain);
    }
    return (struct disk_key){chain[0].high64, chain[0].low64};
}

static struct header header_of(struct disk_key key, const unsigned char *binary, size_t size)
{
    return (struct header){{'c', 'l', 't', 'c', 'a', 'c', 'h', 'e'}, key, size, XXH3_128bits(binary, size)};
}

static struct disk_file entry_of(struct disk_key key)
{
    struct disk_file entry = {0};
    snprintf(entry.name, sizeof entry.name, "%016" PRIx64 "%016" PRIx64 ENTRY_SUFFIX, key.high, key.low);
    return entry;
}

static bool is_named(const char *name, size_t digits, const char *suffix)
{
    return strspn(name, "0123456789abcdef") == digits && strcmp(name + digits, suffix) == 0;
}

/* A binary is executable code, so no other user but root may have had a chance to write it. */
static bool is_trusted(const struct stat *status, enum disk_role role)
{
    return (status->st_uid == geteuid() || (role == DISK_SHIPPED && status->st_uid == 0)) &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int open_directory(const char *path, enum disk_role role)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (directory < 0 || (fstat(directory, &status) == 0 && is_trusted(&status, role)))
        return directory;
    close(directory);
    errno = EPERM;
    return -1;
}

static unsigned char *read_entry(int file, enum disk_role role, struct disk_key key, size_t *size)
{
    struct stat status;
    struct header header;
    if (fstat(file, &status) != 0 || !is_trusted(&status, role) ||
        !clt__read_at(file, &header, sizeof header, 0) || header.size == 0 ||
        header.size != (uint64_t)status.st_size - sizeof header)
        return NULL;

    unsigned char *binary = malloc(header.size);
    if (binary && clt__read_at(file, binary, header.size, sizeof header)) {
        struct header expected = header_of(key, binary, header.size);
        if (memcmp(&header, &expected, sizeof header) == 0) {
            *size = header.size;
            return binary;
        }
    }
    free(binary);
    return NULL;
}

static unsigned char *load_from(const char *directory, enum disk_role role, struct disk_key key, size_t *size)
{
    int folder = directory ? open_directory(directory, role) : -1;
    if (folder < 0)
        return NULL;
    int file = openat(folder, entry_of(key).name, O_RDONLY | SAFELY);
    close(folder);
    if (file < 0)
        return NULL;
    unsigned char *binary = read_entry(file, role, key, size);
    if (binary && role == DISK_OWN)
        futimens(file, NULL);
    close(file);
    return binary;
}

unsigned char *clt__disk_load(const struct settings *settings, struct disk_key key, size_t *size)
{
    unsigned char *binary = load_from(settings->cache_dir, DISK_OWN, key, size);
    return binary ? binary : load_from(settings->shipped_cache, DISK_SHIPPED, key, size);
}

bool clt__disk_has(const struct settings *settings, struct disk_key key)
{
    size_t size;
    unsigned char *binary = clt__disk_load(settings, key, &size);
    bool found = binary;
    free(binary);
    return found;
}

static int by_last_use(const void *first, const void *second)
{
    struct timespec a = ((const struct disk_file *)first)->used, b = ((const struct disk_file *)second)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* False unless `name` is a regular file of the cache. */
static bool describe_file(int folder, const char *name, struct disk_file *file)
{
    bool temporary = is_named(name, TEMPORARY_DIGITS, TEMPORARY_SUFFIX);
    struct stat status;
    if ((!temporary && !is_named(name, ENTRY_DIGITS, ENTRY_SUFFIX)) ||
        fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return false;
    *file =
        (struct disk_file){.bytes = (uint64_t)status.st_size, .used = status.st_mtim, .temporary = temporary};
    memcpy(file->name, name, strlen(name));
    return true;
}

static struct disk_file *read_listing(DIR *listing, size_t *count)
{
    struct disk_file *files = NULL;
    for (size_t found = 0, capacity = 0;;) {
        if (found == capacity) {
            capacity = 2 * capacity + 64;
            struct disk_file *grown = realloc(files, capacity * sizeof *files);
            if (!grown)
                break;
            files = grown;
        }
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry && errno)
            break;
        if (!entry) {
            *count = found;
            return files;
        }
        found += describe_file(dirfd(listing), entry->d_name, &files[found]);
    }
    free(files);
    return NULL;
}

static struct disk_file *list_files(int folder, size_t *count)
{
    *count = 0;
    /* The listing takes over its descriptor. */
    int descriptor = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    DIR *listing = fdopendir(descriptor);
    if (!listing) {
        close(descriptor);
        return NULL;
    }
    struct disk_file *files = read_listing(listing, count);
    closedir(listing);
    if (files)
        qsort(files, *count, sizeof *files, by_last_use);
    return files;
}

static int64_t units_of(uint64_t bytes)
{
    return (int64_t)((bytes + LEDGER_UNIT - 1) / LEDGER_UNIT);
}

/* Removes abandoned temporary files. Past the limit, also removes old entries until an eighth of it is free,
 * so that the next stores need no sweep. Returns the units that remain, or -1. */
static int64_t sweep(int folder, int64_t limit)
{
    size_t count;
    struct disk_file *files = list_files(folder, &count);
    if (!files)
        return -1;
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (files[i].temporary && files[i].used.tv_sec < time(NULL) - ABANDONED_SECONDS) {
            unlinkat(folder, files[i].name, 0);
            files[i].bytes = 0;
        }
        total += units_of(files[i].bytes);
    }
    int64_t goal = total > limit ? limit - limit / 8 : total;
    for (size_t i = 0; i < count && total > goal; i++) {
        if (i + 1 == count && total <= limit) /* the newest may stay, since it fits */
            break;
        if (unlinkat(folder, files[i].name, 0) == 0 || errno == ENOENT)
            total -= units_of(files[i].bytes);
    }
    free(files);
    return total;
}

static int64_t ledger_units(int ledger)
{
    return lseek(ledger, 0, SEEK_END);
}

/* After a pause, every temporary file is abandoned. */
static bool is_new_or_idle(int ledger)
{
    struct stat status;
    return fstat(ledger, &status) != 0 || status.st_size == 0 ||
           status.st_mtime < time(NULL) - ABANDONED_SECONDS;
}

static bool add_to_ledger(int ledger, int64_t units)
{
    static const char marks[4096];
    for (; units > 0; units -= (int64_t)sizeof marks)
        if (!clt__write_all(ledger, marks, (size_t)units < sizeof marks ? (size_t)units : sizeof marks))
            return false;
    return true;
}

/* What others have entered during the sweep stays in the ledger, though it may be counted twice. */
static bool sweep_and_settle(int folder, int ledger, int64_t limit)
{
    int64_t before = ledger_units(ledger);
    int64_t remaining = sweep(folder, limit);
    int64_t added = ledger_units(ledger) - before;
    return remaining >= 0 && ftruncate(ledger, remaining + (added > 0 ? added : 0)) == 0;
}

static void write_entry(int folder, struct disk_key key, const unsigned char *binary, size_t size)
{
    struct disk_file entry = entry_of(key), temporary;
    snprintf(temporary.name, sizeof temporary.name, "%.*s%016" PRIx64 TEMPORARY_SUFFIX, ENTRY_DIGITS,
             entry.name, clt__unique_number());
    int file = openat(folder, temporary.name, O_WRONLY | O_CREAT | O_EXCL | SAFELY, 0600);
    if (file < 0)
        return;

    /* No fsync: the checksum catches whatever a crash leaves. */
    struct header header = header_of(key, binary, size);
    bool written = clt__write_all(file, &header, sizeof header) && clt__write_all(file, binary, size);
    if (close(file) != 0 || !written || renameat(folder, temporary.name, folder, entry.name) != 0)
        unlinkat(folder, temporary.name, 0);
}

void clt__disk_store(const char *directory, uint64_t limit, struct disk_key key, const unsigned char *binary,
                     size_t size)
{
    int64_t units = units_of(sizeof(struct header) + size), limit_units = (int64_t)(limit / LEDGER_UNIT);
    if (!directory || !size || units > limit_units)
        return;
    int folder = open_directory(directory, DISK_OWN);
    if (folder < 0 && errno == ENOENT) {
        clt__make_directories(directory);
        folder = open_directory(directory, DISK_OWN);
    }
    if (folder < 0)
        return;

    /* Entered first, so that the file of a writer that is killed counts too. */
    int ledger = openat(folder, LEDGER, O_WRONLY | O_APPEND | O_CREAT | SAFELY, 0600);
    bool due = ledger >= 0 && (is_new_or_idle(ledger) || key.low % STORES_PER_SWEEP == 0);
    bool entered = ledger >= 0 && add_to_ledger(ledger, units);
    write_entry(folder, key, binary, size);
    if (!entered)
        sweep(folder, limit_units);
    else if (due || ledger_units(ledger) > limit_units)
        sweep_and_settle(folder, ledger, limit_units);
    if (ledger >= 0)
        close(ledger);
    close(folder);
}

struct disk_file *clt__disk_list(const char *directory, enum disk_role role, size_t *count)
{
    *count = 0;
    int folder = open_directory(directory, role);
    if (folder < 0)
        return NULL;
    struct disk_file *files = list_files(folder, count);
    close(folder);
    return files;
}

bool clt__disk_clear(const char *directory)
{
    int folder = open_directory(directory, DISK_OWN);
    if (folder < 0)
        return false;
    size_t count;
    struct disk_file *files = list_files(folder, &count);
    bool cleared = files;
    for (size_t i = 0; files && i < count; i++)
        cleared &= unlinkat(folder, files[i].name, 0) == 0 || errno == ENOENT;
    unlinkat(folder, LEDGER, 0);
    free(files);
    close(folder);
    return cleared;
}
