/* The only calls to CLBlast. */
#include "device/blas.h"

#include <clblast_c.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "device/exit.h"

/* Before 1.6.1 CLBlast's caches, which serve the whole process, are not safe on several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int users;
static pthread_once_t watching = PTHREAD_ONCE_INIT; /* its exit handlers destroy those caches */

/* The trial of the large kernel stops growing at this length. */
#define LONGEST_TRIAL 4096

static CLBlastTranspose transpose_of(const struct blas_matrix *matrix)
{
    return matrix->transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

#define SHAPE(p) CLBlastLayoutRowMajor, transpose_of(&(p)->a), transpose_of(&(p)->b), (p)->m, (p)->n, (p)->k

#define GEMM(letter, one, zero)                                                                              \
    (p->batches == 1                                                                                         \
         ? CLBlast##letter##gemmWithTempBuffer(SHAPE(p), one, memory[0], p->a.offset, p->a.pitch, memory[1], \
                                               p->b.offset, p->b.pitch, zero, memory[2], 0, p->n, &queue,    \
                                               event, memory[3])                                             \
         : CLBlast##letter##gemmStridedBatched(                                                              \
               SHAPE(p), one, memory[0], p->a.offset, p->a.pitch, p->a.stride, memory[1], p->b.offset,       \
               p->b.pitch, p->b.stride, zero, memory[2], 0, p->n, p->m * p->n, p->batches, &queue, event))

static cl_int multiply(const struct blas_product *p, const cl_mem memory[4], cl_command_queue queue,
                       cl_event *event)
{
    switch (p->dtype) {
    case CLT_F32:
        return GEMM(S, 1, 0);
    case CLT_F64:
        return GEMM(D, 1, 0);
    case CLT_C64:
        return GEMM(C, ((cl_float2){{1, 0}}), ((cl_float2){{0, 0}}));
    default:
        return GEMM(Z, ((cl_double2){{1, 0}}), ((cl_double2){{0, 0}}));
    }
}

static size_t workspace_of(const struct blas_product *p, cl_command_queue queue)
{
    static __typeof__(CLBlastSGemmTempBufferSize) *const sizes[] = {
        CLBlastSGemmTempBufferSize, CLBlastDGemmTempBufferSize, CLBlastCGemmTempBufferSize,
        CLBlastZGemmTempBufferSize};
    size_t bytes = 0;
    sizes[p->dtype - CLT_F32](SHAPE(p), p->a.offset, p->a.pitch, p->b.offset, p->b.pitch, 0, p->n, &queue,
                              &bytes);
    return bytes;
}

/* CLBlast has one kernel for small products and one for large ones. Only the second copies an operand that
 * has an offset. */
static bool is_large(struct blas_product product, cl_command_queue queue)
{
    product.a.offset = 1;
    return workspace_of(&product, queue) > 0;
}

/* A trial multiplies matrices of rank one, so that its answer is exact and quick to check. */
enum role {
    LEFT,
    RIGHT,
    RESULT
};

static int64_t pattern(int64_t index)
{
    return index * index % 11 + index % 7 + 1;
}

static struct scalar trial_element(const struct blas_product *p, enum role role, int64_t index)
{
    int64_t columns = role == LEFT ? p->k : p->n, row = index / columns, column = index % columns;
    int64_t value = role == LEFT    ? pattern(row) * (column % 2 + 1)
                    : role == RIGHT ? (row % p->k % 2 + 1) * pattern(column)
                                    : pattern(row) * pattern(column) * (p->k + p->k / 2 * 3);
    return scalar_of(p->dtype, (double)value);
}

/* A command that fails here casts the same doubt on the context as any other. */
static bool run_trial(struct driver *driver, const struct blas_product *p, const cl_mem memory[4],
                      cl_command_queue queue, void *result, size_t bytes)
{
    cl_event event;
    if (multiply(p, memory, queue, &event) != CL_SUCCESS)
        return false;
    cl_int status = clEnqueueReadBuffer(queue, memory[RESULT], CL_TRUE, 0, bytes, result, 0, NULL, NULL);
    cl_int state = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    clReleaseEvent(event);
    if (state < CL_COMPLETE || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        clt__lose(driver, state < CL_COMPLETE ? state : status);
    return status == CL_SUCCESS;
}

/* It has a queue of its own, since any other may be waiting for an event that the caller has yet to set. */
static bool passes_trial(struct driver *driver, const struct blas_product *p)
{
    cl_command_queue queue = clCreateCommandQueue(driver->handle, driver->device->handle, 0, NULL);
    if (!queue)
        return false;
    size_t size = (size_t)clt__dtypes[p->dtype].size;
    int64_t counts[] = {p->batches * p->m * p->k, p->batches * p->k * p->n, p->batches * p->m * p->n};
    unsigned char *host = malloc((size_t)counts[RESULT] * size); /* k is the shortest side */
    cl_mem memory[4] = {NULL};
    cl_int status = host ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (enum role role = LEFT; role <= RESULT && status == CL_SUCCESS; role++) {
        /* The result starts as NaN, as pooled memory may. */
        for (int64_t i = 0; i < counts[role]; i++)
            memcpy(host + i * size,
                   (role == RESULT ? scalar_of(p->dtype, NAN) : trial_element(p, role, i)).bytes, size);
        memory[role] =
            clCreateBuffer(driver->handle, CL_MEM_COPY_HOST_PTR, (size_t)counts[role] * size, host, &status);
    }
    bool passed =
        status == CL_SUCCESS && run_trial(driver, p, memory, queue, host, (size_t)counts[RESULT] * size);
    for (int64_t i = 0; passed && i < counts[RESULT]; i++)
        passed = memcmp(host + i * size, trial_element(p, RESULT, i).bytes, size) == 0;

    for (enum role role = LEFT; role <= RESULT; role++)
        if (memory[role])
            clReleaseMemObject(memory[role]);
    clFinish(queue);
    clReleaseCommandQueue(queue);
    free(host);
    return passed;
}

static struct blas_product trial_for(const struct blas_product *product, bool large, cl_command_queue queue)
{
    for (int64_t k = 9;; k += k / 4) {
        int64_t m = k + 2, n = k + 5;
        struct blas_product trial = {product->dtype,       product->batches > 1 ? 2 : 1, m, n, k,
                                     {0, k, m * k, false}, {0, n, k * n, false}};
        if (!large || k > LONGEST_TRIAL || is_large(trial, queue))
            return trial;
    }
}

bool clt__blas_is_sound(struct driver *driver, const struct blas_product *product, size_t *workspace)
{
    cl_command_queue queue = driver->queues->handle;
    pthread_mutex_lock(&lock);
    clt__watch_for_exit(&watching);
    bool large = is_large(*product, queue);
    unsigned kind = 1U << (4 * (product->dtype - CLT_F32) + 2 * (product->batches > 1) + large);
    if (!(driver->blas_tried & kind) && !(large && product->batches > 1)) {
        users += !driver->blas_tried;
        struct blas_product trial = trial_for(product, large, queue);
        driver->blas_tried |= kind;
        driver->blas_sound |= passes_trial(driver, &trial) ? kind : 0;
    }
    *workspace = large ? workspace_of(product, queue) : 0;
    pthread_mutex_unlock(&lock);
    return driver->blas_sound & kind;
}

cl_int clt__enqueue_blas(const struct command *command, cl_command_queue queue, cl_event *event)
{
    cl_mem memory[4];
    for (int i = 0; i < 4; i++)
        memory[i] = command->arguments[i].buffer ? command->arguments[i].buffer->block->handle : NULL;
    pthread_mutex_lock(&lock);
    cl_int status = multiply(command->data, memory, queue, event);
    pthread_mutex_unlock(&lock);
    /* It calls a matrix invalid when the driver fails to tell the buffer's size. */
    bool unsized =
        status == CLBlastInvalidMatrixA || status == CLBlastInvalidMatrixB || status == CLBlastInvalidMatrixC;
    return unsized ? CL_OUT_OF_RESOURCES : status;
}

void clt__leave_blas(struct driver *driver)
{
    if (!driver->blas_tried)
        return;
    pthread_mutex_lock(&lock);
    if (--users == 0 && !clt__is_exiting())
        CLBlastClearCache();
    pthread_mutex_unlock(&lock);
}
