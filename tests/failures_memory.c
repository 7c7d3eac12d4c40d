/* Every failure in turn, while memory moves: shared with the caller, between streams and contexts, and out of
 * a full device. */
#include "trial.h"

#include <cltensor/opencl.h>

#define NO_CACHE "cache_dir="

static void count_call(void *user)
{
    ++*(int *)user;
}

static void check_wrapped(clt_scope *s, int64_t size)
{
    static float memory[16384];
    for (int64_t i = 0; i < size; i++)
        memory[i] = (float)ramp(i);
    int releases = 0;
    clt_tensor *x, *before;
    STEP(s, x = clt_wrap_host(s, CLT_F32, CLT_DIMS(size), CLT_NO_DIMS, memory, CLT_READ_WRITE, count_call,
                              &releases));
    STEP(s, before = clt_negative(s, x));
    STEP(s, clt_assign(s, x, clt_negative(s, x)));
    STEP(s, clt_sync(s, x));
    for (int64_t i = 0; i < size; i++)
        REQUIRE(memory[i] == -ramp(i));
    memory[0] = 9;
    EXPECT(s, clt_negative(s, x), i ? ramp(i) : -9);
    EXPECT(s, before, -ramp(i));
    clt_clear(s);
    REQUIRE(releases == 1);
}

WORKLOAD(wrapped_memory_that_is_copied, NO_CACHE)
{
    check_wrapped(s, 64);
}

WORKLOAD(wrapped_memory_that_the_device_may_work_in, NO_CACHE)
{
    check_wrapped(s, 16384);
}

WORKLOAD(mapping_and_dlpack, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(64)), *before, *shared;
    float *mapped;
    STEP(s, before = clt_negative(s, x));
    STEP(s, mapped = clt_map(s, x, CLT_READ_WRITE));
    if (mapped) {
        mapped[1] = 50;
        STEP(s, clt_assign(s, x, clt_negative(s, x)));
        clt_unmap(s, x);
    }
    EXPECT(s, x, i == 1 ? -50 : -ramp(i));

    struct DLManagedTensorVersioned *managed;
    STEP(s, managed = clt_to_dlpack(s, before, false));
    STEP(s, shared = clt_from_dlpack(s, managed));
    EXPECT(s, shared, -ramp(i));
}

WORKLOAD(streams_and_nested_scopes, NO_CACHE)
{
    clt_scope *stream, *nested = NULL;
    OPEN(stream, clt_stream(s));
    STEP(s, clt_close(nested), nested = clt_nest(s));
    clt_tensor *x = RAMP(nested, CLT_DIMS(64)), *y, *z;
    STEP(s, clt_eval(s, y = clt_negative(s, x)));
    STEP(stream, clt_eval(stream, z = clt_negative(stream, y)));
    STEP(s, clt_fill(s, clt_slice(s, y, 0, 0, 8, 1), 7));
    clt_close(nested);
    EXPECT(s, z, ramp(i));
    EXPECT(stream, y, i < 8 ? 7 : -ramp(i));
    STEP(stream, clt_wait(stream));
    clt_close(stream);
}

WORKLOAD(eviction_at_the_memory_limit, NO_CACHE, "memory_limit=200K")
{
    clt_tensor *tensors[4] = {RAMP(s, CLT_DIMS(16384))};
    for (int i = 1; i < COUNT_OF(tensors); i++)
        STEP(s, clt_eval(s, tensors[i] = clt_negative(s, tensors[i - 1])));
    STEP(s, clt_eval(s, tensors[0] = clt_negative(s, tensors[2])));
    STEP(s, clt_eval(s, tensors[2] = clt_negative(s, tensors[1])));
    for (int t = 0; t < COUNT_OF(tensors); t++)
        EXPECT(s, tensors[t], t == 2 ? ramp(i) : -ramp(i));
}

TEST_LOOP(a_device_that_refuses_memory_as_late_as_the_enqueue_is_relieved_by_eviction, 2)
{
    take_pose((struct pose){.remembers = true, .separate_memory = _i, .room = 200 << 10});
    clt_scope *s = clt_open(NULL);
    clt_tensor *tensors[12];
    for (int i = 0; i < COUNT_OF(tensors); i++)
        clt_eval(s, tensors[i] = clt_negative(s, counting(s, CLT_F32, CLT_DIMS(16384), i)));
    for (int i = 0; i < COUNT_OF(tensors); i++) {
        clt_eval(s, tensors[i] = clt_negative(s, tensors[i]));
        ASSERT_VALUES(s, clt_select(s, tensors[i], 0, 100), 100 + i);
    }
    clt_eval(s, clt_negative(s, counting(s, CLT_F32, CLT_DIMS(65536), 0)));
    ASSERT_ERROR(s, CLT_MEMORY_ERROR, "");
    ASSERT_VALUES(s, clt_select(s, clt_negative(s, tensors[3]), 0, 0), -3);
    close_scope(s);
}

static char *home_of(clt_scope *s, clt_tensor *x)
{
    void *home = NULL;
    clGetMemObjectInfo(clt_cl_export(s, x, CLT_READ, NULL), CL_MEM_HOST_PTR, sizeof home, &home, NULL);
    return home;
}

TEST(two_tensors_over_the_same_memory_never_give_the_driver_two_buffers_in_it)
{
    enum {
        SIZE = 16384
    };
    static float memory[SIZE + 1];
    for (int i = 0; i <= SIZE; i++)
        memory[i] = (float)(3 * i);
    take_pose((struct pose){.remembers = true});
    clt_scope *s = clt_open(NULL);
    clt_tensor *x[2];
    for (int i = 0; i < 2; i++)
        x[i] = clt_wrap_host(s, CLT_F32, CLT_DIMS(SIZE), CLT_NO_DIMS, memory + i, CLT_READ, NULL, NULL);
    ASSERT_VALUES(s, clt_slice(s, clt_subtract(s, x[1], x[0]), 0, -2, CLT_NONE, 1), 3, 3);
    int tenants = (home_of(s, x[0]) == (char *)memory) + (home_of(s, x[1]) == (char *)(memory + 1));
    ck_assert_int_eq(tenants, clt_device_number(clt_device_of(s), CLT_DEVICE_SHARES_MEMORY));
    close_scope(s);
}
