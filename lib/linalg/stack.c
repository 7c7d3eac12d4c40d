/* Checking stacks of matrices, and the small steps that the calls on those share. */
#include "linalg/stack.h"

#include <inttypes.h>

#include "ops/axes.h"
#include "ops/promote.h"
#include "scope/rule.h"

static clt_dtype type_for(clt_scope *s, int count, clt_tensor *const *operands)
{
    clt_dtype dtype = clt__common_type(s, count, operands);
    if (dtype != CLT_AUTO && is_half(dtype))
        clt__fail(s, CLT_TYPE_ERROR, "linear algebra does not take %s; convert it to float32",
                  clt__dtypes[dtype].name);
    return clt_error(s) ? CLT_AUTO : inexact_type(s, dtype);
}

static clt_dims batch_of(const clt_tensor *x)
{
    clt_dims batch = clt_shape_of(x);
    batch.count -= 2;
    return batch;
}

/* `x` broadcasts to the batch. */
static bool fill_stack(clt_scope *s, clt_tensor *x, clt_dtype dtype, clt_dims batch, struct stack *stack)
{
    *stack = (struct stack){.batch = batch,
                            .dtype = dtype,
                            .real = clt__dtypes[dtype].real,
                            .count = clt__checked_size(s, CLT_BOOL, batch),
                            .rows = clt_length_of(x, -2),
                            .columns = clt_length_of(x, -1)};
    if (stack->count > INT32_MAX || larger(stack->rows, stack->columns) > LONGEST_SIDE)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR,
                         "shape %s is past the limit of 2^31 - 1 matrices with sides of 2^28", SHAPE_TEXT(x));
    double bytes = (double)stack->count * (double)(stack->rows * stack->columns) * clt__dtypes[dtype].size;
    int64_t largest = clt__target(s)->device.largest_buffer;
    if (bytes > (double)largest)
        return clt__fail(s, CLT_MEMORY_ERROR,
                         "matrices of %.0f bytes do not fit the device's largest buffer, %" PRId64 " bytes",
                         bytes, largest);
    batch.at[batch.count++] = stack->rows;
    batch.at[batch.count++] = stack->columns;
    stack->matrices = clt_reshape(s, clt__broadcast(s, clt__convert(s, x, dtype), batch),
                                  CLT_DIMS(stack->count, stack->rows, stack->columns));
    return stack->matrices;
}

bool clt__as_stack(clt_scope *s, clt_tensor *x, struct stack *stack)
{
    clt_dtype dtype = clt__require_rank(s, x, 2) ? type_for(s, 1, &x) : CLT_AUTO;
    return dtype != CLT_AUTO && fill_stack(s, x, dtype, batch_of(x), stack);
}

bool clt__require_square(clt_scope *s, const clt_tensor *x)
{
    return clt__require_rank(s, x, 2) &&
           (clt_length_of(x, -1) == clt_length_of(x, -2) ||
            clt__fail(s, CLT_SHAPE_ERROR, "needs square matrices, not shape %s", SHAPE_TEXT(x)));
}

bool clt__as_squares(clt_scope *s, clt_tensor *x, struct stack *stack)
{
    return clt__require_square(s, x) && clt__as_stack(s, x, stack);
}

bool clt__as_system(clt_scope *s, clt_tensor *a, clt_tensor *b, struct stack *left, struct stack *right)
{
    if (!clt__require_rank(s, a, 2) || !clt__require_rank(s, b, 1))
        return false;
    if (clt_length_of(a, -2) != clt_length_of(b, b->rank == 1 ? 0 : -2))
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "matrices of shape %s and right sides of shape %s differ in height", SHAPE_TEXT(a),
                         SHAPE_TEXT(b));
    clt_dtype dtype = type_for(s, 2, (clt_tensor *[]){a, b});
    clt_tensor *columns = b->rank == 1 ? clt_expand_dims(s, b, CLT_DIMS(1)) : b;
    clt_dims batch = batch_of(a);
    return !clt_error(s) && clt__broadcast_dims(s, &batch, batch_of(columns), CLT_SHAPE_ERROR) &&
           fill_stack(s, a, dtype, batch, left) && fill_stack(s, columns, dtype, batch, right);
}

struct stack clt__stack_like(const struct stack *stack, clt_tensor *matrices)
{
    struct stack like = *stack;
    like.matrices = matrices;
    like.dtype = matrices ? matrices->dtype : stack->dtype;
    like.count = clt_length_of(matrices, 0);
    like.rows = clt_length_of(matrices, 1);
    like.columns = clt_length_of(matrices, 2);
    return like;
}

clt_tensor *clt__unstacked(clt_scope *s, const struct stack *stack, clt_tensor *x)
{
    if (!x)
        return NULL;
    clt_dims shape = stack->batch;
    for (int axis = 1; axis < x->rank; axis++)
        shape.at[shape.count++] = x->axes[axis].size;
    struct view view;
    clt__view_of(x, &view);
    return clt_reshape(s, view.offset == 0 && clt__is_contiguous(&view) ? x : clt_copy(s, x), shape);
}

clt_tensor *clt__solution(clt_scope *s, const struct stack *stack, clt_tensor *x, const clt_tensor *b)
{
    return clt__unstacked(s, stack, b->rank == 1 ? clt_select(s, x, -1, 0) : x);
}

clt_status clt__hand_out(clt_scope *s, bool entered, int count, clt_tensor **results,
                         clt_tensor **const *places)
{
    for (int i = 0; i < count; i++)
        results[i] = places[i] ? results[i] : NULL;
    clt_status status = entered ? clt__leave_many(s, count, results) : clt_error(s);
    for (int i = 0; i < count; i++)
        if (places[i])
            *places[i] = results[i];
    return status;
}

clt_tensor *clt__hermitian(clt_scope *s, clt_tensor *x)
{
    clt_tensor *rows = clt__positions(s, clt_length_of(x, -1), 1),
               *columns = clt__positions(s, clt_length_of(x, -1), 0);
    clt_tensor *whole = clt_where(s, clt_greater(s, rows, columns), x, adjoint_of(s, x));
    return whole && has_kind(whole->dtype, KIND_COMPLEX)
               ? clt_where(s, clt_equal(s, rows, columns), clt_real(s, x), whole)
               : whole;
}

clt_tensor *clt__identities(clt_scope *s, clt_dtype dtype, int64_t count, int64_t rows, int64_t columns)
{
    return clt_broadcast_to(s, clt_eye(s, dtype, rows, columns, 0), CLT_DIMS(count, rows, columns));
}

/* The gap to the next number is a power of two. The bounds keep it normal, and its reciprocal too. */
clt_tensor *clt__unit_of(clt_scope *s, clt_tensor *x, clt_dims axes)
{
    clt_tensor *largest = clt_max(s, clt_abs(s, clt__untaped(s, x)), axes, true);
    if (!largest)
        return NULL;
    clt_float_info info = clt_finfo(largest->dtype);
    largest = clt_clip(s, largest, clt_float(s, info.smallest_normal / info.eps), clt_float(s, info.max / 4));
    clt_tensor *gap = clt_subtract(s, clt_nextafter(s, largest, clt_float(s, info.max)), largest);
    return clt_multiply(s, gap, clt_float(s, 1 / info.eps));
}
