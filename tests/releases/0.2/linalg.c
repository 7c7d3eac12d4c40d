/* Linear algebra. */
#include "../expect.h"

#define DIAGONAL MATRIX(2, 4, 0, 0, 1)
#define DEFINITE MATRIX(2, 4, 2, 2, 5)

static void solving(void)
{
    clt_tensor *b = FLOATS(8, 12), *residuals, *rank, *values;
    IS(clt_solve(s, DEFINITE, b), "float32 2", 1, 2);
    IS(clt_inv(s, DEFINITE), "float32 2 2", 0.3125, -0.125, -0.125, 0.25);
    IS(clt_solve_triangular(s, DEFINITE, b, false, false), "float32 2", 2, 1.6);
    IS(clt_solve_triangular(s, DEFINITE, b, true, true), "float32 2", -16, 12);
    IS(clt_cholesky_solve(s, b, MATRIX(2, 2, 0, 1, 2), false), "float32 2", 1, 2);
    IS(clt_lstsq(s, MATRIX(2, 1, 1), FLOATS(1, 3), -1, &residuals, &rank, &values), "float32 1", 2);
    IS(clt_sum(s, residuals, CLT_ALL_AXES, false), "float32", 2);
    IS(rank, "int64", 1);
    IS(values, "float32 1", sqrt(2));
    IS(clt_pinv(s, MATRIX(1, 3, 4), NULL), "float32 2 1", 0.12, 0.16);
    IS(clt_matrix_rank(s, DIAGONAL, clt_float(s, 0.5)), "int64", 1);
    FAILS(clt_to_host(s, clt_inv(s, MATRIX(2, 1, 2, 2, 4))), CLT_LINALG_ERROR);
}

static void factoring(void)
{
    clt_tensor *first, *second, *third;
    IS(clt_cholesky(s, DEFINITE, true), "float32 2 2", 2, 1, 0, 2);
    clt_lu(s, MATRIX(2, 1, 3, 2, 4), &first, &second, &third);
    IS(first, "float32 2 2", 0, 1, 1, 0);
    IS(second, "float32 2 2", 1, 0, 0.5, 1);
    IS(third, "float32 2 2", 2, 4, 0, 1);
    clt_qr(s, MATRIX(2, 3, 4), false, &first, &second);
    IS(first, "float32 2 1", -0.6, -0.8);
    IS(second, "float32 1 1", -5);
    IS(clt_det(s, DEFINITE), "float32", 16);
    clt_slogdet(s, MATRIX(2, 1, 3, 2, 4), &first, &second);
    IS(first, "float32", -1);
    IS(second, "float32", log(2));
}

static void spectra(void)
{
    clt_tensor *u, *values, *vectors;
    clt_eigh(s, DIAGONAL, false, &values, &vectors);
    IS(values, "float32 2", 1, 4);
    IS(clt_abs(s, vectors), "float32 2 2", 0, 1, 1, 0);
    IS(clt_eigvalsh(s, MATRIX(2, 2, 1, 99, 2), true), "float32 2", 1, 3);
    clt_svd(s, MATRIX(1, 3, 4), false, &u, &values, &vectors);
    IS(values, "float32 1", 5);
    IS(clt_matmul(s, u, vectors), "float32 1 2", 0.6, 0.8);
    IS(clt_svdvals(s, DIAGONAL), "float32 2", 4, 1);
    clt_eig(s, MATRIX(1, 7), &values, &vectors);
    IS(values, "complex64 1", 7, 0);
    IS(vectors, "complex64 1 1", 1, 0);
    IS(clt_eigvals(s, MATRIX(1, -2)), "complex64 1", -2, 0);
}

int main(void)
{
    s = clt_open(NULL);
    solving();
    factoring();
    spectra();
    IS(clt_matrix_norm(s, MATRIX(2, 1, -2, 3, 4), CLT_NORM_INF, true), "float32 1 1", 7);
    IS(clt_cond(s, DIAGONAL, CLT_NORM_2), "float32", 4);
    IS(clt_matrix_power(s, MATRIX(2, 1, 1, 1, 0), 5), "float32 2 2", 8, 5, 5, 3);
    IS(clt_expm(s, MATRIX(1, 2)), "float32 1 1", exp(2));
    IS(clt_trace(s, DEFINITE, 1, CLT_I32), "int32", 2);
    IS(clt_outer(s, FLOATS(1, 2), FLOATS(3, 4)), "float32 2 2", 3, 4, 6, 8);
    IS(clt_cross(s, FLOATS(1, 2, 3), FLOATS(4, 5, 6), -1), "float32 3", -3, 6, -3);
    return finish();
}
