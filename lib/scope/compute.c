/* Computing tensors and reading them. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "exec/elements.h"
#include "exec/evaluate.h"
#include "exec/reader.h"
#include "scope/record.h"
#include "scope/retyped.h"

typedef bool evaluation(struct worker *worker, size_t count, struct value *const *values);

static void evaluate(clt_scope *s, evaluation *walk, int count, clt_tensor *const *tensors)
{
    struct worker *worker = worker_of(s);
    struct value *few[8];
    struct value **values = count <= COUNT_OF(few) ? few : malloc((size_t)count * sizeof(struct value *));
    if (!values) {
        clt__out_of_host_memory(&worker->error);
        return;
    }
    lock_context(worker->context);
    bool sound = true;
    for (int i = 0; sound && walk == clt__evaluate && i < count; i++)
        sound = clt__store_at_hand(worker, tensors[i]->storage->value);
    size_t pending = 0;
    for (int i = 0; sound && i < count; i++)
        if (tensors[i]->size && !tensors[i]->storage->value->buffer)
            values[pending++] = value_retain(tensors[i]->storage->value);
    walk(worker, pending, values);
    while (pending)
        clt__value_release(&worker->context->graph, values[--pending]);
    unlock_context(worker->context);
    clt__flush(worker->queue);
    if (values != few)
        free(values);
}

clt_status clt_eval(clt_scope *s, clt_tensor *x)
{
    return COMMAND(s, evaluate(s, clt__evaluate, 1, &x), x);
}

clt_status clt_eval_many(clt_scope *s, int count, clt_tensor *const *tensors)
{
    if (!clt__enter(s, __func__, count, tensors))
        return clt_error(s);
    evaluate(s, clt__evaluate, count, tensors);
    return clt__leave_many(s, 0, NULL);
}

clt_status clt_precompile(clt_scope *s, int count, clt_tensor *const *tensors)
{
    if (!clt__enter(s, __func__, count, tensors))
        return clt_error(s);
    evaluate(s, clt__precompile, count, tensors);
    return clt__leave_many(s, 0, NULL);
}

static void wait_for_stream(clt_scope *s)
{
    struct queue *queue = worker_of(s)->queue;
    lock_context(context_of(s));
    clt__await_reads(worker_of(s));
    /* The caller's own commands count as one more. */
    queue->clock += queue->shared;
    clt__worker_wait(worker_of(s), queue_now(queue));
    unlock_context(context_of(s));
}

clt_status clt_wait(clt_scope *s)
{
    return BARE_COMMAND(s, wait_for_stream(s));
}

static bool check_output(clt_scope *s, const clt_tensor *x, const void *out, size_t bytes)
{
    return clt__check_bytes(s, x, bytes) &&
           (out || !bytes || clt__fail(s, CLT_VALUE_ERROR, "the output is NULL"));
}

static bool read_elements(clt_scope *s, clt_tensor *x, void *out, size_t bytes)
{
    if (!check_output(s, x, out, bytes))
        return false;
    if (!bytes)
        return true;
    if (!(x = clt__readable(s, x, STORED_READING)))
        return false;
    struct view view;
    clt__view_of(x, &view);
    lock_context(context_of(s));
    bool done = clt__read(worker_of(s), x->storage, &view, out);
    unlock_context(context_of(s));
    return done;
}

/* A size that no memory has, such as a negative one, is the failure itself. */
static void zero(void *out, size_t bytes)
{
    if (out && bytes <= PTRDIFF_MAX)
        memset(out, 0, bytes);
}

clt_status clt_read(clt_scope *s, clt_tensor *x, void *out, size_t bytes)
{
    clt_status status = COMMAND(s, read_elements(s, x, out, bytes), x);
    if (status != CLT_OK)
        zero(out, bytes);
    return status;
}

static clt_event *start_read(clt_scope *s, clt_tensor *x, void *out, size_t bytes)
{
    if (!check_output(s, x, out, bytes) || !(x = clt__readable(s, x, STORED_READING)))
        return NULL;
    struct view view;
    clt__view_of(x, &view);
    lock_context(context_of(s));
    clt_event *event = clt__start_read(worker_of(s), x->storage, &view, out);
    unlock_context(context_of(s));
    return event;
}

clt_event *clt_read_async(clt_scope *s, clt_tensor *x, void *out, size_t bytes)
{
    clt_event *event = NULL;
    COMMAND(s, event = start_read(s, x, out, bytes), x);
    if (!event)
        zero(out, bytes);
    return event;
}

static bool read_item(clt_scope *s, clt_tensor *x, double *item)
{
    if (x->size != 1)
        return clt__fail(s, CLT_SHAPE_ERROR, "a tensor of shape %s has %" PRId64 " elements, not one",
                         SHAPE_TEXT(x), x->size);
    if (has_kind(x->dtype, KIND_COMPLEX))
        return clt__fail(s, CLT_TYPE_ERROR, "a %s element is no real number; use clt_read",
                         clt__dtypes[x->dtype].name);
    struct scalar scalar = x->weak ? x->exact : (struct scalar){.dtype = x->dtype};
    if (!x->weak && !read_elements(s, x, scalar.bytes, (size_t)clt__dtypes[x->dtype].size))
        return false;
    *item = clt__scalar_convert(scalar, CLT_F64).f64;
    return true;
}

double clt_item(clt_scope *s, clt_tensor *x)
{
    double item = NAN;
    COMMAND(s, read_item(s, x, &item), x);
    return item;
}

static size_t explain(clt_scope *s, clt_tensor *x, char *out, size_t capacity)
{
    struct text text = {0};
    lock_context(context_of(s));
    bool done = clt__explain(worker_of(s), x->storage->value, &text);
    unlock_context(context_of(s));
    size_t length = done ? text.length : 0;
    if (done && out)
        snprintf(out, capacity, "%s", text.data);
    clt__text_free(&text);
    return length;
}

size_t clt_explain(clt_scope *s, clt_tensor *x, char *text, size_t capacity)
{
    size_t length = 0;
    if (text && capacity)
        text[0] = '\0';
    COMMAND(s, length = explain(s, x, text, capacity), x);
    return length;
}
