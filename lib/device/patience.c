/* Waits that the caller can end. */
#include "device/patience.h"

#include <sched.h>

#include "base/clock.h"

#define INTERVAL (SECOND / 25)

static bool is_due(struct error *error)
{
    int64_t now = nanoseconds(CLOCK_MONOTONIC_COARSE);
    if (now - error->watch.called_at < INTERVAL / 2)
        return false;
    error->watch.called_at = now;
    return true;
}

static bool call_back(struct error *error)
{
    error->watch.callback(error->watch.user);
    return error->status == CLT_OK;
}

bool clt__keep_going(pthread_mutex_t *lock, struct error *error)
{
    if (!may_be_interrupted(error) || !is_due(error))
        return true;
    pthread_mutex_unlock(lock);
    bool going = call_back(error);
    pthread_mutex_lock(lock);
    return going;
}

void clt__wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    int64_t end = nanoseconds(CLOCK_REALTIME) + INTERVAL;
    pthread_cond_timedwait(condition, lock, &(struct timespec){end / SECOND, end % SECOND});
}

/* A watched event may end long after its wait was given up, so the driver's callback gets no pointer. It
 * wakes all watchers, and each looks at its own event. */
static pthread_mutex_t endings_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ending = PTHREAD_COND_INITIALIZER;
static _Atomic uint64_t endings;

static void CL_CALLBACK count_ending(cl_event event, cl_int state, void *user)
{
    (void)event, (void)state, (void)user;
    pthread_mutex_lock(&endings_lock);
    endings++;
    pthread_mutex_unlock(&endings_lock);
    pthread_cond_broadcast(&ending);
}

static void sleep_unless_ended(uint64_t seen)
{
    pthread_mutex_lock(&endings_lock);
    if (endings == seen)
        clt__wait_briefly(&ending, &endings_lock);
    pthread_mutex_unlock(&endings_lock);
}

/* False if the caller gave up. If the driver refuses a call, the ordinary wait that follows takes over. */
static bool watch(cl_event event, bool spins, struct error *error)
{
    if (!spins && (clt__event_state(event) <= CL_COMPLETE ||
                   clSetEventCallback(event, CL_COMPLETE, count_ending, NULL) != CL_SUCCESS))
        return true;
    for (uint64_t seen = endings; clt__event_state(event) > CL_COMPLETE; seen = endings) {
        if (is_due(error) && !call_back(error))
            return false;
        if (spins)
            sched_yield();
        else
            sleep_unless_ended(seen);
    }
    return true;
}

bool clt__await_patiently(struct moment moment, pthread_mutex_t *lock, struct error *error)
{
    if (!lock || !may_be_interrupted(error) || is_past(moment))
        return clt__await(moment, lock, error);
    cl_event event = clt__flushed_mark(&moment, IGNORED_ERROR);
    if (event && clRetainEvent(event) == CL_SUCCESS) {
        /* NVIDIA's driver spins in its own waits, so to sleep would only add to their latency. */
        bool spins = moment.queue->driver->device->properties.nvidia;
        pthread_mutex_unlock(lock);
        bool ended = watch(event, spins, error);
        clReleaseEvent(event);
        pthread_mutex_lock(lock);
        if (!ended)
            return false;
    }
    return clt__await(moment, lock, error);
}
