/* The gradients of attention. tests/python/test_attention.py holds them against finite differences too. */
#include <stdlib.h>

#include "scope/scope.h"

#include "attention_model.h"
#include "scope/call.h"

#define OPTIONS(...) (&(clt_attention_options){__VA_ARGS__})

TEST_SCHEDULES(random_gradients_agree_with_plain_loops)
{
    check_random_attention(s, 2, 16, SEEDED_RESULT);
}

TEST_LOOP(nvidia_has_two_more_back_ends_for_gradients, 2)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    bool has_them = has_ampere_instructions(&clt__target(s)->device);
    close_scope(s);
    SKIP_UNLESS(has_them, "the device has no tensor cores");
    s = OPEN_SCOPE(MODE_GPU, _i ? "matmul=gpu" : "matmul=mma");
    check_random_attention(s, 2, 12, SEEDED_RESULT);
    close_scope(s);
}

TEST_SCOPE(the_logsumexp_alone_may_have_a_seed)
{
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 1, 20, 30, 64, 64, .causal = true, .seeds = SEEDED_LOGSUMEXP);
}

TEST(the_composition_has_the_same_gradients)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "matmul=reduction", "compile=never");
    for (uint64_t seed = 0; seed < 8; seed++)
        ASSERT_ATTENTION(s, CLT_F32, 2, 2, 2, 5, 9, 3, 4, .mask = seed % 4, .causal = seed & 1,
                         .has_lengths = seed & 2, .window = seed & 4 ? 3 : 0, .seed = seed,
                         .seeds = SEEDED_BOTH, .watches_mask = seed & 2);
    close_scope(s);
}

TEST_SCOPE(a_watched_mask_gets_its_gradient)
{
    for (uint64_t seed = 0; seed < 4; seed++)
        ASSERT_ATTENTION(s, CLT_F32, 2, 2, 2, 9, 7, 64, 64, .mask = seed & 1 ? F32_BY_KEY : FLOATS_BY_HEAD,
                         .causal = true, .has_lengths = true, .seed = seed,
                         .seeds = seed & 2 ? SEEDED_BOTH : SEEDED_RESULT, .watches_mask = true);
}

/* Of the sum of the results, by the first `count` operands. */
static void differentiate(clt_scope *s, clt_tensor *const *operands, const clt_attention_options *options,
                          int count, clt_tensor **gradients)
{
    clt_tape *tape = clt_begin_tape(s, count, operands);
    clt_gradients(s, tape, clt_attention(s, operands[0], operands[1], operands[2], options), clt_float(s, 1),
                  gradients);
}

/* Each feature of key j and of value j is j. With queries of zeros the weights are equal, and the scores'
 * gradients are 18 (j - 1.5). So each feature of a query's gradient is 90 times the scale. */
TEST_SCHEDULES(a_row_masked_by_infinity_gets_zeros_and_one_by_a_huge_number_an_even_share)
{
    clt_tensor *places = counting(s, CLT_BF16, CLT_DIMS(4, 1), 0), *gradients[3];
    clt_tensor *operands[] = {clt_zeros(s, CLT_BF16, CLT_DIMS(9, 40)),
                              clt_copy(s, clt_broadcast_to(s, places, CLT_DIMS(4, 40))),
                              clt_copy(s, clt_broadcast_to(s, places, CLT_DIMS(4, 72)))};
    double none = -INFINITY;
    clt_tensor *mask =
        TENSOR(s, CLT_BF16, CLT_DIMS(9, 1), 0, -3e38, -1e9, none, none, none, none, none, none);
    differentiate(s, operands, OPTIONS(.mask = mask, .scale = 0.5), 3, gradients);
    ASSERT_VALUES(s, clt_select(s, gradients[0], 1, 0), 45, 45, 45, 0, 0, 0, 0, 0, 0);
    ASSERT_VALUES(s, clt_select(s, gradients[1], 1, 0), 0, 0, 0, 0);
    ASSERT_VALUES(s, clt_select(s, gradients[2], 1, 0), 0.75, 0.75, 0.75, 0.75);
}

TEST_SCOPE(operands_without_elements_get_gradients_of_zeros)
{
    clt_tensor *none = clt_zeros(s, CLT_F32, CLT_DIMS(0, 2)), *gradients[3];
    differentiate(s, (clt_tensor *[]){counting(s, CLT_F32, CLT_DIMS(1, 2), 1), none, clt_copy(s, none)}, NULL,
                  3, gradients);
    ASSERT_VALUES(s, gradients[0], 0, 0);
    ASSERT_SHAPE(gradients[2], CLT_DIMS(0, 2));
}

/* As (batch, tokens, heads, features). */
static clt_tensor *tokens_first(clt_scope *s, int64_t tokens, int64_t heads, uint64_t seed)
{
    size_t count = (size_t)(2 * tokens * heads * 64);
    float *elements = malloc(count * sizeof *elements);
    ck_assert_ptr_nonnull(elements);
    for (size_t i = 0; i < count; i++)
        elements[i] = (float)random_between(&seed, -1000, 1000) / 999;
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(2, tokens, heads, 64), elements);
    free(elements);
    return x;
}

static void assert_same(clt_scope *s, clt_tensor *x, clt_tensor *y)
{
    double *expected = read_doubles(s, y);
    ASSERT_ARRAY(s, x, 0, (size_t)clt_size_of(y), expected);
    free(expected);
}

/* Returns its launches. */
static uint64_t pull_back_causally(clt_scope *s, int64_t tokens, int64_t heads, int count,
                                   clt_tensor **gradients)
{
    clt_tensor *operands[4];
    for (int i = 0; i < COUNT_OF(operands); i++)
        operands[i] = tokens_first(s, tokens, heads, (uint64_t)i);
    clt_tape *tape = clt_begin_tape(s, count, operands);
    for (int i = 0; i < COUNT_OF(operands); i++)
        operands[i] = clt_swapaxes(s, operands[i], 1, 2);
    clt_tensor *result = clt_attention(s, operands[0], operands[1], operands[2], OPTIONS(.causal = true));
    clt_eval(s, result);
    uint64_t before = clt_counter(s, CLT_LAUNCHES);
    clt_gradients(s, tape, result, operands[3], gradients);
    for (int i = 0; i < count; i++)
        clt_eval(s, gradients[i]);
    clt_wait(s);
    return clt_counter(s, CLT_LAUNCHES) - before;
}

TEST_SCHEDULES(views_go_backward_in_two_launches_with_no_copy_and_repeat_their_bits)
{
    clt_tensor *gradients[3], *again[3];
    ck_assert_uint_eq(pull_back_causally(s, 200, 3, 1, gradients), 1);
    ck_assert_uint_eq(pull_back_causally(s, 200, 3, 3, gradients), 2);
    pull_back_causally(s, 200, 3, 3, again);
    for (int i = 0; i < COUNT_OF(gradients); i++)
        assert_same(s, gradients[i], again[i]);
}

/* Of (batch, tokens, heads, features), four heads are queries, two keys and two values. With `copies`, those
 * are taken out first. Returns the launches of the backward pass. */
static uint64_t pull_back_parts(clt_scope *s, clt_tensor *all, bool copies, clt_tensor **gradient)
{
    clt_tape *tape = clt_begin_tape(s, 1, &all);
    const int64_t starts[] = {2, 6, 0}, ends[] = {6, 8, 2};
    clt_tensor *parts[3];
    for (int i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = clt_swapaxes(s, clt_slice(s, all, 2, starts[i], ends[i], 1), 1, 2);
        parts[i] = copies ? clt_copy(s, parts[i]) : parts[i];
    }
    clt_tensor *result = clt_attention(s, parts[0], parts[1], parts[2], OPTIONS(.causal = true));
    clt_eval(s, result);
    uint64_t before = clt_counter(s, CLT_LAUNCHES);
    clt_gradients(s, tape, result, clt_swapaxes(s, tokens_first(s, clt_length_of(all, 1), 4, 9), 1, 2),
                  gradient);
    clt_eval(s, *gradient);
    return clt_counter(s, CLT_LAUNCHES) - before;
}

TEST_SCHEDULES(operands_that_share_out_one_array_get_one_gradient_with_no_join)
{
    for (int64_t heads = 8; heads <= 9; heads++) {
        clt_tensor *all = tokens_first(s, 70, heads, 0), *gradient, *of_copies;
        uint64_t launches = pull_back_parts(s, all, false, &gradient);
        ck_assert(heads == 8 ? launches == 2 : launches > 2);
        pull_back_parts(s, all, true, &of_copies);
        assert_same(s, gradient, of_copies);
    }
}

TEST_LOOP(the_gradients_memory_is_linear_in_the_length, 2)
{
    /* The scores would take 32 MiB. The arrays take 8, and a CPU's kernels would take scratch memory for each
     * core. */
    clt_scope *s = OPEN_SCOPE(MODE_CPU + _i, "memory_limit=28M");
    context_of(s)->target.device.compute_units = 132;
    clt_tensor *gradients[3];
    ck_assert_uint_eq(pull_back_causally(s, 2048, 1, 3, gradients), 2);
    close_scope(s);
}
