/* The outcome of a read in the background. It has a lock of its own, and may outlive its context. */
#ifndef CLT_EXEC_EVENT_H
#define CLT_EXEC_EVENT_H

#include <cltensor/events.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct clt_event {
    atomic_int references;
    _Atomic uint64_t done; /* 0 or 1 */
    pthread_t reader;      /* the thread that ends it */
    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct listener *listeners;
    struct error error; /* the reader's, until `done` */
};

struct clt_event *clt__event_new(pthread_t reader, struct error *error);
void clt__event_release(struct clt_event *event);

/* Wakes those who wait, then calls the listeners. No context may be locked. */
void clt__event_end(struct clt_event *event);

/* False, at once, if it could end only after the calling thread has gone on. */
bool clt__event_await(struct clt_event *event);

/* False if there is no memory. */
bool clt__event_listen(struct clt_event *event, clt_event_callback *callback, void *user);

#endif
