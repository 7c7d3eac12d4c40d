/* Attention and rotary embeddings. */
#include <float.h>

#include "attention_model.h"
#include "scope/call.h"

#define OPTIONS(...) (&(clt_attention_options){__VA_ARGS__})

#define QUICK_FORMS 3

TEST_SCHEDULES(random_geometries_agree_with_plain_loops)
{
    check_random_attention(s, QUICK_FORMS, 20, NO_SEEDS);
}

TEST_LOOP(nvidia_has_two_more_back_ends_that_agree_with_plain_loops, 2)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    bool has_them = has_ampere_instructions(&clt__target(s)->device);
    close_scope(s);
    SKIP_UNLESS(has_them, "the device has no tensor cores");
    s = OPEN_SCOPE(MODE_GPU, _i ? "matmul=gpu" : "matmul=mma");
    check_random_attention(s, QUICK_FORMS, 12, NO_SEEDS);
    close_scope(s);
}

TEST(the_composition_agrees_with_plain_loops_and_serves_large_heads)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "matmul=reduction", "compile=never");
    for (uint64_t seed = 0; seed < 8; seed++)
        ASSERT_ATTENTION(s, CLT_F32, 2, 2, 2, 5, 9, 3, 4, .mask = seed % 4, .causal = seed & 1,
                         .has_lengths = seed & 2, .window = seed & 4 ? 3 : 0, .seed = seed);
    close_scope(s);
    s = OPEN_SCOPE(MODE_DEFAULT, "compile=never");
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 2, 2, 3, 257, 2, .causal = true);
    close_scope(s);
}

static clt_tensor *filled(clt_scope *s, clt_dtype dtype, clt_dims shape, double value)
{
    return clt_full(s, dtype, shape, clt_float(s, value));
}

/* Value j is j in each of 64 features. With equal scores, a result is the mean of the places that it sees. */
static clt_tensor *places(clt_scope *s, clt_dtype dtype, int64_t keys)
{
    return clt_broadcast_to(s, counting(s, dtype, CLT_DIMS(keys, 1), 0), CLT_DIMS(keys, 64));
}

static clt_tensor *means(clt_scope *s, clt_dims queries, const clt_attention_options *options)
{
    clt_tensor *result = clt_attention(s, clt_zeros(s, CLT_F32, queries),
                                       clt_ones(s, CLT_F32, CLT_DIMS(6, 64)), places(s, CLT_F32, 6), options);
    return clt_select(s, result, -1, 63);
}

TEST_SCOPE(the_last_query_stands_at_the_last_key_that_is_not_hidden)
{
    ASSERT_TENSOR(s, means(s, CLT_DIMS(2, 64), NULL), CLT_F32, CLT_DIMS(2), 2.5, 2.5);
    ASSERT_CLOSE(s, means(s, CLT_DIMS(3, 64), OPTIONS(.causal = true)), 1e-6, 1.5, 2, 2.5);
    ASSERT_VALUES(s, means(s, CLT_DIMS(3, 64), OPTIONS(.window = 2)), 2.5, 3.5, 4.5);
    ASSERT_VALUES(s, means(s, CLT_DIMS(4, 64), OPTIONS(.window = 1, .key_length = clt_int(s, 3))), 0, 0, 1,
                  2);
    clt_tensor *lengths = VECTOR(s, CLT_I8, -1, 0, 2, 100);
    ASSERT_TENSOR(s, means(s, CLT_DIMS(2, 4, 1, 1, 64), OPTIONS(.key_length = lengths)), CLT_F32,
                  CLT_DIMS(2, 4, 1, 1), 0, 0, 0.5, 2.5, 0, 0, 0.5, 2.5);
    ASSERT_VALUES(s, means(s, CLT_DIMS(1, 64), OPTIONS(.key_length = clt_uint(s, UINT64_MAX))), 2.5);
}

TEST_SCOPE(f16_entries_of_40_do_not_overflow)
{
    clt_tensor *forty = filled(s, CLT_F16, CLT_DIMS(16, 64), 40), *logsumexp;
    clt_tensor *result =
        clt_attention_with_logsumexp(s, forty, forty, places(s, CLT_F16, 16), NULL, &logsumexp);
    ASSERT_TENSOR(s, clt_select(s, clt_select(s, result, 0, 9), 0, 5), CLT_F16, CLT_NO_DIMS, 7.5);
    ASSERT_CLOSE(s, clt_select(s, logsumexp, 0, 9), 1e-6, 12800 + log(16));
}

TEST_SCOPE(a_mask_of_the_lowest_float_is_added_and_does_not_hide)
{
    clt_tensor *mask = TENSOR(s, CLT_F32, CLT_DIMS(3, 1), -FLT_MAX, -INFINITY, NAN);
    ASSERT_VALUES(s, means(s, CLT_DIMS(3, 64), OPTIONS(.mask = mask)), 2.5, 0, NAN);
}

TEST_SCOPE(empty_operands_give_empty_results_or_zeros)
{
    clt_tensor *none = clt_zeros(s, CLT_F32, CLT_DIMS(0, 2)), *two = counting(s, CLT_I32, CLT_DIMS(2, 2), 0);
    clt_tensor *featureless = clt_zeros(s, CLT_I32, CLT_DIMS(2, 0)), *logsumexp;
    ASSERT_SHAPE(clt_attention(s, none, two, two, NULL), CLT_DIMS(0, 2));
    ASSERT_VALUES(s, clt_attention_with_logsumexp(s, two, none, none, NULL, &logsumexp), 0, 0, 0, 0);
    ASSERT_VALUES(s, logsumexp, -INFINITY, -INFINITY);
    ASSERT_VALUES(s, clt_attention_with_logsumexp(s, two, none, none, NULL, NULL), 0, 0, 0, 0);
    ASSERT_TENSOR(s, clt_attention(s, featureless, featureless, two, NULL), CLT_F32, CLT_DIMS(2, 2), 1, 2, 1,
                  2);
}

TEST_SCOPE(a_replay_follows_its_key_length)
{
    clt_tensor *length = clt_from_host(s, CLT_I64, CLT_NO_DIMS, &(int64_t){2});
    clt_begin_capture(s);
    clt_tensor *result = means(s, CLT_DIMS(1, 64), OPTIONS(.causal = true, .key_length = length));
    clt_graph *graph = clt_end_capture(s, 1, &result);
    ASSERT_VALUES(s, result, 0.5);
    clt_assign(s, length, clt_int(s, 4));
    clt_replay(s, graph);
    ASSERT_VALUES(s, result, 1.5);
    clt_graph_release(graph);
}

static uint64_t programs(clt_scope *s)
{
    return clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS);
}

/* Returns its launches. */
static uint64_t attend_to(clt_scope *s, int64_t heads, int64_t queries, int64_t keys)
{
    clt_tensor *q = counting(s, CLT_F32, CLT_DIMS(heads, queries, 64), 0);
    clt_tensor *k = counting(s, CLT_F32, CLT_DIMS(heads, keys, 64), 0);
    uint64_t before = clt_counter(s, CLT_LAUNCHES);
    clt_tensor *result = clt_attention(s, q, k, k, OPTIONS(.causal = true));
    clt_eval(s, result);
    clt_wait(s);
    clt_clear(s);
    return clt_counter(s, CLT_LAUNCHES) - before;
}

TEST_SCHEDULES(only_few_queries_split_their_keys_and_no_length_needs_a_program)
{
    ck_assert_uint_eq(attend_to(s, 2, 1, 100), 1);
    ck_assert_uint_eq(attend_to(s, 2, 100, 100), 1);
    ck_assert_uint_eq(attend_to(s, 1, 1, 8192), 2);
    uint64_t before = programs(s);
    for (int64_t length = 1; length < 3000; length = 3 * length + 1) {
        attend_to(s, 3, 1, length);
        attend_to(s, 1, length, length + 5);
    }
    ck_assert_uint_eq(programs(s), before);
}

TEST_LOOP(memory_is_linear_in_the_length, 2)
{
    /* The scores would take 64 MiB. */
    clt_scope *s = OPEN_SCOPE(MODE_CPU + _i, "memory_limit=40M");
    ck_assert_uint_le(attend_to(s, 1, 4096, 4096), 2);
    close_scope(s);
}

TEST_SCOPE(attention_names_what_is_wrong)
{
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(2, 4, 5, 8)),
               *bools = clt_zeros(s, CLT_BOOL, CLT_DIMS(2, 5));
    clt_tensor *integers = clt_zeros(s, CLT_I32, CLT_DIMS(5)), *three = clt_slice(s, x, 1, 0, 3, 1);
    const struct {
        clt_tensor *k, *v;
        clt_attention_options options;
        clt_status status;
        const char *message;
    } cases[] = {
        {integers, x, {0}, CLT_SHAPE_ERROR, "k is (5,) and v is (2, 4, 5, 8): each needs two axes"},
        {bools, bools, {0}, CLT_SHAPE_ERROR, "differ in their number of features"},
        {x, three, {0}, CLT_SHAPE_ERROR, "keys and values differ"},
        {three, three, {0}, CLT_SHAPE_ERROR, "do not divide"},
        {x, clt_zeros(s, CLT_F32, CLT_DIMS(3, 4, 5, 8)), {0}, CLT_SHAPE_ERROR, "broadcast"},
        {x, clt_astype(s, x, CLT_C64), {0}, CLT_TYPE_ERROR, "complex64"},
        {x,
         x,
         {.mask = bools},
         CLT_SHAPE_ERROR,
         "(2, 5), which does not broadcast to the scores' (2, 4, 5, 5)"},
        {x, x, {.mask = integers}, CLT_TYPE_ERROR, "the mask holds int32"},
        {x, x, {.key_length = integers}, CLT_SHAPE_ERROR, "does not broadcast to the batch's (2,)"},
        {x, x, {.key_length = bools}, CLT_TYPE_ERROR, "key_length holds bool"},
        {x, x, {.window = -1}, CLT_VALUE_ERROR, "the window is -1"},
        {x, x, {.scale = INFINITY}, CLT_VALUE_ERROR, "the scale is inf"},
        {x, x, {.reserved[7] = 1}, CLT_UNSUPPORTED_ERROR, "this version lacks"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(clt_attention(s, x, cases[i].k, cases[i].v, &cases[i].options));
        ASSERT_ERROR(s, cases[i].status, cases[i].message);
    }
}

TEST_SCOPE(rotary_embeddings_turn_pairs_and_leave_the_rest)
{
    /* Two tokens: one is turned by 0 and a quarter, the other by a half and minus a quarter. */
    clt_tensor *cos = TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 1, 0, -1, 0);
    clt_tensor *sin = TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 0, 1, 0, -1);
    clt_tensor *x = counting(s, CLT_F16, CLT_DIMS(1, 2, 5), 1);
    ASSERT_TENSOR(s, clt_rotary_embedding(s, x, cos, sin, false), CLT_F16, CLT_DIMS(1, 2, 5), 1, -4, 3, 2, 5,
                  -6, 9, -8, -7, 10);
    ASSERT_VALUES(s, clt_rotary_embedding(s, clt_slice(s, x, 2, 0, 4, 1), cos, sin, true), 1, 2, -4, 3, -6,
                  -7, 9, -8);
    ASSERT_CLOSE(s, clt_rotary_angles(s, VECTOR(s, CLT_I64, 1, 7), 6, 1000), 1e-6, 1, 0.1, 0.01, 7, 0.7,
                 0.07);

    clt_rotary_embedding(s, clt_slice(s, x, 2, 0, 3, 1), cos, sin, false);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "at most one for each two features");
    clt_rotary_embedding(s, clt_slice(s, x, 1, 0, 1, 1), cos, sin, false);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "broadcast");
    clt_rotary_angles(s, x, 5, 10);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the size is 5");
    clt_rotary_angles(s, x, 4, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the base is 0");
}
