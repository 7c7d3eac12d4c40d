/* Copies that go straight to the scope's queue. */
#include "plain_copy.h"

#include "tool.h"

struct plain_copy start_copying(clt_scope *s, size_t bytes)
{
    struct plain_copy copy = {.s = s, .bytes = bytes};
    copy.from = clCreateBuffer(clt_cl_context(s), CL_MEM_READ_WRITE, bytes, NULL, &copy.status);
    if (copy.status == CL_SUCCESS)
        copy.to = clCreateBuffer(clt_cl_context(s), CL_MEM_READ_WRITE, bytes, NULL, &copy.status);
    if (copy.status == CL_SUCCESS)
        copy.status = clEnqueueFillBuffer(clt_cl_queue(s), copy.from, &(float){1}, sizeof(float), 0, bytes, 0,
                                          NULL, NULL);
    return copy;
}

void run_copies(struct plain_copy *copy, int count)
{
    cl_command_queue queue = clt_cl_queue(copy->s);
    for (int run = 0; run < count && copy->status == CL_SUCCESS; run++)
        copy->status = clEnqueueCopyBuffer(queue, copy->from, copy->to, 0, 0, copy->bytes, 0, NULL, NULL);
    if (copy->status == CL_SUCCESS)
        copy->status = clFinish(queue);
    if (copy->status != CL_SUCCESS) {
        char message[64];
        snprintf(message, sizeof message, "the plain copy failed with OpenCL status %d", copy->status);
        clt_fail(copy->s, CLT_DEVICE_ERROR, message);
    }
}

void stop_copying(struct plain_copy *copy)
{
    if (copy->to)
        clReleaseMemObject(copy->to);
    if (copy->from)
        clReleaseMemObject(copy->from);
}
