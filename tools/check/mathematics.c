/* Checks of Fourier transforms, factorizations and sparse products. */
#include "families.h"

/* Number `i` of the transforms of complex rows, divided by the root of their length. */
static double transformed(const double *x, int64_t length, int64_t i)
{
    int64_t frequency = i / 2 % length;
    const double *row = x + 2 * (i / 2 - frequency);
    double sum = 0;
    for (int64_t k = 0; k < length; k++) {
        double angle = -2 * M_PI * (double)(k * frequency % length) / (double)length - (i % 2 ? M_PI / 2 : 0);
        sum += row[2 * k] * cos(angle) - row[2 * k + 1] * sin(angle);
    }
    return sum / sqrt((double)length);
}

static void check_transform(clt_scope *s, const char *name, int64_t rows, int64_t length)
{
    struct array x = sample(s, CLT_C64, CLT_DIMS(rows, length), -8, 8, 1.0 / 8);
    int64_t count = 2 * rows * length, spacing = count * length >> 21 | 1;
    EXPECT_EVERY(spacing, s, name, clt_fft(s, x.tensor, CLT_NONE, 1, CLT_FFT_ORTHO), count, 1e-4,
                 transformed(x.at, length, i));
}

void check_transforms(clt_scope *s)
{
    check_transform(s, "transforms of 1,024 points", 1031, 1024);
    check_transform(s, "transforms of 210 points", 53, 210);
    check_transform(s, "transforms of a prime length", 7, 1009);
    check_transform(s, "a long transform", 1, 65536);
}

/* ---- Linear algebra: the host multiplies the factors together again. */

#define TOLERANCE 3e-4

struct stack {
    int64_t count, n;
    struct array a; /* symmetric and positive definite, with elements of at most 1 */
};

/* The product of `left`, a diagonal if there is one, and `right` or its transpose, is `a` or else the
 * identity. */
static void require_product(const struct stack *stack, const double *left, const double *diagonal,
                            const double *right, bool transposed, const double *a)
{
    int64_t n = stack->n;
    for (int64_t i = 0; i < stack->count * n * n; i++) {
        int64_t matrix = i / (n * n), row = i / n % n, column = i % n;
        double sum = 0;
        for (int64_t k = 0; k < n; k++)
            sum += left[i - column + k] * (diagonal ? diagonal[matrix * n + k] : 1) *
                   right[matrix * n * n + (transposed ? column * n + k : k * n + column)];
        require_close(i, sum, a ? a[i] : row == column, TOLERANCE);
    }
}

static struct stack make_stack(clt_scope *s, int64_t count, int64_t n)
{
    double *a = sample(s, CLT_F32, CLT_DIMS(count, n, n), -8, 8, 1.0 / 256).at;
    for (int64_t i = 0; i < count * n * n; i++) {
        int64_t row = i / n % n, column = i % n;
        a[i] = row == column ? 1 : row < column ? a[i] : a[i + (column - row) * (n - 1)];
    }
    return (struct stack){count, n, upload(s, CLT_F32, CLT_DIMS(count, n, n), a)};
}

static void check_factors(clt_scope *s, int64_t count, int64_t n)
{
    struct stack stack = make_stack(s, count, n);
    int64_t all = count * n * n;
    bool small = count > 1;
    clt_tensor *x = stack.a.tensor, *left, *values, *right;

    const double *first = fetch(s, small ? "small inverses" : "an inverse", clt_inv(s, x), all);
    require_product(&stack, stack.a.at, NULL, first, false, NULL);
    first = fetch(s, small ? "small Cholesky factors" : "a Cholesky factor", clt_cholesky(s, x, false), all);
    require_product(&stack, first, NULL, first, true, stack.a.at);

    const char *name = small ? "small QR factors" : "QR factors";
    clt_qr(s, x, false, &left, &right);
    first = fetch(s, name, left, all);
    require_product(&stack, first, NULL, first, true, NULL);
    require_product(&stack, first, NULL, fetch(s, name, right, all), false, stack.a.at);

    name = small ? "small eigenvectors" : "eigenvectors";
    clt_eigh(s, x, false, &values, &left);
    first = fetch(s, name, left, all);
    require_product(&stack, first, NULL, first, true, NULL);
    require_product(&stack, first, fetch(s, name, values, count * n), first, true, stack.a.at);

    name = small ? "small singular vectors" : "singular vectors";
    clt_svd(s, x, false, &left, &values, &right);
    first = fetch(s, name, left, all);
    require_product(&stack, first, NULL, first, true, NULL);
    require_product(&stack, first, fetch(s, name, values, count * n), fetch(s, name, right, all), false,
                    stack.a.at);
}

void check_linear_algebra(clt_scope *s)
{
    check_factors(s, 301, 6);
    check_factors(s, 1, 150);
}

/* ---- Sparse products */

#define ROWS 1031
#define COLUMNS 5003

static void check_sparse_product(clt_scope *s, const char *name, const clt_csr *matrix, const double *dense,
                                 int64_t width)
{
    struct array x = sample(s, CLT_F32, width > 1 ? CLT_DIMS(COLUMNS, width) : CLT_DIMS(COLUMNS), -9, 9, 1);
    EXPECT(s, name, clt_csr_matmul(s, matrix, x.tensor), ROWS * width, 0,
           dot(dense + i / width * COLUMNS, 1, x.at + i % width, width, COLUMNS));
}

/* One row is full, every fifth is empty, and the others have about ten entries. */
void check_sparse_products(clt_scope *s)
{
    double *dense = new_numbers((int64_t)ROWS * COLUMNS);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        if (i / COLUMNS == 17 || (i / COLUMNS % 5 && i % 499 == 0))
            dense[i] = 1 + i % 7;
    clt_tensor *x = upload(s, CLT_F32, CLT_DIMS(ROWS, COLUMNS), dense).tensor;
    begin_step("making a sparse matrix");
    clt_csr *matrix = clt_csr_from_dense(s, x);
    require_success(s);
    check_sparse_product(s, "a sparse matrix times a vector", matrix, dense, 1);
    check_sparse_product(s, "a sparse matrix times a matrix", matrix, dense, 19);
    clt_csr_release(matrix);
}
