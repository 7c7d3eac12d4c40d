/* The routine for batches of matrix products. */
#ifndef CLT_ROUTINES_MATMUL_H
#define CLT_ROUTINES_MATMUL_H

#include "base/properties.h"
#include "base/settings.h"
#include "graph/routine.h"

#define MATMUL_BATCH_AXES 2

/* (m, k) times (k, n), `batches` times. */
struct matmul_sizes {
    int64_t batches, m, n, k;
};

/* The first refuses a `matmul` setting that names no back end, the second one that the device lacks. */
bool clt__check_matmul_name(const struct settings *settings, struct error *error);
bool clt__check_matmul_setting(const struct settings *settings, const struct properties *device,
                               struct error *error);

/* Whether the routine should compute such a product, rather than a generated reduction. */
bool clt__matmul_suits(const struct settings *settings, clt_dtype dtype, struct matmul_sizes sizes);

/* Whether the routine can take an operand that is `stored` in that type, for a result in `dtype`. Of whole
 * numbers it gives only u32, from narrow ones. */
bool clt__loads_as(clt_dtype stored, clt_dtype dtype);

/* Whether it should, if each of the operand's elements has that many `uses`; or else be given a copy. */
bool clt__converts_as_it_loads(const struct target *target, clt_dtype dtype, int64_t uses);

/* Its inputs have such types and the shapes (batch, batch, m, k) and (batch, batch, n, k), with any strides.
 * The batch axes broadcast. A third input, (n, blocks) in the type that the sums have, scales equal blocks of
 * B's lines. */
extern const struct routine clt__matmul_routine;

/* The same for clt_warm: each of the device's back ends that has a stand-in for the type computes the
 * product. */
extern const struct routine clt__warming_matmul_routine;

#endif
