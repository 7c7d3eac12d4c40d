/* A kernel that faults on NVIDIA's driver, where the library does not ask each command how it ended. The
 * fault may spoil the driver for its whole process, so this suite has one test. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

static void assert_unreadable(clt_scope *s, clt_tensor *x)
{
    ck_assert(isnan(clt_item(s, x)));
    ASSERT_ERROR(s, CLT_DEVICE_ERROR, "");
}

TEST(nothing_is_trusted_after_a_kernel_has_trapped)
{
    clt_scope *s = clt_open(NULL);
    if (!strstr(clt_device_text(clt_device_of(s), CLT_DEVICE_PLATFORM), "NVIDIA CUDA")) {
        skip("it needs NVIDIA's driver");
        close_scope(s);
        return;
    }
    clt_kernel *kernel = clt_define_kernel(
        s, "kernel void set(global float *x, int traps) { *x = 5; if (traps) asm volatile(\"trap;\"); }",
        "set");
    clt_tensor *on_host = VECTOR(s, CLT_F32, 7), *x = clt_zeros(s, CLT_F32, CLT_DIMS(1)), *later = NULL;

    /* The first turn compiles, so that the second finds nothing amiss before it waits. */
    for (int traps = 0; traps < 2; traps++) {
        clt_launch(s, kernel, CLT_DIMS(1), CLT_NO_DIMS, 2,
                   (clt_argument[]){clt_arg_out(x), clt_arg_int(traps)});
        clt_eval(s, later = clt_add(s, x, on_host));
        if (!traps)
            ASSERT_VALUES(s, later, 12);
    }
    assert_unreadable(s, later);
    assert_unreadable(s, x);
    clt_scope *stream = clt_stream(s);
    assert_unreadable(stream, clt_add(stream, on_host, on_host));
    ASSERT_VALUES(s, on_host, 7);
    clt_kernel_release(kernel);
    ck_assert_int_eq(clt_wait(s), CLT_DEVICE_ERROR);
    clt_close(stream);
    clt_close(s);

    /* A new context may fail too, but never gives a wrong answer. */
    s = clt_open(NULL);
    double sum = clt_item(s, clt_sum(s, clt_ones(s, CLT_F32, CLT_DIMS(3)), CLT_ALL_AXES, false));
    printf("# a new context: %s\n", sum == 3 ? "works" : clt_error_message(s));
    ck_assert(sum == 3 || clt_error(s) == CLT_DEVICE_ERROR);
    clt_close(s);
}
