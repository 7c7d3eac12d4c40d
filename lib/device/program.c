/* Building programs. */
#include "device/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN "-w -cl-std=CL1.2"
#define EXACT " -cl-fp32-correctly-rounded-divide-sqrt"

/* Each starts with PLAIN. */
const char *clt__build_options(const struct clt_device *device)
{
    bool exact = device->properties.exact_division;
    /* Oclgrind 21.10 keeps a true lane of a comparison as 255, which the optimiser's code takes for 1, and
     * lacks an intrinsic that inlining leaves behind. */
    if (device->properties.oclgrind)
        return PLAIN " -DOCLGRIND -cl-opt-disable -Dalways_inline=";
    if (device->rusticl)
        return exact ? PLAIN EXACT " -DRUSTICL" : PLAIN " -DRUSTICL";
    return exact ? PLAIN EXACT : PLAIN;
}

/* ROCm has subgroups only from OpenCL C 2.0 on. */
static const char *language_for(const struct clt_device *device, const char *source)
{
    return device->subgroups_need_2_0 && strstr(source, "#define SUBGROUPS 1") &&
                   strstr(source, "sub_group_barrier")
               ? "-w -cl-std=CL2.0"
               : PLAIN;
}

static void fetch_log(cl_program program, cl_device_id device, struct text *log)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *text = calloc(size + 1, 1);
    if (text)
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
    clt__append(log, "%s", text ? text : "");
    free(text);
}

/* `callers_log` is NULL for the library's own source, where a refusal is the driver's fault. */
static cl_program build(const struct driver *driver, cl_program program, cl_int status, const char *language,
                        struct text *callers_log, struct error *error)
{
    if (!clt__check_status(status, "create a program", error))
        return NULL;
    char options[256];
    (void)snprintf(options, sizeof options, "%s%s%s", language,
                   clt__build_options(driver->device) + strlen(PLAIN),
                   callers_log ? " -cl-kernel-arg-info" : "");
    status = clBuildProgram(program, 1, &driver->device->handle, options, NULL, NULL);
    if (status != CL_SUCCESS && !is_shortage(status)) {
        struct text own_log = {0}, *log = callers_log ? callers_log : &own_log;
        fetch_log(program, driver->device->handle, log);
        /* NVIDIA's driver says "invalid binary" of source that its assembler refuses. */
        bool refused = callers_log && (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY);
        clt__error(error, refused ? CLT_COMPILE_ERROR : CLT_DEVICE_ERROR, "a kernel does not compile:\n%s",
                   log->data ? log->data : "");
        clt__text_free(&own_log);
    }
    if (clt__check_status(status, "build a program", error))
        return program;
    clReleaseProgram(program);
    return NULL;
}

cl_program clt__build_callers_source(const struct driver *driver, const char *source, struct text *log,
                                     struct error *error)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(driver->handle, 1, &source, NULL, &status);
    return build(driver, program, status, language_for(driver->device, source), log, error);
}

cl_program clt__build_source(const struct driver *driver, const char *source, struct error *error)
{
    return clt__build_callers_source(driver, source, NULL, error);
}

cl_program clt__build_binary(const struct driver *driver, const unsigned char *binary, size_t size,
                             struct error *error)
{
    cl_int status;
    cl_program program =
        clCreateProgramWithBinary(driver->handle, 1, &driver->device->handle, &size, &binary, NULL, &status);
    return build(driver, program, status, PLAIN, NULL, error);
}

/* A program has a place for each device of its context, and ours are built for one of them. */
unsigned char *clt__program_binary(cl_program program, size_t *size)
{
    size_t sizes[MAX_DEVICES] = {0}, written = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &written) != CL_SUCCESS)
        return NULL;
    size_t count = written / sizeof *sizes, built = 0;
    while (built < count && !sizes[built])
        built++;
    if (built == count)
        return NULL;
    *size = sizes[built];
    unsigned char *binaries[MAX_DEVICES] = {NULL}, *binary = binaries[built] = calloc(*size + 1, 1);
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof binary, binaries, NULL) == CL_SUCCESS)
        return binary;
    free(binary);
    return NULL;
}

cl_kernel clt__kernel_create(const struct driver *driver, cl_program program, const char *name, int member,
                             int *largest_group, struct error *error)
{
    char numbered[64];
    (void)snprintf(numbered, sizeof numbered, "%s%d", name, member);
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, member ? numbered : name, &status);
    if (status == CL_INVALID_KERNEL_NAME)
        clt__error(error, CLT_VALUE_ERROR, "the source has no kernel called \"%s\"", name);
    if (!clt__check_status(status, "create a kernel", error))
        return NULL;
    cl_device_id device = driver->device->handle;
    size_t largest = 0, required[3] = {0};
    status =
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL);
    /* NVIDIA's driver may answer less than the size that the source requires, and that it has fitted the
     * kernel to. */
    if (driver->device->properties.nvidia)
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required,
                                 NULL);
    size_t items = required[0] * required[1] * required[2];
    *largest_group = (int)(items > largest ? items : largest);
    if (clt__check_status(status, "describe a kernel", error))
        return kernel;
    clReleaseKernel(kernel);
    return NULL;
}

cl_kernel clt__kernel_copy(cl_kernel kernel, struct error *error)
{
    cl_program program;
    size_t size = 0;
    cl_int status = clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    if (status == CL_SUCCESS)
        status = clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = status == CL_SUCCESS ? malloc(size) : NULL;
    if (status == CL_SUCCESS)
        status =
            name ? clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL) : CL_OUT_OF_HOST_MEMORY;
    cl_kernel copy = status == CL_SUCCESS ? clCreateKernel(program, name, &status) : NULL;
    free(name);
    return clt__check_status(status, "create a kernel", error) ? copy : NULL;
}

void clt__program_release(cl_program program)
{
    if (program)
        clReleaseProgram(program);
}

void clt__kernel_release(cl_kernel kernel)
{
    clReleaseKernel(kernel);
}
