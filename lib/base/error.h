/* A status with its message. The first failure wins. */
#ifndef CLT_BASE_ERROR_H
#define CLT_BASE_ERROR_H

#include <cltensor/types.h>
#include <stdarg.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* The caller's function that may record an error while the call waits: device/patience.h. */
struct watch {
    void (*callback)(void *user);
    void *user;
    int64_t called_at; /* in nanoseconds */
};

struct error {
    clt_status status;
    const char *call; /* the public function under way, which starts the message; or NULL */
    char message[4096];
    struct watch watch;
};

/* For a call whose failure has no one to hear of it. */
#define IGNORED_ERROR ((struct error *)NULL)

/* Records a failure unless one is recorded. Returns false, for `return clt__error(...)`. */
bool clt__error(struct error *error, clt_status status, const char *format, ...) PRINTF_LIKE(3);
bool clt__verror(struct error *error, clt_status status, const char *format, va_list arguments);

bool clt__out_of_host_memory(struct error *error);

#endif
