/* When the host takes over small work, and when it gives that back. */
#include "exec/small_work.h"

/* So many small launches in a row take about twenty times as long as the wait that starts a stint. */
#define FIRST_STREAK 32

/* A stint of fewer operations has not paid for its wait and its transfers. The next then needs a streak that
 * is twice as long, up to a limit. */
#define WORTHWHILE_OPERATIONS 128
#define MOST_DOUBLINGS 10

/* What the host's loops do in the time of a launch, in operations on elements. */
#define LAUNCH_OPERATIONS 32768

static void set_next_streak(struct stint *stint)
{
    bool has_paid = stint->operations >= WORTHWHILE_OPERATIONS;
    stint->doublings = has_paid ? 0 : (int)smaller(stint->doublings + 1, MOST_DOUBLINGS);
}

void clt__end_stint(struct worker *worker)
{
    struct stint *stint = &worker->stint;
    if (stint->is_on)
        set_next_streak(stint);
    stint->is_on = false;
    stint->streak = 0;
    stint->is_due = worker->context->settings.small_work == SMALL_WORK_HOST;
}

static bool is_small(const struct draft *draft)
{
    double points = 1;
    for (int axis = 0; axis < draft->axis_count; axis++)
        points *= (double)draft->sizes[axis];
    return !draft->product && points * sizeof(double) <= SMALL_WORK_BYTES &&
           points * draft->term_count <= LAUNCH_OPERATIONS;
}

void clt__extend_streak(struct worker *worker, const struct draft *draft, int streak)
{
    const struct context *context = worker->context;
    struct stint *stint = &worker->stint;
    if (context->settings.small_work != SMALL_WORK_AUTO || !context->target.device.cpu || !is_small(draft))
        return;
    stint->streak = streak + (streak < FIRST_STREAK << MOST_DOUBLINGS);
    stint->is_due = stint->streak >= FIRST_STREAK << stint->doublings;
}

/* If the caller can hold the queue back, the wait might never end. */
bool clt__consider_stint(struct worker *worker)
{
    struct context *context = worker->context;
    struct stint *stint = &worker->stint;
    if (worker->recording || !context->target.fusion || context->driver.may_be_held)
        return true;
    if (!stint->scratch && !(stint->scratch = malloc(SMALL_WORK_BYTES)))
        return clt__out_of_host_memory(&worker->error);
    if (!clt__worker_wait(worker, queue_now(worker->queue)))
        return false;
    clt__log(&context->log, LOG_DECISIONS, "the host does small work until the next launch");
    *stint = (struct stint){.is_on = true,
                            .doublings = stint->doublings,
                            .since = context->graph.serial,
                            .scratch = stint->scratch};
    return true;
}
