/* Linear algebra from C: its failures, its shapes and its costs. tests/python/ has its accuracy. */
#include "staircase.h"

#include <dlfcn.h>
#include <string.h>

#include "linalg/on_host.h"

#define MATRIX(s, rows, columns, ...) TENSOR(s, CLT_F32, CLT_DIMS(rows, columns), __VA_ARGS__)

/* A side for each way to compute: on a CPU, by lanes and by LAPACK; on a GPU, by teams and in blocks. */
static const int64_t sides[] = {3, 70};

/* The schedules' own kernels between the factorizations would take a CPU minutes to compile. */
#define TEST_WAYS(name)                                                                   \
    static void name##_in(clt_scope *s);                                                  \
    TEST_LOOP(name, 2)                                                                    \
    {                                                                                     \
        static clt_scope *on_gpu_schedule;                                                \
        if (!on_gpu_schedule)                                                             \
            on_gpu_schedule = OPEN_SCOPE(MODE_GPU, "compile=never");                      \
        clt_scope *s = _i ? clt_stream(on_gpu_schedule) : open_scope(MODE_DEFAULT, NULL); \
        name##_in(s);                                                                     \
        close_scope(s);                                                                   \
    }                                                                                     \
    static void name##_in(clt_scope *s)

static void assert_fails_at_a_read(clt_scope *s, clt_tensor *x, const char *message)
{
    clt_tensor *dependent = clt_sum(s, x, CLT_ALL_AXES, false);
    clt_eval(s, dependent);
    ASSERT_OK(s);
    clt_to_host(s, dependent);
    ASSERT_ERROR(s, CLT_LINALG_ERROR, message);
}

static void set_element(clt_scope *s, clt_tensor *x, int64_t member, int64_t i, int64_t j, double value)
{
    clt_fill(s, clt_index(s, x, CLT_SUBSCRIPTS(CLT_AT(member), CLT_AT(i), CLT_AT(j))), value);
}

TEST_WAYS(known_factors_come_out)
{
    for (int i = 0; i < COUNT_OF(sides); i++) {
        check_eliminations(s, CLT_F32, 3, sides[i]);
        check_reflections(s, CLT_F32, 2, sides[i]);
        check_spectra(s, CLT_F32, 3, sides[i]);
    }
}

TEST_WAYS(a_cholesky_factorization_names_the_first_matrix_that_fails)
{
    clt_tensor *pair = TENSOR(s, CLT_F32, CLT_DIMS(2, 2, 2), 1, 0, 0, 1, 4, 2, 2, 1);
    assert_fails_at_a_read(s, clt_cholesky(s, pair, false),
                           "matrix 1 of the batch of 2 is not positive definite");
    static const double spoilers[] = {NAN, INFINITY, -INFINITY, -1e4};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        for (int k = 0; k < 2 * COUNT_OF(spoilers); k++) {
            clt_tensor *a = staircases(s, 5, sides[i]);
            set_element(s, a, 4, 0, 0, -1);
            set_element(s, a, 2, sides[i] - 1, k % 2 ? 0 : sides[i] - 1, spoilers[k / 2]);
            assert_fails_at_a_read(s, clt_cholesky(s, a, false),
                                   "matrix 2 of the batch of 5 is not positive");
        }
    }
}

TEST_WAYS(after_a_singular_system_the_next_call_works)
{
    clt_tensor *b = VECTOR(s, CLT_F32, 1, 2), *before = clt_solve(s, MATRIX(s, 2, 2, 0, 1, 1, 0), b);
    clt_eval(s, before);
    assert_fails_at_a_read(s, clt_solve(s, MATRIX(s, 2, 2, 1, 2, 2, 4), b), "the matrix is singular");
    ASSERT_VALUES(s, before, 2, 1);
    ASSERT_VALUES(s, clt_solve(s, MATRIX(s, 2, 2, 1, 2, 0, 4), b), 0, 0.5);
    for (int i = 0; i < COUNT_OF(sides); i++) {
        clt_tensor *a = staircases(s, 3, sides[i]), *ones = clt_ones(s, CLT_F32, CLT_DIMS(sides[i]));
        clt_fill(s, clt_select(s, clt_select(s, a, 0, 1), 1, 2), 0);
        assert_fails_at_a_read(s, clt_inv(s, a), "matrix 1 of the batch of 3 is singular");
        assert_fails_at_a_read(s, clt_solve_triangular(s, a, ones, true, false),
                               "matrix 1 of the batch of 3 is singular");
        ASSERT_VALUES(s, clt_select(s, clt_det(s, a), 0, 1), 0);
        ASSERT_VALUES(s, clt_select(s, clt_cond(s, a, CLT_NORM_1), 0, 1), INFINITY);
    }
}

TEST_WAYS(spectra_of_what_is_not_finite_fail_and_the_rest_gives_nan)
{
    for (int i = 0; i < 2 * COUNT_OF(sides); i++) {
        clt_tensor *a = staircases(s, 3, sides[i / 2]), *vectors, *r;
        set_element(s, a, 1, 2, 1, i % 2 ? NAN : INFINITY);
        const char *message = "matrix 1 of the batch of 3 has an element that is not finite";
        clt_eigh(s, a, false, NULL, &vectors);
        assert_fails_at_a_read(s, vectors, message);
        assert_fails_at_a_read(s, clt_svdvals(s, a), message);
        assert_fails_at_a_read(s, clt_pinv(s, clt_slice(s, a, 2, 0, 2, 1), NULL), message);
        assert_fails_at_a_read(s, clt_eigvals(s, a), message);
        clt_qr(s, a, false, NULL, &r);
        ASSERT_VALUES(s, clt_all(s, clt_isfinite(s, r), CLT_DIMS(1, 2), false), 1, 0, 1);
        ASSERT_VALUES(s, clt_isfinite(s, clt_select(s, clt_det(s, a), 0, 1)), 0);
    }
}

TEST_WAYS(every_one_of_many_solves_pivots)
{
    int64_t count = 65537;
    clt_tensor *numbers = counting(s, CLT_F32, CLT_DIMS(count, 1, 1), 1);
    clt_tensor *a = clt_broadcast_to(s, MATRIX(s, 2, 2, 0, 2, 4, 1), CLT_DIMS(count, 2, 2));
    clt_tensor *x = clt_multiply(s, numbers, MATRIX(s, 2, 1, 1, -3));
    ASSERT_VALUES(s, clt_array_equal(s, clt_solve(s, a, clt_multiply(s, numbers, MATRIX(s, 2, 1, -6, 1))), x),
                  1);
}

TEST_WAYS(determinants_have_their_sign_and_do_not_overflow_on_the_way)
{
    clt_tensor *x = MATRIX(s, 3, 3, -2, 0, 0, 0, -2, 0, 0, 0, -2), *sign, *logarithm;
    clt_slogdet(s, clt_stack(s, 2, (clt_tensor *[]){x, clt_flip(s, x, CLT_DIMS(0))}, 0), &sign, &logarithm);
    ASSERT_VALUES(s, sign, -1, 1);
    ASSERT_CLOSE(s, logarithm, 1e-6, log(8), log(8));
    clt_slogdet(s, MATRIX(s, 2, 2, 1, 2, 2, 4), &sign, &logarithm);
    ASSERT_VALUES(s, clt_stack(s, 2, (clt_tensor *[]){sign, logarithm}, 0), 0, -INFINITY);
    ASSERT_ELEMENTS(s, clt_det(s, MATRIX(s, 2, 2, 49, 49, -49, -49)), float, 0);
    ASSERT_CLOSE(s, clt_det(s, clt_diag(s, VECTOR(s, CLT_F32, 1e30, -1e30, 1e-30, 1e-20), 0)), 1e-4, -1e10);
}

TEST_WAYS(degenerate_matrices_have_orthogonal_factors)
{
    clt_tensor *q, *r, *values;
    ASSERT_CLOSE(s, clt_pinv(s, MATRIX(s, 2, 2, 1, 2, 1, 2), NULL), 1e-5, 0.1, 0.1, 0.2, 0.2);
    clt_qr(s, MATRIX(s, 2, 2, 0, 3, 0, 4), false, &q, &r);
    ASSERT_VALUES(s, clt_matmul(s, clt_matrix_transpose(s, q), q), 1, 0, 0, 1);
    ASSERT_VALUES(s, clt_matmul(s, q, r), 0, 3, 0, 4);
    clt_svd(s, clt_zeros(s, CLT_F32, CLT_DIMS(3, 3)), true, &q, &values, &r);
    ASSERT_VALUES(s, values, 0, 0, 0);
    ASSERT_VALUES(s, clt_matmul(s, clt_matrix_transpose(s, q), q), 1, 0, 0, 0, 1, 0, 0, 0, 1);
    ASSERT_VALUES(s, clt_matmul(s, clt_matrix_transpose(s, r), r), 1, 0, 0, 0, 1, 0, 0, 0, 1);
}

TEST_SCOPE(a_hermitian_matrix_has_real_eigenvalues)
{
    clt_tensor *values = clt_eigvalsh(s, TENSOR(s, CLT_C64, CLT_DIMS(2, 2), 2, 0, 0, 1, 0, -1, 2, 0), false);
    ck_assert_int_eq(clt_dtype_of(values), CLT_F32);
    ASSERT_CLOSE(s, values, 1e-6, 1, 3);
}

TEST_WAYS(a_replay_solves_anew_and_reports_anew)
{
    for (int i = 0; i < COUNT_OF(sides); i++) {
        clt_tensor *a = staircases(s, 2, sides[i]);
        clt_begin_capture(s);
        clt_tensor *corners = clt_select(s, clt_select(s, clt_cholesky(s, a, false), 1, -1), 1, -1);
        clt_graph *graph = clt_end_capture(s, 1, &corners);
        static const double factors[] = {4, -1, -4};
        for (int turn = 0; turn < COUNT_OF(factors); turn++) {
            clt_assign(s, a, clt_multiply(s, a, clt_float(s, factors[turn])));
            clt_replay(s, graph);
            if (turn == 1)
                assert_fails_at_a_read(s, corners, "matrix 0 of the batch of 2");
            else
                ASSERT_VALUES(s, corners, 2 + turn, 4 + 2 * turn);
        }
        clt_graph_release(graph);
    }
}

static void factor_in_every_way(clt_scope *s, int64_t count, int64_t n)
{
    clt_tensor *a = staircases(s, count, n), *results[9] = {clt_cholesky(s, a, false), clt_solve(s, a, a)};
    clt_qr(s, a, false, &results[2], &results[3]);
    clt_eigh(s, a, false, &results[4], &results[5]);
    clt_svd(s, a, false, &results[6], &results[7], &results[8]);
    clt_eval_many(s, COUNT_OF(results), results);
}

TEST_SCHEDULES(small_matrices_take_one_launch_each_and_no_program_for_a_new_size)
{
    factor_in_every_way(s, 1, 3);
    uint64_t programs = clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES), downloads = clt_counter(s, CLT_DOWNLOADS);
    for (int64_t n = 2; n <= 16; n += 7)
        factor_in_every_way(s, 5 * n, n);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS), programs);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES) - launches, 3 * 6); /* the SVD has two */
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);
}

TEST(without_lapack_only_eig_fails_and_it_names_the_package)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "lapack=none");
    check_eliminations(s, CLT_F32, 1, 70);
    clt_eigvals(s, staircases(s, 1, 2));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "needs LAPACK: install libopenblas0");
    close_scope(s);
    s = OPEN_SCOPE(MODE_DEFAULT, "lapack=libm.so.6");
    clt_eigvals(s, staircases(s, 1, 2));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "the setting lapack names \"libm.so.6\"");
    close_scope(s);
}

static bool poses_as_wide_lapack;

static void get_wide_version(int64_t *major, int64_t *minor, int64_t *patch)
{
    *major = 3;
    *minor = *patch = 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(dlsym) __real_dlsym, __wrap_dlsym;

void *__wrap_dlsym(void *library, const char *name)
{
    bool poses = poses_as_wide_lapack && (strcmp(name, "ilaver_") == 0 || strcmp(name, "dgeev_") == 0);
    return poses ? (void *)get_wide_version : __real_dlsym(library, name);
}
/* NOLINTEND(bugprone-reserved-identifier) */

TEST(a_lapack_with_integers_of_64_bits_is_refused)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "lapack=libm.so.6");
    poses_as_wide_lapack = true;
    clt_eigvals(s, staircases(s, 1, 2));
    poses_as_wide_lapack = false;
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "whose integers have 64 bits");
    close_scope(s);
}

static bool goes_to_lapack(clt_scope *s, int64_t rows, int64_t columns, int64_t right_sides)
{
    return clt__suits_lapack(s, &(struct stack){.count = 1, .rows = rows, .columns = columns}, right_sides);
}

/* Its QR asks for 32 elements for each column, and its complex least squares for 77 for each right side. */
TEST_SCOPE(lapack_gets_nothing_whose_work_array_it_cannot_count)
{
    SKIP_UNLESS(goes_to_lapack(s, 70, 70, 0), "the device does not use LAPACK");
    ck_assert(goes_to_lapack(s, 1 << 27, 3, 1));
    ck_assert(!goes_to_lapack(s, 1, 1 << 26, 1));
    ck_assert(!goes_to_lapack(s, 2, 2, INT32_MAX / 77));
}

/* The identity, but for its last element. */
static clt_tensor *nearly_identity(clt_scope *s, int64_t n, double last)
{
    clt_tensor *a = clt_eye(s, CLT_F32, n, n, 0);
    clt_fill(s, clt_select(s, clt_select(s, a, 0, -1), 0, -1), last);
    return a;
}

TEST_SCOPE(least_squares_keep_to_a_tolerance_that_rounds_to_0_or_1)
{
    clt_tensor *a = nearly_identity(s, 20, 1e-10), *rank;
    clt_lstsq(s, a, a, 1e-50, NULL, &rank, NULL);
    ASSERT_VALUES(s, rank, 20);
    clt_lstsq(s, a, a, 1 - 1e-12, NULL, &rank, NULL);
    ASSERT_VALUES(s, rank, 0);
}

TEST_SCOPE(an_infinite_right_side_spoils_no_other_of_least_squares)
{
    clt_tensor *x =
        clt_lstsq(s, nearly_identity(s, 20, 1), nearly_identity(s, 20, INFINITY), -1, NULL, NULL, NULL);
    ASSERT_CLOSE(s, clt_select(s, clt_select(s, x, 0, 0), 0, 0), 1e-6, 1);
    ASSERT_VALUES(s, clt_isfinite(s, clt_select(s, clt_select(s, x, 0, -1), 0, -1)), false);
}

TEST_SCOPE(bad_arguments_are_refused_at_the_call)
{
    clt_tensor *square = staircases(s, 2, 3), *wide = clt_slice(s, square, 1, 0, 2, 1), *q = square;
    clt_inv(s, wide);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_inv: needs square matrices, not shape (2, 2, 3)");
    clt_solve(s, square, wide);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "differ in height");
    clt_solve(s, square, staircases(s, 3, 3));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "broadcast");
    ck_assert_int_eq(clt_qr(s, clt_astype(s, square, CLT_F16), false, &q, NULL), CLT_TYPE_ERROR);
    ck_assert_ptr_null(q);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "convert it to float32");
    clt_det(s, clt_ones(s, CLT_F32, CLT_DIMS((int64_t)1 << 31, 1, 1)));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "limit of 2^31 - 1 matrices");
    clt_svdvals(s, clt_ones(s, CLT_F32, CLT_DIMS(1 << 24, 1 << 24)));
    ASSERT_ERROR(s, CLT_MEMORY_ERROR, "largest buffer");
    clt_matrix_norm(s, square, (clt_norm_order)8, false);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "8 is no clt_norm_order");
}
