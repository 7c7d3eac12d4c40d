/* The calls that make programs and kernels. */
#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

#include "parts.h"

#define EXACT_DIVISION "-cl-fp32-correctly-rounded-divide-sqrt"
#define IDLE_SOURCE "kernel void idle(void) {}"

struct memory {
    cl_program program;
    bool built;
    UT_hash_handle by_text, by_program;
    char text[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct memory *by_text, *by_program;

/* The program that was made of this source or binary before, with a new reference; or NULL. */
static cl_program recall(const void *text, size_t length)
{
    struct memory *memory;
    pthread_mutex_lock(&lock);
    HASH_FIND(by_text, by_text, text, length, memory);
    pthread_mutex_unlock(&lock);
    if (!memory || !shim_pose.remembers)
        return NULL;
    REAL(clRetainProgram)(memory->program);
    return memory->program;
}

static cl_program remember(cl_program program, const void *text, size_t length)
{
    if (!program || !shim_pose.remembers)
        return program;
    struct memory *memory = calloc(1, sizeof *memory + length);
    memory->program = program;
    memcpy(memory->text, text, length);
    REAL(clRetainProgram)(program);
    pthread_mutex_lock(&lock);
    HASH_ADD_KEYPTR(by_text, by_text, memory->text, length, memory);
    HASH_ADD(by_program, by_program, program, sizeof(cl_program), memory);
    pthread_mutex_unlock(&lock);
    return program;
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Spoils the word in place, with or without a vector's width after it, so that no line or column moves. */
static void spoil(char *source, const char *word)
{
    for (char *at = source; (at = strstr(at, word)); at++) {
        const char *end = at + strlen(word);
        if ((at == source || !is_in_name(at[-1])) && !is_in_name(end[strspn(end, "0123456789")]))
            *at = '_';
    }
}

static void commit_fault(char *source)
{
    const char *text = shim_pose.fault_at;
    for (char *at = source; shim_pose.fault && (at = strstr(at, text)); at++) {
        while (shim_pose.fault == COMPILER_HANGS)
            pause();
        if (shim_pose.fault == COMPILER_CRASHES &&
            signal(SIGSEGV, SIG_DFL) != SIG_ERR) /* past LLVM's handler */
            raise(SIGSEGV);
        else if (shim_pose.fault == COMPILER_REFUSES)
            *source = '@';
        else
            memcpy(at, shim_pose.fault_with, strlen(text)); /* NOLINT(bugprone-not-null-terminated-result) */
    }
}

static char *join_source(cl_uint count, const char **parts, const size_t *lengths, size_t *length)
{
    char *source;
    FILE *stream = open_memstream(&source, length);
    bool idle = shim_pose.idle && !strstr(parts[count - 1], SHIM_COMPILED);
    fputs(idle ? IDLE_SOURCE : "", stream);
    for (cl_uint i = 0; i < count && !idle; i++)
        fwrite(parts[i], 1, lengths && lengths[i] ? lengths[i] : strlen(parts[i]), stream);
    fclose(stream);
    shim_stand_in(&source, length);
    shim_stand_in_for_attention(&source, length);
    commit_fault(source);
    if (shim_pose.no_fp64) {
        spoil(source, "double");
        spoil(source, "cl_khr_fp64");
    }
    return source;
}

EXPORTED cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **parts,
                                              const size_t *lengths, cl_int *out)
{
    cl_int status = shim_enter(__func__, context);
    if (status)
        return shim_made(NULL, context, status, out);
    size_t length;
    char *source = join_source(count, parts, lengths, &length);
    cl_program program = recall(source, length);
    if (!program)
        program = remember(REAL(clCreateProgramWithSource)(context, 1, (const char **)&source, NULL, &status),
                           source, length);
    free(source);
    return shim_made(program, context, status, out);
}

EXPORTED cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                              const size_t *sizes, const unsigned char **binaries,
                                              cl_int *statuses, cl_int *out)
{
    cl_int status = shim_enter(__func__, context);
    if (status || shim_pose.no_binaries)
        return shim_made(NULL, context, status ? status : CL_INVALID_BINARY, out);
    cl_program program = recall(binaries[0], sizes[0]);
    if (program && statuses)
        statuses[0] = CL_SUCCESS;
    const char *source = shim_source_in_ptx(binaries[0], sizes[0]);
    if (!program)
        program = remember(source ? REAL(clCreateProgramWithSource)(context, 1, &source, NULL, &status)
                                  : REAL(clCreateProgramWithBinary)(context, count, devices, sizes, binaries,
                                                                    statuses, &status),
                           binaries[0], sizes[0]);
    return shim_made(program, context, status, out);
}

EXPORTED cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                               const char *options, void (*notify)(cl_program, void *), void *user)
{
    cl_int status = shim_enter(__func__, program);
    if (!status && shim_pose.no_exact_division && options && strstr(options, EXACT_DIVISION))
        status = shim_complain(CL_INVALID_BUILD_OPTIONS, __func__, EXACT_DIVISION);
    struct memory *memory;
    pthread_mutex_lock(&lock);
    HASH_FIND(by_program, by_program, &program, sizeof(cl_program), memory);
    pthread_mutex_unlock(&lock);
    if (status || (memory && memory->built))
        return shim_leave(status);

    /* Without fp64, a constant such as 0.1 is a float. */
    char all[1024];
    snprintf(all, sizeof all, "%s%s", options ? options : "",
             shim_pose.no_fp64 ? " -cl-single-precision-constant" : "");
    status = REAL(clBuildProgram)(program, count, devices, all, notify, user);
    if (memory)
        memory->built = !status;
    return shim_leave(status);
}

EXPORTED cl_int clGetProgramInfo(cl_program program, cl_program_info what, size_t size, void *value,
                                 size_t *size_out)
{
    cl_int status = shim_enter(__func__, program);
    bool withheld = shim_pose.no_binaries && value;
    char *ptx = status || !value ? NULL : shim_posed_ptx(program);
    if (ptx && what == CL_PROGRAM_BINARY_SIZES) {
        *(size_t *)value = strlen(ptx) + 1;
        if (size_out)
            *size_out = sizeof(size_t);
    } else if (ptx && what == CL_PROGRAM_BINARIES) {
        memcpy(*(char **)value, ptx, strlen(ptx) + 1);
    } else if (!status && withheld && what == CL_PROGRAM_BINARY_SIZES) {
        memset(value, 0, size);
        if (size_out)
            *size_out = sizeof(size_t);
    } else if (!status && !(withheld && what == CL_PROGRAM_BINARIES)) {
        status = REAL(clGetProgramInfo)(program, what, size, value, size_out);
    }
    free(ptx);
    return shim_leave(status);
}

EXPORTED cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *out)
{
    cl_int status = shim_enter(__func__, program);
    cl_kernel kernel = status ? NULL : REAL(clCreateKernel)(program, name, &status);
    if (status == CL_INVALID_KERNEL_NAME && shim_pose.idle)
        kernel = REAL(clCreateKernel)(program, "idle", &status);
    return shim_made(kernel, program, status, out);
}

EXPORTED cl_int clCreateKernelsInProgram(cl_program program, cl_uint most, cl_kernel *kernels, cl_uint *count)
{
    cl_uint made = 0;
    cl_int status = shim_enter(__func__, program);
    if (!status)
        status = REAL(clCreateKernelsInProgram)(program, most, kernels, &made);
    for (cl_uint i = 0; !status && kernels && i < made; i++)
        shim_add_object(kernels[i], program);
    if (!status && count)
        *count = made;
    return shim_leave(status);
}

EXPORTED cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_int status = shim_enter(__func__, kernel);
    if (!status && !shim_pose.idle)
        status = REAL(clSetKernelArg)(kernel, index, size, value);
    struct object *object = shim_object(kernel);
    if (status || !object->references || index >= MOST_ARGUMENTS)
        return shim_leave(status);
    if (!object->arguments)
        object->arguments = calloc(MOST_ARGUMENTS, sizeof *object->arguments);
    object->arguments[index] = (struct kernel_argument){value ? size : sizeof(cl_mem), NULL};
    /* A number is told from a buffer by being in no ledger. */
    if (value && size == sizeof(cl_mem))
        memcpy(&object->arguments[index].buffer, value, size);
    return shim_leave(status);
}
