/* Sparse matrices: their checks, the edges of their tiles, and what their calls cost.
 * tests/python/test_sparse.py compares every operation and file format with SciPy's. */
#include "sparse_model.h"

#include <stdlib.h>
#include <string.h>

#include "routines/sparse.h"

#define TILE SPARSE_TILE

/* Each edge of a tile: full of entries, full of rows, and with a row that just fits or is just too long. */
static const struct band *const edges =
    BANDS({2, 0}, {64, TILE / 64}, {TILE + 1, 0}, {1, TILE}, {1, TILE + 1}, {TILE + 3, 1}, {3, 3 * TILE},
          {40, SHORT_SPARSE_ROW}, {9, SHORT_SPARSE_ROW + 1}, {1, 700}, {5, 0}, {2, 300}, {300, 5}, {3, 0});

/* 1 0 2 0
 * 0 0 0 0
 * 0 3 0 4, with the last row's columns descending and its 4 in two entries. */
static clt_csr *small_matrix(clt_scope *s)
{
    return clt_csr_from_parts(s, VECTOR(s, CLT_F32, 1, 2, 5, 3, -1), VECTOR(s, CLT_U8, 0, 2, 3, 1, 3),
                              VECTOR(s, CLT_I64, 0, 2, 2, 5), CLT_DIMS(3, 4));
}

static uint64_t launches_for(clt_scope *s, clt_tensor *x)
{
    uint64_t before = clt_counter(s, CLT_LAUNCHES);
    clt_eval(s, x);
    return clt_counter(s, CLT_LAUNCHES) - before;
}

/* ---- Products */

TEST_SCHEDULES(products_hold_at_the_edges_of_tiles)
{
    const struct band *one_long_row = BANDS({1, 1}, {1, TILE * TILE + 1});
    for (int layout = DENSE_ROWS; layout <= DENSE_SHIFTED; layout++)
        for (int breadth = 0; breadth <= 48; breadth += 48)
            ASSERT_SPARSE_PRODUCT(s, CLT_F32, edges, breadth, layout, 0);
    ASSERT_SPARSE_PRODUCT(s, CLT_F32, edges, 37, DENSE_COLUMNS, 0);
    ASSERT_SPARSE_PRODUCT(s, CLT_F32, one_long_row, 0, DENSE_ROWS, 0);
    ASSERT_SPARSE_PRODUCT(s, CLT_F32, one_long_row, 2, DENSE_ROWS, 0);
}

TEST_SCHEDULES(an_epilogue_sees_each_element_once)
{
    ASSERT_SPARSE_PRODUCT(s, CLT_F32, edges, 0, DENSE_ROWS, 7);
    ASSERT_SPARSE_PRODUCT(s, CLT_F32, edges, 48, DENSE_ROWS, 7);
    ASSERT_SPARSE_PRODUCT(s, CLT_F32, edges, 37, DENSE_ROWS, 7);
}

TEST_SCHEDULES(complex_products_hold_at_the_edges_of_tiles)
{
    ASSERT_SPARSE_PRODUCT(s, CLT_C64, edges, 0, DENSE_SHIFTED, 0);
    ASSERT_SPARSE_PRODUCT(s, CLT_C64, edges, 3, DENSE_ROWS, 0);
}

TEST_SCHEDULES(rows_of_random_lengths_multiply)
{
    for (int round = 0; round < 20 * test_scale(); round++) {
        uint64_t random = first_seed() + (uint64_t)round;
        struct band bands[25] = {{0}};
        for (int i = 0; i < COUNT_OF(bands) - 1; i++) {
            int length = (int)random_between(&random, 0, 1 << random_between(&random, 0, 12));
            bands[i] = (struct band){(int)random_between(&random, 1, 1 + 600 / (length + 1)), length};
        }
        ASSERT_SPARSE_PRODUCT(s, CLT_F32, bands, round % 2 * random_between(&random, 16, 40), DENSE_ROWS, 0);
        clt_clear(s);
    }
}

TEST_SCOPE(every_signed_type_multiplies)
{
    const clt_dtype dtypes[] = {CLT_I16, CLT_I64, CLT_F16, CLT_BF16, CLT_F64, CLT_C128};
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        for (int breadth = 0; has_dtype(s, dtypes[i]) && breadth <= 4; breadth += 4)
            ASSERT_SPARSE_PRODUCT(s, dtypes[i], BANDS({3, 0}, {20, 9}), breadth, DENSE_ROWS, 0);
}

static double *inexact_product(enum mode mode, const char *compile, enum dense_layout layout)
{
    clt_scope *s = OPEN_SCOPE(mode, compile);
    clt_csr *a = model_matrix(s, CLT_F32, edges);
    int64_t shift = layout == DENSE_SHIFTED;
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(MODEL_COLUMNS * 48 + shift), 0.1 - (double)shift);
    x = clt_reshape(s, clt_slice(s, x, 0, shift, CLT_NONE, 1), CLT_DIMS(MODEL_COLUMNS, 48));
    double *product = read_doubles(s, clt_csr_matmul(s, a, x));
    clt_csr_release(a);
    close_scope(s);
    return product;
}

TEST_LOOP(the_bits_depend_on_neither_the_compiler_nor_the_alignment, 2)
{
    size_t bytes = 0;
    for (const struct band *band = edges; band->rows; band++)
        bytes += (size_t)band->rows * 48 * sizeof(double);
    double *own = inexact_product(MODE_CPU + _i, "compile=always", DENSE_ROWS);
    double *others[] = {inexact_product(MODE_CPU + _i, "compile=never", DENSE_ROWS),
                        inexact_product(MODE_CPU + _i, "compile=always", DENSE_SHIFTED)};
    for (int i = 0; i < COUNT_OF(others); i++) {
        ck_assert_int_eq(memcmp(own, others[i], bytes), 0);
        free(others[i]);
    }
    free(own);
}

TEST_SCOPE(a_nan_reaches_only_the_rows_with_an_entry_in_its_column)
{
    clt_csr *a = small_matrix(s);
    ASSERT_VALUES(s, clt_csr_matmul(s, a, VECTOR(s, CLT_F32, 1, NAN, 10, 1)), 21, 0, NAN);
    ASSERT_VALUES(s, clt_matmul_csr(s, VECTOR(s, CLT_F32, 1, NAN, 10), a), 1, 30, 2, 40);
    clt_csr_release(a);
}

TEST(no_tile_is_large_and_few_are_small)
{
    int32_t indptr[5001] = {0};
    for (int row = 0; row < 5000; row++)
        indptr[row + 1] = indptr[row] + (row == 70 ? 1000000 : row % 3 ? 0 : 5000 / (row + 1) + 9);
    struct tile_counts counts = clt__cut_into_tiles(indptr, 5000, NULL, NULL);
    ck_assert_int_le(counts.tiles + counts.pieces, 1.02 * indptr[5000] / TILE);
    struct sparse_tile *all = calloc((size_t)counts.tiles + (size_t)counts.pieces, sizeof *all);
    clt__cut_into_tiles(indptr, 5000, all, all + counts.tiles);
    for (int i = 0; i < counts.tiles + counts.pieces; i++)
        ck_assert(all[i].count <= (all[i].kind == TILE_THAT_JOINS ? counts.pieces : TILE) &&
                  all[i].rows <= TILE);
    free(all);
}

/* ---- What calls cost */

TEST(a_product_and_its_epilogue_take_one_launch_or_two_with_long_rows)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "small_work=device");
    clt_csr *a = small_matrix(s), *with_long_rows = model_matrix(s, CLT_F32, edges);
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3, 4), *b = VECTOR(s, CLT_F32, 10, 20, 30);
    clt_tensor *residual = clt_abs(s, clt_subtract(s, b, clt_csr_matmul(s, a, x)));
    ck_assert_uint_eq(launches_for(s, residual), 1);
    ASSERT_VALUES(s, residual, 3, 20, 8);
    x = counting(s, CLT_F32, CLT_DIMS(MODEL_COLUMNS), 0);
    ck_assert_uint_eq(launches_for(s, clt_abs(s, clt_csr_matmul(s, with_long_rows, x))), 2);
    clt_csr_release(a);
    clt_csr_release(with_long_rows);
    close_scope(s);
}

TEST(the_transpose_is_kept_until_the_values_change)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "small_work=device");
    clt_csr *a = small_matrix(s);
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3), *data = clt_csr_data(s, a);
    for (int first = 1; first <= 3; first++) {
        ASSERT_VALUES(s, clt_matmul_csr(s, x, a), first, 9, 2, 12);
        uint64_t launches = clt_counter(s, CLT_LAUNCHES), downloads = clt_counter(s, CLT_DOWNLOADS);
        clt_eval(s, clt_matmul_csr(s, x, a));
        ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), launches + 1);
        ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);
        /* The second write is the host's. */
        if (first == 2)
            clt_to_host(s, data);
        clt_fill(s, clt_select(s, data, 0, 0), first + 1);
    }
    clt_csr_release(a);
    close_scope(s);
}

TEST_SCOPE(all_that_makes_no_pattern_can_be_captured)
{
    clt_csr *a = small_matrix(s);
    clt_tensor *x = VECTOR(s, CLT_F32, 0, 0, 0, 0);
    clt_begin_capture(s);
    clt_csr *scaled = clt_csr_multiply(s, a, x);
    clt_tensor *y = clt_matmul_csr(s, clt_csr_sum(s, scaled, 1), a);
    clt_csr_release(scaled);
    clt_graph *graph = clt_end_capture(s, 1, &y);
    clt_write(s, x, (float[]){1, 2, 3, 4}, 4 * sizeof(float));
    clt_write(s, clt_csr_data(s, a), (float[]){2, 2, 5, 3, -1}, 5 * sizeof(float));
    clt_csr_release(a);
    clt_replay(s, graph);
    ASSERT_VALUES(s, y, 2 * 8, 3 * 22, 2 * 8, 4 * 22);
    clt_graph_release(graph);

    clt_begin_capture(s);
    ck_assert_ptr_null(small_matrix(s));
    clt_end_capture(s, 0, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "during a capture");
}

/* ---- Parts and checks */

TEST_SCOPE(duplicates_in_a_row_add_up_in_every_operation)
{
    clt_csr *a = small_matrix(s), *transpose = clt_csr_transpose(s, a);
    ASSERT_TENSOR(s, clt_csr_to_dense(s, a), CLT_F32, CLT_DIMS(3, 4), 1, 0, 2, 0, 0, 0, 0, 0, 0, 3, 0, 4);
    ASSERT_TENSOR(s, clt_csr_to_dense(s, transpose), CLT_F32, CLT_DIMS(4, 3), 1, 0, 0, 0, 0, 3, 2, 0, 0, 0, 0,
                  4);
    ASSERT_VALUES(s, clt_csr_diagonal(s, a, 1), 0, 0, 4);
    ASSERT_VALUES(s, clt_csr_sum(s, a, 0), 1, 3, 2, 4);
    ASSERT_TENSOR(s, clt_csr_rows(s, a), CLT_I32, CLT_DIMS(5), 0, 0, 2, 2, 2);
    ASSERT_SHAPE(clt_csr_diagonal(s, a, INT64_MIN), CLT_DIMS(0));
    clt_csr_release(a);
    clt_csr_release(transpose);
}

TEST_SCOPE(no_write_can_spoil_a_pattern)
{
    clt_tensor *indices = VECTOR(s, CLT_I32, 1, 0), *indptr = VECTOR(s, CLT_I32, 0, 1, 2);
    clt_tensor *data = VECTOR(s, CLT_F32, 2, 3);
    clt_csr *a = clt_csr_from_parts(s, data, indices, indptr, CLT_DIMS(2, 2));
    clt_tensor *written[] = {data, indices, indptr, clt_csr_indices(s, a), clt_csr_indptr(s, a)};
    for (int i = 0; i < COUNT_OF(written); i++)
        clt_fill(s, clt_select(s, written[i], 0, 1), 1e9);
    ASSERT_VALUES(s, clt_csr_matmul(s, a, VECTOR(s, CLT_F32, 1, 10)), 20, 3);
    clt_csr_release(a);
}

TEST_SCOPE(a_matrix_may_have_more_elements_than_any_tensor)
{
    clt_tensor *far = VECTOR(s, CLT_I64, INT32_MAX - 1, 0);
    clt_csr *a = clt_csr_from_coordinates(s, VECTOR(s, CLT_F32, 2, 3), VECTOR(s, CLT_I8, 1, 1), far,
                                          CLT_DIMS(2, INT32_MAX));
    ASSERT_VALUES(s, clt_csr_indices(s, a), 0, INT32_MAX - 1);
    ASSERT_VALUES(s, clt_csr_sum(s, a, 1), 0, 5);
    ASSERT_VALUES(s, clt_csr_diagonal(s, a, INT32_MAX - 2), 0, 2);
    clt_csr_release(a);
}

static void refuse_parts(clt_scope *s, clt_tensor *indices, clt_tensor *indptr, clt_status status,
                         const char *cause)
{
    ck_assert_ptr_null(clt_csr_from_parts(s, VECTOR(s, CLT_F32, 1, 2, 3), indices, indptr, CLT_DIMS(3, 4)));
    ASSERT_ERROR(s, status, cause);
}

TEST_SCOPE(a_bad_structure_is_refused_by_its_row)
{
    clt_tensor *indices = VECTOR(s, CLT_I32, 0, 1, 2), *indptr = VECTOR(s, CLT_I32, 0, 1, 1, 3);
    refuse_parts(s, VECTOR(s, CLT_I32, 0, 4, -1), indptr, CLT_INDEX_ERROR,
                 "clt_csr_from_parts: row 2 has an entry in column 4, but there are 4 columns");
    refuse_parts(s, VECTOR(s, CLT_I8, -1, 1, 2), indptr, CLT_INDEX_ERROR, "row 0 has an entry in column -1,");
    refuse_parts(s, VECTOR(s, CLT_I64, 0, 1, 0x1p32), indptr, CLT_INDEX_ERROR, "column 4294967296,");
    refuse_parts(s, indices, VECTOR(s, CLT_I32, 1, 2, 2, 3), CLT_VALUE_ERROR, "starts row 0 at 1, not at 0");
    refuse_parts(s, indices, VECTOR(s, CLT_U16, 0, 2, 1, 3), CLT_VALUE_ERROR,
                 "ends row 1 at 1, before its start at 2");
    refuse_parts(s, indices, VECTOR(s, CLT_I64, 0, 1, 0x1p32 + 1, 3), CLT_VALUE_ERROR,
                 "ends row 1 at 4294967297, but there are 3 entries");
    refuse_parts(s, indices, VECTOR(s, CLT_I32, 0, 1, 1, 2), CLT_VALUE_ERROR, "ends row 2, the last, at 2");
    refuse_parts(s, indices, indices, CLT_SHAPE_ERROR, "indptr has shape (3,), but needs (4,)");
    refuse_parts(s, indptr, indptr, CLT_SHAPE_ERROR, "data has shape (3,), but needs (4,)");
    refuse_parts(s, VECTOR(s, CLT_F32, 0, 1, 2), indptr, CLT_TYPE_ERROR, "indices must hold integers");
    refuse_parts(s, clt_zeros(s, CLT_I32, CLT_DIMS(INT64_C(1) << 31)), indptr, CLT_UNSUPPORTED_ERROR,
                 "2147483648 entries are past");

    clt_csr_from_parts(s, indices, indices, VECTOR(s, CLT_I32, 0), CLT_DIMS(0, 4));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "3 entries, but no rows");
    clt_csr_from_coordinates(s, indices, indices, VECTOR(s, CLT_I32, 0, 4, 0), CLT_DIMS(3, 4));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "entry 1 is in row 1 and column 4, outside the shape (3, 4)");
}

TEST_SCOPE(operands_that_do_not_fit_are_refused)
{
    clt_csr *a = small_matrix(s);
    clt_csr_matmul(s, a, clt_ones(s, CLT_F32, CLT_DIMS(4, 4, 4)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "a vector or a matrix, not shape (4, 4, 4)");
    clt_csr_multiply(s, a, clt_ones(s, CLT_F32, CLT_DIMS(3)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "shape (3,) does not broadcast to the matrix's (3, 4)");
    clt_csr_with_data(s, a, clt_ones(s, CLT_F32, CLT_DIMS(4)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "data has shape (4,), but needs (5,)");
    clt_csr_sum(s, a, 2);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "axis 2");
    clt_csr_to_dense(s, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the matrix is NULL");
    clt_csr_release(a);
}
