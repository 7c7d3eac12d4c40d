/* Tapes in C: the rules' edge cases, writes, nesting, callers' rules, checkpoints and errors.
 * tests/python/test_gradient_programs.py compares whole programs with finite differences. */
#include "harness.h"

#include <stdlib.h>

#define TOTAL(x) clt_sum(s, x, CLT_ALL_AXES, false)

typedef clt_tensor *function(clt_scope *s, clt_tensor *x);

static clt_tensor *finish(clt_scope *s, clt_tape *tape, clt_tensor *y)
{
    clt_tensor *gradient = NULL;
    clt_gradients(s, tape, TOTAL(y), NULL, &gradient);
    return gradient;
}

/* The gradient of the sum of an expression in `x`. */
#define GRADIENT(x, ...) (tape = clt_begin_tape(s, 1, &(x)), finish(s, tape, (__VA_ARGS__)))

static clt_tape *tape;

TEST_SCOPE(products_with_a_zero_need_no_division)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 5, 0, 2), *z = VECTOR(s, CLT_F32, 3, 0, 2);
    ASSERT_VALUES(s, GRADIENT(x, clt_prod(s, x, CLT_ALL_AXES, false)), 0, 10, 0);
    ASSERT_VALUES(s, GRADIENT(z, clt_cumulative_prod(s, z, 0, false)), 1, 9, 0);
    ASSERT_VALUES(s, GRADIENT(z, clt_cumulative_prod(s, z, 0, true)), 1, 9, 0);
    clt_tensor *m = TENSOR(s, CLT_F32, CLT_DIMS(3, 2), 0, 2, 0, 3, 7, 4);
    ASSERT_VALUES(s, GRADIENT(m, clt_prod(s, m, CLT_DIMS(0), false)), 0, 12, 0, 8, 0, 6);
}

TEST_SCOPE(ties_share_the_gradient)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 3, 1, 3, 3, 3), *bad = VECTOR(s, CLT_F32, 1, NAN, 2);
    ASSERT_VALUES(s, GRADIENT(x, clt_max(s, x, CLT_ALL_AXES, false)), 0.25, 0, 0.25, 0.25, 0.25);
    ASSERT_VALUES(s, GRADIENT(x, clt_maximum(s, x, clt_int(s, 1))), 1, 0.5, 1, 1, 1);
    ASSERT_VALUES(s, GRADIENT(x, clt_minimum(s, x, x)), 1, 1, 1, 1, 1);
    ASSERT_VALUES(s, GRADIENT(bad, clt_min(s, bad, CLT_ALL_AXES, false)), 0, 1, 0);
}

TEST_FUSED(a_branch_that_is_not_taken_gives_no_nan)
{
    clt_tensor *x = VECTOR(s, CLT_F32, -1, 0, 4), *zeros = VECTOR(s, CLT_F32, 0, 0);
    ASSERT_VALUES(s, GRADIENT(x, clt_where(s, clt_greater(s, x, clt_int(s, 0)), clt_sqrt(s, x), x)), 1, 1,
                  0.25);
    ASSERT_VALUES(s, GRADIENT(zeros, clt_vector_norm(s, zeros, CLT_ALL_AXES, 2, false)), 0, 0);
    ASSERT_VALUES(s, GRADIENT(zeros, clt_std(s, zeros, CLT_ALL_AXES, 0, false)), 0, 0);
    ASSERT_VALUES(s, GRADIENT(zeros, clt_sqrt(s, zeros)), INFINITY, INFINITY);
}

TEST_SCOPE(a_saved_value_may_be_overwritten)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3);
    tape = clt_begin_tape(s, 1, &x);
    clt_tensor *u = clt_copy(s, x), *squares = clt_multiply(s, u, u);
    clt_assign(s, clt_slice(s, u, 0, 1, 3, 1), clt_slice(s, squares, 0, 0, 2, 1));
    clt_assign(s, x, clt_int(s, 7));
    /* u is now (a, a^2, b^2). */
    ASSERT_VALUES(s, finish(s, tape, clt_multiply(s, clt_add(s, u, squares), x)), 35, 56, 42);
}

TEST_SCOPE(of_values_written_to_one_place_the_last_gets_the_gradient)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3), *places = VECTOR(s, CLT_I64, 1, 0, 1);
    clt_tensor *weights = VECTOR(s, CLT_F32, 10, 20), *put = clt_zeros_like(s, weights),
               *added = clt_copy(s, put);
    ASSERT_VALUES(
        s,
        GRADIENT(x, clt_index_put(s, put, CLT_SUBSCRIPTS(CLT_BY(places)), x), clt_multiply(s, put, weights)),
        0, 10, 20);
    ASSERT_VALUES(
        s,
        GRADIENT(x, clt_add_at(s, added, CLT_SUBSCRIPTS(CLT_BY(places)), x), clt_multiply(s, added, weights)),
        20, 10, 20);
    ASSERT_VALUES(s, GRADIENT(weights, clt_take(s, weights, places, 0)), 1, 2);
}

TEST_SCOPE(parameters_may_be_views_of_one_storage)
{
    clt_tensor *flat = counting(s, CLT_F32, CLT_DIMS(6), 1), *gradients[3];
    clt_tensor *parameters[] = {
        clt_slice(s, flat, 0, 0, 2, 1),
        clt_matrix_transpose(s, clt_reshape(s, clt_slice(s, flat, 0, 2, 6, 1), CLT_DIMS(2, 2))),
        VECTOR(s, CLT_F16, 9)};
    tape = clt_begin_tape(s, 3, parameters);
    clt_gradients(s, tape, clt_matmul(s, parameters[1], parameters[0]), VECTOR(s, CLT_F32, 1, 10), gradients);
    ASSERT_TENSOR(s, gradients[0], CLT_F32, CLT_DIMS(2), 43, 65);
    ASSERT_TENSOR(s, gradients[1], CLT_F32, CLT_DIMS(2, 2), 1, 2, 10, 20);
    ASSERT_TENSOR(s, gradients[2], CLT_F16, CLT_DIMS(1), 0);
}

TEST_SCOPE(each_gradient_has_a_storage_of_its_own)
{
    clt_tensor *parameters[] = {VECTOR(s, CLT_F32, 1, 2), VECTOR(s, CLT_F32, 3, 4)}, *gradients[2];
    clt_tensor *seed = VECTOR(s, CLT_F32, 5, 6);
    tape = clt_begin_tape(s, 2, parameters);
    clt_gradients(s, tape, clt_add(s, parameters[0], parameters[1]), seed, gradients);
    clt_assign(s, gradients[0], clt_int(s, 0));
    ASSERT_VALUES(s, gradients[1], 5, 6);
    ASSERT_VALUES(s, seed, 5, 6);
    ck_assert(!clt_is_watched(parameters[0]));
}

TEST_SCOPE(complex_gradients_are_by_the_real_and_imaginary_parts)
{
    clt_tensor *z = VECTOR(s, CLT_C64, 3, 4);
    ASSERT_CLOSE(s, GRADIENT(z, clt_abs(s, z)), 1e-6, 0.6, 0.8);
    ASSERT_VALUES(s, GRADIENT(z, clt_real(s, clt_square(s, z))), 6, -8);
    ASSERT_VALUES(s, GRADIENT(z, clt_imag(s, clt_square(s, z))), 8, 6);
    ASSERT_VALUES(s, GRADIENT(z, clt_imag(s, clt_conj(s, z))), 0, -1);
}

TEST_SCOPE(half_types_sum_their_gradients_in_f32)
{
    clt_tensor *x = VECTOR(s, CLT_BF16, 1);
    ASSERT_TENSOR(s, GRADIENT(x, clt_add(s, clt_zeros(s, CLT_BF16, CLT_DIMS(4096)), x)), CLT_BF16,
                  CLT_DIMS(1), 4096);
}

static clt_tensor *derivative(clt_scope *s, function *f, int order,
                              clt_tensor *x) /* NOLINT(misc-no-recursion) */
{
    if (!order)
        return f(s, x);
    clt_tape *own = clt_begin_tape(s, 1, &x);
    return finish(s, own, derivative(s, f, order - 1, x));
}

static clt_tensor *fourth_power_in_place(clt_scope *s, clt_tensor *x)
{
    clt_tensor *u = clt_copy(s, x), *first = clt_select(s, u, 0, 0);
    for (int i = 0; i < 2; i++)
        clt_assign(s, first, clt_multiply(s, first, first));
    return u;
}

TEST_SCOPE(tapes_nest)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 3, 5);
    ASSERT_VALUES(s, derivative(s, fourth_power_in_place, 1, x), 108, 1);
    ASSERT_VALUES(s, derivative(s, fourth_power_in_place, 2, x), 108, 0);
    ASSERT_VALUES(s, derivative(s, fourth_power_in_place, 3, x), 72, 0);
    ASSERT_CLOSE(s, derivative(s, clt_exp, 3, x), 1e-6, exp(3), exp(5));
}

TEST_SCOPE(a_kept_tape_can_be_read_again)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *gradient;
    tape = clt_begin_tape(s, 1, &x);
    clt_tensor *results[] = {clt_square(s, x), clt_negative(s, x)}, *one = clt_int(s, 1);
    clt_end_tape(s, tape, 2, results);
    clt_assign(s, x, clt_int(s, 0));
    clt_pull_back(s, tape, 2, (clt_tensor *[]){one, NULL}, true, &gradient);
    ASSERT_VALUES(s, gradient, 2, 4);
    clt_pull_back(s, tape, 2, (clt_tensor *[]){one, one}, false, &gradient);
    ASSERT_VALUES(s, gradient, 1, 3);
    clt_pull_back(s, tape, 2, (clt_tensor *[]){one, one}, false, &gradient);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "has freed what it saved");
    ck_assert_ptr_null(gradient);
    clt_tape_release(tape);
}

TEST_SCOPE(a_tape_outlives_a_cleared_scope_and_follows_other_streams)
{
    clt_tensor *x = clt_retain(VECTOR(s, CLT_F32, 1, 2));
    tape = clt_begin_tape(s, 1, &x);
    clt_scope *other = clt_stream(s);
    clt_tensor *y = clt_keep(s, clt_square(other, clt_add(other, x, x)));
    close_scope(other);
    clt_release(x);
    clt_clear_except(s, 1, &y);
    ASSERT_VALUES(s, finish(s, tape, y), 8, 16);
}

TEST_SCOPE(a_step_can_be_captured)
{
    clt_tensor *w = VECTOR(s, CLT_F32, 8, 4), *x = VECTOR(s, CLT_F32, 0.5, 0.5);
    clt_begin_capture(s);
    clt_assign(s, w, clt_subtract(s, w, GRADIENT(w, clt_square(s, clt_multiply(s, w, x)))));
    clt_graph *step = clt_end_capture(s, 0, NULL);
    ASSERT_VALUES(s, w, 4, 2);
    clt_replay(s, step);
    ASSERT_VALUES(s, w, 2, 1);
    tape = clt_begin_tape(s, 1, &w);
    clt_replay(s, step);
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "a replay has no gradient");
    clt_tape_release(tape);
    clt_graph_release(step);
}

static void count_release(void *user)
{
    ++*(int *)user;
}

static void rule_of_cube(clt_scope *s, int input_count, clt_tensor *const *inputs, int output_count,
                         clt_tensor **outputs, void *user UNUSED)
{
    ck_assert(input_count == 2 && output_count == 1);
    clt_clear(s);
    outputs[0] = clt_multiply(s, clt_multiply(s, clt_square(s, inputs[0]), clt_int(s, 3)), inputs[1]);
}

static int releases;

static clt_tensor *cube_without_rule(clt_scope *s, clt_tensor *x)
{
    clt_function *cube = clt_define_function(s, "float cube(float x)", "x * x * x");
    clt_tensor *y = clt_apply(s, cube, 1, &x);
    clt_function_release(cube);
    return y;
}

static clt_tensor *cube_with_rule(clt_scope *s, clt_tensor *x)
{
    clt_tensor *value = cube_without_rule(s, x), *y;
    clt_custom_vjp(s, 1, &x, 1, &x, 1, &value, &y, rule_of_cube, count_release, &releases);
    return y;
}

TEST_SCOPE(a_callers_function_needs_a_callers_rule)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2);
    ck_assert_ptr_null(derivative(s, cube_without_rule, 1, x));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "clt_gradients: clt_apply has no gradient");
    ASSERT_VALUES(s, GRADIENT(x, cube_without_rule(s, x), clt_square(s, x)), 2, 4);
    releases = 0;
    ASSERT_VALUES(s, derivative(s, cube_with_rule, 0, x), 1, 8);
    ASSERT_VALUES(s, derivative(s, cube_with_rule, 1, x), 3, 12);
    ASSERT_VALUES(s, derivative(s, cube_with_rule, 2, x), 6, 12);
    ck_assert_int_eq(releases, 3);
}

TEST_SCOPE(a_callers_kernel_fails_by_name)
{
    clt_kernel *kernel =
        clt_define_kernel(s, "kernel void k(global float *y, global const float *x) { y[0] = x[0]; }", "k");
    clt_tensor *x = VECTOR(s, CLT_F32, 1), *y = clt_zeros_like(s, x);
    clt_argument arguments[] = {clt_arg_out(y), clt_arg_in(x)};
    ck_assert_ptr_null(GRADIENT(x, clt_launch(s, kernel, CLT_DIMS(1), CLT_NO_DIMS, 2, arguments), y));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "clt_launch has no gradient");
    clt_kernel_release(kernel);
}

/* Multiplies its input in place by the tensor `user`, and gives the square of that. */
static void scale_and_square(clt_scope *s, int input_count UNUSED, clt_tensor *const *inputs,
                             int output_count UNUSED, clt_tensor **outputs, void *user)
{
    clt_assign(s, inputs[0], clt_multiply(s, inputs[0], user));
    outputs[0] = clt_square(s, inputs[0]);
}

TEST_SCOPE(a_checkpoint_may_write_its_inputs_and_read_other_parameters)
{
    clt_tensor *parameters[] = {VECTOR(s, CLT_F32, 2), VECTOR(s, CLT_F32, 3)}, *gradients[2], *square;
    tape = clt_begin_tape(s, 2, parameters);
    clt_tensor *u = clt_copy(s, parameters[0]);
    clt_checkpoint(s, 1, &u, 1, &square, scale_and_square, NULL, parameters[1]);
    ASSERT_VALUES(s, u, 6);
    clt_gradients(s, tape, clt_add(s, u, square), NULL, gradients);
    ASSERT_VALUES(s, gradients[0], 39);
    ASSERT_VALUES(s, gradients[1], 26);

    tape = clt_begin_tape(s, 2, parameters);
    clt_checkpoint(s, 1, &u, 1, &square, scale_and_square, NULL, parameters[1]);
    clt_assign(s, parameters[1], clt_int(s, 1));
    clt_gradients(s, tape, square, NULL, gradients);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "has been written since");
}

TEST_SCOPE(a_checkpoint_notices_a_write_to_a_constant_that_it_reads)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 3), *scale = VECTOR(s, CLT_F32, 2), *square, *gradient;
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *u = clt_copy(s, x);
    clt_checkpoint(s, 1, &u, 1, &square, scale_and_square, NULL, scale);
    clt_end_tape(s, tape, 1, &square);
    clt_tensor *seed = clt_int(s, 1);
    clt_pull_back(s, tape, 1, &seed, true, &gradient);
    ASSERT_VALUES(s, gradient, 24);

    clt_write(s, scale, &(float){5}, sizeof(float));
    clt_pull_back(s, tape, 1, &seed, true, &gradient);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "of type float32 and size 1, has been written since");
    clt_tape_release(tape);
}

TEST_SCOPE(misuse_is_named)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *gradient = x;
    ck_assert_ptr_null(clt_begin_tape(s, 1, (clt_tensor *[]){VECTOR(s, CLT_I32, 1)}));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "parameter 0 holds int32");
    ck_assert_ptr_null(clt_begin_tape(s, 1, (clt_tensor *[]){clt_broadcast_to(s, x, CLT_DIMS(2, 2))}));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "repeats elements");
    clt_gradients(s, clt_begin_tape(s, 1, &x), x, NULL, &gradient);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "must be one real float");
    ck_assert(!gradient && !clt_is_watched(x));

    tape = clt_begin_tape(s, 1, &x);
    ck_assert_ptr_null(clt_map(s, x, CLT_READ_WRITE));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "use stop_gradient");
    ASSERT_VALUES(s, finish(s, tape, clt_multiply(s, x, clt_stop_gradient(s, x))), 1, 2);
    ck_assert_ptr_null(GRADIENT(x, clt_reshape(s, x, CLT_DIMS(3))));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_reshape");
    ck_assert(!clt_is_watched(x));
}

TEST_SCOPE(a_bad_index_fails_the_gradient)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *places = clt_arange_int(s, CLT_I64, 0, 3, 1);
    clt_tensor *gradient = GRADIENT(x, clt_take(s, x, places, 0));
    ASSERT_OK(s);
    float elements[2];
    clt_read(s, gradient, elements, sizeof elements);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 2 is out of range");
}

/* Each point is pulled by 2 (point - nearest) alone. The distances are more than the points, and would stay
 * fused. */
TEST_SCHEDULES(a_minimum_of_sums_passes_its_gradient_to_one_of_them)
{
    enum {
        POINTS = 50,
        TARGETS = 40,
        FEATURES = 7
    };
    clt_tensor *points = clt_random_normal(s, 1, 0, CLT_F32, CLT_DIMS(POINTS, 1, FEATURES), 0, 1), *gradient;
    clt_tensor *targets = clt_random_normal(s, 1, 1, CLT_F32, CLT_DIMS(TARGETS, FEATURES), 0, 1);
    clt_eval_many(s, 2, (clt_tensor *[]){points, targets});
    clt_tape *tape = clt_begin_tape(s, 1, &points);
    clt_tensor *distances = clt_sum(s, clt_square(s, clt_subtract(s, points, targets)), CLT_DIMS(2), false);
    clt_tensor *least = clt_min(s, distances, CLT_DIMS(1), false);
    double *expected = read_doubles(s, least);
    clt_gradients(s, tape, least, clt_float(s, 0.5), &gradient);
    ASSERT_ARRAY(s, clt_sum(s, clt_square(s, gradient), CLT_DIMS(1, 2), false), 1e-5, POINTS, expected);
    free(expected);
}
