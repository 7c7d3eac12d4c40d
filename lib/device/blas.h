/* Matrix products by CLBlast, in f32, f64, c64 and c128. */
#ifndef CLT_DEVICE_BLAS_H
#define CLT_DEVICE_BLAS_H

#include "device/command.h"

/* Row-major, or column-major if `transposed`. Lines lie `pitch` elements apart, and do not overlap. The
 * matrices of a batch lie `stride` apart. */
struct blas_matrix {
    int64_t offset, pitch, stride;
    bool transposed;
};

/* No size is 0, and no index reaches 2^31. The result is dense. */
struct blas_product {
    clt_dtype dtype;
    int64_t batches, m, n, k;
    struct blas_matrix a, b;
};

/* Whether the kernel that CLBlast would use for the product gets a known answer right. Each kind of kernel is
 * tried once per driver, which compiles it. Also gives the bytes of workspace that the product needs.
 *
 * The kernel for batches of large matrices never counts as sound. It can ignore offsets and strides, and with
 * the parameters of some devices it pads k less than it reads, which a trial shows only for some k. Nor
 * does the one for a single large matrix where it would write out of bounds, and then it is never run. */
bool clt__blas_is_sound(struct driver *driver, const struct blas_product *product, size_t *workspace);

/* The `enqueue` of a command whose `data` is a product. Its arguments are the buffers of A, B, the result and
 * the workspace, which may be NULL. */
cl_int clt__enqueue_blas(const struct command *command, cl_command_queue queue, cl_event *event);

/* CLBlast holds every context that it has seen, and can only forget them all. That happens when the last
 * driver that used it leaves. */
void clt__leave_blas(struct driver *driver);

#endif
