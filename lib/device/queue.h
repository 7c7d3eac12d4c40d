/* In-order queues, and the order between them.
 *
 * A command is known by its queue and its number there. Events add to the cost of a launch, so a context
 * with one stream makes few, except for what device/outcomes.h needs. */
#ifndef CLT_DEVICE_QUEUE_H
#define CLT_DEVICE_QUEUE_H

#include <pthread.h>

#include "device/outcomes.h"

#define MARKS 64
#define KERNEL_CLASSES 64

/* The end of a command. Zeroed, it is long past. */
struct moment {
    struct queue *queue;
    uint64_t tick;
};

/* The commands that last touched some memory. */
struct usage {
    struct moment write, reads[2];
};

enum queue_role {
    QUEUE_OF_STREAM,
    QUEUE_OF_CALLER, /* a stream's too, but never reused */
    QUEUE_OF_READER  /* exec/reader.h: it waits only for commands that were marked for it */
};

/* A queue lasts as long as its driver, so that moments never dangle; one without users is reused. */
struct queue {
    struct driver *driver;
    cl_command_queue handle;
    enum queue_role role;
    bool shared; /* the caller may enqueue commands too */
    int index, users;
    uint64_t clock;      /* the newest command */
    uint64_t done;       /* the newest command that is known to have ended */
    struct moment after; /* of another queue: later commands wait for it already */
    struct {
        cl_event event;
        uint64_t tick;
    } marks[MARKS]; /* a ring of recent events */
    uint64_t mark_count;
    cl_event incoming;
    struct outcomes outcomes;
    uint64_t launched[KERNEL_CLASSES]; /* the newest launch of each class of kernels */
    struct queue *next;
};

/* A queue without users, or NULL. */
struct queue *clt__spare_queue(struct driver *driver, enum queue_role role, struct error *error);

/* Adds the caller's in-order queue, and retains it. */
bool clt__adopt_queue(struct driver *driver, cl_command_queue handle, struct error *error);
void clt__finish_queues(struct driver *driver);
void clt__destroy_queues(struct driver *driver);

static inline struct moment queue_now(struct queue *queue)
{
    return (struct moment){queue, queue->clock};
}

static inline bool is_past(struct moment moment)
{
    return !moment.queue || moment.tick <= moment.queue->done;
}

static inline bool is_unused(const struct usage *usage)
{
    return is_past(usage->write) && is_past(usage->reads[0]) && is_past(usage->reads[1]);
}

/* An event at or after a moment, which moves there; NULL on failure. Another queue may wait for it. */
cl_event clt__flushed_mark(struct moment *moment, struct error *error);

/* Sees to it that there is an event for the moment, on its way to the device. */
bool clt__mark(struct moment moment, struct error *error);

/* Orders the queue's next command after a moment of any queue. */
bool clt__order_after(struct queue *queue, struct moment moment, struct error *error);

/* Orders the queue's next command after the uses that conflict with it, and notes it as a use. */
bool clt__use(struct queue *queue, struct usage *usage, bool writes, struct error *error);

/* The same for commands that the caller enqueues, which count as one. */
bool clt__use_unseen(struct queue *queue, struct usage *usage, bool writes, struct error *error);

/* Enqueue a command as `clEnqueue...(..., clt__next_event(queue, ...))`, and pass the status on to
 * clt__enqueued. `awaited` says that the host will wait for this very command. */
cl_event *clt__next_event(struct queue *queue, bool awaited);
bool clt__enqueued(struct queue *queue, cl_int status, const char *name, struct error *error);

/* Sends what is enqueued on its way. */
void clt__flush(struct queue *queue);

/* Blocks until the moment has passed, with `lock` released meanwhile unless it is NULL. */
bool clt__await(struct moment moment, pthread_mutex_t *lock, struct error *error);

/* The same for every use. */
bool clt__await_usage(struct usage usage, pthread_mutex_t *lock, struct error *error);

/* Learns from the queue's events how far it has come, without waiting. */
void clt__poll(struct queue *queue);

#endif
