/* Finding the commands that failed after they were enqueued.
 *
 * OpenCL promises no more than that a failed command's own event says so: later commands may succeed on what
 * it left, and clFinish too. So each command gets an event, which is looked at before a result is trusted.
 * NVIDIA's driver is spared the cost, since after a failure all its waits fail. */
#ifndef CLT_DEVICE_OUTCOMES_H
#define CLT_DEVICE_OUTCOMES_H

#include "device/driver.h"

/* Twice what the host lets be outstanding. */
#define MOST_UNREVIEWED 2048

/* A ring of one queue's events, oldest first. */
struct outcomes {
    cl_event events[MOST_UNREVIEWED];
    uint64_t added, reviewed;
};

static inline bool needs_outcomes(const struct driver *driver)
{
    return !driver->device->properties.nvidia;
}

/* The command's execution status, or else the error of asking for it. */
cl_int clt__event_state(cl_event event);

/* Retains the event of the queue's newest command until it has been reviewed. */
void clt__expect_outcome(struct queue *queue, cl_event event);

/* The same for a part of a command other than its last. Takes the caller's reference, and ignores NULL. */
void clt__expect_part(struct queue *queue, cl_event event);

/* Looks at the commands of all queues that have ended, and takes the context for lost if one has failed. */
void clt__review_outcomes(struct driver *driver);

void clt__forget_outcomes(struct queue *queue);

#endif
