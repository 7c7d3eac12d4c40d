/* Sharing queues, buffers and events with the caller's own OpenCL code.
 *
 * <cltensor.h> does not include this header. Define CL_TARGET_OPENCL_VERSION before it, as for <CL/cl.h>.
 *
 * A wrapped or exported cl_mem never moves, and every write to its tensor lands in it. But operations are
 * lazy, so the library and the caller take turns: after using the tensor in a call, hand the memory back
 * before touching it, with clt_cl_export, which does not wait, or with clt_sync, which does. The library's
 * next use comes after all that is on the queue of the scope that handed it back.
 *
 * During a capture, only clt_cl_wrap and the accessors work. */
#ifndef CLTENSOR_OPENCL_H
#define CLTENSOR_OPENCL_H

#include <CL/cl.h>
#include <cltensor.h>

/* Like clt_open, on the context and the device of `queue`, which it retains; the `device` setting is ignored.
 * The caller must still hold that context: some drivers forget one that only its queues keep alive.
 *
 * An in-order queue becomes the scope's own, and then `trace` needs it to have profiling. Beside an
 * out-of-order queue the scope gets one in order: tie the two with clt_cl_wait_for and clt_cl_event. */
CLT_API clt_scope *clt_cl_open(const char *const *settings, cl_command_queue queue);

/* The scope's in-order queue, its context and its device; NULL if it failed to open. They last as long as
 * the scope, unless the caller retains them. */
CLT_API cl_command_queue clt_cl_queue(const clt_scope *s);
CLT_API cl_context clt_cl_context(const clt_scope *s);
CLT_API cl_device_id clt_cl_device(const clt_scope *s);

/* A tensor over a buffer or sub-buffer of the scope's context, which it retains, with no copy. Element
 * (0, ..., 0) is `offset` elements into it. `strides` counts elements; CLT_NO_DIMS means row-major. With
 * CLT_READ, writes to the tensor are refused; while two tensors share elements, write through neither.
 * Refuses elements outside the buffer, a CL_MEM_WRITE_ONLY buffer, and CLT_READ_WRITE for a CL_MEM_READ_ONLY
 * one. clt_map takes the tensor for reading only. Its storage begins where the buffer does and is sometimes
 * copied whole, so pass a sub-buffer for a small part of a large one. `release` is as for clt_wrap_host: it
 * tells a pool of the caller's that the buffer is free again. */
CLT_API clt_tensor *clt_cl_wrap(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_dims strides,
                                cl_mem memory, int64_t offset, clt_access access,
                                clt_release_callback *release, void *user);

/* Starts computing `x` and returns the buffer of its storage, ready for commands on the scope's queue; NULL
 * on failure. Element (0, ..., 0) is `*offset` elements into it, and clt_strides_of gives the layout.
 * `offset` may be NULL for a row-major tensor at the buffer's start, and then any other is refused.
 * With CLT_READ_WRITE the caller may write there, which operations recorded so far will not see. Waits only
 * to learn whether indices that `x` depends on were in range. The storage keeps the buffer for life, so the
 * caller need not retain it. If it is wrapped or mapped host memory too, clt_sync hands it to the host. */
CLT_API cl_mem clt_cl_export(clt_scope *s, clt_tensor *x, clt_access access, int64_t *offset);

/* Makes later work on the scope's queue wait for `count` events of its context. The host does not wait.
 * Flush the events' queues, as OpenCL demands. */
CLT_API clt_status clt_cl_wait_for(clt_scope *s, int count, const cl_event *events);

/* Starts computing `x`, unless that is NULL, and returns an event for that and for all that is on the scope's
 * queue; NULL on failure. The queue is flushed. The caller releases the event. */
CLT_API cl_event clt_cl_event(clt_scope *s, clt_tensor *x);

#endif
