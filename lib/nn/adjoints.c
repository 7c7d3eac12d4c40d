/* The gradients of convolutions.
 *
 * A convolution, its transpose and the weights' gradient are the three derivatives of one form: the sum of
 * input * weight * output, over each tap of each window. Each makes the array of one role from those of the
 * other two. So they share a rule, which is made of themselves, and gradients of any order work. */
#include "nn/convolution.h"
#include "ops/compose.h"
#include "scope/rule.h"

/* As the convolution that is not transposed sees them. */
enum role {
    INPUT,
    WEIGHTS,
    OUTPUT,
    ROLES
};

struct derivative {
    struct convolution geometry;
    enum role made;
};

static struct convolution turned_round(struct convolution geometry)
{
    for (int i = 0; i < geometry.rank; i++) {
        int64_t size = geometry.axes[i].size;
        geometry.axes[i].size = geometry.axes[i].outputs;
        geometry.axes[i].outputs = size;
    }
    return geometry;
}

static enum role third_role(enum role one, enum role other)
{
    return (enum role)(INPUT + WEIGHTS + OUTPUT - one - other);
}

static clt_tensor *compute(clt_scope *s, const struct derivative *derivative, clt_tensor *const *arrays)
{
    if (derivative->made == OUTPUT)
        return clt__convolve(s, arrays[INPUT], arrays[WEIGHTS], &derivative->geometry);
    if (derivative->made == WEIGHTS)
        return clt__correlate(s, arrays[INPUT], arrays[OUTPUT], &derivative->geometry);
    struct convolution transposed = turned_round(derivative->geometry);
    return clt__convolve_transposed(s, arrays[OUTPUT], arrays[WEIGHTS], &transposed);
}

static void pull_back(clt_scope *s, const struct pullback *p);

/* `arrays` has one for each role, and NULL for the one that is made. */
static clt_tensor *make(clt_scope *s, const struct derivative *derivative, clt_tensor **arrays)
{
    static const struct rule rule = {.pull_back = pull_back, .is_costly = true};
    if (clt_error(s))
        return NULL;
    if (!clt__begin_rule(s, ROLES, arrays))
        return compute(s, derivative, arrays);

    /* An operand is needed only for the gradient of the other. */
    clt_tensor *saved[ROLES] = {0};
    for (enum role role = INPUT; role < ROLES; role++)
        if (arrays[role] && clt_is_watched(arrays[third_role(role, derivative->made)]))
            saved[role] = arrays[role];
    clt_tensor *result = compute(s, derivative, arrays);
    clt__end_rule(s,
                  &(struct rule_use){
                      &rule, {ROLES, arrays}, {1, &result}, {ROLES, saved}, derivative, sizeof *derivative});
    return result;
}

static void pull_back(clt_scope *s, const struct pullback *p)
{
    const struct derivative *forward = p->parameters;
    for (enum role role = INPUT; role < ROLES; role++) {
        if (!p->wanted[role])
            continue;
        enum role other = third_role(role, forward->made);
        clt_tensor *arrays[ROLES] = {0};
        arrays[forward->made] = p->seeds[0];
        arrays[other] = clt__conjugate(s, p->saved[other]);
        p->gradients[role] = make(s, &(struct derivative){forward->geometry, role}, arrays);
    }
}

clt_tensor *clt__convolve_on_tape(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                  const struct convolution *geometry, bool transposed)
{
    if (transposed)
        return make(s, &(struct derivative){turned_round(*geometry), INPUT}, (clt_tensor *[]){NULL, w, x});
    return make(s, &(struct derivative){*geometry, OUTPUT}, (clt_tensor *[]){x, w, NULL});
}
