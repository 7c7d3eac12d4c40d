/* The library's own threads. */
#include "base/thread.h"

#include <signal.h>

bool clt__start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    /* A fault that is blocked ends the process, without a word from the program's handler. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
