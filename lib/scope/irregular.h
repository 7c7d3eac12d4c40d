/* The primitives that gathers, scatters and masks need besides those of scope/record.h, in the same manner.
 */
#ifndef CLT_SCOPE_IRREGULAR_H
#define CLT_SCOPE_IRREGULAR_H

#include "scope/record.h"

/* The subscripts of a gather, which can be applied to any tensor of the shape that they were meant for. */
struct locator {
    /* Gives the arguments of clt__gather for that tensor: sets the view, and returns the offsets or NULL. */
    clt_tensor *(*locate)(clt_scope *s, clt_tensor *x, void *data, struct view *view);
    void *data;
};

/* As clt__gather, with the view and the offsets that `locator` gives for `x`. But if `x` is pending
 * elementwise work, it may compute just the elements that are gathered. So only a bad index may make an
 * offset NOWHERE. */
clt_tensor *clt__gather_work(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                             const struct locator *locator);

/* What `find` gives for the mask: a new vector that depends only on its elements in row-major order. While
 * those stay as they are, a second call costs no launch and no wait. */
clt_tensor *clt__positions_once(clt_scope *s, clt_tensor *mask,
                                clt_tensor *(*find)(clt_scope *, clt_tensor *));

/* x[order], for a vector that is all of its storage and integers that need no check. */
clt_tensor *clt__permute(clt_scope *s, clt_tensor *x, clt_tensor *order);

/* The same for an `x` that is always given one `order`. While its elements stay as they are, a second call
 * costs no launch. The result must never be written. */
clt_tensor *clt__permute_once(clt_scope *s, clt_tensor *x, clt_tensor *order);

/* Fails if i64 indices are few and on the host, and one is out of range for an axis of that length. */
bool clt__check_on_host(clt_scope *s, const clt_tensor *indices, int64_t length);

/* Whether the host has the integers and finds, by ticking them off, that each names another place on such an
 * axis. It does not try where the places far outnumber them. */
bool clt__are_distinct_on_host(clt_scope *s, const clt_tensor *indices, int64_t length);

/* An i64 copy of integers that are few and on the host, whose `*elements` the caller may change before any
 * other use of it. Otherwise, and during a capture, NULL without a failure. */
clt_tensor *clt__copy_on_host(clt_scope *s, const clt_tensor *indices, int64_t **elements);

/* A point in a call. Releasing the tensors made since, but for `kept`, tells the planner that none is wanted.
 */
size_t clt__mark_temporaries(const clt_scope *s);
clt_tensor *clt__release_temporaries(clt_scope *s, size_t mark, clt_tensor *kept);

/* Evaluates `x`, waits for the checks of the indices that it depends on, and fails if one was bad. */
bool clt__await_checks(clt_scope *s, clt_tensor *x);

/* Evaluates `source`, which has the type and shape of `target`, and assigns it. If both are all of their
 * storages, nothing is copied: so `source` is a temporary, and has other elements afterwards. */
bool clt__move(clt_scope *s, clt_tensor *target, clt_tensor *source);

/* A routine that changes `size` or fewer elements of its output, which holds the old ones, and may have an
 * offset. Only its last launch may write there, so that a failure changes nothing. */
struct update {
    const struct routine *routine;
    int64_t size;
    int input_count;
    clt_tensor *const *inputs;
    const void *parameters;
    size_t parameter_bytes;
};

/* Whether `x` can be written, and that many of its elements updated without a copy of far more. */
bool clt__suits_update(clt_scope *s, const clt_tensor *x, int64_t size);

/* Evaluates the inputs and runs the routine on such an `x`, a contiguous view, in place. */
bool clt__update(clt_scope *s, clt_tensor *x, const struct update *update);

#endif
