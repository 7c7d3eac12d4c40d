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

/* Its inputs have the result's type and the shapes (batch, batch, m, k) and (batch, batch, n, k), with any
 * strides. The batch axes broadcast. */
extern const struct routine clt__matmul_routine;

/* The same for clt_warm: each of the device's back ends that has a stand-in for the type computes the
 * product. */
extern const struct routine clt__warming_matmul_routine;

#endif
