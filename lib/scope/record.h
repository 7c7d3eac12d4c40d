/* The primitives that every operation is made of. Call them inside a frame (scope/call.h).
 *
 * Each returns a new tensor that the scope holds, row-major unless it is a view. Each passes an earlier
 * failure along, so operands may be NULL then. Each checks that the result's type exists on the device and
 * that its shape is valid and its bytes countable; empty results need no care from the caller. */
#ifndef CLT_SCOPE_RECORD_H
#define CLT_SCOPE_RECORD_H

#include "base/fault.h"
#include "graph/function.h"
#include "graph/routine.h"
#include "scope/call.h"

/* Any offset below NOWHERE / 2 reaches no element: a gather gives 0 and a scatter skips it. The sum of one
 * offset per axis cannot overflow. */
#define NOWHERE (-((int64_t)1 << 57))

void clt__view_of(const clt_tensor *x, struct view *view);

/* The number of elements, or -1 after failing the scope. */
int64_t clt__checked_size(clt_scope *s, clt_dtype dtype, clt_dims shape);

/* The same where copying the shape's 32 sizes would show: in every operation and view. */
int64_t clt__checked_size_at(clt_scope *s, clt_dtype dtype, const clt_dims *shape);

/* Another view of the storage of `x`. Fails if it leaves the storage. */
clt_tensor *clt__view(clt_scope *s, clt_tensor *x, const struct view *view);

/* The same in another type, whose elements the view counts. The caller keeps it within the storage. */
clt_tensor *clt__retype(clt_scope *s, clt_tensor *x, clt_dtype dtype, const struct view *view);

/* A view of `x` in a shape that it broadcasts to, or `x` itself if it has that shape. */
clt_tensor *clt__broadcast(clt_scope *s, clt_tensor *x, clt_dims shape);

clt_tensor *clt__constant(clt_scope *s, struct scalar value, clt_dims shape);

/* A weak scalar, from a bool, i64, u64, f64 or c128. A float has the default precision. */
clt_tensor *clt__weak(clt_scope *s, struct scalar exact);

/* 0, 1, 2, ... in row-major order, as i64. */
clt_tensor *clt__iota(clt_scope *s, clt_dims shape);

/* A tensor on the host, whose elements the caller writes to `*data` before any other use of it. */
clt_tensor *clt__host_tensor(clt_scope *s, clt_dtype dtype, clt_dims shape, void **data);

/* Makes a read of whatever depends on such a tensor fail, as if a kernel had reported that matrix of a batch.
 */
void clt__mark_failed_matrix(clt_scope *s, clt_tensor *x, enum fault_kind kind, int64_t matrix,
                             int64_t count);

/* An elementwise operation or OP_CAST, with a result of type `dtype`. Broadcasts the operands, and neither
 * checks nor converts their types. */
clt_tensor *clt__elementwise(clt_scope *s, enum operation op, clt_dtype dtype, clt_tensor *const *operands);

/* A caller's function, with `generic` for T, once it is known to compile. It lasts as long as the context. */
const struct function *clt__function(clt_scope *s, const clt_function *definition, clt_dtype generic);

/* As clt__elementwise, for such a function. */
clt_tensor *clt__custom(clt_scope *s, const struct function *function, clt_tensor *const *operands);

/* `x` in a type: itself if it has that type and is not weak. A weak scalar is converted from its exact
 * value, and fails if it is an integer that an integer type cannot hold. */
clt_tensor *clt__convert(clt_scope *s, clt_tensor *x, clt_dtype dtype);

/* The same, but always a new tensor. */
clt_tensor *clt__cast(clt_scope *s, clt_tensor *x, clt_dtype dtype);
clt_tensor *clt__copy(clt_scope *s, clt_tensor *x);

/* Reduces the axes whose bits are set, in the type of `x`, which for a sum or product is not a half type.
 * Arg reductions give the i64 row-major index among those axes. An empty reduction gives the identity. */
clt_tensor *clt__reduce(clt_scope *s, enum operation op, clt_tensor *x, uint32_t axes, bool keepdims);

/* Integer `indices` into an axis, as i64 offsets: counted from the end if negative, times the stride. An
 * index out of range gives NOWHERE, and fails whatever is computed from it with a message that names it. */
clt_tensor *clt__index_offsets(clt_scope *s, clt_tensor *indices, struct axis axis);

/* A tensor in the shape of `view`. Each element comes from the storage of `x`, from where `view` points
 * plus its entry of the i64 `offsets`, which broadcast to that shape. The caller keeps the sums in range. */
clt_tensor *clt__gather(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets);

/* `value` in the type of a tensor that it will be written to. Refuses what clt_assign refuses. */
clt_tensor *clt__assignable(clt_scope *s, clt_tensor *value, clt_dtype dtype);

/* As in NumPy, such a value may exceed its target's `rank` by leading axes of size 1. Drops those. */
clt_tensor *clt__without_extra_axes(clt_scope *s, clt_tensor *value, int rank);

/* Writes `value`, which has the type of `x` and broadcasts to `view`, where clt__gather would read;
 * `offsets` may be NULL. An element may be named twice only with one value. A bad index leaves `x` as it
 * was. */
bool clt__scatter(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                  clt_tensor *value);

/* A new tensor of `count` pieces side by side along an axis. They have its type and rank, and its sizes on
 * the other axes; none is empty unless all are. May overwrite the list. */
clt_tensor *clt__join(clt_scope *s, clt_dtype dtype, clt_dims shape, int axis, int count,
                      clt_tensor **pieces);

/* `length` indices of an axis of a result: those of the source from `first` on, `step` apart; or a fill. */
struct stretch {
    int64_t length, first, step;
    bool fills;
};

struct stretches {
    int count;
    struct stretch at[3];
};

/* Each choice of one stretch on every axis that does not fill is a branch in the kernel. Keep within this
 * many. */
#define MOST_BRANCHES 9

/* A new tensor in which each axis of `x` is replaced by its stretches. `fill` has rank 0 and the type of `x`,
 * and may be NULL if no stretch fills. */
clt_tensor *clt__rearrange(clt_scope *s, clt_tensor *x, const struct stretches *stretches, clt_tensor *fill);

static inline struct stretches whole_axis(int64_t size)
{
    return (struct stretches){1, {{size, 0, 1, false}}};
}

/* The result of a routine on at most MAX_ROUTINE_INPUTS inputs, none of them empty. Copies the parameters. */
clt_tensor *clt__routine(clt_scope *s, const struct routine *routine, clt_dtype dtype, clt_dims shape,
                         int count, clt_tensor *const *inputs, const void *parameters,
                         size_t parameter_bytes);

struct output {
    clt_dtype dtype;
    clt_dims shape;
};

struct routine_use {
    const struct routine *routine;
    int input_count;
    clt_tensor *const *inputs;
    int output_count; /* at most MAX_ROUTINE_OUTPUTS. They are all empty, or none is */
    const struct output *outputs;
    const void *parameters;
    size_t parameter_bytes;
};

/* The same for a routine with several outputs, which takes no epilogue. It runs once, when any is wanted. */
bool clt__routine_results(clt_scope *s, const struct routine_use *use, clt_tensor **tensors);

#endif
