/* The outcome of a read in the background. */
#include "exec/event.h"

#include <stdlib.h>
#include <utlist.h>

#include "exec/waits.h"

struct listener {
    clt_event_callback *callback;
    void *user;
    struct listener *next;
};

struct clt_event *clt__event_new(pthread_t reader, struct error *error)
{
    struct clt_event *event = calloc(1, sizeof *event);
    if (!event) {
        clt__out_of_host_memory(error);
        return NULL;
    }
    event->references = 1;
    event->reader = reader;
    pthread_mutex_init(&event->lock, NULL);
    pthread_cond_init(&event->ended, NULL);
    return event;
}

void clt__event_release(struct clt_event *event)
{
    if (!event || --event->references)
        return;
    pthread_cond_destroy(&event->ended);
    pthread_mutex_destroy(&event->lock);
    free(event);
}

void clt__event_end(struct clt_event *event)
{
    pthread_mutex_lock(&event->lock);
    event->done = 1;
    pthread_cond_broadcast(&event->ended);
    pthread_mutex_unlock(&event->lock);
    while (event->listeners) {
        struct listener *listener = event->listeners;
        event->listeners = listener->next;
        listener->callback(listener->user, event->error.status, event->error.message);
        free(listener);
    }
}

bool clt__event_await(struct clt_event *event)
{
    struct wait wait = {.reader = event->reader, .progress = &event->done, .goal = 1};
    if (!clt__begin_wait(&wait))
        return false;
    pthread_mutex_lock(&event->lock);
    while (!event->done)
        pthread_cond_wait(&event->ended, &event->lock);
    pthread_mutex_unlock(&event->lock);
    clt__end_wait(&wait);
    return true;
}

bool clt__event_listen(struct clt_event *event, clt_event_callback *callback, void *user)
{
    struct listener *listener = malloc(sizeof *listener);
    if (!listener)
        return false;
    *listener = (struct listener){callback, user, NULL};
    pthread_mutex_lock(&event->lock);
    bool done = event->done;
    if (!done)
        LL_APPEND(event->listeners, listener);
    pthread_mutex_unlock(&event->lock);
    if (done) {
        /* The callback may release the event, and go on to read the message. */
        event->references++;
        callback(user, event->error.status, event->error.message);
        clt__event_release(event);
        free(listener);
    }
    return true;
}
