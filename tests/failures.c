/* Every failure in turn, while computing: generated kernels, indices, routines and loops. */
#include "trial.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "device/devices.h"
#include "scope/warm.h"

#define NO_CACHE "cache_dir="

static double sum_of_ramp(int64_t first, int64_t count, int64_t step)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += ramp(first + i * step);
    return sum;
}

static void ignore(void *user UNUSED, const char *text UNUSED)
{
}

/* It comes first, since a list with a device in it is kept. */
TEST(a_search_for_devices_that_fails_is_made_again)
{
    shim_fail(FAIL_FOR_MEMORY, 0);
    clt_scope *s = clt_open(NULL);
    shim_close_books();
    if (shim_victim() && strcmp(shim_victim(), "clGetPlatformIDs") == 0)
        ASSERT_ERROR(s, CLT_MEMORY_ERROR, "failed to list its devices: CL_OUT_OF_HOST_MEMORY");
    else
        skip("the devices are listed already");
    clt_close(s);
    close_scope(clt_open(NULL));
}

WORKLOAD(recording_planning_and_reading, NO_CACHE, "log=2")
{
    clt_log_to(s, ignore, NULL);
    clt_tensor *x = RAMP(s, CLT_DIMS(4, 6)), *centred;
    STEP(s, centred = clt_subtract(s, x, clt_sum(s, x, CLT_DIMS(1), true)));
    char text[256];
    LOOK(s, clt_explain(s, centred, text, sizeof text));
    REQUIRE(strstr(text, "kernel 1"));
    EXPECT(s, centred, ramp(i) - sum_of_ramp(i / 6 * 6, 6, 1));
    EXPECT(s, clt_negative(s, clt_matrix_transpose(s, x)), -ramp(i % 4 * 6 + i / 4));
    EXPECT(s, x, ramp(i));
}

/* These live in the host's memory where the device shares it, and are read with no host copy. */
WORKLOAD(large_tensors_and_a_split_reduction, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(65536)), *y;
    STEP(s, clt_prefetch(s, x));
    STEP(s, clt_eval(s, y = clt_negative(s, x)));
    EXPECT(s, clt_sum(s, y, CLT_ALL_AXES, false), -524280);
    EXPECT(s, clt_slice(s, y, 0, 100, 200, 1), -ramp(100 + i));
    STEP(s, clt_to_host(s, y));
    EXPECT(s, clt_slice(s, y, 0, 0, CLT_NONE, 100), -ramp(100 * i));
}

WORKLOAD(a_bad_index_stays_reported_and_a_good_one_does_not_become_bad, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(9)), *good, *bad;
    STEP(s, clt_eval(s, good = clt_take(s, x, clt_from_host(s, CLT_I32, CLT_DIMS(2), (int32_t[]){8, 5}), 0)));
    STEP(s, clt_eval(s, bad = clt_take(s, x, clt_from_host(s, CLT_I32, CLT_DIMS(2), (int32_t[]){1, 9}), 0)));
    EXPECT(s, good, ramp(8 - 3 * i));
    clt_status status;
    LOOK(s, {
        status = clt_to_host(s, bad);
        if (status == CLT_INDEX_ERROR)
            clt_clear_error(s);
    });
    REQUIRE(status != CLT_OK);
}

WORKLOAD(a_scatter_that_fails_has_not_happened, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(4)), *rows = RAMP(s, CLT_DIMS(3, 8)), *values = RAMP(s, CLT_DIMS(3)),
               *by;
    STEP(s, by = clt_from_host(s, CLT_I32, CLT_DIMS(3), (int32_t[]){2, 0, 2}));
    STEP(s, clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values));
    EXPECT(s, x, ramp(i) + (i == 0 ? ramp(1) : i == 2 ? ramp(0) + ramp(2) : 0));
    STEP(s, clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(by)), values));
    EXPECT(s, x, ramp(i ? i : 1));
    STEP(s, clt_add_at(s, rows, CLT_SUBSCRIPTS(CLT_BY(by)), rows));
    EXPECT(s, rows, ramp(i) + (i < 8 ? ramp(i + 8) : i < 16 ? 0 : ramp(i - 16) + ramp(i)));
}

WORKLOAD(an_add_in_place_that_fails_has_not_happened, NO_CACHE)
{
    static int32_t rows[1100];
    for (int i = 0; i < COUNT_OF(rows); i++)
        rows[i] = i;
    clt_tensor *x = RAMP(s, CLT_DIMS(2, 8)), *y = RAMP(s, CLT_DIMS(COUNT_OF(rows))), *first, *all, *one;
    STEP(s, one = clt_float(s, 1));
    STEP(s, first = clt_from_host(s, CLT_I32, CLT_DIMS(40), (int32_t[40]){1}));
    STEP(s, clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_BY(first)), one));
    EXPECT(s, x, ramp(i) + (i < 8 ? 39 : 1));
    STEP(s, all = clt_from_host(s, CLT_I32, CLT_DIMS(COUNT_OF(rows)), rows));
    STEP(s, clt_add_at(s, y, CLT_SUBSCRIPTS(CLT_BY(all)), one));
    EXPECT(s, y, ramp(i) + 1);
}

WORKLOAD(a_gather_of_pending_work, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(64)), *by;
    STEP(s, by = clt_from_host(s, CLT_I32, CLT_DIMS(2), (int32_t[]){3, 4}));
    EXPECT(s, clt_take(s, clt_add(s, x, clt_arange_int(s, CLT_F32, 0, 64, 1)), by, 0),
           ramp(i + 3) + (double)i + 3);
}

WORKLOAD(a_scan_a_sort_and_a_result_of_unknown_size, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(17)), *places;
    EXPECT(s, clt_cumulative_sum(s, clt_flip(s, x, CLT_DIMS(0)), 0, false), sum_of_ramp(16, i + 1, -1));
    EXPECT(s, clt_sort(s, x, 0, false), i);
    STEP(s, places = clt_nonzero(s, clt_from_host(s, CLT_BOOL, CLT_DIMS(4), (bool[]){0, 1, 0, 1})));
    REQUIRE(clt_size_of(places) == 2);
    EXPECT(s, places, 2 * i + 1);
    for (int again = 0; again < 2; again++)
        EXPECT(s, clt_flatnonzero(s, x), i + 1);
}

WORKLOAD(integers_among_floats_and_a_draw_that_is_a_tensor, NO_CACHE)
{
    clt_tensor *edges, *x, *zero;
    STEP(s, edges = clt_from_host(s, CLT_I32, CLT_DIMS(3), (int32_t[]){0, 4, 8}));
    STEP(s, x = clt_from_host(s, CLT_F32, CLT_DIMS(3), (float[]){1, 5, 6}));
    EXPECT(s, clt_histogram(s, x, edges, NULL), i + 1);
    /* The first word of this stream is 0x6627e8d5 and the second 0xe169c58d. */
    STEP(s, zero = clt_select(s, edges, 0, 0));
    EXPECT(s, clt_random_integers_at(s, 0, zero, CLT_I64, CLT_NO_DIMS, clt_int(s, 0), clt_int(s, 255), true),
           0xe1);
}

static double product_of_ramps(int64_t index, int64_t k, int64_t n)
{
    double sum = 0;
    for (int64_t j = 0; j < k; j++)
        sum += ramp(index / n * k + j) * ramp(j * n + index % n);
    return sum;
}

WORKLOAD(a_matrix_product_with_an_epilogue, NO_CACHE)
{
    clt_tensor *a = RAMP(s, CLT_DIMS(16, 20)), *b = RAMP(s, CLT_DIMS(20, 24));
    EXPECT(s, clt_negative(s, clt_einsum(s, "ij,jk", 2, (clt_tensor *[]){a, b})),
           -product_of_ramps(i, 20, 24));
}

/* A scope that is warming takes them whatever programs it has. */
WORKLOAD(the_stand_ins_of_routines, NO_CACHE)
{
    clt__set_warming(s, true);
    clt_tensor *x = RAMP(s, CLT_DIMS(17)), *rows = RAMP(s, CLT_DIMS(2, 8)), *first, *one;
    EXPECT(s, clt_cumulative_sum(s, x, 0, false), sum_of_ramp(0, i + 1, 1));
    EXPECT(s, clt_sort(s, x, 0, true), 16 - i);
    STEP(s, first = clt_from_host(s, CLT_I32, CLT_DIMS(40), (int32_t[40]){1}));
    EXPECT(s, clt_searchsorted(s, clt_slice(s, first, 0, 1, 4, 1), first, CLT_SIDE_LEFT, NULL), i ? 0 : 3);
    STEP(s, one = clt_float(s, 1));
    STEP(s, clt_add_at(s, rows, CLT_SUBSCRIPTS(CLT_BY(first)), one));
    EXPECT(s, rows, ramp(i) + (i < 8 ? 39 : 1));
}

WORKLOAD(a_loop_that_is_cut_as_it_is_recorded, NO_CACHE, "memory_limit=8K")
{
    clt_tensor *x = RAMP(s, CLT_DIMS(128)), *next;
    for (int step = 0; step < 6; step++) {
        clt_tensor *term = RAMP(s, CLT_DIMS(128));
        STEP(s, next = clt_subtract(s, x, term));
        STEP(s, clt_assign(s, x, next));
        clt_clear_except(s, 1, &x);
    }
    EXPECT(s, x, -5 * ramp(i));
}

/* Or a call that the library has begun to use would never fail here. */
TEST(every_opencl_function_of_this_program_is_the_shims)
{
    const char *names = NULL;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = (const char *)entry->d_un.d_ptr; /* NOLINT(performance-no-int-to-ptr) */
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    int count = 0;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (strncmp(name, "cl", 2) == 0 && name[2] >= 'A' && name[2] <= 'Z') {
            ck_assert_msg(dlsym(RTLD_DEFAULT, name) != dlsym(RTLD_NEXT, name), "the shim lacks %s", name);
            count++;
        }
    }
    ck_assert_int_gt(count, 20);
}

TEST(a_failure_while_asking_about_a_device_is_told_and_not_taken_for_an_answer)
{
    clt_scope *s = clt_open(NULL);
    ASSERT_OK(s);
    long spared = 0;
    for (;; spared++) {
        struct clt_device device = *clt_device_of(s);
        shim_fail(FAIL_FOR_MEMORY, spared);
        cl_int status = clt__describe_device(&device);
        ck_assert_uint_eq(shim_close_books(), 0);
        ck_assert_int_eq(status, shim_victim() ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS);
        if (!shim_victim())
            break;
    }
    ck_assert_int_gt(spared, 20);
    clt_close(s);
}

/* Compiling CLBlast takes seconds, so this waits for TEST_SCALE. */
TEST_LOOP(a_product_by_clblast, 2)
{
    if (test_scale() > 1)
        try_failures(a_matrix_product_with_an_epilogue_workload,
                     (const char *[]){NO_CACHE, "matmul=clblast", NULL}, _i);
    else
        skip("it needs TEST_SCALE");
}

/* The scope's list has to grow twice while it takes them. */
HOST_WORKLOAD(a_call_with_many_results_gives_all_of_them_or_none, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(2)), *inputs[20], *results[20];
    for (int i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = x;
    STEP(s, {
        clt_scope *nested = clt_nest(s);
        bool done = clt_broadcast_arrays(nested, COUNT_OF(inputs), inputs, results) == CLT_OK;
        for (int i = 0; i < COUNT_OF(results); i++)
            REQUIRE(done == (results[i] != NULL));
        clt_close(nested);
    });
}
