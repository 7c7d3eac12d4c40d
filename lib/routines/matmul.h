/* The routine for batches of matrix products. */
#ifndef CLT_ROUTINES_MATMUL_H
#define CLT_ROUTINES_MATMUL_H

#include "base/settings.h"
#include "graph/routine.h"

#define MATMUL_BATCH_AXES 2

/* (m, k) times (k, n), `batches` times. */
struct matmul_sizes {
    int64_t batches, m, n, k;
};

/* Whether the routine should compute such a product, rather than a generated reduction. */
bool clt__matmul_suits(const struct settings *settings, clt_dtype dtype, struct matmul_sizes sizes);

/* Its inputs have the result's type and the shapes (batch, batch, m, k) and (batch, batch, n, k), with any
 * strides. The batch axes broadcast. */
extern const struct routine clt__matmul_routine;

#endif
