/* Passes a file's failure on to the scope. */
#ifndef CLT_IO_REPORT_H
#define CLT_IO_REPORT_H

#include "scope/call.h"

/* A path in a message, short enough to leave room for the cause. */
#define PATH_FORMAT "%.1000s"

/* Returns NULL. */
static inline void *report(clt_scope *s, const char *path, const struct error *error)
{
    if (error->status != CLT_OK)
        clt__fail(s, error->status, PATH_FORMAT ": %s", path, error->message);
    return NULL;
}

#endif
