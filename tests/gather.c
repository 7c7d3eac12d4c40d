/* Gathers from work that is still pending. */
#include "harness.h"

#include <stdlib.h>

#define INDEX(x, ...) clt_index(s, x, CLT_SUBSCRIPTS(__VA_ARGS__))
#define INDICES(...) VECTOR(s, CLT_I32, __VA_ARGS__)

/* Evaluates `x`, and asserts that this took one kernel, which stored nothing else. */
static clt_tensor *alone(clt_scope *s, clt_tensor *x)
{
    uint64_t launches = clt_counter(s, CLT_LAUNCHES), bytes = clt_counter(s, CLT_WRITTEN_BYTES);
    clt_eval(s, x);
    ASSERT_OK(s);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES) - launches, 1);
    ck_assert_uint_eq(clt_counter(s, CLT_WRITTEN_BYTES) - bytes,
                      (uint64_t)clt_size_of(x) * clt_dtype_size(clt_dtype_of(x)));
    return x;
}

TEST_FUSED(a_gather_computes_only_what_it_gathers)
{
    clt_tensor *a = counting(s, CLT_F32, CLT_DIMS(1000), 0), *b = counting(s, CLT_I32, CLT_DIMS(1000), 5);
    clt_tensor *sum = clt_add(s, a, b);
    clt_tensor *x = clt_subtract(s, clt_multiply(s, sum, sum), clt_select(s, a, 0, 3));
    ASSERT_VALUES(s, alone(s, clt_take(s, x, INDICES(1, -1, 0), 0)), 46, 2003 * 2003 - 3, 22);

    x = clt_reshape(s, clt_negative(s, a), CLT_DIMS(2, 500));
    ASSERT_VALUES(s, alone(s, clt_take_along_axis(s, x, TENSOR(s, CLT_I32, CLT_DIMS(2, 1), 7, 1), 1)), -7,
                  -501);
}

TEST_FUSED(a_table_of_small_integers_and_scales_is_never_stored)
{
    clt_tensor *table = counting(s, CLT_I8, CLT_DIMS(40, 3), 0),
               *scales = counting(s, CLT_F32, CLT_DIMS(40, 1), 1);
    clt_tensor *weights = clt_multiply(s, table, scales);
    for (int use = 0; use < 3; use++)
        ASSERT_VALUES(s, alone(s, INDEX(weights, CLT_BY(INDICES(2, 0)))), 18, 21, 24, 0, 1, 2);
}

TEST_SCOPE(what_is_gathered_from_may_be_larger_than_memory)
{
    clt_tensor *counts = clt_arange_int(s, CLT_I64, 0, 1 << 20, 1);
    clt_tensor *products = clt_multiply(s, clt_expand_dims(s, counts, CLT_DIMS(1)), counts);
    ASSERT_VALUES(s, alone(s, INDEX(products, CLT_BY(INDICES(3, -1)), CLT_BY(INDICES(5, 2)))), 15, 2097150);
}

TEST_SCOPE(a_gather_of_work_sees_its_operands_as_they_were)
{
    clt_tensor *a = counting(s, CLT_F32, CLT_DIMS(10000), 0), *x = clt_negative(s, a);
    clt_fill(s, clt_select(s, a, 0, 1), 50);
    clt_tensor *gathered = clt_take(s, x, INDICES(1, 2), 0);
    clt_fill(s, clt_select(s, a, 0, 2), 60);
    clt_fill(s, x, 70);
    ASSERT_VALUES(s, gathered, -1, -2);
}

TEST_SCOPE(a_bad_index_into_work_is_reported)
{
    clt_tensor *sources[] = {clt_exp(s, counting(s, CLT_F32, CLT_DIMS(100), 0)),
                             clt_arange_int(s, CLT_I64, 0, 100, 1),
                             clt_exp(s, clt_ones(s, CLT_F32, CLT_DIMS(100)))};
    for (int i = 0; i < COUNT_OF(sources); i++) {
        clt_to_host(s, clt_take(s, sources[i], INDICES(0, 100), 0));
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 100 is out of range for an axis of size 100");
    }
}

TEST_FUSED(a_loop_that_updates_a_table_and_gathers_from_it_needs_few_programs)
{
    clt_tensor *table = counting(s, CLT_F32, CLT_DIMS(4000), 0), *rows = INDICES(5, 6);
    for (int step = 1; step <= 30; step++) {
        table = clt_add(s, table, clt_int(s, 1));
        ASSERT_VALUES(s, clt_take(s, table, rows, 0), 5 + step, 6 + step);
    }
    ck_assert_uint_le(clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS), 4);
}

/* A view of any kind: permuted, flipped, stepped, reshaped, broadcast or a diagonal. */
static clt_tensor *random_view(clt_scope *s, clt_tensor *x, uint64_t *seed)
{
    int axis = (int)random_between(seed, 0, clt_rank_of(x) - 1);
    switch (random_between(seed, 0, 6)) {
    case 0:
        return clt_swapaxes(s, x, axis, 0);
    case 1:
        return clt_flip(s, x, CLT_DIMS(axis));
    case 2:
        return clt_slice(s, x, axis, clt_length_of(x, axis) > 1, CLT_NONE, 2);
    case 3:
        return clt_size_of(x) % 4 ? x : clt_reshape(s, x, CLT_DIMS(-1, 4));
    case 4:
        return clt_size_of(x) % 6 ? x : clt_reshape(s, x, CLT_DIMS(3, -1, 2));
    case 5:
        return clt_rank_of(x) < 3 ? x : clt_diagonal(s, x, 0, 0, 1);
    default:
        return x;
    }
}

static clt_tensor *random_work(clt_scope *s, uint64_t seed)
{
    clt_tensor *x =
        clt_add(s, counting(s, CLT_I32, CLT_DIMS(6, 1, 8), 0), counting(s, CLT_I32, CLT_DIMS(12, 1), 100));
    for (int step = 0; step < 2; step++)
        x = random_view(s, random_view(s, x, &seed), &seed);
    x = clt_multiply(s, x, counting(s, CLT_I32, CLT_DIMS(clt_length_of(x, -1)), 1));
    return random_view(s, random_view(s, x, &seed), &seed);
}

TEST_SCOPE(gathers_through_random_views_agree_with_the_stored_elements)
{
    for (uint64_t seed = 0; seed < 300 * (uint64_t)test_scale(); seed++) {
        double *all = read_doubles(s, random_work(s, seed));
        clt_tensor *x = random_work(s, seed);
        int64_t length = clt_length_of(x, 0), width = clt_size_of(x) / length, row = (int64_t)seed % length;
        ASSERT_ARRAY(s, clt_take(s, x, INDICES((double)row), 0), 0, (size_t)width, all + row * width);
        free(all);
        clt_clear(s);
    }
}
