/* The steps that the primitives of scope/record.h share. */
#ifndef CLT_SCOPE_RESULT_H
#define CLT_SCOPE_RESULT_H

#include "scope/scope.h"

/* A result in the making. */
struct result {
    clt_dtype dtype;
    int64_t size;
    struct view view;
};

/* Checks the type and the shape, and makes the view row-major. */
bool clt__begin_result(clt_scope *s, struct result *result, clt_dtype dtype, const clt_dims *shape);

/* A tensor whose elements the caller writes to `*data`. For an empty one, `data` may be NULL. */
clt_tensor *clt__result_on_host(clt_scope *s, const struct result *result, void **data);

/* Records an operation whose recipe has nothing to fill in, and gives the operands their tensors' present
 * values. The result may be empty. */
clt_tensor *clt__record(clt_scope *s, const struct result *result, enum operation op, int count,
                        clt_tensor *const *tensors, struct operand *operands);

#endif
