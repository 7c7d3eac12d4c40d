/* Attention: checks the operands, brings them to one batch axis, and records the routine or a composition. */
#include "nn/attention.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "scope/rule.h"

/* The size of an axis counted from the end, where a missing one has size 1. */
static int64_t from_end(const clt_tensor *x, int place)
{
    return place <= x->rank ? x->axes[x->rank - place].size : 1;
}

static clt_dims batch_of(const clt_tensor *x)
{
    clt_dims shape = clt_shape_of(x);
    shape.count = (int)larger(shape.count - 3, 0);
    return shape;
}

/* `batch` followed by the last `count` of three sizes. */
static clt_dims extended(clt_dims batch, int count, int64_t heads, int64_t lines, int64_t features)
{
    const int64_t sizes[] = {heads, lines, features};
    for (int i = 3 - count; i < 3; i++)
        batch.at[batch.count++] = sizes[i];
    return batch;
}

static bool broadcasts_to(const clt_tensor *x, clt_dims shape)
{
    bool fits = x->rank <= shape.count;
    for (int i = 1; fits && i <= x->rank; i++)
        fits = from_end(x, i) == 1 || from_end(x, i) == shape.at[shape.count - i];
    return fits;
}

static bool check_shapes(clt_scope *s, struct problem *p)
{
    clt_tensor *q = p->q, *k = p->k, *v = p->v;
    int64_t heads = from_end(q, 3), key_heads = from_end(k, 3);
    const char *fault = NULL;
    if (q->rank < 2 || k->rank < 2 || v->rank < 2)
        fault = "each needs two axes or more";
    else if (from_end(q, 1) != from_end(k, 1))
        fault = "queries and keys differ in their number of features";
    else if (from_end(k, 2) != from_end(v, 2) || key_heads != from_end(v, 3))
        fault = "keys and values differ in their length or their number of heads";
    else if (key_heads ? heads % key_heads : heads)
        fault = "the heads of the keys do not divide those of the queries";
    if (fault)
        return clt__fail(s, CLT_SHAPE_ERROR, "q is %s, k is %s and v is %s: %s", SHAPE_TEXT(q), SHAPE_TEXT(k),
                         SHAPE_TEXT(v), fault);
    if (clt_broadcast_shapes(s, 3, (clt_dims[]){batch_of(q), batch_of(k), batch_of(v)}, &p->batch) != CLT_OK)
        return false;
    p->key_heads = key_heads;
    p->sizes = (struct attention_sizes){clt__checked_size(s, CLT_BOOL, p->batch),
                                        heads,
                                        from_end(q, 2),
                                        from_end(k, 2),
                                        from_end(q, 1),
                                        from_end(v, 1)};
    return p->sizes.batch >= 0;
}

static bool check_options(clt_scope *s, struct problem *p, const clt_attention_options *options)
{
    if (!clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved)))
        return false;
    if (options->window < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the window is %" PRId64 ", which is negative", options->window);
    if (!isfinite(options->scale))
        return clt__fail(s, CLT_VALUE_ERROR, "the scale is %g, which is not finite", options->scale);

    clt_tensor *mask = p->mask = options->mask, *lengths = p->lengths = options->key_length;
    if (!clt__check_operands(s, 2, (clt_tensor *[]){mask ? mask : p->q, lengths ? lengths : p->q}))
        return false;
    clt_dims scores = extended(p->batch, 3, p->sizes.heads, p->sizes.queries, p->sizes.keys);
    if (mask && !has_kind(mask->dtype, KIND_BOOL | KIND_FLOAT))
        return clt__fail(s, CLT_TYPE_ERROR, "the mask holds %s, not bools or real floats",
                         clt__dtypes[mask->dtype].name);
    if (mask && !broadcasts_to(mask, scores))
        return clt__fail(s, CLT_SHAPE_ERROR, "the mask is %s, which does not broadcast to the scores' %s",
                         SHAPE_TEXT(mask), clt__shape_text(scores).text);
    if (lengths && !has_kind(lengths->dtype, KIND_INTEGER))
        return clt__fail(s, CLT_TYPE_ERROR, "key_length holds %s, not integers",
                         clt__dtypes[lengths->dtype].name);
    if (lengths && !broadcasts_to(lengths, p->batch))
        return clt__fail(s, CLT_SHAPE_ERROR, "key_length is %s, which does not broadcast to the batch's %s",
                         SHAPE_TEXT(lengths), clt__shape_text(p->batch).text);

    double scale = options->scale != 0 ? options->scale : 1 / sqrt((double)larger(p->sizes.size, 1));
    p->parameters = (struct attention_parameters){.scale = scale,
                                                  .window = smaller(options->window, p->sizes.keys),
                                                  .causal = options->causal || options->window,
                                                  .has_mask = mask,
                                                  .has_lengths = lengths};
    return true;
}

/* `x` in a type, as (batch, heads, lines, features). A view, unless the batch axes do not walk as one. */
static clt_tensor *with_one_batch_axis(clt_scope *s, const struct problem *p, clt_tensor *x, clt_dtype dtype)
{
    int64_t heads = from_end(x, 3), lines = from_end(x, 2), features = from_end(x, 1);
    x = clt_broadcast_to(s, clt__convert(s, x, dtype), extended(p->batch, 3, heads, lines, features));
    return clt_reshape(s, x, CLT_DIMS(p->sizes.batch, heads, lines, features));
}

static void normalize(clt_scope *s, struct problem *p, clt_dtype dtype)
{
    p->q = with_one_batch_axis(s, p, p->q, dtype);
    p->k = with_one_batch_axis(s, p, p->k, dtype);
    p->v = with_one_batch_axis(s, p, p->v, dtype);
    if (p->mask) {
        clt_dtype own = p->mask->dtype;
        bool serves = own == CLT_BOOL || own == dtype;
        p->mask = with_one_batch_axis(s, p, p->mask, serves ? own : clt__dtypes[dtype].computed);
    }
    if (p->lengths) {
        clt_tensor *lengths = p->lengths;
        if (lengths->dtype == CLT_U64)
            lengths = clt_minimum(s, lengths, clt_int(s, p->sizes.keys));
        p->lengths = clt_ravel(s, clt_broadcast_to(s, clt__convert(s, lengths, CLT_I64), p->batch));
    }
}

clt_tensor **clt__attention_inputs(clt_scope *s, const struct problem *p, clt_tensor **inputs)
{
    const struct attention_sizes *n = &p->sizes;
    *inputs++ = p->q;
    *inputs++ = p->k;
    *inputs++ = p->v;
    if (p->mask)
        *inputs++ = clt_broadcast_to(s, p->mask, CLT_DIMS(n->batch, n->heads, n->queries, n->keys));
    if (p->lengths)
        *inputs++ = p->lengths;
    return inputs;
}

static void record(clt_scope *s, struct problem *p, clt_tensor **results)
{
    const struct attention_sizes *n = &p->sizes;
    bool taped = clt__begin_rule(s, 4, (clt_tensor *[]){p->q, p->k, p->v, p->mask});
    p->parameters.gives_logsumexp |= taped;
    clt_tensor *inputs[MAX_ROUTINE_INPUTS];
    const struct output outputs[] = {
        {p->q->dtype, CLT_DIMS(n->batch, n->heads, n->queries, n->value_size)},
        {clt__dtypes[p->q->dtype].computed, CLT_DIMS(n->batch, n->heads, n->queries)}};
    clt__routine_results(
        s,
        &(struct routine_use){.routine = &clt__attention_routine,
                              .input_count = (int)(clt__attention_inputs(s, p, inputs) - inputs),
                              .inputs = inputs,
                              .output_count = 1 + p->parameters.gives_logsumexp,
                              .outputs = outputs,
                              .parameters = &p->parameters,
                              .parameter_bytes = sizeof p->parameters},
        results);
    if (taped)
        clt__end_attention_rule(s, p, results);
}

/* Sets the first `count` of the result and the log-sum-exp. */
static void attend(clt_scope *s, clt_tensor *const operands[3], const clt_attention_options *options,
                   int count, clt_tensor *results[2])
{
    struct problem p = {.q = operands[0], .k = operands[1], .v = operands[2]};
    clt_dtype dtype = clt__common_type(s, 3, operands);
    if (dtype == CLT_AUTO || !clt__require_kind(s, dtype, KIND_ORDERED) || !check_shapes(s, &p) ||
        !check_options(s, &p, options ? options : &(clt_attention_options){0}))
        return;
    bool has_heads = p.q->rank > 2 || p.k->rank > 2 || p.v->rank > 2;
    p.parameters.gives_logsumexp = count == 2;
    normalize(s, &p, inexact_type(s, dtype));
    if (clt_error(s) != CLT_OK)
        return;
    if (clt__attention_suits(clt__settings(s), &p.sizes))
        record(s, &p, results);
    else
        clt__compose_attention(s, &p, results);

    clt_dims shape = extended(p.batch, 2 + has_heads, p.sizes.heads, p.sizes.queries, p.sizes.value_size);
    for (int i = 0; i < count; i++, shape.count--)
        results[i] = clt_reshape(s, results[i], shape);
}

clt_tensor *clt_attention(clt_scope *s, clt_tensor *q, clt_tensor *k, clt_tensor *v,
                          const clt_attention_options *options)
{
    clt_tensor *results[2] = {NULL};
    if (!ENTER(s, q, k, v))
        return NULL;
    attend(s, (clt_tensor *[]){q, k, v}, options, 1, results);
    return clt__leave(s, results[0]);
}

clt_tensor *clt_attention_with_logsumexp(clt_scope *s, clt_tensor *q, clt_tensor *k, clt_tensor *v,
                                         const clt_attention_options *options, clt_tensor **logsumexp)
{
    clt_tensor *results[2] = {NULL};
    if (ENTER(s, q, k, v)) {
        int count = logsumexp ? 2 : 1;
        attend(s, (clt_tensor *[]){q, k, v}, options, count, results);
        clt__leave_many(s, count, results);
    }
    if (logsumexp)
        *logsumexp = results[1];
    return results[0];
}
