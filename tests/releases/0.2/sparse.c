/* Sparse matrices and conjugate gradients. */
#include "../expect.h"

/* Also releases the matrix. */
static clt_tensor *dense(clt_csr *a)
{
    clt_tensor *x = clt_csr_to_dense(s, a);
    clt_csr_release(a);
    return x;
}

static clt_tensor *multiply(clt_scope *scope, clt_tensor *x, void *a)
{
    return clt_csr_matmul(scope, a, x);
}

static void solving(void)
{
    clt_csr *a = clt_csr_from_dense(s, MATRIX(2, 4, 2, 2, 5));
    clt_cg_options options = {
        .rtol = 1e-7, .max_iterations = 1, .x0 = FLOATS(0, 0), .diagonal = clt_float(s, 1)};
    clt_cg_report report;
    IS(clt_cg(s, a, FLOATS(1, 0), &options, &report), "float32 2", 0.25, 0);
    HOLDS(!report.converged && !report.broke_down && report.iterations == 1 &&
          fabs(report.residual - 0.5) < 1e-6);
    IS(clt_cg_operator(s, multiply, a, FLOATS(8, 12), NULL, NULL), "float32 2", 1, 2);
    clt_csr_release(a);
}

int main(void)
{
    s = clt_open(NULL);
    clt_csr *a = clt_csr_from_parts(s, FLOATS(1, 2, 3), INTS(0, 2, 1), INTS(0, 2, 3), CLT_DIMS(2, 3));
    HOLDS(clt_csr_dtype_of(a) == CLT_F32 && clt_csr_shape_of(a).at[1] == 3 && clt_csr_nnz_of(a) == 3);
    IS(clt_csr_data(s, a), "float32 3", 1, 2, 3);
    IS(clt_csr_indices(s, a), "int32 3", 0, 2, 1);
    IS(clt_csr_rows(s, a), "int32 3", 0, 0, 1);
    IS(clt_csr_indptr(s, a), "int32 3", 0, 2, 3);
    IS(clt_csr_matmul(s, a, FLOATS(1, 10, 100)), "float32 2", 201, 30);
    IS(clt_matmul_csr(s, FLOATS(1, 10), a), "float32 3", 1, 30, 2);
    IS(clt_csr_diagonal(s, a, 2), "float32 1", 2);
    IS(clt_csr_sum(s, a, 1), "float32 2", 3, 3);
    IS(dense(clt_csr_with_data(s, a, INTS(4, 5, 6))), "int32 2 3", 4, 0, 5, 0, 6, 0);
    IS(dense(clt_csr_transpose(s, a)), "float32 3 2", 1, 0, 0, 3, 2, 0);
    IS(dense(clt_csr_multiply(s, a, FLOATS(1, 10, 100))), "float32 2 3", 1, 0, 200, 0, 30, 0);
    IS(dense(clt_csr_from_coordinates(s, FLOATS(1, 2), INTS(0, 0), INTS(1, 1), CLT_DIMS(1, 2))),
       "float32 1 2", 0, 3);

    char path[1000];
    snprintf(path, sizeof path, "%.*s/stored/scipy.npz", (int)(strrchr(__FILE__, '/') - __FILE__), __FILE__);
    IS(dense(clt_csr_load(s, path)), "float32 2 3", -3, -2, -1, 0, 61, 124);
    clt_csr_release(a);
    solving();
    return finish();
}
