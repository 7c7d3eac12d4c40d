/* The files on disk that tensors are read from. */
#include "io/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"

#define LONGEST_TICK_SECONDS 0.01

bool clt__open_source(int folder, const char *path, struct source *source, struct error *error)
{
    /* O_NONBLOCK, or opening a pipe would wait for a writer. */
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return clt__error(error, CLT_IO_ERROR, "%m");
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        clt__error(error, CLT_IO_ERROR, "%m");
    } else if (!S_ISREG(status.st_mode)) {
        clt__error(error, CLT_IO_ERROR, S_ISDIR(status.st_mode) ? "is a directory" : "is not a regular file");
    } else {
        *source = (struct source){descriptor, (uint64_t)status.st_size, status.st_dev, status.st_ino,
                                  status.st_mtim};
        return true;
    }
    close(descriptor);
    return false;
}

bool clt__read_source(struct source source, void *data, size_t size, uint64_t offset, struct error *error)
{
    return clt__read_at(source.descriptor, data, size, offset) ||
           clt__error(error, CLT_IO_ERROR, "cannot read %zu bytes at offset %" PRIu64 ": %m", size, offset);
}

static double seconds_between(struct timespec start, struct timespec end)
{
    return (double)end.tv_sec - (double)start.tv_sec + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

bool clt__check_unchanged(struct source source, struct error *error)
{
    struct stat status;
    if (fstat(source.descriptor, &status) != 0)
        return clt__error(error, CLT_IO_ERROR, "%m");
    return (status.st_dev == source.device && status.st_ino == source.inode &&
            (uint64_t)status.st_size == source.size &&
            seconds_between(source.modified, status.st_mtim) == 0) ||
           clt__error(error, CLT_IO_ERROR, "has changed since it was opened; open it again");
}

void clt__outlast_tick(struct source source)
{
    for (struct timespec now; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
        /* A time that is far ahead comes from another machine's clock, or was set by hand. */
        double ahead = seconds_between(now, source.modified);
        if (ahead < 0 || ahead > 2 * LONGEST_TICK_SECONDS)
            return;
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
}

bool clt__can_keep_open(struct source source)
{
    /* A new descriptor has the lowest number that is free. */
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)source.descriptor < limit.rlim_cur / 2;
}
