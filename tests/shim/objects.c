/* The calls that make, describe and release objects, other than programs and kernels. */
#include <stdlib.h>
#include <string.h>

#include "parts.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): types and lists of parameters cannot stand in parentheses */

#define PASSES_ON(name, subject, parameters, arguments)            \
    EXPORTED cl_int name parameters                                \
    {                                                              \
        cl_int status = shim_enter(#name, subject);                \
        return shim_leave(status ? status : REAL(name) arguments); \
    }

#define DESCRIBES(name, type, subject)                                                                \
    PASSES_ON(name, subject, (type object, cl_uint what, size_t size, void *value, size_t *size_out), \
              (object, what, size, value, size_out))

/* These never fail, as no program could do anything about it. */
#define COUNTS(kind, type)                                                                      \
    EXPORTED cl_int clRetain##kind(type object)                                                 \
    {                                                                                           \
        shim_thread.depth++;                                                                    \
        shim_add_reference(object);                                                             \
        return shim_leave(REAL(clRetain##kind)(object));                                        \
    }                                                                                           \
    EXPORTED cl_int clRelease##kind(type object)                                                \
    {                                                                                           \
        shim_thread.depth++;                                                                    \
        return shim_leave(shim_drop_reference(__func__, object) ? REAL(clRelease##kind)(object) \
                                                                : CL_INVALID_VALUE);            \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

COUNTS(Context, cl_context)
COUNTS(CommandQueue, cl_command_queue)
COUNTS(MemObject, cl_mem)
COUNTS(Program, cl_program)
COUNTS(Kernel, cl_kernel)
COUNTS(Event, cl_event)

DESCRIBES(clGetContextInfo, cl_context, object)
DESCRIBES(clGetCommandQueueInfo, cl_command_queue, object)
DESCRIBES(clGetMemObjectInfo, cl_mem, object)
DESCRIBES(clGetKernelInfo, cl_kernel, object)
DESCRIBES(clGetEventProfilingInfo, cl_event, object)

PASSES_ON(clGetPlatformIDs, NULL, (cl_uint most, cl_platform_id *platforms, cl_uint *count),
          (most, platforms, count))
PASSES_ON(clGetDeviceIDs, NULL,
          (cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id *devices, cl_uint *count),
          (platform, type, most, devices, count))
PASSES_ON(clGetProgramBuildInfo, program,
          (cl_program program, cl_device_id device, cl_uint what, size_t size, void *value, size_t *size_out),
          (program, device, what, size, value, size_out))
PASSES_ON(clGetKernelArgInfo, kernel,
          (cl_kernel kernel, cl_uint index, cl_uint what, size_t size, void *value, size_t *size_out),
          (kernel, index, what, size, value, size_out))
PASSES_ON(clSetMemObjectDestructorCallback, buffer,
          (cl_mem buffer, void (*callback)(cl_mem, void *), void *user), (buffer, callback, user))
PASSES_ON(clSetEventCallback, event,
          (cl_event event, cl_int state, void (*callback)(cl_event, cl_int, void *), void *user),
          (event, state, callback, user))
PASSES_ON(clFlush, queue, (cl_command_queue queue), (queue))

EXPORTED cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                                    const cl_device_id *devices,
                                    void (*notify)(const char *, const void *, size_t, void *), void *user,
                                    cl_int *out)
{
    static cl_context remembered;
    static cl_device_id its_device;
    cl_int status = shim_enter(__func__, NULL);
    if (status)
        return shim_made(NULL, NULL, status, out);
    bool known = shim_pose.remembers && its_device == devices[0];
    cl_context context =
        known ? remembered : REAL(clCreateContext)(properties, count, devices, notify, user, &status);
    if (context && shim_pose.remembers) {
        REAL(clRetainContext)(context);
        remembered = context;
        its_device = devices[0];
    }
    return shim_made(context, NULL, status, out);
}

EXPORTED cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                               cl_command_queue_properties properties, cl_int *out)
{
    cl_int status = shim_enter(__func__, context);
    cl_command_queue queue = status ? NULL : REAL(clCreateCommandQueue)(context, device, properties, &status);
    return shim_made(queue, context, status, out);
}

/* Or a kernel that never ran could seem to have, by the grace of an earlier run's memory. */
static cl_mem filled_buffer(cl_context context, cl_mem_flags flags, size_t bytes, cl_int *status)
{
    void *filling = malloc(bytes);
    memset(filling, shim_pose.idle ? 0 : RUBBISH, bytes);
    cl_mem buffer = REAL(clCreateBuffer)(context, flags | CL_MEM_COPY_HOST_PTR, bytes, filling, status);
    free(filling);
    return buffer;
}

EXPORTED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *out)
{
    cl_int status = shim_enter(__func__, context);
    if (!status && shim_pose.largest_buffer && bytes > shim_pose.largest_buffer)
        status = shim_complain(CL_INVALID_BUFFER_SIZE, __func__, "too large a size");
    if (!status && (flags & CL_MEM_USE_HOST_PTR) && host == shim_pose.unusable_memory)
        status = CL_INVALID_HOST_PTR;
    cl_mem buffer = NULL;
    if (!status && !host && !(flags & CL_MEM_ALLOC_HOST_PTR) && (shim_thread.counting || shim_pose.idle))
        buffer = filled_buffer(context, flags, bytes, &status);
    else if (!status)
        buffer = REAL(clCreateBuffer)(context, flags, bytes, host, &status);
    shim_made(buffer, context, status, out);
    if (!(flags & CL_MEM_ALLOC_HOST_PTR))
        shim_object(buffer)->bytes = bytes;
    return buffer;
}

EXPORTED cl_mem clCreateSubBuffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
                                  const void *region, cl_int *out)
{
    cl_int status = shim_enter(__func__, whole);
    cl_mem buffer = status ? NULL : REAL(clCreateSubBuffer)(whole, flags, type, region, &status);
    return shim_made(buffer, whole, status, out);
}

EXPORTED cl_event clCreateUserEvent(cl_context context, cl_int *out)
{
    cl_int status = shim_enter(__func__, context);
    cl_event event = status ? NULL : REAL(clCreateUserEvent)(context, &status);
    return shim_made(event, context, status, out);
}
