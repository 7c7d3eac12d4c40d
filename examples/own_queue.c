/* cltensor inside a program that has OpenCL code already: on its queue, and on its buffer.
 *
 *     cc own_queue.c -o own_queue $(pkg-config --cflags --libs cltensor) */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <cltensor/opencl.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    /* Three points, each a mass and then x and y. */
    float points[3][3] = {{1, 0, 0}, {1, 4, 0}, {2, 2, 6}};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof points, points, NULL);

    /* Move the centre of mass to the origin, in place. */
    clt_scope *s = clt_cl_open(NULL, queue);
    clt_tensor *mass =
        clt_cl_wrap(s, CLT_F32, CLT_DIMS(3, 1), CLT_DIMS(3, 1), buffer, 0, CLT_READ, NULL, NULL);
    clt_tensor *place =
        clt_cl_wrap(s, CLT_F32, CLT_DIMS(3, 2), CLT_DIMS(3, 1), buffer, 1, CLT_READ_WRITE, NULL, NULL);
    clt_tensor *moment = clt_sum(s, clt_multiply(s, mass, place), CLT_DIMS(0), false);
    clt_tensor *centre = clt_divide(s, moment, clt_sum(s, mass, CLT_ALL_AXES, false));
    clt_assign(s, place, clt_subtract(s, place, centre));

    /* Hand the buffer back. The host does not wait: the queue keeps the order. */
    int64_t offset;
    bool done =
        clt_cl_export(s, place, CLT_READ, &offset) &&
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof points, points, 0, NULL, NULL) == CL_SUCCESS;
    for (int i = 0; done && i < 3; i++)
        printf("%g %g\n", points[i][1], points[i][2]);
    if (!done)
        fprintf(stderr, "%s\n", clt_error_message(s));

    clt_close(s);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return !done;
}
