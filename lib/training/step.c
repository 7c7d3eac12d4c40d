/* An optimizer's step, as one conditional write. */
#include <math.h>
#include <stdlib.h>

#include "ops/axes.h"
#include "scope/conditional.h"
#include "scope/record.h"
#include "scope/rule.h"
#include "training/optimizer.h"

/* The tensors of the write. */
struct list {
    int count;
    clt_tensor **tensors;
};

static int add(struct list *list, clt_tensor *x)
{
    if (!x)
        return NO_EXTENT;
    list->tensors[list->count] = x;
    return list->count++;
}

static bool check_gradient(clt_scope *s, int number, const clt_tensor *parameter, const clt_tensor *gradient)
{
    if (!clt__sizes_agree(gradient, parameter, -1))
        return clt__fail(s, CLT_SHAPE_ERROR, "gradient %d has shape %s, and its parameter %s", number,
                         SHAPE_TEXT(gradient), SHAPE_TEXT(parameter));
    return has_kind(gradient->dtype, KIND_FLOAT) ||
           clt__fail(s, CLT_TYPE_ERROR, "gradient %d is %s, not a real float", number,
                     clt_dtype_name(gradient->dtype));
}

static bool check_rate(clt_scope *s, clt_tensor *rate)
{
    if (!rate)
        return clt__fail(s, CLT_VALUE_ERROR, "the learning rate is NULL; give one with clt_float");
    if (!clt__check_operands(s, 1, &rate))
        return false;
    if (!has_kind(rate->dtype, KIND_REAL))
        return clt__fail(s, CLT_TYPE_ERROR, "the learning rate is %s, not real", clt_dtype_name(rate->dtype));
    if (rate->rank)
        return clt__fail(s, CLT_SHAPE_ERROR, "the learning rate has rank 0, not shape %s", SHAPE_TEXT(rate));
    double known = rate->weak ? clt__scalar_convert(rate->exact, CLT_F64).f64 : 0;
    return (known >= 0 && isfinite(known)) ||
           clt__fail(s, CLT_VALUE_ERROR, "the learning rate %g is negative or not finite", known);
}

static bool check_step(clt_scope *s, const clt_optimizer *optimizer, int count, clt_tensor *const *gradients,
                       clt_tensor *rate)
{
    if (!clt__check_optimizer(s, optimizer) || !check_rate(s, rate))
        return false;
    if (count != optimizer->count)
        return clt__fail(s, CLT_VALUE_ERROR, "there are %d gradients for %d parameters", count,
                         optimizer->count);
    for (int i = 0; i < count; i++) {
        const clt_tensor *parameter = optimizer->parameters[i].tensors[ROLE_PARAMETER];
        if (clt_is_watched(parameter))
            return clt__fail(s, CLT_UNSUPPORTED_ERROR,
                             "a step has no gradient, and a tape still follows parameter %d; end it first, "
                             "as clt_gradients does",
                             i);
        if (!check_gradient(s, i, parameter, gradients[i]) || !clt__refuse_watched(s, gradients[i]))
            return false;
    }
    return clt__refuse_watched(s, rate);
}

/* Lists what the step reads. Empty parameters get no trainee. */
static void list_inputs(clt_scope *s, const clt_optimizer *optimizer, clt_tensor *const *gradients,
                        clt_tensor *rate, struct list *list, struct optimizer_step *step,
                        struct trainee *trainees)
{
    clt_dtype widest = CLT_F32;
    for (int i = 0; i < optimizer->count; i++) {
        const clt_tensor *parameter = optimizer->parameters[i].tensors[ROLE_PARAMETER];
        if (!parameter->size)
            continue;
        clt_dtype wide = clt__dtypes[parameter->dtype].computed;
        widest = wide == CLT_F64 ? wide : widest;
        clt_tensor *gradient =
            clt__convert(s, gradients[i], gradients[i]->dtype == parameter->dtype ? parameter->dtype : wide);
        trainees[step->count].weight_decay = optimizer->parameters[i].weight_decay;
        trainees[step->count++].extents[ROLE_GRADIENT] = add(list, gradient);
    }
    clt_tensor *norm =
        optimizer->method.most_norm != 0 ? clt_total_norm(s, list->count, list->tensors, 2) : NULL;
    step->norm = add(list, norm ? clt__convert(s, norm, widest) : NULL);
    step->rate = add(list, clt__convert(s, rate, widest));
}

static void list_targets(const clt_optimizer *optimizer, struct list *list, struct optimizer_step *step,
                         struct trainee *trainee)
{
    step->steps = add(list, optimizer->steps);
    for (int i = 0; i < optimizer->count; i++) {
        clt_tensor *const *tensors = optimizer->parameters[i].tensors;
        if (!tensors[ROLE_PARAMETER]->size)
            continue;
        for (int role = ROLE_PARAMETER; role < ROLES; role++)
            trainee->extents[role] = add(list, tensors[role]);
        trainee++;
    }
}

static void take_step(clt_scope *s, const clt_optimizer *optimizer, int count, clt_tensor *const *gradients,
                      clt_tensor *rate)
{
    if (!check_step(s, optimizer, count, gradients, rate))
        return;
    /* Besides the parameters' tensors there are the norm, the rate and the count of steps. */
    struct list list = {0, calloc((size_t)count * ROLES + 3, sizeof(clt_tensor *))};
    struct trainee *trainees = calloc((size_t)count + 1, sizeof *trainees);
    if (list.tensors && trainees) {
        struct optimizer_step step = {.method = optimizer->method, .trainees = trainees};
        list_inputs(s, optimizer, gradients, rate, &list, &step, trainees);
        int read_count = list.count;
        list_targets(optimizer, &list, &step, trainees);
        if (step.count && clt__check_operands(s, list.count - read_count, list.tensors + read_count))
            clt__write_if_sound(s, &(struct conditional_use){&clt__optimizer_routine, &step, list.count,
                                                             read_count, list.tensors});
    } else {
        clt__fail_to_allocate(s);
    }
    free(list.tensors);
    free(trainees);
}

clt_status clt_optimizer_step(clt_scope *s, clt_optimizer *optimizer, int count, clt_tensor *const *gradients,
                              clt_tensor *lr)
{
    return COMMAND_IF(s, clt__enter(s, __func__, count, gradients),
                      take_step(s, optimizer, count, gradients, lr));
}
