/* The elements that an indexing call names, and writing them. */
#ifndef CLT_OPS_PLACES_H
#define CLT_OPS_PLACES_H

#include "scope/record.h"

/* In the terms of clt__gather. */
struct places {
    struct view view;
    clt_tensor *offsets; /* NULL: the view alone names them */
    bool distinct;       /* the offsets name no element twice */
};

enum write_mode {
    WRITE_REPLACE,
    WRITE_ADD
};

/* What a write tells about itself, and learns about one tensor of indices. */
struct intent {
    enum write_mode mode;
    bool distinct; /* is set if they are found to name no place twice */
};

/* clt__index_offsets for a caller's tensor, whose type this checks. A read has no `write`. A write may get
 * offsets that the host has checked. */
clt_tensor *clt__checked_offsets(clt_scope *s, clt_tensor *indices, struct axis axis, struct intent *write);

void clt__write_places(clt_scope *s, clt_tensor *x, const struct places *places, clt_tensor *value,
                       enum write_mode mode);

/* `value` in the type of `x` and the shape of `view`. As in NumPy, surplus leading axes may have size 1. */
clt_tensor *clt__fit_value(clt_scope *s, const clt_tensor *x, const struct view *view, clt_tensor *value);

#endif
