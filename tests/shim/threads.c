/* The library's pthread_create and atexit, by the linker's --wrap. Starting a thread may fail, and so may the
 * calls of the new thread. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "parts.h"

struct start {
    void *(*run)(void *argument);
    void *argument;
    bool counting;
};

static void *begin(void *data)
{
    struct start start = *(struct start *)data;
    free(data);
    shim_thread.counting = start.counting;
    return start.run(start.argument);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *argument),
                          void *argument)
{
    if (shim_strikes(FAIL_ALLOCATION, "pthread_create") || shim_strikes(FAIL_ALLOCATIONS, "pthread_create"))
        return EAGAIN;
    /* The C library keeps what it allocates here for the next thread. */
    shim_thread.depth++;
    struct start *start = malloc(sizeof *start);
    *start = (struct start){run, argument, shim_thread.counting};
    return shim_leave(__real_pthread_create(thread, attributes, begin, start));
}

__typeof__(atexit) __real_atexit, __wrap_atexit;

/* The C library's list of handlers grows, and stays. */
int __wrap_atexit(void (*handler)(void))
{
    shim_thread.depth++;
    return shim_leave(__real_atexit(handler));
}
/* NOLINTEND(bugprone-reserved-identifier) */
