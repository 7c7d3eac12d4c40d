/* The rules that callers give to their own computations. */
#include <stdlib.h>

#include "grad/callbacks.h"
#include "ops/lists.h"

/* After the caller's tensors, the entry saves zeros for each result, in case that gets no gradient. */
static void pull_back_custom(clt_scope *s, const struct pullback *p)
{
    const struct closure *closure = *(struct closure *const *)p->parameters;
    clt_tensor **arguments = clt__new_list(s, (size_t)p->saved_count);
    for (int i = 0, first_seed = p->saved_count - p->output_count; arguments && i < p->saved_count; i++) {
        clt_tensor *x = i >= first_seed && p->seeds[i - first_seed] ? p->seeds[i - first_seed] : p->saved[i];
        /* The caller may write what it gets. */
        arguments[i] = x ? clt_copy(s, x) : NULL;
    }
    if (arguments)
        clt__call_back(s, closure->call, closure->user, tensors_of(p->saved_count, arguments),
                       tensors_of(p->input_count, p->gradients));
    for (int i = 0; i < p->input_count; i++)
        if (p->gradients[i] && p->gradients[i]->weak)
            p->gradients[i] = clt__convert(s, p->gradients[i], p->gradients[i]->dtype);
    free(arguments);
}

static const struct rule custom_rule = {
    .pull_back = pull_back_custom, .retain = clt__retain_closure, .release = clt__release_closure};

static void give_rule(clt_scope *s, struct closure *closure, struct tensors inputs, struct tensors saved,
                      struct tensors values, clt_tensor **results)
{
    if (!closure->call)
        clt__fail(s, CLT_VALUE_ERROR, "`backward` is NULL");
    bool sound = clt__check_operands(s, inputs.count, inputs.at) &&
                 clt__check_operands(s, saved.count, saved.at) && clt__check_dependence(s, inputs, values);
    clt_tensor **kept = sound ? clt__new_list(s, (size_t)saved.count + (size_t)values.count) : NULL;
    for (int i = 0; kept && i < saved.count; i++)
        kept[i] = saved.at[i];
    for (int i = 0; kept && i < values.count; i++) {
        clt_tensor *value = values.at[i];
        if (has_kind(value->dtype, KIND_INEXACT))
            kept[saved.count + i] = clt_zeros(s, value->dtype, clt_shape_of(value));
        results[i] = clt_stop_gradient(s, value);
    }
    if (kept && is_taped(s, inputs.count, inputs.at))
        clt__record_entry(s, OP_CUSTOM,
                          &(struct rule_use){&custom_rule, inputs, tensors_of(values.count, results),
                                             tensors_of(saved.count + values.count, kept), &closure,
                                             sizeof(struct closure *)},
                          SAVES_TRACED);
    free(kept);
}

static void custom_vjp(clt_scope *s, struct closure **closure, struct tensors inputs, struct tensors saved,
                       struct tensors values, clt_tensor **results, const struct closure *given)
{
    *closure = clt__new_closure(s, given->call, given->release, given->user, 0);
    if (*closure)
        give_rule(s, *closure, inputs, saved, values, results);
}

clt_status clt_custom_vjp(clt_scope *s, int input_count, clt_tensor *const *inputs, int saved_count,
                          clt_tensor *const *saved, int count, clt_tensor *const *values,
                          clt_tensor **results, clt_tensors_callback *backward, clt_release_callback *release,
                          void *user)
{
    struct closure *closure = NULL, given = {.call = backward, .release = release, .user = user};
    clt_status status =
        SEVERAL(s,
                custom_vjp(s, &closure, tensors_of(input_count, inputs), tensors_of(saved_count, saved),
                           tensors_of(count, values), results, &given),
                count, results, count, values);
    clt__end_lending(closure, &given);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the tapes' entries hold the closure's other references */
    return status;
}
