/* A context's log. */
#include "base/log.h"

#include <stdio.h>

#include "base/text.h"

void clt__log(const struct log *log, enum log_level level, const char *format, ...)
{
    if (log->level < (int)level)
        return;
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    clt__vappend(&text, format, arguments);
    va_end(arguments);
    if (text.data && log->callback)
        log->callback(log->user, text.data);
    else if (text.data)
        fprintf(stderr, "cltensor: %s\n", text.data);
    clt__text_free(&text);
}
