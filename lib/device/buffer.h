/* Stored bytes: a host copy, a device copy, and which of them is current. */
#ifndef CLT_DEVICE_BUFFER_H
#define CLT_DEVICE_BUFFER_H

#include "base/fault.h"
#include "device/pool.h"
#include "device/retire.h"

struct buffer {
    int references;
    unsigned residency; /* 0 until first written */
    size_t bytes;
    void *host; /* may be the block's own memory */
    struct block *block;
    uint64_t serial;  /* which no other buffer of the driver has had */
    uint64_t version; /* counts writes */
    uint64_t command; /* the last that it was prepared for, which it cannot be evicted for */

    /* exec/elements.h. Unlike `residency`, these follow from the program's calls alone. */
    uint64_t hosts_turn; /* while this equals `command`, writes of single elements stay on the host */
    int64_t peeks;       /* how often single elements have been fetched from the device copy */
    bool at_hand;        /* the host copy is current, and not merely because of an eviction */
    bool patched;        /* the host has written to the memory of the device copy, unknown to the driver */

    struct retired *lender;    /* set if `host` is the caller's memory */
    int maps;                  /* how often the caller has been given `host` */
    uintptr_t callers_address; /* of the caller's memory that the device copy may live in, or 0 */

    /* device/foreign.c */
    struct retired *owner; /* set if the block's cl_mem is the caller's */
    bool exported;         /* the caller has the block's cl_mem */
    struct queue *lent_to; /* where the caller's commands on it may be, which `usage` does not tell */
    bool lent_for_writing;

    uint64_t doubts; /* the checks that it depends on and whose outcome is not known: exec/faults.h */
    struct fault fault;
    bool checked; /* it depends on a check, of any outcome, since it last became the input of a capture */

    /* In the driver's lists. A `prev` is NULL while the buffer is not in that list. */
    struct buffer *prev, *next;
    struct buffer *doubted_prev, *doubted_next;
};

/* The caller can touch one of its copies, so that never moves and every write ends up in it. */
static inline bool is_external(const struct buffer *buffer)
{
    return buffer->lender || buffer->maps || buffer->exported;
}

/* Whether the host may use its copy without a look at the device. The caller's own commands could write an
 * exported buffer unseen. */
static inline bool is_at_hand(const struct buffer *buffer)
{
    return buffer->at_hand && !buffer->exported && !buffer->doubts && !buffer->fault.found;
}

/* No kernel has used the buffer since the host got the right to write it. */
static inline bool is_hosts_turn(const struct buffer *buffer)
{
    return is_at_hand(buffer) && buffer->hosts_turn == buffer->command;
}

/* What the device copy's address is a multiple of, as far as kernels care. 128 bytes, a long16, is the least
 * that a device may align its own buffers to. */
static inline int64_t buffer_alignment(const struct buffer *buffer)
{
    uintptr_t address = (buffer ? buffer->callers_address : 0) | 128;
    return (int64_t)(address & -address);
}

/* With no copy yet. */
struct buffer *clt__buffer_new(struct driver *driver, size_t bytes, struct error *error);

/* With a host copy that the caller fills in. */
struct buffer *clt__buffer_on_host(struct driver *driver, size_t bytes, struct error *error);

/* Over the caller's memory. Fill in `lender`'s callback once nothing more can fail. */
struct buffer *clt__buffer_borrow(struct driver *driver, void *host, size_t bytes, struct error *error);

void clt__buffer_release(struct driver *driver, struct buffer *buffer);

bool clt__fits_one_buffer(const struct driver *driver, size_t bytes, struct error *error);

/* Gives the buffer a device copy, current if it has contents. Under memory pressure, moves buffers that were
 * not prepared since `driver->command` last changed to the host. */
bool clt__buffer_to_device(struct queue *queue, struct buffer *buffer, struct error *error);

/* Makes the host copy current, with `lock` released while waiting unless it is NULL. */
bool clt__buffer_to_host(struct queue *queue, struct buffer *buffer, pthread_mutex_t *lock,
                         struct error *error);

/* Notes that the program has asked for the host copy, which is current. If it is the only copy, writing
 * there costs no transfer. */
void clt__buffer_in_hand(const struct driver *driver, struct buffer *buffer);

/* Moves the contents to the host, and gives up the block. */
bool clt__buffer_evict(struct queue *queue, struct buffer *buffer);

/* Before a use of the device copy, which `writes` or not: notes the caller's commands that conflict with it.
 */
bool clt__take_back(struct buffer *buffer, bool writes, struct error *error);

/* Adds to the buffer's doubts. They may be dropped directly. */
void clt__doubt(struct driver *driver, struct buffer *buffer, uint64_t doubts);

/* Gives a buffer the doubts of another, and its fault unless it has one. */
void clt__inherit_faults(struct driver *driver, struct buffer *buffer, const struct buffer *source);

/* Takes a buffer that may have doubts off the driver's list of those, and returns it. NULL if there is none.
 */
struct buffer *clt__next_doubted(struct driver *driver);

/* Each makes one copy the only current one. The device must be idle on it before the host writes. */
void clt__buffer_written_on_device(struct driver *driver, struct buffer *buffer);
void clt__buffer_written_on_host(struct driver *driver, struct buffer *buffer);

/* The same for a few elements. A device copy that is the same memory stays current. */
void clt__buffer_patched_on_host(struct driver *driver, struct buffer *buffer);

#endif
