/* Waits that the caller can end, from the callback of clt_while_waiting.
 *
 * No wait of OpenCL has a timeout, so these watch the event instead. They are for the places where nothing is
 * left behind that the unfinished commands could harm. All need `lock` held, and release it meanwhile. */
#ifndef CLT_DEVICE_PATIENCE_H
#define CLT_DEVICE_PATIENCE_H

#include "device/queue.h"

static inline bool may_be_interrupted(const struct error *error)
{
    return error != IGNORED_ERROR && error->watch.callback;
}

/* Calls the callback if it is due. False if that has failed the call. */
bool clt__keep_going(pthread_mutex_t *lock, struct error *error);

/* As pthread_cond_wait, but it returns in time for clt__keep_going. */
void clt__wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

/* As clt__await, except that after a failure the moment may still be to come. */
bool clt__await_patiently(struct moment moment, pthread_mutex_t *lock, struct error *error);

#endif
