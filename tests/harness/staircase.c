/* The staircase is L L', where L has ones on and below its diagonal. */
#include "staircase.h"

#include <stdlib.h>

#define TOLERANCE 1e-4

static double weight(int64_t member)
{
    return (double)((member + 1) * (member + 1));
}

static double stair(int64_t i, int64_t j)
{
    return (double)(i < j ? i : j) + 1;
}

/* In descending order. They are its singular values too. */
static double eigenvalue(int64_t k, int64_t n)
{
    return 0.25 / pow(sin((double)(2 * k + 1) * M_PI / (double)(4 * n + 2)), 2);
}

/* Declares `array`, with the formula for each element (i, j) of each `member`. */
#define TABULATE(array, count, rows, columns, formula)                                              \
    size_t array##_size = (size_t)((count) * (rows) * (columns));                                   \
    double *array = malloc(array##_size * sizeof(double)); /* NOLINT(bugprone-macro-parentheses) */ \
    for (int64_t member = 0, at = 0; member < (count); member++)                                    \
        for (int64_t i = 0; i < (rows); i++)                                                        \
            for (int64_t j = 0; j < (columns); j++)                                                 \
    (array)[at++] = (formula)

#define ASSERT_FORMULA(s, x, count, rows, columns, scale, formula)                           \
    do {                                                                                     \
        TABULATE(expected, count, rows, columns, formula);                                   \
        ASSERT_ARRAY_AT_SCALE(s, clt_real(s, x), TOLERANCE, scale, expected_size, expected); \
        free(expected);                                                                      \
    } while (0)

clt_tensor *staircases(clt_scope *s, int64_t count, int64_t n)
{
    TABULATE(elements, count, n, n, weight(member) * stair(i, j));
    clt_tensor *x = tensor_of(s, CLT_F32, CLT_DIMS(count, n, n), elements_size, elements);
    free(elements);
    return x;
}

/* Upside down, the matrix needs its rows exchanged. */
void check_eliminations(clt_scope *s, clt_dtype dtype, int64_t count, int64_t n)
{
    clt_tensor *a = clt_astype(s, staircases(s, count, n), dtype), *flipped = clt_flip(s, a, CLT_DIMS(1));
    clt_tensor *factor = clt_cholesky(s, a, false), *p, *l, *u;
    ASSERT_FORMULA(s, factor, count, n, n, 1, (double)(member + 1) * (j <= i));
    ASSERT_FORMULA(s, clt_cholesky_solve(s, clt_slice(s, a, 2, -1, n, 1), factor, false), count, n, 1, 1,
                   i == n - 1);
    ASSERT_FORMULA(s, clt_solve(s, flipped, clt_slice(s, flipped, 2, 0, 2, 1)), count, n, 2, (double)n,
                   i == j);
    clt_lu(s, clt_roll(s, a, CLT_DIMS(1), CLT_DIMS(2)), &p, &l, &u);
    ASSERT_FORMULA(s, clt_matmul(s, p, clt_matmul(s, l, u)), count, n, n, 1,
                   weight(member) * stair(i, (j + n - 1) % n));
}

void check_spectra(clt_scope *s, clt_dtype dtype, int64_t count, int64_t n)
{
    clt_tensor *a = clt_astype(s, staircases(s, count, n), dtype), *values, *left, *right;
    double scale = weight(count - 1) * eigenvalue(0, n) / 10;
    clt_eigh(s, a, false, &values, &left);
    ASSERT_FORMULA(s, values, count, n, 1, scale, weight(member) * eigenvalue(n - 1 - i, n));
    right = clt_conj(s, clt_matrix_transpose(s, left));
    ASSERT_FORMULA(s, clt_matmul(s, clt_multiply(s, left, clt_expand_dims(s, values, CLT_DIMS(1))), right),
                   count, n, n, scale, weight(member) * stair(i, j));
    clt_svd(s, clt_flip(s, a, CLT_DIMS(1)), false, &left, &values, &right);
    ASSERT_FORMULA(s, values, count, n, 1, scale, weight(member) * eigenvalue(i, n));
    ASSERT_FORMULA(s, clt_matmul(s, clt_multiply(s, left, clt_expand_dims(s, values, CLT_DIMS(1))), right),
                   count, n, n, scale, weight(member) * stair(n - 1 - i, j));
}

void check_reflections(clt_scope *s, clt_dtype dtype, int64_t copies, int64_t n)
{
    clt_tensor *q, *r;
    clt_qr(s, clt_tile(s, clt_astype(s, staircases(s, 1, n), dtype), CLT_DIMS(copies, 1)), false, &q, &r);
    ASSERT_FORMULA(s, clt_matmul(s, q, r), 1, copies * n, n, (double)n, stair(i % n, j));
    ASSERT_FORMULA(s, clt_matmul(s, clt_conj(s, clt_matrix_transpose(s, q)), q), 1, n, n, 1, i == j);
}
