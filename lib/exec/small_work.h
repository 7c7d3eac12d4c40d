/* Small arrays on the host.
 *
 * On a CPU, a launch takes ten times as long as the arithmetic on a few hundred elements. So once a worker
 * has launched nothing but such kernels for a while, the host starts a *stint*: it waits for the queue, and
 * then computes each small, exact operation as it is recorded, and makes small writes itself. The next launch
 * ends the stint. All of this follows from the program's calls alone, so results repeat. */
#ifndef CLT_EXEC_SMALL_WORK_H
#define CLT_EXEC_SMALL_WORK_H

#include "exec/storage.h"
#include "graph/runs.h"

/* The most that an operand or a result of the host's may take. */
#define SMALL_WORK_BYTES 32768

/* A kernel makes any true bool 1, and takes a half type through f32. */
static inline bool is_copied_bytewise(clt_dtype dtype)
{
    return dtype != CLT_BOOL && !is_half(dtype);
}

/* exec/stint.c */

/* Every launch of a worker passes here. */
void clt__end_stint(struct worker *worker);

/* After a draft's launch. `streak` is the worker's from before it. */
void clt__extend_streak(struct worker *worker, const struct draft *draft, int streak);

/* Starts the stint that is due, if it may, and waits for that. False is a failure. */
bool clt__consider_stint(struct worker *worker);

static inline bool is_in_stint(const struct worker *worker)
{
    return worker->stint.is_on && !worker->recording && !worker->context->driver.may_be_held &&
           !worker->context->driver.lost;
}

/* exec/host_arrays.c. These keep the lock, and are false with no error where a kernel is needed. */

/* Makes the host copy of a stored value one that the host may read, or also write. */
bool clt__take_in_hand(struct worker *worker, struct buffer *buffer, bool will_write);

/* Stores a pending value on the host, and all that is pending behind it. The caller holds a reference. */
bool clt__compute_on_host(struct worker *worker, struct value *value);

/* The elements of an operand in row-major order, where they are or in the worker's scratch memory. They are
 * always a copy if the operand's buffer is `changing`. */
bool clt__elements_on_host(struct worker *worker, const struct operand *operand,
                           const struct buffer *changing, struct run_of_elements *elements);

/* exec/host_write.c: likewise, as clt__write with no offsets. */
bool clt__write_in_stint(struct worker *worker, struct storage *storage, const struct view *region,
                         const struct operand *piece);

#endif
