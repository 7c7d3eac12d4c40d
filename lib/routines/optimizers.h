/* A step of AdamW or SGD, as a conditional write (exec/conditions.h). */
#ifndef CLT_ROUTINES_OPTIMIZERS_H
#define CLT_ROUTINES_OPTIMIZERS_H

#include "graph/routine.h"

/* The arrays of one parameter. All but the first two are all of their storages, in the type that the
 * parameter computes in. So may the gradient be. */
enum training_role {
    ROLE_GRADIENT,
    ROLE_PARAMETER,
    ROLE_MASTER,
    ROLE_FIRST_MOMENT,
    ROLE_SECOND_MOMENT,
    ROLES
};

/* Here and below, an int is the number of an extent, or NO_EXTENT. */
#define NO_EXTENT (-1)

struct trainee {
    int extents[ROLES];
    double weight_decay;
};

struct method {
    bool is_adamw, nesterov;
    double decays[2], shares[2]; /* a moment becomes so much of itself, and so much of its new term */
    double epsilon;
    double most_norm; /* or 0 */
};

struct optimizer_step {
    struct method method;
    int steps;      /* an i64 that is all of its storage, and the first target */
    int rate, norm; /* f64 if any parameter is, else f32. The norm is all of its storage */
    int count;      /* at least 1 */
    const struct trainee *trainees;
};

extern const struct routine clt__optimizer_routine;

#endif
