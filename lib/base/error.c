/* A status with its message. */
#include "base/error.h"

#include <locale.h>
#include <stdio.h>

bool clt__verror(struct error *error, clt_status status, const char *format, va_list arguments)
{
    if (error == IGNORED_ERROR || error->status != CLT_OK)
        return false;
    error->status = status;
    size_t used = 0;
    if (error->call)
        used = (size_t)snprintf(error->message, sizeof error->message, "%s: ", error->call);
    /* A decimal comma would garble "[0.5, 1.5)". */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    uselocale(callers);
    if (plain)
        freelocale(plain);
    return false;
}

bool clt__error(struct error *error, clt_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clt__verror(error, status, format, arguments);
    va_end(arguments);
    return false;
}

bool clt__out_of_host_memory(struct error *error)
{
    return clt__error(error, CLT_MEMORY_ERROR, "the host is out of memory");
}
