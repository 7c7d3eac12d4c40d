/* Dropout, whose mask is a function of each element's index. */
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "scope/rule.h"

struct dropout {
    double probability;
    uint64_t seed;
};

static clt_tensor *drop(clt_scope *s, clt_tensor *x, const struct dropout *dropout, clt_tensor *draw)
{
    clt_tensor *chances = clt_random_uniform_at(s, dropout->seed, draw, CLT_F32, clt_shape_of(x), 0, 1);
    clt_tensor *wide = clt__widen(s, x);
    double scale = dropout->probability < 1 ? 1 / (1 - dropout->probability) : 0;
    return clt_where(s, clt_less(s, chances, clt_float(s, dropout->probability)), clt_int(s, 0),
                     clt__convert(s, clt_multiply(s, wide, clt_float(s, scale)), x->dtype));
}

/* The rule of `where` would keep the mask, which the planner might then store. */
static void pull_back(clt_scope *s, const struct pullback *p)
{
    p->gradients[0] = drop(s, p->seeds[0], p->parameters, p->saved[0]);
}

static clt_tensor *dropout(clt_scope *s, clt_tensor *x, struct dropout parameters, clt_tensor *draw)
{
    static const struct rule rule = {.pull_back = pull_back};
    if (!clt__require_kind(s, x->dtype, KIND_FLOAT))
        return NULL;
    if (!(parameters.probability >= 0 && parameters.probability <= 1))
        return clt__fail(s, CLT_VALUE_ERROR, "the probability %g is not 0 to 1", parameters.probability);
    bool taped = clt__begin_rule(s, 1, &x);
    clt_tensor *y = drop(s, x, &parameters, draw);
    if (taped)
        clt__end_rule(
            s, &(struct rule_use){&rule, {1, &x}, {1, &y}, {1, &draw}, &parameters, sizeof parameters});
    return y;
}

clt_tensor *clt_dropout(clt_scope *s, clt_tensor *x, double p, uint64_t seed, uint64_t draw)
{
    return OPERATION(s, dropout(s, x, (struct dropout){p, seed}, clt_uint(s, draw)), x);
}

clt_tensor *clt_dropout_at(clt_scope *s, clt_tensor *x, double p, uint64_t seed, clt_tensor *draw)
{
    return OPERATION(s, dropout(s, x, (struct dropout){p, seed}, draw), x, draw);
}
