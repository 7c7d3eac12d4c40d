/* What a caller's kernel takes, and the limits on launching it. */
#include "device/parameters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A text about the kernel, or about its parameter `index` unless that is negative. */
static cl_int ask(cl_kernel kernel, int index, cl_uint what, size_t size, char *text, size_t *needed)
{
    return index < 0 ? clGetKernelInfo(kernel, what, size, text, needed)
                     : clGetKernelArgInfo(kernel, (cl_uint)index, what, size, text, needed);
}

static cl_int fetch_text(cl_kernel kernel, int index, cl_uint what, char *out, size_t capacity)
{
    size_t size = 0;
    cl_int status = ask(kernel, index, what, 0, NULL, &size);
    if (status != CL_SUCCESS)
        return status;
    char *text = calloc(size + 1, 1);
    status = text ? ask(kernel, index, what, size, text, NULL) : CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS)
        (void)snprintf(out, capacity, "%s", text);
    free(text);
    return status;
}

static enum space space_of(cl_kernel_arg_address_qualifier address, const char *type)
{
    bool image = strncmp(type, "image", strlen("image")) == 0 && strstr(type, "d_") && !strchr(type, '*');
    if (image || strcmp(type, "sampler_t") == 0)
        return SPACE_OPAQUE;
    return address == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? SPACE_GLOBAL
           : address == CL_KERNEL_ARG_ADDRESS_CONSTANT ? SPACE_CONSTANT
           : address == CL_KERNEL_ARG_ADDRESS_LOCAL    ? SPACE_LOCAL
                                                       : SPACE_VALUE;
}

static cl_int describe(cl_kernel kernel, int index, struct parameter *parameter)
{
    cl_kernel_arg_address_qualifier address = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    *parameter = (struct parameter){0};
    cl_int status =
        fetch_text(kernel, -1, CL_KERNEL_FUNCTION_NAME, parameter->kernel, sizeof parameter->kernel);
    if (status == CL_SUCCESS)
        status = fetch_text(kernel, index, CL_KERNEL_ARG_NAME, parameter->name, sizeof parameter->name);
    if (status == CL_SUCCESS)
        status = fetch_text(kernel, index, CL_KERNEL_ARG_TYPE_NAME, parameter->type, sizeof parameter->type);
    if (status == CL_SUCCESS)
        status = clGetKernelArgInfo(kernel, (cl_uint)index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof address,
                                    &address, NULL);
    if (status == CL_SUCCESS)
        status = clGetKernelArgInfo(kernel, (cl_uint)index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                                    &qualifiers, NULL);
    /* OpenCL asks for "uint", which not every driver heeds. */
    size_t word = strlen("unsigned ");
    if (strncmp(parameter->type, "unsigned ", word) == 0)
        memmove(parameter->type + 1, parameter->type + word, sizeof parameter->type - word);
    parameter->space = (uint8_t)space_of(address, parameter->type);
    parameter->read_only = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) || parameter->space == SPACE_CONSTANT;
    return status;
}

static cl_int list_kernel(cl_kernel kernel, struct parameters *list)
{
    cl_uint count = 0;
    cl_int status = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (status != CL_SUCCESS || !count)
        return status;
    struct parameter *grown = realloc(list->at, (list->count + count) * sizeof *grown);
    if (!grown)
        return CL_OUT_OF_HOST_MEMORY;
    list->at = grown;
    for (int i = 0; i < (int)count && status == CL_SUCCESS; i++)
        status = describe(kernel, i, &list->at[list->count++]);
    return status;
}

static cl_int list_program(cl_program program, struct parameters *list)
{
    cl_uint count = 0;
    cl_int status = clCreateKernelsInProgram(program, 0, NULL, &count);
    if (status != CL_SUCCESS || !count)
        return status;
    cl_kernel *kernels = calloc(count, sizeof(cl_kernel));
    status = kernels ? clCreateKernelsInProgram(program, count, kernels, NULL) : CL_OUT_OF_HOST_MEMORY;
    cl_uint created = status == CL_SUCCESS ? count : 0;
    for (cl_uint i = 0; i < created; i++) {
        if (status == CL_SUCCESS)
            status = list_kernel(kernels[i], list);
        clReleaseKernel(kernels[i]);
    }
    free(kernels);
    return status;
}

bool clt__list_parameters(cl_program program, struct parameters *list, struct error *error)
{
    return clt__check_status(list_program(program, list), "describe a kernel's parameters", error);
}

bool clt__launch_limits(const struct driver *driver, cl_kernel kernel, struct launch_limits *limits,
                        struct error *error)
{
    cl_device_id device = driver->device->handle;
    size_t sizes[CLT_MAX_RANK] = {0};
    cl_int status = clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    memcpy(limits->group_sizes, sizes, sizeof limits->group_sizes);
    if (status == CL_SUCCESS)
        status = clGetDeviceInfo(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof limits->constant_bytes,
                                 &limits->constant_bytes, NULL);
    if (status == CL_SUCCESS)
        status = clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                          sizeof limits->required, limits->required, NULL);
    if (status == CL_SUCCESS)
        status = clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                          sizeof limits->local_bytes, &limits->local_bytes, NULL);
    return clt__check_status(status, "describe a kernel", error);
}
