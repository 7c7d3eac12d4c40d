/* What the code of a public operation sees: tensors, the frame of a call, and failing.
 *
 *     clt_tensor *clt_mean(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
 *     {
 *         return OPERATION(s, mean(s, x, axes, keepdims), x);
 *     }
 *
 * The frame checks the scope and the listed operands before the expression runs, puts the outermost call's
 * name in messages, and releases the temporaries of a composition. Frames nest, so operations compose by
 * calling public functions, which pass a failure along. */
#ifndef CLT_SCOPE_CALL_H
#define CLT_SCOPE_CALL_H

#include <cltensor.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/properties.h"
#include "base/scalar.h"
#include "base/settings.h"
#include "base/view.h"

/* Nothing but `references` ever changes. */
struct clt_tensor {
    atomic_int references;
    struct context *context;
    struct storage *storage;
    clt_dtype dtype;
    bool weak;
    struct scalar exact; /* of a weak scalar: its value as a bool, i64, u64, f64 or c128 */
    int64_t size, offset;
    int rank;
    struct axis axes[];
};

/* Opens a frame and returns true, unless the scope has an error or an operand is NULL or foreign. */
bool clt__enter(clt_scope *s, const char *name, int count, clt_tensor *const *operands);

/* Each closes the frame. The results outlive it; after a failure they become NULL. */
clt_tensor *clt__leave(clt_scope *s, clt_tensor *result);
clt_status clt__leave_many(clt_scope *s, int count, clt_tensor **results);

#define ENTER(s, ...) \
    clt__enter(s, __func__, COUNT_OF(((clt_tensor *[]){__VA_ARGS__})), (clt_tensor *[]){__VA_ARGS__})

#define ENTER_BARE(s) clt__enter(s, __func__, 0, NULL)

/* The body of a public function that gives a tensor, or a status: with tensor operands, and with none. */
#define OPERATION(s, result, ...) (ENTER(s, __VA_ARGS__) ? clt__leave(s, result) : NULL)
#define CREATION(s, result) (ENTER_BARE(s) ? clt__leave(s, result) : NULL)
#define COMMAND(s, action, ...) COMMAND_IF(s, ENTER(s, __VA_ARGS__), action)
#define BARE_COMMAND(s, action) COMMAND_IF(s, ENTER_BARE(s), action)
#define COMMAND_IF(s, entered, action) \
    ((entered) ? ((void)(action), clt__leave_many(s, 0, NULL)) : clt_error(s))

/* Inside a frame: checks further operands as the frame did, such as an optional one that is present. */
bool clt__check_operands(clt_scope *s, int count, clt_tensor *const *operands);

/* Records the scope's error, after the name of the call. Returns NULL. */
void *clt__fail(clt_scope *s, clt_status status, const char *format, ...) PRINTF_LIKE(3);

/* The same for an allocation that failed. */
void *clt__fail_to_allocate(clt_scope *s);

/* Fails during a capture, for a call that reads elements through another scope. */
bool clt__check_may_read(clt_scope *s);

bool clt__is_capturing(const clt_scope *s);
const struct target *clt__target(const clt_scope *s);
const struct settings *clt__settings(const clt_scope *s);

/* The type of floats that nothing else gives one. */
clt_dtype clt__default_float(const clt_scope *s);

/* The type in which a function of floats takes operands of `dtype`. */
static inline clt_dtype inexact_type(const clt_scope *s, clt_dtype dtype)
{
    return has_kind(dtype, KIND_INEXACT) ? dtype : clt__default_float(s);
}

/* The shape of `x`, for a "%s" in a message. */
#define SHAPE_TEXT(x) (clt__shape_text(clt_shape_of(x)).text)

#endif
