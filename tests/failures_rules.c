/* Failures in turn, in the gradients of linear algebra, transforms and sparse matrices. A step is a whole
 * gradient, since a failure ends its tape. The numbers are chosen so that nothing rounds. */
#include "trial.h"

#define SETTINGS "cache_dir=", "compile=never", "small_work=host"

__attribute__((constructor)) static void take_a_sample(void)
{
    trial_stride = 101;
}

/* Element i of the gradient at a 2 x 2 matrix. */
#define EXPECT_GRADIENT(function, matrix, ...)                                                               \
    do {                                                                                                     \
        clt_tensor *gradient;                                                                                \
        STEP(s, gradient = gradient_of_sum(s, function, clt_from_host(s, CLT_F32, CLT_DIMS(2, 2), matrix))); \
        EXPECT(s, gradient, ((const double[]){__VA_ARGS__})[i]);                                             \
    } while (0)

static const float singular[] = {1, 2, 2, 4}, diagonal[] = {4, 0, 0, 1};

static clt_tensor *solve_for_ones(clt_scope *s, clt_tensor *a)
{
    return clt_solve(s, a, clt_ones(s, CLT_F32, CLT_DIMS(2)));
}

static clt_tensor *lower_factor(clt_scope *s, clt_tensor *a)
{
    return clt_cholesky(s, a, false);
}

static clt_tensor *upper_of_lu(clt_scope *s, clt_tensor *a)
{
    clt_tensor *u;
    clt_lu(s, a, NULL, NULL, &u);
    return u;
}

static clt_tensor *squared_r(clt_scope *s, clt_tensor *a)
{
    clt_tensor *r;
    clt_qr(s, a, false, NULL, &r);
    return clt_square(s, r);
}

static clt_tensor *pseudo_inverse(clt_scope *s, clt_tensor *a)
{
    return clt_pinv(s, a, NULL);
}

/* The second element of each vector, squared, adds up to 1. */
static clt_tensor *squared_eigenvectors(clt_scope *s, clt_tensor *a)
{
    clt_tensor *values, *vectors;
    clt_eigh(s, a, false, &values, &vectors);
    return clt_multiply(s, clt_square(s, clt_select(s, vectors, 0, 1)), values);
}

static clt_tensor *rebuilt_from_svd(clt_scope *s, clt_tensor *a)
{
    clt_tensor *u, *values, *vh;
    clt_svd(s, a, true, &u, &values, &vh);
    return clt_matmul(s, clt_multiply(s, u, values), vh);
}

WORKLOAD(gradients_by_lu_factors, SETTINGS)
{
    EXPECT_GRADIENT(clt_det, singular, 4, -2, -2, 1);
    EXPECT_GRADIENT(upper_of_lu, diagonal, 1, 1, 0, 1);
}

WORKLOAD(gradients_that_solve, SETTINGS)
{
    EXPECT_GRADIENT(solve_for_ones, diagonal, -0.0625, -0.25, -0.25, -1);
    EXPECT_GRADIENT(clt_inv, diagonal, -0.0625, -0.25, -0.25, -1);
    EXPECT_GRADIENT(lower_factor, diagonal, 0.25, 0.25, 0.25, 0.5);
    EXPECT_GRADIENT(squared_r, diagonal, 8, 0, 0, 2);
}

WORKLOAD(gradients_of_spectra, SETTINGS)
{
    static const float apart[] = {2, 0, 0, 0};
    EXPECT_GRADIENT(squared_eigenvectors, diagonal, 0, 0, 0, 1);
    EXPECT_GRADIENT(rebuilt_from_svd, apart, 1, 1, 1, 1);
    EXPECT_GRADIENT(pseudo_inverse, diagonal, -0.0625, -0.25, -0.25, -1);
}

static clt_tensor *there_and_back(clt_scope *s, clt_tensor *x)
{
    return clt_irfft(s, clt_rfft(s, x, 4, 1, CLT_FFT_BACKWARD), 4, 1, CLT_FFT_BACKWARD);
}

WORKLOAD(gradients_of_transforms, SETTINGS, "fft=generic")
{
    EXPECT_GRADIENT(there_and_back, singular, 1, 1, 1, 1);
}

/* The matrix is released before the backward pass, so only the tape keeps its pattern. */
static clt_tensor *sparse_square(clt_scope *s, clt_tensor *x)
{
    clt_csr *a = clt_csr_from_dense(s, x);
    clt_tensor *y = clt_csr_matmul(s, a, x);
    clt_csr_release(a);
    return y;
}

static clt_tensor *sparse_solution(clt_scope *s, clt_tensor *x)
{
    clt_csr *a = clt_csr_from_dense(s, x);
    clt_tensor *y =
        clt_cg(s, a, clt_ones(s, CLT_F32, CLT_DIMS(2)), &(clt_cg_options){.check_every = 1}, NULL);
    clt_csr_release(a);
    return y;
}

WORKLOAD(gradients_of_sparse_matrices, SETTINGS)
{
    EXPECT_GRADIENT(sparse_square, diagonal, 8, 4, 1, 2);
    EXPECT_GRADIENT(sparse_solution, diagonal, -0.0625, 0, 0, -1);
}
