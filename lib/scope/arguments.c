/* The arguments of callers' kernels: making them, and holding them against the parameters. */
#include "scope/arguments.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "codegen/definition.h"
#include "scope/record.h"
#include "scope/scope.h"

clt_argument clt_arg_in(clt_tensor *x)
{
    return (clt_argument){ARGUMENT_IN, {.tensor = x}, 0};
}

clt_argument clt_arg_out(clt_tensor *x)
{
    return (clt_argument){ARGUMENT_OUT, {.tensor = x}, 0};
}

clt_argument clt_arg_inout(clt_tensor *x)
{
    return (clt_argument){ARGUMENT_INOUT, {.tensor = x}, 0};
}

clt_argument clt_arg_int(int64_t value)
{
    return (clt_argument){ARGUMENT_INT, {.integer = value}, 0};
}

clt_argument clt_arg_uint(uint64_t value)
{
    return (clt_argument){ARGUMENT_UINT, {.natural = value}, 0};
}

clt_argument clt_arg_float(double value)
{
    return (clt_argument){ARGUMENT_FLOAT, {.real = value}, 0};
}

clt_argument clt_arg_bytes(const void *data, size_t bytes)
{
    return (clt_argument){ARGUMENT_BYTES, {.data = data}, bytes};
}

clt_argument clt_arg_local(size_t bytes)
{
    return (clt_argument){ARGUMENT_LOCAL, {.data = NULL}, bytes};
}

/* The parameter's type, or the one that it points to. */
static struct number_type type_of(const struct parameter *parameter)
{
    return clt__number_type(parameter->type, strcspn(parameter->type, " *"));
}

/* 0 for a type that is not built in. Three lanes take the room of four. */
static int64_t bytes_of(struct number_type type)
{
    return type.lanes ? power_of_two_up(type.lanes) * clt__dtypes[type.lane].size : 0;
}

int64_t clt__pointer_alignment(const struct parameter *parameter)
{
    /* Kernels often read a float pointer as float4. */
    return larger(bytes_of(type_of(parameter)), 16);
}

/* One argument under examination. */
struct check {
    clt_scope *s;
    const struct entry *entry;
    int index;
    const struct parameter *parameter;
    const clt_argument *argument;
};

PRINTF_LIKE(3) static bool refuse(const struct check *check, clt_status status, const char *format, ...)
{
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return clt__fail(check->s, status, "argument %d of %s (%s %s) %s", check->index + 1, check->entry->name,
                     check->parameter->type, check->parameter->name, cause);
}

static bool points_to(struct number_type type, clt_dtype dtype)
{
    return !type.lanes || type.lane == dtype ||
           (type.lane != CLT_F16 &&
            strcmp(clt__dtypes[type.lane].stored_as, clt__dtypes[dtype].stored_as) == 0);
}

static bool check_tensor(const struct check *check)
{
    const clt_tensor *x = check->argument->as.tensor;
    if (!is_tensor_argument(check->argument))
        return refuse(check, CLT_TYPE_ERROR, "must be a tensor");
    if (!x)
        return refuse(check, CLT_VALUE_ERROR, "is NULL");
    if (!x->context)
        return refuse(check, CLT_VALUE_ERROR, CLEARED_MESSAGE);
    if (x->context != context_of(check->s))
        return refuse(check, CLT_VALUE_ERROR, "belongs to another context; clt_to_device copies it over");
    if (!points_to(type_of(check->parameter), x->dtype))
        return refuse(check, CLT_TYPE_ERROR, "cannot point to %s", clt_dtype_name(x->dtype));
    uint64_t bytes = (uint64_t)x->size * clt_dtype_size(x->dtype), most = check->entry->limits.constant_bytes;
    if (check->parameter->space == SPACE_CONSTANT && bytes > most)
        return refuse(check, CLT_UNSUPPORTED_ERROR,
                      "has %" PRIu64 " bytes, and the device's constant memory %" PRIu64, bytes, most);
    if (check->argument->kind == ARGUMENT_IN)
        return true;

    if (check->parameter->read_only)
        return refuse(check, CLT_VALUE_ERROR, "is said to be written, but its pointer is const");
    if (x->storage->read_only)
        return refuse(check, CLT_VALUE_ERROR, "is written, but the tensor is read-only");
    struct view view;
    clt__view_of(x, &view);
    return !x->size || !clt__may_repeat(&view) ||
           refuse(check, CLT_VALUE_ERROR, "is written, but is a broadcast or overlapping view");
}

static struct scalar number_of(const clt_argument *argument)
{
    clt_dtype dtype = argument->kind == ARGUMENT_INT    ? CLT_I64
                      : argument->kind == ARGUMENT_UINT ? CLT_U64
                                                        : CLT_F64;
    return clt__scalar_load(dtype, &argument->as);
}

static bool check_number(const struct check *check)
{
    struct number_type type = type_of(check->parameter);
    if (type.lanes != 1)
        return refuse(check, CLT_TYPE_ERROR, "is not of one of OpenCL's scalar types; pass its bytes");
    if (has_kind(type.lane, KIND_FLOAT))
        return true;
    struct scalar number = number_of(check->argument);
    if (number.dtype == CLT_F64)
        return refuse(check, CLT_TYPE_ERROR, "must be an integer, not the float %g", number.f64);
    clt_integer_info range = clt_iinfo(type.lane);
    if (number.dtype == CLT_I64 && number.i64 < 0)
        return number.i64 >= range.min || refuse(check, CLT_VALUE_ERROR, "cannot hold %" PRId64, number.i64);
    return number.u64 <= range.max || refuse(check, CLT_VALUE_ERROR, "cannot hold %" PRIu64, number.u64);
}

static bool check_bytes(const struct check *check)
{
    const struct parameter *parameter = check->parameter;
    size_t bytes = check->argument->bytes,
           needed = parameter->bytes ? parameter->bytes : (size_t)bytes_of(type_of(parameter));
    size_t most = (size_t)clt__target(check->s)->device.argument_bytes;
    if (!check->argument->as.data)
        return refuse(check, CLT_VALUE_ERROR, "is NULL");
    if (needed && bytes != needed)
        return refuse(check, CLT_VALUE_ERROR, "takes %zu bytes, not %zu", needed, bytes);
    return (bytes && bytes <= most) ||
           refuse(check, CLT_VALUE_ERROR, "has %zu bytes, and the device passes from 1 to %zu", bytes, most);
}

static bool check_argument(const struct check *check)
{
    int kind = check->argument->kind;
    switch (check->parameter->space) {
    case SPACE_OPAQUE:
        return refuse(check, CLT_UNSUPPORTED_ERROR, "is an image or a sampler, which a launch cannot pass");
    case SPACE_LOCAL:
        if (kind != ARGUMENT_LOCAL)
            return refuse(check, CLT_TYPE_ERROR, "must be local memory");
        return check->argument->bytes || refuse(check, CLT_VALUE_ERROR, "has no bytes");
    case SPACE_VALUE:
        if (kind < ARGUMENT_INT || kind > ARGUMENT_BYTES)
            return refuse(check, CLT_TYPE_ERROR, "is no pointer, so it must be a number or bytes");
        return kind == ARGUMENT_BYTES ? check_bytes(check) : check_number(check);
    default:
        return check_tensor(check);
    }
}

static bool check_local_memory(clt_scope *s, const struct entry *entry, int count,
                               const clt_argument *arguments)
{
    uint64_t own = entry->limits.local_bytes, passed = 0;
    for (int i = 0; i < count; i++)
        if (arguments[i].kind == ARGUMENT_LOCAL &&
            __builtin_add_overflow(passed, arguments[i].bytes, &passed))
            passed = UINT64_MAX;

    /* NVIDIA's driver gives arrays in the source more than it reports, and refuses at the build what it
     * cannot. */
    const struct properties *device = &context_of(s)->driver.device->properties;
    uint64_t most = (uint64_t)device->local_memory;
    return (device->nvidia && !passed) || (own <= most && passed <= most - own) ||
           clt__fail(s, CLT_UNSUPPORTED_ERROR,
                     "%s needs %" PRIu64 " bytes of local memory for its arguments and %" PRIu64
                     " of its own, and the device has %" PRIu64,
                     entry->name, passed, own, most);
}

bool clt__check_arguments(clt_scope *s, const struct entry *entry, int count, const clt_argument *arguments)
{
    size_t needed = entry->parameters.count;
    if (needed == 1 && strcmp(entry->parameters.at->name, STAND_IN_PARAMETER) == 0)
        needed = 0;
    if ((size_t)count != needed)
        return clt__fail(s, CLT_VALUE_ERROR, "%s takes %zu argument%s, not %d", entry->name, needed,
                         needed == 1 ? "" : "s", count);
    if (count && !arguments)
        return clt__fail(s, CLT_VALUE_ERROR, "the list of %d arguments is NULL", count);
    for (int i = 0; i < count; i++)
        if (!check_argument(&(struct check){s, entry, i, &entry->parameters.at[i], &arguments[i]}))
            return false;
    return check_local_memory(s, entry, count, arguments);
}

struct argument clt__plain_argument(const struct parameter *parameter, const clt_argument *argument,
                                    struct scalar *room)
{
    if (argument->kind == ARGUMENT_BYTES || argument->kind == ARGUMENT_LOCAL)
        return (struct argument){.data = argument->as.data, .size = argument->bytes};
    *room = clt__scalar_convert(number_of(argument), type_of(parameter).lane);
    return (struct argument){.data = room->bytes, .size = clt_dtype_size(room->dtype)};
}
