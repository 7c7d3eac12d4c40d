/* Passes a file's failure on to the scope. */
#ifndef CLT_IO_REPORT_H
#define CLT_IO_REPORT_H

#include <errno.h>

#include "scope/call.h"

/* A path in a message, short enough to leave room for the cause. */
#define PATH_FORMAT "%.1000s"

/* Starts the work that `report` ends. */
static inline void expect_report(struct error *error)
{
    *error = (struct error){0};
    errno = 0;
}

/* Returns NULL. Short of memory, jansson and libzip may call a sound file damaged, and only errno tells. */
static inline void *report(clt_scope *s, const char *path, const struct error *error)
{
    if (error->status != CLT_OK && error->status != CLT_MEMORY_ERROR && errno == ENOMEM)
        clt__fail(s, CLT_MEMORY_ERROR, PATH_FORMAT ": the host is out of memory", path);
    else if (error->status != CLT_OK)
        clt__fail(s, error->status, PATH_FORMAT ": %s", path, error->message);
    return NULL;
}

#endif
