/* Scopes, devices, memory, background reads, graphs, the caller's own code, and sharing with other libraries.
 */
#include <cltensor/opencl.h>
#include <stdatomic.h>

#include "../expect.h"

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

static void count_success(void *count, clt_status status, const char *message)
{
    *(atomic_int *)count += status == CLT_OK && !*message;
}

static void the_first_error_sticks(void)
{
    HOLDS(!clt_add(s, FLOATS(1, 2), FLOATS(1, 2, 3)));
    FAILS(clt_zeros(s, CLT_F32, CLT_DIMS(1)), CLT_SHAPE_ERROR);
    FAILS(clt_bitwise_invert(s, FLOATS(1)), CLT_TYPE_ERROR);
    FAILS(clt_load(s, "absent.npy"), CLT_IO_ERROR);
    clt_scope *nested = clt_nest(s), *stream = clt_stream(s), *branch = clt_branch(s);
    clt_fail(nested, CLT_VALUE_ERROR, "my own");
    HOLDS(strstr(clt_error_message(s), "my own") && !clt_error(stream) && !clt_error(branch));
    clt_clear_error(s);
    HOLDS(clt_cl_queue(branch) == clt_cl_queue(s) && clt_cl_queue(stream) != clt_cl_queue(s));
    clt_close(nested), clt_close(stream), clt_close(branch);
}

static void a_tensor_lives_while_anyone_holds_it(void)
{
    atomic_int released = 0;
    float data[] = {1, 2, 3};
    clt_scope *own = clt_nest(s);
    clt_tensor *x =
        clt_wrap_host(own, CLT_F32, CLT_DIMS(2), CLT_DIMS(2), data, CLT_READ, count_release, &released);
    clt_clear_except(own, 1, &x);
    clt_keep(own, clt_detach(own, clt_retain(x)));
    clt_release(x), clt_release(x);
    HOLDS(released == 0 && clt_item(own, clt_select(own, x, 0, 1)) == 3);
    clt_clear(own);
    HOLDS(clt_wait(own) == CLT_OK && released == 1);
    clt_close(own);
}

static void devices(void)
{
    const clt_device *device = clt_device_of(s);
    int index = (int)clt_device_number(device, CLT_DEVICE_INDEX);
    HOLDS(clt_device_at(index) == device && clt_find_device(NULL) == device &&
          !clt_device_at(clt_device_count()));
    HOLDS(clt_device_supports(device, CLT_BF16));
    cl_uint units;
    clGetDeviceInfo(clt_cl_device(s), CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    HOLDS(clt_device_number(device, CLT_DEVICE_COMPUTE_UNITS) == units);
    char driver[256];
    clGetDeviceInfo(clt_cl_device(s), CL_DRIVER_VERSION, sizeof driver, driver, NULL);
    SAME(clt_device_text(device, CLT_DEVICE_DRIVER), driver);
}

static void memory(void)
{
    clt_tensor *x = FLOATS(1, 2), *y = clt_add(s, x, x);
    char plan[4096];
    HOLDS(clt_residency(x) == CLT_ON_HOST && clt_residency(y) == 0 && clt_explain(s, y, plan, sizeof plan));
    HOLDS(clt_prefetch(s, y) == CLT_OK && clt_residency(y) & CLT_ON_DEVICE && clt_counter(s, CLT_LAUNCHES));
    HOLDS(clt_to_host(s, y) == CLT_OK && clt_residency(y) & CLT_ON_HOST);
    HOLDS(clt_eval(s, y) == CLT_OK);
    IS(clt_to_device(s, y), "float32 2", 2, 4);
    *(float *)clt_map(s, y, CLT_READ_WRITE) = 7;
    clt_unmap(s, y);
    IS(y, "float32 2", 7, 4);

    float *pinned = clt_allocate_pinned(s, 2 * sizeof(float));
    clt_tensor *wrapped =
        clt_wrap_host(s, CLT_F32, CLT_DIMS(2), CLT_NO_DIMS, pinned, CLT_READ_WRITE, clt_free_pinned, pinned);
    clt_assign(s, wrapped, clt_add(s, y, x));
    HOLDS(clt_sync(s, wrapped) == CLT_OK && pinned[0] == 8 && pinned[1] == 6);

    IS(clt_from_dlpack(s, clt_to_dlpack(s, y, false)), "float32 2", 7, 4);
    IS(clt_from_dlpack_unversioned(s, clt_to_dlpack_unversioned(s, y, true)), "float32 2", 7, 4);
}

static void a_background_read(void)
{
    atomic_int successes = 0;
    float out[2];
    clt_event *event = clt_read_async(s, clt_add(s, FLOATS(1, 2), FLOATS(3, 4)), out, sizeof out);
    clt_event_notify(s, event, count_success, &successes);
    HOLDS(clt_event_wait(s, event) == CLT_OK && clt_event_done(event) && out[0] == 4 && out[1] == 6);
    HOLDS(clt_wait(s) == CLT_OK && successes == 1);
    clt_event_release(event);
}

static void a_replay(void)
{
    clt_tensor *x = FLOATS(1, 2);
    clt_begin_capture(s);
    clt_tensor *y = clt_add(s, x, x);
    clt_graph *graph = clt_end_capture(s, 1, &y);
    clt_write(s, x, (float[]){5, 6}, 2 * sizeof(float));
    clt_replay(s, graph);
    IS(y, "float32 2", 10, 12);
    clt_graph_release(graph);
}

static void the_callers_own_code(void)
{
    clt_function *function = clt_define_function(s, "T mix3(T a, T b)", "3 * a + b");
    IS(clt_apply(s, function, TENSORS(FLOATS(1, 2), FLOATS(10, 20))), "float32 2", 13, 26);
    clt_function_release(function);

    clt_kernel *kernel = clt_define_kernel(
        s,
        "kernel void every(global float *out, global float *in, global float *both, int a, uint b, float c,\n"
        "                  float2 d, local float *own) {\n"
        "    size_t i = get_global_id(0); *own = in[i]; out[i] = *own * a + b; both[i] += c * d.y; }",
        "every");
    clt_tensor *out = FLOATS(0, 0), *both = FLOATS(1, 2);
    clt_launch(s, kernel, CLT_DIMS(2), CLT_DIMS(1),
               LIST(clt_argument, clt_arg_out(out), clt_arg_in(FLOATS(3, 4)), clt_arg_inout(both),
                    clt_arg_int(-2), clt_arg_uint(100), clt_arg_float(0.5), clt_arg_bytes((float[]){0, 8}, 8),
                    clt_arg_local(4)));
    IS(out, "float32 2", 94, 92);
    IS(both, "float32 2", 5, 6);
    clt_kernel_release(kernel);
}

static void the_callers_own_opencl(void)
{
    cl_command_queue queue = clt_cl_queue(s);
    clt_scope *own = clt_cl_open(NULL, queue);
    float data[] = {1, 2, 3};
    cl_mem buffer = clCreateBuffer(clt_cl_context(own), CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    clt_tensor *x = clt_cl_wrap(own, CLT_F32, CLT_DIMS(2), CLT_NO_DIMS, buffer, 1, CLT_READ, NULL, NULL);
    clt_tensor *y = clt_add(own, x, x);
    cl_mem result = clt_cl_export(own, y, CLT_READ, NULL);
    cl_event computed = clt_cl_event(own, y);
    HOLDS(clt_cl_wait_for(own, 1, &computed) == CLT_OK);
    clEnqueueReadBuffer(queue, result, CL_TRUE, 0, 2 * sizeof(float), data, 0, NULL, NULL);
    HOLDS(data[0] == 4 && data[1] == 6);
    clReleaseEvent(computed);
    clt_close(own);
    clReleaseMemObject(buffer);
}

int main(void)
{
    s = clt_open(NULL);
    the_first_error_sticks();
    a_tensor_lives_while_anyone_holds_it();
    devices();
    memory();
    a_background_read();
    a_replay();
    the_callers_own_code();
    the_callers_own_opencl();
    return finish();
}
