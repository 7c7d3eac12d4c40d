/* Storages: what views share, and what a write changes. A storage holds its current value. Only storages
 * that are never written, such as the library's own temporaries, may hold the same one. */
#ifndef CLT_EXEC_STORAGE_H
#define CLT_EXEC_STORAGE_H

#include <stdatomic.h>

#include "exec/context.h"

struct mask_key {
    bool known;
    bool permutes; /* what is remembered is the vector in another order, and not its true elements */
    uint64_t buffer, version;
    struct view view;
};

/* The true elements of the view of a storage that was last used as a mask: scope/positions.c. */
struct known_positions {
    struct mask_key key;
    struct value *value; /* with a reference */
};

/* That a tape follows a storage: scope/tape.h. The tape owns it. */
struct mark {
    struct clt_tape *tape;
    struct version *version;
    struct storage *storage; /* NULL once that has ended */
    struct mark *next;
};

struct storage {
    atomic_int references;
    struct mark *_Atomic marks; /* a call may look without the lock, to see that there are none */
    struct value *value;
    clt_dtype dtype;
    int64_t size;
    struct storage *lender; /* only during a write in another type: whose buffer this one writes */
    struct known_positions *positions;
    bool wrapped, read_only;
    bool exported; /* the caller has its cl_mem */
    bool adopted;  /* what it wraps is that cl_mem, not host memory */
    int maps;
    bool mapped_for_writing;
    uint64_t capture; /* the number of the recording that it was made in, or 0 */
    uint64_t birth;   /* the graph's count of marks when it was made */
};

static inline void forget_positions(struct graph *graph, struct storage *storage)
{
    if (!storage->positions)
        return;
    clt__value_release(graph, storage->positions->value);
    free(storage->positions);
    storage->positions = NULL;
}

/* The caller can touch its memory, so it keeps its buffer. */
static inline bool is_external_storage(const struct storage *storage)
{
    return storage->wrapped || storage->maps || storage->exported;
}

/* Wrapped memory is the caller's to write, even if it is not ours. */
static inline bool caller_may_write(const struct storage *storage)
{
    return !storage->read_only || storage->adopted;
}

/* Whether a write over the region can simply give the storage another value. */
static inline bool may_replace_value(const struct storage *storage, const struct view *region)
{
    return clt__view_size(region) == storage->size && clt__is_contiguous(region) &&
           !is_external_storage(storage);
}

/* exec/storage.c */

/* The one way in which a storage's value changes. Takes over the caller's reference to the new one, which is
 * NULL at the storage's end. */
void clt__set_value(struct graph *graph, struct storage *storage, struct value *value);

/* Notes where and by which call a new value was recorded, and the shape that it has there. */
void clt__label_value(const struct worker *worker, struct value *value, const struct view *view);

/* Evaluates the storage, and returns its buffer; NULL on failure. */
struct buffer *clt__stored_buffer(struct worker *worker, struct storage *storage);

/* The same, and gives the readers of its value a copy, so that the buffer can be written in place. */
struct buffer *clt__own_buffer(struct worker *worker, struct storage *storage);

/* Gives a storage a value on the buffer that its lender has now, once that can be written in place. */
bool clt__borrow_buffer(struct worker *worker, struct storage *borrower);

/* Gives the storage's buffer to `twin`, a stored copy of its value that nothing else refers to, and makes
 * that the storage's value. The old value's readers go on with the copy's buffer. */
void clt__swap_with_twin(struct worker *worker, struct storage *storage, struct value *twin);

/* exec/write.c */

/* Writes `piece` over a region, moved by `offsets` unless that is NULL. All three views have one shape, which
 * is not empty. After a failure the storage is as it was. */
bool clt__write(struct worker *worker, struct storage *storage, const struct view *region,
                const struct operand *piece, const struct operand *offsets);

/* exec/read.c */

/* False, with an error, during a capture: a replay could not hand elements to the host. */
bool clt__may_read(struct worker *worker);

/* Copies the elements of a view, which is not empty, to `out` in row-major order. */
bool clt__read(struct worker *worker, struct storage *storage, const struct view *view, void *out);

/* In the background a read keeps no host copy, and leaves the check of indices to its caller. */
enum manner {
    READ_AT_ONCE,
    READ_IN_BACKGROUND
};

/* The same for an operand that holds a reference to its value. The first launches all that the read needs.
 * Each may make the operand a copy of itself. */
bool clt__prepare_read(struct worker *worker, struct operand *source, enum manner manner);
bool clt__read_operand(struct worker *worker, struct operand *source, void *out, enum manner manner);

/* exec/handover.c */

/* Leaves the readers of the storage's value a copy of its host copy, which is current. */
bool clt__free_readers_on_host(struct worker *worker, struct storage *storage);

/* Makes the host copy current and the device idle on it. If the caller `will_write` there, also frees the
 * value's readers of that memory, and drops the device copy. */
struct buffer *clt__hand_to_host(struct worker *worker, struct storage *storage, bool will_write);

/* The same for the device copy and the caller's commands on the worker's queue, without a wait. */
struct buffer *clt__hand_to_device(struct worker *worker, struct storage *storage, bool will_write);

#endif
