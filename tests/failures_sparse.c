/* Failures in turn, around sparse matrices. Generic kernels and the host do most of the work, since that
 * needs few programs. */
#include "trial.h"

#include <unistd.h>

#include "crafted.h"

#define GENERIC "cache_dir=", "compile=never"
#define SETTINGS GENERIC, "small_work=host"

__attribute__((constructor)) static void take_a_sample(void)
{
    trial_stride = 13;
}

#define LONG_ROW 1088 /* too long for a tile, and a multiple of the ramp's 17 */

/* Its first row is empty, and its second has the ramp in column 1. */
WORKLOAD(a_sparse_product_on_either_side, SETTINGS)
{
    clt_tensor *data = RAMP(s, CLT_DIMS(LONG_ROW)), *x = RAMP(s, CLT_DIMS(2));
    clt_csr *a;
    STEP(s, a = clt_csr_from_parts(s, data, clt_ones(s, CLT_I32, CLT_DIMS(LONG_ROW)),
                                   clt_from_host(s, CLT_I32, CLT_DIMS(3), (int32_t[]){0, 0, LONG_ROW}),
                                   CLT_DIMS(2, 2)));
    EXPECT(s, clt_add(s, clt_csr_matmul(s, a, x), x), ramp(i) * (8 * LONG_ROW + 1));
    EXPECT(s, clt_matmul_csr(s, x, a), ramp(i) * 8 * LONG_ROW);
    clt_csr_release(a);
}

/* The ramp's 0, 5 and 10, of which the last two share a place. */
WORKLOAD(a_sparse_matrix_from_coordinates, SETTINGS)
{
    clt_tensor *data = RAMP(s, CLT_DIMS(3)), *places;
    clt_csr *a;
    STEP(s, places = clt_from_host(s, CLT_I64, CLT_DIMS(3), (int64_t[]){1, 0, 0}));
    STEP(s, a = clt_csr_from_coordinates(s, data, places, places, CLT_DIMS(2, 2)));
    EXPECT(s, clt_csr_data(s, a), i == 0 ? 15 : 0);
    clt_csr_release(a);
}

WORKLOAD(a_sparse_matrix_from_a_file, SETTINGS)
{
    shim_spare(true);
    struct path path = scratch_path("sparse.npz");
    if (access(path.text, F_OK) != 0)
        craft_sparse_npz("sparse.npz");
    shim_spare(false);
    clt_csr *a;
    STEP(s, a = clt_csr_load(s, path.text));
    EXPECT(s, clt_csr_data(s, a), ramp(i + 1));
    clt_csr_release(a);
}

static clt_tensor *twice(clt_scope *s, clt_tensor *x, void *user UNUSED)
{
    return clt_add(s, x, x);
}

WORKLOAD(conjugate_gradients, GENERIC)
{
    clt_tensor *b = RAMP(s, CLT_DIMS(2));
    EXPECT(s, clt_cg_operator(s, twice, NULL, b, &(clt_cg_options){.check_every = 1}, NULL), ramp(i) / 2);
}
