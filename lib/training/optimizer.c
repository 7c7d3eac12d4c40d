/* Making an optimizer, and its state. */
#include "training/optimizer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ops/axes.h"
#include "scope/conditional.h"

static bool check_range(clt_scope *s, const char *name, double value, double end)
{
    return (value >= 0 && value < end) ||
           clt__fail(s, CLT_VALUE_ERROR, "%s is %g, which is not in [0, %g)", name, value, end);
}

static bool check_parameters(clt_scope *s, int count, clt_tensor *const *parameters)
{
    for (int i = 0; i < count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "parameter %d", i);
        if (!has_kind(parameters[i]->dtype, KIND_FLOAT))
            return clt__fail(s, CLT_TYPE_ERROR, "%s is %s, not a real float", name,
                             clt_dtype_name(parameters[i]->dtype));
        if (!clt__check_target(s, parameters[i], name))
            return false;
        for (int earlier = 0; earlier < i; earlier++)
            if (clt__may_alias(parameters[earlier], parameters[i]))
                return clt__fail(s, CLT_VALUE_ERROR, "parameters %d and %d share elements", earlier, i);
    }
    return true;
}

/* NULL if the method has no use for that role with such a parameter. */
static const char *name_of_state(const struct method *method, enum training_role role, clt_dtype dtype)
{
    if (role == ROLE_MASTER)
        return is_half(dtype) ? "master" : NULL;
    if (method->is_adamw)
        return role == ROLE_FIRST_MOMENT ? "exp_avg" : "exp_avg_sq";
    return role == ROLE_FIRST_MOMENT && method->decays[0] != 0 ? "momentum_buffer" : NULL;
}

static void add_state(clt_scope *s, clt_optimizer *optimizer, int number, clt_tensor *parameter)
{
    clt_tensor **tensors = optimizer->parameters[number].tensors;
    clt_dtype wide = clt__dtypes[parameter->dtype].computed;
    for (enum training_role role = ROLE_MASTER; role < ROLES; role++) {
        const char *name = name_of_state(&optimizer->method, role, parameter->dtype);
        if (!name)
            continue;
        struct state_entry *entry = &optimizer->state[optimizer->state_count++];
        entry->tensor = tensors[role] =
            clt_retain(role == ROLE_MASTER ? clt__convert(s, parameter, wide)
                                           : clt_zeros(s, wide, clt_shape_of(parameter)));
        (void)snprintf(entry->name, sizeof entry->name, "%d.%s", number, name);
    }
}

struct decay {
    double of_all;
    const double *of_each;
};

static clt_optimizer *new_optimizer(clt_scope *s, int count, clt_tensor *const *parameters,
                                    const struct method *method, struct decay decay)
{
    if (!check_parameters(s, count, parameters) ||
        !check_range(s, "max_grad_norm", method->most_norm, INFINITY))
        return NULL;
    clt_optimizer *optimizer = calloc(1, sizeof *optimizer);
    if (!optimizer)
        return clt__fail_to_allocate(s);
    optimizer->method = *method;
    optimizer->parameters = calloc((size_t)count + 1, sizeof *optimizer->parameters);
    optimizer->state = calloc((size_t)count * (ROLES - ROLE_MASTER) + 1, sizeof *optimizer->state);
    if (!optimizer->parameters || !optimizer->state) {
        free(optimizer->parameters);
        free(optimizer->state);
        free(optimizer);
        return clt__fail_to_allocate(s);
    }
    optimizer->steps = clt_retain(clt_zeros(s, CLT_I64, CLT_NO_DIMS));
    optimizer->state[optimizer->state_count++] = (struct state_entry){optimizer->steps, "step"};
    for (int i = 0; i < count && clt_error(s) == CLT_OK; i++) {
        struct optimized *optimized = &optimizer->parameters[optimizer->count++];
        optimized->tensors[ROLE_PARAMETER] = clt_retain(parameters[i]);
        optimized->weight_decay = decay.of_each ? decay.of_each[i] : decay.of_all;
        check_range(s, "weight_decay", optimized->weight_decay, INFINITY);
        add_state(s, optimizer, i, parameters[i]);
    }
    if (clt_error(s) == CLT_OK)
        return optimizer;
    clt_optimizer_release(optimizer);
    return NULL;
}

static clt_optimizer *sgd(clt_scope *s, int count, clt_tensor *const *parameters,
                          const clt_sgd_options *options)
{
    if (!clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved)) ||
        !check_range(s, "momentum", options->momentum, INFINITY) ||
        !check_range(s, "dampening", options->dampening, INFINITY))
        return NULL;
    if (options->nesterov && (options->momentum == 0 || options->dampening != 0))
        return clt__fail(s, CLT_VALUE_ERROR, "`nesterov` needs momentum, and no dampening");
    struct method method = {.nesterov = options->nesterov,
                            .decays = {options->momentum},
                            .shares = {1 - options->dampening},
                            .most_norm = options->max_grad_norm};
    return new_optimizer(s, count, parameters, &method,
                         (struct decay){options->weight_decay, options->weight_decays});
}

clt_optimizer *clt_sgd(clt_scope *s, int count, clt_tensor *const *parameters, const clt_sgd_options *options)
{
    clt_optimizer *optimizer = NULL;
    COMMAND_IF(s, clt__enter(s, __func__, count, parameters),
               optimizer = sgd(s, count, parameters, options ? options : &(clt_sgd_options){0}));
    return optimizer;
}

static double or_default(double option, double otherwise)
{
    return option != 0 ? option : otherwise;
}

static clt_optimizer *adamw(clt_scope *s, int count, clt_tensor *const *parameters,
                            const clt_adamw_options *options)
{
    double first = or_default(options->betas[0], 0.9), second = or_default(options->betas[1], 0.999);
    struct method method = {.is_adamw = true,
                            .decays = {first, second},
                            .shares = {1 - first, 1 - second},
                            .epsilon = or_default(options->eps, 1e-8),
                            .most_norm = options->max_grad_norm};
    if (!clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved)) ||
        !check_range(s, "betas[0]", first, 1) || !check_range(s, "betas[1]", second, 1) ||
        !check_range(s, "eps", method.epsilon, INFINITY))
        return NULL;
    return new_optimizer(s, count, parameters, &method,
                         (struct decay){or_default(options->weight_decay, 0.01), options->weight_decays});
}

clt_optimizer *clt_adamw(clt_scope *s, int count, clt_tensor *const *parameters,
                         const clt_adamw_options *options)
{
    clt_optimizer *optimizer = NULL;
    COMMAND_IF(s, clt__enter(s, __func__, count, parameters),
               optimizer = adamw(s, count, parameters, options ? options : &(clt_adamw_options){0}));
    return optimizer;
}

int clt_optimizer_state_count(const clt_optimizer *optimizer)
{
    return optimizer ? optimizer->state_count : 0;
}

const char *clt_optimizer_state_name(const clt_optimizer *optimizer, int index)
{
    return index >= 0 && index < clt_optimizer_state_count(optimizer) ? optimizer->state[index].name : NULL;
}

bool clt__check_optimizer(clt_scope *s, const clt_optimizer *optimizer)
{
    return optimizer ? clt__check_operands(s, 1, &optimizer->steps)
                     : (bool)clt__fail(s, CLT_VALUE_ERROR, "the optimizer is NULL");
}

static clt_tensor *state(clt_scope *s, const clt_optimizer *optimizer, int index)
{
    if (!clt__check_optimizer(s, optimizer))
        return NULL;
    if (!clt_optimizer_state_name(optimizer, index))
        return clt__fail(s, CLT_INDEX_ERROR, "entry %d is out of range for a state of %d", index,
                         optimizer->state_count);
    return clt_keep(s, optimizer->state[index].tensor);
}

clt_tensor *clt_optimizer_state(clt_scope *s, const clt_optimizer *optimizer, int index)
{
    return CREATION(s, state(s, optimizer, index));
}

void clt_optimizer_release(clt_optimizer *optimizer)
{
    if (!optimizer)
        return;
    for (int i = 0; i < optimizer->count; i++)
        for (int role = 0; role < ROLES; role++)
            clt_release(optimizer->parameters[i].tensors[role]);
    clt_release(optimizer->steps);
    free(optimizer->parameters);
    free(optimizer->state);
    free(optimizer);
}
