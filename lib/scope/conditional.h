/* The primitive of conditional writes (exec/conditions.h), in the manner of scope/record.h. */
#ifndef CLT_SCOPE_CONDITIONAL_H
#define CLT_SCOPE_CONDITIONAL_H

#include "scope/record.h"

struct conditional_use {
    const struct routine *routine;
    const void *parameters;

    /* The first `read_count` are read, and the others are targets: writable, and with no element in common.
     * None is empty. The routine gets an extent for each, with its elements in row-major order. */
    int count, read_count;
    clt_tensor *const *tensors;
};

bool clt__write_if_sound(clt_scope *s, const struct conditional_use *use);

/* Fails unless `x`, which messages call `name`, can be such a target. */
bool clt__check_target(clt_scope *s, const clt_tensor *x, const char *name);

/* Whether two tensors may have an element in common. */
bool clt__may_alias(const clt_tensor *a, const clt_tensor *b);

#endif
