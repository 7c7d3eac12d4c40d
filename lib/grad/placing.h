/* The transpose of taking a view: putting elements where the view shows them, among zeros. */
#ifndef CLT_GRAD_PLACING_H
#define CLT_GRAD_PLACING_H

#include "scope/record.h"

/* Elements, and a view of their shape that says where in a storage each belongs. */
struct piece {
    clt_tensor *elements;
    struct view view;
};

/* Sums the elements along the axes where the view stands still, and drops those. The other axes then run
 * forwards, in the order of memory. False after a failure. */
bool clt__put_in_order(clt_scope *s, struct piece *piece);

/* Whether a view that is in order is a box within some shape of a storage of `size` elements. */
bool clt__is_box(const struct view *view, int64_t size);

/* For such a box: pending padding, whose elements in row-major order stand for the storage. */
clt_tensor *clt__pad_box(clt_scope *s, const struct piece *piece, int64_t size);

#endif
