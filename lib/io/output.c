/* Replaces a file atomically. */
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"

/* As in Linux. */
#define MOST_LINKS 40

static bool cannot_write(struct error *error)
{
    return clt__error(error, CLT_IO_ERROR, "cannot write: %m");
}

static bool create_temporary(struct output *output, mode_t mode, struct error *error)
{
    char *name;
    if (asprintf(&name, "%.*s.cltensor-%016" PRIx64 ".part", folder_length(output->path), output->path,
                 clt__unique_number()) < 0)
        return clt__out_of_host_memory(error);
    output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (output->descriptor >= 0) {
        output->temporary = name;
        return true;
    }
    cannot_write(error);
    free(name);
    return false;
}

/* Unlike realpath, also finds a file that is not there yet. NULL if memory runs out. */
static char *follow_links(const char *path)
{
    char *current = strdup(path), target[PATH_MAX];
    for (int links = 0; current && links < MOST_LINKS; links++) {
        int length = (int)readlink(current, target, sizeof target);
        if (length <= 0)
            break;
        char *next;
        if (asprintf(&next, "%.*s%.*s", *target == '/' ? 0 : folder_length(current), current, length,
                     target) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

bool clt__output_begin(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.descriptor = -1};

    /* A rename would replace a link, a device or a read-only file, where writing would not. */
    struct stat old;
    bool replacing = stat(path, &old) == 0;
    if (replacing && !S_ISREG(old.st_mode))
        return clt__error(error, CLT_IO_ERROR, "exists and is not a regular file");
    if (replacing ? eaccess(path, W_OK) != 0 : errno != ENOENT)
        return cannot_write(error);
    output->path = follow_links(path);
    if (!output->path)
        return clt__out_of_host_memory(error);

    if (!create_temporary(output, replacing ? 0600 : 0666, error))
        return false;
    if (replacing)
        fchmod(output->descriptor, old.st_mode & 0777);
    return true;
}

bool clt__output_write(struct output *output, const void *data, size_t size, struct error *error)
{
    return clt__write_all(output->descriptor, data, size) || cannot_write(error);
}

bool clt__output_flush(struct output *output, struct error *error)
{
    if (fsync(output->descriptor) != 0)
        return cannot_write(error);
    int descriptor = output->descriptor;
    output->descriptor = -1;
    return close(descriptor) == 0 || cannot_write(error);
}

bool clt__output_commit(struct output *output, struct error *error)
{
    if (rename(output->temporary, output->path) != 0)
        return cannot_write(error);
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

void clt__output_end(struct output *output)
{
    if (output->temporary) {
        if (output->descriptor >= 0)
            close(output->descriptor);
        unlink(output->temporary);
    }
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}
