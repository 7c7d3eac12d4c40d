/* Reading in the background.
 *
 * A value never changes, so a read that holds one can happen at any later time. The caller's worker launches
 * the kernels. A stream's reader, a thread with a worker and a queue of its own, then reads as any other
 * thread would, while the stream runs on. */
#ifndef CLT_EXEC_READER_H
#define CLT_EXEC_READER_H

#include "exec/event.h"
#include "exec/storage.h"

/* Starts copying the elements of a view, which may be empty, to `out`. The caller holds the event. */
struct clt_event *clt__start_read(struct worker *worker, struct storage *storage, const struct view *view,
                                  void *out);

/* Waits for the reads that have started on the worker's queue, and their callbacks, unless those are
 * waiting for the calling thread. */
void clt__await_reads(struct worker *worker);

/* For a worker that ends: waits likewise for its own reads, and ends the reader with the queue's last user.
 */
void clt__leave_reader(struct worker *worker);

#endif
