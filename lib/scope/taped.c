/* What the primitives, and the compositions with rules of their own, put on the tapes. */
#include <ctype.h>
#include <string.h>

#include "scope/tape.h"

static bool is_inexact(const clt_tensor *x)
{
    return x && has_kind(x->dtype, KIND_INEXACT);
}

/* Whether a formula of graph/elementwise.def has that letter as a word. */
static bool mentions(const char *formula, char letter)
{
    for (const char *at = formula; (at = strchr(at, letter)); at++)
        if ((at == formula || !isalpha((unsigned char)at[-1])) && !isalpha((unsigned char)at[1]))
            return true;
    return false;
}

clt_tensor *clt__tape_elementwise(clt_scope *s, enum operation op, clt_tensor *const *operands,
                                  clt_tensor *result)
{
    if (!is_inexact(result))
        return result;
    const struct operation_info *info = &clt__operations[op];
    clt_tensor *inputs[MOST_SLOPES] = {NULL}, *saved[3] = {NULL};
    clt_tensor *named[] = {operands[0], info->arity > 1 ? operands[1] : NULL, result};
    bool has_slope = false;
    for (int i = 0; i < info->arity; i++) {
        bool is_flat =
            strcmp(info->slopes[i], "0") == 0 || (op == OP_SIGN && has_kind(result->dtype, KIND_FLOAT));
        if (is_flat || !is_marked(operands[i]) || !is_inexact(operands[i]))
            continue;
        has_slope = true;
        inputs[i] = operands[i];
        for (int n = 0; n < COUNT_OF(saved); n++)
            if (mentions(info->slopes[i], "aby"[n]))
                saved[n] = named[n];
    }
    if (has_slope)
        clt__record_entry(
            s, op,
            &(struct rule_use){.inputs = {info->arity, inputs}, .outputs = {1, &result}, .saved = {3, saved}},
            SAVES_TRACED);
    return result;
}

/* For a primitive with one result. */
static clt_tensor *tape_result(clt_scope *s, enum operation op, struct rule_use *use, clt_tensor *result)
{
    use->outputs = (struct tensors){1, &result};
    if (is_inexact(result))
        clt__record_entry(s, op, use, SAVES_TRACED);
    use->outputs.at = NULL;
    return result;
}

clt_tensor *clt__tape_reduction(clt_scope *s, enum operation op, clt_tensor *x, struct reduction_use use,
                                clt_tensor *result)
{
    int saved = op == OP_SUM ? 0 : op == OP_PROD ? 1 : 2;
    return tape_result(s, op,
                       &(struct rule_use){.inputs = {1, &x},
                                          .saved = {saved, (clt_tensor *[]){x, result}},
                                          .parameters = &use,
                                          .parameter_bytes = sizeof use},
                       result);
}

clt_tensor *clt__tape_gather(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                             clt_tensor *result)
{
    struct region_use use = {.view = *view};
    return tape_result(
        s, OP_GATHER,
        &(struct rule_use){
            .inputs = {1, &x}, .saved = {1, &offsets}, .parameters = &use, .parameter_bytes = sizeof use},
        result);
}

clt_tensor *clt__tape_plain(clt_scope *s, enum operation op, struct tensors inputs, const void *parameters,
                            size_t parameter_bytes, clt_tensor *result)
{
    return tape_result(
        s, op,
        &(struct rule_use){.inputs = inputs, .parameters = parameters, .parameter_bytes = parameter_bytes},
        result);
}

void clt__tape_write(clt_scope *s, clt_tensor *x, const struct region_use *use, clt_tensor *offsets,
                     clt_tensor *value)
{
    clt__record_entry(s, OP_WRITE,
                      &(struct rule_use){.inputs = {2, (clt_tensor *[]){x, value}},
                                         .outputs = {1, &x},
                                         .saved = {1, &offsets},
                                         .parameters = use,
                                         .parameter_bytes = sizeof *use},
                      SAVES_TRACED);
}

void clt__tape_without_rule(clt_scope *s, struct tensors inputs, struct tensors outputs)
{
    clt__record_entry(s, OP_ROUTINE, &(struct rule_use){.inputs = inputs, .outputs = outputs}, SAVES_TRACED);
}

bool clt__is_taped(const clt_scope *s, int count, clt_tensor *const *inputs)
{
    return is_taped(s, count, inputs);
}

bool clt__begin_rule(clt_scope *s, int count, clt_tensor *const *inputs)
{
    bool taped = is_taped(s, count, inputs);
    s->family->muted |= taped;
    return taped;
}

static bool needs_own_storage(const clt_tensor *y, struct tensors inputs)
{
    struct view view;
    clt__view_of(y, &view);
    bool needs = y->size && clt__may_repeat(&view);
    for (int i = 0; i < inputs.count; i++)
        needs |= inputs.at[i] && inputs.at[i]->storage == y->storage;
    return needs;
}

void clt__end_rule(clt_scope *s, const struct rule_use *use)
{
    for (int i = 0; i < use->outputs.count && !has_failed(s); i++) {
        clt_tensor **y = &use->outputs.at[i];
        if (is_inexact(*y) && needs_own_storage(*y, use->inputs))
            *y = clt__copy(s, *y);
    }
    s->family->muted = false;
    if (!has_failed(s))
        clt__record_entry(s, OP_CUSTOM, use, SAVES_HIDDEN);
}

void clt__end_write_rule(clt_scope *s, clt_tensor *x, const struct region_use *use, clt_tensor *offsets,
                         clt_tensor *value)
{
    s->family->muted = false;
    if (!has_failed(s) && clt__view_size(&use->view))
        clt__tape_write(s, x, use, offsets, value);
}

clt_tensor *clt__untaped(clt_scope *s, clt_tensor *x)
{
    if (!clt__begin_rule(s, 1, &x))
        return x;
    clt_tensor *copy = clt__copy(s, x);
    s->family->muted = false;
    return copy;
}

bool clt__refuse_watched(clt_scope *s, const clt_tensor *x)
{
    return !is_marked(x) || s->family->muted ||
           clt__fail(s, CLT_UNSUPPORTED_ERROR,
                     "this has no gradient, and a tape follows the tensor; use stop_gradient first");
}
