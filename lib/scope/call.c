/* The frame of a public call. */
#include "scope/tape.h"

void *clt__fail(clt_scope *s, clt_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clt__verror(&worker_of(s)->error, status, format, arguments);
    va_end(arguments);
    return NULL;
}

void *clt__fail_to_allocate(clt_scope *s)
{
    clt__out_of_host_memory(&worker_of(s)->error);
    return NULL;
}

bool clt__check_may_read(clt_scope *s)
{
    return clt__may_read(worker_of(s));
}

bool clt__check_operands(clt_scope *s, int count, clt_tensor *const *operands)
{
    if (count < 0 || (count && !operands))
        return clt__fail(s, CLT_VALUE_ERROR, "the list of %d tensors is %s", count,
                         operands ? "impossible" : "NULL");
    for (int i = 0; i < count; i++) {
        if (!operands[i])
            return clt__fail(s, CLT_VALUE_ERROR, "tensor %d is NULL", i + 1);
        if (!operands[i]->context)
            return clt__fail(s, CLT_VALUE_ERROR, "tensor %d " CLEARED_MESSAGE, i + 1);
        if (operands[i]->context != context_of(s))
            return clt__fail(s, CLT_VALUE_ERROR,
                             "tensor %d belongs to another context; clt_to_device copies it over", i + 1);
    }
    if (count && atomic_load_explicit(&context_of(s)->scouts, memory_order_relaxed))
        clt__note_operands(s, count, operands);
    return !has_failed(s) && (!worker_of(s)->recording || clt__capture_operands(s, count, operands));
}

bool clt__enter(clt_scope *s, const char *name, int count, clt_tensor *const *operands)
{
    if (!s || has_failed(s))
        return false;
    struct family *family = s->family;
    if (family->frames++ == 0) {
        family->worker.error.call = name;
        family->frame_start = s->count;
    }
    if (clt__forked)
        clt__fail(s, CLT_DEVICE_ERROR, FORK_MESSAGE);
    if (clt__check_operands(s, count, operands))
        return true;
    clt__leave_many(s, 0, NULL);
    return false;
}

static void forget_if_failed(const clt_scope *s, int count, clt_tensor **results)
{
    for (int i = 0; i < count && has_failed(s); i++)
        results[i] = NULL;
}

clt_status clt__leave_many(clt_scope *s, int count, clt_tensor **results)
{
    struct family *family = s->family;
    forget_if_failed(s, count, results);
    if (--family->frames)
        return family->worker.error.status;

    bool tidy = count == 1 && s->count == family->frame_start + 1 && s->tensors[s->count - 1] == results[0];
    if (!tidy) {
        for (int i = 0; i < count; i++)
            clt_retain(results[i]);
        clt__release_from(s, family->frame_start);
        for (int i = 0; i < count; i++)
            results[i] = results[i] ? clt__hold(s, results[i]) : NULL;
        /* Results that are the call's own operands may need more room than the frame had. */
        forget_if_failed(s, count, results);
    }
    family->worker.error.call = NULL;
    return family->worker.error.status;
}

clt_tensor *clt__leave(clt_scope *s, clt_tensor *result)
{
    clt__leave_many(s, 1, &result);
    return result;
}

bool clt__is_capturing(const clt_scope *s)
{
    return worker_of(s)->recording;
}

const struct target *clt__target(const clt_scope *s)
{
    return &context_of(s)->target;
}

const struct settings *clt__settings(const clt_scope *s)
{
    return &context_of(s)->settings;
}

clt_dtype clt__default_float(const clt_scope *s)
{
    return context_of(s) && context_of(s)->settings.default_f64 ? CLT_F64 : CLT_F32;
}
