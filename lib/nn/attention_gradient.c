/* The rule of attention's routine. */
#include <stdlib.h>

#include "nn/attention.h"
#include "scope/rule.h"

/* The saved tensors. The first four are the inputs. */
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

struct rule_parameters {
    struct attention_sizes sizes;
    struct attention_gradient_parameters routine;
};

/* Dense strides for the first three axes of `x`, in the order of its own. An axis that is broadcast comes
 * first. */
static void lay_out_like(const clt_tensor *x, int64_t strides[3])
{
    int64_t steps[3];
    for (int i = 0; i < 3; i++)
        steps[i] = x->axes[i].stride ? llabs(x->axes[i].stride) : INT64_MAX;
    for (int i = 0; i < 3; i++) {
        strides[i] = x->axes[3].size;
        for (int inner = 0; inner < 3; inner++)
            if (steps[inner] < steps[i] || (steps[inner] == steps[i] && inner > i))
                strides[i] *= x->axes[inner].size;
    }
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
    int count = parameters.gives_all ? 3 : 1;
    clt__routine_results(s,
                         &(struct routine_use){.routine = &clt__attention_gradient_routine,
                                               .input_count = (int)(end - inputs),
                                               .inputs = inputs,
                                               .output_count = count,
                                               .outputs = outputs,
                                               .parameters = &parameters,
                                               .parameter_bytes = sizeof parameters},
                         gradients);
    for (int i = Q; i < count; i++) {
        const int64_t *strides = parameters.strides[i];
        gradients[i] = clt_as_strided(s, gradients[i], clt_shape_of(p->saved[i]),
                                      CLT_DIMS(strides[0], strides[1], strides[2], 1), 0);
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
    clt_tensor *gradients[MASK + 1] = {NULL};
    if (p->wanted[MASK] || clt__is_taped(s, p->input_count, saved) ||
        clt__is_taped(s, COUNT_OF(seeds), seeds))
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
    for (int i = Q; i <= V; i++)
        lay_out_like(saved[i], parameters.routine.strides[i]);
    clt__end_rule(s, &(struct rule_use){.rule = &rule,
                                        .inputs = {MASK + 1, saved},
                                        .outputs = {2, results},
                                        .saved = {SAVED_COUNT, saved},
                                        .parameters = &parameters,
                                        .parameter_bytes = sizeof parameters});
}
