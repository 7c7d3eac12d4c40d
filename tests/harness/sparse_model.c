/* The matrices and the products of sparse_model.h. */
#include "sparse_model.h"

#include <complex.h>
#include <stdlib.h>

#include "base/dtype.h"

static int parts_in(clt_dtype dtype)
{
    return has_kind(dtype, KIND_COMPLEX) ? 2 : 1;
}

/* Element `index` of an endless sequence. Sums of them stay small. */
static double complex number(clt_dtype dtype, int64_t index)
{
    uint64_t state = (uint64_t)index;
    double real = (double)random_between(&state, -3, 3), imaginary = (double)random_between(&state, -3, 3);
    return parts_in(dtype) == 2 ? real + imaginary * I : real;
}

static int32_t column_of(int64_t entry)
{
    uint64_t state = ~(uint64_t)entry;
    return (int32_t)random_between(&state, 0, MODEL_COLUMNS - 1);
}

static void put(double *values, clt_dtype dtype, int64_t index, double complex value)
{
    values[index * parts_in(dtype)] = creal(value);
    if (parts_in(dtype) == 2)
        values[2 * index + 1] = cimag(value);
}

static clt_tensor *numbers(clt_scope *s, clt_dtype dtype, int64_t count)
{
    double *values = calloc(2 * (size_t)count + 1, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        put(values, dtype, i, number(dtype, i));
    clt_tensor *x = tensor_of(s, dtype, CLT_DIMS(count), (size_t)(count * parts_in(dtype)), values);
    free(values);
    return x;
}

/* The caller frees it. */
static int32_t *indptr_of(const struct band *bands, int64_t *rows)
{
    *rows = 0;
    for (const struct band *band = bands; band->rows; band++)
        *rows += band->rows;
    int32_t *indptr = calloc((size_t)*rows + 1, sizeof *indptr), *start = indptr;
    for (const struct band *band = bands; band->rows; band++)
        for (int i = 0; i < band->rows; i++, start++)
            start[1] = start[0] + band->length;
    return indptr;
}

clt_csr *model_matrix(clt_scope *s, clt_dtype dtype, const struct band *bands)
{
    int64_t rows;
    int32_t *indptr = indptr_of(bands, &rows), entries = indptr[rows];
    int32_t *indices = calloc((size_t)entries + 1, sizeof *indices);
    for (int32_t entry = 0; entry < entries; entry++)
        indices[entry] = column_of(entry);
    clt_tensor *data = numbers(s, dtype, entries);
    clt_csr *a = clt_csr_from_parts(s, data, clt_from_host(s, CLT_I32, CLT_DIMS(entries), indices),
                                    clt_from_host(s, CLT_I32, CLT_DIMS(rows + 1), indptr),
                                    CLT_DIMS(rows, MODEL_COLUMNS));
    free(indices);
    free(indptr);
    ASSERT_OK(s);
    return a;
}

void assert_sparse_product(struct place place, clt_scope *s, clt_dtype dtype, const struct band *bands,
                           int64_t breadth, enum dense_layout layout, int addend)
{
    int64_t rows, columns = breadth ? breadth : 1, shift = layout == DENSE_SHIFTED;
    clt_dims strides = layout == DENSE_COLUMNS ? CLT_DIMS(1, MODEL_COLUMNS) : CLT_DIMS(columns + shift, 1);
    int32_t *indptr = indptr_of(bands, &rows);
    double *expected = calloc(2 * (size_t)(rows * columns) + 1, sizeof *expected);
    for (int64_t i = 0; i < rows * columns; i++) {
        double complex sum = addend;
        for (int64_t entry = indptr[i / columns]; entry < indptr[i / columns + 1]; entry++)
            sum += number(dtype, entry) *
                   number(dtype, shift + column_of(entry) * strides.at[0] + i % columns * strides.at[1]);
        put(expected, dtype, i, sum);
    }

    clt_csr *a = model_matrix(s, dtype, bands);
    clt_tensor *x = numbers(s, dtype, MODEL_COLUMNS * (columns + shift));
    x = clt_as_strided(s, x, CLT_DIMS(MODEL_COLUMNS, columns), strides, shift);
    clt_tensor *y = clt_csr_matmul(s, a, breadth ? x : clt_select(s, x, 1, 0));
    clt_csr_release(a);
    assert_dims(place, clt_shape_of(y), breadth ? CLT_DIMS(rows, breadth) : CLT_DIMS(rows));
    y = addend ? clt_add(s, y, clt_int(s, addend)) : y;
    assert_values(place, s, y, 0, (size_t)(rows * columns * parts_in(dtype)), expected);
    free(expected);
    free(indptr);
}
