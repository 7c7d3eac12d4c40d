/* Replaces a file atomically. */
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"

static bool cannot_write(struct error *error)
{
    return clt__error(error, CLT_IO_ERROR, "cannot write: %m");
}

static bool create_temporary(struct output *output, mode_t mode, struct error *error)
{
    const char *slash = strrchr(output->path, '/');
    char *name;
    if (asprintf(&name, "%.*s.cltensor-%016" PRIx64 ".part", slash ? (int)(slash + 1 - output->path) : 0,
                 output->path, clt__unique_number()) < 0)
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
    output->path = replacing ? realpath(path, NULL) : strdup(path);
    if (!output->path)
        return cannot_write(error);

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
