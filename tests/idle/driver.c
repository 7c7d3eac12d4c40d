/* OpenCL's functions for the idle devices. */
#include "idle.h"

#include <CL/cl_ext.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "answers.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define SMALL_MEMORY ((size_t)4 << 20)
#define LARGE_MEMORY ((size_t)256 << 30)

/* Index reports and arguments come in buffers below this size, which therefore keep their contents. */
#define SMALLEST_HOLLOW (64 << 10)

#define REQUIRE(condition) ((condition) ? (void)0 : refuse(__func__, #condition))

static _Noreturn void refuse(const char *function, const char *condition)
{
    fprintf(stderr, "the idle driver's %s: not true: %s\n", function, condition);
    abort();
}

struct object {
    atomic_int references;
    unsigned char *data; /* a buffer's */
    size_t size;
    bool is_hollow;
    unsigned char own[];
};

static size_t memory = SMALL_MEMORY;
static atomic_int live;
static atomic_size_t hollow;
static void (*source_observer)(const char *source), (*kernel_observer)(const char *name);
static void (*build_observer)(const char *options);

struct idle_record idle_record;

void enlarge_idle_devices(void)
{
    memory = LARGE_MEMORY;
}

size_t idle_memory(void)
{
    return memory;
}

size_t hollow_bytes(void)
{
    return hollow;
}

void observe_sources(void (*observer)(const char *source))
{
    source_observer = observer;
}

void observe_builds(void (*observer)(const char *options))
{
    build_observer = observer;
}

void observe_kernels(void (*observer)(const char *name))
{
    kernel_observer = observer;
}

int live_opencl_objects(void)
{
    return live;
}

static void *create(size_t size, void *host, cl_int *status)
{
    struct object *object = calloc(1, sizeof *object + (host ? 0 : size));
    REQUIRE(object);
    object->references = 1;
    object->data = host ? host : object->own;
    object->size = size;
    live++;
    if (status)
        *status = CL_SUCCESS;
    return object;
}

static void *create_hollow(size_t size, cl_int *status)
{
    void *addresses =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(addresses != MAP_FAILED);
    struct object *object = create(size, addresses, status);
    object->is_hollow = true;
    hollow += size;
    return object;
}

static cl_int count_reference(void *handle, int change)
{
    struct object *object = handle;
    if (atomic_fetch_add(&object->references, change) + change == 0) {
        if (object->is_hollow) {
            munmap(object->data, object->size);
            hollow -= object->size;
        }
        free(object);
        live--;
    }
    return CL_SUCCESS;
}

/* The parameters keep short names, since most are unused. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

#define COUNTED(Name, type)                 \
    cl_int clRetain##Name(type handle)      \
    {                                       \
        return count_reference(handle, 1);  \
    }                                       \
    cl_int clRelease##Name(type handle)     \
    {                                       \
        return count_reference(handle, -1); \
    }

COUNTED(Context, cl_context)
COUNTED(CommandQueue, cl_command_queue)
COUNTED(MemObject, cl_mem)
COUNTED(Program, cl_program)
COUNTED(Kernel, cl_kernel)
COUNTED(Event, cl_event)

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *status)
{
    return create(0, NULL, status);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    return create(0, NULL, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    REQUIRE(size > 0);
    idle_record.buffers_on_host += host != NULL;
    bool is_hollow = memory == LARGE_MEMORY && size >= SMALLEST_HOLLOW && !host;
    if (size <= memory / 4)
        return is_hollow ? create_hollow(size, status) : create(size, host, status);
    if (status)
        *status = CL_INVALID_BUFFER_SIZE;
    return NULL;
}

static const char binary[] = "idle";

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *status)
{
    REQUIRE(count == 1 && !lengths);
    if (source_observer)
        source_observer(texts[0]);
    return create(0, NULL, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *status)
{
    REQUIRE(count == 1 && sizes[0] == sizeof binary && memcmp(binaries[0], binary, sizeof binary) == 0);
    return create(0, NULL, status);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *out, size_t *size)
{
    if (name == CL_PROGRAM_BINARY_SIZES)
        return ANSWER(size_t, sizeof binary);
    REQUIRE(name == CL_PROGRAM_BINARIES);
    memcpy(*(char **)out, binary, sizeof binary);
    return CL_SUCCESS;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *user)
{
    if (build_observer)
        build_observer(options);
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    if (kernel_observer)
        kernel_observer(name);
    return create(0, NULL, status);
}

/* Any handle serves as the program of a new kernel. */
cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *out, size_t *size)
{
    if (name == CL_KERNEL_FUNCTION_NAME)
        return answer("idle", sizeof "idle", room, out, size);
    return name == CL_KERNEL_PROGRAM ? ANSWER(void *, kernel) : CL_INVALID_VALUE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                size_t room, void *out, size_t *size)
{
    if (name == CL_KERNEL_WORK_GROUP_SIZE)
        return clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, room, out, size);
    memset(out, 0, room);
    return CL_SUCCESS;
}

/* Reads the value, so that a size past its end shows. */
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    static _Thread_local unsigned char copy[4352];
    REQUIRE(!value || size <= sizeof copy);
    if (value)
        memcpy(copy, value, size);
    return CL_SUCCESS;
}

static cl_int complete(cl_event *event)
{
    if (event)
        *event = create(0, NULL, NULL);
    return CL_SUCCESS;
}

#define EVENTS cl_uint count, const cl_event *awaited, cl_event *event

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                              const size_t *global, const size_t *local, EVENTS)
{
    for (cl_uint axis = 0; axis < rank; axis++)
        REQUIRE(global[axis] > 0 && local[axis] > 0 && global[axis] % local[axis] == 0);
    idle_record.launches++;
    idle_record.work_items += global[0];
    idle_record.last_end = (offset ? offset[0] : 0) + global[0];
    if (global[0] > idle_record.largest_launch)
        idle_record.largest_launch = global[0];
    return complete(event);
}

static unsigned char *part_of(cl_mem buffer, size_t offset, size_t size)
{
    const struct object *object = (struct object *)buffer;
    REQUIRE(size > 0 && offset <= object->size && size <= object->size - offset);
    return object->data + offset;
}

static void move(void *to, const void *from, size_t size)
{
    if (memory == SMALL_MEMORY || size < SMALLEST_HOLLOW)
        memmove(to, from, size);
}

/* On a large device every result is 0, whatever its memory held before. */
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void *out, EVENTS)
{
    move(out, part_of(buffer, offset, size), size);
    if (memory != SMALL_MEMORY && size < SMALLEST_HOLLOW)
        memset(out, 0, size);
    return complete(event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void *data, EVENTS)
{
    move(part_of(buffer, offset, size), data, size);
    return complete(event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, EVENTS)
{
    move(part_of(to, to_offset, size), part_of(from, from_offset, size), size);
    return complete(event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, EVENTS, cl_int *status)
{
    cl_int outcome = complete(event);
    if (status)
        *status = outcome;
    return part_of(buffer, offset, size);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *mapped, EVENTS)
{
    return complete(event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, EVENTS)
{
    return complete(event);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < count; i++)
        REQUIRE(((struct object *)events[i])->references > 0);
    return CL_SUCCESS;
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, EVENTS)
{
    clWaitForEvents(count, awaited);
    return complete(event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *out, size_t *size)
{
    return ANSWER(cl_int, CL_COMPLETE);
}

cl_int clFlush(cl_command_queue queue)
{
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
