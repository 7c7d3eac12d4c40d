/* Single elements on the host: computing, reading and writing them without a kernel.
 *
 * Whether the host does such work depends on the program's calls alone, never on how far the device has come.
 * So the graph that the planner sees is the same on every run. */
#ifndef CLT_EXEC_ELEMENTS_H
#define CLT_EXEC_ELEMENTS_H

#include "exec/storage.h"

/* Up to this size, copying a whole buffer takes about as long as a launch or a wait does. */
#define SMALL_COPY_BYTES 65536

/* A replay must repeat all that a capture does, and without fusion each operation is to have its kernel. A
 * lost context fails all work alike, whatever its size. */
static inline bool may_work_on_host(const struct worker *worker)
{
    return !worker->recording && worker->context->target.fusion && !worker->context->driver.lost;
}

/* exec/elements.c. The operands' views have one element each. */

/* Finds the element without the device, if it can. Never fails, and keeps the lock. */
bool clt__element_at_hand(const struct worker *worker, const struct operand *operand, struct scalar *element);

/* The same for the result of an operation, whose type `result` has. */
bool clt__compute_at_hand(const struct worker *worker, enum operation op, int count,
                          const struct operand *operands, struct scalar *result);

/* As clt__value_new, but one element that the host can compute becomes a constant. */
static inline struct value *clt__record_value(struct worker *worker, enum operation op, clt_dtype dtype,
                                              int64_t size, int count, const struct operand *operands)
{
    struct graph *graph = &worker->context->graph;
    struct scalar element = {.dtype = dtype};
    if (size != 1 || !clt__compute_at_hand(worker, op, count, operands, &element))
        return clt__value_new(graph, op, dtype, size, count, operands, &worker->error);
    struct value *value = clt__value_new(graph, OP_CONSTANT, dtype, 1, 0, NULL, &worker->error);
    if (value)
        value->recipe->constant = element;
    return value;
}

/* The same as clt__element_at_hand, but may first read a few stored elements from the device. False with no
 * error if it takes a kernel. The caller holds a reference to the value. */
bool clt__fetch_element(struct worker *worker, const struct operand *operand, struct scalar *element);

/* If the value is pending and is one element that is at hand, stores it on the host. False is a failure. */
bool clt__store_at_hand(struct worker *worker, struct value *value);

/* exec/host_write.c */

/* Writes the one element of a region on the host, and keeps the lock. False with no error if that is better
 * left to a kernel. */
bool clt__write_on_host(struct worker *worker, struct storage *storage, const struct view *region,
                        struct scalar element);

#endif
