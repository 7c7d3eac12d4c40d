/* Recording gathers, and the checked offsets that they read at. */
#include "scope/irregular.h"
#include "scope/result.h"
#include "scope/retyped.h"
#include "scope/tape.h"

clt_tensor *clt__index_offsets(clt_scope *s, clt_tensor *indices, struct axis axis)
{
    if (has_failed(s))
        return NULL;
    if (indices->dtype == CLT_I64 && !clt__check_on_host(s, indices, axis.size))
        return NULL;
    /* A negative length says that the index is a u64, of which none counts from the end. */
    int64_t length = indices->dtype == CLT_U64 ? -axis.size : axis.size;
    clt_tensor *operands[] = {
        clt__convert(s, indices, CLT_I64),
        clt__constant(s, (struct scalar){.dtype = CLT_I64, .i64 = length}, CLT_NO_DIMS),
        clt__constant(s, (struct scalar){.dtype = CLT_I64, .i64 = axis.stride}, CLT_NO_DIMS)};
    if (!operands[0] || !operands[1] || !operands[2])
        return NULL;
    return clt__elementwise(s, OP_INDEX_OFFSET, CLT_I64, operands);
}

clt_tensor *clt__gather(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets)
{
    struct result result;
    struct operand operands[2];
    clt_dims shape = clt__view_shape(view);
    if (has_failed(s) || !clt__begin_result(s, &result, x->dtype, &shape) ||
        !clt__broadcast_view(s, offsets, view->rank, view->axes, &operands[1].view))
        return NULL;
    operands[0].view = *view;
    /* No offset leads into an empty storage, but the kernel that finds that out needs a buffer. */
    clt_tensor *source = capacity_of(x) ? clt__readable(s, x, STORED_READING)
                                        : clt__constant(s, scalar_of(x->dtype, 0), CLT_NO_DIMS);
    clt_tensor *y =
        source ? clt__record(s, &result, OP_GATHER, 2, (clt_tensor *[]){source, offsets}, operands) : NULL;
    return is_taped(s, 1, &x) ? clt__tape_gather(s, x, view, offsets, y) : y;
}
