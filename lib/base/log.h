/* A context's log. */
#ifndef CLT_BASE_LOG_H
#define CLT_BASE_LOG_H

#include <cltensor/scope.h>

#include "base/error.h"

enum log_level {
    LOG_DECISIONS = 1,
    LOG_SOURCE = 2
};

struct log {
    int level;
    clt_log_callback *callback; /* NULL: stderr */
    void *user;
};

void clt__log(const struct log *log, enum log_level level, const char *format, ...) PRINTF_LIKE(3);

#endif
