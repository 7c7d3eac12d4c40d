/* A trial multiplies matrices of rank one, so that its answer is exact and quick to check: an operand's
 * element is a weight of its row or column times a weight of its place along k. */
#include "device/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"

#define LARGEST_WEIGHT 7
#define LARGEST_ELEMENT (LARGEST_WEIGHT * LARGEST_WEIGHT)
_Static_assert(LONGEST_TRIAL <= (1 << 24) / (LARGEST_ELEMENT * LARGEST_ELEMENT), "f32 must hold every sum");

/* From 1 up, with no period that a wrong stride could hide in. */
static int weight(enum trial_buffer operand, int64_t index)
{
    uint32_t bits = (uint32_t)(2 * index + operand) * 0x9e3779b1U;
    return (int)((bits ^ bits >> 15) * 0x85ebca6bU >> 16) % LARGEST_WEIGHT + 1;
}

/* Every product of two weights, times `scale`. */
struct multiples {
    struct scalar of[LARGEST_ELEMENT + 1];
    size_t size;
};

static struct multiples multiples_of(clt_dtype dtype, double scale)
{
    struct multiples multiples = {.size = (size_t)clt__dtypes[dtype].size};
    for (int i = 0; i <= LARGEST_ELEMENT; i++)
        multiples.of[i] = scalar_of(dtype, scale * i);
    return multiples;
}

/* Negative indices are the places along k. */
static void fill_operand(const struct trial *trial, enum trial_buffer operand, unsigned char *to)
{
    struct multiples elements = multiples_of(trial->dtype, 1);
    bool along_k = trial->along_k[operand];
    int64_t outer = operand == TRIAL_A ? trial->m : trial->n;
    int64_t lines = along_k ? outer : trial->k, length = along_k ? trial->k : outer;
    for (int64_t batch = 0; batch < trial->batches; batch++) {
        for (int64_t line = 0; line < lines; line++) {
            int of_line = weight(operand, along_k ? batch * outer + line : ~line);
            for (int64_t i = 0; i < length; i++, to += elements.size) {
                int element = of_line * weight(operand, along_k ? ~i : batch * outer + i);
                memcpy(to, elements.of[element].bytes, elements.size);
            }
        }
    }
}

/* The result starts as NaN, as pooled memory may. */
static void fill_result(const struct trial *trial, unsigned char *to, size_t bytes)
{
    struct scalar nan = scalar_of(trial->result_dtype, NAN);
    size_t size = (size_t)clt__dtypes[trial->result_dtype].size;
    for (size_t i = 0; i < bytes; i += size)
        memcpy(to + i, nan.bytes, size);
}

static bool is_right(const struct trial *trial, const unsigned char *result)
{
    int along_k = 0;
    for (int64_t i = 0; i < trial->k; i++)
        along_k += weight(TRIAL_A, ~i) * weight(TRIAL_B, ~i);
    struct multiples sums = multiples_of(trial->result_dtype, along_k);
    for (int64_t row = 0; row < trial->batches * trial->m; row++) {
        int64_t first_column = row / trial->m * trial->n;
        for (int64_t i = 0; i < trial->n; i++, result += sums.size) {
            int multiple = weight(TRIAL_A, row) * weight(TRIAL_B, first_column + i);
            if (memcmp(result, sums.of[multiple].bytes, sums.size) != 0)
                return false;
        }
    }
    return true;
}

/* A command that fails here casts the same doubt on the context as any other. */
static cl_int multiply(struct driver *driver, const struct trial *trial, const cl_mem memory[TRIAL_BUFFERS],
                       void *result, size_t bytes)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(driver->handle, driver->device->handle, 0, &status);
    if (!queue)
        return status;
    cl_event event;
    status = trial->enqueue(trial, memory, queue, &event);
    if (status == CL_SUCCESS) {
        status = clEnqueueReadBuffer(queue, memory[TRIAL_RESULT], CL_TRUE, 0, bytes, result, 0, NULL, NULL);
        cl_int state = CL_COMPLETE;
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        clReleaseEvent(event);
        if (state < CL_COMPLETE || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
            clt__lose(driver, state < CL_COMPLETE ? state : status);
    }
    clFinish(queue);
    clReleaseCommandQueue(queue);
    return status;
}

static void release(const cl_mem memory[TRIAL_BUFFERS])
{
    for (enum trial_buffer i = 0; i < TRIAL_BUFFERS; i++)
        if (memory[i])
            clReleaseMemObject(memory[i]);
}

cl_int clt__run_trial_on(struct driver *driver, const struct trial *trial,
                         void *const contents[TRIAL_BUFFERS], const size_t bytes[TRIAL_BUFFERS])
{
    cl_int status = CL_SUCCESS;
    cl_mem memory[TRIAL_BUFFERS] = {NULL};
    for (enum trial_buffer i = 0; i < TRIAL_BUFFERS && status == CL_SUCCESS; i++)
        memory[i] = clCreateBuffer(driver->handle, CL_MEM_COPY_HOST_PTR, bytes[i], contents[i], &status);
    if (status == CL_SUCCESS)
        status = multiply(driver, trial, memory, contents[TRIAL_RESULT], bytes[TRIAL_RESULT]);
    release(memory);
    return status;
}

cl_int clt__run_trial(struct driver *driver, const struct trial *trial, bool *passed)
{
    int64_t size = clt__dtypes[trial->dtype].size, result_size = clt__dtypes[trial->result_dtype].size;
    size_t bytes[] = {(size_t)(trial->batches * trial->m * trial->k * size),
                      (size_t)(trial->batches * trial->n * trial->k * size),
                      (size_t)(trial->batches * trial->m * trial->n * result_size), trial->scratch_bytes};
    size_t most = 1;
    for (enum trial_buffer i = 0; i < TRIAL_BUFFERS; i++)
        most = bytes[i] > most ? bytes[i] : most;
    unsigned char *host = calloc(most, 1);
    cl_int status = host ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;

    cl_mem memory[TRIAL_BUFFERS] = {NULL};
    for (enum trial_buffer i = 0; i < TRIAL_BUFFERS && bytes[i] && status == CL_SUCCESS; i++) {
        if (i == TRIAL_A || i == TRIAL_B)
            fill_operand(trial, i, host);
        else if (i == TRIAL_RESULT)
            fill_result(trial, host, bytes[i]);
        memory[i] = clCreateBuffer(driver->handle, CL_MEM_COPY_HOST_PTR, bytes[i], host, &status);
    }
    if (status == CL_SUCCESS)
        status = multiply(driver, trial, memory, host, bytes[TRIAL_RESULT]);
    *passed = status == CL_SUCCESS && is_right(trial, host);

    release(memory);
    free(host);
    return status;
}
