/* The families of kernels, and their checks. Each check is given a scope that was opened for it. */
#ifndef CLT_TOOLS_CHECK_FAMILIES_H
#define CLT_TOOLS_CHECK_FAMILIES_H

#include "probe.h"

typedef void check_function(clt_scope *s);

#define MOST_CHECKS 6
#define MOST_REMEDIES 4

/* Settings are written as the variables of the environment that a user would set. */
struct family {
    const char *name;
    check_function *checks[MOST_CHECKS];
    const char *setting;                 /* that selects its kernels; or NULL */
    const char *remedies[MOST_REMEDIES]; /* besides those that may help any family */
};

extern const struct family families[];
extern const int family_count;

/* generated.c */
check_function check_maps, check_functions, check_reductions, check_random_numbers, check_binaries;

/* routines.c */
check_function check_scans, check_sorts, check_searches, check_scatters;

/* products.c */
check_function check_thin_products, check_products, check_half_products;

/* layers.c */
check_function check_convolutions, check_attention, check_gradients;

/* mathematics.c */
check_function check_transforms, check_linear_algebra, check_sparse_products;

/* speed.c. It prints a table. */
check_function check_speed;

#endif
