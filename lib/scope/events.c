/* The public calls on events. */
#include "exec/event.h"
#include "scope/scope.h"

bool clt_event_done(const clt_event *event)
{
    /* In a forked child no thread would ever end it. */
    return !event || event->done || clt__forked;
}

clt_status clt_event_wait(clt_scope *s, clt_event *event)
{
    bool done = event && !clt__forked && clt__event_await(event);
    if (!ENTER_BARE(s))
        return clt_error(s);
    if (!event)
        clt__fail(s, CLT_VALUE_ERROR, "the event is NULL");
    else if (!done)
        clt__fail(s, CLT_VALUE_ERROR,
                  "a callback cannot wait for a later read of its own stream, nor of one whose callback "
                  "waits for it");
    clt__leave_many(s, 0, NULL);
    if (done)
        clt_fail(s, event->error.status, event->error.message);
    return clt_error(s);
}

clt_status clt_event_notify(clt_scope *s, clt_event *event, clt_event_callback *callback, void *user)
{
    if (!ENTER_BARE(s))
        return clt_error(s);
    if (!event || !callback)
        clt__fail(s, CLT_VALUE_ERROR, "the %s is NULL", event ? "callback" : "event");
    /* The frame ends first: the callback may use the scope, or close it. */
    if (clt__leave_many(s, 0, NULL) != CLT_OK)
        return clt_error(s);
    if (clt__event_listen(event, callback, user))
        return CLT_OK;
    clt_fail(s, CLT_MEMORY_ERROR, "clt_event_notify: the host is out of memory");
    return CLT_MEMORY_ERROR;
}

void clt_event_release(clt_event *event)
{
    if (!clt__forked)
        clt__event_release(event);
}
