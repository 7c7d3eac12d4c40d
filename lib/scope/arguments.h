/* Holding the arguments and sizes of a launch against a caller's kernel. Each check fails the scope. */
#ifndef CLT_SCOPE_ARGUMENTS_H
#define CLT_SCOPE_ARGUMENTS_H

#include "cache/programs.h"
#include "device/command.h"
#include "scope/call.h"

/* Programs hold these numbers, so they never change. 0 is none, which a zeroed argument has. */
enum argument_kind {
    ARGUMENT_IN = 1,
    ARGUMENT_OUT,
    ARGUMENT_INOUT,
    ARGUMENT_INT,
    ARGUMENT_UINT,
    ARGUMENT_FLOAT,
    ARGUMENT_BYTES,
    ARGUMENT_LOCAL
};

static inline bool is_tensor_argument(const clt_argument *argument)
{
    return argument->kind >= ARGUMENT_IN && argument->kind <= ARGUMENT_INOUT;
}

bool clt__check_arguments(clt_scope *s, const struct entry *entry, int count, const clt_argument *arguments);

/* A checked argument other than a tensor, as the device takes it. A number goes to `room`. */
struct argument clt__plain_argument(const struct parameter *parameter, const clt_argument *argument,
                                    struct scalar *room);

/* The bytes that the address of a tensor for this parameter must be a multiple of. */
int64_t clt__pointer_alignment(const struct parameter *parameter);

/* scope/work_items.c: with no work-items, the range has no dimensions. */
bool clt__check_range(clt_scope *s, const struct entry *entry, const clt_dims *global, const clt_dims *local,
                      struct range *range);

#endif
