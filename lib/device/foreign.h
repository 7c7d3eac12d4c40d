/* The caller's own OpenCL objects, and ours in the caller's hands. */
#ifndef CLT_DEVICE_FOREIGN_H
#define CLT_DEVICE_FOREIGN_H

#include "device/buffer.h"

/* Before clt__driver_open: gives a zeroed driver the queue's context and, if it is in order, the queue.
 * Returns the device, or NULL. */
const struct clt_device *clt__adopt_context(struct driver *driver, cl_command_queue queue, bool profiled,
                                            struct error *error);

/* A buffer over the first `bytes` of the caller's cl_mem, if that is fit for it. It starts as lent. Fill in
 * `owner`'s callback once nothing more can fail. */
struct buffer *clt__buffer_adopt(struct queue *queue, cl_mem memory, size_t bytes, bool writable,
                                 struct error *error);

/* Lets the caller's commands on `queue` use the device copy, until clt__take_back. The block stays with the
 * buffer for good. */
bool clt__buffer_lend(struct queue *queue, struct buffer *buffer, bool writes, struct error *error);

/* Makes the queue's later commands wait for the caller's events. */
bool clt__wait_for_events(struct queue *queue, int count, const cl_event *events, struct error *error);

/* An event for all that is on the queue, which the caller releases; or NULL. */
cl_event clt__hand_out_event(struct queue *queue, struct error *error);

#endif
