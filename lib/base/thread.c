/* The library's own threads. */
#include "base/thread.h"

#include <signal.h>

/* A thread may run a driver's compiler or a caller's callback, for which musl's 128 KiB are too few. */
#define SMALLEST_STACK (2 << 20)

bool clt__start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    size_t stack;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    if (pthread_attr_getstacksize(&attributes, &stack) == 0 && stack < SMALLEST_STACK)
        pthread_attr_setstacksize(&attributes, SMALLEST_STACK);

    /* A fault that is blocked ends the process, without a word from the program's handler. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}
