/* Recording the primitives as pending values. */
#include "scope/record.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "exec/custom.h"
#include "exec/elements.h"
#include "scope/result.h"
#include "scope/retyped.h"
#include "scope/tape.h"

bool clt__begin_result(clt_scope *s, struct result *result, clt_dtype dtype, const clt_dims *shape)
{
    result->dtype = dtype;
    result->size = clt__checked_size_at(s, dtype, shape);
    if (result->size >= 0)
        clt__row_major(&result->view, shape->count, shape->at);
    return result->size >= 0;
}

clt_tensor *clt__result_on_host(clt_scope *s, const struct result *result, void **data)
{
    struct context *context = context_of(s);
    struct error *error = &worker_of(s)->error;
    lock_context(context);
    struct buffer *buffer = clt__buffer_on_host(
        &context->driver, (size_t)(result->size * clt__dtypes[result->dtype].size), error);
    if (data)
        *data = buffer ? buffer->host : NULL;
    return clt__tensor_of(s, clt__value_stored(&context->graph, result->dtype, result->size, buffer, error),
                          &result->view);
}

/* What a pending copy of a whole value copies, or else the value itself. */
static struct value *original_of(struct value *value)
{
    for (const struct recipe *recipe; (recipe = value->recipe) && recipe->op == OP_CAST;) {
        const struct input *input = &recipe->inputs[0];
        if (input->value->dtype != value->dtype || input->value->size != value->size || input->offset ||
            recipe->rank != 1 || input->strides[0] != 1)
            break;
        value = input->value;
    }
    return value;
}

/* Takes the lock, also when it fails. What needs its operands stored does not have a mere copy made. */
static bool lock_and_take_values(clt_scope *s, int count, clt_tensor *const *tensors, enum reading reading,
                                 struct operand *operands)
{
    _Static_assert(MAX_ROUTINE_INPUTS <= MAX_ARITY, "there is room for a routine's inputs");
    const clt_tensor *sources[MAX_ARITY];
    for (int i = 0; i < count; i++)
        sources[i] = clt__readable(s, tensors[i], reading);
    lock_context(context_of(s));
    for (int i = 0; i < count; i++) {
        if (!sources[i])
            return false;
        struct value *value = sources[i]->storage->value;
        operands[i].value = reading == STORED_READING ? original_of(value) : value;
    }
    return true;
}

/* Takes the lock, and gives the operands their tensors' present values. The caller fills in the recipe's
 * union, and hands the value, which may be NULL, to clt__tensor_of. */
static struct value *lock_and_record(clt_scope *s, const struct result *result, enum operation op, int count,
                                     clt_tensor *const *tensors, struct operand *operands)
{
    if (!lock_and_take_values(s, count, tensors, FUSED_READING, operands))
        return NULL;
    return clt__value_new(&context_of(s)->graph, op, result->dtype, result->size, count, operands,
                          &worker_of(s)->error);
}

clt_tensor *clt__record(clt_scope *s, const struct result *result, enum operation op, int count,
                        clt_tensor *const *tensors, struct operand *operands)
{
    if (result->size == 0)
        return clt__result_on_host(s, result, NULL);
    struct value *value =
        lock_and_take_values(s, count, tensors, op == OP_GATHER ? STORED_READING : FUSED_READING, operands)
            ? clt__record_value(worker_of(s), op, result->dtype, result->size, count, operands)
            : NULL;
    return clt__tensor_of(s, value, &result->view);
}

clt_tensor *clt__host_tensor(clt_scope *s, clt_dtype dtype, clt_dims shape, void **data)
{
    struct result result;
    return clt__begin_result(s, &result, dtype, &shape) ? clt__result_on_host(s, &result, data) : NULL;
}

void clt__mark_failed_matrix(clt_scope *s, clt_tensor *x, enum fault_kind kind, int64_t matrix, int64_t count)
{
    lock_context(context_of(s));
    x->storage->value->buffer->fault = (struct fault){(int32_t)kind, ~(uint32_t)matrix, 0, count};
    unlock_context(context_of(s));
}

static clt_tensor *constant(clt_scope *s, const struct result *result, struct scalar scalar)
{
    if (result->size == 0)
        return clt__result_on_host(s, result, NULL);
    struct value *value = lock_and_record(s, result, OP_CONSTANT, 0, NULL, NULL);
    if (value)
        value->recipe->constant = scalar;
    return clt__tensor_of(s, value, &result->view);
}

clt_tensor *clt__constant(clt_scope *s, struct scalar value, clt_dims shape)
{
    struct result result;
    return clt__begin_result(s, &result, value.dtype, &shape) ? constant(s, &result, value) : NULL;
}

clt_tensor *clt__weak(clt_scope *s, struct scalar exact)
{
    if (has_failed(s))
        return NULL;
    struct result result;
    result.dtype = exact.dtype;
    if (needs_fp64(exact.dtype) && clt__default_float(s) == CLT_F32)
        result.dtype = exact.dtype == CLT_F64 ? CLT_F32 : CLT_C64;
    result.size = 1;
    clt__row_major(&result.view, 0, NULL);
    clt_tensor *x = constant(s, &result, clt__scalar_convert(exact, result.dtype));
    if (x) {
        x->weak = true;
        x->exact = exact;
        x->storage->read_only = true;
    }
    return x;
}

clt_tensor *clt__iota(clt_scope *s, clt_dims shape)
{
    struct result result;
    return clt__begin_result(s, &result, CLT_I64, &shape) ? clt__record(s, &result, OP_IOTA, 0, NULL, NULL)
                                                          : NULL;
}

static bool common_shape(clt_scope *s, int count, clt_tensor *const *operands, clt_dims *shape)
{
    shape->count = 0;
    for (int i = 0; i < count; i++)
        shape->count = (int)larger(shape->count, operands[i]->rank);
    for (int back = 1; back <= shape->count; back++) {
        const clt_tensor *decider = NULL;
        int64_t *size = &shape->at[shape->count - back];
        *size = 1;
        for (int i = 0; i < count; i++) {
            int64_t own = back <= operands[i]->rank ? operands[i]->axes[operands[i]->rank - back].size : 1;
            if (own == 1 || own == *size)
                continue;
            if (decider)
                return clt__fail(s, CLT_SHAPE_ERROR, "shapes %s and %s do not broadcast", SHAPE_TEXT(decider),
                                 SHAPE_TEXT(operands[i]));
            decider = operands[i];
            *size = own;
        }
    }
    return true;
}

static bool begin_broadcast(clt_scope *s, struct result *result, clt_dtype dtype, int count,
                            clt_tensor *const *operands, struct operand *inputs)
{
    clt_dims shape;
    if (has_failed(s) || !common_shape(s, count, operands, &shape) ||
        !clt__begin_result(s, result, dtype, &shape))
        return false;
    for (int i = 0; i < count; i++)
        clt__broadcast_view(s, operands[i], result->view.rank, result->view.axes, &inputs[i].view);
    return true;
}

static clt_tensor *elementwise(clt_scope *s, enum operation op, clt_dtype dtype, int count,
                               clt_tensor *const *operands)
{
    struct result result;
    struct operand inputs[MAX_ARITY];
    if (!begin_broadcast(s, &result, dtype, count, operands, inputs))
        return NULL;
    clt_tensor *y = clt__record(s, &result, op, count, operands, inputs);
    return is_taped(s, count, operands) ? clt__tape_elementwise(s, op, operands, y) : y;
}

const struct function *clt__function(clt_scope *s, const clt_function *definition, clt_dtype generic)
{
    if (has_failed(s))
        return NULL;
    lock_context(context_of(s));
    const struct function *function = clt__function_for(worker_of(s), definition, generic);
    unlock_context(context_of(s));
    return function;
}

clt_tensor *clt__custom(clt_scope *s, const struct function *function, clt_tensor *const *operands)
{
    struct result result;
    struct operand inputs[MAX_ARITY];
    if (!begin_broadcast(s, &result, function->result, function->arity, operands, inputs))
        return NULL;
    if (result.size == 0)
        return clt__result_on_host(s, &result, NULL);
    struct value *value = lock_and_record(s, &result, OP_CUSTOM, function->arity, operands, inputs);
    if (value)
        value->recipe->function = function;
    clt_tensor *y = clt__tensor_of(s, value, &result.view);
    if (is_taped(s, function->arity, operands))
        clt__tape_without_rule(s, tensors_of(function->arity, operands), tensors_of(1, &y));
    return y;
}

clt_tensor *clt__elementwise(clt_scope *s, enum operation op, clt_dtype dtype, clt_tensor *const *operands)
{
    return elementwise(s, op, dtype, clt__operations[op].arity, operands);
}

static bool holds_integer(struct scalar exact, struct scalar converted)
{
    bool negative = exact.dtype == CLT_I64 && exact.i64 < 0;
    struct scalar back = clt__scalar_convert(converted, CLT_I64);
    return back.i64 == exact.i64 && negative == (has_kind(converted.dtype, KIND_SIGNED) && back.i64 < 0);
}

clt_tensor *clt__convert(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    if (has_failed(s))
        return NULL;
    if (!x->weak)
        return x->dtype == dtype ? x : elementwise(s, OP_CAST, dtype, 1, &x);
    struct result result;
    if (!clt__begin_result(s, &result, dtype, &CLT_NO_DIMS))
        return NULL;
    struct scalar converted = clt__scalar_convert(x->exact, dtype);
    if (has_kind(x->dtype, KIND_INTEGER) && has_kind(dtype, KIND_INTEGER) &&
        !holds_integer(x->exact, converted)) {
        bool negative = x->dtype == CLT_I64 && x->exact.i64 < 0;
        return clt__fail(s, CLT_VALUE_ERROR, "the integer %s%" PRIu64 " does not fit %s", negative ? "-" : "",
                         negative ? -x->exact.u64 : x->exact.u64, clt__dtypes[dtype].name);
    }
    return constant(s, &result, converted);
}

clt_tensor *clt__cast(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    return has_failed(s) ? NULL : x->weak ? clt__convert(s, x, dtype) : elementwise(s, OP_CAST, dtype, 1, &x);
}

clt_tensor *clt__copy(clt_scope *s, clt_tensor *x)
{
    return x ? clt__cast(s, x, x->dtype) : NULL;
}

/* The kept axes, then the reduced ones. Where the order is free, these go as they lie in memory. */
static int64_t reduction_domain(const clt_tensor *x, uint32_t axes, bool ordered, struct view *domain)
{
    domain->offset = x->offset;
    domain->rank = 0;
    for (int axis = 0; axis < x->rank; axis++)
        if (!(axes >> axis & 1))
            domain->axes[domain->rank++] = x->axes[axis];
    int kept = domain->rank;
    int64_t extent = 1;
    for (int axis = 0; axis < x->rank; axis++) {
        if (!(axes >> axis & 1))
            continue;
        int at = domain->rank++;
        for (; !ordered && at > kept &&
               magnitude(domain->axes[at - 1].stride) < magnitude(x->axes[axis].stride);
             at--)
            domain->axes[at] = domain->axes[at - 1];
        domain->axes[at] = x->axes[axis];
        if (!ordered && x->axes[axis].stride < 0) {
            domain->offset += (x->axes[axis].size - 1) * x->axes[axis].stride;
            domain->axes[at].stride = -x->axes[axis].stride;
        }
        extent *= x->axes[axis].size;
    }
    return extent;
}

static clt_tensor *reduce(clt_scope *s, enum operation op, clt_tensor *x, uint32_t axes, bool keepdims)
{
    if (has_failed(s))
        return NULL;
    clt_dims shape;
    shape.count = 0;
    for (int axis = 0; axis < x->rank; axis++)
        if (keepdims || !(axes >> axis & 1))
            shape.at[shape.count++] = axes >> axis & 1 ? 1 : x->axes[axis].size;
    struct result result;
    if (!clt__begin_result(s, &result, is_arg_reduction(op) ? CLT_I64 : x->dtype, &shape))
        return NULL;
    struct operand input;
    int64_t extent = reduction_domain(x, axes, is_arg_reduction(op), &input.view);
    if (is_arg_reduction(op) && extent <= 1)
        return constant(s, &result, scalar_of(CLT_I64, 0));
    if (extent == 0 || result.size == 0)
        return constant(s, &result, clt__identity(op, x->dtype));
    if (extent == 1)
        return clt__record(s, &result, OP_CAST, 1, &x, &input);
    struct value *value = lock_and_record(s, &result, op, 1, &x, &input);
    if (value)
        value->recipe->extent = extent;
    return clt__tensor_of(s, value, &result.view);
}

clt_tensor *clt__reduce(clt_scope *s, enum operation op, clt_tensor *x, uint32_t axes, bool keepdims)
{
    clt_tensor *y = reduce(s, op, x, axes, keepdims);
    return is_taped(s, 1, &x) ? clt__tape_reduction(s, op, x, (struct reduction_use){axes, keepdims}, y) : y;
}

/* Takes the lock. The values are all there or all NULL. */
static void record_routine(clt_scope *s, const struct routine_use *use, const struct result *results,
                           struct value **values)
{
    struct graph *graph = &context_of(s)->graph;
    struct error *error = &worker_of(s)->error;
    struct operand operands[MAX_ROUTINE_INPUTS];
    for (int i = 0; i < use->input_count; i++)
        clt__view_of(use->inputs[i], &operands[i].view);
    if (!lock_and_take_values(s, use->input_count, use->inputs, STORED_READING, operands))
        return;
    values[0] =
        clt__value_of_routine(graph, use->routine, results[0].dtype, &results[0].view, use->input_count,
                              operands, use->parameters, use->parameter_bytes, error);
    for (int i = 1; i < use->output_count && values[i - 1]; i++)
        values[i] =
            clt__value_sibling(graph, values[0], (struct sibling){results[i].dtype, results[i].size}, error);
    for (int i = 0; i < use->output_count && !values[use->output_count - 1]; i++) {
        clt__value_release(graph, values[i]);
        values[i] = NULL;
    }
}

bool clt__routine_results(clt_scope *s, const struct routine_use *use, clt_tensor **tensors)
{
    struct result results[MAX_ROUTINE_OUTPUTS];
    struct value *values[MAX_ROUTINE_OUTPUTS] = {NULL};
    bool sound = true;
    for (int i = 0; i < use->output_count; i++) {
        tensors[i] = NULL;
        sound = sound && clt__begin_result(s, &results[i], use->outputs[i].dtype, &use->outputs[i].shape);
    }
    for (int i = 0; sound && i < use->output_count; i++) {
        if (results[0].size == 0) {
            tensors[i] = clt__result_on_host(s, &results[i], NULL);
            continue;
        }
        if (i == 0)
            record_routine(s, use, results, values);
        else
            lock_context(context_of(s));
        tensors[i] = clt__tensor_of(s, values[i], &results[i].view);
    }
    if (is_taped(s, use->input_count, use->inputs))
        clt__tape_without_rule(s, tensors_of(use->input_count, use->inputs),
                               tensors_of(use->output_count, tensors));
    return !has_failed(s);
}

clt_tensor *clt__routine(clt_scope *s, const struct routine *routine, clt_dtype dtype, clt_dims shape,
                         int count, clt_tensor *const *inputs, const void *parameters, size_t parameter_bytes)
{
    clt_tensor *result;
    struct routine_use use = {routine,    count,          inputs, 1, &(struct output){dtype, shape},
                              parameters, parameter_bytes};
    clt__routine_results(s, &use, &result);
    return result;
}
