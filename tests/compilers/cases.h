/* The work whose programs make the corpus. */
#ifndef CLT_TESTS_COMPILERS_CASES_H
#define CLT_TESTS_COMPILERS_CASES_H

#include <cltensor.h>

enum {
    COLD = 1, /* its kernels only have to compile. Others must also keep their variables in registers */
    COLD_ON_INTEL = 2, /* a known fault, which docs/devices.md lists */
    GENERIC = 4,       /* it runs with compile=never */
    SLOW = 8           /* CI leaves it out */
};

struct work {
    const char *name;
    clt_tensor *(*make)(clt_scope *s, const struct work *work); /* what is left to evaluate, or NULL */
    int64_t sizes[3];
    clt_dtype dtype;
    int traits;
};

/* The last has no name. */
extern const struct work works[];

/* An operand, whose program is left out unless it is generic. */
clt_tensor *stored(clt_scope *s, clt_dtype dtype, clt_dims shape);

#endif
