/* Running a test on the back ends of matrix products that the device has. */
#ifndef CLT_TESTS_BACKENDS_H
#define CLT_TESTS_BACKENDS_H

#include <stdio.h>
#include <string.h>

#include "harness.h"

enum backend {
    CPU,
    GPU,
    MMA,
    WGMMA,
    CLBLAST,
    REDUCTION,
    BACKEND_COUNT
};

static const char *const backend_settings[] = {"matmul=cpu",   "matmul=gpu",     "matmul=mma",
                                               "matmul=wgmma", "matmul=clblast", "matmul=reduction"};

typedef void backend_test(clt_scope *s, enum backend backend, clt_dtype dtype);

/* A test that runs `count` times, on the back end that `which` makes of the run's number `_i`. It is given a
 * type that the back end takes. `setting` is NULL or a further one, and the same in all of a suite. */
#define TEST_ON_BACKENDS(name, count, which, setting) \
    static backend_test name##_on;                    \
    TEST_LOOP(name, count)                            \
    {                                                 \
        run_on_backend(which, setting, name##_on);    \
    }                                                 \
    static void name##_on(clt_scope *s UNUSED, enum backend backend UNUSED, clt_dtype dtype UNUSED)

static inline bool has_backend(clt_scope *s)
{
    clt_tensor *one = VECTOR(s, CLT_F32, 1);
    if (clt_matmul(s, one, one))
        return true;
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "tensor cores");
    skip("the device lacks these tensor cores");
    return false;
}

/* After a refusal another kernel gives the right result, so no other check would show one. */
static int refusals;

static inline void count_refusals(void *user UNUSED, const char *line)
{
    if (strstr(line, "doing without") || (strstr(line, "a kernel from") && !strstr(line, "passes"))) {
        puts(line);
        refusals++;
    }
}

static inline void run_on_backend(enum backend backend, const char *setting, backend_test *test)
{
    /* These last through the suite, since CLBlast compiles anew for each context. */
    static clt_scope *contexts[BACKEND_COUNT];
    if (!contexts[backend]) {
        contexts[backend] = OPEN_SCOPE(MODE_DEFAULT, backend_settings[backend], "log=1", setting);
        clt_log_to(contexts[backend], count_refusals, NULL);
    }
    refusals = 0;
    clt_scope *s = clt_stream(contexts[backend]);
    if (has_backend(s) &&
        (backend != CLBLAST || device_has(s, CLT_DEVICE_LARGEST_GROUP, USUAL_GROUP, "CLBlast")))
        test(s, backend, backend == MMA || backend == WGMMA ? CLT_F16 : CLT_F32);
    close_scope(s);
    ck_assert_int_eq(refusals, 0);
}

/* A CPU's compiler takes seconds for each program, so some cases wait for a GPU or for TEST_SCALE. */
static inline bool thorough(clt_scope *s)
{
    if (test_scale() > 1 || strcmp(clt_device_text(clt_device_of(s), CLT_DEVICE_KIND), "gpu") == 0)
        return true;
    skip("some cases need a GPU or TEST_SCALE");
    return false;
}

#endif
