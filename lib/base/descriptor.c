/* The small steps that writers and readers of files share. */
#include "base/descriptor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

bool clt__read_at(int descriptor, void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno == EINTR)
            continue;
        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool clt__write_all(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool clt__make_directories(const char *path)
{
    char *prefix = strdup(path);
    if (!prefix)
        return false;
    for (char *slash = strchr(prefix, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(prefix, 0700);
        *slash = '/';
    }
    free(prefix);
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

uint64_t clt__unique_number(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t facts[] = {now.tv_sec, now.tv_nsec, gettid()};
    return XXH3_64bits(facts, sizeof facts);
}
