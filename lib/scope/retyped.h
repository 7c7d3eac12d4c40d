/* Retyped tensors: views whose type is not that of their storage. Their offset and strides count their own
 * elements, so they do not fit the storage's value. Code that reads or writes that value goes through here.
 */
#ifndef CLT_SCOPE_RETYPED_H
#define CLT_SCOPE_RETYPED_H

#include "scope/scope.h"

static inline bool is_retyped(const clt_tensor *x)
{
    return x->dtype != x->storage->dtype;
}

/* How many elements of the type of `x` its storage has room for. */
static inline int64_t capacity_of(const clt_tensor *x)
{
    int64_t size = x->storage->size;
    return is_retyped(x) ? size * clt__dtypes[x->storage->dtype].size / clt__dtypes[x->dtype].size : size;
}

enum reading {
    FUSED_READING, /* by a kernel that could compute the elements as well */
    STORED_READING /* by something that needs them in a buffer */
};

/* A tensor with the type, the view and the present elements of `x`, on a storage of that type. It is only to
 * be read, and only within this call. NULL if `x` is, or after a failure. Call it without the lock. */
clt_tensor *clt__readable(clt_scope *s, clt_tensor *x, enum reading reading);

/* clt__write for the storage of a retyped tensor, whose elements the region and the offsets count. */
bool clt__write_retyped(struct worker *worker, const clt_tensor *x, const struct view *region,
                        const struct operand *piece, const struct operand *offsets);

/* A caller's kernel gets copies of retyped tensors. The first gives a list with those, which the second
 * frees, after it has written them back. Without such a tensor the list is NULL. */
clt_argument *clt__copy_retyped(clt_scope *s, int count, const clt_argument *arguments);
void clt__write_back_retyped(clt_scope *s, int count, const clt_argument *arguments, clt_argument *copies);

#endif
