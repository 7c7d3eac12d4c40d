/* The only calls to CLBlast. */
#include "device/blas.h"

#include <clblast_c.h>

#include "device/exit.h"
#include "device/trial.h"

/* Before 1.6.1 CLBlast's caches, which serve the whole process, are not safe on several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int users;
static pthread_once_t watching = PTHREAD_ONCE_INIT; /* its exit handlers destroy those caches */

#define VERSION_OF(major, minor, patch) (10000 * (major) + 100 * (minor) + (patch))
#define CLBLAST_VERSION VERSION_OF(CLBLAST_VERSION_MAJOR, CLBLAST_VERSION_MINOR, CLBLAST_VERSION_PATCH)

/* A length that any of CLBlast's tiles divides, and far into the range of its large kernel. */
#define WHOLE_TILES ((int64_t)1024 * 3 * 5 * 7)

#define UNKNOWN_SIZE SIZE_MAX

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

/* UNKNOWN_SIZE if the driver fails. */
static size_t workspace_of(const struct blas_product *p, cl_command_queue queue)
{
    static __typeof__(CLBlastSGemmTempBufferSize) *const sizes[] = {
        CLBlastSGemmTempBufferSize, CLBlastDGemmTempBufferSize, CLBlastCGemmTempBufferSize,
        CLBlastZGemmTempBufferSize};
    size_t bytes = 0;
    CLBlastStatusCode status = sizes[p->dtype - CLT_F32](SHAPE(p), p->a.offset, p->a.pitch, p->b.offset,
                                                         p->b.pitch, 0, p->n, &queue, &bytes);
    return status == CLBlastSuccess ? bytes : UNKNOWN_SIZE;
}

/* CLBlast has one kernel for small products and one for large ones. Only the second copies an operand that
 * has an offset. */
static bool is_large(struct blas_product product, cl_command_queue queue)
{
    product.a.offset = 1;
    return workspace_of(&product, queue) > 0;
}

static struct blas_product dense_product(clt_dtype dtype, int64_t batches, int64_t m, int64_t n, int64_t k)
{
    return (struct blas_product){dtype, batches, m, n, k, {0, k, m * k, false}, {0, n, k * n, false}};
}

/* Before 1.6.3, the large kernel with GEMMK = 1 has m padded to its tile's length along n, and n to that
 * along m. Unless the tile is square, it then writes out of bounds, so not even a trial may run it. The C
 * interface does not tell a device's parameters, but the workspace does: only that kernel takes row-major
 * matrices of whole tiles as they are, and only a square tile pads one row as it pads one column. */
static bool pads_wrongly(clt_dtype dtype, cl_command_queue queue)
{
    if (CLBLAST_VERSION >= VERSION_OF(1, 6, 3))
        return false;
    struct blas_product whole = dense_product(dtype, 1, WHOLE_TILES, WHOLE_TILES, WHOLE_TILES);
    struct blas_product row = dense_product(dtype, 1, 1, WHOLE_TILES, 1024 * WHOLE_TILES);
    struct blas_product column = dense_product(dtype, 1, WHOLE_TILES, 1, 1024 * WHOLE_TILES);
    row.a.offset = row.b.offset = column.a.offset = column.b.offset = 1; /* so that both are copied */
    size_t for_whole = workspace_of(&whole, queue), for_row = workspace_of(&row, queue);
    if (for_whole == UNKNOWN_SIZE || for_row == UNKNOWN_SIZE)
        return true;
    return for_whole == 0 && for_row != workspace_of(&column, queue);
}

static cl_int enqueue_trial(const struct trial *trial, const cl_mem memory[TRIAL_BUFFERS],
                            cl_command_queue queue, cl_event *event)
{
    return multiply(trial->data, memory, queue, event);
}

static struct blas_product trial_for(const struct blas_product *product, bool large, cl_command_queue queue)
{
    for (int64_t k = 9;; k += k / 4) {
        struct blas_product trial =
            dense_product(product->dtype, product->batches > 1 ? 2 : 1, k + 2, k + 5, k);
        if (!large || k + k / 4 > LONGEST_TRIAL || is_large(trial, queue))
            return trial;
    }
}

static bool passes_trial(struct driver *driver, const struct blas_product *p)
{
    struct trial trial = {p->dtype, p->dtype,      p->batches, p->m,          p->n,
                          p->k,     {true, false}, 0,          enqueue_trial, p};
    bool passed;
    clt__run_trial(driver, &trial, &passed);
    return passed;
}

bool clt__blas_is_sound(struct driver *driver, const struct blas_product *product, size_t *workspace)
{
    cl_command_queue queue = driver->queues->handle;
    pthread_mutex_lock(&lock);
    clt__watch_for_exit(&watching);
    bool large = is_large(*product, queue);
    unsigned kind = 1U << (4 * (product->dtype - CLT_F32) + 2 * (product->batches > 1) + large);
    bool unsafe = large && (product->batches > 1 || pads_wrongly(product->dtype, queue));
    if (!unsafe && !(driver->blas_tried & kind)) {
        users += !driver->blas_tried;
        struct blas_product trial = trial_for(product, large, queue);
        driver->blas_tried |= kind;
        driver->blas_sound |= passes_trial(driver, &trial) ? kind : 0;
    }
    *workspace = large ? workspace_of(product, queue) : 0;
    pthread_mutex_unlock(&lock);
    return !unsafe && *workspace != UNKNOWN_SIZE && driver->blas_sound & kind;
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
