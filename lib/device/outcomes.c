/* Finding the commands that failed after they were enqueued. */
#include "device/outcomes.h"

#include "device/queue.h"

cl_int clt__event_state(cl_event event)
{
    cl_int state;
    cl_int status = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return status == CL_SUCCESS ? state : status;
}

static cl_event oldest(const struct outcomes *outcomes)
{
    return outcomes->events[outcomes->reviewed % MOST_UNREVIEWED];
}

static void drop_oldest(struct outcomes *outcomes)
{
    clReleaseEvent(oldest(outcomes));
    outcomes->reviewed++;
}

static void review(struct queue *queue)
{
    struct outcomes *outcomes = &queue->outcomes;
    for (; outcomes->reviewed < outcomes->added; drop_oldest(outcomes)) {
        /* A command's failure lasts, while that of the question may not. */
        cl_int state = clt__event_state(oldest(outcomes));
        if (state < CL_COMPLETE)
            state = clt__event_state(oldest(outcomes));
        if (state > CL_COMPLETE)
            return;
        if (state < CL_COMPLETE)
            clt__lose(queue->driver, state);
    }
}

void clt__review_outcomes(struct driver *driver)
{
    for (struct queue *queue = driver->queues; queue; queue = queue->next)
        review(queue);
}

void clt__expect_outcome(struct queue *queue, cl_event event)
{
    struct outcomes *outcomes = &queue->outcomes;
    while (outcomes->added - outcomes->reviewed == MOST_UNREVIEWED) {
        clWaitForEvents(1, (cl_event[]){oldest(outcomes)});
        review(queue);
    }
    clRetainEvent(event);
    outcomes->events[outcomes->added++ % MOST_UNREVIEWED] = event;
}

void clt__expect_part(struct queue *queue, cl_event event)
{
    if (event) {
        clt__expect_outcome(queue, event);
        clReleaseEvent(event);
    }
}

void clt__forget_outcomes(struct queue *queue)
{
    while (queue->outcomes.reviewed < queue->outcomes.added)
        drop_oldest(&queue->outcomes);
}
