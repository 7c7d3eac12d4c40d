/* Which threads wait for which reading threads. A callback runs on a reading thread and may wait for another,
 * so such waits could form a ring, across streams and contexts. The wait that would close one is refused. */
#ifndef CLT_EXEC_WAITS_H
#define CLT_EXEC_WAITS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A wait until `reader` has brought `*progress` up to `goal`. The rest belongs to the functions below. */
struct wait {
    pthread_t reader;
    const _Atomic uint64_t *progress;
    uint64_t goal;
    pthread_t waiter;
    struct wait *next;
};

/* False if the reader is this thread, or waits for it through any others. Else end the wait afterwards. */
bool clt__begin_wait(struct wait *wait);
void clt__end_wait(struct wait *wait);

#endif
