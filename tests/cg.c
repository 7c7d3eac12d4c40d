/* Conjugate gradients, mostly on the second differences of a line, whose solutions are known. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define POINTS 64

/* 2 x[i] - x[i - 1] - x[i + 1], with zeros beyond the ends. Counts its calls in `user`, unless that is NULL.
 */
static clt_tensor *differences(clt_scope *s, clt_tensor *x, void *user)
{
    if (user)
        ++*(int *)user;
    clt_tensor *padded = clt_pad(s, x, CLT_DIMS(1), CLT_DIMS(1), CLT_PAD_CONSTANT, NULL);
    return clt_negative(s, clt_diff(s, padded, 0, 2, NULL, NULL));
}

static clt_csr *matrix_of_differences(clt_scope *s, double factor)
{
    double dense[POINTS][POINTS] = {{0}};
    for (int i = 0; i < POINTS; i++)
        for (int j = 0; j < POINTS; j++)
            dense[i][j] = factor * (i == j ? 2 : -(abs(i - j) == 1));
    return clt_csr_from_dense(
        s, tensor_of(s, CLT_F32, CLT_DIMS(POINTS, POINTS), (size_t)POINTS * POINTS, dense[0]));
}

static clt_tensor *load_of(clt_scope *s, double height)
{
    return clt_full(s, CLT_F32, CLT_DIMS(POINTS), clt_float(s, height));
}

/* An even load gives a parabola. Being symmetric, that takes half as many iterations as there are points. */
static void assert_parabola(clt_scope *s, clt_tensor *x, double height)
{
    double expected[POINTS];
    for (int i = 0; i < POINTS; i++)
        expected[i] = height * (i + 1) * (POINTS - i) / 2;
    ASSERT_ARRAY(s, x, 1e-4, POINTS, expected);
}

TEST_SCOPE(a_matrix_of_either_sign_and_an_operator_give_the_solution)
{
    clt_cg_report report;
    for (int sign = -1; sign <= 1; sign += 2) {
        clt_csr *a = matrix_of_differences(s, sign);
        assert_parabola(s, clt_cg(s, a, load_of(s, 1), NULL, &report), sign);
        ck_assert(report.converged && report.residual <= 1e-5 * sqrt(POINTS));
        ck_assert_int_eq(report.iterations, POINTS / 2);
        clt_csr_release(a);
    }
    assert_parabola(
        s, clt_cg_operator(s, differences, NULL, clt_ones(s, CLT_I8, CLT_DIMS(POINTS)), NULL, NULL), 1);
}

TEST_SCOPE(loads_whose_squares_leave_the_type_are_solved)
{
    assert_parabola(s, clt_cg_operator(s, differences, NULL, load_of(s, 1e-30), NULL, NULL), 1e-30);
    assert_parabola(s, clt_cg_operator(s, differences, NULL, load_of(s, 1e30), NULL, NULL), 1e30);
}

TEST_SCOPE(jacobi_solves_a_diagonal_matrix_at_once)
{
    clt_tensor *diagonal = VECTOR(s, CLT_F32, 1, 4, 0, 64), *b = VECTOR(s, CLT_F32, 8, 8, 0, 8);
    clt_csr *a = clt_csr_from_dense(s, clt_diag(s, diagonal, 0));
    clt_cg_report report;
    ASSERT_VALUES(s, clt_cg(s, a, b, NULL, &report), 8, 2, 0, 0.125);
    ck_assert_int_eq(report.iterations, 1);
    ASSERT_CLOSE(s, clt_cg(s, a, b, &(clt_cg_options){.diagonal = clt_int(s, 1)}, &report), 1e-4, 8, 2, 0,
                 0.125);
    ck_assert_int_ge(report.iterations, 3);
    clt_csr_release(a);
}

TEST(the_result_does_not_depend_on_when_the_host_looks)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "small_work=device");
    const int64_t stretches[] = {1, 0, 50}, expected_calls[] = {POINTS / 2, POINTS / 2, 50};
    float first[POINTS];
    for (int i = 0; i < COUNT_OF(stretches); i++) {
        int calls = 0;
        clt_cg_report report;
        clt_cg_options options = {.check_every = stretches[i]};
        clt_tensor *x = clt_cg_operator(s, differences, &calls, load_of(s, 1), &options, &report);
        if (i == 0)
            clt_read(s, x, first, sizeof first);
        ASSERT_BYTES(s, x, first, sizeof first);
        ck_assert_int_eq(report.iterations, POINTS / 2);
        ck_assert_int_eq(calls, expected_calls[i]);
    }
    close_scope(s);
}

/* Too few iterations for so long a line, so all are made. */
TEST(a_long_solve_reads_rarely_and_keeps_few_vectors)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "small_work=device", "compile=never");
    clt_cg_report report;
    clt_tensor *b = clt_ones(s, CLT_F32, CLT_DIMS(4096));
    clt_cg_operator(s, differences, NULL, b, &(clt_cg_options){.max_iterations = 300}, &report);
    ck_assert(!report.converged && !report.broke_down && report.iterations == 300);
    ck_assert_uint_le(clt_counter(s, CLT_DOWNLOADS), 30);
    ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES), 8 * report.iterations);
    close_scope(s);
}

TEST_SCOPE(a_guess_that_is_right_and_a_load_of_zeros_take_no_iteration)
{
    clt_cg_report report;
    clt_cg_options options = {.x0 = VECTOR(s, CLT_F32, 3, 4, 3)};
    ASSERT_VALUES(s, clt_cg_operator(s, differences, NULL, VECTOR(s, CLT_F32, 2, 2, 2), &options, &report), 3,
                  4, 3);
    ck_assert(report.converged && report.iterations == 0);
    ASSERT_VALUES(s, clt_cg_operator(s, differences, NULL, VECTOR(s, CLT_F32, 0, 0, 0), &options, &report), 0,
                  0, 0);
    ck_assert(report.converged && report.iterations == 0);
}

static clt_tensor *into_one_tensor(clt_scope *s, clt_tensor *x, void *tensor)
{
    clt_assign(s, tensor, x);
    clt_clear(s);
    return tensor;
}

static clt_tensor *indefinite(clt_scope *s, clt_tensor *x, void *user UNUSED)
{
    return clt_multiply(s, x, VECTOR(s, CLT_F32, 1, -1));
}

/* For diag(1, -1) and a load of ones, the first step divides by 1 - 1. */
TEST_SCOPE(a_report_tells_a_breakdown_from_too_few_iterations)
{
    clt_cg_report report;
    clt_cg_options options = {.max_iterations = 1};
    clt_cg_operator(s, indefinite, NULL, VECTOR(s, CLT_F32, 1, 1), &options, &report);
    ck_assert(!report.converged && report.broke_down && report.iterations == 0);
    clt_cg_operator(s, indefinite, NULL, VECTOR(s, CLT_F32, 2, 1), &options, &report);
    ck_assert(!report.converged && !report.broke_down && report.iterations == 1);
}

TEST_SCOPE(a_callback_may_clear_its_scope_and_reuse_its_result)
{
    clt_cg_options options = {.precondition = into_one_tensor, .precondition_user = load_of(s, 0)};
    assert_parabola(s, clt_cg_operator(s, differences, NULL, load_of(s, 1), &options, NULL), 1);
}

static clt_tensor *give(clt_scope *s UNUSED, clt_tensor *x UNUSED, void *tensor)
{
    return tensor;
}

static clt_tensor *give_up(clt_scope *s, clt_tensor *x, void *user UNUSED)
{
    clt_fail(s, CLT_IO_ERROR, "the caller's own");
    return x;
}

TEST_SCOPE(with_no_report_a_failure_to_converge_is_an_error)
{
    clt_tensor *b = load_of(s, 1);
    ck_assert_ptr_null(
        clt_cg_operator(s, differences, NULL, b, &(clt_cg_options){.max_iterations = 3}, NULL));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_cg_operator: has not converged after 3 iterations");
    clt_cg_operator(s, give, load_of(s, 0), b, NULL, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "broke down after 0 iterations, with a residual of 8");
    clt_cg_operator(s, differences, NULL, load_of(s, NAN), NULL, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "broke down");
}

TEST_SCOPE(bad_operators_and_options_are_refused)
{
    clt_tensor *b = load_of(s, 1);
    clt_cg_operator(s, give, NULL, b, NULL, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the operator returned NULL");
    clt_cg_operator(s, give, clt_ones(s, CLT_C64, CLT_DIMS(POINTS)), b, NULL, NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "imaginary part");
    clt_cg_operator(s, give_up, NULL, b, NULL, NULL);
    ASSERT_ERROR(s, CLT_IO_ERROR, "the caller's own");
    clt_cg_operator(s, differences, NULL, b, &(clt_cg_options){.rtol = NAN}, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "rtol and atol must be at least 0");
    clt_cg_operator(s, differences, NULL, b, &(clt_cg_options){.reserved = {[7] = 1}}, NULL);
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "a member that this version lacks");
    clt_cg_operator(s, differences, NULL, b, &(clt_cg_options){.x0 = VECTOR(s, CLT_F32, 1, 2)}, NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "(2,)");

    clt_csr *wide = clt_csr_from_dense(s, TENSOR(s, CLT_F32, CLT_DIMS(1, 2), 1, 1));
    clt_cg(s, wide, b, NULL, NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "not square");
    clt_csr_release(wide);
}
