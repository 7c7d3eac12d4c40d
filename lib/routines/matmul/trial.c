/* The known product that each kernel for tensor cores must get right before it serves.
 *
 * It runs the very kernel that will serve, whatever its epilogue: given `trial_sums`, that stores its sums
 * there and touches no other output (kernels/matmul/strips.cl). */
#include "device/trial.h"

#include "routines/matmul/product.h"

/* Each side of the result passes one tile by this much, which keeps the lines on 16 bytes. So does k, after
 * more stretches than any kernel has stages. */
#define OVERHANG 8
#define STRETCHES 7
#define BATCHES 2

/* A work-group that stays on its compute unit gets two or three of the eight pieces. */
#define RESIDENT_GROUPS 3

struct launch {
    const struct command *real;
    struct tiling tiling;
    struct argument tiling_argument;
    size_t groups;
};

static struct factor dense_factor(const struct trial *trial, enum trial_buffer operand)
{
    int64_t outer = operand == TRIAL_A ? trial->m : trial->n;
    bool along_k = trial->along_k[operand];
    return (struct factor){.outer = (int)outer,
                           .at = {.batch_strides = {0, outer * trial->k},
                                  .outer_stride = along_k ? trial->k : 1,
                                  .inner_stride = along_k ? 1 : outer}};
}

static cl_int enqueue(const struct trial *trial, const cl_mem memory[TRIAL_BUFFERS], cl_command_queue queue,
                      cl_event *event)
{
    const struct launch *launch = trial->data;
    const struct command *real = launch->real;
    const struct argument own[] = {PASSES(cl_mem, memory[TRIAL_A]), PASSES(cl_mem, memory[TRIAL_B]),
                                   launch->tiling_argument, PASSES(cl_mem, memory[TRIAL_RESULT]),
                                   PASSES(cl_mem, memory[TRIAL_SCRATCH])};
    int own_count = COUNT_OF(own) - !trial->scratch_bytes;
    for (int i = 0; i < real->count; i++) {
        struct argument argument = i < own_count ? own[i] : real->arguments[i];
        argument.buffer = NULL;
        cl_int status = clt__set_argument(real->kernel, i, &argument);
        if (status != CL_SUCCESS)
            return status;
    }
    struct range range = real->range;
    range.global[0] = launch->groups * range.local[0];
    return clt__enqueue_kernel(queue, real->kernel, &range, event);
}

cl_int clt__try_tensor_cores(const void *candidate, const struct command *real, bool *passed)
{
    const struct candidate *tried = candidate;
    const struct product *product = tried->product;
    const struct tile *tile = tried->tile;
    struct launch launch = {.real = real};
    struct trial trial = {.dtype = product->dtype,
                          .result_dtype = clt__dtypes[product->dtype].computed,
                          .batches = BATCHES,
                          .m = tile->m + OVERHANG,
                          .n = tile->n + OVERHANG,
                          .k = STRETCHES * tile->k + OVERHANG,
                          .along_k = {clt__along_k(&product->a), clt__along_k(&product->b)},
                          .scratch_bytes = RESIDENT_GROUPS * (size_t)tried->scratch_per_group,
                          .enqueue = enqueue,
                          .data = &launch};
    struct product known = {.a = dense_factor(&trial, TRIAL_A),
                            .b = dense_factor(&trial, TRIAL_B),
                            .k = (int)trial.k,
                            .batch_sizes = {1, BATCHES}};
    /* A matrix is the windows of one tap, over a line of pixels. */
    struct factor *windowed = product->a.windows ? &known.a : &known.b;
    bool sums_pixels = !trial.along_k[product->a.windows ? TRIAL_A : TRIAL_B];
    int channels = sums_pixels ? windowed->outer : known.k, pixels = sums_pixels ? known.k : windowed->outer;
    struct windows windows = {.at = {.channels = clt__divisor(channels), .channel_stride = 1}};
    for (int i = 0; i < 3; i++) {
        windows.at.sizes[i] = i < 2 ? 1 : pixels;
        windows.at.outputs[i] = clt__divisor(windows.at.sizes[i]);
        windows.at.kernel_sizes[i] = clt__divisor(1);
        windows.at.steps[i] = windows.at.dilations[i] = 1;
        windows.at.strides[i] = (uint32_t)channels;
    }
    if (has_windows(product)) {
        windowed->windows = &windows;
        windowed->at.outer_stride = windowed->at.inner_stride = 0;
    }
    launch.tiling_argument = tiling_argument(&known, &launch.tiling);
    launch.tiling = clt__tiling_of(&known, (struct cut){tile->m, tile->n, (STRETCHES + 1) * tile->k});
    launch.groups = tried->scratch_per_group ? RESIDENT_GROUPS : launch.tiling.pieces;
    return clt__run_trial(clt__job_driver(product->job), &trial, passed);
}
