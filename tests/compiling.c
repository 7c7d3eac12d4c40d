/* How often programs are compiled: within a context, and across contexts through the disk cache. */
#include "harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t programs(clt_scope *s)
{
    return clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS);
}

static void check_expression(clt_scope *s, int64_t size, double scale)
{
    double *expected = malloc((size_t)size * sizeof *expected);
    for (int64_t i = 0; i < size; i++)
        expected[i] = (float)((double)i * scale) - 3.0F;
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(size), 0);
    clt_tensor *y = clt_subtract(s, clt_multiply(s, x, clt_float(s, scale)), clt_int(s, 3));
    ASSERT_ARRAY(s, y, 0, (size_t)size, expected);
    free(expected);
    clt_clear(s);
}

static void check_100_sizes(clt_scope *s)
{
    for (int64_t i = 0; i < 100; i++)
        check_expression(s, 1 + i + i * i * i / 4, 0.25 * (double)i);
}

/* A context whose cache is in the test's scratch directory. */
static clt_scope *open_with_own_cache(enum mode mode)
{
    char setting[sizeof(struct path) + 16];
    snprintf(setting, sizeof setting, "cache_dir=%s", scratch_path("cache").text);
    return OPEN_SCOPE(mode, setting, "compile=always");
}

TEST_LOOP(a_hundred_sizes_and_scalars_compile_four_programs_and_only_once, MODE_GPU + 1)
{
    clt_scope *s = open_with_own_cache(_i);
    check_100_sizes(s);
    uint64_t compiled = clt_counter(s, CLT_COMPILES);
    ck_assert_uint_ge(compiled, 1);
    ck_assert_uint_le(programs(s), 4);
    close_scope(s);
    if (!has_binaries())
        return;

    s = open_with_own_cache(_i);
    check_100_sizes(s);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 0);
    ck_assert_uint_eq(clt_counter(s, CLT_DISK_HITS), compiled);
    close_scope(s);
}

static uint64_t compiles_of_a_new_context(void)
{
    clt_scope *s = open_with_own_cache(MODE_DEFAULT);
    check_expression(s, 10, 2);
    uint64_t compiles = clt_counter(s, CLT_COMPILES);
    close_scope(s);
    return compiles;
}

TEST(a_truncated_or_altered_cache_file_is_rebuilt_silently)
{
    if (!has_binaries())
        return;
    ck_assert_uint_eq(compiles_of_a_new_context(), 1);
    glob_t found;
    ck_assert_int_eq(glob(scratch_path("cache/*.clt").text, 0, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, 1);
    for (int altered = 0; altered < 2; altered++) {
        size_t size;
        char *entry = read_file(found.gl_pathv[0], &size);
        entry[size / 2] ^= 1;
        write_file(found.gl_pathv[0], entry, altered ? size : size / 2);
        free(entry);
        ck_assert_uint_eq(compiles_of_a_new_context(), 1);
        ck_assert_uint_eq(compiles_of_a_new_context(), 0);
    }
    globfree(&found);
}

TEST(a_shipped_cache_spares_the_compile_and_is_not_copied)
{
    if (!has_binaries())
        return;
    ck_assert_uint_eq(compiles_of_a_new_context(), 1);
    char own[sizeof(struct path) + 16], shipped[sizeof own];
    snprintf(own, sizeof own, "cache_dir=%s", scratch_path("own").text);
    snprintf(shipped, sizeof shipped, "shipped_cache=%s", scratch_path("cache").text);
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, own, shipped);
    check_expression(s, 10, 2);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 0);
    ck_assert_uint_eq(clt_counter(s, CLT_DISK_HITS), 1);
    close_scope(s);
    ck_assert_int_ne(access(scratch_path("own").text, F_OK), 0);
}

TEST_LOOP(work_goes_on_with_no_usable_cache, 2)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, _i ? "cache_dir=" : "cache_dir=/dev/null/cache");
    check_expression(s, 10, 2);
    check_expression(s, 11, 3);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1);
    ck_assert_uint_eq(clt_counter(s, CLT_DISK_HITS), 0);
    close_scope(s);
}

static void collect(void *stream, const char *text)
{
    fputs(text, stream);
}

TEST(no_number_of_the_users_is_printed_into_source)
{
    char *log;
    size_t size;
    FILE *stream = open_memstream(&log, &size);
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "log=2", "cache_dir=");
    clt_log_to(s, collect, stream);
    ASSERT_VALUES(s, clt_add(s, VECTOR(s, CLT_I32, 1, 2), clt_int(s, 7654320)), 7654321, 7654322);
    close_scope(s);
    fclose(stream);
    ck_assert_ptr_nonnull(strstr(log, "add_i32"));
    ck_assert_ptr_null(strstr(log, "7654320"));
    free(log);
}

/* Several programs each, and a copy of the transposed input before them. */
static clt_tensor *run_routine(clt_scope *s, int which)
{
    clt_tensor *x = clt_matrix_transpose(s, counting(s, CLT_I32, CLT_DIMS(40000, 2), 0));
    clt_tensor *result = which ? clt_sort(s, x, 1, false) : clt_cumulative_sum(s, x, 1, false);
    clt_eval(s, result);
    return result;
}

TEST_LOOP(a_routine_launches_no_more_when_it_has_to_build_its_kernels, 2)
{
    clt_scope *s = open_scope(MODE_GPU, NULL);
    run_routine(s, _i);
    uint64_t cold = clt_counter(s, CLT_LAUNCHES);
    ck_assert_uint_ge(programs(s), 2);
    run_routine(s, _i);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES) - cold, cold);
    close_scope(s);
}
