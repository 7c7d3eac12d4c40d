/* Storages: what views share, and what a write changes. A storage points to its current value, and no other
 * storage points to that value. */
#ifndef CLT_EXEC_STORAGE_H
#define CLT_EXEC_STORAGE_H

#include <stdatomic.h>

#include "exec/context.h"

struct storage {
    atomic_int references;
    struct value *value;
    int64_t size;
    bool wrapped, read_only;
    int maps;
    bool mapped_for_writing;
    int64_t saved_bytes; /* what is kept to undo the writes since it last had no readers */
};

/* exec/write.c */

/* Writes `piece` over a region, moved by `offsets` unless that is NULL. All three views have one shape, which
 * is not empty. */
bool clt__write(struct worker *worker, struct storage *storage, const struct view *region,
                const struct operand *piece, const struct operand *offsets);

/* Gives the storage's buffer to `twin`, a stored copy of its value that nothing else refers to, and makes
 * that the storage's value. The old value's readers go on with the copy's buffer. */
void clt__swap_with_twin(struct worker *worker, struct storage *storage, struct value *twin);

/* exec/read.c */

/* Evaluates the storage, and returns its buffer; NULL on failure. */
struct buffer *clt__stored_buffer(struct worker *worker, struct storage *storage);

/* Copies the elements of a view, which is not empty, to `out` in row-major order. */
bool clt__read(struct worker *worker, struct storage *storage, const struct view *view, void *out);

/* Makes the host copy current and the device idle on it. If the caller `will_write` there, also frees the
 * value's readers of that memory, and drops the device copy. */
struct buffer *clt__hand_to_host(struct worker *worker, struct storage *storage, bool will_write);

#endif
