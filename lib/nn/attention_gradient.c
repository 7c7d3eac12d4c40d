/* The rule of attention's routine. */
#include <stdlib.h>

#include "base/overlap.h"
#include "nn/attention.h"
#include "scope/retyped.h"
#include "scope/rule.h"

/* The saved tensors. Those before LENGTHS are the inputs. */
enum {
    Q,
    K,
    V,
    MASK,
    LENGTHS,
    RESULT,
    LOGSUMEXP,
    SAVED_COUNT
};

/* One more input, if q, k and v are packed: all of their storage. */
#define PACK LENGTHS

struct rule_parameters {
    struct attention_sizes sizes;
    struct attention_gradient_parameters routine;
};

/* A dense layout with the axes in the order of those of `x`, but the features last. An axis that is broadcast
 * comes first. */
static struct head_layout layout_like(const clt_tensor *x)
{
    int64_t steps[3], strides[3];
    for (int i = 0; i < 3; i++)
        steps[i] = x->axes[i].stride ? llabs(x->axes[i].stride) : INT64_MAX;
    for (int i = 0; i < 3; i++) {
        strides[i] = x->axes[3].size;
        for (int inner = 0; inner < 3; inner++)
            if (steps[inner] < steps[i] || (steps[inner] == steps[i] && inner > i))
                strides[i] *= x->axes[inner].size;
    }
    return (struct head_layout){0, strides[0], strides[1], strides[2]};
}

/* Whether q, k and v share out one storage, as when one product has made all three. Their gradients can then
 * be written side by side too, which spares the pass that would join them. */
static bool are_packed(clt_tensor *const *x)
{
    struct view views[3];
    for (int i = Q; i <= V; i++) {
        clt__view_of(x[i], &views[i]);
        if (x[i]->storage != x[Q]->storage || is_retyped(x[i]) || x[i]->axes[3].stride != 1 ||
            clt__may_repeat(&views[i]))
            return false;
        for (int other = Q; other < i; other++)
            if (clt__may_overlap(&views[other], &views[i]))
                return false;
    }
    return x[Q]->size + x[K]->size + x[V]->size == capacity_of(x[Q]);
}

static void record(clt_scope *s, const struct problem *problem, const struct pullback *p,
                   clt_tensor *const *seeds, clt_tensor **gradients)
{
    struct attention_gradient_parameters parameters =
        ((const struct rule_parameters *)p->parameters)->routine;
    parameters.gives_all = p->wanted[K] || p->wanted[V];
    clt_tensor *inputs[MAX_ROUTINE_INPUTS], **end = clt__attention_inputs(s, problem, inputs);
    *end++ = p->saved[RESULT];
    *end++ = seeds[0];
    *end++ = seeds[1] ? clt_stack(s, 2, (clt_tensor *[]){p->saved[LOGSUMEXP], seeds[1]}, -1)
                      : clt_expand_dims(s, p->saved[LOGSUMEXP], CLT_DIMS(-1));
    struct output outputs[3];
    for (int i = Q; i <= V; i++)
        outputs[i] = (struct output){problem->q->dtype, CLT_DIMS(p->saved[i]->size)};
    if (parameters.is_packed)
        outputs[0].shape = CLT_DIMS(p->saved[Q]->size + p->saved[K]->size + p->saved[V]->size);
    int count = parameters.gives_all && !parameters.is_packed ? 3 : 1;
    clt__routine_results(s,
                         &(struct routine_use){.routine = &clt__attention_gradient_routine,
                                               .input_count = (int)(end - inputs),
                                               .inputs = inputs,
                                               .output_count = count,
                                               .outputs = outputs,
                                               .parameters = &parameters,
                                               .parameter_bytes = sizeof parameters},
                         gradients + (parameters.is_packed ? PACK : Q));
    for (int i = Q; i < count && !parameters.is_packed; i++) {
        const struct head_layout *layout = &parameters.layouts[i];
        gradients[i] = clt_as_strided(s, gradients[i], clt_shape_of(p->saved[i]),
                                      CLT_DIMS(layout->batch, layout->head, layout->line, 1), 0);
    }
}

/* The routine gives no gradient of the scores, which a mask needs, and an outer tape cannot differentiate it.
 */
static void pull_back(clt_scope *s, const struct pullback *p)
{
    const struct rule_parameters *parameters = p->parameters;
    clt_tensor *const *saved = p->saved;
    const struct problem problem = {.q = saved[Q],
                                    .k = saved[K],
                                    .v = saved[V],
                                    .mask = saved[MASK],
                                    .lengths = saved[LENGTHS],
                                    .sizes = parameters->sizes,
                                    .parameters = parameters->routine.forward,
                                    .key_heads = clt_length_of(saved[K], 1)};
    clt_tensor *seeds[] = {p->seeds[0] ? p->seeds[0] : clt_zeros_like(s, saved[RESULT]), p->seeds[1]};
    clt_tensor *gradients[PACK + 1] = {NULL};
    if (p->wanted[MASK] || clt__is_taped(s, MASK + 1, saved) || clt__is_taped(s, COUNT_OF(seeds), seeds))
        clt__compose_attention_gradient(s, &problem, seeds, gradients);
    else
        record(s, &problem, p, seeds, gradients);
    for (int i = 0; i < p->input_count; i++)
        p->gradients[i] = p->wanted[i] ? gradients[i] : NULL;
}

void clt__end_attention_rule(clt_scope *s, const struct problem *p, clt_tensor **results)
{
    static const struct rule rule = {.pull_back = pull_back, .is_costly = true};
    clt_tensor *saved[SAVED_COUNT] = {p->q, p->k, p->v, p->mask, p->lengths, results[0], results[1]};
    struct rule_parameters parameters = {.sizes = p->sizes, .routine.forward = p->parameters};
    clt_tensor *inputs[PACK + 1] = {p->q, p->k, p->v, p->mask};
    parameters.routine.is_packed = are_packed(inputs);
    if (parameters.routine.is_packed)
        inputs[PACK] = clt__view(s, p->q, &(struct view){1, 0, {{capacity_of(p->q), 1}}});
    for (int i = Q; i <= V; i++) {
        const struct axis *axes = inputs[i]->axes;
        parameters.routine.layouts[i] =
            parameters.routine.is_packed
                ? (struct head_layout){inputs[i]->offset, axes[0].stride, axes[1].stride, axes[2].stride}
                : layout_like(inputs[i]);
    }
    clt__end_rule(s, &(struct rule_use){.rule = &rule,
                                        .inputs = {PACK + 1, inputs},
                                        .outputs = {2, results},
                                        .saved = {SAVED_COUNT, saved},
                                        .parameters = &parameters,
                                        .parameter_bytes = sizeof parameters});
}
