/* Capturing calls once, and replaying their kernels with no planning and no allocation.
 *
 *     clt_begin_capture(s);
 *     clt_tensor *y = clt_tanh(s, clt_matmul(s, w, x));
 *     clt_graph *graph = clt_end_capture(s, 1, &y);
 *
 *     clt_write(s, x, next, bytes);
 *     clt_replay(s, graph);
 *
 * A graph's inputs are the tensors from before the capture that the calls use. Change them with clt_write or
 * any other write. All else is fixed: shapes, C numbers, weak scalars, and data that the calls copy from the
 * host. So give a scalar that will change as a tensor of rank 0, and likewise a slice's start, with
 * CLT_WINDOW, and a random draw, with clt_random_uniform_at and its kin. */
#ifndef CLTENSOR_GRAPH_H
#define CLTENSOR_GRAPH_H

#include <cltensor/types.h>

typedef struct clt_graph clt_graph;

/* Captures the calls on `s`, and on the scopes that share its error, until clt_end_capture. They take effect
 * as usual, except that an index out of range may fail the tensor that it writes to. A call that hands
 * elements to the host or depends on them, such as clt_read or clt_nonzero, is a value error meanwhile, and
 * so is a replay. Other streams must not use the capture's results or write its inputs. */
CLT_API clt_status clt_begin_capture(clt_scope *s);

/* Computes the `count` outputs and ends the capture, even if the scope has an error. Work that neither an
 * output nor a written input depends on is left out. Returns a graph for clt_graph_release, or NULL. The
 * graph holds the elements of its inputs and outputs, and device memory for its intermediate results. The
 * handles stay their scope's, so keep those that you will use. */
CLT_API clt_graph *clt_end_capture(clt_scope *s, int count, clt_tensor *const *outputs);

/* Starts the captured work again on the inputs as they are now, on any stream of the same context, and does
 * not wait. It writes the outputs, and the inputs that the captured calls wrote. As after clt_assign,
 * operations called earlier still see the old elements; only while one of those is pending does a replay
 * allocate or copy. An index out of range fails all that the replay writes, unless it has a
 * clt_optimizer_step. One thread at a time replays a graph. */
CLT_API clt_status clt_replay(clt_scope *s, clt_graph *graph);

/* Replays that have started go on. NULL is ignored. */
CLT_API void clt_graph_release(clt_graph *graph);

#endif
