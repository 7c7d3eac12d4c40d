/* Replaces a file atomically: write a temporary one beside it, flush that to the disk, and rename it. */
#ifndef CLT_IO_OUTPUT_H
#define CLT_IO_OUTPUT_H

#include <string.h>

#include "base/error.h"

/* How much of a path precedes the name of its file. */
static inline int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

struct output {
    char *path;      /* past any links */
    char *temporary; /* NULL unless that file exists */
    int descriptor;  /* of the temporary file, until it is flushed */
};

/* End the output whether or not this succeeds. */
bool clt__output_begin(struct output *output, const char *path, struct error *error);

bool clt__output_write(struct output *output, const void *data, size_t size, struct error *error);

/* Ends the writing. Whatever a full disk can cause has happened by then. */
bool clt__output_flush(struct output *output, struct error *error);

/* Puts the flushed file in place. */
bool clt__output_commit(struct output *output, struct error *error);

/* Removes the temporary file, if it is still there. An output of all zeros may be ended too. */
void clt__output_end(struct output *output);

#endif
