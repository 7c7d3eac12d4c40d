/* For the suites on streams, events and transfers: holding a queue back, and a device with its own memory. */
#ifndef CLT_TESTS_QUEUES_H
#define CLT_TESTS_QUEUES_H

#include "harness.h"

#include <cltensor/opencl.h>

#include "scope/scope.h"

#define ASSERT_CL(status) ck_assert_int_eq(status, CL_SUCCESS)

/* Nothing that the scope enqueues from now on runs before open_gate. Drivers may block in an upload, so
 * inputs go to the device first. */
static inline cl_event close_gate(clt_scope *s)
{
    cl_int status;
    cl_event gate = clCreateUserEvent(clt_cl_context(s), &status);
    ASSERT_CL(status);
    ck_assert_int_eq(clt_cl_wait_for(s, 1, &gate), CLT_OK);
    return gate;
}

static inline void open_gate(cl_event gate)
{
    ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    clReleaseEvent(gate);
}

/* Makes a new scope treat its device as it does a GPU on a bus. */
static inline clt_scope *with_own_memory(clt_scope *s)
{
    static struct clt_device device;
    ASSERT_OK(s);
    device = *context_of(s)->driver.device;
    device.properties.shares_memory = false;
    context_of(s)->driver.device = &device;
    return s;
}

/* first, first + 1, ... as i32, stored on the device. */
static inline clt_tensor *stored_ramp(clt_scope *s, int64_t first, int64_t count)
{
    clt_tensor *x = clt_arange_int(s, CLT_I32, first, first + count, 1);
    clt_eval(s, x);
    return x;
}

static inline bool is_ramp(const int32_t *data, int64_t count, int64_t first, int64_t step)
{
    for (int64_t i = 0; i < count; i++)
        if (data[i] != first + i * step)
            return false;
    return true;
}

#endif
