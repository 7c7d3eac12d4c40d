/* Which threads wait for which reading threads. */
#include "exec/waits.h"

#include <utlist.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct wait *waits;

/* What holds the thread up, or NULL. A wait that has reached its goal holds up nothing, though its thread may
 * not have woken yet. */
static const struct wait *wait_of(pthread_t thread)
{
    for (const struct wait *wait = waits; wait; wait = wait->next)
        if (pthread_equal(wait->waiter, thread) && *wait->progress < wait->goal)
            return wait;
    return NULL;
}

bool clt__begin_wait(struct wait *wait)
{
    wait->waiter = pthread_self();
    pthread_mutex_lock(&lock);
    const struct wait *link = *wait->progress < wait->goal ? wait : NULL;
    while (link && !pthread_equal(link->reader, wait->waiter))
        link = wait_of(link->reader);
    if (!link)
        LL_PREPEND(waits, wait);
    pthread_mutex_unlock(&lock);
    return !link;
}

void clt__end_wait(struct wait *wait)
{
    pthread_mutex_lock(&lock);
    LL_DELETE(waits, wait);
    pthread_mutex_unlock(&lock);
}
