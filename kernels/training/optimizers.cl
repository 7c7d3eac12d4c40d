/* A step of AdamW or SGD, with PyTorch's arithmetic: one pass over each parameter and its state, in place.
 *
 * ADAMW or else SGD, which may have MOMENTUM and NESTEROV. With HALVES, a parameter has a wide master that
 * takes the step, and with WIDE_GRADIENTS so are its gradients. FACTOR is the widest type of any parameter. */

#include "report.cl"
#include "training/slots.cl"

/* These two mirror lib/routines/optimizers.c. */
enum { PROCEEDS, IS_FIRST, RATE, CLIP, FIRST_CORRECTION, SECOND_CORRECTION };

struct slot {
    long first_group, size;
    long parameter_offset, gradient_offset;
};

struct batch {
    struct slot slots[SLOTS];
    E decays[SLOTS];
    E first_decay, first_share, second_decay, second_share, epsilon; /* of the two moments */
};

/* Decides whether there is a step, and works out what is the same for all elements.
 * `norm` is that of all gradients, if `most_norm` is not 0. */
kernel void decide(global FACTOR *factors, global const long *steps, global const FACTOR *rate, long rate_offset,
                   global const FACTOR *norm, FACTOR most_norm, FACTOR first_logarithm, FACTOR second_logarithm,
                   CONDITION_PARAMETERS)
{
    if (get_global_id(0))
        return;
    const long step = *steps + 1;
    const FACTOR clip = most_norm != 0 ? most_norm / (*norm + (FACTOR)PRECISE(1e-6)) : 1;
    factors[PROCEEDS] = CONDITION_HOLDS();
    factors[IS_FIRST] = step == 1;
    factors[RATE] = rate[rate_offset];
    factors[CLIP] = clip > 1 ? 1 : clip;
    /* 1 - beta^step, which would cancel. */
    factors[FIRST_CORRECTION] = -expm1(step * first_logarithm);
    factors[SECOND_CORRECTION] = sqrt(-expm1(step * second_logarithm));
}

#if WIDE_GRADIENTS
#define GRADIENT E
#define load_gradient load_wide
#else
#define GRADIENT S
#define load_gradient load_stored
#endif

/* Those that the optimizer or the type has no use for are null. */
#define SLOT_PARAMETERS(i) \
    global const GRADIENT *gradient##i, global S *parameter##i, global E *master##i, global E *first##i, global E *second##i,

#define CHOOSE_SLOT(i)                                  \
    if (group >= batch.slots[i].first_group) {          \
        slot = batch.slots[i], decay = batch.decays[i]; \
        gradients = gradient##i, parameters = parameter##i, masters = master##i, firsts = first##i, seconds = second##i; \
    }

/* One launch gets `steps`, and counts the step. */
kernel void update(FOR_SLOTS(SLOT_PARAMETERS) global long *steps, global const FACTOR *factors, struct batch batch)
{
    if (factors[PROCEEDS] == 0)
        return;
    if (steps && get_global_id(0) == 0)
        ++*steps;
    const long group = get_group_id(0);
    struct slot slot;
    E decay;
    global const GRADIENT *gradients;
    global S *parameters;
    global E *masters, *firsts, *seconds;
    FOR_SLOTS(CHOOSE_SLOT)
    gradients += slot.gradient_offset;
    parameters += slot.parameter_offset;
    const E rate = factors[RATE], clip = factors[CLIP];
#if ADAMW
    const E stride = factors[RATE] / factors[FIRST_CORRECTION], correction = 1 / factors[SECOND_CORRECTION];
#elif MOMENTUM
    const bool is_first = factors[IS_FIRST] != 0;
#endif

    FOR_VECTORS(at, group - slot.first_group, slot.size) {
        const long left = end - at;
        T gradient = load_gradient(gradients, at, left) * clip, weight = load_stored(parameters, at, left);
#if HALVES
        /* A parameter that is not its rounded master has been assigned since the last step. */
        const T master = load_wide(masters, at, left);
        weight = FN(narrow)(master) == weight ? master : weight;
#endif
#if ADAMW
        T first = load_wide(firsts, at, left), second = load_wide(seconds, at, left);
        first = first * batch.first_decay + gradient * batch.first_share;
        second = second * batch.second_decay + gradient * batch.second_share * gradient;
        weight = weight * (1 - rate * decay) - stride * first / (sqrt(second) * correction + batch.epsilon);
        store_wide(firsts, at, left, first);
        store_wide(seconds, at, left, second);
#else
        if (decay != 0)
            gradient += decay * weight;
#if MOMENTUM
        const T first =
            is_first ? gradient : load_wide(firsts, at, left) * batch.first_decay + gradient * batch.first_share;
        store_wide(firsts, at, left, first);
        gradient = NESTEROV ? gradient + batch.first_decay * first : first;
#endif
        weight -= rate * gradient;
#endif
#if HALVES
        store_wide(masters, at, left, weight);
#endif
        store_stored(parameters, at, left, weight);
    }
}
