/* The end of the process. */
#include "device/exit.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "device/devices.h"

/* A thread may be waiting for a lock of the one that exits, or for an event that will never be set. */
#define MOST_MILLISECONDS 10000

static atomic_bool exiting;
static atomic_int delays;

static void handle_exit(void)
{
    if (atomic_exchange(&exiting, true) || clt__forked)
        return;
    for (int waited = 0; delays && waited < MOST_MILLISECONDS; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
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
