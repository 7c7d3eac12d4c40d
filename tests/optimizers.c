/* The optimizers against PyTorch's documented formulas, their conditional writes, and clipping. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

struct rule {
    bool is_adamw, nesterov;
    double rate, decay, momentum, dampening, beta1, beta2, epsilon;
};

#define ADAMW_DEFAULTS                                  \
    {                                                   \
        true, false, 0.05, 0.01, 0, 0, 0.9, 0.999, 1e-8 \
    }

struct element {
    double weight, first, second;
};

static void model_step(const struct rule *rule, struct element *e, double gradient, int step)
{
    if (rule->is_adamw) {
        e->weight -= rule->rate * rule->decay * e->weight;
        e->first = rule->beta1 * e->first + (1 - rule->beta1) * gradient;
        e->second = rule->beta2 * e->second + (1 - rule->beta2) * gradient * gradient;
        e->weight -= rule->rate * e->first / (1 - pow(rule->beta1, step)) /
                     (sqrt(e->second / (1 - pow(rule->beta2, step))) + rule->epsilon);
        return;
    }
    gradient += rule->decay * e->weight;
    if (rule->momentum != 0) {
        e->first = step == 1 ? gradient : rule->momentum * e->first + (1 - rule->dampening) * gradient;
        gradient = rule->nesterov ? gradient + rule->momentum * e->first : e->first;
    }
    e->weight -= rule->rate * gradient;
}

/* Every float type holds these. Step 0 gives the first weights, and the others their gradients. */
static double number_at(int64_t index, int step)
{
    return (double)((index * 7 + step * 13) % 31 - 15) / 16;
}

static clt_tensor *numbers(clt_scope *s, clt_dtype dtype, int64_t size, int step)
{
    double *values = calloc((size_t)size + 1, sizeof *values);
    for (int64_t i = 0; i < size; i++)
        values[i] = number_at(i, step);
    clt_tensor *x = tensor_of(s, dtype, CLT_DIMS(size), (size_t)size, values);
    free(values);
    return x;
}

/* `x` has taken that many steps, with each gradient multiplied by its entry of `scales` unless that is NULL.
 */
static void assert_steps(clt_scope *s, clt_tensor *x, const struct rule *rule, int steps,
                         const double *scales)
{
    int64_t size = clt_size_of(x);
    double *expected = calloc((size_t)size + 1, sizeof *expected);
    for (int64_t i = 0; i < size; i++) {
        struct element element = {number_at(i, 0), 0, 0};
        for (int step = 1; step <= steps; step++)
            model_step(rule, &element, number_at(i, step) * (scales ? scales[step - 1] : 1), step);
        expected[i] = element.weight;
    }
    ASSERT_ARRAY_AT_SCALE(s, x, clt_dtype_of(x) == CLT_F64 ? 1e-14 : 1e-6, 1, (size_t)size, expected);
    free(expected);
}

static clt_tensor *state_named(clt_scope *s, const clt_optimizer *optimizer, const char *name)
{
    for (int i = 0; i < clt_optimizer_state_count(optimizer); i++)
        if (strcmp(clt_optimizer_state_name(optimizer, i), name) == 0)
            return clt_optimizer_state(s, optimizer, i);
    return NULL;
}

/* More than one launch takes, with rests of vectors and of chunks. */
static const int64_t sizes[] = {1, 3, 0, 16, 17, 2048, 2051, 5, 64, 32771, 2};
#define COUNT COUNT_OF(sizes)

static void fill(clt_scope *s, clt_tensor **list, clt_dtype dtype, int step)
{
    for (int i = 0; i < COUNT; i++)
        list[i] = numbers(s, dtype, sizes[i], step);
}

static void take_steps(clt_scope *s, clt_optimizer *optimizer, clt_dtype dtype, double rate, int first,
                       int last)
{
    clt_tensor *gradients[COUNT];
    for (int step = first; step <= last; step++) {
        fill(s, gradients, dtype, step);
        clt_optimizer_step(s, optimizer, COUNT, gradients, clt_float(s, rate));
    }
}

TEST_SCHEDULES(adamw_follows_its_formula_in_few_launches_and_in_place)
{
    struct rule rule = ADAMW_DEFAULTS;
    clt_tensor *parameters[COUNT], *gradients[COUNT], *rate = TENSOR(s, CLT_F32, CLT_NO_DIMS, rule.rate);
    fill(s, parameters, CLT_F32, 0);
    clt_optimizer *optimizer = clt_adamw(s, COUNT, parameters, NULL);
    take_steps(s, optimizer, CLT_F32, rule.rate, 1, 2);

    fill(s, gradients, CLT_F32, 3);
    for (int i = 0; i < COUNT; i++)
        clt_prefetch(s, gradients[i]);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES), bytes = clt_counter(s, CLT_DEVICE_BYTES);
    uint64_t downloads = clt_counter(s, CLT_DOWNLOADS);
    clt_optimizer_step(s, optimizer, COUNT, gradients, rate);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES) - launches, 3);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_PEAK), bytes + 4096);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);

    for (int i = 0; i < COUNT; i++)
        assert_steps(s, parameters[i], &rule, 3, NULL);
    ASSERT_TENSOR(s, state_named(s, optimizer, "step"), CLT_I64, CLT_NO_DIMS, 3);
    clt_optimizer_release(optimizer);
}

TEST_SCOPE(adamw_takes_each_option_and_mixed_types)
{
    if (!has_dtype(s, CLT_F64))
        return;
    struct rule rule = {true, false, 0.25, 0.5, 0, 0, 0, 0.75, 0.125};
    clt_tensor *parameters[] = {numbers(s, CLT_F64, 40, 0), numbers(s, CLT_F32, 30, 0)};
    clt_optimizer *optimizer = clt_adamw(
        s, 2, parameters,
        &(clt_adamw_options){.betas = {CLT_ZERO, 0.75}, .eps = 0.125, .weight_decays = (double[]){0.5, 0}});
    for (int step = 1; step <= 3; step++)
        clt_optimizer_step(s, optimizer, 2,
                           (clt_tensor *[]){numbers(s, CLT_F32, 40, step), numbers(s, CLT_F16, 30, step)},
                           clt_float(s, rule.rate));
    assert_steps(s, parameters[0], &rule, 3, NULL);
    rule.decay = 0;
    assert_steps(s, parameters[1], &rule, 3, NULL);
    clt_optimizer_release(optimizer);
}

TEST_SCOPE(sgd_follows_its_formula)
{
    const struct rule rules[] = {{.rate = 0.1},
                                 {.rate = 0.1, .momentum = 0.9, .dampening = 0.25, .decay = 0.125},
                                 {.rate = 0.1, .momentum = 0.5, .nesterov = true}};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        clt_tensor *parameters[COUNT];
        fill(s, parameters, CLT_F32, 0);
        clt_optimizer *optimizer = clt_sgd(s, COUNT, parameters,
                                           &(clt_sgd_options){.momentum = rule->momentum,
                                                              .dampening = rule->dampening,
                                                              .weight_decay = rule->decay,
                                                              .nesterov = rule->nesterov});
        ck_assert_int_eq(clt_optimizer_state_count(optimizer), rule->momentum != 0 ? 1 + COUNT : 1);
        take_steps(s, optimizer, CLT_F32, rule->rate, 1, 3);
        for (int i = 0; i < COUNT; i++)
            assert_steps(s, parameters[i], rule, 3, NULL);
        clt_optimizer_release(optimizer);
    }
}

/* Each of these steps is less than half of the last place of most weights. */
TEST_SCHEDULES(half_parameters_are_their_rounded_masters)
{
    clt_dtype dtype = mode == MODE_CPU ? CLT_F16 : CLT_BF16;
    struct rule rule = ADAMW_DEFAULTS;
    rule.rate = 1e-4;
    clt_tensor *parameters[COUNT];
    fill(s, parameters, dtype, 0);
    clt_optimizer *optimizer = clt_adamw(s, COUNT, parameters, NULL);
    take_steps(s, optimizer, dtype, rule.rate, 1, 3);
    take_steps(s, optimizer, CLT_F32, rule.rate, 4, 5);
    clt_tensor *master = state_named(s, optimizer, "6.master");
    assert_steps(s, master, &rule, 5, NULL);
    ASSERT_VALUES(
        s, clt_all(s, clt_equal(s, clt_astype(s, master, dtype), parameters[6]), CLT_ALL_AXES, false), 1);

    clt_assign(s, parameters[1], VECTOR(s, dtype, 8, 16, 32));
    take_steps(s, optimizer, dtype, rule.rate, 6, 6);
    ASSERT_CLOSE(s, state_named(s, optimizer, "1.master"), 1e-4, 8, 16, 32);
    clt_optimizer_release(optimizer);
}

TEST_SCOPE(a_restored_state_goes_on_as_the_first_would)
{
    struct rule rule = ADAMW_DEFAULTS;
    clt_tensor *parameters[COUNT];
    fill(s, parameters, CLT_F32, 0);
    clt_optimizer *first = clt_adamw(s, COUNT, parameters, NULL),
                  *second = clt_adamw(s, COUNT, parameters, NULL);
    take_steps(s, first, CLT_F32, rule.rate, 1, 2);
    for (int i = 0; i < clt_optimizer_state_count(first); i++)
        clt_assign(s, clt_optimizer_state(s, second, i), clt_optimizer_state(s, first, i));
    take_steps(s, second, CLT_F32, rule.rate, 3, 4);
    assert_steps(s, parameters[4], &rule, 4, NULL);
    ASSERT_VALUES(s, state_named(s, first, "step"), 2);
    ck_assert_str_eq(clt_optimizer_state_name(first, 4), "1.exp_avg_sq");
    clt_optimizer_release(first);
    clt_optimizer_release(second);
}

TEST_SCHEDULES(views_are_updated_and_earlier_calls_see_the_old_elements)
{
    clt_tensor *flat = counting(s, CLT_F32, CLT_DIMS(9), 0), *twice = clt_multiply(s, flat, clt_int(s, 2));
    clt_tensor *square =
        clt_matrix_transpose(s, clt_reshape(s, clt_slice(s, flat, 0, 4, 8, 1), CLT_DIMS(2, 2)));
    clt_tensor *parameters[] = {clt_slice(s, flat, 0, 1, 3, 1), square, clt_select(s, flat, 0, 8)};
    clt_optimizer *optimizer = clt_sgd(s, 3, parameters, NULL);
    /* The first and the last gradient are elements that the step changes. */
    clt_tensor *gradients[] = {clt_slice(s, flat, 0, 7, 9, 1), TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 1, 2, 3, 4),
                               clt_select(s, flat, 0, 2)};
    clt_optimizer_step(s, optimizer, 3, gradients, clt_int(s, 1));
    ASSERT_VALUES(s, flat, 0, -6, -6, 3, 3, 2, 4, 3, 6);
    ASSERT_VALUES(s, twice, 0, 2, 4, 6, 8, 10, 12, 14, 16);
    clt_optimizer_release(optimizer);
}

/* ---- Conditional writes */

/* The host does not check indices of this type. */
static clt_tensor *index_of(clt_scope *s, int32_t index)
{
    return clt_from_host(s, CLT_I32, CLT_DIMS(1), &index);
}

/* `x`, by way of a check of the index, which is good if it is 0. */
static clt_tensor *checked(clt_scope *s, clt_tensor *x, clt_tensor *index)
{
    return clt_select(s, clt_take(s, clt_expand_dims(s, x, CLT_DIMS(0)), index, 0), 0, 0);
}

TEST_SCHEDULES(one_failed_gradient_holds_back_the_whole_step)
{
    struct rule rule = ADAMW_DEFAULTS;
    clt_tensor *parameters[COUNT], *gradients[COUNT];
    fill(s, parameters, CLT_F32, 0);
    clt_optimizer *optimizer = clt_adamw(s, COUNT, parameters, NULL);
    take_steps(s, optimizer, CLT_F32, rule.rate, 1, 1);

    /* The host does not know of the failure at the first of these steps, and does at the second. */
    fill(s, gradients, CLT_F32, 9);
    gradients[COUNT - 1] = checked(s, gradients[COUNT - 1], index_of(s, 5));
    uint64_t downloads = clt_counter(s, CLT_DOWNLOADS);
    clt_optimizer_step(s, optimizer, COUNT, gradients, clt_float(s, rule.rate));
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);
    clt_tensor *doubtful = gradients[COUNT - 1];

    /* A good step is taken beside a failure that it does not depend on. */
    clt_tensor *good[COUNT];
    fill(s, good, CLT_F32, 2);
    good[0] = checked(s, good[0], index_of(s, 0));
    clt_optimizer_step(s, optimizer, COUNT, good, clt_float(s, rule.rate));

    clt_to_host(s, doubtful);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 5");
    clt_optimizer_step(s, optimizer, COUNT, gradients, clt_float(s, rule.rate));
    take_steps(s, optimizer, CLT_F32, rule.rate, 3, 3);
    for (int i = 0; i < COUNT; i++)
        assert_steps(s, parameters[i], &rule, 3, NULL);
    ASSERT_VALUES(s, state_named(s, optimizer, "step"), 3);
    clt_optimizer_release(optimizer);
}

TEST_SCOPE(a_replay_skips_a_bad_step_and_trains_on)
{
    struct rule rule = ADAMW_DEFAULTS;
    clt_tensor *x = numbers(s, CLT_F32, 20, 0), *source = numbers(s, CLT_F32, 20, 1), *index = index_of(s, 0);
    clt_tensor *rate = TENSOR(s, CLT_F32, CLT_NO_DIMS, rule.rate),
               *counter = clt_zeros(s, CLT_F32, CLT_NO_DIMS);
    clt_optimizer *optimizer = clt_adamw(s, 1, &x, NULL);
    clt_begin_capture(s);
    clt_tensor *gradient = checked(s, source, index), *loss = clt_sum(s, gradient, CLT_ALL_AXES, false);
    clt_optimizer_step(s, optimizer, 1, &gradient, rate);
    clt_assign(s, counter, clt_add(s, counter, clt_int(s, 1)));
    clt_graph *graph = clt_end_capture(s, 1, &loss);

    /* There are more replays than reports. */
    for (int step = 2; step <= 36; step++) {
        clt_assign(s, index, index_of(s, 3));
        clt_replay(s, graph);
        if (step == 2) {
            clt_to_host(s, loss);
            ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 3");
        }
        clt_assign(s, index, index_of(s, 0));
        clt_assign(s, source, numbers(s, CLT_F32, 20, step));
        clt_replay(s, graph);
    }
    ck_assert_int_eq(clt_to_host(s, loss), CLT_OK);
    ASSERT_VALUES(s, counter, 71);
    assert_steps(s, x, &rule, 36, NULL);

    /* The rate is read anew, and the failure of an input counts as well, known or not. */
    clt_assign(s, source, checked(s, source, index_of(s, 4)));
    for (int turn = 0; turn < 2; turn++) {
        clt_replay(s, graph);
        clt_to_host(s, loss);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 4");
    }
    ASSERT_VALUES(s, state_named(s, optimizer, "step"), 36);
    clt_assign(s, source, numbers(s, CLT_F32, 20, 1));
    clt_assign(s, counter, clt_int(s, 0));
    clt_assign(s, rate, clt_int(s, 0));
    clt_replay(s, graph);
    ASSERT_VALUES(s, state_named(s, optimizer, "step"), 37);
    assert_steps(s, x, &rule, 36, NULL);
    clt_graph_release(graph);
    clt_optimizer_release(optimizer);
}

TEST_SCOPE(an_ordinary_write_beside_a_step_still_fails)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *total = VECTOR(s, CLT_F32, 0, 0), *index = index_of(s, 0);
    clt_optimizer *optimizer = clt_sgd(s, 1, &x, NULL);
    clt_begin_capture(s);
    clt_tensor *gradient = checked(s, x, index);
    clt_optimizer_step(s, optimizer, 1, &gradient, clt_float(s, 0.5));
    clt_assign(s, total, clt_add(s, total, gradient));
    clt_graph *graph = clt_end_capture(s, 0, NULL);
    clt_assign(s, index, index_of(s, 2));
    clt_replay(s, graph);
    ASSERT_VALUES(s, x, 0.5, 1);
    clt_to_host(s, total);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 2");

    clt_assign(s, x, total);
    clt_optimizer_step(s, optimizer, 1, (clt_tensor *[]){VECTOR(s, CLT_F32, 0, 0)}, clt_int(s, 1));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 2");
    clt_graph_release(graph);
    clt_optimizer_release(optimizer);
}

/* ---- Clipping */

static double norm_at(int step)
{
    double sum = 0;
    for (int i = 0; i < COUNT; i++)
        for (int64_t at = 0; at < sizes[i]; at++)
            sum += number_at(at, step) * number_at(at, step);
    return sqrt(sum);
}

TEST_SCHEDULES(the_norm_of_a_list_takes_a_launch_for_every_eight)
{
    clt_tensor *list[COUNT];
    fill(s, list, CLT_BF16, 1);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES);
    clt_tensor *norm = clt_total_norm(s, COUNT, list, 2);
    ck_assert_int_eq(clt_dtype_of(norm), CLT_F32);
    ASSERT_CLOSE(s, norm, 1e-6, norm_at(1));
    ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES) - launches, 4);
}

TEST_SCOPE(clipping_scales_only_what_is_too_long)
{
    clt_tensor *list[] = {VECTOR(s, CLT_F32, 3, 0, -4), clt_flip(s, VECTOR(s, CLT_F32, 0, 12), CLT_ALL_AXES)};
    ASSERT_VALUES(s, clt_total_norm(s, 2, list, 1), 19);
    ASSERT_VALUES(s, clt_total_norm(s, 2, list, 0), 3);
    ASSERT_VALUES(s, clt_total_norm(s, 0, NULL, 2), 0);
    ASSERT_VALUES(s, clt_clip_grad_norm(s, 2, list, 12.5, INFINITY), 12);
    ASSERT_VALUES(s, list[0], 3, 0, -4);
    ASSERT_CLOSE(s, clt_clip_grad_norm(s, 2, list, 6.5, 2), 1e-6, 13);
    ASSERT_CLOSE(s, list[0], 1e-6, 1.5, 0, -2);
    ASSERT_CLOSE(s, list[1], 1e-6, 6, 0);
}

TEST_SCOPE(a_step_clips_as_it_goes)
{
    struct rule rule = {.rate = 0.5};
    clt_tensor *parameters[COUNT];
    fill(s, parameters, CLT_F32, 0);
    clt_optimizer *optimizer = clt_sgd(s, COUNT, parameters, &(clt_sgd_options){.max_grad_norm = 50});
    take_steps(s, optimizer, CLT_F32, rule.rate, 1, 2);
    assert_steps(s, parameters[5], &rule, 2, (double[]){50 / norm_at(1), 50 / norm_at(2)});
    clt_optimizer_release(optimizer);
}

TEST_SCOPE(bad_arguments_are_named)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(4), 0), *rate = clt_float(s, 1);
    clt_sgd(s, 2, (clt_tensor *[]){x, clt_slice(s, x, 0, 3, 4, 1)}, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "parameters 0 and 1 share elements");
    clt_sgd(s, 1, (clt_tensor *[]){clt_broadcast_to(s, x, CLT_DIMS(2, 4))}, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "repeats elements");
    clt_sgd(s, 1, (clt_tensor *[]){index_of(s, 0)}, NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "parameter 0 is int32");
    clt_sgd(s, 1, &x, &(clt_sgd_options){.nesterov = true});
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "needs momentum");
    clt_adamw(s, 1, &x, &(clt_adamw_options){.betas = {0.9, 1}});
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "betas[1] is 1");

    clt_optimizer *optimizer = clt_adamw(s, 1, &x, NULL);
    clt_optimizer_step(s, optimizer, 2, (clt_tensor *[]){x, x}, rate);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "2 gradients for 1 parameters");
    clt_optimizer_step(s, optimizer, 1, &rate, rate);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "gradient 0 has shape (), and its parameter (4,)");
    clt_optimizer_step(s, optimizer, 1, &x, clt_float(s, -1));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "learning rate -1");
    clt_optimizer_step(s, optimizer, 1, &x, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the learning rate is NULL");
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_optimizer_step(s, optimizer, 1, &x, rate);
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "a tape still follows parameter 0");
    clt_tape_release(tape);
    clt_optimizer_state(s, optimizer, 3);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "entry 3");
    ASSERT_VALUES(s, x, 0, 1, 2, 3);
    clt_optimizer_release(optimizer);
}
