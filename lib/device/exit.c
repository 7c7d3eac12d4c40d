/* The end of the process. */
#include "device/exit.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "device/devices.h"

/* A thread may be waiting for a lock of the one that exits, or for an event that will never be set. */
#define MOST_MILLISECONDS 10000
#define MOST_CHORE_MILLISECONDS 60000

/* How often a chore registers the handler anew. A compiler registers its own during its first few runs. */
#define WATCHED_CHORES 16

static atomic_bool ending, exiting;
static atomic_int delays, chores, watched_chores;

static void await_zero(const atomic_int *count, int most_milliseconds)
{
    for (int waited = 0; *count && waited < most_milliseconds; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void finish_chores(void *unused)
{
    (void)unused;
    if (!atomic_exchange(&ending, true) && !clt__forked)
        await_zero(&chores, MOST_CHORE_MILLISECONDS);
}

static void handle_exit(void)
{
    finish_chores(NULL);
    if (!atomic_exchange(&exiting, true) && !clt__forked)
        await_zero(&delays, MOST_MILLISECONDS);
}

/* A compiler that is at work may register exit handlers at any moment, and they would run before ours. But
 * glibc runs the destructors of the exiting thread's variables before any of them. */
/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the C++ runtime's names */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module)
    __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

__attribute__((constructor)) static void watch_main_thread(void)
{
    if (__cxa_thread_atexit_impl && gettid() == getpid())
        __cxa_thread_atexit_impl(finish_chores, NULL, (void *)&ending);
}

static void register_handler(void)
{
    atexit(handle_exit);
}

void clt__watch_for_exit(pthread_once_t *watch)
{
    pthread_once(watch, register_handler);
}

bool clt__is_exiting(void)
{
    return exiting;
}

void clt__delay_exit(void)
{
    delays++;
}

void clt__end_delay(void)
{
    delays--;
}

bool clt__begin_chore(void)
{
    chores++;
    if (ending) {
        chores--;
        return false;
    }
    if (watched_chores < WATCHED_CHORES) {
        watched_chores++;
        register_handler();
    }
    return true;
}

void clt__end_chore(void)
{
    chores--;
}

bool clt__is_ending(void)
{
    return ending;
}
