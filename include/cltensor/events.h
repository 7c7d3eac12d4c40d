/* Reads that run in the background, and the events that tell when they have ended.
 *
 * A stream's reads run in order on a thread that the library starts for that stream. clt_wait waits for them
 * and their callbacks, and so does closing the stream's last scope. */
#ifndef CLTENSOR_EVENTS_H
#define CLTENSOR_EVENTS_H

#include <cltensor/types.h>

typedef struct clt_event clt_event;

/* Starts a clt_read of `x` as it is now, and waits for no kernel. `x` may be written or released at once;
 * `out` belongs to the library until the read has ended. The caller holds the event, until
 * clt_event_release. A failure zeroes `out`: at the call it also gives NULL and is the scope's error; later
 * (a kernel fails, an index is out of range) it is the event's. A process that exits waits up to ten
 * seconds for the reads that have not ended. */
CLT_API clt_event *clt_read_async(clt_scope *s, clt_tensor *x, void *out, size_t bytes);

/* Whether the read has ended, well or not; true for NULL. Never blocks. Safe on any thread. */
CLT_API bool clt_event_done(const clt_event *event);

/* Waits until the read has ended, even while the scope has an error, and makes the read's failure the
 * scope's. Any scope will do, any number of times. */
CLT_API clt_status clt_event_wait(clt_scope *s, clt_event *event);

/* `message` is "" after success, and valid during the call. */
typedef void clt_event_callback(void *user, clt_status status, const char *message);

/* Calls `callback` once the read has ended: on the stream's reading thread, or before returning if it has
 * ended already. After a failure of this call it is never called. A callback may use the library as any
 * other thread may. The stream's later reads wait for it, and so may other streams' callbacks and the reads
 * behind those. In the callback, clt_wait and clt_close pass over all that waits for it, and clt_event_wait
 * for such a read is a value error. */
CLT_API clt_status clt_event_notify(clt_scope *s, clt_event *event, clt_event_callback *callback, void *user);

/* Neither waits nor cancels: the read and its callbacks go on. NULL is ignored. Safe on any thread. */
CLT_API void clt_event_release(clt_event *event);

#endif
