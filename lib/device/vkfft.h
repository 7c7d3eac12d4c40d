/* VkFFT, as a writer of scripts. It sees no real context: none of its OpenCL calls reaches the driver. */
#ifndef CLT_DEVICE_VKFFT_H
#define CLT_DEVICE_VKFFT_H

#include "device/script.h"

/* In all batches together. Up to here its kernels index with 32 bits. */
#define MOST_VKFFT_POINTS (((int64_t)1 << 30) - 1)

/* Complex transforms down the columns of a *batch*, which is a dense matrix of (length, inner). */
struct vkfft_problem {
    int64_t length, inner;
    clt_dtype dtype; /* of the parts */
    bool batched;    /* there may be several batches, one after the other */
    bool inverse;
    bool divides; /* by the length. Only an inverse does */
};

/* Fills in an empty script, which never writes its input. CL_INVALID_OPERATION says that VkFFT has none for
 * the problem. Needs no lock. */
cl_int clt__write_vkfft_script(const struct clt_device *device, const struct vkfft_problem *problem,
                               struct script *script);

#endif
