/* In-order queues, and the order between them. */
#include "device/queue.h"

#include <stdlib.h>
#include <utlist.h>

#include "device/trace.h"

/* A lone queue gets an event this often, so that the host can wait for part of its backlog. */
#define MARK_INTERVAL 128

/* Takes over a reference to `handle`, also when it fails. */
static struct queue *add_queue(struct driver *driver, cl_command_queue handle, enum queue_role role,
                               struct error *error)
{
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        clReleaseCommandQueue(handle);
        clt__out_of_host_memory(error);
        return NULL;
    }
    queue->driver = driver;
    queue->handle = handle;
    queue->role = role;
    queue->shared = role == QUEUE_OF_CALLER;
    queue->index = driver->queues ? driver->queues->index + 1 : 0;
    LL_PREPEND(driver->queues, queue);
    driver->may_be_held |= queue->shared;
    driver->streams += role != QUEUE_OF_READER;
    return queue;
}

struct queue *clt__spare_queue(struct driver *driver, enum queue_role role, struct error *error)
{
    for (struct queue *queue = driver->queues; queue; queue = queue->next)
        if (queue->role == role && queue->users == 0)
            return queue;
    cl_int status;
    cl_command_queue handle = clCreateCommandQueue(driver->handle, driver->device->handle,
                                                   driver->trace ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    return clt__check_status(status, "create a queue", error) ? add_queue(driver, handle, role, error) : NULL;
}

bool clt__adopt_queue(struct driver *driver, cl_command_queue handle, struct error *error)
{
    return clt__check_status(clRetainCommandQueue(handle), "retain the queue", error) &&
           add_queue(driver, handle, QUEUE_OF_CALLER, error);
}

/* Waits for an event of the queue, or with NULL for all its commands. Fails if their results are in doubt. */
static cl_int wait_for(const struct queue *queue, cl_event event)
{
    cl_int status = event ? clWaitForEvents(1, &event) : clFinish(queue->handle);
    if (status == CL_SUCCESS)
        return status;
    /* A wait that fails may not have waited, and the commands still use memory that is about to be freed. */
    bool finished = clFinish(queue->handle) == CL_SUCCESS;
    return finished && is_shortage(status) && needs_outcomes(queue->driver) ? CL_SUCCESS : status;
}

void clt__finish_queues(struct driver *driver)
{
    for (struct queue *queue = driver->queues; queue; queue = queue->next) {
        clt__lose(driver, wait_for(queue, NULL));
        queue->done = queue->clock;
    }
    clt__review_outcomes(driver);
}

void clt__destroy_queues(struct driver *driver)
{
    while (driver->queues) {
        struct queue *queue = driver->queues;
        driver->queues = queue->next;
        for (int i = 0; i < MARKS; i++)
            if (queue->marks[i].event)
                clReleaseEvent(queue->marks[i].event);
        clt__forget_outcomes(queue);
        clReleaseCommandQueue(queue->handle);
        free(queue);
    }
}

static void add_mark(struct queue *queue, cl_event event)
{
    size_t slot = queue->mark_count++ % MARKS;
    if (queue->marks[slot].event)
        clReleaseEvent(queue->marks[slot].event);
    queue->marks[slot].event = event;
    queue->marks[slot].tick = queue->clock;
}

/* The earliest event at or after a moment, which moves there; NULL if there is none. */
static cl_event find_mark(struct moment *moment)
{
    const struct queue *queue = moment->queue;
    cl_event found = NULL;
    uint64_t wanted = moment->tick;
    for (uint64_t age = 1; age <= MARKS && age <= queue->mark_count; age++) {
        size_t slot = (queue->mark_count - age) % MARKS;
        if (queue->marks[slot].tick < wanted)
            break;
        found = queue->marks[slot].event;
        moment->tick = queue->marks[slot].tick;
    }
    return found;
}

cl_event clt__flushed_mark(struct moment *moment, struct error *error)
{
    struct queue *queue = moment->queue;
    cl_event event = find_mark(moment);
    cl_int status = CL_SUCCESS;
    if (!event) {
        status = clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &event);
        if (status == CL_SUCCESS)
            add_mark(queue, event);
    }
    if (status == CL_SUCCESS)
        status = clFlush(queue->handle);
    return clt__check_status(status, "order two queues", error) ? event : NULL;
}

bool clt__mark(struct moment moment, struct error *error)
{
    return is_past(moment) || clt__flushed_mark(&moment, error);
}

bool clt__order_after(struct queue *queue, struct moment moment, struct error *error)
{
    struct queue *other = moment.queue;
    if (other == queue || is_past(moment) ||
        (queue->after.queue == other && queue->after.tick >= moment.tick))
        return true;
    cl_event event = clt__flushed_mark(&moment, error);
    if (!event || !clt__check_status(clEnqueueBarrierWithWaitList(queue->handle, 1, &event, NULL),
                                     "order two queues", error))
        return false;
    queue->after = moment;
    return true;
}

bool clt__use(struct queue *queue, struct usage *usage, bool writes, struct error *error)
{
    struct moment next = {queue, queue->clock + 1};
    bool ordered = clt__order_after(queue, usage->write, error);
    if (writes) {
        ordered = ordered && clt__order_after(queue, usage->reads[0], error) &&
                  clt__order_after(queue, usage->reads[1], error);
        if (ordered)
            *usage = (struct usage){.write = next};
    } else {
        /* A third reader takes over a slot by waiting for the read in it. */
        int slot =
            usage->reads[0].queue != queue && (usage->reads[1].queue == queue || !is_past(usage->reads[0]));
        ordered = ordered && clt__order_after(queue, usage->reads[slot], error);
        if (ordered)
            usage->reads[slot] = next;
    }
    /* Uses may name the next command already, so its number is spent even if it never comes. */
    queue->clock += !ordered;
    return ordered;
}

bool clt__use_unseen(struct queue *queue, struct usage *usage, bool writes, struct error *error)
{
    bool ordered = clt__use(queue, usage, writes, error);
    queue->clock += ordered;
    return ordered;
}

cl_event *clt__next_event(struct queue *queue, bool awaited)
{
    const struct driver *driver = queue->driver;
    uint64_t marked = queue->mark_count ? queue->marks[(queue->mark_count - 1) % MARKS].tick : 0;
    bool wanted = awaited || needs_outcomes(driver) || driver->streams > 1 || driver->trace ||
                  queue->clock + 1 - marked >= MARK_INTERVAL;
    queue->incoming = NULL;
    return wanted ? &queue->incoming : NULL;
}

bool clt__enqueued(struct queue *queue, cl_int status, const char *name, struct error *error)
{
    queue->clock++;
    if (status == CL_SUCCESS && queue->incoming) {
        add_mark(queue, queue->incoming);
        if (needs_outcomes(queue->driver))
            clt__expect_outcome(queue, queue->incoming);
        if (queue->driver->trace)
            clt__trace_add(queue->driver->trace, queue->incoming, queue->index, name);
    }
    queue->incoming = NULL;
    return clt__check_status(status, "enqueue a command", error);
}

void clt__flush(struct queue *queue)
{
    clFlush(queue->handle);
}

bool clt__await(struct moment moment, pthread_mutex_t *lock, struct error *error)
{
    struct queue *queue = moment.queue;
    if (!queue)
        return true;
    if (!is_past(moment)) {
        cl_event event = find_mark(&moment);
        if (event)
            clRetainEvent(event);
        else
            moment = queue_now(queue);
        if (lock)
            pthread_mutex_unlock(lock);
        cl_int status = wait_for(queue, event);
        if (event)
            clReleaseEvent(event);
        if (lock)
            pthread_mutex_lock(lock);
        clt__lose(queue->driver, status);
        clt__review_outcomes(queue->driver);
        if (moment.tick > queue->done)
            queue->done = moment.tick;
    }
    return clt__check_status(queue->driver->lost, "finish its work, and the context is lost", error);
}

void clt__poll(struct queue *queue)
{
    uint64_t done = queue->done;
    while (done < queue->clock) {
        struct moment next = {queue, done + 1};
        cl_event event = find_mark(&next);
        if (!event || clt__event_state(event) != CL_COMPLETE)
            break;
        done = next.tick;
    }
    if (done == queue->done)
        return;
    clt__review_outcomes(queue->driver);
    queue->done = done;
}

bool clt__await_usage(struct usage usage, pthread_mutex_t *lock, struct error *error)
{
    bool sound = clt__await(usage.write, lock, error);
    sound &= clt__await(usage.reads[0], lock, error);
    sound &= clt__await(usage.reads[1], lock, error);
    return sound;
}
