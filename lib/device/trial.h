/* Trying a kernel of matrix products on one whose answer is known, before it is trusted. */
#ifndef CLT_DEVICE_TRIAL_H
#define CLT_DEVICE_TRIAL_H

#include "device/driver.h"

enum trial_buffer {
    TRIAL_A,
    TRIAL_B,
    TRIAL_RESULT,
    TRIAL_SCRATCH,
    TRIAL_BUFFERS
};

/* (m, k) times (k, n), `batches` times, with k up to LONGEST_TRIAL. All matrices are dense, and the results
 * row-major. The operands' elements are exact in every type, and their sums in f32. */
struct trial {
    clt_dtype dtype, result_dtype;
    int64_t batches, m, n, k;
    bool along_k[2];      /* whether k is the contiguous axis of A, and of B */
    size_t scratch_bytes; /* with 0, that buffer is NULL */

    cl_int (*enqueue)(const struct trial *trial, const cl_mem memory[TRIAL_BUFFERS], cl_command_queue queue,
                      cl_event *event);
    const void *data;
};

#define LONGEST_TRIAL 5120

/* Waits for the product, and sets `*passed` if every element is right. It has a queue and memory of its own,
 * since any others may be waiting for an event that the caller has yet to set. */
cl_int clt__run_trial(struct driver *driver, const struct trial *trial, bool *passed);

/* For another kind of kernel, whose trial needs only `enqueue` and `data`. The buffers start as copies of
 * `contents`, none of them empty, and the result's is read back. */
cl_int clt__run_trial_on(struct driver *driver, const struct trial *trial,
                         void *const contents[TRIAL_BUFFERS], const size_t bytes[TRIAL_BUFFERS]);

#endif
