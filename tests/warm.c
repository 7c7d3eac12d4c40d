/* clt_warm, on the idle driver, which counts programs and compiles none. */
#include "harness.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/dtype.h"
#include "codegen/generic.h"
#include "idle/idle.h"

#define SWEEPS 6

/* The last device takes too few arguments for the interpreter. */
#define DEVICES IDLE_FEW_ARGUMENTS

__attribute__((constructor)) static void take_large_devices(void)
{
    enlarge_idle_devices();
}

static clt_scope *open_idle(enum idle_device device, const char *setting)
{
    char selector[32], cache[sizeof(struct path) + 16];
    snprintf(selector, sizeof selector, "device=%d", device);
    snprintf(cache, sizeof cache, "cache_dir=%s", scratch_path("cache").text);
    clt_scope *s = clt_open((const char *[]){selector, cache, "matmul=", setting, NULL});
    ASSERT_OK(s);
    return s;
}

/* Stored, and now and then a view with an offset or with its axes swapped. */
static clt_tensor *matrix(clt_scope *s, uint64_t *random, clt_dtype dtype, int64_t rows, int64_t columns)
{
    bool swaps = random_between(random, 0, 1);
    int64_t skipped = random_between(random, 0, 1);
    clt_tensor *x =
        clt_zeros(s, dtype, swaps ? CLT_DIMS(columns + skipped, rows) : CLT_DIMS(rows + skipped, columns));
    clt_eval(s, x);
    x = clt_slice(s, x, 0, skipped, CLT_NONE, 1);
    return swaps ? clt_matrix_transpose(s, x) : x;
}

static clt_tensor *vector(clt_scope *s, uint64_t *random, clt_dtype dtype, int64_t length)
{
    return clt_select(s, matrix(s, random, dtype, 2, length), 0, 1);
}

/* Each power of two up to `most` is as likely as any other. */
static int64_t any_size(uint64_t *random, int64_t most)
{
    return random_between(random, 1,
                          1 + ((most - 1) >> random_between(random, 0, 63 - __builtin_clzll(most))));
}

static void scan_and_sort(clt_scope *s, uint64_t *random, clt_dtype dtype)
{
    int64_t length = any_size(random, 70000);
    clt_tensor *x = matrix(s, random, dtype, any_size(random, 1 + 20000 / length), length);
    for (int axis = 0; axis < 2; axis++) {
        clt_eval(s, clt_cumulative_sum(s, x, axis, axis));
        clt_eval(s, clt_cumulative_prod(s, x, axis, !axis));
    }
    clt_tensor *indices, *inverse, *counts;
    clt_eval(s, clt_unique_all(s, x, &indices, &inverse, &counts));
    clt_eval(s, clt_nonzero(s, x));
    if (!has_kind(dtype, KIND_ORDERED))
        return;
    clt_eval(s, clt_sort(s, x, random_between(random, 0, 1), false));
    clt_eval(s, clt_argsort(s, x, random_between(random, 0, 1), true));
    clt_eval(s, clt_top_k(s, x, any_size(random, length), 1, true, &indices));
}

static void search_and_count(clt_scope *s, uint64_t *random, clt_dtype dtype)
{
    int64_t size = any_size(random, 20000), bins = any_size(random, 20000);
    clt_tensor *x = vector(s, random, dtype, size), *edges = vector(s, random, dtype, bins + 1);
    clt_eval(s, clt_isin(s, x, edges, false));
    clt_eval(s, clt_bincount(s, vector(s, random, CLT_I32, size), x, bins));
    if (has_kind(dtype, KIND_BITS))
        clt_eval(s, clt_bincount(s, x, NULL, bins));
    if (!has_kind(dtype, KIND_ORDERED))
        return;
    clt_eval(s, clt_searchsorted(s, edges, x, CLT_SIDE_RIGHT, NULL));
    clt_eval(s, clt_histogram(s, x, edges, NULL));
    clt_eval(s, clt_histogram(s, x, edges, x));
}

static void scatter(clt_scope *s, uint64_t *random, clt_dtype dtype)
{
    int64_t width = any_size(random, 40), count = any_size(random, 16000 / width);
    clt_tensor *x = matrix(s, random, dtype, any_size(random, 40000 / width), width);
    clt_tensor *indices = vector(s, random, CLT_I64, count), *values = matrix(s, random, dtype, count, width);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(indices)), values);
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(indices)), values);
    clt_eval(s, x);
}

static void multiply(clt_scope *s, uint64_t *random, clt_dtype dtype, int64_t m, int64_t k, int64_t n)
{
    clt_tensor *product = clt_matmul(s, matrix(s, random, dtype, m, k), matrix(s, random, dtype, k, n));
    clt_eval(s, random_between(random, 0, 1) ? product : clt_add(s, product, vector(s, random, dtype, n)));
}

/* The idle driver runs no kernel, so only a pattern that the host is given can be trusted. */
static void multiply_sparse(clt_scope *s, uint64_t *random, clt_dtype dtype)
{
    int32_t entries = (int32_t)any_size(random, 5000), indptr[] = {0, entries / 3, entries};
    int64_t columns = any_size(random, 300);
    clt_csr *a = clt_csr_from_parts(s, vector(s, random, dtype, entries), vector(s, random, CLT_I32, entries),
                                    clt_from_host(s, CLT_I32, CLT_DIMS(3), indptr), CLT_DIMS(2, columns));
    clt_eval(s, clt_csr_matmul(s, a, vector(s, random, dtype, columns)));
    clt_tensor *product = clt_csr_matmul(s, a, matrix(s, random, dtype, columns, any_size(random, 40)));
    clt_eval(s, random_between(random, 0, 1) ? product : clt_add(s, product, product));
    clt_eval(s, clt_csr_diagonal(s, a, 0));
    clt_eval(s, clt_csr_to_dense(s, a));
    clt_csr_release(a);
}

static void sweep(clt_scope *s, uint64_t *random, clt_dtype dtype)
{
    scan_and_sort(s, random, dtype);
    search_and_count(s, random, dtype);
    scatter(s, random, dtype);
    multiply_sparse(s, random, dtype);
    multiply(s, random, dtype, any_size(random, 64), any_size(random, 64), any_size(random, 64));
    if (has_kind(dtype, KIND_INEXACT) && !is_half(dtype)) {
        multiply(s, random, dtype, 8 + any_size(random, 300), any_size(random, 500),
                 8 + any_size(random, 300));
        multiply(s, random, dtype, 9, 9000, 9);
    }
}

static char missed[200];

static void note_miss(void *user UNUSED, const char *line)
{
    static bool compiled;
    if (compiled && !*missed && strstr(line, "launch"))
        snprintf(missed, sizeof missed, "%s", line);
    compiled = strstr(line, "compiled") || (compiled && !strstr(line, "launch"));
}

/* Each type has a new context, since work that has come often enough earns its own programs. */
TEST_LOOP(after_it_small_routines_build_nothing_in_any_type, DEVICES)
{
    clt_scope *s = open_idle(_i, NULL);
    ck_assert_int_eq(clt_warm(s, NULL, NULL), CLT_OK);
    const clt_device *device = clt_device_of(s);
    close_scope(s);
    for (int round = 0; round < SWEEPS * DTYPE_COUNT * test_scale(); round++) {
        uint64_t random = first_seed() + (uint64_t)round;
        clt_dtype dtype = round % DTYPE_COUNT;
        if (!clt_device_supports(device, dtype))
            continue;
        s = open_idle(_i, "log=1");
        clt_log_to(s, note_miss, NULL);
        sweep(s, &random, dtype);
        ASSERT_OK(s);
        ck_assert_msg(clt_counter(s, CLT_COMPILES_AWAITED) == 0, "round %d, in %s, waits to %s", round,
                      clt_dtype_name(dtype), missed);
        close_scope(s);
    }
}

static char unlaunched[64];

/* The interpreter's kernels have their first launch as they are built. */
static void note_kernel(const char *name)
{
    if (strcmp(name, MAP_ENTRY) != 0 && strcmp(name, REDUCE_ENTRY) != 0)
        snprintf(unlaunched, sizeof unlaunched, "%s", name);
}

/* PoCL compiles each kernel at its first launch, and a binary that is fetched earlier lacks that work. */
TEST_LOOP(it_launches_each_kernel_that_small_routines_use, DEVICES)
{
    clt_scope *s = open_idle(_i, "compile=never");
    clt_warm(s, NULL, NULL);
    *unlaunched = '\0';
    uint64_t compiles = clt_counter(s, CLT_COMPILES), random = first_seed();
    observe_kernels(note_kernel);
    for (int round = 0; round < SWEEPS * DTYPE_COUNT * test_scale(); round++) {
        if (clt_device_supports(clt_device_of(s), round % DTYPE_COUNT))
            sweep(s, &random, round % DTYPE_COUNT);
        clt_clear(s);
    }
    observe_kernels(NULL);
    ck_assert_str_eq(unlaunched, "");
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), compiles);
    close_scope(s);
}

TEST(it_builds_the_same_programs_whatever_the_setting_and_only_once)
{
    clt_scope *s = open_idle(IDLE_CPU, "compile=always");
    clt_warm(s, NULL, NULL);
    uint64_t programs = clt_counter(s, CLT_COMPILES);
    ck_assert_uint_gt(programs, 0);
    ck_assert_uint_le(programs, 86);
    close_scope(s);

    s = open_idle(IDLE_CPU, "compile=never");
    clt_warm(s, NULL, NULL);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 0);
    ck_assert_uint_eq(clt_counter(s, CLT_DISK_HITS), programs);
    close_scope(s);
}

TEST(it_stores_again_what_the_cache_has_lost)
{
    clt_scope *s = open_idle(IDLE_CPU, NULL);
    clt_warm(s, NULL, NULL);
    ck_assert_int_eq(rename(scratch_path("cache").text, scratch_path("lost").text), 0);
    clt_warm(s, NULL, NULL);
    close_scope(s);

    s = open_idle(IDLE_CPU, NULL);
    clt_warm(s, NULL, NULL);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 0);
    close_scope(s);
}

struct progress {
    clt_scope *s;
    int calls, total, stop_at;
};

static bool count_progress(void *user, int done, int total)
{
    struct progress *progress = user;
    ck_assert_int_eq(done, progress->calls++);
    progress->total = total;
    return done != progress->stop_at;
}

TEST(it_tells_each_step_and_can_be_stopped_and_resumed)
{
    struct progress stopped = {open_idle(IDLE_CPU, NULL), .stop_at = 3};
    ck_assert_int_eq(clt_warm(stopped.s, count_progress, &stopped), CLT_OK);
    ck_assert_int_eq(stopped.calls, 4);
    uint64_t kept = clt_counter(stopped.s, CLT_COMPILES);
    ck_assert_uint_gt(kept, 0);
    close_scope(stopped.s);

    struct progress whole = {open_idle(IDLE_CPU, NULL), .stop_at = -1};
    ck_assert_int_eq(clt_warm(whole.s, count_progress, &whole), CLT_OK);
    ck_assert_int_eq(whole.calls, whole.total + 1);
    ck_assert_uint_eq(clt_counter(whole.s, CLT_DISK_HITS), kept);
    close_scope(whole.s);
}

static void assert_refused(const char *setting, const char *cause)
{
    clt_scope *s = open_idle(IDLE_CPU, setting);
    clt_warm(s, NULL, NULL);
    ASSERT_ERROR(s, CLT_IO_ERROR, cause);
    close_scope(s);
}

TEST(with_no_cache_to_fill_it_says_why)
{
    assert_refused("cache_dir=", "cache_dir is empty");
    assert_refused("cache_size=0", "cache_size is 0");
    write_file(scratch_path("cache").text, "", 0);
    assert_refused(NULL, "it cannot be written");
    ck_assert_int_eq(remove(scratch_path("cache").text), 0);
    assert_refused("cache_size=16K", "cache_size is too small");
    ck_assert_int_eq(chmod(scratch_path("cache").text, 0777), 0);
    assert_refused(NULL, "another user owns it or may write to it");
}

TEST(it_is_refused_during_a_capture)
{
    clt_scope *s = open_idle(IDLE_CPU, NULL);
    clt_begin_capture(s);
    clt_warm(s, NULL, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "capture");
    clt_close(s);
}
