/* Which programs new code waits for: none once the generic kernels are there, and few before. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "exec/generic.h"
#include "scope/scope.h"

static uint64_t awaited(clt_scope *s)
{
    return clt_counter(s, CLT_COMPILES_AWAITED);
}

/* A context with the test's own disk cache under `setting`, and no other. */
static clt_scope *open_cached(const char *setting, const char *compile)
{
    char cache[sizeof(struct path) + 32];
    snprintf(cache, sizeof cache, "%s=%s", setting, scratch_path("cache").text);
    return OPEN_SCOPE(MODE_DEFAULT, "cache_dir=", cache, compile);
}

/* A context that has the generic arithmetic of f32, and has counted no build. */
static clt_scope *make_warm(clt_scope *s)
{
    struct context *context = context_of(s);
    lock_context(context);
    ck_assert(clt__warm_generic(worker_of(s), CLT_F32));
    context->driver.counters[CLT_COMPILES] = context->driver.counters[CLT_COMPILES_AWAITED] = 0;
    unlock_context(context);
    return s;
}

static clt_scope *open_warm(void)
{
    return make_warm(OPEN_SCOPE(MODE_DEFAULT, "cache_dir=", "compile=auto"));
}

#define STATEMENTS 8

/* Each is one kernel that no other is, on 0, 1, 2, 3. */
static clt_tensor *statement(clt_scope *s, int number)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(4), 0), *square = clt_reshape(s, x, CLT_DIMS(2, 2));
    switch (number) {
    case 0:
        return clt_negative(s, x);
    case 1:
        return clt_sum(s, clt_square(s, square), CLT_DIMS(1), false);
    case 2:
        return clt_roll(s, x, CLT_DIMS(1), CLT_DIMS(0));
    case 3:
        return clt_subtract(s, square, clt_max(s, square, CLT_DIMS(0), true));
    case 4:
        return clt_where(s, clt_greater(s, x, clt_float(s, 1)), x, clt_float(s, 7));
    case 5:
        return clt_divide(s, clt_flip(s, x, CLT_ALL_AXES), clt_float(s, 2));
    case 6:
        return clt_prod(s, clt_add(s, square, clt_float(s, 1)), CLT_DIMS(0), false);
    default:
        return clt_floor(s, clt_sqrt(s, x));
    }
}

static void check_statement(clt_scope *s, int number, clt_tensor *result)
{
    static const double expected[STATEMENTS][4] = {{0, -1, -2, -3}, {1, 13},      {3, 0, 1, 2},
                                                   {-2, -2, 0, 0},  {7, 7, 2, 3}, {1.5, 1, 0.5, 0},
                                                   {3, 8},          {0, 1, 1, 1}};
    ASSERT_ARRAY(s, result, 0, (size_t)clt_size_of(result), expected[number]);
}

static void run_statements(clt_scope *s)
{
    for (int number = 0; number < STATEMENTS; number++)
        check_statement(s, number, statement(s, number));
}

TEST(small_statements_compile_nothing_and_count_their_launches_as_ever)
{
    clt_scope *s = open_warm();
    run_statements(s);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 0);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), STATEMENTS);
    ck_assert_uint_gt(clt_counter(s, CLT_GENERIC_LAUNCHES), STATEMENTS);
    close_scope(s);
}

TEST(with_empty_caches_the_generic_kernels_are_built_once_they_have_been_missed)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "cache_dir=", "compile=auto");
    check_statement(s, 0, statement(s, 0));
    ck_assert_uint_eq(awaited(s), 1);
    ck_assert_uint_eq(clt_counter(s, CLT_GENERIC_LAUNCHES), 0);
    run_statements(s);
    ck_assert_uint_eq(awaited(s), 3);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 3);
    close_scope(s);
}

/* ---- Work that is hot */

#define LARGE (1 << 22)

static bool has_ordered(clt_scope *s)
{
    struct context *context = context_of(s);
    lock_context(context);
    bool ordered = context->programs.has_thread;
    unlock_context(context);
    return ordered;
}

static void take_step(clt_scope *s, clt_tensor *x)
{
    clt_scope *step = clt_nest(s);
    clt_tensor *y = clt_abs(step, clt_subtract(step, clt_flip(step, x, CLT_ALL_AXES), x));
    clt_eval(step, y);
    ck_assert_double_eq(clt_item(step, clt_select(step, y, 0, 0)), (double)clt_size_of(x) - 1);
    clt_close(step);
}

/* Repeats a map until its program has been ordered. */
static clt_tensor *heat(clt_scope *s, int64_t size)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(size), 0);
    for (int step = 0; !has_ordered(s); step++) {
        ck_assert_int_lt(step, 100000);
        take_step(s, x);
    }
    return x;
}

TEST_LOOP(hot_work_gets_its_own_kernel_and_does_not_wait_for_it, 2)
{
    clt_scope *s = open_warm();
    clt_tensor *x = heat(s, _i ? LARGE : 1000);
    while (!clt_counter(s, CLT_COMPILES))
        usleep(1000);
    uint64_t generic = clt_counter(s, CLT_GENERIC_LAUNCHES);
    ck_assert_uint_gt(generic, 0);
    take_step(s, x);
    ck_assert_uint_eq(clt_counter(s, CLT_GENERIC_LAUNCHES), generic);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1);
    ck_assert_uint_eq(awaited(s), 0);
    close_scope(s);
}

TEST(a_hot_product_gets_its_own_kernel_in_the_background)
{
    clt_scope *s = open_warm();
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(20, 20), 0), *identity = clt_eye(s, CLT_F32, 20, 20, 0);
    clt_eval(s, identity);
    clt_eval(s, clt_matmul(s, x, identity));
    uint64_t waits = awaited(s), builds = clt_counter(s, CLT_COMPILES);
    for (int step = 0; clt_counter(s, CLT_COMPILES) == builds; step++) {
        ck_assert_int_lt(step, 1000000);
        clt_scope *nested = clt_nest(s);
        clt_tensor *y = clt_negative(nested, clt_matmul(nested, x, identity));
        clt_eval(nested, y);
        ck_assert_double_eq(clt_item(nested, clt_select(nested, clt_ravel(nested, y), 0, 399)), -399);
        clt_close(nested);
    }
    ck_assert_uint_eq(awaited(s), waits);
    close_scope(s);
}

TEST(a_short_process_with_a_warm_cache_does_not_start_the_compiler)
{
    clt_scope *s = open_warm();
    struct programs *programs = &context_of(s)->programs;
    heat(s, LARGE);
    ck_assert_double_gt(programs->lost, clt__compile_time(programs) / 2);
    close_scope(s);
}

TEST(a_context_that_closes_during_a_build_leaves_the_program_in_the_cache)
{
    if (!has_binaries())
        return;
    clt_scope *s = make_warm(open_cached("cache_dir", "compile=auto"));
    /* Saving the generic program has taken a thread, which is to end first. */
    lock_context(context_of(s));
    ck_assert(clt__flush_programs(&context_of(s)->programs, IGNORED_ERROR));
    unlock_context(context_of(s));
    heat(s, LARGE);
    /* An order that has not been taken up would be dropped. */
    for (bool is_taken = false; !is_taken; usleep(100)) {
        lock_context(context_of(s));
        is_taken = !context_of(s)->programs.orders;
        unlock_context(context_of(s));
    }
    close_scope(s);

    s = open_cached("cache_dir", "compile=always");
    take_step(s, counting(s, CLT_F32, CLT_DIMS(LARGE), 0));
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 0);
    close_scope(s);
}

TEST(work_that_would_lose_more_than_a_compile_takes_waits_for_one)
{
    clt_scope *s = open_warm();
    clt_tensor *x = clt_broadcast_to(s, counting(s, CLT_F32, CLT_DIMS(2, 1), 0), CLT_DIMS(2, 1 << 28));
    ASSERT_VALUES(s, clt_max(s, clt_negative(s, x), CLT_DIMS(1), false), 0, -1);
    ck_assert_uint_eq(awaited(s), 1);
    ck_assert_uint_eq(clt_counter(s, CLT_GENERIC_LAUNCHES), 0);
    close_scope(s);
}

TEST(a_graph_keeps_no_generic_kernel)
{
    clt_scope *s = open_warm();
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(4), 0);
    clt_begin_capture(s);
    clt_assign(s, x, clt_add(s, x, x));
    clt_graph *graph = clt_end_capture(s, 0, NULL);
    clt_replay(s, graph);
    ASSERT_VALUES(s, x, 0, 4, 8, 12);
    ck_assert_uint_eq(clt_counter(s, CLT_GENERIC_LAUNCHES), 0);
    clt_graph_release(graph);
    close_scope(s);
}

TEST(a_callers_function_and_a_tight_memory_limit_get_compiled_kernels)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "compile=never", "memory_limit=8K");
    check_statement(s, 0, statement(s, 0));
    ck_assert_uint_eq(clt_counter(s, CLT_GENERIC_LAUNCHES), 0);
    close_scope(s);

    s = OPEN_SCOPE(MODE_DEFAULT, "compile=never");
    clt_function *twice = clt_define_function(s, "float twice(float x)", "2 * x");
    ASSERT_VALUES(s, clt_apply(s, twice, 1, (clt_tensor *[]){VECTOR(s, CLT_F32, 1, 2)}), 2, 4);
    ck_assert_uint_eq(clt_counter(s, CLT_GENERIC_LAUNCHES), 0);
    clt_function_release(twice);
    close_scope(s);
}

/* ---- Bundles */

static void record_statements(clt_scope *s, clt_tensor **results)
{
    for (int number = 0; number < STATEMENTS; number++)
        results[number] = statement(s, number);
}

TEST(the_missing_kernels_of_an_evaluation_are_one_program_and_each_is_found_again_by_itself)
{
    clt_scope *s = open_cached("cache_dir", "compile=always");
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(40, 50, 60), 0), *y = x;
    for (int axis = 2; axis >= 0; axis--)
        y = clt_max(s, clt_negative(s, y), CLT_DIMS(axis), false);
    ASSERT_VALUES(s, y, -2940);
    ck_assert_uint_ge(context_of(s)->programs.made, 2);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1);
    close_scope(s);
    if (!has_binaries())
        return;

    s = open_cached("cache_dir", "compile=always");
    ASSERT_VALUES(s, clt_max(s, counting(s, CLT_F32, CLT_DIMS(40), 0), CLT_DIMS(0), false), 39);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 0);
    close_scope(s);
}

TEST(kernels_that_were_compiled_and_never_run_can_be_shipped)
{
    if (!has_binaries())
        return;
    clt_scope *s = open_cached("cache_dir", "compile=auto");
    clt_tensor *results[STATEMENTS];
    record_statements(s, results);
    clt_precompile(s, STATEMENTS, results);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);

    /* They are on disk as soon as the call returns. */
    clt_scope *user = open_cached("shipped_cache", "compile=auto");
    record_statements(user, results);
    clt_eval_many(user, STATEMENTS, results);
    for (int number = 0; number < STATEMENTS; number++)
        check_statement(user, number, results[number]);
    ck_assert_uint_eq(clt_counter(user, CLT_COMPILES), 0);
    ck_assert_uint_eq(clt_counter(user, CLT_GENERIC_LAUNCHES), 0);
    close_scope(user);
    close_scope(s);
}
