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

/* Evaluates `x`, waits for the checks of the indices that it depends on, and fails if one was bad. */
bool clt__await_checks(clt_scope *s, clt_tensor *x);

/* Evaluates `source`, which has the type and shape of `target`, and assigns it. If both are all of their
 * storages, nothing is copied: so `source` is a temporary, and has other elements afterwards. */
bool clt__move(clt_scope *s, clt_tensor *target, clt_tensor *source);

#endif
