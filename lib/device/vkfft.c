/* VkFFT is all in its header, so macros turn its calls over to the scribe. Versions 1.2.26 to 1.3.4 serve.
 *
 * That also keeps its faults out of reach. It would set the locale of the whole process, print to stdout, and
 * leak or free twice when a call fails; and it saves binaries as text, which ends at their first zero byte.
 */
#include "device/vkfft.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <memory.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "base/numbers.h"
#include "device/scribe.h"

static cl_int succeed(void)
{
    return CL_SUCCESS;
}

static cl_int refuse(void)
{
    clt__scribe_refuse();
}

/* The scribe has set this locale for the thread. Version 1.2.30 copies the name, and 1.3 does not ask. */
__attribute__((unused)) static char *keep_locale(void)
{
    return "C";
}

#undef printf
#define printf(...) succeed()
#define setlocale(...) keep_locale()
#define malloc(bytes) clt__scribe_allocate(bytes)
#define calloc(count, bytes) clt__scribe_allocate((size_t)(count) * (bytes))
#define free(memory) clt__scribe_free(memory)

#define clGetDeviceInfo(device, name, size, value, written) clt__scribe_device_info(name, size, value)
#define clCreateBuffer(context, flags, bytes, contents, status) clt__scribe_buffer(bytes, contents, status)
#define clEnqueueWriteBuffer(queue, buffer, blocks, offset, bytes, contents, ...) \
    clt__scribe_write(buffer, bytes, contents)
#define clCreateProgramWithSource(context, count, sources, lengths, status) \
    clt__scribe_program(*(sources), status)
#define clCreateKernel(program, name, status) clt__scribe_kernel(program, name, status)
#define clSetKernelArg(kernel, index, size, value) clt__scribe_argument(index, size, value)
#define clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, ...) \
    clt__scribe_launch(kernel, global, local)
#define clCreateCommandQueue(context, device, properties, status) \
    (*(status) = CL_SUCCESS, (cl_command_queue)NULL)
#define clBuildProgram(...) succeed()
#define clFinish(...) succeed()
#define clReleaseCommandQueue(...) succeed()
#define clReleaseKernel(...) succeed()
#define clReleaseMemObject(...) succeed()
#define clReleaseProgram(...) succeed()
#define clCreateProgramWithBinary(...) (refuse(), (cl_program)NULL)
#define clEnqueueReadBuffer(...) refuse()
#define clGetProgramBuildInfo(...) clt__scribe_refuse()
#define clGetProgramInfo(...) refuse()

/* Its 30,000 lines only print source, which is not worth the minute that optimising them takes. It also
 * converts floats that are out of range, and then mends the results. */
#ifdef __clang__
#pragma clang optimize off
#pragma clang attribute push(__attribute__((no_sanitize("undefined"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC optimize("O0")
#endif
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#ifdef __clang__
#pragma clang attribute pop
#pragma clang optimize on
#else
#pragma GCC pop_options
#endif

/* The least that it reads of a row. Its default for NVIDIA, 32, takes 7% longer on one long line. */
#define COALESCED_BYTES 64

struct dictation {
    const struct vkfft_problem *problem;
    uint64_t batches;
    bool has_tables; /* of roots. In double precision VkFFT always has them */
};

static bool plan_and_launch(struct script *script, const void *data)
{
    const struct dictation *dictation = data;
    const struct vkfft_problem *problem = dictation->problem;
    uint64_t bytes = (uint64_t)(problem->length * problem->inner) * dictation->batches * 2 *
                     (uint64_t)clt__dtypes[problem->dtype].size;
    cl_int status;
    cl_mem input = clt__scribe_buffer(bytes, NULL, &status),
           output = clt__scribe_buffer(bytes, NULL, &status);
    cl_device_id device = NULL;
    cl_context context = NULL;
    cl_command_queue queue = NULL;

    /* The batches are VkFFT's "coordinates". Unlike its own batches, those always lie in the third dimension
     * of a launch. */
    bool strided = problem->inner > 1;
    VkFFTConfiguration configuration = {
        .FFTdim = strided ? 2 : 1,
        .size = {(uint64_t)(strided ? problem->inner : problem->length),
                 (uint64_t)(strided ? problem->length : 1), 1},
        .omitDimension = {strided},
        .coordinateFeatures = dictation->batches,
        .device = &device,
        .context = &context,
        .buffer = &output,
        .bufferSize = &bytes,
        .inputBuffer = &input,
        .inputBufferSize = &bytes,
        .isInputFormatted = true,
        .doublePrecision = problem->dtype == CLT_F64,
        .makeForwardPlanOnly = !problem->inverse,
        .makeInversePlanOnly = problem->inverse,
        .normalize = problem->divides,
        .useLUT = dictation->has_tables,
        .coalescedMemory = COALESCED_BYTES,
    };
#ifdef HAVE_VKFFT_RADER
    /* Rader's algorithm would read a result back while it plans, so Bluestein's serves. */
    configuration.fixMinRaderPrimeFFT = configuration.fixMaxRaderPrimeFFT = 17;
    configuration.fixMinRaderPrimeMult = configuration.fixMaxRaderPrimeMult = 17;
#endif
    VkFFTApplication *application = clt__scribe_allocate(sizeof *application);
    if (initializeVkFFT(application, configuration) != VKFFT_SUCCESS)
        return false;
    script->set_up_count = script->launch_count;
    VkFFTLaunchParams parameters = {.commandQueue = &queue, .buffer = &output, .inputBuffer = &input};
    return VkFFTAppend(application, problem->inverse ? 1 : -1, &parameters) == VKFFT_SUCCESS;
}

/* Brings the script from its count of batches to one. False unless it is as device/script.h says. */
static bool make_one_batch(struct script *script, size_t batches)
{
    for (int i = script->set_up_count; i < script->launch_count; i++) {
        struct script_launch *launch = &script->launches[i];
        int written = launch->memories[WRITTEN_ARGUMENT];
        if (written == SCRIPT_INPUT || script->memories[written].contents ||
            launch->range.global[2] % (batches * launch->range.local[2]))
            return false;
        launch->range.global[2] /= batches;
        script->memories[written].is_scratch = written != SCRIPT_OUTPUT;
    }
    for (int i = 0; i < script->memory_count; i++)
        if (!is_table(script, i))
            script->memories[i].bytes = (script->memories[i].bytes + batches - 1) / batches;
    return script->launch_count > script->set_up_count;
}

/* Without tables VkFFT takes its roots from native_sin, whose error OpenCL does not bound. NVIDIA's is faster
 * than a table, and good enough for one transform. A prime factor above 13 takes three, and their errors add.
 */
static bool needs_tables(const struct clt_device *device, int64_t length)
{
    for (int factor = 2; factor <= 13; factor++)
        while (length % factor == 0)
            length /= factor;
    return length > 1 || !device->properties.nvidia;
}

static cl_int pose(const struct clt_device *device, struct posed_device *posed)
{
    /* On a CPU, which runs these kernels only when told to, larger kernels just take longer to compile. */
    const struct properties *properties = &device->properties;
    posed->largest_group = (size_t)smaller(properties->largest_group, 1024);
    posed->local_memory = (cl_ulong)smaller(properties->local_memory, 64 << 10);
    size_t sides[16];
    cl_int status =
        (clGetDeviceInfo)(device->handle, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    for (int i = 0; i < 3 && status == CL_SUCCESS; i++)
        posed->largest_sides[i] = sides[i] < posed->largest_group ? sides[i] : posed->largest_group;
    if (status != CL_SUCCESS)
        return status;
    return (clGetDeviceInfo)(device->handle, CL_DEVICE_VENDOR_ID, sizeof posed->vendor, &posed->vendor, NULL);
}

cl_int clt__write_vkfft_script(const struct clt_device *device, const struct vkfft_problem *problem,
                               struct script *script)
{
    int64_t points = problem->length * problem->inner;
    /* The plan is for as many batches as there can be, and a launch then leaves out those that there are not.
     */
    struct dictation dictation = {problem, problem->batched ? (uint64_t)(MOST_VKFFT_POINTS / points) : 1,
                                  needs_tables(device, problem->length)};
    struct posed_device posed;
    cl_int status = pose(device, &posed);
    if (status == CL_SUCCESS)
        status = clt__take_dictation(script, &posed, plan_and_launch, &dictation);
    if (status != CL_SUCCESS)
        return status;
    /* VkFFT also plans the axis that it is told to omit. */
    clt__prune_script(script);
    if (make_one_batch(script, dictation.batches))
        return CL_SUCCESS;
    clt__free_script(script);
    return CL_INVALID_OPERATION;
}
